// Writes the tests' seeded random models and inputs to standard output, for the benchmarks.
//   synthesise model SEED SHAPE STATES SYMBOLS natural|shuffled   JSON
//   synthesise symbols SEED MODEL FILE_OF_LENGTHS                 32-bit symbols, concatenated
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "generator/formats/model_reader.hpp"
#include "generator/formats/model_writer.hpp"
#include "tests/support/random_input.hpp"
#include "tests/support/random_model.hpp"

int main(int argc, char** argv) {
  using namespace vitgen::test;  // NOLINT(google-build-using-namespace)
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::uint64_t seed = std::stoull(arguments.at(2));
  if (arguments.at(1) == "model") {
    const ModelParameters parameters{
        .shape = parse_shape(arguments.at(3)),
        .state_count = static_cast<std::uint32_t>(std::stoul(arguments.at(4))),
        .symbol_count = static_cast<std::uint32_t>(std::stoul(arguments.at(5))),
        .seed = seed,
        .is_shuffled = arguments.at(6) == "shuffled"};
    vitgen::write_json(create_random_model(parameters),
                       [](std::string_view text) { std::cout << text; });
  } else {
    std::ifstream lengths_file(arguments.at(4));
    const std::vector<std::size_t> lengths{std::istream_iterator<std::size_t>(lengths_file), {}};
    for (const TestSequence& input :
         create_random_batch(vitgen::read_model(arguments.at(3)), lengths, seed)) {
      std::cout.write(reinterpret_cast<const char*>(input.symbols.data()),
                      static_cast<std::streamsize>(std::span(input.symbols).size_bytes()));
    }
  }
  return std::cout.flush() ? 0 : 1;
}
