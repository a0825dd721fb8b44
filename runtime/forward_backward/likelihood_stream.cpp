#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "runtime/forward_backward/forward_backward.hpp"

namespace vitgen {

/// Buffers converted observations, and runs them in windows of a fixed length. A window runs only
/// when a later step arrives, so the last window is never empty.
class LikelihoodStream::Impl {
 public:
  explicit Impl(std::shared_ptr<const Decoder::Impl> decoder)
      : decoder_(std::move(decoder)),
        forward_backward_(get_forward_backward(*decoder_)),
        step_bytes_(decoder_->graph.get_step_bytes()),
        window_length_(std::max<std::size_t>(
            std::min(decoder_->options.memory / 8, kMaxWindowBytes) / step_bytes_, 2)) {}

  void push_block(const Sequence& block) {
    for (std::size_t step = 0; step < block.length;) {
      if (buffered_count_ == window_length_) run_window(&row_);
      const Sequence part = block.get_subsequence(
          step, std::min(block.length - step, window_length_ - buffered_count_));
      buffer_.resize((buffered_count_ + part.length) * step_bytes_);
      std::byte* const destination = buffer_.data() + (buffered_count_ * step_bytes_);
      const std::byte* const observations = convert_observations(
          *decoder_, part, destination, {.first_step = first_step_ + buffered_count_});
      if (observations != destination)
        std::memcpy(destination, observations, part.length * step_bytes_);
      buffered_count_ += part.length;
      step += part.length;
    }
  }

  Result finish_sequence() {
    if (buffered_count_ > 0) run_window(nullptr);
    first_step_ = buffered_count_ = 0;
    return create_result(std::exchange(total_, {}));
  }

 private:
  static constexpr std::size_t kMaxWindowBytes = 16 << 20;

  [[nodiscard]] Sequence view_buffer() const {
    const Graph& graph = decoder_->graph;
    if (graph.code_count == 0)
      return {reinterpret_cast<const double*>(buffer_.data()), buffered_count_, graph.column_count};
    const Sequence codes =
        step_bytes_ == 1
            ? Sequence(
                  std::span(reinterpret_cast<const std::uint8_t*>(buffer_.data()), buffered_count_))
            : Sequence(std::span(reinterpret_cast<const Symbol*>(buffer_.data()), buffered_count_));
    return codes.view_as_codes();
  }

  /// Runs the buffered steps, and keeps the last one as the first of the next window.
  void run_window(ExtendedRow* output) {
    if (!total_.died_at) {
      Window window{.observations = view_buffer(),
                    .location = {.first_step = first_step_},
                    .forward_input = first_step_ == 0 ? nullptr : &row_,
                    .forward_output = output};
      forward_backward_.run_scan(window, Pass::forward);
      total_.cost += window.cost;
      total_.died_at = window.died_at;
    }
    std::memmove(buffer_.data(), buffer_.data() + ((buffered_count_ - 1) * step_bytes_),
                 step_bytes_);
    first_step_ += buffered_count_ - 1;
    buffered_count_ = 1;
  }

  std::shared_ptr<const Decoder::Impl> decoder_;
  const ForwardBackward& forward_backward_;
  std::size_t step_bytes_;
  std::size_t window_length_;
  std::vector<std::byte> buffer_;
  std::size_t buffered_count_ = 0;
  /// The index in the sequence of the first buffered step, and s at that step.
  std::uint64_t first_step_ = 0;
  ExtendedRow row_;
  /// The cost and `died_at` of the earlier windows.
  Window total_;
};

LikelihoodStream::LikelihoodStream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
LikelihoodStream::LikelihoodStream(LikelihoodStream&&) noexcept = default;
LikelihoodStream& LikelihoodStream::operator=(LikelihoodStream&&) noexcept = default;
LikelihoodStream::~LikelihoodStream() = default;

void LikelihoodStream::push(Sequence block) { impl_->push_block(block); }
Result LikelihoodStream::finish() { return impl_->finish_sequence(); }

LikelihoodStream Decoder::open_likelihood_stream() const {
  return LikelihoodStream(std::make_unique<LikelihoodStream::Impl>(impl_));
}

}  // namespace vitgen
