#include "generator/specialize/clang/printer.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace vitgen::partial {

using llvm::dyn_cast;
using llvm::isa;

std::string ExpressionPrinter::print_node(const clang::Stmt* code) {
  std::string text;
  llvm::raw_string_ostream out(text);
  code->printPretty(out, this, program_->get_printing_policy(), 0, "", &program_->get_context());
  if (pending_exception_) std::rethrow_exception(pending_exception_);
  return text;
}

bool ExpressionPrinter::handledStmt(clang::Stmt* code, llvm::raw_ostream& out) {
  const auto* expression = dyn_cast<clang::Expr>(code);
  if (pending_exception_ || expression == nullptr) return pending_exception_ != nullptr;
  try {
    const auto text = rewrite_expression(*expression);
    if (text) out << *text;
    return text.has_value();
  } catch (...) {
    pending_exception_ = std::current_exception();
    return true;
  }
}

std::optional<std::string> ExpressionPrinter::rewrite_expression(const clang::Expr& expression) {
  if (isa<clang::LambdaExpr, clang::StmtExpr>(expression)) {
    program_->throw_template_error(
        expression.getExprLoc(),
        "lambdas and statement expressions are unsupported; use a helper function");
  }
  if (depends_on_locals(&expression)) {
    if (const auto value = evaluator_->evaluate_expression(&expression)) {
      return lifter_->lift_value(*value, expression.getType());
    }
  }
  if (const auto* address = dyn_cast<clang::UnaryOperator>(&expression);
      address != nullptr && address->getOpcode() == clang::UO_AddrOf &&
      depends_on_locals(address) && evaluator_->evaluate_expression(address->getSubExpr())) {
    program_->throw_template_error(
        address->getExprLoc(),
        "cannot take the address of a static value that is not a table element");
  }
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&expression))
    return print_variable(*reference);
  if (const auto subscript = match_subscript(&expression)) return print_subscript(*subscript);
  if (const auto* node = dyn_cast<clang::BinaryOperator>(&expression))
    return simplify_binary_operation(*node);
  if (const auto* conditional = dyn_cast<clang::ConditionalOperator>(&expression)) {
    const auto condition = evaluator_->evaluate_integer(conditional->getCond());
    if (!condition) return std::nullopt;
    return print_with_conversion(*condition != 0 ? conditional->getTrueExpr()
                                                 : conditional->getFalseExpr());
  }
  const auto* call = dyn_cast<clang::CallExpr>(&expression);
  if (call == nullptr) return std::nullopt;
  if (program_->is_intrinsic_call(*call, "allocate_scratch")) return print_operand(call->getArg(0));
  const clang::FunctionDecl* helper = program_->find_helper_definition(*call);
  return helper != nullptr ? std::optional(inline_expression_call(*call, *helper)) : std::nullopt;
}

std::optional<std::string> ExpressionPrinter::print_variable(const clang::DeclRefExpr& reference) {
  if (const Binding* binding = environment_->find_binding(reference.getDecl()))
    return binding->code;
  if (!reference.hasExplicitTemplateArgs()) return std::nullopt;
  // Clang prints template arguments without calling handledStmt, so they are printed here.
  std::vector<std::string> arguments;
  for (const clang::TemplateArgumentLoc& argument_location : reference.template_arguments()) {
    const clang::TemplateArgument& argument = argument_location.getArgument();
    arguments.push_back(argument.getKind() == clang::TemplateArgument::Type
                            ? program_->format_type(argument.getAsType())
                            : print_node(argument_location.getSourceExpression()));
  }
  return reference.getDecl()->getNameAsString() + "<" + llvm::join(arguments, ", ") + ">";
}

std::optional<std::string> ExpressionPrinter::print_subscript(const Subscript& subscript) {
  if (const auto base = evaluator_->evaluate_slice(subscript.base)) {
    const std::string start = lifter_->lift_storage_address(base->storage);
    if (base->offset == 0) return start + "[" + print_node(subscript.index) + "]";
    return "(" + start + " + " + std::to_string(base->offset) + ")[" + print_node(subscript.index) +
           "]";
  }
  const auto index = evaluator_->evaluate_integer(subscript.index);
  if (!index || !depends_on_locals(subscript.index)) return std::nullopt;
  return print_node(subscript.base) + "[" + std::to_string(*index) + "]";
}

