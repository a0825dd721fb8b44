#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "generator/formats/line_tokenizer.hpp"
#include "runtime/io/byte_source.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {

/// HMMER's limit on LENG.
inline constexpr std::size_t kMaxProfileNodeCount = 100'000;

/// Reads the profiles of a HMMER3 text file one at a time. Throws Error, naming the file and line,
/// if the file is malformed or contains no profile.
class ProfileReader {
 public:
  explicit ProfileReader(ByteSource source);

  std::optional<Profile> read_next_profile();

 private:
  LineTokenizer tokenizer_;
  bool has_read_profile_ = false;
};

std::vector<Profile> read_profiles(ByteSource source);
/// `-` is standard input.
std::vector<Profile> read_profiles(const std::string& path);

/// Throws Error if the file contains more than one profile.
Profile read_single_profile(ByteSource source);

}  // namespace vitgen
