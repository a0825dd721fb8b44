#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

#include "vitgen/error.hpp"

namespace vitgen::test {

/// Returns the message of the Error that `action` throws, or an empty string if it throws none.
template <class Action>
std::string capture_error_message(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// Succeeds if `action` throws an Error whose message contains `expected`.
inline testing::AssertionResult throws_error_containing(const std::function<void()>& action,
                                                        std::string_view expected) {
  const std::string message = capture_error_message(action);
  if (message.empty())
    return testing::AssertionFailure() << "no Error was thrown; expected \"" << expected << '"';
  if (message.contains(expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected \"" << expected << "\" in \"" << message << '"';
}

}  // namespace vitgen::test
