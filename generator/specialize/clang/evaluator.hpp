#pragma once

#include <clang/AST/Expr.h>

#include <cstdint>
#include <optional>

#include "generator/specialize/clang/environment.hpp"
#include "generator/specialize/clang/program.hpp"
#include "generator/specialize/clang/value.hpp"

namespace vitgen::partial {

/// Evaluates static expressions. Each function returns std::nullopt for a dynamic expression.
class Evaluator {
 public:
  Evaluator(const TemplateProgram& program, const PlanReader& plan_reader, Environment& environment)
      : program_(&program), plan_reader_(&plan_reader), environment_(&environment) {}

  /// Returns a number in the plan as a StaticLValue, which identifies the table that contains it.
  std::optional<Value> evaluate_expression(const clang::Expr* expression);
  /// Like evaluate_expression, but loads the number that a StaticLValue designates.
  std::optional<Value> evaluate_rvalue(const clang::Expr* expression);
  std::optional<std::int64_t> evaluate_integer(const clang::Expr* expression);
  std::optional<Slice> evaluate_slice(const clang::Expr* expression);

  /// Returns the value of `initializer` if it is static and `variable` is never modified.
  std::optional<Value> evaluate_constant_initializer(const clang::VarDecl& variable,
                                                     const clang::Expr* initializer);

 private:
  std::optional<Value> evaluate_constant(const clang::Expr& expression) const;
  std::optional<Value> evaluate_cast(const clang::CastExpr& cast);
  std::optional<Value> evaluate_initializer_list(const clang::InitListExpr& list);
  std::optional<Value> evaluate_member(const clang::MemberExpr& member);
  std::optional<Value> evaluate_subscript(const Subscript& subscript, bool takes_address);
  std::optional<Value> evaluate_unary(const clang::UnaryOperator& operation);
  std::optional<Value> evaluate_binary(const clang::BinaryOperator& operation);
  std::optional<Value> evaluate_logical(const clang::BinaryOperator& operation);
  std::optional<Value> fold_unsigned_zero_comparison(const clang::BinaryOperator& operation);
  std::optional<Value> evaluate_call(const clang::CallExpr& call);

  const TemplateProgram* program_;
  const PlanReader* plan_reader_;
  Environment* environment_;
};

}  // namespace vitgen::partial
