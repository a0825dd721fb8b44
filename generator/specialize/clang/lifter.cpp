#include "generator/specialize/clang/lifter.hpp"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <utility>

#include "generator/specialize/source.hpp"

namespace vitgen::partial {
namespace {

constexpr char kPlaceholderDelimiter = '\1';
constexpr std::int64_t kMaxVectorBytes = 64;

/// Returns the suffix that gives a literal the type `type`, or null if there is none.
const char* get_literal_suffix(clang::QualType type) {
  const auto* builtin = type->getAs<clang::BuiltinType>();
  switch (builtin != nullptr ? builtin->getKind() : clang::BuiltinType::Void) {
    case clang::BuiltinType::Bool:
    case clang::BuiltinType::Int:
    case clang::BuiltinType::Float:
    case clang::BuiltinType::Double:
      return "";
    case clang::BuiltinType::UInt:
      return "U";
    case clang::BuiltinType::Long:
      return "L";
    case clang::BuiltinType::ULong:
      return "UL";
    case clang::BuiltinType::LongLong:
      return "LL";
    case clang::BuiltinType::ULongLong:
      return "ULL";
    default:
      return nullptr;
  }
}

/// Formats `number` without an integer suffix or a cast, for use in a braced initialiser list.
std::string format_number(const Value& number, clang::QualType type) {
  if (const auto* real = std::get_if<double>(&number)) {
    const bool is_float = type->isSpecificBuiltinType(clang::BuiltinType::Float);
    return is_float ? format_real_literal(static_cast<float>(*real)) : format_real_literal(*real);
  }
  const auto& integer = std::get<llvm::APSInt>(number);
  if (type->isBooleanType()) return integer.isZero() ? "false" : "true";
  if (integer.isSigned() && integer.isMinSignedValue() && integer.getBitWidth() >= 32) {
    return "-" + llvm::toString(~integer, 10, true) + " - 1";
  }
  return llvm::toString(integer, 10, integer.isSigned());
}

std::string format_pointer_offset(const std::string& base, std::int64_t offset) {
  return offset == 0 ? base : base + " + " + std::to_string(offset);
}

std::string format_braced_list(const std::vector<std::string>& parts) {
  return "{" + llvm::join(parts, ", ") + "}";
}

}  // namespace

std::string Lifter::lift_value(const Value& value, clang::QualType type) {
  type = type.getCanonicalType().getUnqualifiedType();
  const auto* lvalue = std::get_if<StaticLValue>(&value);
  if (lvalue != nullptr &&
      (embedding_ == nullptr ? type->isRecordType() : is_named_field(*lvalue->storage))) {
    return lift_storage_address(lvalue->storage) + lvalue->access_path;
  }
  if (type->isRecordType()) return program_->format_type(type) + format_initializer(value, type);
  if (const auto* slice = std::get_if<Slice>(&value)) {
    const std::string start = lift_storage_address(slice->storage);
    return slice->offset == 0 ? start : "&" + start + "[" + std::to_string(slice->offset) + "]";
  }
  const std::string text = format_number(plan_reader_->load_value(value), type);
  const char* suffix = get_literal_suffix(type);
  if (suffix == nullptr) return "static_cast<" + program_->format_type(type) + ">(" + text + ")";
  return text.front() == '-' ? "(" + text + suffix + ")" : text + suffix;
}

std::string Lifter::lift_storage_address(const std::shared_ptr<const Storage>& storage) {
  if (embedding_ == nullptr &&
      (!storage->is_top_level || storage == plan_reader_->get_plan().storage)) {
    return storage->path;
  }
  const auto [placeholder, is_new] =
      placeholder_indices_.try_emplace(storage->path, placeholder_storages_.size());
  if (is_new) placeholder_storages_.push_back(storage);
  return kPlaceholderDelimiter + std::to_string(placeholder->second) + kPlaceholderDelimiter;
}

std::string Lifter::format_initializer(const Value& value, clang::QualType type) {
  if (get_table_element_type(type).isNull()) return format_initializers({value}, type).front();
  const auto& table = std::get<Slice>(value);
  return format_braced_list(
      {format_pointer_offset(lift_storage_address(table.storage), table.offset),
       std::to_string(table.size)});
}

bool Lifter::is_named_field(const Storage& storage) const {
  return std::ranges::find(embedding_->named_fields, storage.field_name) !=
         embedding_->named_fields.end();
}

std::string Lifter::resolve_placeholders(const std::string& body) {
  std::string declarations;
  std::string text;
  for (llvm::StringRef remaining = body; !remaining.empty();) {
    const auto [code, after_delimiter] = remaining.split(kPlaceholderDelimiter);
    const auto [placeholder, after] = after_delimiter.split(kPlaceholderDelimiter);
    remaining = after;
    text += code;
    if (placeholder.empty()) continue;
    const auto storage = placeholder_storages_[std::stoul(placeholder.str())];
    if (embedding_ != nullptr) {
      text += embed_storage(storage);
      continue;
    }
    // Load the pointer into a local once: the compiler must assume that any vector store may alias
    // the plan, and would otherwise reload it.
    const std::string name = "table" + placeholder.str() + "_" + storage->field_name;
    if (table_names_.try_emplace(storage->path, name).second) {
      declarations += "const auto* const " + name + " = " + storage->path + ";\n";
    }
    text += name;
  }
  return declarations + text;
}

std::string Lifter::embed_storage(const std::shared_ptr<const Storage>& storage) {
  if (!table_names_.contains(storage->path)) {
    table_names_.emplace(storage->path,
                         embed_slices(std::vector{Slice{storage, 0, storage->size}}));
  }
  return table_names_.at(storage->path);
}

std::string Lifter::embed_slices(const std::vector<Slice>& slices) {
  const Storage& storage = *slices.front().storage;
  const bool is_aggregate = !storage.element_type->isScalarType();
  std::vector<Value> elements;
  std::string values;
  for (const Slice& slice : slices) {
    for (std::int64_t index = 0; index < slice.size; ++index) {
      Value element = plan_reader_->get_element(slice, index).value();
      if (is_aggregate || storage.element_type->isEnumeralType()) {
        elements.push_back(std::move(element));
      } else {
        values += (values.empty() ? "" : "\n") +
                  format_number(plan_reader_->load_value(element), storage.element_type);
      }
    }
  }
  if (!elements.empty())
    values = llvm::join(format_initializers(elements, storage.element_type), "\n");
  // Unreachable code may read an empty table, and GCC warns unless the array can hold one vector.
  if (values.empty()) {
    const auto count =
        is_aggregate
            ? 1
            : kMaxVectorBytes /
                  program_->get_context().getTypeSizeInChars(storage.element_type).getQuantity();
    const std::string zero = is_aggregate ? "{}"
                             : storage.element_type->isEnumeralType()
                                 ? program_->format_type(storage.element_type) + "{}"
                                 : "0";
    values = llvm::join(std::vector(count, zero), "\n");
  }
  return intern_constant(storage, std::move(values));
}

// Iterates over fields in the outer loop and values in the inner one, so that the nested tables of
// one field are pooled in a single array.
std::vector<std::string> Lifter::format_initializers(const std::vector<Value>& values,
                                                     clang::QualType type) {
  if (!get_table_element_type(type).isNull()) return format_table_initializers(values);
  std::vector<std::string> texts;
  if (type->isScalarType()) {
    for (const Value& value : values) {
      const Value number = plan_reader_->load_value(value);
      texts.push_back(type->isEnumeralType() ? lift_value(number, type)
                                             : format_number(number, type));
    }
    return texts;
  }
  std::vector<std::vector<std::string>> row_initializers(values.size());
  const auto add_column = [&](clang::QualType part_type, const auto& get_part) {
    std::vector<Value> column(values.size());
    std::ranges::transform(values, column.begin(), get_part);
    std::vector<std::string> cells = format_initializers(column, part_type);
    for (std::size_t row = 0; row < cells.size(); ++row)
      row_initializers[row].push_back(std::move(cells[row]));
  };
  if (const auto* array = program_->get_context().getAsConstantArrayType(type)) {
    for (std::int64_t index = 0; index < array->getSExtSize(); ++index) {
      add_column(array->getElementType(), [&](const Value& value) {
        return plan_reader_->get_element(std::get<Slice>(value), index).value();
      });
    }
  } else {
    for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields()) {
      add_column(field->getType(), [&](const Value& value) {
        return plan_reader_->get_member(std::get<StaticLValue>(value), *field);
      });
    }
  }
  texts.resize(row_initializers.size());
  std::ranges::transform(row_initializers, texts.begin(), format_braced_list);
  return texts;
}

