// Protection of the scaled float64 recurrences from underflow.
//
// A block of steps starts from a row whose sum is 1, and the emissions are scaled so that a row
// cannot grow. Underflow therefore changes an element by less than kUnderflowFloor per block. Once
// the hardware reports an underflow, that floor is added to the row after every block, which makes
// the row an upper bound on the true one. A result is accepted if the excess is negligible:
//   - A single pass tracks a bound on the excess. It is reset whenever it is below 2^-50 of every
//     element, because it is then a relative error, which later steps cannot amplify.
//   - With both passes, the share of one block's excess in the likelihood is about floor / Z, with
//   Z
//     at the block's scale. Z must be at least kMinScaledLikelihood.
#pragma once

#include <cstdint>

namespace vitgen {

/// Covers 2^35 operations per block that each lose 2^-1022 times kMaxTransitionGrowth.
inline constexpr double kUnderflowFloor = 0x1p-960;
inline constexpr double kMinScaledLikelihood = 0x1p-840;
/// The largest sum of a state's outgoing weights must be within this factor of 1.
inline constexpr double kMaxTransitionGrowth = 0x1p20;
/// A smaller divisor is replaced by this value, and the result is rejected.
inline constexpr double kMinDivisor = 0x1p-1000;

/// Makes the calling thread flush subnormal results to zero, since they are slow on some CPUs, and
/// clears its underflow flag. The destructor restores the previous state.
class UnderflowScope {
 public:
  UnderflowScope() { write_registers({saved_.control | kFlushToZero, 0}); }
  UnderflowScope(const UnderflowScope&) = delete;
  UnderflowScope& operator=(const UnderflowScope&) = delete;
  ~UnderflowScope() { write_registers(saved_); }

  [[nodiscard]] static bool has_underflowed() {
    return (read_registers().status & kUnderflowFlag) != 0;
  }

  /// Returns false under an emulator that does not implement the flag, such as Valgrind.
  [[nodiscard]] static bool can_detect_underflow() {
    const UnderflowScope scope;
    volatile double value = kMinDivisor;
    value = value * value;
    return has_underflowed();
  }

  /// Calls `function` in the previous state.
  template <class Function>
  void run_outside_scope(const Function& function) const {
    const Registers current = read_registers();
    write_registers(saved_);
    function();
    write_registers(current);
  }

 private:
  struct Registers {
    std::uint64_t control;
    std::uint64_t status;
  };

#if defined(__x86_64__)
  static constexpr std::uint64_t kFlushToZero = 1U << 15;
  static constexpr std::uint64_t kUnderflowFlag = 1U << 4;

  static Registers read_registers() {
    constexpr std::uint32_t kStatusMask = 0x3f;
    std::uint32_t mxcsr = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    return {mxcsr & ~kStatusMask, mxcsr & kStatusMask};
  }
  static void write_registers(Registers registers) {
    const auto mxcsr = static_cast<std::uint32_t>(registers.control | registers.status);
    __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
  }
#else
  static constexpr std::uint64_t kFlushToZero = 1U << 24;
  static constexpr std::uint64_t kUnderflowFlag = 1U << 3;

  static Registers read_registers() {
    Registers registers{};
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(registers.control), "=r"(registers.status)
                     :
                     : "memory");
    return registers;
  }
  static void write_registers(Registers registers) {
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(registers.control), "r"(registers.status)
                     : "memory");
  }
#endif

  Registers saved_ = read_registers();
};

}  // namespace vitgen
