// An implementation detail of Alphabet and the model parsers.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace vitgen {

/// A hash index over a list of names that the caller owns and may append to. For millions of names
/// it is several times faster and smaller than std::unordered_map, which allocates for each entry.
class NameIndex {
 public:
  NameIndex() : NameIndex(1) {}
  /// The table does not grow until it has more than `expected_count` names.
  explicit NameIndex(std::size_t expected_count) : slots_(std::bit_ceil(2 * expected_count + 1)) {}

  /// Returns the index of `name` in `names`, the caller's list.
  template <class NameList>
  [[nodiscard]] std::optional<std::uint32_t> find_name(std::string_view name,
                                                       const NameList& names) const {
    const std::uint32_t name_index = slots_[find_slot(compute_key(name), name, names)].name_index;
    return name_index == kEmptySlot ? std::nullopt : std::optional(name_index);
  }

  /// Returns the index of `name` in `names`. For a new name this is the number of names inserted
  /// before it, and the caller must store the name at that index.
  template <class NameList>
  std::uint32_t insert_name(std::string_view name, const NameList& names) {
    if (name_count_ >= slots_.size() / 2) grow_table();
    const std::uint64_t key = compute_key(name);
    HashSlot& slot = slots_[find_slot(key, name, names)];
    if (slot.name_index == kEmptySlot) slot = {key, name_count_++};
    return slot.name_index;
  }

 private:
  static constexpr std::uint32_t kEmptySlot = ~std::uint32_t{0};
  static constexpr std::size_t kMaxExactKeyLength = 7;

  struct HashSlot {
    std::uint64_t key = 0;
    std::uint32_t name_index = kEmptySlot;
  };

  /// A name of at most kMaxExactKeyLength bytes is packed with its length, so equal keys imply
  /// equal names. A longer name is hashed, with the top byte set to 0xFF.
  static std::uint64_t compute_key(std::string_view name) {
    const std::uint64_t size = name.size();
    if (size > kMaxExactKeyLength) return std::hash<std::string_view>{}(name) | 0xFFULL << 56U;
    const auto load_byte = [&](std::size_t offset) -> std::uint64_t {
      return static_cast<unsigned char>(name[offset]);
    };
    const auto load_four_bytes = [&](std::size_t offset) {
      std::uint32_t bytes = 0;
      std::memcpy(&bytes, &name[offset], sizeof bytes);
      return std::uint64_t{bytes} << (8 * offset);
    };
    if (size >= 4) return size << 56U | load_four_bytes(0) | load_four_bytes(size - 4);
    if (size == 0) return 0;
    return size << 56U | load_byte(0) | load_byte(size / 2) << 8U | load_byte(size - 1) << 16U;
  }

  /// Returns the first slot in the probe sequence of `key` that is empty or satisfies `is_match`.
  template <class Predicate>
  [[nodiscard]] std::size_t probe_slots(std::uint64_t key, Predicate is_match) const {
    constexpr std::uint64_t kHashMultiplier = 0x9E3779B97F4A7C15U;
    for (std::size_t index = ((key ^ key >> 32U) * kHashMultiplier) >> 32U;; ++index) {
      index &= slots_.size() - 1;
      if (slots_[index].name_index == kEmptySlot || is_match(slots_[index])) return index;
    }
  }

  template <class NameList>
  [[nodiscard]] std::size_t find_slot(std::uint64_t key, std::string_view name,
                                      const NameList& names) const {
    return probe_slots(key, [&](const HashSlot& slot) {
      return slot.key == key &&
             (name.size() <= kMaxExactKeyLength || names[slot.name_index] == name);
    });
  }

  void grow_table() {
    for (const HashSlot& slot : std::exchange(slots_, std::vector<HashSlot>(2 * slots_.size()))) {
      if (slot.name_index != kEmptySlot)
        slots_[probe_slots(slot.key, [](const HashSlot&) { return false; })] = slot;
    }
  }

  /// Uses linear probing. The size is a power of two, and the load factor is at most 1/2.
  std::vector<HashSlot> slots_;
  std::uint32_t name_count_ = 0;
};

}  // namespace vitgen
