#include "generator/formats/json_distribution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "generator/model/distribution_schema.hpp"
#include "runtime/core/density.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::json {
namespace {

using Type = Event::Type;

constexpr std::array<std::string_view, 2> kStringKeys{"type", "covariance_type"};
constexpr std::array<std::string_view, 7> kTensorKeys{
    "weights",      "means", "covariances", "rates", "probabilities", "complement_probabilities",
    "density_floor"};
/// The depth of the members of `emission_distribution`.
constexpr std::size_t kMemberDepth = 2;

/// Reads nested arrays of numbers. The outermost may instead be an object keyed by state name.
class TensorReader {
 public:
  TensorReader(Tensor& tensor, Axis& states) : tensor_(&tensor), states_(&states) {}

  void operator()(const Event& event) {
    const std::size_t axis = event.depth - kMemberDepth;
    if (event.type == Type::key) {
      tensor_->states.push_back(record_name_reference(*states_, event));
    } else if (event.type == Type::close) {
      close_axis(axis);
    } else if (event.type == Type::array || (event.type == Type::object && axis == 0)) {
      if (!tensor_->values.empty() && axis >= tensor_->shape.size()) throw_ragged_error();
      count_member(event);
      member_counts_.push_back(0);
      if (axis == tensor_->shape.size()) tensor_->shape.push_back(0);
    } else if (event.type == Type::number) {
      append_number(event, axis);
    } else {
      throw_unexpected_value(
          event.type == Type::object
              ? "an array; save a data frame as a matrix, with a row for each state"
              : "a number",
          event);
    }
  }

 private:
  [[noreturn]] static void throw_ragged_error() {
    throw InvalidValueError("the nested arrays are empty or differ in size");
  }

  void count_member(const Event& event) {
    if (member_counts_.empty()) {
      tensor_->line = event.line;
    } else {
      ++member_counts_.back();
    }
  }

  void close_axis(std::size_t axis) {
    std::size_t& size = tensor_->shape[axis];
    if (size == 0) size = member_counts_.back();
    if (size == 0 || size != member_counts_.back()) throw_ragged_error();
    member_counts_.pop_back();
  }

  void append_number(const Event& event, std::size_t axis) {
    if (axis != tensor_->shape.size()) throw_ragged_error();
    if (event.is_underflow)
      throw InvalidValueError(quote_text(event.text) + " is below the range of float64");
    if (tensor_->values.size() >= kParameterLimit.max_count)
      throw InvalidValueError(kParameterLimit.format_exceeded_message());
    count_member(event);
    tensor_->values.push_back(event.number);
  }

  Tensor* tensor_;
  Axis* states_;
  /// The number of members so far in each open array.
  std::vector<std::size_t> member_counts_;
};

ValueReader create_member_reader(const std::string& key, DistributionMembers& members,
                                 Axis& states) {
  if (members.strings.contains(key) || members.tensors.contains(key))
    throw InvalidValueError("duplicate key; remove one");
  if (std::ranges::contains(kTensorKeys, key)) return TensorReader(members.tensors[key], states);
  if (!std::ranges::contains(kStringKeys, key)) {
    throw InvalidValueError(fmt::format("unknown key; expected one of {}, {}",
                                        fmt::join(kStringKeys, ", "),
                                        fmt::join(kTensorKeys, ", ")));
  }
  return [&text = members.strings[key],
          unboxer = ScalarUnboxer(kMemberDepth)](const Event& event) mutable {
    if (unboxer.consume_bracket(event)) return;
    if (event.type != Type::string) throw_unexpected_value("a string", event);
    text = event.text;
  };
}

/// Axes of size 1 are optional: `means` may be a vector if there is one feature.
std::vector<std::size_t> remove_unit_axes(std::vector<std::size_t> shape) {
  std::erase(shape, 1);
  return shape;
}

/// Moves the members of an `emission_distribution` into an EmissionDistribution.
class DistributionBuilder {
 public:
  DistributionBuilder(DistributionMembers members, std::span<const std::string> state_names,
                      bool has_state_order, const ByteSource& source)
      : members_(std::move(members)),
        state_names_(state_names),
        has_state_order_(has_state_order),
        source_(source) {}

