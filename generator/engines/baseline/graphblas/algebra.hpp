#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "generator/engines/baseline/graphblas/thread_limit.hpp"
#include "generator/ir/weighted_model.hpp"

namespace vitgen::graphblas {

struct HandleDeleter {
  void operator()(GrB_Matrix matrix) const { get_library().GrB_Matrix_free(&matrix); }
  void operator()(GrB_Vector vector) const { get_library().GrB_Vector_free(&vector); }
};

template <class Handle>
using UniqueHandle = std::unique_ptr<std::remove_pointer_t<Handle>, HandleDeleter>;
using Matrix = UniqueHandle<GrB_Matrix>;
using Vector = UniqueHandle<GrB_Vector>;

/// Semirings over costs, which are -log2 of probabilities. Their multiplication is +. The addition
/// of `log` is -log2(2^-a + 2^-b): it is the sum-product semiring, and cannot underflow.
enum class CostSemiring : std::uint8_t { min_plus, min_plus_float32, log };

/// Square matrices and vectors of one dimension over a CostSemiring; an absent entry is infinite.
/// Returned objects have no pending operations, so threads may read them concurrently.
class CostAlgebra {
 public:
  /// If `thread_count` is 0, GraphBLAS chooses the number of threads.
  CostAlgebra(GrB_Index size, CostSemiring semiring, int thread_count);

  /// Returns a vector whose entries are all infinite.
  [[nodiscard]] Vector create_vector() const;
  [[nodiscard]] Vector create_vector(std::span<const State> states,
                                     std::span<const double> costs) const;
  [[nodiscard]] Vector create_vector(std::span<const double> row) const;
  /// Returns the transpose T', whose row j contains the incoming edges of state j.
  [[nodiscard]] Matrix create_transition_matrix(const WeightedModel& model) const;
  [[nodiscard]] Matrix create_diagonal_matrix(const Vector& vector) const;
  [[nodiscard]] Matrix multiply_matrices(const Matrix& left, const Matrix& right) const;
  /// Returns the element-wise sum, which is diag(left) x right in the semiring.
  [[nodiscard]] Vector compute_vector_sum(const Vector& left, const Vector& right) const;

  // These overwrite `result`, which must not alias an operand.
  void multiply_matrix_vector(const Vector& result, const Matrix& left, const Vector& right) const;
  void add_vectors(const Vector& result, const Vector& left, const Vector& right) const;
  void copy_vector(const Vector& result, const Vector& source) const;

  void extract_row(const Vector& vector, double* row) const;

 private:
  [[nodiscard]] Matrix create_matrix() const;
  [[nodiscard]] Vector materialize_object(Vector vector) const;
  [[nodiscard]] Matrix materialize_object(Matrix matrix) const;

  const Library* grb_;
  GrB_Index size_;
  GrB_Type type_;
  GrB_BinaryOp plus_;
  GrB_Semiring semiring_;
  ThreadLimit thread_limit_;
};

}  // namespace vitgen::graphblas
