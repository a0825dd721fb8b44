#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// The size in bases of each named sequence.
using ChromosomeSizes = std::map<std::string, std::uint64_t, std::less<>>;

/// Reads a name and a size from each line, as in UCSC's `chrom.sizes`. Further columns, such as
/// those of a FASTA index (`.fai`), are ignored.
ChromosomeSizes read_chromosome_sizes(ByteSource source);

}  // namespace vitgen
