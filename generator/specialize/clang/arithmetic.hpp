// Constant folding with C++ semantics. Each function returns std::nullopt if it cannot fold its
// operands.
#pragma once

#include <clang/AST/OperationKinds.h>

#include <cmath>
#include <optional>

#include "generator/specialize/clang/value.hpp"

namespace vitgen::partial {

inline Value make_boolean(bool value) { return llvm::APSInt(llvm::APInt(1, value ? 1 : 0)); }

/// Rounds `value` to `type`. NaN has no literal, so it is not folded and remains an expression.
inline std::optional<Value> make_real(double value, clang::QualType type) {
  if (std::isnan(value)) return std::nullopt;
  const bool is_float = type->isSpecificBuiltinType(clang::BuiltinType::Float);
  return is_float ? static_cast<double>(static_cast<float>(value)) : value;
}

inline std::optional<Value> convert_value(const Value& value, clang::QualType type,
                                          const clang::ASTContext& context) {
  if (const auto* integer = std::get_if<llvm::APSInt>(&value)) {
    if (type->isBooleanType()) return make_boolean(!integer->isZero());
    if (type->isRealFloatingType())
      return make_real(integer->roundToDouble(integer->isSigned()), type);
    if (!type->isIntegralOrEnumerationType()) return std::nullopt;
    llvm::APSInt result = integer->extOrTrunc(context.getIntWidth(type));
    result.setIsUnsigned(type->isUnsignedIntegerOrEnumerationType());
    return result;
  }
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr || !type->isRealFloatingType()) return std::nullopt;
  return make_real(*number, type);
}

template <class Number>
std::optional<Value> fold_comparison(clang::BinaryOperatorKind operation, const Number& a,
                                     const Number& b) {
  switch (operation) {
    case clang::BO_LT:
      return make_boolean(a < b);
    case clang::BO_GT:
      return make_boolean(a > b);
    case clang::BO_LE:
      return make_boolean(a <= b);
    case clang::BO_GE:
      return make_boolean(a >= b);
    case clang::BO_EQ:
      return make_boolean(a == b);
    case clang::BO_NE:
      return make_boolean(a != b);
    default:
      return std::nullopt;
  }
}

inline std::optional<Value> fold_binary_operation(clang::BinaryOperatorKind operation,
                                                  const llvm::APSInt& a, const llvm::APSInt& b) {
  const auto shift = static_cast<unsigned>(b.getLimitedValue(a.getBitWidth()));
  switch (operation) {
    case clang::BO_Add:
      return a + b;
    case clang::BO_Sub:
      return a - b;
    case clang::BO_Mul:
      return a * b;
    case clang::BO_Div:
      return b.isZero() ? std::nullopt : std::optional<Value>(a / b);
    case clang::BO_Rem:
      return b.isZero() ? std::nullopt : std::optional<Value>(a % b);
    case clang::BO_And:
      return a & b;
    case clang::BO_Or:
      return a | b;
    case clang::BO_Xor:
      return a ^ b;
    case clang::BO_Shl:
      return a << shift;
    case clang::BO_Shr:
      return a >> shift;
    default:
      return fold_comparison(operation, a, b);
  }
}

inline std::optional<Value> fold_binary_operation(clang::BinaryOperatorKind operation, double a,
                                                  double b, clang::QualType type) {
  switch (operation) {
    case clang::BO_Add:
      return make_real(a + b, type);
    case clang::BO_Sub:
      return make_real(a - b, type);
    case clang::BO_Mul:
      return make_real(a * b, type);
    case clang::BO_Div:
      return make_real(a / b, type);
    default:
      return fold_comparison(operation, a, b);
  }
}

}  // namespace vitgen::partial
