// consumer INPUT scores|path|calls: prints the median single-threaded run time of the batch, in
// seconds. Mode `calls` scores each sequence with a separate call.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "timed.hpp"

namespace {

template <class Symbol>
double measure_median_seconds(const vitgen::Decoder& decoder, std::istream& input,
                              const std::string& mode) {
  std::vector<std::vector<Symbol>> batch;
  for (std::string line; std::getline(input, line);) {
    const std::vector<vitgen::Symbol> symbols = decoder.encode(line);
    batch.emplace_back(symbols.begin(), symbols.end());
  }
  const auto run_batch = [&]() -> std::size_t {
    if (mode == "path") return decoder.decode(batch).size();
    if (mode == "scores") return decoder.score(batch).size();
    return std::ranges::count_if(
        batch, [&](const auto& sequence) { return decoder.score(sequence) <= 0; });
  };
  using Clock = std::chrono::steady_clock;
  std::vector<std::chrono::duration<double>> samples;
  const auto deadline = Clock::now() + std::chrono::milliseconds(100);
  while (samples.size() < 5 || Clock::now() < deadline) {
    const auto start = Clock::now();
    if (run_batch() != batch.size()) std::abort();
    samples.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2].count();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  const vitgen::Decoder decoder{timed::model(), {.threads = 1}};
  std::ifstream input(arguments.at(1));
  // Use the decoder's internal symbol width, as the vitgen program does, so no conversion is timed.
  std::cout << (decoder.get_graph().get_step_bytes() == 1
                    ? measure_median_seconds<std::uint8_t>(decoder, input, arguments.at(2))
                    : measure_median_seconds<vitgen::Symbol>(decoder, input, arguments.at(2)))
            << '\n';
}
