#pragma once

#include <functional>
#include <string>

#include "generator/model/model.hpp"
#include "runtime/io/byte_source.hpp"

namespace vitgen {

/// Receives a one-line warning about input that is valid but may be a mistake.
using WarningHandler = std::function<void(const std::string&)>;

/// Reads a JSON, `.chmm`, ChromHMM or Mahout model, optionally gzipped, detecting the format from
/// the first bytes. Invalid input throws an Error with the file name and, if known, the line
/// number.
Model read_model(const std::string& path, const WarningHandler& warn = {});
Model read_model(ByteSource& source, const WarningHandler& warn = {});

/// Returns whether `source` contains HMMER profiles, which a Model cannot represent. It consumes
/// only a UTF-8 byte-order mark.
bool is_profile_file(ByteSource& source);

}  // namespace vitgen