std::vector<std::string> Lifter::format_table_initializers(const std::vector<Value>& tables) {
  std::vector<Slice> pooled;
  for (const Value& value : tables) {
    const auto& table = std::get<Slice>(value);
    if (table.size > 0 && !table.storage->is_top_level) pooled.push_back(table);
  }
  const std::string pool = pooled.empty() ? "" : embed_slices(pooled);
  std::int64_t pool_offset = 0;
  std::vector<std::string> texts;
  for (const Value& value : tables) {
    const auto& table = std::get<Slice>(value);
    std::string data = "nullptr";
    if (table.size > 0) {
      data =
          table.storage->is_top_level
              ? format_pointer_offset(embed_storage(table.storage), table.offset)
              : format_pointer_offset(pool, std::exchange(pool_offset, pool_offset + table.size));
    }
    texts.push_back(format_braced_list({data, std::to_string(table.size)}));
  }
  return texts;
}

std::string Lifter::intern_constant(const Storage& storage, std::string values) {
  ConstantArray candidate{embedding_->scope, storage.field_name,
                          program_->format_type(storage.element_type), std::move(values)};
  int same_name_count = 0;
  for (const ConstantArray& existing : embedding_->constants) {
    const bool has_same_name =
        existing.name == candidate.name || existing.name.starts_with(candidate.name + "_");
    if (existing.type == candidate.type && existing.values == candidate.values &&
        (has_same_name || !is_named_field(storage))) {
      return existing.scope + "::" + existing.name;
    }
    same_name_count += has_same_name && existing.scope == candidate.scope ? 1 : 0;
  }
  if (same_name_count > 0) candidate.name += "_" + std::to_string(same_name_count + 1);
  embedding_->constants.push_back(candidate);
  return candidate.scope + "::" + candidate.name;
}

}  // namespace vitgen::partial
