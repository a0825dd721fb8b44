#pragma once

#include <clang/AST/Expr.h>
#include <clang/AST/PrettyPrinter.h>

#include <exception>
#include <optional>
#include <string>

#include "generator/specialize/clang/environment.hpp"
#include "generator/specialize/clang/evaluator.hpp"
#include "generator/specialize/clang/lifter.hpp"
#include "generator/specialize/clang/program.hpp"

namespace vitgen::partial {

/// Prints residual expressions. Clang's pretty printer traverses the AST and calls handledStmt at
/// every node, which may replace the node's text.
class ExpressionPrinter : private clang::PrinterHelper {
 public:
  ExpressionPrinter(const TemplateProgram& program, Environment& environment, Evaluator& evaluator,
                    Lifter& lifter)
      : program_(&program), environment_(&environment), evaluator_(&evaluator), lifter_(&lifter) {}

  std::string print_node(const clang::Stmt* code);

 private:
  bool handledStmt(clang::Stmt* code, llvm::raw_ostream& out) override;

  /// Returns the residual text of `expression`, or std::nullopt to let Clang print the node.
  std::optional<std::string> rewrite_expression(const clang::Expr& expression);
  std::optional<std::string> print_variable(const clang::DeclRefExpr& reference);
  std::optional<std::string> print_subscript(const Subscript& subscript);
  std::optional<std::string> simplify_binary_operation(const clang::BinaryOperator& operation);
  std::string inline_expression_call(const clang::CallExpr& call,
                                     const clang::FunctionDecl& helper);

  /// Prints `expression` with its implicit arithmetic conversion made explicit, which is required
  /// when it is moved out of its original context.
  std::string print_with_conversion(const clang::Expr* expression);
  /// Like print_with_conversion, but parenthesises an expression of low precedence.
  std::string print_operand(const clang::Expr* expression);
  [[nodiscard]] bool depends_on_locals(const clang::Stmt* code) const;

  const TemplateProgram* program_;
  Environment* environment_;
  Evaluator* evaluator_;
  Lifter* lifter_;
  /// Clang is built without exceptions, so an exception is stored here and rethrown after Clang's
  /// printer returns.
  std::exception_ptr pending_exception_;
};

}  // namespace vitgen::partial
