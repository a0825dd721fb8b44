// Caches parsed models, because parsing a large model takes longer than a short decoding job.
#pragma once

#include <string>

#include "generator/engines/engine.hpp"
#include "generator/formats/model_reader.hpp"

namespace vitgen {

/// Equivalent to `prepare_model(read_model(path, warn), use_float64)`. From its second use on, a
/// large file is cached by content hash, with its warnings and the plans later built for it.
PreparedModel load_cached_model(const std::string& path, bool use_float64,
                                const WarningHandler& warn);

}  // namespace vitgen
