#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

/// Checks a precondition or an invariant in every build type, so keep it out of inner loops. A
/// failure is a defect in vitgen, never bad input: that throws vitgen::Error.
#define VITGEN_ASSERT(...) ((__VA_ARGS__) ? void() : ::vitgen::throw_assertion_error(#__VA_ARGS__))

namespace vitgen {

[[noreturn, gnu::cold]] inline void throw_assertion_error(
    const char* condition, std::source_location location = std::source_location::current()) {
  throw std::logic_error(std::string("internal error: assertion `") + condition + "` failed at " +
                         location.file_name() + ":" + std::to_string(location.line()));
}

}  // namespace vitgen