  EmissionDistribution build_distribution() {
    EmissionDistribution result;
    result.type = take_name<DistributionType>("type", kDistributionTypeNames, 1);
    if (is_gaussian(result.type) && members_.strings.contains("covariance_type"))
      result.covariance_type =
          take_name<CovarianceType>("covariance_type", kCovarianceTypeNames, 0);
    for (auto& [key, tensor] : members_.tensors) sort_by_state(key, tensor);

    const std::size_t state_count = state_names_.size();
    if (result.type == DistributionType::gaussian_mixture)
      result.component_count = infer_axis_size("weights", 1, state_count);
    result.feature_count = infer_axis_size(
        get_means_key(result.type), result.type == DistributionType::gaussian_mixture ? 2 : 1,
        state_count * result.component_count);
    if (is_gaussian(result.type)) result.covariances = require_tensor("covariances").values;
    for (const ParameterArray& array : list_parameter_arrays(result, state_count)) {
      if (array.is_optional && !members_.tensors.contains(array.key)) continue;
      if (array.is_per_state && !has_state_order_ && require_tensor(array.key).states.empty()) {
        throw_error(members_.line,
                    fmt::format("'{}' is an array, so 'states' must list the states in its order",
                                array.key));
      }
      result.*array.values = take_values(array.key, array.shape, result);
    }
    if (members_.tensors.contains("density_floor"))
      result.density_floor = take_values("density_floor", {}, result).front();
    reject_remaining_keys(members_.strings, result.type);
    reject_remaining_keys(members_.tensors, result.type);
    return result;
  }

 private:
  [[noreturn]] void throw_error(std::uint64_t line, const std::string& message) const {
    source_.throw_error_at_line(line, "'emission_distribution': " + message);
  }

  /// Removes the string `key`, and returns its index in `names`, from `first_index` on.
  template <class Enum>
  Enum take_name(const std::string& key, std::span<const std::string_view> names,
                 std::size_t first_index) {
    const auto node = members_.strings.extract(key);
    const auto valid_names = names.subspan(first_index);
    const auto found = node ? std::ranges::find(valid_names, node.mapped()) : valid_names.end();
    if (found == valid_names.end()) {
      throw_error(members_.line, fmt::format("'{}' is {}; expected one of {}", key,
                                             node ? quote_text(node.mapped()) : "missing",
                                             fmt::join(valid_names, ", ")));
    }
    return static_cast<Enum>(first_index + (found - valid_names.begin()));
  }

  Tensor& require_tensor(std::string_view key) {
    const auto found = members_.tensors.find(key);
    if (found == members_.tensors.end())
      throw_error(members_.line, fmt::format("'{}' is missing", key));
    return found->second;
  }

  /// Returns the size of the last axis of `key`, which follows `outer_axis_count` axes with
  /// `row_count` elements in all. If axes are omitted, the number of values determines it.
  std::uint32_t infer_axis_size(std::string_view key, std::size_t outer_axis_count,
                                std::size_t row_count) {
    const Tensor& tensor = require_tensor(key);
    const std::size_t size = tensor.shape.size() > outer_axis_count
                                 ? tensor.shape[outer_axis_count]
                                 : tensor.values.size() / std::max<std::size_t>(row_count, 1);
    return static_cast<std::uint32_t>(std::max<std::size_t>(size, 1));
  }

  /// Orders the members of a tensor that is keyed by state name as the states are ordered.
  void sort_by_state(std::string_view key, Tensor& tensor) const {
    if (tensor.states.empty()) return;
    std::vector<std::size_t> member_counts(state_names_.size());
    for (const Reference state : tensor.states) ++member_counts[state];
    for (std::size_t state = 0; state < state_names_.size(); ++state) {
      if (member_counts[state] == 1) continue;
      throw_error(tensor.line, fmt::format("'{}' has {} entries for state {}; expected 1", key,
                                           member_counts[state], quote_text(state_names_[state])));
    }
    const std::size_t row_size = tensor.values.size() / tensor.states.size();
    std::vector<double> values(tensor.values.size());
    for (std::size_t row = 0; row < tensor.states.size(); ++row)
      std::copy_n(&tensor.values[row * row_size], row_size, &values[tensor.states[row] * row_size]);
    tensor.values = std::move(values);
  }

