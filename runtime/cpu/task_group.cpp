// Traceback reads the stored rows, and only two blocks of rows fit in the cache. So each block is
// traced immediately after it is computed, speculatively from its best final state. The traceback
// of the next block corrects that state, and continues backward until it merges with the stored
// path, usually within a few steps. If a correction extends beyond the previous block, the affected
// blocks are recomputed from checkpoints at the end of the task.
#include "runtime/cpu/task_group.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <optional>
#include "runtime/core/checkpointed_traceback.hpp"
#include "runtime/cpu/recurrence_driver.hpp"
#include "runtime/support/assert.hpp"

namespace vitgen {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;
/// Lower limits on the steps per block, even if the block then exceeds the cache: with short
/// blocks, too many corrections extend beyond one block.
constexpr std::size_t kDefaultBlockSteps = 1024;
constexpr std::size_t kMinBlockSteps = 256;
constexpr std::size_t kStackBytes = 16 << 10;
/// The maximum size of the thread-local buffer that is reused between groups.
constexpr std::size_t kMaxRetainedBytes = 16 << 20;

std::size_t get_row_capacity(std::size_t memory_budget, std::size_t row_bytes) {
  return std::max<std::size_t>(memory_budget / row_bytes, 8);
}

/// The division of a task into blocks of steps.
struct BlockLayout {
  std::size_t steps_per_block;
  std::size_t block_count;

  /// Half of `memory_budget` is for two blocks of rows, and half for one checkpoint per block.
  BlockLayout(std::size_t row_bytes, std::size_t length, std::size_t memory_budget) {
    const std::size_t row_capacity = get_row_capacity(memory_budget, row_bytes);
    const std::size_t cached_row_count =
        std::max(kBlockBytes / row_bytes,
                 std::clamp(4 * kBlockBytes / row_bytes, kMinBlockSteps, kDefaultBlockSteps));
    steps_per_block = std::max(std::min(cached_row_count, row_capacity / 4),
                               (length - 1) / (row_capacity / 2) + 1);
    if (steps_per_block > kMaxKernelSteps)
      steps_per_block = round_up(steps_per_block, kMaxKernelSteps);
    if (length <= 2 * steps_per_block) steps_per_block = length;
    block_count = (length - 1) / steps_per_block + 1;
  }

  [[nodiscard]] std::size_t get_row_count() const {
    return block_count == 1 ? steps_per_block + 1 : 2 * (steps_per_block + 1) + block_count;
  }
};

using LaneStates = std::array<State, kMaxLaneCount>;

/// Runs a task group block by block and writes its paths.
template <class Cost>
class BlockTracer {
 public:
  BlockTracer(const KernelContext<Cost>& context, RecurrenceDriver<Cost>& driver,
              std::span<Task* const> tasks, const BlockLayout& layout, Cost* buffer)
      : context_(context),
        traceback_tables_(context.get_traceback_tables()),
        driver_(driver),
        tasks_(tasks),
        layout_(layout),
        buffer_(buffer) {}

  void compute_paths() {
    const std::size_t last_index = layout_.block_count - 1;
    CheckpointedTraceback<LaneStates> traceback(last_index);
    const auto fix_up_block = [this](std::size_t block_index, const LaneStates& final_states) {
      return trace_block(block_index, final_states, true);
    };
    for (std::size_t block_index = 0; block_index < last_index; ++block_index) {
      compute_block_rows(block_index);
      const LaneStates predicted_states = find_best_states();
      const LaneStates initial_states = *trace_block(block_index, predicted_states, false);
      traceback.set_traced_path(block_index, initial_states, predicted_states);
      if (block_index > 0)
        traceback.trace_segments(block_index - 1, block_index, initial_states, fix_up_block);
    }
    compute_block_rows(last_index);
    const LaneStates initial_states =
        traceback.trace_segments(0, last_index, *trace_block(last_index, {}, false), fix_up_block);
    for (std::size_t lane = 0; lane < tasks_.size(); ++lane)
      tasks_[lane]->initial_state = initial_states[lane];
  }

