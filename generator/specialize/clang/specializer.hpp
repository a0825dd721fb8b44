#pragma once

#include <clang/AST/Stmt.h>
#include <clang/AST/StmtCXX.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "generator/specialize/clang/environment.hpp"
#include "generator/specialize/clang/evaluator.hpp"
#include "generator/specialize/clang/lifter.hpp"
#include "generator/specialize/clang/listing.hpp"
#include "generator/specialize/clang/printer.hpp"
#include "generator/specialize/clang/program.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen::partial {

/// The partial evaluator's driver. It traverses the statements of the entry function once, in
/// order, and appends the residual statements to a Listing.
class Specializer {
 public:
  Specializer(const SpecializationRequest& request, Embedding* embedding);

  ResidualCode specialize_entry();

 private:
  /// The kind of the innermost enclosing loop, which is the target of `break` and `continue`.
  enum class LoopKind : std::uint8_t { none, residual, unrolled };

  // statements.cpp
  void emit_statement(const clang::Stmt* code);
  /// Emits `code` in a new scope. `emit_prologue` runs first in that scope and may add variables.
  void emit_block(const clang::Stmt* code, bool has_braces,
                  const std::function<void()>& emit_prologue = {});
  void emit_declaration(const clang::Decl& declaration);
  void emit_variable(const clang::VarDecl& variable, const std::optional<std::string>& initializer,
                     bool is_pure);
  bool emit_scratch_array(const clang::VarDecl& variable);
  /// Binds `variable` to a name that shadows no other, and returns its declarator.
  std::string bind_unique_name(const clang::VarDecl& variable, clang::QualType type = {});
  void emit_if_statement(const clang::IfStmt& code);
  void emit_jump(const clang::Stmt& code);
  void inline_call(const clang::CallExpr& call, const clang::FunctionDecl& helper);
  std::optional<Binding> bind_without_copy(const clang::VarDecl& parameter,
                                           const clang::Expr* argument);

  // loops.cpp
  /// `pragma` is the pragma line that precedes the loop in the template, or empty.
  void emit_loop(const clang::Stmt& code, const std::string& pragma);
  void emit_attributed_statement(const clang::AttributedStmt& code);
  bool unroll_range_loop(const clang::CXXForRangeStmt& code);
  bool unroll_counted_loop(const clang::ForStmt& code);
  std::optional<std::vector<Value>> compute_counter_values(const clang::ForStmt& code,
                                                           const clang::VarDecl& counter);
  std::optional<Value> advance_counter(const clang::Expr* step, const clang::VarDecl& counter,
                                       const Value& value);
  bool unroll_iterations(const clang::Stmt* body, const clang::VarDecl& variable,
                         std::int64_t trip_count, std::size_t budget,
                         const std::function<Value(std::int64_t)>& get_iteration_value);
  std::string format_loop_header(const clang::Stmt& code);

  TemplateProgram program_;
  const clang::FunctionDecl* entry_function_;
  bool embeds_tables_;
  PlanReader plan_reader_;
  Environment environment_;
  Evaluator evaluator_;
  Lifter lifter_;
  ExpressionPrinter printer_;
  Listing listing_;
  LoopKind enclosing_loop_ = LoopKind::none;
  int inline_depth_ = 0;
  /// True during a second unrolling attempt, in which counted loops have a reduced budget.
  bool uses_reduced_budget_ = false;
  /// The number of counted loops unrolled so far that would exceed the reduced budget.
  int long_loop_count_ = 0;
};

}  // namespace vitgen::partial
