#include "generator/bench/loaded_input.hpp"

#include <string_view>

#include "runtime/io/readers.hpp"

namespace vitgen::bench {

LoadedInput::LoadedInput(const std::string& path, const Model& model) {
  const Alphabet alphabet(model.alphabet);
  const Encoding encoding = Encoding::create_for_model(
      alphabet, model.score_column, model.distribution.get_view(), model.features);
  const std::size_t step_bytes = encoding.get_step_bytes();
  const std::size_t block_size = 1 + (std::size_t{1} << 16) / step_bytes;

  std::vector<std::size_t> step_offsets;
  for (const auto reader = open_record_reader(ByteSource::open_file(path), encoding);
       reader->advance_to_next_record();) {
    step_offsets.push_back(step_count_);
    for (std::size_t count = block_size; count == block_size; step_count_ += count) {
      bytes_.resize((step_count_ + block_size) * step_bytes);
      count = reader->read_steps(&bytes_[step_count_ * step_bytes], block_size);
    }
  }
  step_offsets.push_back(step_count_);
  for (std::size_t i = 0; i + 1 < step_offsets.size(); ++i) {
    batch_.push_back(encoding.create_sequence_view(&bytes_[step_offsets[i] * step_bytes],
                                                   step_offsets[i + 1] - step_offsets[i]));
  }
}

}  // namespace vitgen::bench
