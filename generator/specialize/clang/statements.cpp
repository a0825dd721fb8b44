#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <utility>

#include "generator/specialize/clang/specializer.hpp"

namespace vitgen::partial {
namespace {

using llvm::dyn_cast;
using llvm::isa;

constexpr int kMaxInlineDepth = 64;

std::string format_specifiers(const clang::VarDecl& variable, const clang::ASTContext& context) {
  std::string text;
  if (variable.hasAttr<clang::AlignedAttr>()) {
    text += "alignas(" + std::to_string(context.getDeclAlign(&variable).getQuantity()) + ") ";
  }
  if (variable.hasExternalStorage()) text += "extern ";
  if (variable.hasAttr<clang::CUDASharedAttr>()) text += "__shared__ ";
  return variable.isConstexpr() ? text + "constexpr " : text;
}

}  // namespace

Specializer::Specializer(const SpecializationRequest& request, Embedding* embedding)
    : program_(request),
      entry_function_(&program_.get_entry_function()),
      embeds_tables_(embedding != nullptr),
      plan_reader_(program_.get_context(), request.plan,
                   entry_function_->getParamDecl(0)->getType().getNonReferenceType(),
                   entry_function_->getParamDecl(0)->getNameAsString()),
      evaluator_(program_, plan_reader_, environment_),
      lifter_(program_, plan_reader_, embedding),
      printer_(program_, environment_, evaluator_, lifter_) {}

ResidualCode Specializer::specialize_entry() {
  std::vector<std::string> parameters;
  for (const clang::ParmVarDecl* parameter : entry_function_->parameters()) {
    parameters.push_back(bind_unique_name(*parameter));
  }
  environment_.add_binding({entry_function_->getParamDecl(0), plan_reader_.get_plan()});
  emit_block(entry_function_->getBody(), true);
  const std::string body = lifter_.resolve_placeholders(listing_.get_text());

  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const clang::ParmVarDecl* parameter = entry_function_->getParamDecl(index);
    const std::string name =
        index == 0 ? parameter->getNameAsString() : environment_.find_binding(parameter)->code;
    if (name.empty() || !references_variable(body, name))
      parameters[index].insert(0, "[[maybe_unused]] ");
  }
  if (embeds_tables_) parameters.erase(parameters.begin());
  const char* prefix = entry_function_->hasAttr<clang::CUDAGlobalAttr>() ? "__global__ void "
                       : entry_function_->hasAttr<clang::CUDADeviceAttr>()
                           ? "__device__ inline void "
                           : "inline void ";
  return {program_.get_declarations(), prefix + entry_function_->getNameAsString() + "(" +
                                           llvm::join(parameters, ", ") + ") {\n" + body + "}\n"};
}

void Specializer::emit_statement(const clang::Stmt* code) {
  if (code == nullptr || isa<clang::NullStmt>(code)) return;
  if (const auto* expression = dyn_cast<clang::Expr>(code)) {
    const auto* call = dyn_cast<clang::CallExpr>(strip_implicit_nodes(expression));
    const clang::FunctionDecl* helper =
        call != nullptr ? program_.find_helper_definition(*call) : nullptr;
    if (helper != nullptr && get_return_expression(*helper) == nullptr) {
      inline_call(*call, *helper);
    } else {
      listing_.add_statement(printer_.print_node(expression) + ";");
    }
  } else if (const auto* group = dyn_cast<clang::DeclStmt>(code)) {
    for (const clang::Decl* declaration : group->decls()) emit_declaration(*declaration);
  } else if (isa<clang::CompoundStmt>(code)) {
    emit_block(code, false);
  } else if (const auto* if_statement = dyn_cast<clang::IfStmt>(code)) {
    emit_block(nullptr, false, [&] { emit_if_statement(*if_statement); });
  } else if (const auto* attributed = dyn_cast<clang::AttributedStmt>(code)) {
    emit_attributed_statement(*attributed);
  } else if (isa<clang::ForStmt, clang::CXXForRangeStmt, clang::WhileStmt, clang::DoStmt>(code)) {
    emit_loop(*code, "");
  } else if (isa<clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt>(code)) {
    emit_jump(*code);
  } else if (isa<clang::GCCAsmStmt>(code)) {
    listing_.add_statement(printer_.print_node(code));
  } else {
    program_.throw_template_error(code->getBeginLoc(), std::string(code->getStmtClassName()) +
                                                           " is outside the template subset");
  }
}

