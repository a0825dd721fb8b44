#include "generator/specialize/clang/evaluator.hpp"

#include <clang/AST/ExprCXX.h>

#include <string>
#include <utility>
#include <vector>

#include "generator/specialize/clang/arithmetic.hpp"

namespace vitgen::partial {
namespace {

using llvm::dyn_cast;

template <class T>
const T* get_alternative(const std::optional<Value>& value) {
  return value ? std::get_if<T>(&*value) : nullptr;
}

Slice advance_slice(const Slice& slice, std::int64_t count) {
  return {slice.storage, slice.offset + count, slice.size - count};
}

}  // namespace

std::optional<Value> Evaluator::evaluate_expression(const clang::Expr* expression) {
  expression = strip_implicit_nodes(expression);
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(expression)) {
    const Binding* binding = environment_->find_binding(reference->getDecl());
    return binding != nullptr ? binding->value : evaluate_constant(*reference);
  }
  if (const auto subscript = match_subscript(expression))
    return evaluate_subscript(*subscript, false);
  if (const auto* node = dyn_cast<clang::CastExpr>(expression)) return evaluate_cast(*node);
  if (const auto* node = dyn_cast<clang::InitListExpr>(expression))
    return evaluate_initializer_list(*node);
  if (const auto* node = dyn_cast<clang::MemberExpr>(expression)) return evaluate_member(*node);
  if (const auto* node = dyn_cast<clang::UnaryOperator>(expression)) return evaluate_unary(*node);
  if (const auto* node = dyn_cast<clang::BinaryOperator>(expression)) return evaluate_binary(*node);
  if (const auto* node = dyn_cast<clang::CallExpr>(expression)) return evaluate_call(*node);
  if (const auto* conditional = dyn_cast<clang::ConditionalOperator>(expression)) {
    const auto condition = evaluate_integer(conditional->getCond());
    if (!condition) return std::nullopt;
    return evaluate_expression(*condition != 0 ? conditional->getTrueExpr()
                                               : conditional->getFalseExpr());
  }
  return evaluate_constant(*expression);
}

std::optional<Value> Evaluator::evaluate_rvalue(const clang::Expr* expression) {
  const auto result = evaluate_expression(expression);
  return result ? plan_reader_->load_value(*result) : result;
}

std::optional<std::int64_t> Evaluator::evaluate_integer(const clang::Expr* expression) {
  const auto result = evaluate_rvalue(expression);
  const auto* number = get_alternative<llvm::APSInt>(result);
  return number != nullptr ? std::optional(number->getExtValue()) : std::nullopt;
}

std::optional<Slice> Evaluator::evaluate_slice(const clang::Expr* expression) {
  const auto result = evaluate_expression(expression);
  return get_alternative<Slice>(result) != nullptr ? std::optional(*get_alternative<Slice>(result))
                                                   : std::nullopt;
}

std::optional<Value> Evaluator::evaluate_constant_initializer(const clang::VarDecl& variable,
                                                              const clang::Expr* initializer) {
  return initializer != nullptr && program_->is_read_only(variable)
             ? evaluate_expression(initializer)
             : std::nullopt;
}

std::optional<Value> Evaluator::evaluate_constant(const clang::Expr& expression) const {
  clang::Expr::EvalResult result;
  const clang::QualType type = expression.getType();
  if (!(type->isIntegralOrEnumerationType() || type->isRealFloatingType()) ||
      !expression.EvaluateAsRValue(result, program_->get_context()) || result.HasSideEffects) {
    return std::nullopt;
  }
  if (result.Val.isInt()) return result.Val.getInt();
  return result.Val.isFloat() ? make_real(result.Val.getFloat().convertToDouble(), type)
                              : std::nullopt;
}

std::optional<Value> Evaluator::evaluate_cast(const clang::CastExpr& cast) {
  if (cast.getCastKind() == clang::CK_NoOp || cast.getCastKind() == clang::CK_ArrayToPointerDecay) {
    return evaluate_expression(cast.getSubExpr());
  }
  const auto operand = evaluate_rvalue(cast.getSubExpr());
  return operand ? convert_value(*operand, cast.getType(), program_->get_context()) : std::nullopt;
}

std::optional<Value> Evaluator::evaluate_initializer_list(const clang::InitListExpr& list) {
  if (list.getType()->isScalarType() && list.getNumInits() == 1)
    return evaluate_expression(list.getInit(0));
  if (get_table_element_type(list.getType()).isNull() || list.getNumInits() != 2)
    return evaluate_constant(list);
  const auto data = evaluate_slice(list.getInit(0));
  const auto size = evaluate_integer(list.getInit(1));
  if (!data || !size) return std::nullopt;
  return Slice{data->storage, data->offset, *size};
}

std::optional<Value> Evaluator::evaluate_member(const clang::MemberExpr& member) {
  const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  if (field == nullptr) return evaluate_constant(member);
  auto object = evaluate_expression(member.getBase());
  if (member.isArrow() && get_alternative<Slice>(object) != nullptr) {
    object = plan_reader_->get_element(*get_alternative<Slice>(object), 0);
  }
  if (const auto* lvalue = get_alternative<StaticLValue>(object))
    return plan_reader_->get_member(*lvalue, *field);
  const auto* table = get_alternative<Slice>(object);
  if (table == nullptr || field->getType()->isPointerType()) return object;
  return program_->get_context().MakeIntValue(table->size, field->getType());
}

