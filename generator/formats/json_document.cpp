#include "generator/formats/json_document.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "generator/formats/json_distribution.hpp"
#include "generator/formats/json_values.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::json {
namespace {

using Type = Event::Type;

/// A writer adds this key whenever a reader that ignores unknown keys would misread the file.
constexpr std::string_view kFormatKey = "vitgen_format";
constexpr double kMaxFormat = 2;

/// The keys of format 1.
constexpr std::array<std::string_view, 9> kModelKeys{"states",      "alphabet", "start",
                                                     "transitions", "edges",    "emissions",
                                                     "end",         "labels",   "score_column"};
constexpr std::array<std::string_view, 3> kFormatTwoKeys{"emission_distribution", "features",
                                                         "log_probabilities"};
/// Keys that format 2 reserves. Ignoring one would give wrong results.
constexpr std::array<std::string_view, 3> kReservedKeys{"silent_states", "emission_order",
                                                        "transition_column"};
/// Keys that Model::metadata keeps, as it does those that start with `_` or `$`.
constexpr std::array<std::string_view, 7> kMetadataKeys{
    "name", "description", "comment", "source", "version", "license", "metadata"};

/// Returns the model key that `key` probably misspells, as "Emission" and "end_probs" do.
std::optional<std::string_view> suggest_key(std::string key) {
  std::ranges::transform(key, key.begin(), to_lower);
  if (key.starts_with("emission") && key.contains("distribution")) return "emission_distribution";
  for (const std::string_view known_key : kModelKeys) {
    const std::string_view stem =
        known_key.substr(0, known_key.size() - (known_key.ends_with('s') ? 1 : 0));
    if (!key.starts_with(stem)) continue;
    const std::string_view suffix = std::string_view(key).substr(stem.size());
    if (suffix.size() <= 1 || suffix.find("prob") <= 2 || suffix.find("mat") <= 2) return known_key;
  }
  return std::nullopt;
}

bool is_metadata_key(std::string_view key) {
  return std::ranges::contains(kMetadataKeys, key) || key.find_first_of("_$") == 0;
}

/// Passes a top-level scalar to `handle_scalar`.
ValueReader create_scalar_reader(const ValueReader& handle_scalar) {
  return [handle_scalar, unboxer = ScalarUnboxer(1)](const Event& event) mutable {
    if (!unboxer.consume_bracket(event)) handle_scalar(event);
  };
}

void check_format_version(const Event& event) {
  if (event.type != Type::number) throw_unexpected_value("1 or 2", event);
  if (event.number != 1 && event.number != kMaxFormat)
    throw InvalidValueError("this version of vitgen supports formats 1 and 2; upgrade vitgen");
}

class DocumentReader {
 public:
  DocumentReader(ByteSource& source, const WarningHandler& warn) : source_(source), warn_(warn) {}

  void handle_event(const Event& event) {
    if (event.depth == 0) {
      if (event.type == Type::object || event.type == Type::close) return;
      source_.throw_error_at_line(event.line,
                                  "a model must be a JSON object with keys such as \"start\"");
    }
    try {
      if (event.depth > 1 || event.type == Type::close) {
        reader_(event);
      } else if (event.type == Type::key) {
        key_ = event.text;
      } else if (event.type != Type::null || is_metadata_key(key_)) {
        reader_ = select_value_reader();
        reader_(event);
      }
    } catch (const InvalidValueError& error) {
      source_.throw_error_at_line(event.line, quote_text(key_) + ": " + error.what());
    }
  }

  Document document;

 private:
  ValueReader select_value_reader() {
    const bool is_format_two_key = std::ranges::contains(kFormatTwoKeys, key_);
    if (!is_format_two_key && !std::ranges::contains(kModelKeys, key_))
      return create_non_model_key_reader();
    if (!seen_keys_.insert(key_).second) throw InvalidValueError("duplicate key; remove one");
    if (is_format_two_key) return select_format_two_reader();
    Axis& states = document.states;
    Axis& symbols = document.symbols;
    if (key_ == "states") return create_name_list_reader(states.names.emplace(), states, key_);
    if (key_ == "alphabet") return create_name_list_reader(symbols.names.emplace(), symbols, key_);
    if (key_ == "labels") return create_name_list_reader(document.labels, states, key_);
    if (key_ == "score_column")
      return create_index_list_reader(document.score_column, states, key_);
    if (key_ == "start") return create_vector_reader(document.start.emplace(), document, key_);
    if (key_ == "end") return create_vector_reader(document.end.emplace(), document, key_);
    if (key_ == "emissions") return create_emissions_reader(document);
    if (document.edges)
      throw InvalidValueError("specify either 'transitions' or 'edges', not both");
    return key_ == "edges" ? create_edge_list_reader(document)
                           : create_transitions_reader(document);
  }

  ValueReader select_format_two_reader() {
    if (key_ == "emission_distribution")
      return create_distribution_reader(document.distribution.emplace(), document.states);
    if (key_ == "log_probabilities") {
      return create_scalar_reader([this](const Event& event) {
        if (event.type != Type::boolean) throw_unexpected_value("true or false", event);
        document.log_probabilities = event.text == "true";
      });
    }
    Axis& features = document.features;
    return [this, read_names = create_name_list_reader(features.names.emplace(), features, key_)](
               const Event& event) {
      try {
        if (event.depth == 1 && event.type == Type::string) {
          document.features.names->emplace_back(event.text);  // jsonlite unboxes a single name.
        } else if (!document.features_error) {
          read_names(event);
        }
      } catch (const InvalidValueError& error) {
        document.features_error = {event.line, std::string("'features': ") + error.what()};
      }
    };
  }

  ValueReader create_non_model_key_reader() {
    if (key_ == kFormatKey) return create_scalar_reader(check_format_version);
    if (is_metadata_key(key_))
      return create_text_recorder(document.metadata.emplace_back(key_, "").second);
    if (std::ranges::contains(kReservedKeys, key_)) {
      return [](const Event& event) {
        const bool is_default = event.type == Type::array || event.type == Type::close ||
                                (event.depth == 1 && event.text == "0");
        if (!is_default) throw InvalidValueError("this key is not supported yet");
      };
    }
    if (key_ == "HMMModel")
      throw InvalidValueError("Mahout 0.4's JSON is not supported; save a binary model");
    if (const auto suggestion = suggest_key(key_))
      throw InvalidValueError("unknown key; expected " + quote_text(*suggestion));
    constexpr int kMaxWarningCount = 5;
    if (++unknown_key_count_ <= kMaxWarningCount)
      warn_("the unknown key " + quote_text(key_) + " is ignored");
    return [](const Event&) {};
  }

  ByteSource& source_;
  const WarningHandler& warn_;
  std::string key_;
  ValueReader reader_;
  std::set<std::string> seen_keys_;
  std::int64_t unknown_key_count_ = 0;
};

}  // namespace

Document read_document(ByteSource& source, const WarningHandler& warn) {
  DocumentReader reader(source, warn);
  for_each_event(source, [&reader](const Event& event) { reader.handle_event(event); });
  return std::move(reader.document);
}

}  // namespace vitgen::json