 private:
  [[nodiscard]] std::size_t get_block_begin(std::size_t block_index) const {
    return block_index * layout_.steps_per_block;
  }
  [[nodiscard]] std::size_t get_block_end(std::size_t block_index) const {
    return std::min(get_block_begin(block_index + 1), tasks_.front()->length);
  }
  /// Returns the row before the block, which is followed by the row after each of its steps.
  [[nodiscard]] Cost* get_block_rows(std::size_t block_index) const {
    return buffer_ + block_index % 2 * (layout_.steps_per_block + 1) * context_.costs_per_row;
  }
  [[nodiscard]] Cost* get_checkpoint(std::size_t block_index) const {
    return buffer_ + (2 * (layout_.steps_per_block + 1) + block_index) * context_.costs_per_row;
  }

  void copy_row(const Cost* source, Cost* destination) const {
    std::memcpy(destination, source, context_.costs_per_row * sizeof(Cost));
  }

  void compute_block_rows(std::size_t block_index) {
    if (layout_.block_count > 1) copy_row(driver_.get_row(), get_checkpoint(block_index));
    copy_row(driver_.get_row(), get_block_rows(block_index));
    driver_.advance_steps(get_block_begin(block_index), get_block_end(block_index),
                          get_block_rows(block_index) + context_.costs_per_row);
    resident_blocks_[block_index % 2] = block_index;
  }

  /// Returns each lane's best state in the latest row, without end costs.
  [[nodiscard]] LaneStates find_best_states() const {
    LaneStates states{};
    std::array<Cost, kMaxLaneCount> costs;
    context_.ops.find_best_state(context_.map, driver_.get_row(), context_.map.zero_costs.data(),
                                 states.data(), costs.data());
    return states;
  }

  /// Recomputes the block's rows from its checkpoint, unless they are resident.
  void load_block_rows(std::size_t block_index) {
    if (resident_blocks_[block_index % 2] == block_index) return;
    copy_row(get_checkpoint(block_index), driver_.get_row());
    copy_row(get_checkpoint(block_index), get_block_rows(block_index));
    driver_.replay_steps(get_block_begin(block_index), get_block_end(block_index),
                         get_block_rows(block_index) + context_.costs_per_row);
    resident_blocks_[block_index % 2] = block_index;
  }

  [[nodiscard]] bool matches_stored_paths(const LaneStates& states, std::size_t active_count,
                                          std::size_t step) const {
    for (std::size_t lane = 0; lane < active_count; ++lane) {
      if (tasks_[lane]->path.get_state(step) != states[lane]) return false;
    }
    return true;
  }

  /// `states` has the state at the block's last step for each task that continues past the block.
  /// Returns the states before the block. If `is_fix_up`, returns nullopt as soon as all lanes
  /// match their stored paths.
  std::optional<LaneStates> trace_block(std::size_t block_index, LaneStates states,
                                        bool is_fix_up) {
    std::array<PathPointer, kMaxLaneCount> paths;
    std::size_t active_count = 0;
    for (std::size_t step = get_block_end(block_index); step > get_block_begin(block_index);) {
      for (; active_count < tasks_.size() && tasks_[active_count]->length >= step; ++active_count) {
        const Task& task = *tasks_[active_count];
        if (task.length == step)
          states[active_count] =
              task.final_state == kNoState ? context_.map.fallback_state : task.final_state;
      }
      if (is_fix_up && matches_stored_paths(states, active_count, step - 1)) return std::nullopt;
      load_block_rows(block_index);
      const std::size_t first_step =
          std::max({get_block_begin(block_index), (step - 1) / kMaxKernelSteps * kMaxKernelSteps,
                    active_count < tasks_.size() ? tasks_[active_count]->length : 0});
      for (std::size_t lane = 0; lane < active_count; ++lane)
        paths[lane] = tasks_[lane]->path.get_suffix(first_step);
      context_.ops.trace_paths(
          traceback_tables_,
          get_block_rows(block_index) +
              (first_step - get_block_begin(block_index)) * context_.costs_per_row,
          static_cast<std::uint32_t>(step - first_step), states.data(),
          std::span(paths).first(active_count));
      step = first_step;
    }
    return states;
  }

