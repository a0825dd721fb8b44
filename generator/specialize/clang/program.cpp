#include "generator/specialize/clang/program.hpp"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Lex/Lexer.h>
#include <clang/Tooling/Tooling.h>

#include <stdexcept>
#include <vector>

#include "generator/specialize/clang/invocation.hpp"
#include "generator/specialize/source.hpp"

namespace vitgen::partial {
namespace {

using llvm::dyn_cast;
using llvm::isa;

std::string concatenate_files(const std::vector<TemplateFile>& files) {
  std::string text;
  for (const TemplateFile& file : files) {
    text.append("#line 1 ").append(format_string_literal(file.name)).append("\n");
    text.append(file.text).append("\n");
  }
  return text;
}

std::vector<std::string> create_parser_arguments(const SpecializationRequest& request) {
  // A nonexistent sysroot stops the Clang driver from searching the host for GCC installations.
  std::vector<std::string> arguments{"-std=c++20", "-w", "-nostdinc", "--sysroot=/nonexistent"};
  if (request.language == Language::cuda) {
    arguments.insert(arguments.end(), {"-xcuda", "--cuda-host-only", "-nocudainc", "-nocudalib",
                                       "--cuda-path=/nonexistent"});
  } else {
    arguments.push_back("--target=" + get_target_triple(request.isa));
    for (const std::string& feature : get_target_features(request.isa))
      arguments.push_back("-m" + feature);
  }
  return arguments;
}

/// Adds the variables that `code` may modify to `modified_variables`. `is_read` means that the
/// parent node only reads the object that `code` designates.
void collect_modified_variables(const clang::Stmt* code, bool is_read,
                                std::set<const clang::Decl*>& modified_variables) {
  if (code == nullptr) return;
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(code);
      reference != nullptr && !is_read) {
    modified_variables.insert(reference->getDecl());
  }
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(code)) {
    is_read = cast->getCastKind() == clang::CK_LValueToRValue ||
              (cast->getCastKind() == clang::CK_NoOp && cast->getType().isConstQualified());
  } else if (!isa<clang::ParenExpr, clang::MemberExpr, clang::ConditionalOperator>(code)) {
    is_read = false;
  }
  for (const clang::Stmt* child : code->children())
    collect_modified_variables(child, is_read, modified_variables);
}

}  // namespace

TemplateProgram::TemplateProgram(const SpecializationRequest& request) : request_(&request) {
  const std::string preludes = define_macros(request.macros) + concatenate_files(request.preludes);
  prelude_bytes_ = preludes.size();
  DiagnosticCollector diagnostics;
  unit_ = clang::tooling::buildASTFromCodeWithArgs(
      preludes + concatenate_files(request.templates), create_parser_arguments(request),
      "template.cpp", "vitgen", std::make_shared<clang::PCHContainerOperations>(),
      clang::tooling::getClangStripDependencyFileAdjuster(), {}, &diagnostics);
  diagnostics.throw_on_failure(unit_ != nullptr);
  unit_->getDiagnostics().setClient(new clang::IgnoringDiagConsumer);  // NOLINT: Clang owns it
  policy_ = get_context().getPrintingPolicy();
}

TemplateProgram::~TemplateProgram() = default;

clang::ASTContext& TemplateProgram::get_context() const { return unit_->getASTContext(); }

const clang::FunctionDecl& TemplateProgram::get_entry_function() const {
  const auto found = get_context().getTranslationUnitDecl()->lookup(
      &get_context().Idents.get(request_->entry_name));
  const auto* function = found.find_first<clang::FunctionDecl>();
  if (function == nullptr || !function->hasBody()) {
    throw std::logic_error("the template does not define the entry function " +
                           request_->entry_name);
  }
  function = function->getDefinition();
  if (!function->getReturnType()->isVoidType() || function->param_empty() ||
      !function->getParamDecl(0)->getType()->isLValueReferenceType()) {
    throw_template_error(
        function->getLocation(),
        "the entry function must return void and take the plan first, by reference");
  }
  return *function;
}

std::string TemplateProgram::get_declarations() const {
  const clang::SourceManager& sources = get_context().getSourceManager();
  std::string text;
  for (const clang::Decl* declaration : get_context().getTranslationUnitDecl()->decls()) {
    if (declaration->isImplicit() || is_in_prelude(*declaration)) continue;
    if (declaration->getAsFunction() != nullptr) continue;
    text += clang::Lexer::getSourceText(sources.getExpansionRange(declaration->getSourceRange()),
                                        sources, get_context().getLangOpts());
    text += ";\n";
  }
  return text;
}

