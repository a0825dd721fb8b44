#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace vitgen {

/// Returns pointers to `items` in stable order of decreasing `Item::length`. Adjacent items then
/// fill SIMD lanes evenly, and the short ones balance the load at the end of a parallel loop.
///
/// A comparison sort would take as long as decoding short items, so it is used only for lengths of
/// at least 8 times the item count. The others take a counting sort.
template <class Item>
std::vector<Item*> sort_by_decreasing_length(std::span<Item> items) {
  if (items.size() == 1) return {items.data()};
  std::size_t max_length = 0;
  for (const Item& item : items) max_length = std::max<std::size_t>(max_length, item.length);
  // Bucket 0 holds all lengths of at least `length_limit`.
  const std::size_t length_limit = std::min(max_length + 1, 8 * items.size());
  const auto get_bucket = [length_limit](const Item& item) {
    return length_limit - std::min<std::size_t>(item.length, length_limit);
  };
  std::vector<std::size_t> bucket_offsets(length_limit + 2, 0);
  for (const Item& item : items) ++bucket_offsets[get_bucket(item) + 1];
  std::partial_sum(bucket_offsets.begin(), bucket_offsets.end(), bucket_offsets.begin());
  std::vector<Item*> sorted_items(items.size());
  for (Item& item : items) sorted_items[bucket_offsets[get_bucket(item)]++] = &item;
  std::ranges::stable_sort(std::span(sorted_items).first(bucket_offsets[0]), std::greater{},
                           &Item::length);
  return sorted_items;
}

}  // namespace vitgen
