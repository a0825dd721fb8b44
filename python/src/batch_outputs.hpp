// NumPy arrays that receive the results of a batch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "python/src/numpy.hpp"
#include "vitgen/result.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen::python {

inline nb::object collect_log_probs(std::span<const Result> results) {
  const NumpyVector<double> log_probs(results.size());
  std::ranges::transform(results, log_probs.get_span().begin(), &Result::log_prob);
  return log_probs.array;
}

/// An array with `width` elements for each step of a batch. The runtime writes them as `Output`, so
/// kNoState appears as -1 in an int32 array.
template <class Element, class Output = Element>
struct StepArray {
  static_assert(sizeof(Element) == sizeof(Output));

  StepArray(std::span<const Sequence> sequences, std::size_t width)
      : offsets(compute_offsets(sequences)), values(offsets.get_span().back() * width) {
    auto* const data = reinterpret_cast<Output*>(values.get_span().data());
    pointers.reserve(sequences.size());
    for (const std::int64_t offset : offsets.get_span().first(sequences.size()))
      pointers.push_back(data + (offset * width));
  }

  /// The index of each sequence's first step, and then the total step count.
  NumpyVector<std::int64_t> offsets;
  NumpyVector<Element> values;
  /// Each sequence's part of `values`.
  std::vector<Output*> pointers;

 private:
  static NumpyVector<std::int64_t> compute_offsets(std::span<const Sequence> sequences) {
    NumpyVector<std::int64_t> result(sequences.size() + 1);
    std::int64_t* offset = result.get_span().data();
    *offset = 0;
    for (const Sequence& sequence : sequences) {
      offset[1] = offset[0] + static_cast<std::int64_t>(sequence.length);
      ++offset;
    }
    return result;
  }
};

}  // namespace vitgen::python