bool TemplateProgram::is_in_prelude(const clang::Decl& declaration) const {
  const auto [file, offset] =
      get_context().getSourceManager().getDecomposedExpansionLoc(declaration.getLocation());
  return file != get_context().getSourceManager().getMainFileID() || offset < prelude_bytes_;
}

bool TemplateProgram::is_global_name(std::string_view name) const {
  return !get_context().getTranslationUnitDecl()->lookup(&get_context().Idents.get(name)).empty();
}

const clang::FunctionDecl* TemplateProgram::find_helper_definition(
    const clang::CallExpr& call) const {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr || isa<clang::CXXMethodDecl>(callee)) return nullptr;
  callee = callee->getDefinition();
  return callee == nullptr || is_in_prelude(*callee) ? nullptr : callee;
}

bool TemplateProgram::is_intrinsic_call(const clang::CallExpr& call,
                                        std::string_view intrinsic_name) const {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee != nullptr && callee->getIdentifier() != nullptr &&
         std::string_view(callee->getName()) == intrinsic_name && is_in_prelude(*callee);
}

bool TemplateProgram::may_modify_variable(const clang::Stmt& code,
                                          const clang::VarDecl& variable) const {
  const auto [found, is_new] = modified_variables_.try_emplace(&code);
  if (is_new) collect_modified_variables(&code, false, found->second);
  return found->second.contains(&variable);
}

bool TemplateProgram::is_read_only(const clang::VarDecl& variable) const {
  if (variable.getType().getNonReferenceType().isConstQualified()) return true;
  const auto* function = dyn_cast<clang::FunctionDecl>(variable.getDeclContext());
  return function != nullptr && !may_modify_variable(*function->getBody(), variable);
}

std::string TemplateProgram::format_type(clang::QualType type, std::string_view name) const {
  std::string text(name);
  type.getAsStringInternal(text, policy_);
  return text;
}

void TemplateProgram::throw_template_error(clang::SourceLocation location,
                                           std::string_view message) const {
  throw std::logic_error(format_source_location(get_context().getSourceManager(), location) +
                         std::string(message));
}

const clang::Expr* get_return_expression(const clang::FunctionDecl& function) {
  const auto* body = dyn_cast<clang::CompoundStmt>(function.getBody());
  if (body == nullptr || body->size() != 1) return nullptr;
  const auto* statement = dyn_cast<clang::ReturnStmt>(body->body_front());
  return statement == nullptr ? nullptr : statement->getRetValue();
}

clang::QualType get_table_element_type(clang::QualType type) {
  const auto* instance =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (instance == nullptr || instance->getName() != "Table") return {};
  return instance->getTemplateArgs()[0].getAsType();
}

std::optional<Subscript> match_subscript(const clang::Expr* expression) {
  if (const auto* array_subscript = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    return Subscript{array_subscript->getBase(), array_subscript->getIdx()};
  }
  const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(expression);
  if (call == nullptr || call->getOperator() != clang::OO_Subscript) return std::nullopt;
  return Subscript{call->getArg(0), call->getArg(1)};
}

const clang::Expr* strip_implicit_nodes(const clang::Expr* expression) {
  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(expression)) {
    const bool preserves_value =
        cast->getCastKind() == clang::CK_LValueToRValue || cast->getCastKind() == clang::CK_NoOp;
    return preserves_value ? strip_implicit_nodes(cast->getSubExpr()) : expression;
  }
  if (const auto* copy = dyn_cast<clang::CXXConstructExpr>(expression)) {
    const bool preserves_value = copy->getNumArgs() == 1 && copy->getConstructor()->isTrivial();
    return preserves_value ? strip_implicit_nodes(copy->getArg(0)) : expression;
  }
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(expression)) {
    return strip_implicit_nodes(argument->getExpr());
  }
  if (isa<clang::ParenExpr, clang::FullExpr, clang::MaterializeTemporaryExpr,
          clang::SubstNonTypeTemplateParmExpr>(expression)) {
    return strip_implicit_nodes(llvm::cast<clang::Expr>(*expression->child_begin()));
  }
  return expression;
}

}  // namespace vitgen::partial
