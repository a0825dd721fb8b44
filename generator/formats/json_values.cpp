#include "generator/formats/json_values.hpp"

#include <cmath>
#include <limits>
#include <span>
#include <string_view>
#include <utility>

#include "generator/model/validation.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::json {
namespace {

using Type = Event::Type;

constexpr double kLogZero = -std::numeric_limits<double>::infinity();
/// The key under which jsonlite writes the row names of a data frame.
constexpr std::string_view kRowNameKey = "_row";

/// Parses the weights of one key, as either probabilities or logarithms. `null` is -infinity.
class WeightParser {
 public:
  WeightParser(Document& document, std::string key) : document_(&document), key_(std::move(key)) {}

  double operator()(const Event& event) const {
    if (event.type == Type::number && is_valid_weight(event.number) && !event.is_underflow)
      return event.number;
    if (event.type != Type::number && event.type != Type::null)
      throw_unexpected_value("a probability", event);
    if (!(event.number <= 0))
      throw InvalidValueError(std::string(event.text) + " is not a probability");
    if (!document_->probability_error)
      document_->probability_error = {event.line, quote_text(key_) + ": " + format_error(event)};
    return event.type == Type::null ? kLogZero : event.number;
  }

 private:
  static std::string format_error(const Event& event) {
    if (event.type == Type::null)
      return "expected a probability, but found null, which requires 'log_probabilities'";
    return event.is_underflow && event.text[0] != '-' ? format_underflowing_probability(event.text)
           : event.is_underflow ? quote_text(event.text) + " is not a probability"
                                : format_invalid_probability(event.number);
  }

  Document* document_;
  std::string key_;
};

std::uint32_t parse_index(const Event& event, const SizeLimit& limit) {
  const bool is_in_range = event.number >= 0 && event.number < static_cast<double>(limit.max_count);
  const std::uint32_t index = is_in_range ? static_cast<std::uint32_t>(event.number) : 0;
  if (event.type == Type::number && index == event.number) return index;
  if (is_in_range || event.number < 0) throw_unexpected_value("a 0-based index", event);
  throw InvalidValueError(limit.format_exceeded_message());
}

void require_below_limit(std::size_t count, const SizeLimit& limit) {
  if (count >= limit.max_count) throw InvalidValueError(limit.format_exceeded_message());
}

bool is_new_extent(const Axis& axis, std::uint64_t size) {
  return axis.extents.empty() || (axis.extents.size() == 1 && axis.extents[0].size != size);
}

/// Tracks the current state or symbol in one array or object whose members lie along an axis.
class AxisCursor {
 public:
  /// `description` names the array or object in error messages.
  AxisCursor(Axis& axis, std::string description)
      : axis_(&axis), description_(std::move(description)) {}

  /// Handles the event that opens or closes the array or object.
  void handle_boundary(const Event& event) {
    if (event.type == Type::close) {
      if (!is_keyed_ && is_new_extent(*axis_, count_))
        axis_->extents.push_back({description_, count_, line_});
      return;
    }
    if (!event.opens_container()) {
      throw_unexpected_value("an array, or an object keyed by name", event);
    }
    is_keyed_ = event.type == Type::object;
    count_ = 0;
    line_ = event.line;
  }

  /// Handles a key or the first event of a member. Returns true for a member.
  bool advance_to_member(const Event& event) {
    if (event.type == Type::key) {
      current = record_name_reference(*axis_, event);
      return false;
    }
    require_below_limit(count_, axis_->limit);
    if (!is_keyed_) current = count_;
    ++count_;
    return true;
  }

  [[nodiscard]] bool is_keyed() const { return is_keyed_; }
  [[nodiscard]] std::uint32_t get_member_count() const { return count_; }

  Reference current = 0;

 private:
  Axis* axis_;
  std::string description_;
  bool is_keyed_ = false;
  std::uint32_t count_ = 0;
  std::uint64_t line_ = 0;
};

/// Reads an array along `axis`, and passes each element to `handle_element`.
ValueReader create_list_reader(Axis& axis, const std::string& key,
                               const ValueReader& handle_element) {
  return [handle_element, cursor = AxisCursor(axis, quote_text(key)),
          unboxer = ScalarUnboxer(2)](const Event& event) mutable {
    if (unboxer.consume_bracket(event)) return;
    if (event.depth == 1) {
      if (event.type != Type::array && event.type != Type::close)
        throw_unexpected_value("an array", event);
      cursor.handle_boundary(event);
    } else if (cursor.advance_to_member(event)) {
      handle_element(event);
    }
  };
}

class VectorReader {
 public:
  VectorReader(std::vector<Model::Edge>& entries, Document& document, const std::string& key)
      : entries_(&entries),
        parse_weight_(document, key),
        cursor_(document.states, quote_text(key)) {}

