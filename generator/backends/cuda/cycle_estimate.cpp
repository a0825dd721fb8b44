// Per cycle, a multiprocessor issues four warp instructions, of which two may be integer minima,
// and transfers 128 bytes from shared memory or the L1 cache.
#include "generator/backends/cuda/cycle_estimate.hpp"

#include <algorithm>
#include <set>

namespace vitgen::cuda {
namespace {

constexpr double kRegisterFileSize = 65536;
constexpr double kMaxResidentWarps = 64;
constexpr double kMaxResidentBlocks = 32;
constexpr double kSharedBytes = 200e3;
/// Larger tables are read from the L2 cache at every step, at about a third of the L1 bandwidth.
constexpr double kL1CacheBytes = 160e3;
/// Instructions per step and registers per thread that do not depend on the model.
constexpr double kOverheadInstructionCount = 16;
constexpr double kOverheadRegisterCount = 32;
/// Instructions to load and validate a score, to apply one feature, to evaluate exp2, and to add
/// two logarithms.
constexpr double kScoreInstructionCount = 6;
constexpr double kFeatureInstructionCount = 12;
constexpr double kExponentialInstructionCount = 20;
constexpr double kLogarithmicSumInstructionCount = 60;
/// Latencies in cycles: an L1 hit, a barrier, a warp-wide minimum, and exp2.
constexpr double kLoadLatency = 35;
constexpr double kBarrierLatency = 25;
constexpr double kReductionLatency = 30;
constexpr double kExponentialLatency = 150;

/// The work of one warp in one step.
struct WarpWork {
  double operation_count = 0;
  /// Cycles of the data path to shared memory and the L1 cache.
  double load_cycles = 0;
  double stall_cycles = 0;
};

/// Adds the work of reading per-step scores or costs, and of converting them to probabilities.
void add_emission_work(const KernelPlan& plan, WarpWork& work) {
  if (plan.emission_source == kEmissionTable) return;
  const ThreadLayout& layout = plan.layout;
  work.operation_count +=
      layout.slot_count *
      (kScoreInstructionCount + (plan.has_probabilities() ? kExponentialInstructionCount : 0));
  const double parameter_count =
      1.0 * layout.slot_count * plan.distribution.component_count * plan.distribution.feature_count;
  work.operation_count += kFeatureInstructionCount * parameter_count;
  work.stall_cycles += kLoadLatency * parameter_count;
  // Single-thread tasks read 32 different cache lines in each load.
  work.load_cycles += layout.slot_count * (layout.thread_count == 1 ? kWarpSize : 2);
  work.stall_cycles += 2 * kLoadLatency;
  if (plan.recurrence != Recurrence::viterbi)
    work.stall_cycles +=
        kExponentialLatency + (layout.thread_count > 1 ? 2 * kReductionLatency : 0);
}

WarpWork estimate_warp_work(const KernelPlan& plan) {
  const ThreadLayout& layout = plan.layout;
  const double words_per_cost = plan.get_words_per_cost();
  const double warp_count = std::max(1U, layout.thread_count / kWarpSize);
  const double auxiliary_state_count =
      layout.thread_count == 1 ? 0 : static_cast<double>(layout.auxiliary_states.size());
  const double irregular_edges_per_thread =
      static_cast<double>(layout.irregular_edge_weights.size()) / kWarpSize / warp_count;
  const double loaded_word_count =
      (layout.get_weight_count() - plan.register_weight_count + 2 * irregular_edges_per_thread) *
      words_per_cost;

  std::set<Index> broadcasts;
  std::set<std::pair<Index, Index>> neighbors;
  double irregular_slot_count = 0;
  for (const ThreadLayout::Target& target : layout.targets) {
    irregular_slot_count += target.irregular_range_index != kNoIndex ? 1 : 0;
    for (const BasicTerm<double>& term : target.terms) {
      if (term.operand_kind == kBroadcastOperand)
        broadcasts.insert(term.source * plan.get_words_per_cost() / 4);
      if (term.operand_kind == kNeighborOperand) neighbors.emplace(term.source, term.thread_shift);
    }
  }
  const auto exchange_access_count =
      static_cast<double>(neighbors.size() + layout.shared_slots.size());

  WarpWork work;
  // A float64 term is an add, a comparison and two selects; the selects limit the throughput.
  const double operations_per_term = plan.is_logarithmic        ? kLogarithmicSumInstructionCount
                                     : plan.has_probabilities() ? 1
                                                                : words_per_cost;
  work.operation_count =
      operations_per_term * (static_cast<double>(layout.count_terms()) + layout.slot_count) +
      kOverheadInstructionCount + (3 + operations_per_term) * irregular_edges_per_thread +
      6 * irregular_slot_count +
      auxiliary_state_count * (words_per_cost == 1 ? 3 + warp_count / 2 : 20);
  work.load_cycles =
      words_per_cost * (layout.slot_count * (layout.thread_count == 1 ? 2 : 1) +
                        exchange_access_count + 2 * irregular_edges_per_thread) +
      static_cast<double>(broadcasts.size()) +
      loaded_word_count * (loaded_word_count * 128 * warp_count > kL1CacheBytes ? 3 : 1);
  work.stall_cycles =
      kLoadLatency * (1 + 2 * irregular_slot_count + irregular_edges_per_thread / 2) +
      (layout.shared_slots.empty() ? 0 : kLoadLatency) +
      (warp_count > 1 ? 2 * kBarrierLatency : 0) +
      (auxiliary_state_count > 0 ? kReductionLatency * (words_per_cost == 1 ? 1 : 6) : 0);
  add_emission_work(plan, work);
  return work;
}

}  // namespace

void estimate_cycles(KernelPlan& plan) {
  const ThreadLayout& layout = plan.layout;
  const WarpWork work = estimate_warp_work(plan);
  const double warp_count = std::max(1U, layout.thread_count / kWarpSize);
  const double busy_cycles = warp_count * std::max(work.operation_count / 2, work.load_cycles);
  const auto warps_per_scheduler =
      static_cast<double>(ceil_divide(static_cast<std::size_t>(warp_count), 4));
  plan.latency_cycles =
      std::max(busy_cycles, 2 * work.operation_count * warps_per_scheduler) + work.stall_cycles;

  const double register_count =
      kOverheadRegisterCount +
      (plan.has_rows_in_registers
           ? plan.get_words_per_cost() * (3 * layout.slot_count + plan.register_weight_count)
           : 0);
  double resident_block_count =
      std::min(kMaxResidentWarps, kRegisterFileSize / kWarpSize / register_count) / warp_count;
  if (layout.thread_count > 1) {
    const double shared_bytes =
        plan.uses_shared_memory ? 4.0 * plan.get_words_per_cost() * layout.exchange_size : 0;
    resident_block_count =
        std::min({resident_block_count, kMaxResidentBlocks, kSharedBytes / (shared_bytes + 1024)});
  }
  plan.throughput_cycles = std::max(
      busy_cycles, plan.latency_cycles / std::max(1, static_cast<int>(resident_block_count)));
  if (layout.thread_count == 1) plan.throughput_cycles /= kWarpSize;
}

}  // namespace vitgen::cuda
