#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "generator/formats/chromosome_sizes.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/formats/json_events.hpp"
#include "generator/model/limits.hpp"
#include "runtime/support/text.hpp"
#include "tests/formats/sample_files.hpp"
#include "vitgen/distributed_chunks.hpp"
#include "vitgen/error.hpp"

namespace vitgen::test {
namespace {

using namespace std::string_literals;
using InputCheck = std::function<bool(std::string_view)>;

template <class Parse>
auto try_parse(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Checks that an accepted model is unchanged by a JSON round trip.
InputCheck create_model_check(const std::string& file_name) {
  return [file_name](std::string_view bytes) {
    const auto model = try_parse([&] { return parse_model(bytes, file_name); });
    const bool is_small = model && model->states.size() + model->alphabet.size() < 1000;
    if (is_small && parse_model(serialize_json(*model)) != *model)
      throw std::logic_error("the model differs after a JSON round trip");
    return model.has_value();
  };
}

/// Checks that json::for_each_event accepts the same inputs as nlohmann/json, and produces the same
/// numbers and strings. The exception is NaN and Infinity, which only the former accepts.
bool check_json_against_library(std::string_view bytes) {
  using Json = nlohmann::json;
  Json actual_values = Json::array();
  bool has_python_literal = false;
  const auto parse_result = try_parse([&] {
    ByteSource source = ByteSource::open_memory("m.json", bytes, 1 + (bytes.size() % 7));
    json::for_each_event(source, [&](const json::Event& event) {
      has_python_literal = has_python_literal || !std::isfinite(event.number);
      if (event.type == json::Event::Type::number) actual_values.push_back(event.number);
      if (event.type == json::Event::Type::string || event.type == json::Event::Type::key)
        actual_values.push_back(event.text);
    });
    return true;
  });
  Json expected_values = Json::array();
  std::size_t max_depth = 0;
  const auto record_event = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::array_start || event == Json::parse_event_t::object_start)
      max_depth = std::max<std::size_t>(max_depth, depth + 1);
    if (value.is_number()) expected_values.push_back(value.get<double>());
    if (value.is_string()) expected_values.push_back(value);
    return true;
  };
  const bool is_valid =
      !Json::parse(bytes, record_event, /*allow_exceptions=*/false, /*ignore_comments=*/true)
           .is_discarded();
  if (is_valid && max_depth <= kNestingLimit.max_count
          ? !parse_result || actual_values != expected_values
          : parse_result && !has_python_literal && bytes.starts_with('{'))
    throw std::logic_error("json::for_each_event and nlohmann/json disagree");
  return create_model_check("m.json")(bytes);
}

/// Checks that the records do not depend on `max_read_size` or `capacity`.
InputCheck create_record_check(const std::vector<ReadOptions>& option_sets) {
  return [option_sets](std::string_view bytes) {
    bool is_accepted = false;
    for (ReadOptions options : option_sets) {
      const auto expected_records = try_parse([&] { return read_records(bytes, options); });
      options.max_read_size = 1 + (bytes.size() % 5);
      options.capacity = 1 + (bytes.size() % 3);
      if (expected_records != try_parse([&] { return read_records(bytes, options); })) {
        throw std::logic_error("the records depend on max_read_size or capacity");
      }
      is_accepted = is_accepted || expected_records;
    }
    return is_accepted;
  };
}

/// Covers letters without and with an unknown code, words, and multibyte characters.
std::vector<ReadOptions> create_symbol_read_options(const std::string& file_name) {
  return {
      {.symbols = split_letters(Alphabet::kResidues), .file_name = file_name},
      {.symbols = split_letters(Alphabet::kResidues), .file_name = file_name, .unknown_code = 23},
      {.symbols = {"up", "a b", ";"}, .file_name = file_name, .unknown_code = 3},
      {.symbols = {"é", "一", " "}, .file_name = file_name, .unknown_code = 3}};
}

InputCheck create_symbol_check(const std::string& file_name) {
  return create_record_check(create_symbol_read_options(file_name));
}

/// Covers symbols, features and scores, with and without column selection.
std::vector<ReadOptions> create_table_read_options() {
  return {{.symbols = split_letters("123456"), .unknown_code = 6},
          {.symbols = {"up", "a b"}, .format = InputFormat::table, .input = {.group_by = "1"}},
          {.symbols = {}, .feature_count = 1, .input = {.columns = {"y"}}},
          {.symbols = {}, .feature_count = 2},
          {.symbols = {},
           .score_column = {1},
           .input = {.has_header = true, .empty_rows = EmptyRows::missing}}};
}

/// Checks that the Alphabet, which the C++ and Python APIs use, encodes a line of text as the
/// command line's text reader does.
bool check_encode_against_reader(std::string_view bytes) {
  // Longer texts have layout samples of different sizes.
  constexpr std::size_t kMaxComparedSize = 1000;
  std::vector<ReadOptions> option_sets = create_symbol_read_options("in.txt");
  option_sets.push_back({.symbols = split_letters("123456"), .unknown_code = 6});
  bool is_accepted = false;
  for (ReadOptions& options : option_sets) {
    const auto codes = try_parse(
        [&] { return Alphabet(options.symbols).encode_text(bytes, options.unknown_code); });
    is_accepted = is_accepted || codes;
    // The reader also interprets byte-order marks.
    const bool may_have_bom = bytes.empty() || static_cast<unsigned char>(bytes[0]) >= 0xEF;
    if (find_line_end(bytes) < bytes.size() || bytes.size() > kMaxComparedSize || may_have_bom)
      continue;
    options.format = InputFormat::text;
    const auto records = try_parse([&] { return read_records(compress_gzip(bytes), options); });
    if (codes ? !records || !std::ranges::equal(*codes, records->at(0).values)
              : records.has_value())
      throw std::logic_error("the Alphabet and the text reader produce different codes");
  }
  return is_accepted;
}

bool check_transfer_round_trip(std::string_view bytes) {
  const auto transfer = try_parse([&] { return parse_transfer(bytes); });
  if (transfer && serialize_transfer(*transfer) != bytes)
    throw std::logic_error("the transfer bytes differ after a round trip");
  return transfer.has_value();
}

}  // namespace

