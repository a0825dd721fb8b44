#include "generator/cache/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace vitgen {
namespace {

namespace fs = std::filesystem;

/// The name prefix of every cache file, complete or temporary. Eviction removes no other file.
constexpr std::string_view kFilePrefix = "vitgen-kernel-";

struct FileCloser {
  void operator()(std::FILE* file) const { std::ignore = std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

Fingerprint compute_checksum(Fingerprint key, std::span<const std::byte> bytes) {
  return key.add_value(bytes);
}

bool is_private_file(const struct stat& status) {
  return S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path get_environment_path(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Cache::Cache(fs::path directory, std::uintmax_t capacity_bytes)
    : directory_(std::move(directory)), capacity_bytes_(capacity_bytes) {}

Cache Cache::open_user_cache() {
  if (const fs::path cache_directory = get_environment_path("VITGEN_CACHE");
      !cache_directory.empty())
    return Cache(cache_directory);
  if (const fs::path xdg_directory = get_environment_path("XDG_CACHE_HOME");
      xdg_directory.is_absolute()) {
    return Cache(xdg_directory / "vitgen");
  }
  const fs::path home_directory = get_environment_path("HOME");
  return Cache(home_directory.empty() ? home_directory : home_directory / ".cache/vitgen");
}

fs::path Cache::get_entry_path(const Fingerprint& key) const {
  return directory_.empty() ? directory_
                            : directory_ / (std::string(kFilePrefix) + key.format_hex());
}

bool Cache::has_entry(const Fingerprint& key) const {
  struct stat status{};
  return lstat(get_entry_path(key).c_str(), &status) == 0 && is_private_file(status);
}

std::optional<CacheFile> Cache::read_entry(const Fingerprint& key) const {
  // Without O_NONBLOCK, open() would block indefinitely if the path were a FIFO.
  const int descriptor =
      open(get_entry_path(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  const FileHandle file(descriptor >= 0 ? fdopen(descriptor, "rb") : nullptr);
  struct stat status{};
  Fingerprint header;
  if (!file || fstat(descriptor, &status) != 0 || !is_private_file(status) ||
      std::cmp_greater(status.st_size, capacity_bytes_) ||
      std::cmp_less(status.st_size, sizeof header) ||
      std::fread(&header, sizeof header, 1, file.get()) != 1) {
    return std::nullopt;
  }
  CacheFile content{.buffer = {}, .size = status.st_size - sizeof header};
  content.buffer.reserve(content.size + 1);
  if (std::fread(content.buffer.data(), 1, content.size, file.get()) != content.size ||
      compute_checksum(key, content.get_bytes()) != header) {
    return std::nullopt;
  }
  futimens(descriptor, nullptr);  // Updates the modification time, which orders eviction.
  return content;
}

void Cache::write_entry(const Fingerprint& key, std::span<const std::byte> bytes) const {
  if (directory_.empty() || bytes.size() > kMaxFileBytes) return;
  create_directory();
  // The rename is atomic, so readers see either the old file or the new one. A crash before it
  // leaves a temporary file, which evict_files eventually removes.
  std::string temporary_path = get_entry_path(key).string() + ".XXXXXX";
  const int descriptor = mkostemp(temporary_path.data(), O_CLOEXEC);
  if (descriptor < 0) return;
  const FileHandle file(fdopen(descriptor, "wb"));
  const Fingerprint header = compute_checksum(key, bytes);
  const bool is_stored =
      file && std::fwrite(&header, sizeof header, 1, file.get()) == 1 &&
      (bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) == 1) &&
      std::fflush(file.get()) == 0 &&
      std::rename(temporary_path.c_str(), get_entry_path(key).c_str()) == 0;
  std::error_code ignored_error;
  if (!is_stored) fs::remove(temporary_path, ignored_error);
  evict_files();
}

Cache Cache::open_subcache(std::string_view name, std::uintmax_t capacity_bytes) const {
  if (directory_.empty()) return Cache(directory_);
  create_directory();
  return Cache(directory_ / name, capacity_bytes);
}

PosixFile Cache::open_entry(const Fingerprint& key) const {
  const fs::path path = get_entry_path(key);
  const int descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return {};
  PosixFile file(descriptor, path, "open");
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !is_private_file(status)) return {};
  futimens(descriptor, nullptr);
  return file;
}

PosixFile Cache::create_unnamed_entry() const {
  create_directory();
  const int descriptor =
      open(directory_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return descriptor < 0 ? PosixFile() : PosixFile(descriptor, directory_, "create");
}

void Cache::link_entry(const Fingerprint& key, const PosixFile& file) const {
  remove_entry(key);
  const std::string source = "/proc/self/fd/" + std::to_string(file.get_descriptor());
  if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, get_entry_path(key).c_str(), AT_SYMLINK_FOLLOW) ==
      0)
    evict_files();
}

void Cache::remove_entry(const Fingerprint& key) const { unlink(get_entry_path(key).c_str()); }

void Cache::create_directory() const {
  std::error_code ignored_error;
  if (fs::create_directories(directory_, ignored_error))
    fs::permissions(directory_, fs::perms::owner_all, ignored_error);
}

void Cache::evict_files() const {
  // Each file counts as at least capacity_bytes_ / kMaxFileCount bytes. This bounds the file count,
  // and so the time that this directory scan takes.
  constexpr std::uintmax_t kMaxFileCount = 2048;
  std::vector<std::tuple<std::int64_t, std::int64_t, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator entry(directory_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    struct stat status{};
    if (entry->path().filename().string().starts_with(kFilePrefix) &&
        lstat(entry->path().c_str(), &status) == 0) {
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                         std::max<std::uintmax_t>(status.st_size, capacity_bytes_ / kMaxFileCount),
                         entry->path());
    }
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total_bytes = 0;
  for (const auto& [seconds, nanoseconds, size, path] : files) {
    total_bytes += size;
    if (total_bytes > capacity_bytes_) fs::remove(path, error);
  }
}

}  // namespace vitgen
