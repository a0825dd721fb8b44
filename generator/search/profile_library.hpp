// A file of profiles, parsed once into a binary image from which any profile can be loaded.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "generator/cache/cache.hpp"
#include "runtime/support/spill_buffer.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {

/// A part of the image, with its checksum.
struct ImageRange {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  Fingerprint checksum;
};

struct LibraryEntry {
  /// The profile without its parameters and annotation columns.
  Profile header;
  std::size_t node_count = 0;
  ImageRange profile_range;
  ImageRange msv_range;
};

struct LibraryOptions {
  /// Beyond this, an image that is not cached spills to a temporary file.
  std::size_t memory_limit = std::size_t{64} << 20;
  /// A smaller file is parsed in a few milliseconds.
  std::uintmax_t min_cached_file_size = std::uintmax_t{1} << 20;
  /// The cache identifies a file by its inode, size and times. A file that changed more recently
  /// than this could change again without a new time, so it is not cached.
  std::chrono::seconds min_cached_file_age{2};
  Cache cache = Cache::open_user_cache();
};

/// The constant members are thread-safe.
class ProfileLibrary {
 public:
  /// `-` is standard input. Throws Error if the file is malformed or contains no profile.
  explicit ProfileLibrary(std::string path, const LibraryOptions& options = {});

  [[nodiscard]] const std::string& get_path() const { return path_; }
  [[nodiscard]] std::span<const LibraryEntry> get_entries() const { return entries_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::uint64_t count_nodes() const;
  /// The alphabet of the targets: DNA if any profile is for DNA or RNA.
  [[nodiscard]] Molecule get_target_molecule() const;
  /// Whether the image came from the cache, so that the file was not parsed.
  [[nodiscard]] bool is_cache_hit() const { return is_cache_hit_; }

  [[nodiscard]] Profile load_profile(std::size_t index) const;
  /// The emissions of profile::MsvScores, which are an eighth of the profile's size.
  [[nodiscard]] std::vector<signed char> load_msv_emissions(std::size_t index) const;

 private:
  bool try_read_index();
  bool try_create_cache_entry();
  void parse_file();
  ImageRange append_bytes(std::span<const std::byte> bytes);
  /// Returns false if the checksum does not match.
  bool try_read_range(const ImageRange& range, std::span<std::byte> destination) const;
  void read_range(const ImageRange& range, std::span<std::byte> destination) const;

  std::string path_;
  Cache cache_{std::filesystem::path()};
  std::optional<Fingerprint> cache_key_;
  bool is_cache_hit_ = false;
  /// The image is in `cache_file_` if that is open, and otherwise in `buffer_`.
  PosixFile cache_file_;
  SpillBuffer buffer_;
  std::uint64_t image_size_ = 0;
  std::vector<LibraryEntry> entries_;
};

}  // namespace vitgen
