// Declarations of commands and options. Only program.cpp includes CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/support/text.hpp"

namespace vitgen::cli {

/// An invalid command line. The program exits with status 2 for this, and with 1 for Error.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Option {
  enum class Arity : std::uint8_t { none, one, multiple };

  /// Comma-separated option names ("-o,--output"), or a positional argument's name without dashes.
  std::string names;
  /// The placeholder for the value in --help.
  std::string value_name;
  std::string help;
  /// Called once per value. An exception that it throws is reported as a usage error.
  std::function<void(const std::string&)> value_callback;
  Arity arity = Arity::one;
  bool required = false;
};

/// A subcommand. Its options write to variables that `handler` owns, usually through a shared_ptr.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options{};
  std::function<void()> handler{};
};

/// Parses `text` into a string or a number, independently of the locale.
template <class T>
void parse_value(const std::string& text, T& target) {
  if constexpr (std::is_arithmetic_v<T>) {
    const std::optional<T> number = parse_number<T>(text);
    if (!number) {
      throw UsageError("'" + text + "' is not " +
                       (std::is_integral_v<T> ? "an integer in the supported range" : "a number"));
    }
    target = *number;
  } else {
    target = text;
  }
}
template <class T>
void parse_value(const std::string& text, std::optional<T>& target) {
  parse_value(text, target.emplace());
}
template <class T>
void parse_value(const std::string& text, std::vector<T>& target) {
  parse_value(text, target.emplace_back());
}

/// An option that sets a string, a number, or an optional or vector of either.
template <class T>
Option make_option(std::string names, std::string value_name, T& target, std::string help) {
  constexpr bool kIsMultiValued = requires { target.emplace_back(); };
  return {std::move(names), std::move(value_name), std::move(help),
          [&target](const std::string& text) { parse_value(text, target); },
          kIsMultiValued ? Option::Arity::multiple : Option::Arity::one};
}

inline Option make_required(Option declaration) {
  declaration.required = true;
  return declaration;
}

/// A required positional argument.
template <class T>
Option make_positional_argument(std::string name, T& target, std::string help) {
  return make_required(make_option(std::move(name), "", target, std::move(help)));
}

inline Option make_flag(std::string names, bool& target, std::string help) {
  return {std::move(names), "", std::move(help), [&target](const std::string&) { target = true; },
          Option::Arity::none};
}

/// An option whose value must be one of the keywords in `choices`.
template <class T>
Option make_choice_option(std::string names, T& target,
                          std::vector<std::pair<std::string, std::type_identity_t<T>>> choices,
                          std::string help) {
  std::string choice_list;
  for (const auto& named_value : choices)
    choice_list += (choice_list.empty() ? "" : "|") + named_value.first;
  return {std::move(names), choice_list, std::move(help),
          [&target, choices = std::move(choices), choice_list](const std::string& text) {
            for (const auto& [keyword, value] : choices) {
              if (keyword != text) continue;
              target = value;
              return;
            }
            throw UsageError("'" + text + "' is not one of " + choice_list);
          }};
}

}  // namespace vitgen::cli
