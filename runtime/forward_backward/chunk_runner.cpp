#include "runtime/forward_backward/chunk_runner.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "runtime/core/length_sort.hpp"
#include "runtime/forward_backward/work_items.hpp"

namespace vitgen {
namespace {

constexpr auto kLanes = static_cast<std::size_t>(KernelKind::lanes);
constexpr auto kRows = static_cast<std::size_t>(KernelKind::rows);
/// The lanes kernel is not used if the memory budget would limit its chunks to fewer steps.
constexpr std::size_t kMinLanesChunkLength = 256;
constexpr std::size_t kMaxChunkLength = 1 << 18;
/// The estimated overhead of a chunk, in steps.
constexpr std::size_t kChunkOverheadSteps = 16;

}  // namespace

ChunkRunner::ChunkRunner(const Decoder::Impl& decoder, const WeightRange& range)
    : decoder_(decoder),
      range_(range),
      lane_count_(get_vector_bytes(decoder.kernels->get_isa()) / sizeof(double)) {
  step_cycles_[kRows] =
      decoder.kernels->get_sum_product_cycles(KernelKind::rows, Recurrence::forward);
  step_cycles_[kLanes] =
      get_max_chunk_length(Pass::posteriors) < kMinLanesChunkLength
          ? kInfinity
          : decoder.kernels->get_sum_product_cycles(KernelKind::lanes, Recurrence::forward);
  if (step_cycles_[kLanes] >= step_cycles_[kRows] * static_cast<double>(lane_count_))
    lane_count_ = 1;
}

double ChunkRunner::get_step_cycles() const {
  return step_cycles_[lane_count_ > 1 ? kLanes : kRows] / static_cast<double>(lane_count_);
}

std::size_t ChunkRunner::get_workspace_step_bytes(Pass pass) const {
  const std::size_t padding_count = lane_count_ > 1 ? 0 : 3 * kMaxFloat64LaneCount;
  const std::size_t row_bytes = (decoder_.graph.state_count + padding_count) * sizeof(double);
  const std::size_t row_count = pass != Pass::posteriors                 ? 0
                                : should_store_emissions(decoder_.graph) ? 2
                                                                         : 1;
  return lane_count_ * (decoder_.graph.get_step_bytes() + (row_count * row_bytes));
}

std::size_t ChunkRunner::get_max_chunk_length(Pass pass) const {
  return std::clamp<std::size_t>(
      get_workspace_budget(decoder_.options) / get_workspace_step_bytes(pass), 2, kMaxChunkLength);
}

ChunkSchedule ChunkRunner::create_schedule(std::vector<Chunk*> chunks, Pass pass,
                                           std::size_t block_length) const {
  struct SortItem {
    std::size_t length;
    Chunk* chunk;
  };
  std::vector<SortItem> items(chunks.size());
  std::ranges::transform(chunks, items.begin(),
                         [](Chunk* chunk) { return SortItem{chunk->observations.length, chunk}; });
  std::ranges::transform(sort_by_decreasing_length(std::span(items)), chunks.begin(),
                         &SortItem::chunk);

  ChunkSchedule schedule;
  schedule.pass = pass;
  schedule.block_length = block_length;
  const auto estimate_cycles = [&](std::size_t kind, const Chunk* chunk) {
    return step_cycles_[kind] *
           static_cast<double>(chunk->observations.length + kChunkOverheadSteps);
  };
  for (std::size_t first = 0; first < chunks.size(); first += schedule.groups.back().chunk_count) {
    const std::size_t count = std::min(lane_count_, chunks.size() - first);
    double rows_cycles = 0;
    for (std::size_t i = first; i < first + count; ++i)
      rows_cycles += estimate_cycles(kRows, chunks[i]);
    const bool uses_lanes = lane_count_ > 1 && estimate_cycles(kLanes, chunks[first]) < rows_cycles;
    schedule.groups.push_back(
        {uses_lanes ? KernelKind::lanes : KernelKind::rows, first, uses_lanes ? count : 1});
    schedule.group_cycles.push_back(estimate_cycles(uses_lanes ? kLanes : kRows, chunks[first]) *
                                    (pass == Pass::posteriors ? 2 : 1));
  }
  schedule.work_item_bounds = partition_into_work_items(schedule.group_cycles);
  schedule.chunks = std::move(chunks);
  return schedule;
}

GroupContext ChunkRunner::create_context(const ChunkSchedule& schedule, KernelKind kind,
                                         double cycles) const {
  const auto index = static_cast<std::size_t>(kind);
  std::call_once(kernel_flags_[index],
                 [&] { kernels_[index].emplace(decoder_.graph, range_, *decoder_.kernels, kind); });
  GroupContext context{.decoder = &decoder_,
                       .kernel = &*kernels_[index],
                       .pass = schedule.pass,
                       .block_length = schedule.block_length};
  const auto get_function = [&](Recurrence direction) {
    return decoder_.kernels->get_kernel_function(
        *context.kernel->get_transitions(direction).kernel,
        schedule.pass == Pass::posteriors ? cycles / 2 : cycles);
  };
  if (schedule.pass != Pass::backward) context.functions[0] = get_function(Recurrence::forward);
  if (schedule.pass != Pass::forward) context.functions[1] = get_function(Recurrence::backward);
  return context;
}

void ChunkRunner::run_work_items(
    const ChunkSchedule& schedule, std::span<const std::size_t> items,
    const PosteriorReducer* reducer,
    std::span<std::unique_ptr<PosteriorAccumulator>> accumulators) const {
  std::array<double, 2> kernel_cycles{};
  for (const std::size_t item : items) {
    for (auto group = schedule.work_item_bounds[item]; group < schedule.work_item_bounds[item + 1];
         ++group)
      kernel_cycles[static_cast<std::size_t>(schedule.groups[group].kind)] +=
          schedule.group_cycles[group];
  }
  std::array<GroupContext, 2> contexts{};
  for (const std::size_t kind : {kLanes, kRows}) {
    if (kernel_cycles[kind] > 0)
      contexts[kind] = create_context(schedule, static_cast<KernelKind>(kind), kernel_cycles[kind]);
  }
  const auto is_present = [](const Chunk* chunk) { return chunk != nullptr; };
  const auto longest = std::ranges::find_if(schedule.chunks, is_present);
  const std::size_t max_length =
      longest == schedule.chunks.end() ? 0 : (*longest)->observations.length;
  const Options options = limit_workspace_threads(
      kernel_cycles, max_length * get_workspace_step_bytes(schedule.pass), decoder_.options);
  parallel_for(items.size(), options, [&](std::size_t index) {
    const std::size_t item = items[index];
    if (reducer != nullptr) accumulators[item] = reducer->create_accumulator();
    for (auto i = schedule.work_item_bounds[item]; i < schedule.work_item_bounds[item + 1]; ++i) {
      const ChunkSchedule::Group& group = schedule.groups[i];
      std::array<Chunk*, kMaxFloat64LaneCount> chunks{};
      auto* const end = std::copy_if(&schedule.chunks[group.first_chunk],
                                     &schedule.chunks[group.first_chunk] + group.chunk_count,
                                     chunks.data(), is_present);
      if (end != chunks.data())
        run_chunk_group(contexts[static_cast<std::size_t>(group.kind)], {chunks.data(), end},
                        reducer != nullptr ? accumulators[item].get() : nullptr);
    }
  });
}

void ChunkRunner::run_chunks(std::vector<Chunk*> chunks, Pass pass,
                             std::size_t block_length) const {
  const ChunkSchedule schedule = create_schedule(std::move(chunks), pass, block_length);
  std::vector<std::size_t> items(schedule.get_work_item_count());
  std::iota(items.begin(), items.end(), 0);
  run_work_items(schedule, items, nullptr, {});
}

}  // namespace vitgen
