// Speculative loop unrolling. Nested loops are decided first, in each iteration of the outer loop.
// If the unrolled code exceeds the statement budget, it is discarded and the loop is emitted as a
// loop with a dynamic variable.
//
// A range-for over a table benefits much more from unrolling than a counted loop, because the
// fields of its elements become static. It therefore gets a second attempt, in which nested
// counted loops have a reduced budget, so that the long ones are not unrolled.
#include <clang/AST/Attr.h>
#include <llvm/Support/SaveAndRestore.h>

#include <utility>

#include "generator/specialize/clang/arithmetic.hpp"
#include "generator/specialize/clang/specializer.hpp"

namespace vitgen::partial {
namespace {

using llvm::dyn_cast;

/// One attempt may emit at most kMaxBacktrackFactor * budget statements, including those of nested
/// attempts that were discarded.
constexpr std::size_t kMaxBacktrackFactor = 8;
/// In a second attempt, the budget of a counted loop is divided by this value.
constexpr std::size_t kBudgetDivisor = 16;

const clang::Decl* get_referenced_variable(const clang::Expr* expression) {
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference != nullptr ? reference->getDecl() : nullptr;
}

const clang::VarDecl* get_loop_counter(const clang::ForStmt& code) {
  const auto* init_statement = llvm::dyn_cast_or_null<clang::DeclStmt>(code.getInit());
  if (init_statement == nullptr || !init_statement->isSingleDecl()) return nullptr;
  const auto* counter = dyn_cast<clang::VarDecl>(init_statement->getSingleDecl());
  return counter != nullptr && counter->hasInit() ? counter : nullptr;
}

const clang::Stmt* get_loop_body(const clang::Stmt& code) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(&code)) return loop->getBody();
  if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(&code)) return loop->getBody();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&code)) return loop->getBody();
  return llvm::cast<clang::DoStmt>(code).getBody();
}

}  // namespace

void Specializer::emit_loop(const clang::Stmt& code, const std::string& pragma) {
  if (pragma.empty()) {
    const auto* range = dyn_cast<clang::CXXForRangeStmt>(&code);
    const auto* for_statement = dyn_cast<clang::ForStmt>(&code);
    if (range != nullptr ? unroll_range_loop(*range)
                         : for_statement != nullptr && unroll_counted_loop(*for_statement)) {
      return;
    }
  }
  const llvm::SaveAndRestore loop_guard(enclosing_loop_, LoopKind::residual);
  emit_block(nullptr, false, [&] {
    std::string line = format_loop_header(code);
    listing_.add_structural_line(pragma);
    listing_.add_statement(std::move(line));
    emit_block(get_loop_body(code), true);
    const auto* do_statement = dyn_cast<clang::DoStmt>(&code);
    listing_.add_structural_line(
        do_statement != nullptr ? "} while (" + printer_.print_node(do_statement->getCond()) + ");"
                                : "}");
  });
}

// A loop whose unroll pragma has a count, or disables unrolling, is kept for the C++ compiler.
void Specializer::emit_attributed_statement(const clang::AttributedStmt& code) {
  for (const clang::Attr* attribute : code.getAttrs()) {
    const auto* hint = dyn_cast<clang::LoopHintAttr>(attribute);
    if (hint == nullptr) continue;
    const bool is_disabled = hint->getState() == clang::LoopHintAttr::Disable;
    const auto count =
        hint->getValue() != nullptr ? evaluator_.evaluate_integer(hint->getValue()) : 1;
    if (count && (is_disabled || hint->getValue() != nullptr)) {
      const bool is_cuda = program_.get_request().language == Language::cuda;
      emit_loop(*code.getSubStmt(),
                (is_cuda ? "#pragma unroll " : "#pragma GCC unroll ") + std::to_string(*count));
      return;
    }
  }
  emit_statement(code.getSubStmt());
}

std::string Specializer::format_loop_header(const clang::Stmt& code) {
  if (const auto* range = dyn_cast<clang::CXXForRangeStmt>(&code)) {
    emit_statement(range->getInit());
    const clang::Expr* range_expression = range->getRangeInit();
    const std::string text = printer_.print_node(range_expression);
    return "for (" + bind_unique_name(*range->getLoopVariable()) + " : " + text + ") {";
  }
  if (const auto* while_statement = dyn_cast<clang::WhileStmt>(&code)) {
    return "while (" + printer_.print_node(while_statement->getCond()) + ") {";
  }
  const auto* for_statement = dyn_cast<clang::ForStmt>(&code);
  if (for_statement == nullptr) return "do {";
  std::string init_text;
  if (const clang::VarDecl* counter = get_loop_counter(*for_statement)) {
    const std::string initializer = printer_.print_node(counter->getInit());
    init_text = bind_unique_name(*counter) + " = " + initializer;
  } else {
    emit_statement(for_statement->getInit());
  }
  const auto print_clause = [&](const clang::Expr* clause) {
    return clause != nullptr ? printer_.print_node(clause) : "";
  };
  return "for (" + init_text + "; " + print_clause(for_statement->getCond()) + "; " +
         print_clause(for_statement->getInc()) + ") {";
}

