#pragma once

#include <cstddef>

namespace vitgen {

/// An array view that converts to a plan's Table, whichever namespace the templates are in.
template <class T>
struct TableView {
  const T* data;
  std::size_t size;

  template <template <class> class Table>
  operator Table<T>() const {  // NOLINT(google-explicit-constructor): converting is its purpose
    return {data, static_cast<decltype(Table<T>::size)>(size)};
  }
};

template <class Range>
TableView<typename Range::value_type> make_table_view(const Range& values) {
  return {values.data(), values.size()};
}

}  // namespace vitgen