void Specializer::emit_block(const clang::Stmt* code, bool has_braces,
                             const std::function<void()>& emit_prologue) {
  const Environment::Scope scope(environment_);
  const Listing::Checkpoint checkpoint = listing_.open_scope();
  if (emit_prologue) emit_prologue();
  if (const auto* compound = llvm::dyn_cast_or_null<clang::CompoundStmt>(code)) {
    for (const clang::Stmt* child : compound->body()) emit_statement(child);
  } else {
    emit_statement(code);
  }
  listing_.close_scope(checkpoint, has_braces);
}

void Specializer::emit_declaration(const clang::Decl& declaration) {
  if (isa<clang::StaticAssertDecl>(declaration)) return;
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(&declaration)) {
    listing_.add_statement("using " + alias->getNameAsString() + " [[maybe_unused]] = " +
                           program_.format_type(alias->getUnderlyingType()) + ";");
    return;
  }
  const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
  if (variable == nullptr || isa<clang::DecompositionDecl>(variable) ||
      (variable->isStaticLocal() && !variable->hasAttr<clang::CUDASharedAttr>())) {
    program_.throw_template_error(declaration.getLocation(),
                                  "this declaration is outside the template subset");
  }
  const clang::Expr* initializer = variable->getInit();
  if (auto value = evaluator_.evaluate_constant_initializer(*variable, initializer)) {
    environment_.add_binding({variable, std::move(value)});
  } else if (!emit_scratch_array(*variable)) {
    const std::string text = initializer != nullptr ? printer_.print_node(initializer) : "";
    // A call counts as a side effect, unless constant folding removed it from the residual text.
    const bool may_call = text.contains('(');
    emit_variable(
        *variable, text.empty() ? std::nullopt : std::optional(text),
        initializer == nullptr || !initializer->HasSideEffects(program_.get_context(), may_call));
  }
}

void Specializer::emit_variable(const clang::VarDecl& variable,
                                const std::optional<std::string>& initializer, bool is_pure) {
  const std::string line = format_specifiers(variable, program_.get_context()) +
                           bind_unique_name(variable) + (initializer ? " = " + *initializer : "") +
                           ";";
  const bool is_indirect =
      variable.getType()->isPointerType() || variable.getType()->isReferenceType();
  listing_.add_variable(
      line, environment_.find_binding(&variable)->code,
      is_indirect ? Listing::VariableKind::indirect : Listing::VariableKind::value, is_pure);
}

bool Specializer::emit_scratch_array(const clang::VarDecl& variable) {
  const auto* call = variable.hasInit()
                         ? dyn_cast<clang::CallExpr>(strip_implicit_nodes(variable.getInit()))
                         : nullptr;
  if (call == nullptr || !program_.is_intrinsic_call(*call, "allocate_scratch") ||
      !program_.is_read_only(variable)) {
    return false;
  }
  const auto count = evaluator_.evaluate_integer(call->getArg(1));
  if (!count || std::cmp_greater(*count, program_.get_request().max_scratch_size)) return false;
  const clang::QualType array = program_.get_context().getConstantArrayType(
      variable.getType()->getPointeeType(), llvm::APInt(64, std::max<std::int64_t>(*count, 1)),
      nullptr, clang::ArraySizeModifier::Normal, 0);
  const std::string line = bind_unique_name(variable, array) + ";";
  listing_.add_variable(line, environment_.find_binding(&variable)->code,
                        Listing::VariableKind::value, true);
  return true;
}

