#include "generator/formats/model_writer.hpp"
#include "generator/model/validation.hpp"
#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random_model.hpp"

namespace vitgen::test {
namespace {

using Strings = std::vector<std::string>;

const Model kWeather{.states = {"Rainy", "Sunny"},
                     .labels = {"Rainy", "Sunny"},
                     .start = {0.6, 0.4},
                     .end = {1, 1},
                     .edges = {{0, 0, 0.7}, {0, 1, 0.3}, {1, 0, 0.4}, {1, 1, 0.6}},
                     .alphabet = {"walk", "shop", "clean"},
                     .emissions = {{0, 0, 0.1}, {0, 1, 0.4}, {0, 2, 0.5}, {1, 0, 0.7}, {1, 1, 0.3}},
                     .score_column = {}};

std::string replace_first(std::string_view text, std::string_view from, std::string_view to) {
  return std::string(text).replace(text.find(from), from.size(), to);
}

void expect_parse_error(std::string_view bytes, std::string_view message) {
  EXPECT_TRUE(throws_error_containing([&] { parse_model(bytes, "m"); }, message));
}

Strings collect_warnings(std::string_view bytes) {
  Strings warnings;
  parse_model(bytes, "m", &warnings);
  return warnings;
}

std::string serialize_chmm(const Model& model) {
  std::string text;
  write_chmm(model, [&](std::string_view chunk) { text += chunk; });
  return text;
}

// These inputs are format 1, so every future version must parse them to the same model.
TEST(Json, AllFormsParseToTheSameModel) {
  for (
      const std::string& bytes :
      {std::string(kWeatherJson), std::string(kKeyedWeatherJson), compress_gzip(kWeatherJson),
       "// a note\n" + std::string(kWeatherJson),
       "\xEF\xBB\xBF\r\n" +
           replace_first(kWeatherJson, "{", R"({"vitgen_format": 1, "end": null, // note
)"),
       std::string(
           R"({"emissions": {"Sunny": [0.7, 0.3, 0], "Rainy": {"clean": 0.5, "walk": 1e-1, "shop": 0.4}},
          "transitions": [{"Sunny": 0.3, "Rainy": 0.7}, [0.4, 0.6]], "start": {"Sunny": 0.4, "Rainy": 0.6},
          "alphabet": ["walk", "shop", "clean"], "states": ["Rainy", "Sunny"]})")}) {
    EXPECT_EQ(parse_model(bytes), kWeather) << bytes;
    EXPECT_EQ(collect_warnings(bytes), Strings{});
  }
}

TEST(Json, AppliesDefaults) {
  const Model model = parse_model(R"({"start": [1, 0], "edges": [], "end": {"1": 0.5}})");
  EXPECT_EQ(model.states, (Strings{"0", "1"}));
  EXPECT_EQ(model.end, (std::vector<double>{0, 0.5}));
  EXPECT_EQ(model.score_column, (std::vector<std::uint32_t>{0, 1}));
  EXPECT_EQ(parse_model(R"({"start": {"2": 1}, "edges": [[0, 3, 1]]})").states.size(), 4);
  EXPECT_EQ(parse_model(replace_first(kWeatherJson, R"("walk", "shop", "clean")", "1, 100000, 2.5"))
                .alphabet,
            (Strings{"1", "100000", "2.5"}));
}

TEST(Json, ParsesEscapesCommentsAndExtremeValues) {
  const Model model =
      parse_model(R"({"states": ["a\"\\", /* * / */ "\u00e9\ud83d\ude00", "é"], "edges": [],
    "start": [0e-999, 4.9e-324, 18446744073709551617], "end": [-0, 1E+0, 123456789012345]} // the end)");
  EXPECT_EQ(model.states, (Strings{"a\"\\", "é😀", "é"}));
  EXPECT_EQ(model.start, (std::vector<double>{0, 0x1p-1074, 0x1p64}));
  EXPECT_EQ(model.end, (std::vector<double>{0, 1, 123456789012345}));
}

TEST(Json, ReportsErrorLocations) {
  const auto expect_error_after_edit = [](std::string_view from, std::string_view to,
                                          std::string_view message) {
    expect_parse_error(replace_first(kWeatherJson, from, to), message);
  };
  expect_error_after_edit("0.7,", "-0.7,", "m:3: 'transitions': -0.7 is not a probability");
  expect_error_after_edit("0.7,", "NaN,", "m:3: 'transitions': NaN is not a probability");
  expect_error_after_edit("0.7,", "-Infinity,", "m:3: 'transitions': -inf is not a probability");
  for (const char* number : {"1e999,", "07,", "7.,", ".7,", "7e,", "-,", "+7,", "0.7 "})
    expect_error_after_edit("0.7,", number, "m:3: not valid JSON");
  for (const char* name : {R"("a\x")", R"("\ud800")", "\"\xFF\"", "\"a\n", "'a'"})
    expect_error_after_edit("\"Sunny\"", name, "m:2: not valid JSON");
  expect_error_after_edit("0.7,", "\"0,7\",",
                          "m:3: 'transitions': expected a probability, but found the string '0,7'");
  expect_error_after_edit("0.7,", "[0.7, 0],", "found an array");
  expect_error_after_edit("0.7,", "0.7,,", "m:3: not valid JSON");
  expect_error_after_edit("0.3, 0]", "0.3]",
                          "m:4: a row of 'emissions' has 2 values, but 'alphabet' has 3");
  expect_error_after_edit("[0.6, 0.4]", "[1]", "m:2: 'start' has 1 values, but 'states' has 2");
  expect_error_after_edit("[0.6, 0.4]", R"({"Foggy": 1})", "m:2: 'Foggy' is not in 'states'");
  expect_error_after_edit("[0.6, 0.4]", R"({"Rainy": 1, "Rainy": 0})", "specifies 'Rainy' twice");
  expect_error_after_edit("\"Sunny\"", "\"Rainy\"", "lists 'Rainy' twice");
  expect_error_after_edit("\"emissions\"", "\"Emission\"",
                          "m:4: 'Emission': unknown key; expected 'emissions'");
  expect_error_after_edit("\"emissions\"", "\"start\"", "duplicate key");
  expect_error_after_edit("\"emissions\"", "\"edges\"", "not both");
  expect_error_after_edit("\"start\"", "\"pi\"", "no 'start'");
  expect_error_after_edit("{", R"({"vitgen_format": 3,)", "upgrade vitgen");
  expect_error_after_edit("{", R"({"score_column": [0, 0],)", "omit either");
  expect_error_after_edit("]]}", "]],\n}", "m:5: not valid JSON at '}': remove the comma");
  expect_error_after_edit("0.7,", "7/10,", "write a fraction as a decimal");
  expect_error_after_edit("]]}", "]]", "unexpected end of input");
  expect_parse_error(R"({"start": [1], "edges": [[0, 1, 1]]})", "state index 1 is out of range");
  expect_parse_error(R"({"start": [1], "edges": [[0, 0]]})", "three values");
  expect_parse_error(R"({"start": [1], "edges": [[0, 0, 1], [0, 0, 0]]})", "duplicate entry");
  expect_parse_error(R"({"start": [], "edges": []})", "no states");
}

TEST(Json, EnforcesSizeLimits) {
  expect_parse_error("{\"_\": \"" + std::string((32 << 20) + 1, 'a'), "33554432 bytes");
  expect_parse_error("{\"metadata\": " + std::string(100'000, '['), "64 levels of nesting");
  expect_parse_error(R"({"start": {"0": 1}, "edges": [[0, 4e9, 1]]})", "2000000 states");
  expect_parse_error(R"({"start": {"999999999": 1}, "edges": []})", "2000000 states");
  expect_parse_error(R"({"start": [1], "edges": [], "score_column": [1e9]})", "10000000 columns");
  expect_parse_error(replace_first(kWeatherJson, "Rainy", std::string(kMaxNameBytes + 1, 'n')),
                     "65536 bytes");
}

TEST(Json, WarnsOnceAboutLargestRowSumError) {
  EXPECT_EQ(collect_warnings(
                replace_first(replace_first(kWeatherJson, "0.7,", "0.8,"), "0.3, 0]", "0.3, 1]")),
            Strings{"m: the emissions of state 'Sunny' sum to 2, not 1; rows are not normalized"});
  EXPECT_EQ(collect_warnings(replace_first(kWeatherJson, "0.7,", "0.7009,")), Strings{});
  EXPECT_EQ(collect_warnings(R"({"start": [1], "transitions": [[0.9]], "end": [0.1], "prior": 1})"),
            Strings{"m: the unknown key 'prior' is ignored"});
}

TEST(Chmm, ReadsLettersAndUsesFirstOfDuplicateEdges) {
  const Model model = parse_model(kSmallChmm);
  EXPECT_EQ(model.alphabet, (Strings{"A", "C", "G", "T"}));
  EXPECT_EQ(model.start, (std::vector<double>{1, 0}));
  EXPECT_EQ(model.edges, (std::vector<Model::Edge>{{0, 0, 0.9}, {0, 1, 0.1}, {1, 1, 1}}));
  const std::string with_duplicates =
      replace_first(kSmallChmm, "3\n0 0 0.9", "6\r\n1 0 0e-999 0 0 +9E-1 0 0 .5 1 0 1");
  EXPECT_EQ(parse_model(with_duplicates), model);
  EXPECT_EQ(collect_warnings(with_duplicates),
            Strings{"m: 2 edges are duplicates; the first occurrence is used"});
}

TEST(Chmm, ReportsErrorLocations) {
  expect_parse_error(replace_first(kSmallChmm, "0.2", "0,2"),
                     "m:5: expected a probability with a decimal point");
  expect_parse_error(replace_first(kSmallChmm, "0.2", "nan"), "m:5: nan is not a probability");
  expect_parse_error(replace_first(kSmallChmm, "1 1 1", "1 2 1"),
                     "m:10: state index 2 is out of range");
  expect_parse_error(replace_first(kSmallChmm, "1 1 1", "1 1"), "m:10: the file ends");
  expect_parse_error(std::string(kSmallChmm) + "1 0 1\n", "m:11: unexpected data");
  expect_parse_error("2000000 1 0 1", "exceeds the file size");
  expect_parse_error(compress_gzip("2000000 1 0 1 2000000 1"), "truncated");
  expect_parse_error("99999999999 1", "2000000 states");
}

TEST(Mahout, ReadsBothLayoutsAndRejectsEveryTruncation) {
  for (const bool uses_legacy_layout : {false, true}) {
    const std::string bytes = create_mahout_file(uses_legacy_layout);
    const Model model = parse_model(bytes);
    EXPECT_EQ(model.start, (std::vector<double>{.2, .1, .4, .3}));
    EXPECT_EQ(model.edges[3], (Model::Edge{0, 3, .3}));
    EXPECT_EQ(model.emissions.back(), (Model::Emission{3, 2, .9}));
    for (std::size_t size = 3; size < bytes.size(); ++size)
      expect_parse_error(bytes.substr(0, size), "Mahout");
    expect_parse_error(bytes + 'x', "unexpected data");
  }
  expect_parse_error(serialize_values<int>({3, 2'000'000'000, 3}, true), "2000000 states");
}

TEST(Mahout, ReadsFilesWrittenByMahout) {
  VITGEN_REQUIRE_DATA();
  const auto read_mahout_model = [](const std::string& name) {
    return parse_model(read_file(get_data_path("mahout/" + name + ".model")));
  };
  for (const std::string name : {"dense", "labels", "sparse", "sparserow", "ties", "wide200"}) {
    EXPECT_EQ(read_mahout_model(name + "-0.9"), read_mahout_model(name + "-0.13.0")) << name;
    if (name == "ties" || name == "wide200") continue;
    EXPECT_EQ(read_mahout_model(name + "-0.9"), parse_model(create_mahout_file(true))) << name;
  }
}

TEST(Models, ErrorsIdentifyOtherFileTypes) {
  expect_parse_error(">a\nACGT\n", "pass the model first");
  expect_parse_error("HMMER3/f [3.3]\n", "vitgen search");
  expect_parse_error(" \n", "empty");
  expect_parse_error("walk shop\n", "expected a JSON, .chmm, ChromHMM or Mahout model");
}

TEST(Models, RoundTripExactly) {
  for (const ModelParameters& parameters : create_parameter_sets({1, 5, 40}, 7)) {
    Model model = create_random_model(parameters);
    EXPECT_EQ(parse_model(serialize_json(model)), validate_model(model)) << parameters;
    if (model.reads_scores()) continue;
    model.end.assign(model.end.size(), 1);
    const Model round_tripped = parse_model(serialize_chmm(model));
    EXPECT_TRUE(round_tripped.start == model.start && round_tripped.edges == model.edges &&
                round_tripped.emissions == model.emissions)
        << parameters;
  }
  Model edge_case_model = kWeather;
  edge_case_model.states = {"\"a\\", std::string("\n\0é", 4)};
  edge_case_model.start = {5e-324, 1.7976931348623157e308};
  EXPECT_EQ(parse_model(serialize_json(edge_case_model)), edge_case_model);
  EXPECT_EQ(parse_model(serialize_chmm(edge_case_model)).start, edge_case_model.start);
}

TEST(Models, ChmmWriterRejectsLossyConversions) {
  Model model = parse_model(kSmallChmm);
  model.alphabet = {"T", "G", "C", "A"};
  EXPECT_TRUE(throws_error_containing([&] { serialize_chmm(model); }, "out of alphabetical order"));
  model.end[0] = 0;
  EXPECT_TRUE(throws_error_containing([&] { serialize_chmm(model); }, "end weights"));
}

TEST(Models, ValidatesInMemoryModels) {
  const auto create_validation_action = [](const std::function<void(Model&)>& mutate_model) {
    return [mutate_model] {
      Model unvalidated_model = kWeather;
      mutate_model(unvalidated_model);
      validate_model(unvalidated_model);
    };
  };
  EXPECT_TRUE(throws_error_containing(create_validation_action([](Model& m) { m.edges[0].to = 2; }),
                                      "outside the 2 x 2"));
  EXPECT_TRUE(throws_error_containing(
      create_validation_action([](Model& m) { m.emissions[1].probability = -1; }),
      "'Rainy' -> 'shop'"));
  EXPECT_TRUE(throws_error_containing(create_validation_action([](Model& m) { m.end.pop_back(); }),
                                      "'end' has 1 values"));
  EXPECT_TRUE(throws_error_containing(
      create_validation_action([](Model& m) { m.labels[0] = "\xFF"; }), "not UTF-8"));
}

}  // namespace
}  // namespace vitgen::test
