// Binary serialization of values for cache files. A file is read only by the build that wrote it,
// and only after its checksum is verified, so the format is not portable and is not validated.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "generator/cache/cache.hpp"

namespace vitgen {

/// Specialise for a structure that cannot be copied bitwise: the static function
/// `tie_fields(value)` returns a tuple of references to all its members.
template <class T>
struct MemberTraits;

template <class T>
concept HasMemberTraits = requires(T value) { MemberTraits<T>::tie_fields(value); };

template <class T>
concept BitwiseSerializable = std::is_trivially_copyable_v<T> && !HasMemberTraits<T> &&
                              !std::ranges::range<T> && !std::is_pointer_v<T>;

/// Appends values to a byte buffer. A range is stored as its size followed by its elements.
class Serializer {
 public:
  template <class T>
  void operator()(const T& value) {
    if constexpr (HasMemberTraits<T>) {
      std::apply([this](const auto&... member) { ((*this)(member), ...); },
                 MemberTraits<T>::tie_fields(value));
    } else if constexpr (std::ranges::range<T>) {
      using Element = std::ranges::range_value_t<T>;
      const std::span<const Element> elements(std::ranges::begin(value), std::ranges::size(value));
      (*this)(elements.size());
      if constexpr (std::is_trivially_copyable_v<Element>) append_array(elements);
      if constexpr (!BitwiseSerializable<Element>) {
        for (const Element& element : elements) (*this)(element);
      }
    } else {
      static_assert(BitwiseSerializable<T>);
      append_array(std::span(&value, 1));
    }
  }

  /// Returns `offset` rounded up to the alignment of an array of `count` elements of T. Numeric
  /// arrays are vector-aligned, because kernels load whole vectors from them.
  template <class T>
  static std::size_t get_array_offset(std::size_t offset, std::size_t count) {
    const bool needs_vector_alignment = std::is_arithmetic_v<T> && sizeof(T) > 1 && count > 1;
    return round_up(offset, needs_vector_alignment ? kAlignment : alignof(T));
  }

  [[nodiscard]] std::span<const std::byte> get_bytes() const { return bytes_; }

 private:
  template <class T, std::size_t kExtent>
  void append_array(std::span<const T, kExtent> values) {
    bytes_.resize(get_array_offset<T>(bytes_.size(), values.size()));
    const auto value_bytes = std::as_bytes(values);
    bytes_.insert(bytes_.end(), value_bytes.begin(), value_bytes.end());
  }

  std::vector<std::byte> bytes_;
};

/// Reads values that Serializer wrote. A view, such as a plan's Table, points into `file`, which
/// must therefore outlive it.
class Deserializer {
 public:
  explicit Deserializer(std::span<std::byte> file) : file_(file) {}

  template <class T>
  void operator()(T& value) {
    if constexpr (HasMemberTraits<T>) {
      std::apply([this](auto&... member) { ((*this)(member), ...); },
                 MemberTraits<T>::tie_fields(value));
    } else if constexpr (std::ranges::range<T>) {
      read_range(value);
    } else {
      value = read_array<T>(1).front();
    }
  }

 private:
  template <class Range>
  void read_range(Range& range) {
    using Element = std::ranges::range_value_t<Range>;
    std::size_t size = 0;
    (*this)(size);
    std::span<Element> elements;
    if constexpr (!std::is_trivially_copyable_v<Element>) {
      range.resize(size);
      elements = range;
    } else if constexpr (elements = read_array<Element>(size);
                         std::is_trivially_copyable_v<Range>) {
      range = {elements.data(), static_cast<std::uint32_t>(size)};
    } else {
      static_assert(BitwiseSerializable<Element>);
      range.assign(elements.begin(), elements.end());
    }
    if constexpr (!BitwiseSerializable<Element>) {
      for (Element& element : elements) (*this)(element);
    }
  }

  template <class T>
  std::span<T> read_array(std::size_t count) {
    const std::size_t start_offset = Serializer::get_array_offset<T>(offset_, count);
    offset_ = start_offset + (count * sizeof(T));
    return {reinterpret_cast<T*>(file_.data() + start_offset), count};
  }

  std::span<std::byte> file_;
  std::size_t offset_ = 0;
};

/// Returns the value cached under `key`, if any. T must own its data: the file buffer is freed.
template <class T>
std::optional<T> load_from_cache(const Fingerprint& key) {
  const std::optional<CacheFile> file = Cache::open_user_cache().read_entry(key);
  if (!file) return std::nullopt;
  T value{};
  Deserializer(file->get_bytes())(value);
  return value;
}

template <class T>
void store_in_cache(const Fingerprint& key, const T& value) {
  Serializer serializer;
  serializer(value);
  Cache::open_user_cache().write_entry(key, serializer.get_bytes());
}

/// Returns the value cached under `key`. On a miss, calls `compute` and caches its result.
template <class Compute>
auto load_or_compute(const Fingerprint& key, const Compute& compute) {
  if (auto cached = load_from_cache<decltype(compute())>(key)) return std::move(*cached);
  auto value = compute();
  store_in_cache(key, value);
  return value;
}

}  // namespace vitgen
