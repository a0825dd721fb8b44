#include "tests/formats/sample_files.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <cmath>

#include "generator/formats/model_reader.hpp"
#include "generator/formats/model_writer.hpp"

namespace vitgen::test {

std::ostream& operator<<(std::ostream& stream, const Record& record) {
  stream << record.name << ':';
  for (const double value : record.values) stream << ' ' << value;
  return stream;
}

std::vector<std::string_view> split_letters(std::string_view text) {
  std::vector<std::string_view> names;
  names.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) names.push_back(text.substr(i, 1));
  return names;
}

Records read_records(std::string_view bytes, const ReadOptions& options) {
  const Alphabet alphabet(options.symbols);
  Encoding encoding = options.feature_count > 0
                          ? Encoding::create_for_features(alphabet, options.feature_count)
                          : Encoding::create_for_model(alphabet, options.score_column);
  encoding.column_names = options.column_names;
  encoding.options = options.input;
  encoding.unknown_code = options.unknown_code;
  ByteSource source = ByteSource::open_memory(options.file_name, bytes, options.max_read_size);
  const auto reader = options.is_mahout_input
                          ? create_symbol_index_reader(std::move(source), encoding)
                          : open_record_reader(std::move(source), encoding, options.format);
  std::vector<std::byte> steps(options.capacity * encoding.get_step_bytes());
  Records records;
  while (reader->advance_to_next_record()) {
    std::vector<double>& values = records.emplace_back(Record{reader->get_name(), {}}).values;
    while (const std::size_t count = reader->read_steps(steps.data(), options.capacity)) {
      if (encoding.reads_scores()) {
        const auto* scores = reinterpret_cast<const double*>(steps.data());
        for (const double value : std::span(scores, count * encoding.column_count))
          values.push_back(std::isnan(value) ? kMissingValue : value);
        continue;
      }
      for (std::size_t i = 0; i < count; ++i)
        values.push_back(load_observation_code(steps.data(), encoding.get_step_bytes(), i));
    }
  }
  return records;
}

Model parse_model(std::string_view bytes, const std::string& file_name,
                  std::vector<std::string>* warnings) {
  ByteSource source = ByteSource::open_memory(file_name, bytes);
  return read_model(source, [&](const std::string& text) {
    if (warnings != nullptr) warnings->push_back(text);
  });
}

std::string serialize_json(const Model& model) {
  std::string text;
  write_json(model, [&](std::string_view chunk) { text += chunk; });
  return text;
}

std::string compress_gzip(std::string_view bytes, bool is_bgzip) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::array<Bytef, 6> extra{'B', 'C', 2, 0, 0, 0};
  gz_header header{};
  header.extra = extra.data();
  header.extra_len = extra.size();
  if (is_bgzip) deflateSetHeader(&stream, &header);
  std::string compressed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = compressed.size();
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

std::string compress_zstd(std::string_view bytes) {
  std::string compressed(ZSTD_compressBound(bytes.size()), '\0');
  compressed.resize(
      ZSTD_compress(compressed.data(), compressed.size(), bytes.data(), bytes.size(), 1));
  return compressed;
}

std::string compress_xz(std::string_view bytes) {
  std::string compressed(lzma_stream_buffer_bound(bytes.size()), '\0');
  std::size_t size = 0;
  if (lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr,
                              reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                              reinterpret_cast<std::uint8_t*>(compressed.data()), &size,
                              compressed.size()) != LZMA_OK)
    size = 0;
  return compressed.substr(0, size);
}

std::string compress_bzip2(std::string_view bytes) {
  std::string input(bytes);
  std::string compressed((2 * bytes.size()) + 600, '\0');
  auto size = static_cast<unsigned>(compressed.size());
  BZ2_bzBuffToBuffCompress(compressed.data(), &size, input.data(), input.size(), 1, 0, 0);
  return compressed.substr(0, size);
}

std::string create_npy_file(std::string_view descr, std::string_view shape, std::string_view data,
                            bool is_fortran_order) {
  const std::string header = "{'descr': '" + std::string(descr) +
                             "', 'fortran_order': " + (is_fortran_order ? "True" : "False") +
                             ", 'shape': " + std::string(shape) + ", }   \n";
  return std::string(kNpyMagic) +
         serialize_values<std::uint16_t>({1, static_cast<std::uint16_t>(header.size())}) + header +
         std::string(data);
}

std::string create_mahout_file(bool uses_legacy_layout) {
  const auto serialize_vector = [](const std::vector<double>& values) {
    return std::string{3, static_cast<char>(values.size())} + serialize_values(values, true);
  };
  const auto serialize_matrix = [&](const std::vector<std::vector<double>>& rows) {
    std::string bytes = serialize_values<int>(
        {3, static_cast<int>(rows.size()), static_cast<int>(rows[0].size())}, true);
    if (!uses_legacy_layout) bytes += '\3';
    for (const auto& row : rows)
      bytes += uses_legacy_layout ? serialize_vector(row) : serialize_values(row, true);
    return bytes;
  };
  return serialize_matrix({{.8, .1, .1}, {.6, .1, .3}, {.1, .8, .1}, {0, .1, .9}}) +
         serialize_matrix({{.5, .1, .1, .3}, {.4, .4, .1, .1}, {.1, 0, .8, .1}, {.1, .1, .1, .7}}) +
         serialize_vector({.2, .1, .4, .3});
}

}  // namespace vitgen::test
