#include "generator/specialize/clang/value.hpp"

#include <cstring>
#include <functional>
#include <stdexcept>
#include <utility>

#include "generator/specialize/clang/program.hpp"

namespace vitgen::partial {
namespace {

template <class T>
T read_unaligned(const std::byte* address) {
  T value{};
  std::memcpy(static_cast<void*>(&value), address, sizeof value);
  return value;
}

}  // namespace

PlanReader::PlanReader(const clang::ASTContext& context, const void* plan, clang::QualType type,
                       const std::string& name)
    : context_(&context) {
  const auto* data = static_cast<const std::byte*>(plan);
  plan_ = {std::make_shared<Storage>(Storage{data, 1, type, "", name, true}), data, type, ""};
  collect_top_level_storages(plan_);
}

void PlanReader::collect_top_level_storages(const StaticLValue& object) {
  const clang::RecordDecl* record = object.type->getAsRecordDecl();
  if (record == nullptr) return;
  for (const clang::FieldDecl* field : record->fields()) {
    const Value value = get_member(object, *field);
    if (const auto* lvalue = std::get_if<StaticLValue>(&value)) {
      collect_top_level_storages(*lvalue);
    } else {
      top_level_storages_.push_back(std::get<Slice>(value).storage);
    }
  }
}

Value PlanReader::get_member(const StaticLValue& object, const clang::FieldDecl& field) const {
  const std::string name = field.getNameAsString();
  return decay_to_slice({object.storage, object.address + context_->getFieldOffset(&field) / 8,
                         field.getType(), object.access_path + "." + name},
                        name);
}

std::optional<Value> PlanReader::get_element(const Slice& slice, std::int64_t index) const {
  const Storage& storage = *slice.storage;
  index += slice.offset;
  if (index < 0 || index >= storage.size) return std::nullopt;
  const std::int64_t stride = context_->getTypeSizeInChars(storage.element_type).getQuantity();
  return decay_to_slice({slice.storage, storage.data + index * stride, storage.element_type,
                         "[" + std::to_string(index) + "]"},
                        storage.field_name);
}

Value PlanReader::decay_to_slice(StaticLValue lvalue, const std::string& field_name) const {
  const bool is_in_plan = lvalue.storage == plan_.storage;
  Storage storage{lvalue.address, 0,  get_table_element_type(lvalue.type),
                  field_name,     {}, is_in_plan};
  if (const auto* array = context_->getAsConstantArrayType(lvalue.type)) {
    storage.size = array->getSExtSize();
    storage.element_type = array->getElementType();
    storage.path = lvalue.storage->path + lvalue.access_path;
  } else if (!storage.element_type.isNull()) {
    storage.data = read_unaligned<const std::byte*>(lvalue.address);
    storage.size = read_unaligned<std::uint32_t>(lvalue.address + sizeof storage.data);
    storage.path = lvalue.storage->path + lvalue.access_path + ".data";
  } else {
    return lvalue;
  }
  storage.element_type = storage.element_type.getCanonicalType().getUnqualifiedType();

  // A nested table that is a subrange of a top-level table is represented as an offset into it.
  const std::int64_t stride = context_->getTypeSizeInChars(storage.element_type).getQuantity();
  const std::less_equal<> is_less_equal;
  for (const auto& top_level : top_level_storages_) {
    const bool is_contained = !is_in_plan && storage.size > 0 &&
                              top_level->element_type == storage.element_type &&
                              is_less_equal(top_level->data, storage.data) &&
                              is_less_equal(storage.data + storage.size * stride,
                                            top_level->data + top_level->size * stride);
    if (is_contained)
      return Slice{top_level, (storage.data - top_level->data) / stride, storage.size};
    if (is_in_plan && top_level->path == storage.path) return Slice{top_level, 0, storage.size};
  }
  const std::int64_t size = storage.size;
  return Slice{std::make_shared<Storage>(std::move(storage)), 0, size};
}

Value PlanReader::load_value(const Value& value) const {
  const auto* lvalue = std::get_if<StaticLValue>(&value);
  if (lvalue == nullptr || lvalue->type->isRecordType()) return value;
  if (lvalue->type->isSpecificBuiltinType(clang::BuiltinType::Double)) {
    return read_unaligned<double>(lvalue->address);
  }
  if (lvalue->type->isSpecificBuiltinType(clang::BuiltinType::Float)) {
    return static_cast<double>(read_unaligned<float>(lvalue->address));
  }
  if (!lvalue->type->isIntegralOrEnumerationType()) {
    throw std::logic_error(
        lvalue->storage->path + lvalue->access_path +
        ": unsupported type; a plan may contain only numbers, structures, arrays and tables");
  }
  std::uint64_t bits = 0;  // All supported targets are little-endian.
  std::memcpy(&bits, lvalue->address, context_->getTypeSize(lvalue->type) / 8);
  return context_->MakeIntValue(bits, lvalue->type);
}

}  // namespace vitgen::partial