std::optional<Value> Evaluator::evaluate_subscript(const Subscript& subscript, bool takes_address) {
  const auto base = evaluate_slice(subscript.base);
  if (!base) return std::nullopt;
  const auto index = subscript.index != nullptr ? evaluate_integer(subscript.index) : 0;
  if (!index) return std::nullopt;
  if (takes_address) return advance_slice(*base, *index);
  auto result = plan_reader_->get_element(*base, *index);
  if (!result) {
    program_->throw_template_error(
        subscript.base->getExprLoc(),
        "index " + std::to_string(*index) + " is out of range for " + base->storage->path);
  }
  return result;
}

std::optional<Value> Evaluator::evaluate_unary(const clang::UnaryOperator& operation) {
  const clang::UnaryOperatorKind kind = operation.getOpcode();
  if (kind == clang::UO_Deref) return evaluate_subscript({operation.getSubExpr(), nullptr}, false);
  if (kind == clang::UO_AddrOf) {
    const auto subscript = match_subscript(strip_implicit_nodes(operation.getSubExpr()));
    return subscript ? evaluate_subscript(*subscript, true) : std::nullopt;
  }
  const auto operand = evaluate_rvalue(operation.getSubExpr());
  if (const auto* number = get_alternative<double>(operand);
      number != nullptr && kind == clang::UO_Minus) {
    return -*number;
  }
  const auto* number = get_alternative<llvm::APSInt>(operand);
  if (number == nullptr) return std::nullopt;
  if (kind == clang::UO_LNot) return make_boolean(number->isZero());
  if (kind == clang::UO_Minus) return -*number;
  return kind == clang::UO_Not ? std::optional<Value>(~*number) : std::nullopt;
}

std::optional<Value> Evaluator::evaluate_binary(const clang::BinaryOperator& operation) {
  if (operation.isAssignmentOp() || operation.isCommaOp()) return std::nullopt;
  if (operation.isLogicalOp()) return evaluate_logical(operation);
  const clang::BinaryOperatorKind kind = operation.getOpcode();
  const auto a = evaluate_rvalue(operation.getLHS());
  const auto b = a ? evaluate_rvalue(operation.getRHS()) : std::nullopt;
  if (!b) return fold_unsigned_zero_comparison(operation);
  if (get_alternative<double>(a) != nullptr && get_alternative<double>(b) != nullptr) {
    return fold_binary_operation(kind, *get_alternative<double>(a), *get_alternative<double>(b),
                                 operation.getType());
  }
  const auto* right = get_alternative<llvm::APSInt>(b);
  if (right == nullptr) return std::nullopt;
  if (const auto* left = get_alternative<llvm::APSInt>(a))
    return fold_binary_operation(kind, *left, *right);
  if (get_alternative<Slice>(a) == nullptr || !operation.isAdditiveOp()) return std::nullopt;
  return advance_slice(*get_alternative<Slice>(a),
                       (kind == clang::BO_Add ? 1 : -1) * right->getExtValue());
}

std::optional<Value> Evaluator::evaluate_logical(const clang::BinaryOperator& operation) {
  const std::int64_t short_circuit_value = operation.getOpcode() == clang::BO_LOr ? 1 : 0;
  const auto left = evaluate_integer(operation.getLHS());
  if (left == short_circuit_value) return make_boolean(short_circuit_value != 0);
  const auto right = evaluate_integer(operation.getRHS());
  if (!right) return std::nullopt;
  const bool is_determined =
      right == short_circuit_value && !operation.getLHS()->HasSideEffects(program_->get_context());
  return left || is_determined ? std::optional(make_boolean(*right != 0)) : std::nullopt;
}

// Folds `x < 0`, `x >= 0`, `0 > x` and `0 <= x` for a dynamic unsigned x. Their results are
// constant, and GCC warns about them (-Wtype-limits).
std::optional<Value> Evaluator::fold_unsigned_zero_comparison(
    const clang::BinaryOperator& operation) {
  if (!operation.isRelationalOp()) return std::nullopt;
  const clang::BinaryOperatorKind kind = operation.getOpcode();
  const bool is_zero_on_right = kind == clang::BO_LT || kind == clang::BO_GE;
  const clang::Expr* zero = is_zero_on_right ? operation.getRHS() : operation.getLHS();
  if (!zero->getType()->isUnsignedIntegerType() || evaluate_integer(zero) != 0 ||
      operation.HasSideEffects(program_->get_context())) {
    return std::nullopt;
  }
  return make_boolean(kind == clang::BO_GE || kind == clang::BO_LE);
}

std::optional<Value> Evaluator::evaluate_call(const clang::CallExpr& call) {
  if (program_->is_intrinsic_call(call, "is_static"))
    return make_boolean(evaluate_expression(call.getArg(0)).has_value());
  const clang::FunctionDecl* helper = program_->find_helper_definition(call);
  if (helper == nullptr) return evaluate_constant(call);
  const clang::Expr* result = get_return_expression(*helper);
  if (result == nullptr) return std::nullopt;
  std::vector<Binding> arguments;
  for (const clang::ParmVarDecl* parameter : helper->parameters()) {
    const clang::Expr* argument = call.getArg(parameter->getFunctionScopeIndex());
    if (argument->HasSideEffects(program_->get_context(), false)) return std::nullopt;
    arguments.push_back({parameter, evaluate_constant_initializer(*parameter, argument)});
  }
  const Environment::Scope scope(*environment_);
  for (Binding& argument : arguments) environment_->add_binding(std::move(argument));
  if (environment_->exceeds_binding_limit())
    program_->throw_template_error(call.getExprLoc(), "recursion exceeds the depth limit");
  return evaluate_expression(result);
}

}  // namespace vitgen::partial
