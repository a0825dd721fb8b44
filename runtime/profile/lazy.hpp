#pragma once

#include <mutex>
#include <optional>
#include <utility>

namespace vitgen::profile {

/// A value that is constructed, thread-safely, on first use. With thousands of profiles and few
/// targets, building the tables of unused stages would take as long as the search.
template <class T>
class Lazy {
 public:
  template <class... Arguments>
  const T& get_or_create(Arguments&&... arguments) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(std::forward<Arguments>(arguments)...);
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace vitgen::profile
