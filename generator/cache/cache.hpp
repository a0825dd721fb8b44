#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "generator/cache/fingerprint.hpp"
#include "runtime/support/aligned_memory.hpp"
#include "runtime/support/posix_file.hpp"

namespace vitgen {

/// The payload of a cache file, aligned for any SIMD vector.
struct CacheFile {
  AlignedBuffer<std::byte> buffer;
  std::size_t size = 0;

  [[nodiscard]] std::span<std::byte> get_bytes() const { return {buffer.data(), size}; }
};

/// An on-disk LRU cache of machine code and tables, with one file per key. Its contents are
/// executed, so a file is accepted only if the current user owns it, no other user can write it,
/// and its checksum, which covers the key, matches. Errors are not reported: a missing, corrupt or
/// read-only cache only causes misses.
class Cache {
 public:
  static constexpr std::uintmax_t kDefaultCapacityBytes = std::uintmax_t{256} << 20;
  /// A larger entry is not stored, because it would evict the entries that are used with it.
  static constexpr std::uintmax_t kMaxFileBytes = kDefaultCapacityBytes / 4;

  /// When the total size exceeds `capacity_bytes`, the least recently used files are evicted. An
  /// empty `directory` disables the cache.
  explicit Cache(std::filesystem::path directory,
                 std::uintmax_t capacity_bytes = kDefaultCapacityBytes);

  /// Opens the cache in $VITGEN_CACHE, else $XDG_CACHE_HOME/vitgen, else ~/.cache/vitgen.
  static Cache open_user_cache();

  [[nodiscard]] bool has_entry(const Fingerprint& key) const;
  [[nodiscard]] std::optional<CacheFile> read_entry(const Fingerprint& key) const;
  void write_entry(const Fingerprint& key, std::span<const std::byte> bytes) const;

  /// Returns a cache with its own capacity, in the subdirectory `name`.
  [[nodiscard]] Cache open_subcache(std::string_view name, std::uintmax_t capacity_bytes) const;

  // For entries that are too large to read whole. The caller must verify their contents. Both
  // functions that return a file return a closed one on failure.

  [[nodiscard]] PosixFile open_entry(const Fingerprint& key) const;
  /// The file has no name, and so leaves nothing behind, until link_entry is called.
  [[nodiscard]] PosixFile create_unnamed_entry() const;
  void link_entry(const Fingerprint& key, const PosixFile& file) const;
  void remove_entry(const Fingerprint& key) const;

 private:
  void create_directory() const;
  [[nodiscard]] std::filesystem::path get_entry_path(const Fingerprint& key) const;
  void evict_files() const;

  std::filesystem::path directory_;
  std::uintmax_t capacity_bytes_;
};

}  // namespace vitgen
