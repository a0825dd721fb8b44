#include "runtime/cuda/task_batch.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>

#include "runtime/core/cost_row.hpp"
#include "runtime/core/features.hpp"
#include "runtime/core/task_observations.hpp"
#include "runtime/cuda/upload_buffer.hpp"
#include "vitgen/error.hpp"

namespace vitgen::cuda {
namespace {

[[noreturn]] void throw_invalid_observation(const ResidentArrays& resident, const Graph& graph,
                                            const Task& task, Index step) {
  const std::string location =
      resident.tasks.size() > 1 ? "sequence " + std::to_string(&task - resident.tasks.data()) + ", "
                                : "";
  std::string problem = "a score is NaN, +inf or above 1e280";
  if (graph.code_count != 0) {
    problem = "the symbol is outside the alphabet; valid symbols are 0 to " +
              std::to_string(resident.input.symbol_limit - 1);
  } else if (!graph.distribution.empty()) {
    problem = "a feature is neither NaN nor " + describe_valid_features(graph.distribution.type);
  }
  throw Error(location + "step " + std::to_string(step) + ": " + problem);
}

}  // namespace

template <class Cost>
TaskBatch<Cost>::TaskBatch(const LaunchContext<Cost>& context, std::span<Task* const>& pending)
    : context_(context),
      row_layout_(context.kernel.row_layout),
      needs_final_row_(pending[0]->final_row != nullptr),
      needs_posteriors_(context.backward_kernel != nullptr),
      needs_path_(!needs_posteriors_ &&
                  (context.resident != nullptr ? context.resident->output != nullptr
                                               : pending[0]->path != nullptr)),
      needs_rows_(!needs_posteriors_ && pending[0]->step_rows != nullptr) {
  Totals totals;
  for (const Task* task : pending) {
    const TaskDescriptor descriptor = add_task(*task, totals);
    const BufferOffsets offsets = compute_offsets(totals);
    if (!descriptors_.empty() &&
        !context.pipeline.has_capacity_for(offsets.region_sizes, context.options))
      break;
    descriptors_.push_back(descriptor);
    offsets_ = offsets;
  }
  tasks_ = pending.first(descriptors_.size());
  pending = pending.subspan(descriptors_.size());
}

template <class Cost>
Index TaskBatch<Cost>::get_output_element_bytes() const {
  if (context_.resident != nullptr) return context_.resident->output_element_bytes;
  return static_cast<Index>(needs_posteriors_ ? sizeof(double) : row_layout_.get_state_bytes());
}

template <class Cost>
TaskDescriptor TaskBatch<Cost>::add_task(const Task& task, Totals& totals) const {
  const std::size_t interleaved_count = row_layout_.get_interleaved_task_count();
  const std::size_t lane = totals.task_count % interleaved_count;
  if (lane == 0) {
    totals.last_group_row_offset = totals.stored_row_count;
    if (stores_rows()) totals.stored_row_count += task.length;
  }
  TaskDescriptor descriptor{
      .input_offset = static_cast<Count>(totals.observation_bytes),
      .packed_offset = static_cast<Count>(totals.observation_bytes),
      .boundary_row_offset = static_cast<Count>(
          totals.task_count / interleaved_count * row_layout_.get_row_size() + lane),
      .stored_step_offset = static_cast<Count>(totals.last_group_row_offset),
      .output_offset = static_cast<Count>(totals.step_count),
      .step_count = static_cast<Index>(task.length),
      .final_state = task.final_state,
      .has_initial_row = task.initial_row != nullptr ? 1U : 0U};
  const ResidentArrays* const resident = context_.resident;
  if (resident != nullptr) {
    descriptor.input_offset =
        reinterpret_cast<const Byte*>(task.observations) - resident->input.data;
    descriptor.output_offset =
        static_cast<Count>(resident->output_steps[&task - resident->tasks.data()]);
  }
  if (resident == nullptr || !row_layout_.reads_reals())
    totals.observation_bytes += round_up(task.length * row_layout_.get_step_bytes(), 16);
  ++totals.task_count;
  totals.step_count += task.length;
  totals.has_initial_rows = totals.has_initial_rows || task.initial_row != nullptr;
  return descriptor;
}

template <class Cost>
typename TaskBatch<Cost>::BufferOffsets TaskBatch<Cost>::compute_offsets(
    const Totals& totals) const {
  const bool is_resident = context_.resident != nullptr;
  const std::size_t interleaved_count = row_layout_.get_interleaved_task_count();
  const std::size_t boundary_row_bytes =
      ceil_divide(totals.task_count, interleaved_count) * row_layout_.get_row_bytes();
  const std::size_t output_elements_per_step = needs_posteriors_ ? row_layout_.graph.state_count
                                               : needs_path_     ? 1
                                                                 : 0;
  BufferOffsets offsets;
  auto& [input, output, scratch] = offsets.region_sizes;
  offsets.descriptors = allocate_region(input, totals.task_count * sizeof(TaskDescriptor));
  offsets.initial_rows = allocate_region(input, totals.has_initial_rows ? boundary_row_bytes : 0);
  offsets.observations =
      allocate_region(is_resident ? scratch : input, totals.observation_bytes + kReadAheadBytes);
  offsets.results = allocate_region(output, totals.task_count * sizeof(TaskResult));
  offsets.step_outputs = allocate_region(
      output,
      is_resident ? 0 : totals.step_count * output_elements_per_step * get_output_element_bytes());
  offsets.scratch = allocate_region(
      scratch,
      totals.task_count * sizeof(Cost) *
          std::max(
              row_layout_.kernel.scratch_size,
              needs_posteriors_ ? context_.backward_kernel->row_layout.kernel.scratch_size : 0));
  offsets.final_rows = allocate_region(needs_final_row_ ? output : scratch, boundary_row_bytes);
  offsets.stored_rows = allocate_region(needs_rows_ ? output : scratch,
                                        totals.stored_row_count * row_layout_.get_row_bytes());
  offsets.step_scales = allocate_region(
      scratch,
      needs_posteriors_ ? totals.stored_row_count * interleaved_count * sizeof(StepScale) : 0);
  return offsets;
}

template <class Cost>
void TaskBatch<Cost>::pack_input(std::byte* input) const {
  std::ranges::copy(descriptors_, get_array_at<TaskDescriptor>(input, offsets_.descriptors));
  if (context_.resident != nullptr) return;
  const auto pack_task = [&](std::size_t index) {
    const Task& task = *tasks_[index];
    pack_observations(task, input + offsets_.observations + descriptors_[index].packed_offset);
    if (task.initial_row == nullptr) return;
    pack_row(task.initial_row, get_array_at<Cost>(input, offsets_.initial_rows) +
                                   descriptors_[index].boundary_row_offset);
  };
  for_each_item(tasks_.size(), offsets_.region_sizes.input, context_.options, pack_task);
}

template <class Cost>
void TaskBatch<Cost>::pack_observations(const Task& task, std::byte* observations) const {
  const Graph& graph = row_layout_.graph;
  if (!row_layout_.has_packed_costs()) {
    std::memcpy(observations, task.observations, task.length * graph.get_step_bytes());
    return;
  }
  for (std::size_t step = 0; step < task.length; ++step) {
    Cost* const costs = get_array_at<Cost>(observations, step * row_layout_.get_step_bytes());
    std::fill_n(costs, row_layout_.get_position_count(), kImpossibleCost<Cost>);
    if (graph.code_count != 0) {
      const Symbol code = get_observed_code(graph, task, step);
      row_layout_.for_each_emission<Cost>(
          code, [&](auto position, Cost cost) { costs[position] = cost; });
    } else if constexpr (std::is_floating_point_v<Cost>) {
      for (State state = 0; state < graph.state_count; ++state) {
        const std::uint32_t position = row_layout_.kernel.state_positions[state];
        if (position != kNoState) costs[position] = get_score_cost(graph, task, step, state);
      }
    }
  }
}

template <class Cost>
void TaskBatch<Cost>::pack_row(const double* costs, Cost* row) const {
  for (std::size_t slot = 0; slot < row_layout_.kernel.slot_count; ++slot) {
    std::fill_n(row + slot * row_layout_.get_row_width(), row_layout_.kernel.thread_count,
                kImpossibleCost<Cost>);
  }
  for (State state = 0; state < row_layout_.graph.state_count; ++state) {
    const Index index = context_.kernel.tables.row_indices[state];
    if (index != kNoIndex) row[index] = to_units<Cost>(costs[state], row_layout_.graph.scale);
  }
}

template <class Cost>
BasicJob<Cost> TaskBatch<Cost>::create_job(const BufferRegions<std::byte*>& device_regions) const {
  const auto& [input, output, scratch] = device_regions;
  const ResidentArrays* const resident = context_.resident;
  Byte* const observations =
      get_array_at<Byte>(resident != nullptr ? scratch : input, offsets_.observations);
  Byte* const step_outputs =
      resident != nullptr ? resident->output : get_array_at<Byte>(output, offsets_.step_outputs);
  InputArray input_array{};
  if (resident != nullptr) {
    input_array = resident->input;
  } else if (row_layout_.reads_reals()) {
    input_array.data = observations;
    input_array.step_stride = static_cast<Count>(row_layout_.get_step_bytes());
    input_array.column_stride = input_array.element_bytes = sizeof(double);
  }
  return {
      .tables = context_.kernel.tables.tables,
      .descriptors = get_array_at<TaskDescriptor>(input, offsets_.descriptors),
      .input = input_array,
      .packed_observations = observations,
      .initial_rows = get_array_at<Cost>(input, offsets_.initial_rows),
      .final_rows = get_array_at<Cost>(needs_final_row_ ? output : scratch, offsets_.final_rows),
      .stored_rows = stores_rows()
                         ? get_array_at<Cost>(needs_rows_ ? output : scratch, offsets_.stored_rows)
                         : nullptr,
      .step_scales = get_array_at<StepScale>(scratch, offsets_.step_scales),
      .paths = needs_path_ ? step_outputs : nullptr,
      .posteriors = needs_posteriors_ ? step_outputs : nullptr,
      .results = get_array_at<TaskResult>(output, offsets_.results),
      .scratch = get_array_at<Cost>(scratch, offsets_.scratch),
      .task_count = static_cast<Index>(tasks_.size()),
      .output_element_bytes = get_output_element_bytes(),
      .is_traceback_launch = 0};
}

template <class Cost>
void TaskBatch<Cost>::enqueue_kernel(const BufferRegions<std::byte*>& device_regions,
                                     cudaStream_t stream) const {
  BasicJob<Cost> job = create_job(device_regions);
  const Index thread_count = row_layout_.kernel.thread_count;
  const Index block_size = thread_count == 1 ? kMultiTaskBlockSize : thread_count;
  const std::size_t block_count = ceil_divide(tasks_.size(), block_size / thread_count);
  launch_kernel(context_.kernel.function, block_count, block_size, job, stream);
  if (needs_posteriors_) {
    job.tables = context_.backward_kernel->tables.tables;
    launch_kernel(context_.backward_kernel->function, block_count, block_size, job, stream);
  } else if (needs_path_ && thread_count > kWarpSize) {
    job.is_traceback_launch = 1;
    launch_kernel(context_.kernel.function, ceil_divide(tasks_.size(), thread_count / kWarpSize),
                  block_size, job, stream);
  }
}

template <class Cost>
void TaskBatch<Cost>::unpack_output(const std::byte* output) const {
  const auto unpack_task = [&](std::size_t index) {
    const Index invalid_step =
        get_array_at<const TaskResult>(output, offsets_.results)[index].invalid_step;
    if (context_.resident != nullptr && invalid_step != kNoIndex)
      throw_invalid_observation(*context_.resident, row_layout_.graph, *tasks_[index],
                                invalid_step);
    if (row_layout_.kernel.recurrence == Recurrence::viterbi) {
      unpack_viterbi_task(index, output);
    } else {
      unpack_forward_task(index, output);
    }
  };
  for_each_item(tasks_.size(), offsets_.region_sizes.output, context_.options, unpack_task);
}

template <class Cost>
void TaskBatch<Cost>::unpack_viterbi_task(std::size_t index, const std::byte* output) const {
  Task& task = *tasks_[index];
  const TaskDescriptor& descriptor = descriptors_[index];
  const TaskResult& result = get_array_at<const TaskResult>(output, offsets_.results)[index];
  if (needs_final_row_) {
    unpack_row(
        get_array_at<const Cost>(output, offsets_.final_rows) + descriptor.boundary_row_offset,
        result.renormalization_offset, task.final_row);
  }
  for (std::size_t step = 0; needs_rows_ && step < task.length; ++step) {
    unpack_row(get_array_at<const Cost>(output, offsets_.stored_rows) +
                   (descriptor.stored_step_offset + step) * row_layout_.get_row_size() +
                   index % row_layout_.get_interleaved_task_count(),
               0, task.step_rows + step * row_layout_.graph.state_count);
  }

  const bool is_possible = result.final_state != kNoIndex &&
                           context_.kernel.tables.row_indices[result.final_state] != kNoIndex;
  task.cost =
      is_possible ? convert_to_bits(result.renormalization_offset + result.cost) : kInfinity;
  if (is_possible) task.final_state = result.final_state;
  if (!needs_path_ || context_.resident != nullptr ||
      is_saturated_or_infinite(task.cost, row_layout_.graph, row_layout_.kernel.precision))
    return;
  task.initial_state = result.initial_state;
  if (row_layout_.get_state_bytes() == 1) {
    std::copy_n(get_array_at<const Byte>(output, offsets_.step_outputs) + descriptor.output_offset,
                task.length, task.path.get_states());
  } else {
    std::copy_n(get_array_at<const State>(output, offsets_.step_outputs) + descriptor.output_offset,
                task.length, task.path.get_states());
  }
}

template <class Cost>
void TaskBatch<Cost>::unpack_forward_task(std::size_t index, const std::byte* output) const {
  Task& task = *tasks_[index];
  const TaskResult& result = get_array_at<const TaskResult>(output, offsets_.results)[index];
  if (result.has_underflow != 0) {
    task.cost = std::numeric_limits<double>::quiet_NaN();
    return;
  }
  task.cost = result.renormalization_offset + result.cost;
  if (!needs_posteriors_ || context_.resident != nullptr) return;
  const std::size_t state_count = row_layout_.graph.state_count;
  std::copy_n(get_array_at<const double>(output, offsets_.step_outputs) +
                  descriptors_[index].output_offset * state_count,
              task.length * state_count, task.step_rows);
}

template <class Cost>
void TaskBatch<Cost>::unpack_row(const Cost* row, double offset, double* costs) const {
  for (State state = 0; state < row_layout_.graph.state_count; ++state) {
    const Index index = context_.kernel.tables.row_indices[state];
    costs[state] = index == kNoIndex ? kInfinity : convert_to_bits(offset + row[index]);
  }
}

template <class Cost>
double TaskBatch<Cost>::convert_to_bits(double units) const {
  return std::is_integral_v<Cost> ? units / row_layout_.graph.scale : units;
}

template class TaskBatch<std::uint32_t>;
template class TaskBatch<double>;

}  // namespace vitgen::cuda
