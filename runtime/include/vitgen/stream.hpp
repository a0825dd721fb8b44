#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "vitgen/result.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen {

/// Receives consecutive segments of a path, in order. The span is valid only during the call.
using PathSink = std::function<void(std::span<const State>)>;

struct StreamOptions {
  /// If false, only the score and the final costs are computed.
  bool path = true;
  /// If set, receives the path, and `push` and `finish` return empty paths. Memory use is then
  /// bounded even if no part of the path is committed before the end of the sequence.
  PathSink sink{};
  /// If set together with `sink`, receives the segments that were computed as one byte per state,
  /// which avoids widening them. These are the long segments of a model with at most 256 states.
  std::function<void(std::span<const std::uint8_t>)> byte_sink{};
};

/// Incrementally decodes one sequence of any length. Blocks of `get_preferred_block_size()` steps
/// are the fastest. If the sequence is impossible, the path segments already returned are invalid.
class Stream {
 public:
  class Impl;
  explicit Stream(std::unique_ptr<Impl> impl);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  /// Appends `block` and returns the newly committed states, which later input cannot change.
  std::vector<State> push(Sequence block);

  /// Ends the sequence. The result's `path` holds the states that `push` has not returned.
  Decoding finish();

  /// For each state, -log2 of the best probability of being in it after the latest step, without
  /// end weights.
  [[nodiscard]] std::vector<double> get_costs() const;

  [[nodiscard]] std::size_t get_preferred_block_size() const;

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace vitgen