  void operator()(const Event& event) {
    if (event.depth == 1) {
      cursor_.handle_boundary(event);
    } else if (event.depth == 2 && event.type == Type::object && !cursor_.is_keyed() &&
               cursor_.get_member_count() == 0) {
      cursor_.handle_boundary(event);  // A data frame of one row.
      has_row_ = true;
    } else if (event.depth == 2 && event.type == Type::array) {
      row_size_ = 0;
    } else if (event.depth == 2 && event.type == Type::close) {
      if (row_size_ == 0) throw_matrix_error();
      has_row_ = has_row_ || row_size_ > 1;
    } else if (event.depth == 3 && event.type == Type::key && event.text == kRowNameKey) {
      skips_row_name_ = true;
    } else if (!std::exchange(skips_row_name_, false) && cursor_.advance_to_member(event)) {
      row_size_ = event.depth == 2 ? 0 : row_size_ + 1;
      entries_->push_back({0, cursor_.current, parse_weight_(event)});
      // A nested array of several values, or the row of a data frame, must hold every value.
      if ((has_row_ || row_size_ > 1) &&
          (row_size_ != entries_->size() || (!has_row_ && cursor_.is_keyed())))
        throw_matrix_error();
    }
  }

 private:
  [[noreturn]] static void throw_matrix_error() {
    throw InvalidValueError("expected one value for each state, but found a matrix");
  }

  std::vector<Model::Edge>* entries_;
  WeightParser parse_weight_;
  AxisCursor cursor_;
  /// The number of values so far in the current nested array or object.
  std::size_t row_size_ = 0;
  bool has_row_ = false;
  bool skips_row_name_ = false;
};

template <class Entry>
class MatrixReader {
 public:
  MatrixReader(Matrix<Entry>& matrix, Document& document, Axis& columns, const SizeLimit& limit,
               const std::string& key)
      : matrix_(&matrix),
        states_(&document.states),
        limit_(limit),
        parse_weight_(document, key),
        rows_(document.states, quote_text(key)),
        row_(columns, "a row of " + quote_text(key)) {}

  void operator()(const Event& event) {
    if (event.depth == 1) {
      rows_.handle_boundary(event);
    } else if (event.depth == 2) {
      if (event.type == Type::close || rows_.advance_to_member(event)) row_.handle_boundary(event);
      first_row_entry_ = matrix_->entries.size();
    } else if (event.type == Type::key && event.text == kRowNameKey) {
      follows_row_name_key_ = true;
    } else if (!unboxer_.consume_bracket(event)) {
      handle_cell(event);
    }
  }

 private:
  void handle_cell(const Event& event) {
    if (std::exchange(follows_row_name_key_, false)) {
      if (event.type == Type::string) {
        rename_row(record_name_reference(*states_, event));
        return;
      }
      row_.advance_to_member({.type = Type::key, .line = event.line, .text = kRowNameKey});
    }
    if (!row_.advance_to_member(event)) return;
    const double weight = parse_weight_(event);
    // A keyed row stores every value, so that validation can detect a duplicate name.
    if (row_.is_keyed() || (weight != 0 && weight != kLogZero)) {
      require_below_limit(matrix_->entries.size(), limit_);
      matrix_->entries.push_back({rows_.current, row_.current, weight});
    } else if (weight == 0) {
      append_zero();
    }
  }

  void append_zero() {
    std::vector<ZeroRun>& runs = matrix_->zero_runs;
    if (runs.empty() || runs.back().row != rows_.current ||
        runs.back().first_column + runs.back().count != row_.current) {
      require_below_limit(runs.size(), limit_);
      runs.push_back({rows_.current, row_.current, 0});
    }
    ++runs.back().count;
  }

  void rename_row(Reference state) {
    rows_.current = state;
    for (auto& [row, column, weight] : std::span(matrix_->entries).subspan(first_row_entry_))
      row = state;
  }

  Matrix<Entry>* matrix_;
  Axis* states_;
  SizeLimit limit_;
  WeightParser parse_weight_;
  AxisCursor rows_;
  AxisCursor row_;
  ScalarUnboxer unboxer_{3};
  std::size_t first_row_entry_ = 0;
  bool follows_row_name_key_ = false;
};

class EdgeListReader {
 public:
  explicit EdgeListReader(Document& document)
      : edges_(&document.edges.emplace().entries),
        states_(&document.states),
        parse_weight_(document, "edges") {}

  void operator()(const Event& event) {
    if (event.depth == 1) {
      if (event.type != Type::array && event.type != Type::close)
        throw_unexpected_value("a list of [from, to, p], with one element for each edge", event);
    } else if (event.depth == 2 && event.type == Type::close) {
      if (assigned_fields_ != kAllFields) throw_field_count_error();
    } else if (event.depth == 2) {
      if (!event.opens_container()) throw_unexpected_value("a list of [from, to, p]", event);
      require_below_limit(edges_->size(), kEdgeLimit);
      edges_->emplace_back();
      field_ = assigned_fields_ = 0;
    } else if (event.type == Type::key) {
      field_ = find_field(event.text);
    } else if (!unboxer_.consume_bracket(event)) {
      assign_field(event);
    }
  }

 private:
  static constexpr unsigned kAllFields = 0b111;
  static constexpr unsigned kRowNameField = 4;

  [[noreturn]] static void throw_field_count_error() {
    throw InvalidValueError("an edge must have three values: [from, to, p]");
  }

