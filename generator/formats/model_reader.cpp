#include "generator/formats/model_reader.hpp"

#include <utility>

#include "generator/formats/model_parsers.hpp"
#include "generator/model/validation.hpp"
#include "generator/model/warnings.hpp"
#include "runtime/io/file_name.hpp"
#include "runtime/io/foreign_formats.hpp"
#include "runtime/io/readers.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

Model parse_detected_format(ByteSource& source, const WarningHandler& warn) {
  // A Mahout file starts with a big-endian 32-bit word in which only the low four bits are used.
  if (source.peek_bytes(3).starts_with(std::string_view("\0\0\0", 3))) return parse_mahout(source);
  if (is_profile_file(source)) {
    source.throw_error_at_line(
        0,
        "this is a HMMER profile, whose scores depend on each sequence's length, so "
        "a plain HMM cannot represent it; use vitgen search");
  }
  reject_foreign_format(source, ExpectedContent::model);
  if (!source.skip_whitespace())
    source.throw_error_at_line(0, "the file is empty; expected a model");
  const std::string extension = get_file_extension(source.get_name());
  const std::string_view text = source.peek_bytes(64);
  if (text[0] == '>' || text[0] == '@' || text.starts_with(kNpyMagic) || extension == ".ess") {
    source.throw_error_at_line(
        0, "the file contains sequences, not a model; pass the model first, then the input");
  }
  const bool starts_with_comment = text.starts_with("//") || text.starts_with("/*");
  if (text[0] == '{' || text[0] == '[' || starts_with_comment || extension == ".json")
    return parse_json(source, warn);
  if (has_chromhmm_header(text)) return parse_chromhmm(source);
  if (is_digit(text[0]) || extension == ".chmm") return parse_chmm(source, warn);
  source.throw_error("expected a JSON, .chmm, ChromHMM or Mahout model, but found " +
                     quote_text(text.substr(0, find_line_end(text))));
}

}  // namespace

bool is_profile_file(ByteSource& source) {
  source.check_text_encoding();
  std::string_view text = source.peek_bytes(ByteSource::kBufferCapacity);
  while (!text.empty() && (is_space(text[0]) || text[0] == '#')) {
    text.remove_prefix(text[0] == '#' ? find_line_end(text) : 1);
  }
  return text.starts_with("HMMER");
}

Model read_model(ByteSource& source, const WarningHandler& warn) {
  // Defer warnings until validation succeeds, so that an invalid file produces only one message.
  std::vector<std::string> warnings;
  Model model =
      parse_detected_format(source, [&](const std::string& text) { warnings.push_back(text); });
  try {
    model = validate_model(std::move(model));
  } catch (const Error& error) {
    source.throw_error_at_line(0, error.what());
  }
  if (!warn) return model;
  warnings.append_range(collect_model_warnings(model));
  for (const std::string& text : warnings) warn(source.get_name() + ": " + text);
  return model;
}

Model read_model(const std::string& path, const WarningHandler& warn) {
  ByteSource source = ByteSource::open_file(path);
  return read_model(source, warn);
}

}  // namespace vitgen
