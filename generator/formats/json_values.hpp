// Readers for each type of value in a JSON model. A reader consumes the events of one value.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "generator/formats/json_document.hpp"
#include "generator/formats/json_events.hpp"

namespace vitgen::json {

using ValueReader = std::function<void(const Event&)>;

/// Thrown by a ValueReader. The caller adds the file name, line number and key.
struct InvalidValueError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws an InvalidValueError that says that `description` was expected instead of `event`.
[[noreturn]] void throw_unexpected_value(const std::string& description, const Event& event);

/// Returns the reference for the name in `event`, which is a key or a string.
Reference record_name_reference(Axis& axis, const Event& event);

/// Removes the brackets of a one-element array that stands for a scalar, as R's jsonlite writes
/// every scalar by default.
class ScalarUnboxer {
 public:
  /// `depth` is that of the scalars.
  explicit ScalarUnboxer(std::size_t depth) : depth_(depth) {}

  /// Returns true if `event` is such a bracket, which the caller must then ignore.
  bool consume_bracket(const Event& event);

 private:
  std::size_t depth_;
  std::size_t element_count_ = 0;
};

/// Reads an array with one name per element of `axis`.
ValueReader create_name_list_reader(std::vector<std::string>& names, Axis& axis,
                                    const std::string& key);

/// Reads an array with one 0-based index per state.
ValueReader create_index_list_reader(std::vector<std::uint32_t>& indices, Axis& states,
                                     const std::string& key);

/// Reads one weight per state: an array, an object keyed by name, or a matrix of one row or column.
ValueReader create_vector_reader(std::vector<Model::Edge>& entries, Document& document,
                                 const std::string& key);

/// Read one row per state, from an array or an object keyed by name.
ValueReader create_transitions_reader(Document& document);
ValueReader create_emissions_reader(Document& document);

/// Reads an array of [from, to, p] triples, or of objects with those keys.
ValueReader create_edge_list_reader(Document& document);

/// Appends any value to `json_text`, without its comments and line breaks.
ValueReader create_text_recorder(std::string& json_text);

}  // namespace vitgen::json
