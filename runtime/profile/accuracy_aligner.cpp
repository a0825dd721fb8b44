#include "runtime/profile/accuracy_aligner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace vitgen::profile {

char encode_posterior(float posterior) {
  return posterior + 0.05 < 1 ? static_cast<char>('0' + static_cast<int>((posterior + 0.05) * 10))
                              : '*';
}

AccuracyAligner::AccuracyAligner(const ProbabilityModel& model, const DomainModel& domain_model)
    : model_(model),
      weights_(domain_model.accuracy_weights),
      node_order_(list_nodes_in_hmmer_order(model.get_node_count())),
      running_row_(count_running_row_vectors(weights_.plan.stripe_count) * model.lane_count) {}

std::optional<Domain> AccuracyAligner::align_envelope(const ForwardBackward& matrices,
                                                      std::span<const ResiduePosteriors> flanks) {
  const std::size_t length = flanks.size();
  matrix_.reserve((length + 1) * model_.get_matrix_row_size());
  end_scores_.resize(length + 1);
  begin_scores_.assign(1, 0);
  for (const ResiduePosteriors& residue : flanks)
    begin_scores_.push_back(begin_scores_.back() + residue.leading_flank);
  model_.kernels.run_accuracy(weights_.plan,
                              {std::ssize(flanks), matrices.get_matrix_row(0), begin_scores_.data(),
                               running_row_.data(), matrix_.data(), end_scores_.data()});
  // Of equal scores, the latest end is taken.
  float total = -std::numeric_limits<float>::infinity();
  std::size_t last_row = 0;
  for (std::size_t row = 1; row <= length; ++row) {
    total += flanks[row - 1].trailing_flank;
    if (end_scores_[row] >= total) {
      total = end_scores_[row];
      last_row = row;
    }
  }
  if (!std::isfinite(total)) return std::nullopt;
  std::optional<Domain> domain = trace_alignment(matrices, last_row);
  if (domain) domain->accuracy = total / static_cast<double>(length);
  return domain;
}

float AccuracyAligner::get_deletion(std::size_t row, std::size_t node) const {
  const CellOffsets& offsets = model_.cell_offsets[node];
  return std::max(get_row(row)[offsets.local_deletion],
                  get_row(row)[offsets.incoming_deletion] + weights_.deletion_prefixes[node]);
}

char AccuracyAligner::find_predecessor(char state, std::size_t row, std::size_t node) const {
  if (state == 'I') {
    const NodeWeights<float>& weights = weights_.nodes[node];
    const CellOffsets& offsets = model_.cell_offsets[node];
    return get_row(row - 1)[offsets.match] + weights.open_insertion >=
                   get_row(row - 1)[offsets.insertion] + weights.extend_insertion
               ? 'M'
               : 'I';
  }
  if (node == 0) return 'B';
  const NodeWeights<float>& weights = weights_.nodes[node - 1];
  const CellOffsets& offsets = model_.cell_offsets[node - 1];
  if (state == 'D') {
    return get_row(row)[offsets.match] + weights.open_deletion >=
                   get_deletion(row, node - 1) + weights.extend_deletion
               ? 'M'
               : 'D';
  }
  const std::array scores{get_row(row - 1)[offsets.match] + weights.leave_match,
                          get_row(row - 1)[offsets.insertion],
                          get_deletion(row - 1, node - 1) + weights.leave_deletion,
                          begin_scores_[row - 1] + weights_.nodes[node].entry};
  return "MIDB"[std::ranges::max_element(scores) - scores.begin()];
}

std::optional<Domain> AccuracyAligner::trace_alignment(const ForwardBackward& matrices,
                                                       std::size_t last_row) const {
  const auto last_node = std::find_if(node_order_.rbegin(), node_order_.rend(), [&](Index node) {
    return node < model_.get_node_count() &&
           get_row(last_row)[model_.cell_offsets[node].match] == end_scores_[last_row];
  });
  if (last_node == node_order_.rend()) return std::nullopt;
  Domain domain{0, *last_node + std::size_t{1}, 0, last_row, ""};
  std::size_t node = *last_node;
  char state = 'M';
  for (std::size_t row = last_row; row > 0;) {
    const CellOffsets& offsets = model_.cell_offsets[node];
    domain.states += state;
    domain.posteriors += state == 'D' ? '.'
                                      : encode_posterior(matrices.get_matrix_row(
                                            row)[state == 'M' ? offsets.match : offsets.insertion]);
    const char predecessor = find_predecessor(state, row, node);
    if (predecessor == 'B') {
      domain.hmm_from = node + 1;
      domain.seq_from = row;
      std::ranges::reverse(domain.states);
      std::ranges::reverse(domain.posteriors);
      return domain;
    }
    if (state != 'D') --row;
    if (state != 'I') --node;
    state = predecessor;
  }
  return std::nullopt;
}

}  // namespace vitgen::profile
