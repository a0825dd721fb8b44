#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "generator/specialize/clang/program.hpp"
#include "generator/specialize/clang/value.hpp"
#include "generator/specialize/specialize.hpp"

namespace vitgen::partial {

/// Converts static values to residual code. Tables are referenced through placeholders, because
/// code may later be discarded and only the tables of the remaining code must be emitted;
/// `resolve_placeholders` substitutes their names.
class Lifter {
 public:
  /// If `embedding` is null, the residual code reads tables through the plan.
  Lifter(const TemplateProgram& program, const PlanReader& plan_reader, Embedding* embedding)
      : program_(&program), plan_reader_(&plan_reader), embedding_(embedding) {}

  /// Returns an expression of `type` for `value`. It binds tighter than any binary operator.
  std::string lift_value(const Value& value, clang::QualType type);
  /// Returns an expression for a pointer to the first element of `storage`.
  std::string lift_storage_address(const std::shared_ptr<const Storage>& storage);

  /// Returns `body` with table names for its placeholders, preceded by any declarations they need.
  std::string resolve_placeholders(const std::string& body);

 private:
  std::string format_initializer(const Value& value, clang::QualType type);
  [[nodiscard]] bool is_named_field(const Storage& storage) const;

  std::string embed_storage(const std::shared_ptr<const Storage>& storage);
  std::string embed_slices(const std::vector<Slice>& slices);
  std::vector<std::string> format_initializers(const std::vector<Value>& values,
                                               clang::QualType type);
  std::vector<std::string> format_table_initializers(const std::vector<Value>& tables);
  std::string intern_constant(const Storage& storage, std::string values);

  const TemplateProgram* program_;
  const PlanReader* plan_reader_;
  Embedding* embedding_;
  std::vector<std::shared_ptr<const Storage>> placeholder_storages_;
  /// Both maps are keyed by Storage::path.
  std::map<std::string, std::size_t> placeholder_indices_;
  std::map<std::string, std::string> table_names_;
};

}  // namespace vitgen::partial
