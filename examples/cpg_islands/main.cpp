// Reads FASTA on standard input and writes its CpG islands as BED. Each record is decoded as a
// stream, so memory use does not depend on its length.
//
// The transition probabilities within and outside islands are from Durbin, Eddy, Krogh and
// Mitchison, "Biological Sequence Analysis" (1998). Those between the two give a mean island length
// of 500 bases. A ninth state emits only N, so that assembly gaps are neither island nor sea.
#include <cstddef>
#include <iostream>
#include <span>
#include <string>

#include "cpg.hpp"

namespace {

/// Decodes standard input up to the next FASTA header and prints the islands of record `name`.
void find_islands(const vitgen::Decoder& decoder, const std::string& name) {
  std::size_t position = 0;
  std::size_t start = 0;
  const auto advance_position = [&](bool in_island) {
    if (!in_island && start < position)
      std::cout << name << '\t' << start << '\t' << position << '\n';
    ++position;
    if (!in_island) start = position;
  };
  vitgen::Stream stream = decoder.stream({.sink = [&](std::span<const vitgen::State> states) {
    for (const vitgen::State state : states)
      advance_position(decoder.names().labels[state] == "island");
  }});
  for (std::string line; std::cin.peek() != '>' && std::getline(std::cin, line);) {
    stream.push(decoder.encode(line));
  }
  stream.finish();
  advance_position(false);
}

}  // namespace

int main() try {
  std::ios::sync_with_stdio(false);
  const vitgen::Decoder decoder{cpg::model()};
  for (std::string header; std::getline(std::cin, header);) {
    if (!header.starts_with('>')) throw vitgen::Error("FASTA must start with '>'");
    find_islands(decoder, header.substr(1, header.find_first_of(" \t\r") - 1));
  }
} catch (const vitgen::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