  const KernelContext<Cost>& context_;
  const TracebackTables<Cost>& traceback_tables_;
  RecurrenceDriver<Cost>& driver_;
  std::span<Task* const> tasks_;
  BlockLayout layout_;
  Cost* buffer_;
  std::array<std::size_t, 2> resident_blocks_{};
};

template <class Cost>
void export_rows(const KernelContext<Cost>& context, RecurrenceDriver<Cost>& driver,
                 std::span<Task* const> tasks, std::size_t steps_per_block, Cost* history) {
  for (std::size_t first_step = 0; first_step < tasks.front()->length;
       first_step += steps_per_block) {
    driver.advance_steps(first_step, std::min(first_step + steps_per_block, tasks.front()->length),
                         history);
    for (std::size_t lane = 0; lane < tasks.size(); ++lane) {
      for (auto step = first_step;
           step < std::min(first_step + steps_per_block, tasks[lane]->length); ++step) {
        driver.export_row(history + (step - first_step) * context.costs_per_row, lane,
                          tasks[lane]->step_rows + step * context.graph.state_count);
      }
    }
  }
}

/// Scratch memory. Up to kStackBytes are on the stack, so that a small job does not allocate.
class Workspace {
 public:
  explicit Workspace(std::size_t bytes) {
    buffer_ = stack_buffer_.data();
    if (bytes <= stack_buffer_.size()) return;
    thread_local AlignedBuffer<std::byte> retained_buffer;
    AlignedBuffer<std::byte>& heap = bytes <= kMaxRetainedBytes ? retained_buffer : heap_buffer_;
    heap.reserve(bytes);
    buffer_ = heap.data();
  }

  [[nodiscard]] void* get_buffer() const { return buffer_; }

 private:
  alignas(kAlignment) std::array<std::byte, kStackBytes> stack_buffer_;
  AlignedBuffer<std::byte> heap_buffer_;
  std::byte* buffer_;
};

}  // namespace

std::size_t get_max_path_length(std::size_t row_bytes, std::size_t memory_budget) {
  const std::size_t row_capacity =
      std::min<std::size_t>(get_row_capacity(memory_budget, row_bytes), 1 << 20);
  return row_capacity / 4 * (row_capacity / 2);
}

std::size_t compute_path_memory(std::size_t row_bytes, std::size_t length,
                                std::size_t memory_budget) {
  return BlockLayout(row_bytes, length, memory_budget).get_row_count() * row_bytes;
}

template <class Cost>
void run_group(const KernelContext<Cost>& context, KernelFunction kernel_function,
               std::span<Task* const> tasks, std::size_t memory_budget, const Options& options) {
  VITGEN_ASSERT(!tasks.empty() && tasks.size() <= context.sequence_count);
  const Task& longest_task = *tasks.front();
  const Task& shortest_task = *tasks.back();
  VITGEN_ASSERT(longest_task.length >= shortest_task.length && shortest_task.length > 0);
  VITGEN_ASSERT((longest_task.initial_row == nullptr) == (shortest_task.initial_row == nullptr));
  VITGEN_ASSERT((longest_task.path == nullptr) == (shortest_task.path == nullptr));
  VITGEN_ASSERT(longest_task.step_rows == nullptr ||
                (std::is_same_v<Cost, double> && longest_task.path == nullptr));
  const std::size_t row_bytes = context.costs_per_row * sizeof(Cost);
  const std::size_t driver_buffer_size = RecurrenceDriver<Cost>::get_buffer_size(context);
  std::optional<BlockLayout> layout;
  std::size_t row_count = 0;
  if (longest_task.path != nullptr) {
    row_count = layout.emplace(row_bytes, longest_task.length, memory_budget).get_row_count();
  } else if (longest_task.step_rows != nullptr) {
    row_count = std::min<std::size_t>(longest_task.length, context.kernel.renormalization_interval);
  }
  // Traceback reads up to three vectors past the last row.
  const Workspace workspace(driver_buffer_size * sizeof(Cost) + row_count * row_bytes +
                            4 * kAlignment);
  auto* const costs = static_cast<Cost*>(workspace.get_buffer());

  RecurrenceDriver<Cost> driver(context, kernel_function, tasks, costs, options);
  if (layout) {
    BlockTracer<Cost>(context, driver, tasks, *layout, costs + driver_buffer_size).compute_paths();
  } else if (row_count != 0) {
    export_rows(context, driver, tasks, row_count, costs + driver_buffer_size);
  } else {
    driver.advance_steps(0, longest_task.length, nullptr);
  }
}

template void run_group(const KernelContext<std::uint32_t>&, KernelFunction, std::span<Task* const>,
                        std::size_t, const Options&);
template void run_group(const KernelContext<double>&, KernelFunction, std::span<Task* const>,
                        std::size_t, const Options&);

}  // namespace vitgen
