#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "generator/specialize/request.hpp"

namespace clang {
class ASTUnit;
}

namespace vitgen::partial {

/// The Clang AST of a request's files, with the analyses that do not depend on the plan.
class TemplateProgram {
 public:
  /// Throws std::logic_error with Clang's diagnostics if the files are not valid C++.
  explicit TemplateProgram(const SpecializationRequest& request);
  TemplateProgram(const TemplateProgram&) = delete;
  TemplateProgram& operator=(const TemplateProgram&) = delete;
  TemplateProgram(TemplateProgram&&) = delete;
  TemplateProgram& operator=(TemplateProgram&&) = delete;
  ~TemplateProgram();

  [[nodiscard]] const SpecializationRequest& get_request() const { return *request_; }
  [[nodiscard]] clang::ASTContext& get_context() const;
  [[nodiscard]] const clang::PrintingPolicy& get_printing_policy() const { return policy_; }
  [[nodiscard]] const clang::FunctionDecl& get_entry_function() const;

  /// Returns the source text of the non-function declarations of the template files.
  [[nodiscard]] std::string get_declarations() const;
  [[nodiscard]] bool is_in_prelude(const clang::Decl& declaration) const;
  [[nodiscard]] bool is_global_name(std::string_view name) const;

  /// Returns the definition of the callee if it is a free function of a template file, else null.
  [[nodiscard]] const clang::FunctionDecl* find_helper_definition(
      const clang::CallExpr& call) const;
  /// Returns whether the callee is the prelude function named `intrinsic_name`.
  [[nodiscard]] bool is_intrinsic_call(const clang::CallExpr& call,
                                       std::string_view intrinsic_name) const;

  /// Returns whether `code` may assign to `variable` or lets its address escape.
  [[nodiscard]] bool may_modify_variable(const clang::Stmt& code,
                                         const clang::VarDecl& variable) const;
  /// Returns whether a local variable or parameter is never modified after its initialisation.
  [[nodiscard]] bool is_read_only(const clang::VarDecl& variable) const;

  /// Formats a declaration of `name` with type `type`, or only the type if `name` is empty.
  [[nodiscard]] std::string format_type(clang::QualType type, std::string_view name = {}) const;

  [[noreturn]] void throw_template_error(clang::SourceLocation location,
                                         std::string_view message) const;

 private:
  const SpecializationRequest* request_;
  std::size_t prelude_bytes_ = 0;
  std::unique_ptr<clang::ASTUnit> unit_;
  clang::PrintingPolicy policy_{clang::LangOptions{}};
  mutable std::map<const clang::Stmt*, std::set<const clang::Decl*>> modified_variables_;
};

/// Returns the returned expression if the body of `function` is one return statement, else null.
const clang::Expr* get_return_expression(const clang::FunctionDecl& function);

/// Returns T if `type` is Table<T>, else a null type.
clang::QualType get_table_element_type(clang::QualType type);

struct Subscript {
  const clang::Expr* base = nullptr;
  const clang::Expr* index = nullptr;
};

/// Matches `base[index]`, where `base` is a pointer, an array or a Table.
std::optional<Subscript> match_subscript(const clang::Expr* expression);

/// Strips the parentheses, trivial copies and implicit casts that preserve value and type.
const clang::Expr* strip_implicit_nodes(const clang::Expr* expression);

}  // namespace vitgen::partial