// Removes an identity operand: `+ 0`, `- 0`, `* 1`, `&& true`, `|| false`.
std::optional<std::string> ExpressionPrinter::simplify_binary_operation(
    const clang::BinaryOperator& operation) {
  const clang::BinaryOperatorKind kind = operation.getOpcode();
  if (!operation.isAdditiveOp() && !operation.isLogicalOp() && kind != clang::BO_Mul) {
    return std::nullopt;
  }
  const std::int64_t identity = kind == clang::BO_Mul || kind == clang::BO_LAnd ? 1 : 0;
  if (evaluator_->evaluate_integer(operation.getRHS()) == identity)
    return print_with_conversion(operation.getLHS());
  if (kind != clang::BO_Sub && evaluator_->evaluate_integer(operation.getLHS()) == identity) {
    return print_with_conversion(operation.getRHS());
  }
  return std::nullopt;
}

std::string ExpressionPrinter::inline_expression_call(const clang::CallExpr& call,
                                                      const clang::FunctionDecl& helper) {
  const clang::Expr* result = get_return_expression(helper);
  if (result == nullptr) {
    program_->throw_template_error(
        call.getExprLoc(), "a helper called in an expression must consist of one return statement");
  }
  std::vector<Binding> arguments;
  for (const clang::ParmVarDecl* parameter : helper.parameters()) {
    const clang::Expr* argument = call.getArg(parameter->getFunctionScopeIndex());
    const bool is_by_value = !parameter->getType()->isReferenceType();
    if (argument->HasSideEffects(program_->get_context(), false) ||
        (is_by_value && !program_->is_read_only(*parameter))) {
      program_->throw_template_error(
          argument->getExprLoc(),
          "an argument of an expression helper has side effects or is modified");
    }
    auto value = evaluator_->evaluate_constant_initializer(*parameter, argument);
    std::string code = value ? "" : print_operand(argument);
    arguments.push_back({parameter, std::move(value), std::move(code)});
  }
  const Environment::Scope scope(*environment_);
  for (Binding& argument : arguments) environment_->add_binding(std::move(argument));
  if (environment_->exceeds_binding_limit())
    program_->throw_template_error(call.getExprLoc(), "recursion exceeds the depth limit");
  return print_operand(result);
}

std::string ExpressionPrinter::print_with_conversion(const clang::Expr* expression) {
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(strip_implicit_nodes(expression));
  const bool is_numeric = cast != nullptr && cast->getType()->isArithmeticType();
  if (!is_numeric) return print_node(expression);
  if (const auto value = evaluator_->evaluate_expression(cast))
    return lifter_->lift_value(*value, cast->getType());
  return "static_cast<" + program_->format_type(cast->getType()) + ">(" + print_node(expression) +
         ")";
}

std::string ExpressionPrinter::print_operand(const clang::Expr* expression) {
  if (const auto* default_argument = dyn_cast<clang::CXXDefaultArgExpr>(expression)) {
    expression = default_argument->getExpr();
  }
  const clang::Expr* source_expression = expression->IgnoreImplicit();
  while (const auto* conditional = dyn_cast<clang::ConditionalOperator>(source_expression)) {
    const auto condition = evaluator_->evaluate_integer(conditional->getCond());
    if (!condition) break;
    source_expression = (*condition != 0 ? conditional->getTrueExpr() : conditional->getFalseExpr())
                            ->IgnoreImplicit();
  }
  if (isa<clang::InitListExpr>(source_expression)) {
    return program_->format_type(source_expression->getType().getUnqualifiedType()) +
           print_node(expression);
  }
  const bool has_low_precedence =
      isa<clang::BinaryOperator, clang::UnaryOperator, clang::ConditionalOperator,
          clang::CStyleCastExpr, clang::CXXOperatorCallExpr>(source_expression);
  return has_low_precedence &&
                 !(depends_on_locals(expression) && evaluator_->evaluate_expression(expression))
             ? "(" + print_with_conversion(expression) + ")"
             : print_with_conversion(expression);
}

// An expression that references no local variable is printed verbatim, so that named constants keep
// their names.
bool ExpressionPrinter::depends_on_locals(const clang::Stmt* code) const {
  if (code == nullptr) return false;
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(code)) {
    return environment_->find_binding(reference->getDecl()) != nullptr;
  }
  const auto children = code->children();
  return std::any_of(children.begin(), children.end(),
                     [this](const clang::Stmt* child) { return depends_on_locals(child); });
}

}  // namespace vitgen::partial
