// Runs the threads of a block as fibers, and implements the CUDA builtins that they call.
#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/cuda/emulator/device.hpp"
#include "tests/cuda/emulator/emulator.hpp"

BuiltinIndex threadIdx;
BuiltinIndex blockIdx;

namespace vitgen::test {
namespace {

using boost::context::fiber;

constexpr unsigned kWarpSize = 32;
constexpr std::size_t kStackBytes = std::size_t{512} << 10;

enum class WaitState : std::uint8_t { none, warp, block, finished };

struct EmulatedThread {
  fiber context;
  fiber scheduler;
  WaitState wait_state = WaitState::none;
  /// The value that the thread contributes to the next warp barrier, and that of the previous one.
  std::uint64_t pending_value = 0;
  std::uint64_t published_value = 0;
};

std::vector<EmulatedThread> block_threads;

/// A fiber stack allocator that gives a thread the same stack in every block.
struct ReusableStackAllocator {
  unsigned thread_index;

  [[nodiscard]] boost::context::stack_context allocate() const {
    static std::array<std::unique_ptr<char[]>, 1024> stacks;
    if (!stacks.at(thread_index))
      stacks[thread_index] = std::make_unique_for_overwrite<char[]>(kStackBytes);
    boost::context::stack_context stack;
    stack.size = kStackBytes;
    stack.sp = stacks[thread_index].get() + kStackBytes;
    return stack;
  }
  void deallocate(boost::context::stack_context& /*stack*/) const {}
};

void suspend_thread(WaitState wait_state) {
  EmulatedThread& self = block_threads[threadIdx.x];
  self.wait_state = wait_state;
  self.scheduler = std::move(self.scheduler).resume();
}

/// Publishes `value`, waits for the rest of the warp, and returns the warp's first thread.
const EmulatedThread* wait_at_warp_barrier(unsigned mask, std::uint64_t value) {
  if (mask != ~0U) std::abort();
  block_threads[threadIdx.x].pending_value = value;
  suspend_thread(WaitState::warp);
  return &block_threads[threadIdx.x / kWarpSize * kWarpSize];
}

/// Runs a warp until it reaches a block barrier or finishes.
WaitState run_warp(unsigned first_thread_index, bool is_reversed) {
  for (;;) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      threadIdx.x = first_thread_index + (is_reversed ? kWarpSize - 1 - lane : lane);
      EmulatedThread& thread = block_threads[threadIdx.x];
      thread.context = std::move(thread.context).resume();
    }
    const WaitState wait_state = block_threads[first_thread_index].wait_state;
    for (unsigned index = first_thread_index; index < first_thread_index + kWarpSize; ++index) {
      if (block_threads[index].wait_state != wait_state)
        throw std::logic_error("deadlock: the threads of a warp diverged at a barrier");
      block_threads[index].published_value = block_threads[index].pending_value;
    }
    if (wait_state != WaitState::warp) return wait_state;
  }
}

void run_block(unsigned thread_count, bool is_reversed) {
  for (WaitState wait_state = WaitState::block; wait_state == WaitState::block;) {
    for (unsigned warp = 0; warp < thread_count; warp += kWarpSize) {
      const WaitState warp_wait_state =
          run_warp(is_reversed ? thread_count - kWarpSize - warp : warp, is_reversed);
      if (warp > 0 && warp_wait_state != wait_state)
        throw std::logic_error("deadlock: the warps of a block diverged at a barrier");
      wait_state = warp_wait_state;
    }
  }
}

template <class Operation>
unsigned apply_to_halfwords(unsigned a, unsigned b, Operation operation) {
  const auto compute_halfword = [&](int shift) {
    const int result =
        operation(static_cast<std::int16_t>(a >> shift), static_cast<std::int16_t>(b >> shift));
    return (static_cast<unsigned>(result) & 0xFFFFU) << shift;
  };
  return compute_halfword(0) | compute_halfword(16);
}

}  // namespace

void run_grid(unsigned block_count, unsigned thread_count, const std::function<void()>& kernel) {
  for (blockIdx.x = 0; blockIdx.x < block_count; ++blockIdx.x) {
    block_threads.clear();
    block_threads.resize(thread_count);
    for (unsigned index = 0; index < thread_count; ++index) {
      EmulatedThread& thread = block_threads[index];
      thread.context =
          fiber(std::allocator_arg, ReusableStackAllocator{index}, [&](fiber&& scheduler) {
            thread.scheduler = std::move(scheduler);
            kernel();
            thread.wait_state = WaitState::finished;
            return std::move(thread.scheduler);
          });
    }
    // Alternate the scheduling order, since a missing barrier may fail in only one of the two.
    run_block(thread_count, blockIdx.x % 2 != 0);
  }
}

}  // namespace vitgen::test

using vitgen::test::apply_to_halfwords;
using vitgen::test::kWarpSize;
using vitgen::test::wait_at_warp_barrier;

void __syncthreads() { vitgen::test::suspend_thread(vitgen::test::WaitState::block); }
void __syncwarp(unsigned mask) { wait_at_warp_barrier(mask, 0); }

unsigned __shfl_up_sync(unsigned mask, unsigned value, unsigned distance, int width) {
  const auto* const warp = wait_at_warp_barrier(mask, value);
  const unsigned lane = threadIdx.x % kWarpSize;
  return lane % width < distance ? value
                                 : static_cast<unsigned>(warp[lane - distance].published_value);
}

double __shfl_xor_sync(unsigned mask, double value, int lane_mask) {
  const auto* const warp = wait_at_warp_barrier(mask, std::bit_cast<std::uint64_t>(value));
  return std::bit_cast<double>(warp[(threadIdx.x % kWarpSize) ^ lane_mask].published_value);
}

unsigned __shfl_xor_sync(unsigned mask, unsigned value, int lane_mask) {
  return static_cast<unsigned>(__shfl_xor_sync(mask, static_cast<double>(value), lane_mask));
}

unsigned __reduce_min_sync(unsigned mask, unsigned value) {
  const auto* const warp = wait_at_warp_barrier(mask, value);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    value = std::min(value, static_cast<unsigned>(warp[lane].published_value));
  }
  return value;
}

unsigned atomicMin(unsigned* address, unsigned value) {
  return std::exchange(*address, std::min(*address, value));
}

unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    result |= static_cast<unsigned>(bytes >> (selector >> 4 * byte & 7) * 8 & 0xFF) << 8 * byte;
  }
  return result;
}

unsigned __vadd2(unsigned a, unsigned b) { return apply_to_halfwords(a, b, std::plus{}); }
unsigned __vmaxs2(unsigned a, unsigned b) { return apply_to_halfwords(a, b, std::ranges::max); }
unsigned __vimax3_s16x2(unsigned a, unsigned b, unsigned c) { return __vmaxs2(__vmaxs2(a, b), c); }
unsigned __viaddmax_s16x2(unsigned a, unsigned b, unsigned c) { return __vmaxs2(__vadd2(a, b), c); }
int __vimax3_s32(int a, int b, int c) { return std::max({a, b, c}); }
int __viaddmax_s32(int a, int b, int c) {
  return std::max(static_cast<int>(static_cast<unsigned>(a) + static_cast<unsigned>(b)), c);
}
