#include "generator/emit/naming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "runtime/io/file_name.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

// Each word is delimited by a space on both sides, as contains_word requires.
constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq"
    // Not keywords, but macros of build systems and namespaces that conflict at every depth.
    " NDEBUG i386 std vitgen ";

/// Global names that no header declares: the entry point, and CUDA's device functions.
constexpr std::string_view kOtherGlobalNames = " main max min norm rsqrt saturate ";

#include "generator/emit/reserved_names.inc"

bool contains_word(std::span<const std::string_view> lines, std::string_view word) {
  const std::string delimited_word = fmt::format(" {} ", word);
  return std::ranges::any_of(lines,
                             [&](std::string_view line) { return line.contains(delimited_word); });
}

/// Whether `word` belongs to the compiler, to CUDA or to vitgen by its spelling.
bool has_reserved_spelling(std::string_view word) {
  const auto is_upper = [&](std::size_t index) {
    return index < word.size() && word[index] >= 'A' && word[index] <= 'Z';
  };
  return word.contains("__") || (word.starts_with('_') && is_upper(1)) ||
         (word.starts_with("cuda") && is_upper(4)) || word.starts_with("CUDA_") ||
         word.starts_with("CUDART_") || word.starts_with("VITGEN_");
}

bool is_identifier_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         is_digit(character) || character == '_';
}

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word.front()) &&
         std::ranges::all_of(word, is_identifier_character) && !has_reserved_spelling(word) &&
         !contains_word({&kKeywords, 1}, word) && !contains_word(kMacroNames, word);
}

bool is_valid_namespace(std::string_view text) {
  const std::string_view outermost_name = text.substr(0, text.find("::"));
  if (outermost_name.starts_with('_') || contains_word(kGlobalNames, outermost_name) ||
      contains_word({&kOtherGlobalNames, 1}, outermost_name))
    return false;
  for (auto end = text.find("::"); end != std::string_view::npos; end = text.find("::")) {
    if (!is_identifier(text.substr(0, end))) return false;
    text.remove_prefix(end + 2);
  }
  return is_identifier(text);
}

std::string derive_identifier(std::string_view text) {
  std::string word;
  for (const char character : text) {
    if (is_identifier_character(character) && character != '_') {
      word += character;
    } else if (!word.empty() && word.back() != '_') {
      word += '_';
    }
  }
  if (word.ends_with('_')) word.pop_back();
  if (word.empty()) return "model";
  return is_valid_namespace(word) ? word : "model_" + word;
}

}  // namespace

OutputNames make_output_names(std::string_view model_path, std::string name,
                              std::string name_space) {
  if (name.empty()) {
    std::filesystem::path path(model_path);
    if (has_compression_extension(path.native())) path.replace_extension();
    name = derive_identifier(path.stem().string());
  }
  const auto is_file_name_character = [](char character) {
    return is_identifier_character(character) || character == '-' || character == '+' ||
           character == '.';
  };
  if (!std::ranges::all_of(name, is_file_name_character)) {
    throw Error("'" + name +
                "' is not a valid name for generated files; use letters, digits and _ - + .");
  }
  if (name_space.empty()) name_space = derive_identifier(name);
  if (!is_valid_namespace(name_space)) {
    throw Error("'" + name_space + "' is not a valid namespace; expected C++ identifiers " +
                "that are not keywords, macros or library names, separated by ::");
  }
  return {std::move(name), std::move(name_space)};
}

}  // namespace vitgen
