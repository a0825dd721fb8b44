#include "runtime/profile/path_sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace vitgen::profile {
namespace {

/// A linear congruential generator, whose seed is hashed by Jenkins's 96-bit mix function.
class RandomGenerator {
 public:
  explicit RandomGenerator(std::uint32_t seed) {
    constexpr std::array kShifts{13, 8, 13, 12, 16, 5, 3, 10, 15};
    std::array<std::uint32_t, 3> words{seed, 87654321, 12345678};
    for (std::size_t i = 0; i < kShifts.size(); ++i) {
      const std::uint32_t other = words[(i + 2) % 3];
      words[i % 3] = (words[i % 3] - words[(i + 1) % 3] - other) ^
                     (i % 3 == 1 ? other << kShifts[i] : other >> kShifts[i]);
    }
    state_ = words[2] == 0 ? 42 : words[2];
  }

  /// Returns a value in [0, 1).
  double draw_uniform() {
    state_ = 69069 * state_ + 1;
    return state_ * 0x1p-32;
  }

 private:
  std::uint32_t state_;
};

class PathSampler {
 public:
  PathSampler(const ProbabilityModel& model, const DomainModel& domain_model,
              const ForwardBackward& matrices, const FlankWeights& flanks, Residues region,
              std::uint32_t seed)
      : model_(model),
        odds_prefix_sums_(domain_model.odds_prefix_sums),
        matrix_(matrices.get_matrix_row(0)),
        row_size_(model.get_matrix_row_size()),
        states_(matrices.get_forward_states()),
        flanks_(flanks),
        region_(region),
        random_(seed),
        node_order_(list_nodes_in_hmmer_order(model.get_node_count())),
        exit_distributions_(states_.size()) {
    result_.null2_scores.assign(region.size(), kSampledPathCount);
  }

  SampledPaths sample_all_paths() && {
    for (int path_index = 0; path_index < kSampledPathCount; ++path_index) sample_path(path_index);
    for (double& score : result_.null2_scores)
      score = std::log(std::max(score, 1e-30) / kSampledPathCount);
    return std::move(result_);
  }

 private:
  enum class State : std::uint8_t { match, insertion, deletion };

  struct Cell {
    State state;
    int node;
  };

  [[nodiscard]] const float* get_row(int row) const { return matrix_ + row * row_size_; }

  [[nodiscard]] float get_deletion(const float* cells, int node) const {
    const CellOffsets& offsets = model_.cell_offsets[node];
    return cells[offsets.local_deletion] +
           cells[offsets.incoming_deletion] * model_.weights.deletion_prefixes[node];
  }

  /// Row i, from 1, follows residue i. States C and J have equal values in multihit mode.
  void sample_path(int path_index) {
    const std::size_t first_segment = result_.segments.size();
    for (int row = static_cast<int>(region_.size()); row > 0;) {
      const SpecialStates& states = states_[row];
      if (random_.draw_uniform() * states.j < states.j - states.end * flanks_.end_to_j) {
        --row;
        continue;
      }
      const std::optional<Segment> segment = sample_segment(row, path_index);
      if (!segment) break;
      result_.segments.push_back(*segment);
      row = segment->first_position;
      if (random_.draw_uniform() * (states_[row].n + states_[row].j) < states_[row].n) break;
    }
    std::reverse(result_.segments.begin() + static_cast<std::ptrdiff_t>(first_segment),
                 result_.segments.end());
  }

  /// Draws the state from which a domain ends in `row`.
  std::optional<Cell> sample_exit(int row) {
    std::vector<double>& cumulative_weights = exit_distributions_[row];
    if (cumulative_weights.empty()) {
      cumulative_weights.resize(2 * node_order_.size());
      double total = 0;
      for (std::size_t i = 0; i < cumulative_weights.size(); ++i) {
        const auto [state, node] = get_exit_cell(i);
        if (static_cast<std::size_t>(node) < model_.get_node_count()) {
          total += state == State::deletion
                       ? get_deletion(get_row(row), node)
                       : get_row(row)[model_.cell_offsets[node].match] / model_.exit_factors[node];
        }
        cumulative_weights[i] = total;
      }
    }
    const auto found = std::ranges::upper_bound(cumulative_weights,
                                                random_.draw_uniform() * cumulative_weights.back());
    if (found == cumulative_weights.end()) return std::nullopt;
    return get_exit_cell(found - cumulative_weights.begin());
  }

  /// Exits are ordered in groups of eight: four match states, then the same nodes' delete states.
  [[nodiscard]] Cell get_exit_cell(std::size_t index) const {
    return {index % 8 < 4 ? State::match : State::deletion,
            static_cast<int>(node_order_[index / 8 * 4 + index % 4])};
  }