  std::vector<double> take_values(std::string_view key, const std::vector<std::size_t>& shape,
                                  const EmissionDistribution& distribution) {
    Tensor tensor = std::move(require_tensor(key));
    members_.tensors.erase(std::string(key));
    if (remove_unit_axes(tensor.shape) == remove_unit_axes(shape)) return std::move(tensor.values);
    const std::string covariance_hint =
        fmt::format(" and the 'covariance_type' {}", get_name(distribution.covariance_type));
    throw_error(tensor.line,
                fmt::format("'{}' has shape {}; expected {} for {} states{}", key,
                            format_shape(tensor.shape), format_shape(shape), state_names_.size(),
                            key == "covariances" ? covariance_hint : ""));
  }

  void reject_remaining_keys(const auto& members, DistributionType type) const {
    if (members.empty()) return;
    throw_error(members_.line, fmt::format("'{}' does not apply to the type {}",
                                           members.begin()->first, get_name(type)));
  }

  DistributionMembers members_;
  std::span<const std::string> state_names_;
  bool has_state_order_;
  const ByteSource& source_;
};

/// Writes nested arrays, with one line per element of the first axis unless it is the only one.
void write_tensor(std::span<const double> values, std::span<const std::size_t> shape,
                  const TextSink& sink) {
  const std::size_t rank = shape.size();
  std::string text = rank == 1 ? "[" : "[\n      " + std::string(rank - 1, '[');
  for (std::size_t index = 1; index <= values.size(); ++index) {
    text += format_number(values[index - 1]);
    std::size_t closed_count = 0;
    for (std::size_t rest = index;
         closed_count + 1 < rank && rest % shape[rank - 1 - closed_count] == 0;)
      rest /= shape[rank - 1 - closed_count++];
    text.append(closed_count, ']');
    if (index == values.size()) break;
    const bool ends_line = rank > 1 && closed_count + 1 == rank;
    text.append(ends_line ? ",\n      " : ", ").append(closed_count, '[');
    if (ends_line) sink(std::exchange(text, {}));
  }
  sink(text + (rank == 1 ? "]" : "\n    ]"));
}

}  // namespace

ValueReader create_distribution_reader(DistributionMembers& members, Axis& states) {
  return [&members, &states, key = std::string(),
          read_member = ValueReader()](const Event& event) mutable {
    if (event.depth < kMemberDepth) {
      if (event.type == Type::object) members.line = event.line;
      if (event.type != Type::object && event.type != Type::close)
        throw_unexpected_value("an object with a 'type'", event);
      return;
    }
    try {
      if (event.depth > kMemberDepth || event.type == Type::close) {
        read_member(event);
      } else if (event.type == Type::key) {
        key = event.text;
      } else if (event.type != Type::null) {
        read_member = create_member_reader(key, members, states);
        read_member(event);
      }
    } catch (const InvalidValueError& error) {
      throw InvalidValueError(quote_text(key) + ": " + error.what());
    }
  };
}

EmissionDistribution create_distribution(DistributionMembers members,
                                         std::span<const std::string> state_names,
                                         bool has_state_order, const ByteSource& source) {
  return DistributionBuilder(std::move(members), state_names, has_state_order, source)
      .build_distribution();
}

void write_distribution(const EmissionDistribution& distribution, std::size_t state_count,
                        const TextSink& sink) {
  sink(fmt::format("{{\n    \"type\": \"{}\"", get_name(distribution.type)));
  if (is_gaussian(distribution.type))
    sink(fmt::format(",\n    \"covariance_type\": \"{}\"", get_name(distribution.covariance_type)));
  for (const ParameterArray& array : list_parameter_arrays(distribution, state_count)) {
    if ((distribution.*array.values).empty()) continue;
    sink(fmt::format(",\n    \"{}\": ", array.key));
    write_tensor(distribution.*array.values, array.shape, sink);
  }
  if (distribution.density_floor != 0)
    sink(",\n    \"density_floor\": " + format_number(distribution.density_floor));
  sink("\n  }");
}

}  // namespace vitgen::json
