#include "generator/cache/cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;

Fingerprint create_key(int key_index) { return Fingerprint().add_value(key_index); }

std::vector<std::byte> create_payload(int key_index) {
  return std::vector(1008, static_cast<std::byte>(key_index));
}

bool has_expected_payload(const Cache& cache, int key_index) {
  const auto entry = cache.read_entry(create_key(key_index));
  return entry && std::ranges::equal(entry->get_bytes(), create_payload(key_index));
}

fs::path get_only_file(const fs::path& directory) {
  return fs::directory_iterator(directory)->path();
}

TEST(Cache, IsPrivateToItsUser) {
  const TemporaryDirectory home;
  const Cache cache(home / "cache/vitgen");
  cache.write_entry(create_key(1), create_payload(1));
  EXPECT_TRUE(has_expected_payload(cache, 1));
  EXPECT_FALSE(cache.read_entry(create_key(2)));
  const fs::path file = get_only_file(home / "cache/vitgen");
  EXPECT_EQ(fs::status(file.parent_path()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  fs::permissions(file, fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.has_entry(create_key(1)));
  EXPECT_FALSE(cache.read_entry(create_key(1)));
}

TEST(Cache, CorruptFileIsAMissAndIsOverwritten) {
  TemporaryDirectory directory;
  const Cache cache(directory.get_path());
  cache.write_entry(create_key(2), create_payload(2));
  const std::string other_key_content = read_file(get_only_file(directory.get_path()));
  fs::remove(get_only_file(directory.get_path()));
  cache.write_entry(create_key(1), create_payload(1));
  const fs::path file = get_only_file(directory.get_path());
  const std::string intact_content = read_file(file);
  std::vector<std::string> corrupt_contents{"", intact_content.substr(0, 10),
                                            intact_content.substr(0, 500), intact_content + "x",
                                            other_key_content};
  for (const std::size_t byte_offset : {0, 16, 24, 1023})
    corrupt_contents.emplace_back(intact_content).at(byte_offset) ^= 1;
  for (const std::string& content : corrupt_contents) {
    directory.write_file(file.filename(), content);
    EXPECT_FALSE(cache.read_entry(create_key(1)));
    cache.write_entry(create_key(1), create_payload(1));
    EXPECT_TRUE(has_expected_payload(cache, 1));
  }
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_FALSE(cache.read_entry(create_key(1)));
}

TEST(Cache, IgnoresDirectoryCreationFailure) {
  TemporaryDirectory directory;
  for (const fs::path& path : {directory.write_file("file", "") / "below", fs::path()}) {
    const Cache cache(path);
    cache.write_entry(create_key(1), create_payload(1));
    EXPECT_FALSE(cache.read_entry(create_key(1)));
  }
}

TEST(Cache, EvictsOnlyLeastRecentlyUsedCacheFiles) {
  TemporaryDirectory directory;
  const fs::path unrelated_file = directory.write_file("thesis.tex", std::string(5000, 'x'));
  const Cache cache(directory.get_path(), 2500);
  cache.write_entry(create_key(1), create_payload(1));
  cache.write_entry(create_key(2), create_payload(2));
  for (const auto& entry : fs::directory_iterator(directory.get_path())) {
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(1));
  }
  EXPECT_TRUE(has_expected_payload(cache, 1));
  cache.write_entry(create_key(3), create_payload(3));
  EXPECT_TRUE(has_expected_payload(cache, 1));
  EXPECT_FALSE(has_expected_payload(cache, 2));
  EXPECT_TRUE(has_expected_payload(cache, 3));
  EXPECT_TRUE(fs::exists(unrelated_file));
}

TEST(CacheDeathTest, KilledWriterPreservesOldFile) {
  const TemporaryDirectory directory;
  const Cache cache(directory.get_path());
  cache.write_entry(create_key(1), create_payload(1));
  const auto write_until_killed = [&] {
    const rlimit file_size_limit{500, 500};
    setrlimit(RLIMIT_FSIZE, &file_size_limit);
    std::ignore = std::signal(SIGXFSZ, [](int) { std::ignore = std::raise(SIGKILL); });
    cache.write_entry(create_key(1), create_payload(2));
  };
  EXPECT_EXIT(write_until_killed(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(has_expected_payload(cache, 1));
}

TEST(Cache, ConcurrentWritesAreAtomic) {
  const TemporaryDirectory directory;
  const Cache cache(directory.get_path());
  std::atomic<int> miss_count = 0;
  std::vector<std::jthread> writers(8);
  for (std::jthread& writer : writers) {
    writer = std::jthread([&] {
      for (int iteration = 0; iteration < 25; ++iteration) {
        cache.write_entry(create_key(1), create_payload(1));
        miss_count += has_expected_payload(cache, 1) ? 0 : 1;
      }
    });
  }
  writers.clear();
  EXPECT_EQ(miss_count, 0);
  EXPECT_EQ(std::distance(fs::directory_iterator(directory.get_path()), {}), 1);
}

}  // namespace
}  // namespace vitgen::test
