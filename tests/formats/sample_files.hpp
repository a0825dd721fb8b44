// Small sample files in every format, and helpers that parse them from memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "generator/model/model.hpp"
#include "runtime/io/readers.hpp"

namespace vitgen::test {

/// Stands for NaN in a Record, so that records compare equal.
inline constexpr double kMissingValue = -1e300;

struct Record {
  std::string name;
  /// Symbol codes, or scores or features in row-major order, with kMissingValue for NaN.
  std::vector<double> values;
  bool operator==(const Record&) const = default;
};
using Records = std::vector<Record>;

std::ostream& operator<<(std::ostream& stream, const Record& record);

/// Returns one view per character of `text`, which must outlive the views.
std::vector<std::string_view> split_letters(std::string_view text);

struct ReadOptions {
  std::vector<std::string_view> symbols = split_letters("ACGT");
  std::string file_name = "in";
  std::optional<Symbol> unknown_code{};
  std::vector<std::uint32_t> score_column{};
  /// Nonzero for a model that reads features; `symbols` must then be empty.
  std::uint32_t feature_count = 0;
  std::vector<std::string> column_names{};
  InputFormat format = InputFormat::automatic;
  InputOptions input{};
  bool is_mahout_input = false;
  /// The maximum bytes per read of the ByteSource, and the steps requested per `read_steps` call.
  std::size_t max_read_size = ByteSource::kBufferCapacity;
  std::size_t capacity = 1000;
};

Records read_records(std::string_view bytes, const ReadOptions& options = {});

Model parse_model(std::string_view bytes, const std::string& file_name = "model",
                  std::vector<std::string>* warnings = nullptr);
std::string serialize_json(const Model& model);

/// Returns one gzip member. If `is_bgzip` is set, the header has bgzip's extra field.
std::string compress_gzip(std::string_view bytes, bool is_bgzip = false);

std::string compress_zstd(std::string_view bytes);
std::string compress_xz(std::string_view bytes);
std::string compress_bzip2(std::string_view bytes);

/// `shape` is a Python tuple.
std::string create_npy_file(std::string_view descr, std::string_view shape, std::string_view data,
                            bool is_fortran_order = false);

/// Returns the bytes of `values` in the requested byte order.
template <class T>
std::string serialize_values(const std::vector<T>& values, bool is_big_endian = false) {
  std::string bytes;
  for (const T& value : values) {
    const std::string value_bytes(reinterpret_cast<const char*>(&value), sizeof value);
    bytes += is_big_endian ? std::string(value_bytes.rbegin(), value_bytes.rend()) : value_bytes;
  }
  return bytes;
}

/// Returns the dense model of Mahout's own tests. The legacy layout is that before release 0.10.
std::string create_mahout_file(bool uses_legacy_layout);

inline constexpr std::string_view kWeatherJson = R"({
  "states": ["Rainy", "Sunny"], "alphabet": ["walk", "shop", "clean"], "start": [0.6, 0.4],
  "transitions": [[0.7, 0.3], [0.4, 0.6]],
  "emissions": [[0.1, 0.4, 0.5], [0.7, 0.3, 0]]})";

inline constexpr std::string_view kKeyedWeatherJson = R"({
  "start": {"Rainy": 0.6, "Sunny": 0.4},
  "edges": [["Sunny", "Sunny", 0.6], [0, 0, 0.7], ["Rainy", 1, 0.3], [1.0, 0, 4E-1]],
  "emissions": {"Rainy": {"walk": 0.1, "shop": 0.4, "clean": 0.5},
                "Sunny": {"shop": 0.3, "walk": 0.7}}})";

inline constexpr std::string_view kSmallChmm =
    "2\n1\n0 1\n4\n0.1 0.2 0.3 0.4\n0.5 0.5 0 0\n3\n0 0 0.9\n0 1 0.1\n1 1 1\n";

inline constexpr std::string_view kSmallHmm = R"(HMMER3/f [3.4 | Aug 2023]
NAME  tiny
LENG  2
ALPH  DNA
STATS LOCAL MSV       -4.5  0.71
STATS LOCAL VITERBI   -5.5  0.72
STATS LOCAL FORWARD   -1.0  0.73
HMM          A        C        G        T
            m->m     m->i     m->d     i->m     i->i     d->m     d->d
  COMPO   1.38629  1.38629  1.38629  1.38629
          1.38629  1.38629  1.38629  1.38629
          0.10536  2.99573  2.99573  0.69315  0.69315  0.00000        *
      1   0.35667  2.30259  2.30259  2.30259      1 a - - -
          1.38629  1.38629  1.38629  1.38629
          0.22314  2.30259  2.30259  0.51083  0.91629  0.35667  1.20397
      2  12.00001        *  0.69315  6.9e-1       2 g - - -
          1.38629  1.38629  1.38629  1.38629
          0.10536  2.30259        *  0.69315  0.69315  0.00000        *
//
)";

}  // namespace vitgen::test