  static unsigned find_field(std::string_view key) {
    if (key == "from") return 0;
    if (key == "to") return 1;
    if (key == "p" || key == "prob" || key == "probability") return 2;
    if (key == kRowNameKey) return kRowNameField;
    throw InvalidValueError("an edge has the key " + quote_text(key) +
                            "; expected 'from', 'to' and 'p'");
  }

  void assign_field(const Event& event) {
    if (field_ == kRowNameField && event.type == Type::string) return;
    if (field_ > 2 || (assigned_fields_ >> field_ & 1U) != 0) throw_field_count_error();
    if (field_ == 0) edges_->back().from = parse_state_reference(event);
    if (field_ == 1) edges_->back().to = parse_state_reference(event);
    if (field_ == 2) edges_->back().probability = parse_weight_(event);
    assigned_fields_ |= 1U << field_++;
  }

  [[nodiscard]] Reference parse_state_reference(const Event& event) const {
    if (event.type == Type::string) return record_name_reference(*states_, event);
    const std::uint32_t index = parse_index(event, kStateLimit);
    if (index >= states_->references.index_bound) {
      states_->references.index_bound = index + 1;
      states_->references.index_bound_line = event.line;
    }
    return index;
  }

  std::vector<Model::Edge>* edges_;
  Axis* states_;
  WeightParser parse_weight_;
  ScalarUnboxer unboxer_{3};
  /// The index in [from, to, p] of the next value, and a bit mask of the indices already read.
  unsigned field_ = 0;
  unsigned assigned_fields_ = 0;
};

}  // namespace

void throw_unexpected_value(const std::string& description, const Event& event) {
  const std::string actual = event.type == Type::string    ? "the string " + quote_text(event.text)
                             : event.type == Type::number  ? format_number(event.number)
                             : event.type == Type::array   ? "an array"
                             : event.type == Type::object  ? "an object"
                             : event.type == Type::boolean ? "true or false"
                             : event.type == Type::null    ? "null"
                                                           : "the end of the array";
  throw InvalidValueError("expected " + description + ", but found " + actual);
}

Reference record_name_reference(Axis& axis, const Event& event) {
  NameReferences& references = axis.references;
  const std::uint32_t name_index = references.index.insert_name(event.text, references.names);
  if (name_index == references.names.size()) {
    require_below_limit(references.names.size(), axis.limit);
    references.names.emplace_back(event.text);
    references.line_numbers.push_back(event.line);
  }
  return kNameReferenceBase + name_index;
}

bool ScalarUnboxer::consume_bracket(const Event& event) {
  const bool is_close = event.depth == depth_ && event.type == Type::close;
  if (event.depth == depth_ && event.type == Type::array) {
    element_count_ = 0;
    return true;
  }
  if (is_close ? element_count_ == 0 : event.depth > depth_ && ++element_count_ > 1)
    throw InvalidValueError("expected a single value, but found an array");
  return is_close;
}

ValueReader create_name_list_reader(std::vector<std::string>& names, Axis& axis,
                                    const std::string& key) {
  return create_list_reader(axis, key, [&names](const Event& event) {
    if (event.type != Type::string && (event.type != Type::number || !std::isfinite(event.number)))
      throw_unexpected_value("a name", event);
    const bool is_integer =
        std::abs(event.number) < 1e15 && event.number == std::floor(event.number);
    names.push_back(event.type == Type::string ? std::string(event.text)
                    : is_integer ? std::to_string(static_cast<std::int64_t>(event.number))
                                 : format_number(event.number));
  });
}

ValueReader create_index_list_reader(std::vector<std::uint32_t>& indices, Axis& states,
                                     const std::string& key) {
  return create_list_reader(states, key, [&indices](const Event& event) {
    indices.push_back(parse_index(event, kColumnLimit));
  });
}

ValueReader create_vector_reader(std::vector<Model::Edge>& entries, Document& document,
                                 const std::string& key) {
  return VectorReader(entries, document, key);
}

ValueReader create_transitions_reader(Document& document) {
  return MatrixReader(document.edges.emplace(), document, document.states, kEdgeLimit,
                      "transitions");
}

ValueReader create_emissions_reader(Document& document) {
  return MatrixReader(document.emissions.emplace(), document, document.symbols, kEmissionLimit,
                      "emissions");
}

ValueReader create_edge_list_reader(Document& document) { return EdgeListReader(document); }

ValueReader create_text_recorder(std::string& json_text) {
  return [&json_text, closing_brackets = std::string(),
          needs_comma = false](const Event& event) mutable {
    if (event.type == Type::close) {
      json_text += closing_brackets.back();
      closing_brackets.pop_back();
    } else if (json_text += needs_comma ? ", " : ""; event.opens_container()) {
      json_text += event.type == Type::array ? '[' : '{';
      closing_brackets += event.type == Type::array ? ']' : '}';
    } else if (event.type == Type::key || event.type == Type::string) {
      json_text += format_json_string(event.text) + (event.type == Type::key ? ": " : "");
    } else {
      json_text += event.text;
    }
    needs_comma = event.type != Type::key && !event.opens_container();
  };
}

}  // namespace vitgen::json
