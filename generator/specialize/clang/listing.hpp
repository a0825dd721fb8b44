#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vitgen::partial {

/// Accumulates residual code line by line. It removes the unused variables that constant folding
/// leaves, and omits the braces of scopes without declarations. Variables are matched by name, so
/// no name may shadow another.
class Listing {
 public:
  enum class VariableKind : std::uint8_t {
    value,
    /// A pointer or a reference. An assignment through it counts as a read of the variable.
    indirect
  };
  struct Checkpoint {
    std::size_t line_count = 0;
    std::size_t variable_count = 0;
    std::size_t statement_count = 0;
  };

  /// Adds a line that does not count as a statement, such as `} else {`.
  void add_structural_line(std::string line);
  void add_statement(std::string line);
  /// `is_pure` means that the initialiser has no side effects. Otherwise the declaration is kept
  /// even if the variable is unused.
  void add_variable(std::string line, std::string name, VariableKind kind, bool is_pure);

  /// Starts a scope. `close_scope` ends it, and adds braces if a declaration remains in it and
  /// `has_braces` is false.
  Checkpoint open_scope();
  void close_scope(const Checkpoint& scope, bool has_braces);
  /// Removes everything that was added since `scope` was opened.
  void discard_scope(const Checkpoint& scope);

  [[nodiscard]] std::size_t get_statement_count() const { return statement_count_; }
  /// Includes discarded statements.
  [[nodiscard]] std::size_t get_cumulative_statement_count() const {
    return cumulative_statement_count_;
  }
  [[nodiscard]] std::string get_text() const;

 private:
  struct Variable {
    std::size_t line_index = 0;
    std::string name;
    VariableKind kind = VariableKind::value;
    bool is_pure = false;
  };
  /// If `variable` is never read, removes its declaration or marks it [[maybe_unused]]. Returns
  /// whether the declaration remains.
  bool prune_declaration(const Variable& variable);

  std::vector<std::string> lines_;
  std::vector<Variable> variables_;
  std::size_t statement_count_ = 0;
  std::size_t cumulative_statement_count_ = 0;
};

/// Returns whether `name` occurs in `code`, at or after `start_offset`, as a whole identifier that
/// is neither a member nor a qualified name.
bool references_variable(std::string_view code, std::string_view name,
                         std::size_t start_offset = 0);

}  // namespace vitgen::partial
