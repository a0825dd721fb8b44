// The scoring stage stores no matrix, only the positions at which its relative score improved. A
// domain is found by running the recurrence backwards from the improvement at its end. The relative
// score of the prefix bounds every forward cell, so a backward cell is pruned if the sum of the two
// is below the domain's score. That leaves a narrow band for a target of any length.
#include "runtime/profile/traceback.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runtime/profile/weights.hpp"
#include "runtime/support/parallel.hpp"

namespace vitgen::profile {
namespace {

/// In bits, the maximum by which a run of insertions can outscore the same residues unaligned.
constexpr double kMaxInsertionAdvantage = 4.4;
constexpr double kCyclesPerCell = 20;

/// The best relative score from each state of a node, after its emission, to the domain's end.
struct Cell {
  double match = kImpossibleScore;
  double insertion = kImpossibleScore;
};

/// The state that follows each of a node's states.
struct SuccessorStates {
  char match;
  char insertion;
  char deletion;
};

class DomainTracer {
 public:
  DomainTracer(const LogOdds& odds, Residues residues, double loop_score,
               double domain_reentry_score, std::span<const ScoreImprovement> improvements,
               const Options& options)
      : odds_(odds),
        residues_(residues),
        loop_score_(loop_score),
        domain_reentry_score_(domain_reentry_score),
        improvements_(improvements),
        poller_(options) {}

  std::vector<Domain> trace_all_domains() {
    std::vector<Domain> domains;
    bool has_more_domains = !improvements_.empty();
    while (has_more_domains) {
      domains.push_back(trace_last_domain());
      has_more_domains = get_multihit_offset() > 0;
    }
    std::ranges::reverse(domains);
    return domains;
  }

 private:
  /// A row's nodes are stored from `high_node` downwards, from successors_[successor_offset] on.
  struct Row {
    std::size_t successor_offset;
    std::size_t high_node;
  };

  /// The relative score of the residues before the current one.
  [[nodiscard]] double get_prefix_score() const {
    return improvements_.empty() ? kImpossibleScore : improvements_.back().relative_score;
  }
  [[nodiscard]] double get_multihit_offset() const {
    return std::max(0.0, get_prefix_score() + domain_reentry_score_);
  }

  /// Leaves in `improvements_` only those that precede the domain.
  Domain trace_last_domain() {
    const ScoreImprovement end = improvements_.back();
    // The tolerance covers the different rounding of the forward and backward recurrences.
    const double required_score =
        end.relative_score - 1e-7 - 1e-9 * static_cast<double>(odds_.get_node_count()) -
        kFloat64Quantum * static_cast<double>(end.position) - 1e-11 * std::abs(end.relative_score);
    cells_.assign(odds_.get_node_count(), {0, kImpossibleScore});
    rows_.clear();
    successors_.clear();
    low_node_ = 0;
    high_node_ = odds_.get_node_count() - 1;
    for (Count position = end.position; position >= 0 && low_node_ <= high_node_; --position) {
      while (!improvements_.empty() && improvements_.back().position >= position) {
        improvements_ = improvements_.first(improvements_.size() - 1);
      }
      const double* emissions = odds_.emissions.data() + residues_[position];
      for (std::size_t node = high_node_ + 1; node-- > low_node_;) {
        Cell& cell = cells_[node];
        cell.match += emissions[node * kPaddedCodeCount] - loop_score_;
        cell.insertion -= loop_score_;
        if (cell.match + odds_.entry_scores[node] + get_multihit_offset() >= required_score)
          return follow_successors(position, node);
      }
      poller_.add_work(kCyclesPerCell * static_cast<double>(high_node_ - low_node_ + 1));
      compute_previous_row(required_score - get_prefix_score());
    }
    throw std::logic_error("the profile traceback did not find the start of a domain");
  }

  /// Computes the previous residue's cells from the current ones, pruning those below `min_score`.
  void compute_previous_row(double min_score) {
    rows_.push_back({successors_.size(), high_node_});
    const auto prune_score = [](double value, double bound) {
      return value >= bound ? value : kImpossibleScore;
    };
    const std::size_t low_node = low_node_;
    const std::size_t high_node = high_node_;
    low_node_ = odds_.get_node_count();
    high_node_ = 0;
    double next_match_score = kImpossibleScore;
    double next_deletion_score = kImpossibleScore;
    for (std::size_t node = high_node + 1; node-- > 0;) {
      if (node + 1 < low_node && next_deletion_score == kImpossibleScore) break;
      const Transitions& t = odds_.transitions[node];
      const Cell next_row_cell = node >= low_node ? cells_[node] : Cell{};
      SuccessorStates successors{'M', 'M', 'M'};
      Cell cell{t.mm + next_match_score, t.im + next_match_score};
      double deletion = t.dm + next_match_score;
      const auto update_maximum = [](double& best, double other) {
        const bool is_better = other > best;
        best = std::max(best, other);
        return is_better;
      };
      if (update_maximum(cell.match, t.mi + next_row_cell.insertion)) successors.match = 'I';
      if (update_maximum(cell.match, t.md + next_deletion_score)) successors.match = 'D';
      if (update_maximum(cell.insertion, t.ii + next_row_cell.insertion))
        successors.insertion = 'I';
      if (update_maximum(deletion, t.dd + next_deletion_score)) successors.deletion = 'D';
      successors_.push_back(successors);
      cells_[node] = {prune_score(cell.match, min_score),
                      prune_score(cell.insertion, min_score - kMaxInsertionAdvantage)};
      next_deletion_score = prune_score(deletion, min_score);
      next_match_score = next_row_cell.match;
      if (std::max(cells_[node].match, cells_[node].insertion) > kImpossibleScore) {
        high_node_ = std::max(high_node_, node);
        low_node_ = node;
      }
    }
  }

  /// Builds the domain by following the stored successors from its first match.
  [[nodiscard]] Domain follow_successors(std::size_t position, std::size_t node) const {
    Domain domain{node + 1, 0, position + 1, position + 1 + rows_.size(), "M"};
    for (auto row = rows_.rbegin(); row != rows_.rend();) {
      const SuccessorStates successors =
          successors_[row->successor_offset + (row->high_node - node)];
      const char state = domain.states.back();
      domain.states += state == 'M'   ? successors.match
                       : state == 'I' ? successors.insertion
                                      : successors.deletion;
      if (domain.states.back() != 'I') ++node;
      if (domain.states.back() != 'D') ++row;
    }
    domain.hmm_to = node + 1;
    return domain;
  }

  const LogOdds& odds_;
  Residues residues_;
  double loop_score_;
  double domain_reentry_score_;
  std::span<const ScoreImprovement> improvements_;
  CancellationPoller poller_;
  /// Only the cells from `low_node_` to `high_node_` inclusive are valid.
  std::vector<Cell> cells_;
  std::size_t low_node_ = 0;
  std::size_t high_node_ = 0;
  std::vector<Row> rows_;
  std::vector<SuccessorStates> successors_;
};

}  // namespace

std::vector<Domain> trace_domains(const LogOdds& odds, Residues residues, double loop_score,
                                  double domain_reentry_score,
                                  std::span<const ScoreImprovement> improvements,
                                  const Options& options) {
  return DomainTracer(odds, residues, loop_score, domain_reentry_score, improvements, options)
      .trace_all_domains();
}

}  // namespace vitgen::profile
