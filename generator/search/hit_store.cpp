#include "generator/search/hit_store.hpp"

#include <iterator>
#include <tuple>

#include "generator/cache/archive.hpp"

namespace vitgen {

template <>
struct MemberTraits<AlignedDomain> {
  static auto tie_fields(auto& aligned) {
    auto& [hmm_from, hmm_to, seq_from, seq_to, states, bits, bias, env_from, env_to, accuracy,
           posteriors] = aligned.domain;
    auto& [profile, match, target, structure, reference] = aligned.lines;
    return std::tie(hmm_from, hmm_to, seq_from, seq_to, states, bits, bias, env_from, env_to,
                    accuracy, posteriors, profile, match, target, structure, reference);
  }
};

template <>
struct MemberTraits<HitRecord> {
  static auto tie_fields(auto& record) {
    return std::tie(record.summary, record.name, record.description, record.domains);
  }
};

void HitStore::add_records(std::size_t profile_index, std::size_t batch_index,
                           const std::vector<HitRecord>& records) {
  if (records.empty()) return;
  Serializer serializer;
  serializer(records);
  const std::lock_guard lock(mutex_);
  chunks_.push_back({profile_index, batch_index, buffer_.size(), serializer.get_bytes().size()});
  buffer_.append(serializer.get_bytes());
}

std::span<const HitStore::Chunk> HitStore::sort_chunks() {
  std::ranges::sort(chunks_, {}, [](const Chunk& chunk) {
    return std::pair(chunk.profile_index, chunk.batch_index);
  });
  return chunks_;
}

std::vector<HitRecord> HitStore::load_records(std::span<const Chunk> chunks) const {
  std::vector<HitRecord> records;
  AlignedBuffer<std::byte> bytes;
  for (const Chunk& chunk : chunks) {
    bytes.reserve(chunk.size);
    buffer_.read_at(chunk.offset, {bytes.data(), chunk.size});
    std::vector<HitRecord> chunk_records;
    Deserializer({bytes.data(), chunk.size})(chunk_records);
    if (chunks.size() == 1) return chunk_records;
    std::ranges::move(chunk_records, std::back_inserter(records));
  }
  return records;
}

}  // namespace vitgen
