#include "vitgen/stream.hpp"

#include "runtime/viterbi/stream_impl.hpp"

namespace vitgen {

Stream::Stream(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

std::vector<State> Stream::push(Sequence block) {
  impl_->push_block(block);
  return impl_->take_path();
}

Decoding Stream::finish() {
  const Result result = impl_->finish_sequence();
  return {result, impl_->take_path()};
}

std::vector<double> Stream::get_costs() const { return impl_->get_costs(); }

std::size_t Stream::get_preferred_block_size() const { return impl_->get_window_length(); }

}  // namespace vitgen
