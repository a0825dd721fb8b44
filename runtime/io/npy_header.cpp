#include "runtime/io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "runtime/io/readers.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class T, bool kBigEndian>
void convert_elements(const char* input, std::span<double> output) {
  for (double& value : output) {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), input, sizeof(T));
    if constexpr (kBigEndian) std::ranges::reverse(bytes);
    value = static_cast<double>(std::bit_cast<T>(bytes));
    input += sizeof(T);
  }
}

struct ElementType {
  std::string_view name;
  NpyHeader::Converter little_endian_converter;
  NpyHeader::Converter big_endian_converter;
};

template <class T>
constexpr ElementType create_element_type(std::string_view name) {
  return {name, convert_elements<T, false>, convert_elements<T, true>};
}

constexpr std::array kElementTypes{
    create_element_type<std::uint8_t>("b1"), create_element_type<std::uint8_t>("u1"),
    create_element_type<std::int8_t>("i1"),  create_element_type<std::uint16_t>("u2"),
    create_element_type<std::int16_t>("i2"), create_element_type<std::uint32_t>("u4"),
    create_element_type<std::int32_t>("i4"), create_element_type<std::uint64_t>("u8"),
    create_element_type<std::int64_t>("i8"), create_element_type<float>("f4"),
    create_element_type<double>("f8")};

[[noreturn]] void throw_invalid_header_error(const ByteSource& source) {
  source.throw_error_at_line(0, "invalid or truncated .npy header; write the file with numpy.save");
}

/// Returns the header's Python dictionary, with whitespace removed and `"` replaced by `'`.
std::string read_dictionary(ByteSource& source) {
  const std::string_view start = source.peek_bytes(12);
  if (start.size() < 12 || !start.starts_with(kNpyMagic) || start[6] < 1 || start[6] > 3) {
    throw_invalid_header_error(source);
  }
  const std::size_t size_bytes = start[6] == 1 ? 2 : 4;
  std::uint32_t size = 0;
  std::memcpy(&size, start.data() + 8, size_bytes);
  source.skip_bytes(8 + size_bytes);
  if (size > kMaxNameBytes) throw_invalid_header_error(source);
  std::string text(size, ' ');
  if (source.read_bytes(text) < size) throw_invalid_header_error(source);
  std::erase_if(text, is_space);
  std::ranges::replace(text, '"', '\'');
  return text;
}

/// Returns the part of `text` between `prefix` and the next character in `terminators`.
std::string_view extract_field(const ByteSource& source, std::string_view text,
                               std::string_view prefix, std::string_view terminators) {
  const std::size_t start = text.find(prefix);
  if (start == std::string_view::npos) throw_invalid_header_error(source);
  text.remove_prefix(start + prefix.size());
  const std::size_t end = text.find_first_of(terminators);
  if (end == std::string_view::npos) throw_invalid_header_error(source);
  return text.substr(0, end);
}

void set_element_type(const ByteSource& source, std::string_view descr, NpyHeader& header) {
  for (const ElementType& type : kElementTypes) {
    if (descr.size() != 5 || descr.substr(2, 2) != type.name) continue;
    header.converter = descr[1] == '>' ? type.big_endian_converter : type.little_endian_converter;
    header.is_floating_point = type.name[0] == 'f';
    header.element_bytes = static_cast<std::size_t>(type.name[1] - '0');
    return;
  }
  std::string dtype_name(descr);
  std::erase(dtype_name, '\'');
  source.throw_error_at_line(0, "the array's dtype is " + quote_text(dtype_name) +
                                    "; save it as integers, float32 or float64");
}

std::vector<std::uint64_t> parse_shape(const ByteSource& source, std::string_view dictionary) {
  std::vector<std::uint64_t> shape;
  for (std::string_view rest = extract_field(source, dictionary, "'shape':(", ")");
       !rest.empty();) {
    std::string_view token = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(token.size() + 1, rest.size()));
    if (token.ends_with('L')) token.remove_suffix(1);  // Python 2's long integer suffix.
    const auto size = parse_number<std::uint64_t>(token);
    if (!size) throw_invalid_header_error(source);
    shape.push_back(*size);
  }
  return shape;
}

}  // namespace

std::string NpyHeader::format_shape() const {
  std::string text;
  for (const std::uint64_t size : shape) text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text.empty() ? "()" : text;
}

NpyHeader read_npy_header(ByteSource& source) {
  const std::string text = read_dictionary(source);
  NpyHeader header;
  set_element_type(source, extract_field(source, text, "'descr':", ",}"), header);
  const std::string_view order = extract_field(source, text, "'fortran_order':", ",}");
  if (order != "True" && order != "False") throw_invalid_header_error(source);
  header.is_fortran_order = order == "True";

  header.data_bytes = header.element_bytes;
  bool has_overflow = false;
  header.shape = parse_shape(source, text);
  for (const std::uint64_t size : header.shape)
    has_overflow |= __builtin_mul_overflow(header.data_bytes, size, &header.data_bytes);
  if (has_overflow || header.data_bytes > source.get_remaining_size().value_or(UINT64_MAX)) {
    source.throw_error_at_line(0,
                               "the header declares " + header.format_shape() +
                                   " values, which exceeds the file size; the file is truncated");
  }
  return header;
}

std::vector<std::uint64_t> peek_npy_shape(ByteSource& source) {
  ByteSource prefix =
      ByteSource::open_memory(source.get_name(), source.peek_bytes(2 * kMaxNameBytes));
  return parse_shape(source, read_dictionary(prefix));
}

}  // namespace vitgen
