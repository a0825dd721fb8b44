// The static values of the partial evaluator. Plan data is not copied: it is read from the
// in-memory object, using Clang's record layouts.
#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/APSInt.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace vitgen::partial {

/// The storage of a table or array of the plan, or of the plan itself.
struct Storage {
  const std::byte* data = nullptr;
  std::int64_t size = 0;
  clang::QualType element_type;
  /// The name of the plan field that contains this storage.
  std::string field_name;
  /// The expression that evaluates to `data`, starting from the entry function's first parameter.
  std::string path;
  /// True if `path` passes through no other table.
  bool is_top_level = false;
};

/// A number or structure in the plan, identified by its address.
struct StaticLValue {
  std::shared_ptr<const Storage> storage;
  const std::byte* address = nullptr;
  clang::QualType type;
  /// The subscript and member accesses from `storage` to this object, such as `[3].cost`.
  std::string access_path;
};

/// A table, an array or a pointer: `size` elements of `storage`, starting at index `offset`.
struct Slice {
  std::shared_ptr<const Storage> storage;
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

using Value = std::variant<llvm::APSInt, double, StaticLValue, Slice>;

/// Reads static values from the in-memory plan.
class PlanReader {
 public:
  PlanReader(const clang::ASTContext& context, const void* plan, clang::QualType type,
             const std::string& name);

  [[nodiscard]] const StaticLValue& get_plan() const { return plan_; }

  /// Returns a Slice if `field` is a table or an array, else a StaticLValue.
  [[nodiscard]] Value get_member(const StaticLValue& object, const clang::FieldDecl& field) const;
  /// Returns std::nullopt if `slice.offset + index` is outside the storage.
  [[nodiscard]] std::optional<Value> get_element(const Slice& slice, std::int64_t index) const;
  /// Returns the number that a scalar StaticLValue designates, and any other value unchanged.
  [[nodiscard]] Value load_value(const Value& value) const;

 private:
  /// Converts an `lvalue` of table or array type to a Slice, and returns any other unchanged.
  [[nodiscard]] Value decay_to_slice(StaticLValue lvalue, const std::string& field_name) const;
  void collect_top_level_storages(const StaticLValue& object);

  const clang::ASTContext* context_;
  StaticLValue plan_;
  std::vector<std::shared_ptr<const Storage>> top_level_storages_;
};

}  // namespace vitgen::partial
