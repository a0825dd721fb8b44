#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "generator/search/hit_record.hpp"
#include "runtime/support/spill_buffer.hpp"

namespace vitgen {

/// Holds hits until the input ends, because E-values depend on its size. Hits beyond a memory limit
/// spill to a temporary file.
class HitStore {
 public:
  /// The hits of one profile in one batch.
  struct Chunk {
    std::size_t profile_index;
    std::size_t batch_index;
    std::uint64_t offset;
    std::size_t size;
  };

  explicit HitStore(std::size_t memory_limit) : buffer_(memory_limit) {}

  /// Thread-safe.
  void add_records(std::size_t profile_index, std::size_t batch_index,
                   const std::vector<HitRecord>& records);

  /// Sorts the chunks by profile and then by batch. No records may be added afterwards.
  std::span<const Chunk> sort_chunks();
  /// Returns the records of `chunks`, in order. Thread-safe.
  [[nodiscard]] std::vector<HitRecord> load_records(std::span<const Chunk> chunks) const;

 private:
  std::mutex mutex_;
  SpillBuffer buffer_;
  std::vector<Chunk> chunks_;
};

/// Removes and returns the leading chunks of `chunks` that belong to `profile_index`.
inline std::span<const HitStore::Chunk> take_profile_chunks(
    std::span<const HitStore::Chunk>& chunks, std::size_t profile_index) {
  const auto end =
      std::ranges::upper_bound(chunks, profile_index, {}, &HitStore::Chunk::profile_index);
  const std::span<const HitStore::Chunk> leading_chunks(chunks.begin(), end);
  chunks = {end, chunks.end()};
  return leading_chunks;
}

}  // namespace vitgen
