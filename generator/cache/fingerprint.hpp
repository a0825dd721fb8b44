#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>

namespace vitgen {

/// An order-dependent 128-bit hash of a sequence of values, used as a cache key and a checksum. The
/// values' bytes are hashed, so they must contain neither pointers nor padding.
class Fingerprint {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  Fingerprint& add_value(T value) {
    return add_bytes(std::as_bytes(std::span(&value, 1)));
  }
  template <std::ranges::contiguous_range Range>
    requires std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>
  Fingerprint& add_value(const Range& values) {
    return add_bytes(std::as_bytes(std::span(values)));
  }

  [[nodiscard]] std::string format_hex() const;
  bool operator==(const Fingerprint&) const = default;

 private:
  Fingerprint& add_bytes(std::span<const std::byte> bytes);

  std::array<std::uint64_t, 2> words_{};
};

}  // namespace vitgen
