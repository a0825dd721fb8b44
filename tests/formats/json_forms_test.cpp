// Model JSON as other programs write it, format 2, and compatibility with format 1.
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "generator/formats/model_writer.hpp"
#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/files.hpp"

namespace vitgen::test {
namespace {

using Strings = std::vector<std::string>;
using Values = std::vector<double>;

constexpr double kLogZero = -std::numeric_limits<double>::infinity();

void expect_parse_error(const std::string& text, std::string_view message) {
  EXPECT_TRUE(throws_error_containing([&] { parse_model(text, "m"); }, message)) << text;
}

/// Returns a model of the states `dry` and `wet` with the given JSON members.
std::string create_json(const std::string& members) {
  return R"({"states": ["dry", "wet"], )" + members + "}";
}

std::string create_distribution_json(const std::string& members) {
  return create_json(R"("start": [1, 0], "transitions": [[1, 0], [0, 1]],
                        "emission_distribution": {)" +
                     members + "}");
}

void convert_to_chmm(const std::string& text) {
  write_chmm(parse_model(text), [](std::string_view) {});
}

// Release 0.1.0 converted each NAME.json to NAME.written.json.
TEST(FormatOne, ReadsAndWritesAsTheFirstRelease) {
  for (const std::string name : {"keyed", "scores", "sparse"}) {
    const std::string stem = get_source_path("tests/formats/format1/" + name);
    const Model model = parse_model(read_file(stem + ".json"));
    EXPECT_EQ(serialize_json(model), read_file(stem + ".written.json"));
    EXPECT_EQ(parse_model(read_file(stem + ".written.json")), model);
  }
}

TEST(Jsonlite, EveryFormParsesToTheSameModel) {
  const std::string matrix = R"("transitions": [[0.7, 0.3], [0.4, 0.6]])";
  const Model expected = parse_model(create_json(R"("start": [0.6, 0.4], )" + matrix));
  for (const std::string start :
       {R"({"dry": [0.6], "wet": [0.4]})", "[[0.6, 0.4]]", "[[0.6], [0.4]]",
        R"([{"wet": 0.4, "dry": 0.6}])", R"([{"dry": 0.6, "wet": 0.4, "_row": "p"}])"}) {
    EXPECT_EQ(parse_model(create_json(R"("start": )" + start + ", " + matrix)), expected) << start;
  }
  for (const std::string transitions : {
           R"("transitions": [{"dry": 0.4, "wet": 0.6, "_row": "wet"},
                              {"_row": "dry", "dry": 0.7, "wet": 0.3}])",
           R"("transitions": {"dry": {"dry": [0.7], "wet": [0.3]}, "wet": [[0.4], [0.6]]})",
           R"("edges": [{"from": "dry", "to": "dry", "p": 0.7, "_row": "4"},
                        {"prob": 0.3, "to": 1, "from": 0}, [["wet"], ["dry"], [0.4]],
                        {"from": ["wet"], "to": ["wet"], "probability": [0.6]}],
              "vitgen_format": [1], "log_probabilities": [false], "labels": [["dry"], ["wet"]])"}) {
    EXPECT_EQ(parse_model(create_json(R"("start": [0.6, 0.4], )" + transitions)), expected)
        << transitions;
  }
}

TEST(Jsonlite, RejectsAmbiguousForms) {
  for (const std::string start : {"[[1, 0], [0, 1]]", "[[1], [0, 0]]", "[[1, 0], 0]", "[[], 1, 0]",
                                  R"({"dry": [1, 0]})", R"([{"dry": 1}, 0])"})
    expect_parse_error(create_json(R"("edges": [], "start": )" + start), "found a matrix");
  const auto expect_edges_error = [](const std::string& edges, std::string_view message) {
    expect_parse_error(create_json(R"("start": [1, 0], "edges": )" + edges), message);
  };
  expect_edges_error(R"([{"from": 0, "to": 1}])", "three values");
  expect_edges_error(R"([{"from": 0, "from": 1, "to": 1, "p": 1}])", "three values");
  expect_edges_error(R"([{"from": 0, "to": 1, "cost": 1}])", "the key 'cost'");
  expect_edges_error(R"({"from": [0], "to": [1], "p": [1]})", "one element for each edge");
  expect_parse_error(create_json(R"("start": [1, 0], "transitions": [{"_row": "foggy"}, {}])"),
                     "'foggy' is not in 'states'");
}

