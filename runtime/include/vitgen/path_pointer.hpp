#pragma once

#include <cstddef>
#include <cstdint>

#include "vitgen/contract.hpp"

namespace vitgen {

/// The maximum state count for which a path can be stored as one byte per step.
inline constexpr std::size_t kMaxBytePathStateCount = 256;

/// A non-owning pointer to a path buffer of either State or byte elements. Writing a long path is
/// memory-bound, so bytes are faster when the state count allows them.
class PathPointer {
 public:
  PathPointer() = default;
  // NOLINTBEGIN(google-explicit-constructor): converts implicitly, like a raw pointer
  PathPointer(std::nullptr_t) {}
  PathPointer(State* states) : states_(states) {}
  PathPointer(std::uint8_t* bytes) : bytes_(bytes) {}
  // NOLINTEND(google-explicit-constructor)

  /// At most one of these two is not null.
  [[nodiscard]] State* get_states() const { return states_; }
  [[nodiscard]] std::uint8_t* get_bytes() const { return bytes_; }

  [[nodiscard]] State get_state(std::size_t step) const {
    return bytes_ != nullptr ? bytes_[step] : states_[step];
  }
  void set_state(std::size_t step, State state) const {
    if (bytes_ != nullptr) {
      bytes_[step] = static_cast<std::uint8_t>(state);
    } else {
      states_[step] = state;
    }
  }

  /// Returns the pointer advanced by `step` elements. A null pointer stays null.
  [[nodiscard]] PathPointer get_suffix(std::size_t step) const {
    if (bytes_ != nullptr) return bytes_ + step;
    return states_ == nullptr ? nullptr : states_ + step;
  }

  bool operator==(const PathPointer&) const = default;

 private:
  State* states_ = nullptr;
  std::uint8_t* bytes_ = nullptr;
};

}  // namespace vitgen