  /// Returns nullopt only if the cells on the path have underflowed.
  std::optional<Segment> sample_segment(int row, int path_index) {
    std::optional<Cell> exit = sample_exit(row);
    if (!exit) return std::nullopt;
    Cell cell = *exit;
    while (cell.state == State::deletion && cell.node > 0) cell = leave_deletion(row, cell.node);
    Segment segment{0, row - 1, 0, cell.node, path_index};
    odds_sums_ = odds_prefix_sums_[cell.node + 1];
    while (row > 0) {
      if (cell.state == State::match) {
        if (!follow_matches(row, cell)) {
          segment.first_position = row;
          segment.first_node = cell.node;
          add_null2_odds(segment);
          return segment;
        }
      } else if (cell.state == State::insertion) {
        add_node_odds(cell.node, 1);
        cell = leave_insertion(--row, cell.node);
      } else {
        if (cell.node == 0) break;
        add_node_odds(cell.node, -1);
        cell = leave_deletion(row, cell.node);
      }
    }
    return std::nullopt;
  }

  /// Steps back through a run of match states. Returns false if the domain begins at `cell`.
  bool follow_matches(int& row, Cell& cell) {
    // Most steps are taken here, so the loop works on local copies that stay in registers.
    const NodeWeights<float>* const nodes = model_.weights.nodes.data();
    const CellOffsets* const cell_offsets = model_.cell_offsets.data();
    const float* const deletion_prefixes = model_.weights.deletion_prefixes.data();
    RandomGenerator random = random_;
    const float* cells = get_row(row);
    const SpecialStates* states = &states_[row];
    const int diagonal = row - cell.node;
    const int first_node = std::max(0, 1 - diagonal);
    std::optional<State> predecessor;
    int node = cell.node;
    for (;; --node) {
      const double uniform = random.draw_uniform();
      if (node == first_node) break;
      cells -= row_size_;
      --states;
      const CellOffsets& offsets = cell_offsets[node - 1];
      const NodeWeights<float>& weights = nodes[node - 1];
      const float deletion = cells[offsets.local_deletion] +
                             cells[offsets.incoming_deletion] * deletion_prefixes[node - 1];
      const float begin_bound = static_cast<float>(states->begin) * nodes[node].entry;
      const float match_bound = begin_bound + cells[offsets.match] * weights.leave_match;
      const float insertion_bound = match_bound + cells[offsets.insertion];
      const double threshold = uniform * (insertion_bound + deletion * weights.leave_deletion);
      if (threshold < begin_bound) break;
      if (threshold < match_bound) continue;
      predecessor = threshold < insertion_bound ? State::insertion : State::deletion;
      break;
    }
    random_ = random;
    row = diagonal + node - 1;
    cell = predecessor ? Cell{*predecessor, node - 1} : Cell{State::match, node};
    return predecessor.has_value();
  }

  Cell leave_insertion(int previous_row, int node) {
    const float* const cells = get_row(previous_row);
    const NodeWeights<float>& weights = model_.weights.nodes[node];
    return {draws_first(cells[model_.cell_offsets[node].match] * weights.open_insertion,
                        cells[model_.cell_offsets[node].insertion] * weights.extend_insertion)
                ? State::match
                : State::insertion,
            node};
  }

  Cell leave_deletion(int row, int node) {
    const float* const cells = get_row(row);
    const NodeWeights<float>& weights = model_.weights.nodes[node - 1];
    return {draws_first(cells[model_.cell_offsets[node - 1].match] * weights.open_deletion,
                        get_deletion(cells, node - 1) * weights.extend_deletion)
                ? State::match
                : State::deletion,
            node - 1};
  }

  bool draws_first(double first_weight, double second_weight) {
    return random_.draw_uniform() * (first_weight + second_weight) < first_weight;
  }

  void add_node_odds(int node, double sign) {
    for (std::size_t code = 0; code < odds_sums_.size(); ++code)
      odds_sums_[code] +=
          sign * (odds_prefix_sums_[node + 1][code] - odds_prefix_sums_[node][code]);
  }

  /// A segment gives its nodes' mean odds to each of its residues but the first, in place of 1.
  void add_null2_odds(const Segment& segment) {
    const double inverse_length = 1.0 / (segment.last_position - segment.first_position + 1);
    for (std::size_t code = 0; code < odds_sums_.size(); ++code) {
      odds_sums_[code] =
          (odds_sums_[code] - odds_prefix_sums_[segment.first_node][code]) * inverse_length - 1;
    }
    for (int position = segment.first_position + 1; position <= segment.last_position; ++position)
      result_.null2_scores[position] += odds_sums_[region_[position]];
  }

  const ProbabilityModel& model_;
  std::span<const CodeValues> odds_prefix_sums_;
  const float* matrix_;
  std::size_t row_size_;
  std::span<const SpecialStates> states_;
  FlankWeights flanks_;
  Residues region_;
  RandomGenerator random_;
  std::vector<Index> node_order_;
  /// For each row in which a domain has ended: the cumulative weights of its exits.
  std::vector<std::vector<double>> exit_distributions_;
  /// The sum of the odds of the current segment's nodes, plus those of all the nodes before it.
  CodeValues odds_sums_{};
  SampledPaths result_;
};

}  // namespace

SampledPaths sample_paths(const ProbabilityModel& model, const DomainModel& domain_model,
                          const ForwardBackward& matrices, const FlankWeights& flanks,
                          Residues region, std::uint32_t seed) {
  [[maybe_unused]] const FlushToZeroGuard guard;
  return PathSampler(model, domain_model, matrices, flanks, region, seed).sample_all_paths();
}

}  // namespace vitgen::profile