std::string Specializer::bind_unique_name(const clang::VarDecl& variable, clang::QualType type) {
  const std::string original_name = variable.getNameAsString();
  std::string name = original_name;
  for (int suffix = 2;
       !name.empty() && (environment_.is_name_in_use(name) || program_.is_global_name(name));
       ++suffix) {
    name = original_name + "_" + std::to_string(suffix);
  }
  environment_.add_binding({&variable, std::nullopt, name});
  return program_.format_type(type.isNull() ? variable.getTypeSourceInfo()->getType() : type, name);
}

void Specializer::emit_if_statement(const clang::IfStmt& code) {
  emit_statement(code.getInit());
  emit_statement(code.getConditionVariableDeclStmt());
  if (const auto condition = evaluator_.evaluate_integer(code.getCond())) {
    emit_statement(*condition != 0 ? code.getThen() : code.getElse());
    return;
  }
  listing_.add_structural_line("if (" + printer_.print_node(code.getCond()) + ") {");
  emit_block(code.getThen(), true);
  if (code.getElse() != nullptr) {
    listing_.add_structural_line("} else {");
    emit_block(code.getElse(), true);
  }
  listing_.add_structural_line("}");
}

void Specializer::emit_jump(const clang::Stmt& code) {
  if (isa<clang::ReturnStmt>(code) ? inline_depth_ > 0 : enclosing_loop_ != LoopKind::residual) {
    program_.throw_template_error(
        code.getBeginLoc(), "cannot jump out of an unrolled loop or an inlined helper; use `if`");
  }
  listing_.add_statement(printer_.print_node(&code));
}

void Specializer::inline_call(const clang::CallExpr& call, const clang::FunctionDecl& helper) {
  if (inline_depth_ == kMaxInlineDepth)
    program_.throw_template_error(call.getExprLoc(), "recursion exceeds the depth limit");
  const llvm::SaveAndRestore depth_guard(inline_depth_, inline_depth_ + 1);
  emit_block(helper.getBody(), false, [&] {
    // Evaluate all arguments before binding any parameter, because a helper may be recursive.
    std::vector<std::pair<std::optional<Binding>, std::string>> arguments;
    for (const clang::ParmVarDecl* parameter : helper.parameters()) {
      const clang::Expr* argument = call.getArg(parameter->getFunctionScopeIndex());
      if (isa<clang::CXXDefaultArgExpr>(argument)) argument = strip_implicit_nodes(argument);
      auto binding = bind_without_copy(*parameter, argument);
      arguments.emplace_back(binding, binding ? "" : printer_.print_node(argument));
    }
    for (const clang::ParmVarDecl* parameter : helper.parameters()) {
      const unsigned index = parameter->getFunctionScopeIndex();
      const auto& [binding, code] = arguments[index];
      if (binding) {
        environment_.add_binding(*binding);
      } else if (!parameter->getName().empty()) {
        emit_variable(*parameter, code,
                      !call.getArg(index)->HasSideEffects(program_.get_context()));
      }
    }
  });
}

std::optional<Binding> Specializer::bind_without_copy(const clang::VarDecl& parameter,
                                                      const clang::Expr* argument) {
  if (auto value = evaluator_.evaluate_constant_initializer(parameter, argument))
    return Binding{&parameter, value};
  const auto* reference = dyn_cast<clang::DeclRefExpr>(strip_implicit_nodes(argument));
  const Binding* argument_binding =
      reference != nullptr ? environment_.find_binding(reference->getDecl()) : nullptr;
  if (argument_binding == nullptr || argument_binding->value) return std::nullopt;
  const auto* variable = llvm::cast<clang::VarDecl>(reference->getDecl());
  const bool is_immutable = program_.is_read_only(parameter) && program_.is_read_only(*variable) &&
                            !variable->getType()->isReferenceType();
  if (!parameter.getType()->isReferenceType() && !is_immutable) return std::nullopt;
  return Binding{&parameter, std::nullopt, argument_binding->code};
}

}  // namespace vitgen::partial
