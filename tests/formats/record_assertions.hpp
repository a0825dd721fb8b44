#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"

namespace vitgen::test {

/// Checks the records for several read sizes and step capacities.
inline void expect_records(std::string_view bytes, const Records& expected,
                           ReadOptions options = {}) {
  for (const std::size_t size : {1, 2, 7, 100'000}) {
    options.max_read_size = options.capacity = size;
    Records records;
    EXPECT_NO_THROW(records = read_records(bytes, options)) << bytes.substr(0, 100);
    ASSERT_EQ(records, expected) << bytes.substr(0, 100) << "\nwith read size " << size;
  }
}

inline void expect_read_error(std::string_view bytes, std::string_view message,
                              ReadOptions options = {}) {
  for (const std::size_t size : {1, 100'000}) {
    options.max_read_size = options.capacity = size;
    ASSERT_TRUE(throws_error_containing([&] { read_records(bytes, options); }, message))
        << bytes.substr(0, 100);
  }
}

}  // namespace vitgen::test
