// Decodes one random sequence twice: with generated code, and with the level 1 algorithm of
// Tyulyandin, Berezun and Grigorev (SEIM 2021) on GraphBLAS, a min-plus product for each symbol.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <limits>
#include <random>
#include <vector>
extern "C" {
#include <GraphBLAS.h>
}

#include "compared.hpp"

namespace {

void check_status(GrB_Info status) {
  if (status != GrB_SUCCESS) throw vitgen::Error("GraphBLAS failed");
}

/// For each symbol o, PB(o) = P(o) B and PT(o) = P(o) T, in bits.
struct Products {
  std::vector<GrB_Vector> pb;
  std::vector<GrB_Matrix> pt;
};

Products read_products(std::istream& file) {
  const auto read_value = [&file](auto value) {
    if (!(file >> value)) throw vitgen::Error("cannot read " MODEL_PATH);
    return value;
  };
  const GrB_Index state_count = read_value(GrB_Index{});
  std::vector<double> start(state_count);
  for (int count = read_value(0); count > 0; --count) {
    const int state = read_value(0);
    start.at(state) = read_value(0.0);
  }
  const int symbol_count = read_value(0);
  std::vector<double> emission(state_count * symbol_count);
  for (double& probability : emission) probability = read_value(0.0);

  Products products{std::vector<GrB_Vector>(symbol_count), std::vector<GrB_Matrix>(symbol_count)};
  for (int o = 0; o < symbol_count; ++o) {
    check_status(GrB_Matrix_new(&products.pt[o], GrB_FP64, state_count, state_count));
    check_status(GrB_Vector_new(&products.pb[o], GrB_FP64, state_count));
    for (GrB_Index state = 0; state < state_count; ++state) {
      const double cost = -std::log2(start[state] * emission[state * symbol_count + o]);
      check_status(GrB_Vector_setElement_FP64(products.pb[o], cost, state));
    }
  }
  for (int count = read_value(0); count > 0; --count) {
    const int from = read_value(0);
    const int to = read_value(0);
    const double probability = read_value(0.0);
    for (int o = 0; o < symbol_count; ++o) {
      const double cost = -std::log2(probability * emission.at(to * symbol_count + o));
      check_status(GrB_Matrix_setElement_FP64(products.pt[o], cost, to, from));
    }
  }
  for (GrB_Matrix matrix : products.pt) check_status(GrB_Matrix_wait(matrix, GrB_MATERIALIZE));
  return products;
}

double compute_graphblas_score(const Products& products,
                               const std::vector<vitgen::Symbol>& symbols) {
  GrB_Vector costs = nullptr;
  check_status(GrB_Vector_dup(&costs, products.pb[symbols.front()]));
  for (std::size_t step = 1; step < symbols.size(); ++step) {
    check_status(GrB_mxv(costs, nullptr, nullptr, GrB_MIN_PLUS_SEMIRING_FP64,
                         products.pt[symbols[step]], costs, nullptr));
  }
  double min_cost = std::numeric_limits<double>::infinity();
  check_status(GrB_Vector_reduce_FP64(&min_cost, nullptr, GrB_MIN_MONOID_FP64, costs, nullptr));
  check_status(GrB_Vector_free(&costs));
  return -min_cost * std::log(2.0);
}

template <class Score>
double measure_and_print(const char* name, Score compute_score) {
  const auto start = std::chrono::steady_clock::now();
  const double log_prob = compute_score();
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  std::cout << name << ": log probability " << log_prob << " in " << elapsed.count() << " ms\n";
  return log_prob;
}

}  // namespace

int main() try {
  check_status(GrB_init(GrB_NONBLOCKING));
  check_status(GxB_Global_Option_set(GxB_GLOBAL_NTHREADS, 1));
  std::ifstream file(MODEL_PATH);
  const Products products = read_products(file);
  const vitgen::Decoder decoder{compared::model(), {.threads = 1}};

  std::vector<vitgen::Symbol> symbols(7000);
  std::ranges::generate(symbols, [&, random = std::mt19937(1)]() mutable {
    return random() % decoder.alphabet().size();
  });
  const double graphblas_score =
      measure_and_print("GraphBLAS", [&] { return compute_graphblas_score(products, symbols); });
  const double vitgen_score = measure_and_print("vitgen", [&] { return decoder.score(symbols); });
  const bool scores_match =
      vitgen_score == graphblas_score ||
      std::abs(vitgen_score - graphblas_score) <= 2e-6 * std::abs(graphblas_score) + 1e-4;
  std::cout << (scores_match ? "They agree.\n" : "They differ.\n");
  return scores_match ? 0 : 1;
} catch (const vitgen::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