bool Specializer::unroll_range_loop(const clang::CXXForRangeStmt& code) {
  const clang::VarDecl& variable = *code.getLoopVariable();
  const auto range =
      code.getInit() == nullptr ? evaluator_.evaluate_slice(code.getRangeInit()) : std::nullopt;
  if (!range || !program_.is_read_only(variable)) return false;
  const clang::QualType type = variable.getType().getNonReferenceType();
  const bool is_same_type =
      program_.get_context().hasSameUnqualifiedType(type, range->storage->element_type);
  const auto get_iteration_value = [&](std::int64_t iteration) {
    auto element = plan_reader_.get_element(*range, iteration);
    if (element && !is_same_type)
      element = convert_value(plan_reader_.load_value(*element), type, program_.get_context());
    if (!element)
      program_.throw_template_error(code.getBeginLoc(),
                                    "cannot evaluate an element of this static range");
    return *element;
  };
  const std::size_t budget = program_.get_request().unroll_budget;
  const int previous_long_loop_count = long_loop_count_;
  if (unroll_iterations(code.getBody(), variable, range->size, budget, get_iteration_value))
    return true;
  if (long_loop_count_ == previous_long_loop_count) return false;
  const llvm::SaveAndRestore budget_guard(uses_reduced_budget_, true);
  return unroll_iterations(code.getBody(), variable, range->size, budget, get_iteration_value);
}

bool Specializer::unroll_counted_loop(const clang::ForStmt& code) {
  const clang::VarDecl* counter = get_loop_counter(code);
  if (counter == nullptr || code.getCond() == nullptr || code.getInc() == nullptr ||
      program_.may_modify_variable(*code.getBody(), *counter)) {
    return false;
  }
  // A loop bounded by a prelude constant iterates over vector lanes. Unrolling it would make no
  // plan data static.
  if (const auto* condition =
          dyn_cast<clang::BinaryOperator>(strip_implicit_nodes(code.getCond()))) {
    const clang::Decl* bound = get_referenced_variable(condition->getRHS());
    if (bound != nullptr && program_.is_in_prelude(*bound)) return false;
  }
  const auto values = compute_counter_values(code, *counter);
  const std::size_t budget = program_.get_request().unroll_budget;
  const std::size_t previous_statement_count = listing_.get_statement_count();
  if (!values || !unroll_iterations(code.getBody(), *counter, std::ssize(*values),
                                    uses_reduced_budget_ ? budget / kBudgetDivisor : budget,
                                    [&](std::int64_t iteration) { return (*values)[iteration]; })) {
    return false;
  }
  if (!uses_reduced_budget_ &&
      listing_.get_statement_count() - previous_statement_count > budget / kBudgetDivisor)
    ++long_loop_count_;
  return true;
}

std::optional<std::vector<Value>> Specializer::compute_counter_values(
    const clang::ForStmt& code, const clang::VarDecl& counter) {
  std::vector<Value> values;
  auto value = evaluator_.evaluate_rvalue(counter.getInit());
  while (value && values.size() <= program_.get_request().max_trip_count) {
    const Environment::Scope scope(environment_);
    environment_.add_binding({&counter, value});
    const auto should_continue = evaluator_.evaluate_integer(code.getCond());
    if (!should_continue) break;
    if (*should_continue == 0) return values;
    values.push_back(*value);
    value = advance_counter(strip_implicit_nodes(code.getInc()), counter, values.back());
  }
  return std::nullopt;
}

std::optional<Value> Specializer::advance_counter(const clang::Expr* step,
                                                  const clang::VarDecl& counter,
                                                  const Value& value) {
  const auto* number = std::get_if<llvm::APSInt>(&value);
  if (number == nullptr) return std::nullopt;
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(step)) {
    if (!unary->isIncrementDecrementOp() ||
        get_referenced_variable(unary->getSubExpr()) != &counter)
      return {};
    llvm::APSInt next = *number;
    return unary->isIncrementOp() ? ++next : --next;
  }
  const auto* update = dyn_cast<clang::CompoundAssignOperator>(step);
  if (update == nullptr || get_referenced_variable(update->getLHS()) != &counter)
    return std::nullopt;
  const auto increment = evaluator_.evaluate_integer(update->getRHS());
  if (!increment) return std::nullopt;
  return fold_binary_operation(
      clang::BinaryOperator::getOpForCompoundAssignment(update->getOpcode()), *number,
      program_.get_context().MakeIntValue(*increment, counter.getType()));
}

bool Specializer::unroll_iterations(const clang::Stmt* body, const clang::VarDecl& variable,
                                    std::int64_t trip_count, std::size_t budget,
                                    const std::function<Value(std::int64_t)>& get_iteration_value) {
  if (std::cmp_greater(trip_count, budget)) return false;
  const llvm::SaveAndRestore loop_guard(enclosing_loop_, LoopKind::unrolled);
  const Listing::Checkpoint checkpoint = listing_.open_scope();
  const std::size_t previous_cumulative_count = listing_.get_cumulative_statement_count();
  for (std::int64_t iteration = 0; iteration < trip_count; ++iteration) {
    emit_block(body, false,
               [&] { environment_.add_binding({&variable, get_iteration_value(iteration)}); });
    // Unrolling a single iteration never increases the code size, so the budget does not apply.
    if (trip_count > 1 && (listing_.get_statement_count() - checkpoint.statement_count > budget ||
                           listing_.get_cumulative_statement_count() - previous_cumulative_count >
                               kMaxBacktrackFactor * budget)) {
      listing_.discard_scope(checkpoint);
      return false;
    }
  }
  return true;
}

}  // namespace vitgen::partial
