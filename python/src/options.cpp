#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/string.h>

#include <array>
#include <chrono>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "generator/engines/option_names.hpp"
#include "python/src/bindings.hpp"
#include "python/src/decoder_binding.hpp"

namespace vitgen::python {
namespace {

namespace nb = nanobind;

/// Throws if a Python signal handler raised. Checks at most every 100 ms, because acquiring the GIL
/// can block until another thread's time slice ends.
void check_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point next_check_time;
  if (Clock::now() < next_check_time) return;
  const nb::gil_scoped_acquire gil_acquire;
  next_check_time = Clock::now() + std::chrono::milliseconds(100);
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

template <class NamedValues>
auto parse_choice(std::string_view key, nb::handle argument, NamedValues named_values) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : named_values) {
    if (name == nb::str(argument).c_str()) return value;
    names.push_back(name);
  }
  throw Error(fmt::format("invalid {} {}; expected one of {}", key, nb::repr(argument).c_str(),
                          fmt::join(names, ", ")));
}

template <class Integer>
Integer parse_integer_in_range(std::string_view key, nb::handle argument, Integer min_value,
                               Integer max_value) {
  Integer value = 0;
  if (!nb::try_cast(argument, value) || value < min_value || value > max_value) {
    throw Error(fmt::format("{} is {}; expected an integer from {} to {}", key,
                            nb::repr(argument).c_str(), min_value, max_value));
  }
  return value;
}

void set_option(EngineOptions& options, const std::string& key, nb::handle value) {
  if (key == "engine") {
    // The wheel is built without GraphBLAS.
    const auto is_available = [](const auto& named_value) {
      return named_value.second != Engine::graphblas;
    };
    options.engine = parse_choice(key, value, kEngineNames | std::views::filter(is_available));
  } else if (key == "kernel") {
    options.kernel = parse_choice(key, value, kKernelNames);
  } else if (key == "precision") {
    options.use_float64 = parse_choice(key, value, kPrecisionNames);
  } else if (key == "level") {
    options.level = parse_integer_in_range(key, value, 0, kMaxLevelOption);
  } else if (key == "threads") {
    options.runtime.threads = parse_integer_in_range(key, value, 1, kMaxThreadsOption);
  } else if (key == "memory") {
    options.runtime.memory = parse_integer_in_range(key, value, kMinMemoryOption, kMaxMemoryOption);
  } else if (key == "isa") {
    options.runtime.isa = parse_isa(nb::str(value).c_str());
  } else {
    throw nb::type_error(fmt::format("unexpected keyword argument '{}'", key).c_str());
  }
}

constexpr auto kIntegerReadingNames =
    std::to_array<EnumName<IntegerReading>>({{"auto", IntegerReading::automatic},
                                             {"index", IntegerReading::index},
                                             {"value", IntegerReading::value}});
constexpr auto kSplitNames = std::to_array<EnumName<Split>>(
    {{"auto", Split::automatic}, {"fields", Split::fields}, {"characters", Split::characters}});
constexpr auto kBooleanNames = std::to_array<EnumName<bool>>({{"False", false}, {"True", true}});

}  // namespace

InputArguments extract_input_arguments(const nb::dict& options) {
  const auto extract_choice = [&](const char* key, const auto& named_values) {
    const nb::object value = options.attr("pop")(key, nb::none());
    return value.is_none() ? named_values[0].second : parse_choice(key, value, named_values);
  };
  InputArguments result;
  result.options.syntax = OptionSyntax::python;
  result.options.integers = extract_choice("integers", kIntegerReadingNames);
  result.options.split = extract_choice("split", kSplitNames);
  result.options.drops_gaps = extract_choice("drop_gaps", kBooleanNames);
  if (const nb::object value = options.attr("pop")("unknown", nb::none()); !value.is_none())
    result.unknown = nb::cast<std::string>(value);
  return result;
}

EngineOptions parse_engine_options(const nb::dict& options) {
  EngineOptions result;
  result.runtime.cancellation_callback = check_signals;
  for (const auto& [key, value] : options) {
    if (!value.is_none()) set_option(result, nb::cast<std::string>(key), value);
  }
  return result;
}

}  // namespace vitgen::python
