#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "generator/model/model.hpp"
#include "vitgen/sequence.hpp"

namespace vitgen::bench {

/// All the sequences of a file, encoded for one model and held in memory.
class LoadedInput {
 public:
  LoadedInput(const std::string& path, const Model& model);
  LoadedInput(const LoadedInput&) = delete;
  LoadedInput& operator=(const LoadedInput&) = delete;
  LoadedInput(LoadedInput&&) = delete;
  LoadedInput& operator=(LoadedInput&&) = delete;
  ~LoadedInput() = default;

  [[nodiscard]] std::span<const Sequence> get_batch() const { return batch_; }
  [[nodiscard]] std::size_t get_step_count() const { return step_count_; }

 private:
  std::vector<std::byte> bytes_;
  std::vector<Sequence> batch_;
  std::size_t step_count_ = 0;
};

}  // namespace vitgen::bench