std::vector<FuzzTarget> create_fuzz_targets() {
  const std::string fasta = ";note\n>a b\r\n" + std::string(150, 'C') + "\nde*\n>\n\n>c\nX";
  const std::string scores = serialize_values<float>({0, 1, 2, 3, 3, 2, 1, 0});
  return {
      {"json",
       check_json_against_library,
       {std::string(kWeatherJson), std::string(kKeyedWeatherJson),
        R"({"start": [1], "edges": [], "end": [1], "labels": ["x"], "score_column": [2]})",
        R"({/* a */ "_": ["\u00e9\n", -1.5E+3, null, true], "start": [4e-324], "edges": []} // b)",
        R"({"start": [[0, null]], "edges": [{"from": 0, "to": 1, "p": [-800]}], "log_probabilities": true})",
        R"({"start": {"a": [1]}, "transitions": [{"a": 1, "_row": "a"}], "_": NaN, "states": ["a"]})",
        R"({"start": [1], "edges": [], "features": ["x", "y"], "emission_distribution": {"type": "gaussian",
            "means": {"0": [0, 1]}, "covariance_type": "full", "covariances": [[[2, 1], [1, 2]]]}})",
        R"({"start": [1], "edges": [], "emission_distribution": {"type": "gaussian-mixture",
            "weights": [[1, 0]], "means": [[0, 1]], "covariances": [[2, 1]]}})"}},
      {"chromhmm",
       create_model_check("model_1.txt"),
       {"1\t1\tE\t-1.5\t2\nprobinit\t1\t1.0\ntransitionprobs\t1\t1\t1.0\n"
        "emissionprobs\t1\t0\tM 1\t0\t2.5E-299\nemissionprobs\t1\t0\tM 1\t1\t1.0\n"}},
      {"chmm", create_model_check("m.chmm"), {std::string(kSmallChmm)}},
      {"mahout",
       create_model_check("m.model"),
       {create_mahout_file(false), create_mahout_file(true)}},
      {"hmmer",
       [](std::string_view bytes) {
         return try_parse([&] { return read_profiles(ByteSource::open_memory("in", bytes)); })
             .has_value();
       },
       {std::string(kSmallHmm)}},
      {"fasta", create_symbol_check("in.fa"), {fasta, "@a\nAC\nD*\n+\n@I\nII \n@b\n\n+\n\n"}},
      {"text",
       create_symbol_check("in"),
       {"AC D*\r\n\nup,a_b ;\né 一\n", "0 19\n3\n", "1\n0 2\n1 1\n"}},
      {"table",
       create_record_check(create_table_read_options()),
       {",x,y\n0,1.5,NA\n1,\"2\",\n", "Title;\r\n\r\nx;y\r\n1,5;2\r\n;\r\n3;\r\n",
        "id,s\n\"a\"\"\n\",up\nb,a b\n", "roll\n1\n\n6.0\n",
        "\"x\" \"y\"\n\"1\" 2 3\n\"2\" 4 5\n"}},
      {"bins",
       create_record_check({{.symbols = {}, .feature_count = 2, .format = InputFormat::chromhmm},
                            {.symbols = {}, .feature_count = 1, .column_names = {"B"}}}),
       {"cell\tchr1\nA\tB\n0\t1\n2\t0\n1 1\n0\t0",
        "c\t1\r\nA\tB\r\n0\t1\r\n1\t2\r\n\r\nc\t2\nB\tA\n"}},
      {"features",
       create_record_check({{.symbols = {}, .feature_count = 1, .format = InputFormat::text}}),
       {"0.5 NA\t-1e3\r\n\n2 3"}},
      {"compression",
       create_record_check({{.unknown_code = 14}}),
       {compress_zstd(fasta), compress_xz(fasta), compress_bzip2(fasta)}},
      {"ess", create_symbol_check("in.ess"), {"2\n0 3\n1 2 0\n1 0\n"}},
      {"numbers", create_record_check({{.is_mahout_input = true}}), {"1 0\r\n3\n"}},
      {"encode",
       check_encode_against_reader,
       {"AC d,X* ", "0 19 *", "9*", "up a_b;\"up\"", "é 一", "1,,6.0\tNA", "12?6"}},
      {"sizes",
       [](std::string_view bytes) {
         return try_parse(
                    [&] { return read_chromosome_sizes(ByteSource::open_memory("in", bytes)); })
             .has_value();
       },
       {"# sizes\r\nchr1\t1000\t6\t60\t61\nchrM 16569"}},
      {"transfer",
       check_transfer_round_trip,
       {serialize_transfer({.source_costs = {0, 1}, .target_costs = {2, 3}})}},
      {"npy",
       create_record_check({{.file_name = "in.npy"},
                            {.symbols = {}, .file_name = "in.npy", .score_column = {0, 1}},
                            {.symbols = {}, .file_name = "in.npy", .score_column = {1}}}),
       {create_npy_file("|u1", "(2, 2)", "\0\1\2\3"s),
        create_npy_file("<f4", "(2, 2, 2)", scores, true)}},
      {"gzip",
       create_record_check({{.unknown_code = 14}}),
       {compress_gzip(fasta), compress_gzip(fasta, true) + compress_gzip("", true)}},
  };
}

}  // namespace vitgen::test