TEST(Metadata, SurvivesConversionWithAnyValue) {
  const Model model = parse_model(R"({"license": "CC0 \"1\"", "start": [1], "source": null,
    "metadata": {"loglik": -Infinity, /* c */ "gains": [NaN, Infinity, 1e-400, 12345678901234567891],
                 "flags": [true, {}, []]}, "_note": "é", "edges": [[0, 0, 1]]})");
  const std::string text = serialize_json(model);
  EXPECT_TRUE(text.starts_with(R"({
  "license": "CC0 \"1\"",
  "source": null,
  "metadata": {"loglik": -Infinity, "gains": [NaN, Infinity, 1e-400, 12345678901234567891], "flags": [true, {}, []]},
  "_note": "é",
  "states")"))
      << text;
  EXPECT_EQ(parse_model(text), model);
}

TEST(Probabilities, UnderflowIsAnErrorInEveryFormat) {
  for (const std::string& text :
       {create_json(R"("start": [1, 1e-400], "edges": [])"),
        create_json(R"("start": [1, 0], "edges": [[0, 0, 1e-400]])"),
        create_json(R"("start": [1, 0], "edges": [], "emissions": [[1], [1e-400]])"),
        create_distribution_json(R"("type": "bernoulli", "probabilities": [1, 1e-400])"),
        std::string("1 1 0 1e-400 1 1 0"), std::string("1\t1\tE\nprobinit\t1\t1E-400\n")}) {
    expect_parse_error(text, "is below the range of float64");
  }
  const std::string tiny = "0." + std::string(400, '0') + "1";
  expect_parse_error(create_json(R"("edges": [], "start": [1, )" + tiny + "]"), "below the range");
  expect_parse_error("1 1 0 " + tiny + " 1 1 0", "below the range");
}

TEST(Warnings, NameStatesWithTransitionsAndNoEmissions) {
  Strings warnings;
  parse_model(R"({"start": {"begin": 1}, "emissions": {"a": {"x": 1}},
                  "transitions": {"begin": {"a": 1}, "a": {"a": 1}}})",
              "m", &warnings);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(warnings[0].starts_with("m: state 'begin' has transitions and no emissions"));
  EXPECT_TRUE(warnings[0].contains("'silent_states' is not supported yet"));
  expect_parse_error(create_json(R"("silent_states": ["dry"])"), "not supported yet");
}

TEST(LogProbabilities, ZeroIsCertainAndNullIsImpossible) {
  const std::string members = R"("start": {"wet": 0}, "transitions": [[0, -800], [null, 0]],
                                 "emissions": [[0, 0, -Infinity], {"2": 0, "1": null}])";
  const Model model = parse_model(create_json(R"("log_probabilities": true, )" + members));
  EXPECT_EQ(parse_model(create_json(members + R"(, "log_probabilities": true)")), model);
  EXPECT_EQ(model.start, (Values{kLogZero, 0}));
  EXPECT_EQ(model.end, (Values{0, 0}));
  EXPECT_EQ(model.edges, (std::vector<Model::Edge>{{0, 0, 0}, {0, 1, -800}, {1, 1, 0}}));
  EXPECT_EQ(model.emissions, (std::vector<Model::Emission>{{0, 0, 0}, {0, 1, 0}, {1, 2, 0}}));
  const std::string text = serialize_json(model);
  EXPECT_TRUE(text.contains(R"("vitgen_format": 2)"));
  EXPECT_EQ(parse_model(text), model);
  EXPECT_TRUE(throws_error_containing([&] { convert_to_chmm(text); }, "below the range"));

  expect_parse_error(create_json(members),
                     "m:1: 'transitions': -800 is not a probability; for log");
  expect_parse_error(create_json(R"("log_probabilities": true, "start": [0, 710], "edges": [])"),
                     "710 is not a log-probability");
}

