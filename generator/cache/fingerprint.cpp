#include "generator/cache/fingerprint.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace vitgen {

Fingerprint& Fingerprint::add_bytes(std::span<const std::byte> bytes) {
  const XXH128_hash_t input_hash = XXH3_128bits(bytes.data(), bytes.size());
  const std::array<std::uint64_t, 4> chained_words{words_[0], words_[1], input_hash.low64,
                                                   input_hash.high64};
  const XXH128_hash_t result = XXH3_128bits(chained_words.data(), sizeof chained_words);
  words_ = {result.low64, result.high64};
  return *this;
}

std::string Fingerprint::format_hex() const {
  return fmt::format("{:016x}{:016x}", words_[0], words_[1]);
}

}  // namespace vitgen
