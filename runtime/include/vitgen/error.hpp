#pragma once

#include <stdexcept>

namespace vitgen {

/// An error that the user can correct: an invalid model, input or option, or a missing resource.
/// The message format is `file:line: problem; remedy`. Internal errors are std::logic_error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vitgen
