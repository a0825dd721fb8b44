#pragma once

#include <functional>
#include <string_view>

#include "generator/formats/model_reader.hpp"
#include "generator/model/model.hpp"

namespace vitgen {

/// Receives the text of a file incrementally.
using TextSink = std::function<void(std::string_view)>;

/// Writes `model` so that read_model reproduces it bit for bit. The file is format 1 unless the
/// model needs a key of format 2.
void write_json(const Model& model, const TextSink& sink);

/// Like write_json, but omits names, labels and metadata, with a warning. Throws Error, before
/// writing anything, if the conversion would change the model's results.
void write_chmm(const Model& model, const TextSink& sink, const WarningHandler& warn = {});

}  // namespace vitgen