TEST(Distributions, EveryTypeRoundTripsAsFormatTwo) {
  for (const std::string members :
       {R"("type": "gaussian", "means": [[0, 1], [2, 3]], "covariances": [[1, 2], [3, 4]])",
        R"("means": [[0, 1], [2, 3]], "covariances": [1, 2], "covariance_type": "spherical",
              "type": "gaussian")",
        R"("type": "gaussian", "means": [[0, 1], [2, 3]], "covariance_type": "tied",
              "covariances": [[2, 1], [1, 2]])",
        R"("type": "gaussian", "means": [[0, 1], [2, 3]], "covariance_type": "full",
              "covariances": [[[2, 1], [1, 2]], [[1, 0], [0, 1]]])",
        R"("type": "gaussian-mixture", "weights": [[1], [1]], "means": [[[0, 1]], [[2, 3]]],
              "covariance_type": "tied", "covariances": [[[2, 1], [1, 2]], [[1, 0], [0, 1]]])",
        R"("type": "gaussian-mixture", "weights": [[1], [1]], "means": [[[0, 1]], [[2, 3]]],
              "covariance_type": "tied", "covariances": [[2, 1], [1, 2]])",
        R"("type": ["poisson"], "rates": {"wet": [2, 3], "dry": [0, 1]}, "means": null)"}) {
    const Model model = parse_model(create_distribution_json(members));
    EXPECT_EQ(model.distribution.means, (Values{0, 1, 2, 3})) << members;
    EXPECT_EQ(model.distribution.feature_count, 2);
    const std::string text = serialize_json(model);
    EXPECT_TRUE(text.starts_with("{\n  \"vitgen_format\": 2,"));
    EXPECT_EQ(parse_model(text), model) << text;
    EXPECT_TRUE(throws_error_containing([&] { convert_to_chmm(text); }, "emission distribution"));
  }
  const Model vectors = parse_model(
      create_distribution_json(R"("type": "gaussian", "means": [0, 1], "covariances": [2, 3])"));
  EXPECT_EQ(vectors.distribution.feature_count, 1);
}

TEST(Distributions, ErrorsNameTheKeyAndTheState) {
  const auto expect_error = [](const std::string& members, std::string_view message) {
    expect_parse_error(create_distribution_json(members), message);
  };
  const std::string full = R"("type": "gaussian", "means": [[0, 1], [2, 3]],
      "covariance_type": "full", "covariances": [[[1, 0], [0, 1]], )";
  expect_error(full + "[[1, 2], [2, 1]]]", "covariance of state 'wet' is not positive definite");
  expect_error(full + "[[0.1, 0.3], [0.3, 0.9]]]", "state 'wet' is not positive definite");
  expect_error(full + "[[1, 0.5], [0, 1]]]", "state 'wet' is not symmetric");
  expect_error(full + "[[1, 0], [0]]]", "'covariances': the nested arrays");
  expect_error(full + "[[1, 0], [0, NaN]]]", "'covariances' of state 'wet'");
  expect_error(R"("type": "gaussian", "means": [0, 1], "covariances": [1, 0])",
               "state 'wet' is not positive definite: the variance of feature 0 is 0");
  expect_error(R"("type": "gaussian-mixture", "weights": [[1, 0], [1, 0]],
                  "means": [[0, 1], [0, 1]], "covariances": [[1, -1], [1, 1]])",
               "state 'dry', component 1, is not positive definite");
  expect_error(
      R"("type": "gaussian", "means": [[0, 1], [2, 3]], "covariances": [1, 1])",
      "'covariances' has shape 2; expected 2 x 2 for 2 states and the 'covariance_type' diag");
  expect_error(R"("type": "gaussian", "means": [0, 1])", "'covariances' is missing");
  expect_error(R"("type": "poisson", "rates": [[1, 2], [1, 2], [1, 2]])", "shape 3 x 2");
  expect_error(R"("type": "poisson", "rates": [1, -1])", "'rates' of state 'wet'");
  expect_error(R"("type": "poisson", "rates": {"dry": 1})", "0 entries for state 'wet'");
  expect_error(R"("type": "poisson", "rates": [1, 1], "weights": [1, 1])", "does not apply");
  expect_error(R"("type": "poisson", "lambdas": [1, 1])", "'lambdas': unknown key");
  expect_error(R"("type": "bernoulli", "probabilities": [1.5, 1])", "of state 'dry'");
  expect_parse_error(R"({"start": {"b": 1, "a": 0}, "edges": [],
                         "emission_distribution": {"type": "poisson", "rates": [1, 2]}})",
                     "'rates' is an array, so 'states' must list");
  expect_error(R"("type": "gamma")", "'type' is 'gamma'; expected one of gaussian");
  expect_error(R"("type": "poisson", "rates": [1, 1]}, "features": ["a", "b"], "_": {)",
               "'features' has 2 names");
  expect_error(R"("type": "poisson", "rates": [1, 1]}, "emissions": [[1], [1]], "_": {)",
               "not both");
}

}  // namespace
}  // namespace vitgen::test
