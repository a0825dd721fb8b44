#include "generator/specialize/clang/listing.hpp"

#include <llvm/ADT/StringExtras.h>

#include <utility>

namespace vitgen::partial {
namespace {

bool is_identifier_character(char character) {
  return llvm::isAlnum(character) || character == '_';
}

}  // namespace

bool references_variable(std::string_view code, std::string_view name, std::size_t start_offset) {
  for (auto position = code.find(name, start_offset); position != std::string_view::npos;
       position = code.find(name, position + 1)) {
    const std::string_view before = code.substr(0, position);
    const std::string_view after = code.substr(position + name.size());
    const bool is_substring = (!before.empty() && is_identifier_character(before.back())) ||
                              (!after.empty() && is_identifier_character(after.front()));
    const bool is_member =
        before.ends_with('.') || before.ends_with("->") || before.ends_with("::");
    if (!is_substring && !is_member) return true;
  }
  return false;
}

void Listing::add_structural_line(std::string line) { lines_.push_back(std::move(line)); }

void Listing::add_statement(std::string line) {
  add_structural_line(std::move(line));
  ++statement_count_;
  ++cumulative_statement_count_;
}

void Listing::add_variable(std::string line, std::string name, VariableKind kind, bool is_pure) {
  variables_.push_back({lines_.size(), std::move(name), kind, is_pure});
  add_statement(std::move(line));
}

Listing::Checkpoint Listing::open_scope() {
  lines_.emplace_back();
  return {lines_.size() - 1, variables_.size(), statement_count_};
}

void Listing::close_scope(const Checkpoint& scope, bool has_braces) {
  bool has_declaration = false;
  // Iterate in reverse, because removing one variable may leave an earlier one unused.
  for (; variables_.size() > scope.variable_count; variables_.pop_back()) {
    has_declaration = prune_declaration(variables_.back()) || has_declaration;
  }
  if (has_declaration && !has_braces) {
    lines_[scope.line_count] = "{";
    lines_.emplace_back("}");
  }
}

void Listing::discard_scope(const Checkpoint& scope) {
  lines_.resize(scope.line_count);
  variables_.resize(scope.variable_count);
  statement_count_ = scope.statement_count;
}

bool Listing::prune_declaration(const Variable& variable) {
  bool is_written = false;
  for (std::size_t line_index = variable.line_index + 1; line_index < lines_.size(); ++line_index) {
    // A statement that starts with the name of a value variable is an assignment, not a read.
    if (references_variable(lines_[line_index], variable.name,
                            variable.kind == VariableKind::value ? 1 : 0))
      return true;
    is_written = is_written || references_variable(lines_[line_index], variable.name);
  }
  std::string& declaration = lines_[variable.line_index];
  declaration = variable.is_pure && !is_written ? "" : "[[maybe_unused]] " + declaration;
  return !declaration.empty();
}

std::string Listing::get_text() const {
  std::string text;
  for (const std::string& line : lines_) {
    if (!line.empty()) text.append(line).append("\n");
  }
  return text;
}

}  // namespace vitgen::partial
