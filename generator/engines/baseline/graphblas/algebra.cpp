#include "generator/engines/baseline/graphblas/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "vitgen/cost_units.hpp"

namespace vitgen::graphblas {
namespace {

void add_log_costs(void* result, const void* left, const void* right) {
  const auto [low, high] =
      std::minmax(*static_cast<const double*>(left), *static_cast<const double*>(right));
  *static_cast<double*>(result) =
      high == kInfinity ? low : low - (std::log1p(std::exp2(low - high)) * std::numbers::log2e);
}

GrB_Semiring get_semiring(CostSemiring semiring) {
  const Library& grb = get_library();
  if (semiring == CostSemiring::min_plus) return grb.GrB_MIN_PLUS_SEMIRING_FP64;
  if (semiring == CostSemiring::min_plus_float32) return grb.GrB_MIN_PLUS_SEMIRING_FP32;
  // Like the predefined semirings, it lives until the process exits.
  static const GrB_Semiring log_semiring = [&] {
    GrB_BinaryOp addition = nullptr;
    GrB_Monoid monoid = nullptr;
    GrB_Semiring result = nullptr;
    // The parentheses suppress GraphBLAS 7's function-like macro of the same name.
    check_status(
        (grb.GrB_BinaryOp_new)(&addition, add_log_costs, grb.GrB_FP64, grb.GrB_FP64, grb.GrB_FP64));
    check_status(grb.GrB_Monoid_new_FP64(&monoid, addition, kInfinity));
    check_status(grb.GrB_Semiring_new(&result, monoid, grb.GrB_PLUS_FP64));
    return result;
  }();
  return log_semiring;
}

}  // namespace

CostAlgebra::CostAlgebra(GrB_Index size, CostSemiring semiring, int thread_count)
    : grb_(&get_library()),
      size_(size),
      type_(semiring == CostSemiring::min_plus_float32 ? grb_->GrB_FP32 : grb_->GrB_FP64),
      plus_(type_ == grb_->GrB_FP32 ? grb_->GrB_PLUS_FP32 : grb_->GrB_PLUS_FP64),
      semiring_(get_semiring(semiring)),
      thread_limit_(thread_count) {}

Vector CostAlgebra::create_vector() const {
  GrB_Vector result = nullptr;
  check_status(grb_->GrB_Vector_new(&result, type_, size_));
  return Vector(result);
}

Vector CostAlgebra::create_vector(std::span<const State> states,
                                  std::span<const double> costs) const {
  Vector result = create_vector();
  if (states.empty()) return result;
  const std::vector<GrB_Index> indices(states.begin(), states.end());
  check_status(
      grb_->GrB_Vector_build_FP64(result.get(), indices.data(), costs.data(), costs.size(), plus_));
  return materialize_object(std::move(result));
}

Vector CostAlgebra::create_vector(std::span<const double> row) const {
  std::vector<State> states;
  std::vector<double> costs;
  for (State state = 0; state < row.size(); ++state) {
    if (row[state] == kInfinity) continue;
    states.push_back(state);
    costs.push_back(row[state]);
  }
  return create_vector(states, costs);
}

Matrix CostAlgebra::create_transition_matrix(const WeightedModel& model) const {
  Matrix result = create_matrix();
  if (model.edge_cost.empty()) return result;
  const std::vector<GrB_Index> sources(model.edge_source.begin(), model.edge_source.end());
  std::vector<GrB_Index> targets;
  for (State state = 0; state < size_; ++state)
    targets.resize(model.edge_offsets[state + 1], state);
  check_status(grb_->GrB_Matrix_build_FP64(result.get(), targets.data(), sources.data(),
                                           model.edge_cost.data(), sources.size(), plus_));
  return materialize_object(std::move(result));
}

Matrix CostAlgebra::create_diagonal_matrix(const Vector& vector) const {
  Matrix result = create_matrix();
  thread_limit_.run_operation(grb_->GxB_Matrix_diag, result.get(), vector.get(), 0);
  return materialize_object(std::move(result));
}

Matrix CostAlgebra::multiply_matrices(const Matrix& left, const Matrix& right) const {
  Matrix result = create_matrix();
  thread_limit_.run_operation(grb_->GrB_mxm, result.get(), nullptr, nullptr, semiring_, left.get(),
                              right.get());
  return materialize_object(std::move(result));
}

Vector CostAlgebra::compute_vector_sum(const Vector& left, const Vector& right) const {
  Vector result = create_vector();
  add_vectors(result, left, right);
  return materialize_object(std::move(result));
}

void CostAlgebra::multiply_matrix_vector(const Vector& result, const Matrix& left,
                                         const Vector& right) const {
  thread_limit_.run_operation(grb_->GrB_mxv, result.get(), nullptr, nullptr, semiring_, left.get(),
                              right.get());
}

void CostAlgebra::add_vectors(const Vector& result, const Vector& left, const Vector& right) const {
  // An iso-valued vector stores a single value, and GraphBLAS 7.4 would write a whole row over it.
  bool is_iso_valued = false;
  check_status(grb_->GxB_Vector_iso(&is_iso_valued, result.get()));
  if (is_iso_valued) check_status(grb_->GrB_Vector_clear(result.get()));
  thread_limit_.run_operation(grb_->GrB_Vector_eWiseMult_BinaryOp, result.get(), nullptr, nullptr,
                              plus_, left.get(), right.get());
}

void CostAlgebra::copy_vector(const Vector& result, const Vector& source) const {
  thread_limit_.run_operation(grb_->GrB_Vector_assign, result.get(), nullptr, nullptr, source.get(),
                              grb_->GrB_ALL, size_);
}

void CostAlgebra::extract_row(const Vector& vector, double* row) const {
  std::vector<GrB_Index> states(size_);
  std::vector<double> costs(size_);
  GrB_Index entry_count = size_;
  check_status(
      grb_->GrB_Vector_extractTuples_FP64(states.data(), costs.data(), &entry_count, vector.get()));
  std::fill_n(row, size_, kInfinity);
  for (GrB_Index i = 0; i < entry_count; ++i) row[states[i]] = costs[i];
}

Matrix CostAlgebra::create_matrix() const {
  GrB_Matrix result = nullptr;
  check_status(grb_->GrB_Matrix_new(&result, type_, size_, size_));
  return Matrix(result);
}

Vector CostAlgebra::materialize_object(Vector vector) const {
  check_status(grb_->GrB_Vector_wait(vector.get(), GrB_MATERIALIZE));
  return vector;
}

Matrix CostAlgebra::materialize_object(Matrix matrix) const {
  check_status(grb_->GrB_Matrix_wait(matrix.get(), GrB_MATERIALIZE));
  return matrix;
}

}  // namespace vitgen::graphblas
