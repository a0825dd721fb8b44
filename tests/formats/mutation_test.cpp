// Runs each fuzz target on deterministic mutations of its seed inputs. tests/fuzz/run.sh runs the
// same targets under libFuzzer, with much higher coverage.
#include <gtest/gtest.h>

#include "tests/fuzz/targets.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

std::string mutate_bytes(std::string bytes, Random& random) {
  for (std::uint32_t mutation_count = 1 + random.sample_index(3);
       mutation_count > 0 && !bytes.empty(); --mutation_count) {
    const std::size_t offset = random.sample_index(bytes.size());
    const std::uint32_t kind = random.sample_index(3);
    if (kind == 0) bytes[offset] = static_cast<char>(random.sample_index(256));
    if (kind == 1) bytes.erase(offset, 1 + random.sample_index(8));
    if (kind == 2)
      bytes.insert(offset,
                   bytes.substr(random.sample_index(bytes.size()), 1 + random.sample_index(4)));
  }
  return bytes;
}

TEST(Parsers, AcceptOrRejectCorruptFiles) {
  Random random(1);
  for (const FuzzTarget& target : create_fuzz_targets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_TRUE(target.accepts_input(seed)) << target.name << ": " << seed;
      for (int iteration = 0; iteration < 200; ++iteration) {
        const std::string bytes = mutate_bytes(seed, random);
        EXPECT_NO_THROW(target.accepts_input(bytes))
            << target.name << ": " << testing::PrintToString(bytes);
      }
    }
  }
}

}  // namespace
}  // namespace vitgen::test
