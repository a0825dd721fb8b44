// consumer MODEL decode ISA   decodes each input line of numbers, as a batch and then individually
// consumer MODEL names        prints the state names, one per line
// consumer MODEL costs        prints the allocation and thread counts of a short `score` call
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "models.hpp"

namespace {

int allocation_count = 0;

void print_result(const vitgen::Decoding& decoding, double score) {
  std::cout << score << ' ' << decoding.log_prob << ' ' << decoding.last_state << ' '
            << static_cast<long long>(decoding.died_at.value_or(-1));
  for (const vitgen::State state : decoding.path) std::cout << ' ' << state;
  std::cout << '\n';
}

void decode_standard_input(const vitgen::Decoder& decoder) {
  const std::size_t column_count = decoder.get_graph().column_count;
  std::vector<std::vector<double>> scores;
  std::vector<std::vector<vitgen::Symbol>> symbols;
  std::vector<vitgen::Sequence> batch;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream tokens(line);
    std::vector<double>& numbers = scores.emplace_back();
    for (std::string token; tokens >> token;)
      numbers.push_back(std::strtod(token.c_str(), nullptr));
    if (column_count == 0) {
      batch.push_back(
          vitgen::Sequence(symbols.emplace_back(numbers.begin(), numbers.end())).view_as_codes());
    } else {
      batch.emplace_back(numbers.data(), numbers.size() / column_count, column_count);
    }
  }
  const std::vector<double> log_probs = decoder.score(batch);
  const std::vector<vitgen::Decoding> decodings = decoder.decode(batch);
  std::cout.precision(17);
  for (std::size_t i = 0; i < batch.size(); ++i) print_result(decodings[i], log_probs[i]);
  for (const vitgen::Sequence& sequence : batch)
    print_result(decoder.decode(sequence), decoder.score(sequence));
}

void print_resource_usage(const vitgen::Decoder& decoder) {
  const std::vector<vitgen::Symbol> symbols(10, 1);
  const int initial_allocation_count = allocation_count;
  const bool is_possible = decoder.score(symbols) < 0;
  const int new_allocation_count = allocation_count - initial_allocation_count;
  const std::filesystem::directory_iterator threads("/proc/self/task");
  std::cout << "possible " << is_possible << ", allocations " << new_allocation_count
            << ", threads " << std::distance(threads, {}) << '\n';
}

}  // namespace

// Every form of `new` calls one of these functions, which interpose glibc's to count allocations.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void* malloc(std::size_t size) noexcept {
  __atomic_fetch_add(&allocation_count, 1, __ATOMIC_RELAXED);
  return __libc_malloc(size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  __atomic_fetch_add(&allocation_count, 1, __ATOMIC_RELAXED);
  return __libc_memalign(alignment, size);
}
}

int main(int argc, char** argv) try {
  const std::map<std::string, const vitgen::CompiledModel& (*)()> models{MODELS};
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  vitgen::Options options;
  if (arguments.size() > 2) options.isa = vitgen::parse_isa(arguments[2]);
  const vitgen::Decoder decoder{models.at(arguments.at(0))(), options};
  if (arguments.at(1) == "decode") decode_standard_input(decoder);
  if (arguments.at(1) == "costs") print_resource_usage(decoder);
  if (arguments.at(1) == "names") {
    for (const std::string_view name : decoder.names().states) std::cout << name << '\n';
  }
} catch (const vitgen::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
