#include "runtime/profile/probability_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/support/rounding.hpp"

namespace vitgen::profile {
namespace {

constexpr std::size_t kWeightCount = sizeof(NodeWeights<float>) / sizeof(float);
using WeightArray = std::array<float, kWeightCount>;

float convert_to_odds(double bits) { return std::exp2(static_cast<float>(bits)); }

/// exit[k] = 1 + md[k] * tail[k + 1], where tail[k] = 1 + dd[k] * tail[k + 1]
std::vector<double> compute_exit_factors(const LogOdds& odds) {
  std::vector<double> factors(odds.get_node_count());
  double tail = 0;
  for (std::size_t node = factors.size(); node-- > 0;) {
    factors[node] = 1 + convert_to_odds(odds.transitions[node].md) * tail;
    tail = 1 + convert_to_odds(odds.transitions[node].dd) * tail;
  }
  return factors;
}

std::vector<NodeWeights<float>> compute_node_weights(const LogOdds& odds,
                                                     const std::vector<double>& exit_factors) {
  std::vector<NodeWeights<float>> nodes(odds.get_node_count());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const Transitions& t = odds.transitions[node];
    const auto exit_factor = static_cast<float>(exit_factors[node]);
    nodes[node] = {convert_to_odds(odds.max_entry_score + odds.entry_scores[node]),
                   convert_to_odds(t.mm) / exit_factor,
                   convert_to_odds(t.mi + t.im) / exit_factor,
                   convert_to_odds(t.ii),
                   convert_to_odds(t.md) / exit_factor,
                   convert_to_odds(t.dd),
                   convert_to_odds(t.dm),
                   0};
  }
  return nodes;
}

}  // namespace

StripedWeights::StripedWeights(std::vector<NodeWeights<float>> weights, std::size_t lane_count,
                               bool is_max_plus)
    : nodes(std::move(weights)) {
  const float one = is_max_plus ? 0 : 1;
  const float zero = is_max_plus ? -std::numeric_limits<float>::infinity() : 0;
  const auto multiply = [&](float a, float b) { return is_max_plus ? a + b : a * b; };
  const std::size_t stripe_count = ceil_divide(nodes.size(), lane_count);
  nodes.resize(stripe_count * lane_count);
  deletion_prefixes.resize(nodes.size());
  striped_nodes.resize(nodes.size() * kWeightCount);
  std::vector<float> lane_products(lane_count, one);
  for (std::size_t lane = 0, node = 0; lane < lane_count; ++lane) {
    for (std::size_t stripe = 0; stripe < stripe_count; ++stripe, ++node) {
      auto values = std::bit_cast<WeightArray>(nodes[node]);
      if (is_max_plus) {
        for (float& value : values) value = value > 0 ? one : zero;
        nodes[node] = std::bit_cast<NodeWeights<float>>(values);
      }
      deletion_prefixes[node] = lane_products[lane];
      values.back() = multiply(lane_products[lane], nodes[node].leave_deletion);
      lane_products[lane] = multiply(lane_products[lane], nodes[node].extend_deletion);
      for (std::size_t i = 0; i < kWeightCount; ++i)
        striped_nodes[(stripe * kWeightCount + i) * lane_count + lane] = values[i];
    }
  }
  const auto multiply_lanes = [&](std::size_t first_lane, std::size_t count) {
    float product = one;
    for (std::size_t i = 0; i < count; ++i)
      product = multiply(product, lane_products[first_lane + i]);
    return product;
  };
  for (std::size_t shift = 1; shift < lane_count; shift *= 2) {
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      preceding_lane_products.push_back(lane < shift ? zero : multiply_lanes(lane - shift, shift));
      following_lane_products.push_back(lane + shift < lane_count ? multiply_lanes(lane + 1, shift)
                                                                  : zero);
    }
  }
  plan = {static_cast<Count>(stripe_count), nullptr, striped_nodes.data(),
          preceding_lane_products.data(), following_lane_products.data()};
}

ProbabilityModel::ProbabilityModel(const LogOdds& odds, Isa isa)
    : kernels(get_probability_kernels(isa)),
      lane_count(get_vector_bytes(isa) / sizeof(float)),
      exit_factors(compute_exit_factors(odds)),
      weights(compute_node_weights(odds, exit_factors), lane_count, false),
      emissions(kTargetLetters.size() * weights.nodes.size()) {
  const std::size_t stripe_count = get_stripe_count();
  cell_offsets.reserve(get_node_count());
  for (std::size_t node = 0; node < get_node_count(); ++node) {
    const std::size_t lane = node / stripe_count;
    const std::size_t stripe = node % stripe_count;
    const auto get_offset = [&](std::size_t vector_index) {
      return static_cast<Index>(vector_index * lane_count + lane);
    };
    const std::size_t first_vector = kMatrixVectorsPerStripe * stripe;
    cell_offsets.push_back({get_offset(first_vector), get_offset(first_vector + 1),
                            get_offset(first_vector + 2),
                            get_offset(kMatrixVectorsPerStripe * stripe_count)});
    for (std::size_t code = 0; code < kTargetLetters.size(); ++code) {
      emissions[get_offset(code * stripe_count + stripe)] =
          convert_to_odds(odds.emissions[node * kPaddedCodeCount + code]) *
          static_cast<float>(exit_factors[node]);
    }
  }
  weights.plan.emissions = emissions.data();
}

DomainModel::DomainModel(const ProbabilityModel& model, const LogOdds& odds, Molecule molecule)
    : accuracy_weights(model.weights.nodes, model.lane_count, true),
      odds_prefix_sums(model.get_node_count() + 1) {
  const ResidueAlphabet& alphabet = get_residue_alphabet(molecule);
  for (std::size_t node = 0; node < model.get_node_count(); ++node) {
    CodeValues row{};
    row[kStopCode] = 1;
    for (const std::uint8_t code : alphabet.codes)
      row[code] = convert_to_odds(odds.emissions[node * kPaddedCodeCount + code]);
    for (const AmbiguityTerm& term : alphabet.ambiguity_terms)
      row[term.ambiguous_code] += term.uniform_weight * row[term.member_code];
    std::ranges::transform(odds_prefix_sums[node], row, odds_prefix_sums[node + 1].begin(),
                           std::plus{});
  }
}

std::vector<Index> list_nodes_in_hmmer_order(std::size_t node_count) {
  const std::size_t stripe_count = std::max<std::size_t>(2, ceil_divide(node_count, 4));
  std::vector<Index> nodes;
  nodes.reserve(4 * stripe_count);
  for (std::size_t stripe = 0; stripe < stripe_count; ++stripe) {
    for (std::size_t lane = 0; lane < 4; ++lane)
      nodes.push_back(static_cast<Index>(stripe + lane * stripe_count));
  }
  return nodes;
}

}  // namespace vitgen::profile
