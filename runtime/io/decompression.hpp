#pragma once

#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// Creates a producer of the decompressed bytes of `compressed_source`, which must outlive it. The
/// producer reads concatenated streams, and throws Error for truncated or corrupt input.
using DecompressorFactory = ByteSource::Producer (*)(ByteSource& compressed_source);

/// Returns the factory for gzip, zstd, xz or bzip2 if `source` starts with that format's signature,
/// and null otherwise. Consumes nothing.
DecompressorFactory find_decompressor_factory(ByteSource& source);

}  // namespace vitgen
