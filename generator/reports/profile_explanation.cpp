#include "generator/reports/profile_explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "generator/backends/profile/kernel_list.hpp"
#include "generator/backends/profile/kernel_request.hpp"
#include "runtime/profile/cpu_aligner.hpp"
#include "runtime/profile/weights.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// Indexed by Stage.
constexpr std::array kStageDescriptions{
    "forward, or --filter: drops ungapped P > 0.02",
    "viterbi: an upper bound; drops targets below the threshold",
    "viterbi: exact for one weak domain", "viterbi: exact for other targets; traceback",
    "forward: drops gapped P > 0.001"};

constexpr std::size_t kMaxDotNodeCount = 8;

std::string format_statistics(const std::optional<ScoreDistribution>& statistics) {
  return statistics ? fmt::format("mu {}, lambda {}", statistics->mu, statistics->lambda) : "none";
}

std::string format_kernel_row(const PlannedKernel& kernel) {
  const profile::KernelKey& key = kernel.key;
  const int bits = get_score_bits(key.stage);
  const int lane_count = 8 * get_vector_bytes(key.isa) / bits;
  return fmt::format("  {:<18} {:>4} {:<9} {:>5} {:>10.0f} {:>11}  {}\n", get_name(key.stage), bits,
                     get_name(key.layout), lane_count, kernel.operations_per_residue,
                     kernel.table_bytes,
                     kStageDescriptions.at(static_cast<std::size_t>(key.stage)));
}

std::string explain_kernel_selection(const Profile& profile, Isa isa, bool use_float64) {
  const profile::FixedPointRange range(profile::convert_to_log_odds(profile, Scoring::viterbi));
  if (use_float64) return "Every Viterbi score is computed in float64, as requested.\n";
  if (!range.is_usable()) {
    return "Every Viterbi score is computed in float64: "
           "a transition into a match state is below the fixed-point range.\n";
  }
  std::string text = fmt::format("Fixed point represents domain scores of up to {:.0f} bits.\n",
                                 range.max_relative_score);
  const profile::GroupingStrategy grouping(isa, sizeof(int), profile.get_node_count(), true);
  text += fmt::format(
      "With {:.0f} or more targets of similar length, {} are faster than stripes.\n",
      std::ceil(grouping.group_cycles / grouping.single_cycles), get_name(grouping.layout));
  if (std::isfinite(range.max_domain_length)) {
    text += fmt::format(
        "No best domain exceeds {:.0f} residues, so long targets are split into windows.\n",
        std::ceil(range.max_domain_length));
  }
  return text;
}

}  // namespace

std::string explain_profile(const Profile& profile, Isa isa, bool use_float64) {
  std::string text = fmt::format(
      "Profile {}: {} nodes, {}\nForward statistics: {}\nViterbi statistics: {}\nMSV and SSV "
      "statistics: {}\n\n"
      "Kernels for {}, with their vector operations for each residue:\n"
      "  stage              bits layout    lanes operations table bytes\n",
      quote_text(profile.name), profile.get_node_count(), get_name(profile.molecule),
      format_statistics(profile.forward), format_statistics(profile.viterbi),
      format_statistics(profile.msv), get_name(isa));
  for_each_kernel(profile, isa, use_float64,
                  [&](const PlannedKernel& kernel) { text += format_kernel_row(kernel); });
  return text + "\n" + explain_kernel_selection(profile, isa, use_float64);
}

std::string format_profile_as_dot(const Profile& profile) {
  const std::size_t shown_node_count = std::min(profile.get_node_count(), kMaxDotNodeCount);
  std::string text = fmt::format(
      "digraph profile {{\n  rankdir=LR;\n  label=\"nodes 1 to {} of {}\";\n"
      "  N -> N; N -> B; E -> J; J -> J; J -> B; E -> C; C -> C;\n",
      shown_node_count, profile.get_node_count());
  for (std::size_t k = 1; k <= shown_node_count; ++k) {
    text += fmt::format("  M{0} [shape=box]; B -> M{0} [color=gray]; M{0} -> E [color=gray];\n", k);
    if (k == shown_node_count) break;
    const auto append_edge = [&](char source_state, char target_state, double cost) {
      if (std::isinf(cost) || (source_state == 'D' && k == 1)) return;
      text += fmt::format("  {}{} -> {}{} [label=\"{:.3g}\"];\n", source_state, k, target_state,
                          target_state == 'I' ? k : k + 1, std::exp(-cost));
    };
    const Transitions& t = profile.transitions[k];
    text += fmt::format("  I{} [shape=diamond];\n", k);
    append_edge('M', 'M', t.mm);
    append_edge('M', 'I', t.mi);
    append_edge('M', 'D', t.md);
    append_edge('I', 'M', t.im);
    append_edge('I', 'I', t.ii);
    append_edge('D', 'M', t.dm);
    append_edge('D', 'D', t.dd);
  }
  return text + "}\n";
}

}  // namespace vitgen
