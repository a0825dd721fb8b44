#include "generator/model/model.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <tuple>
#include <utility>

#include "generator/formats/model_reader.hpp"
#include "generator/model/validation.hpp"
#include "generator/model/warnings.hpp"
#include "python/src/bindings.hpp"

namespace vitgen::python {
namespace {

namespace nb = nanobind;
using Strings = std::vector<std::string>;
using Reals = std::vector<double>;

/// The members of Model that format 1 has, in declaration order. A sparse matrix is the raw bytes
/// of its entries.
using ModelFields = std::tuple<Strings, Strings, std::vector<double>, std::vector<double>,
                               nb::bytes, Strings, nb::bytes, std::vector<std::uint32_t>>;
/// The members of EmissionDistribution in declaration order, with its enumerators as integers.
using DistributionFields =
    std::tuple<int, int, std::uint32_t, std::uint32_t, Reals, Reals, Reals, Reals, double>;
/// The pickled form of a Model: all its members.
using ModelState =
    std::tuple<ModelFields, DistributionFields, Strings, bool, decltype(Model::metadata)>;
static_assert(sizeof(Model::Edge) == 16 && sizeof(Model::Emission) == 16);

template <class Entry>
std::vector<Entry> deserialize_entries(const nb::bytes& bytes) {
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

template <class Entry>
nb::bytes serialize_entries(const std::vector<Entry>& entries) {
  return nb::bytes(entries.data(), entries.size() * sizeof(Entry));
}

Model deserialize_fields(ModelFields fields) {
  auto& [states, labels, start, end, edges, alphabet, emissions, score_column] = fields;
  return {std::move(states),
          std::move(labels),
          std::move(start),
          std::move(end),
          deserialize_entries<Model::Edge>(edges),
          std::move(alphabet),
          deserialize_entries<Model::Emission>(emissions),
          std::move(score_column)};
}

void construct_model(Model* self, ModelFields fields) {
  new (self) Model(validate_model(deserialize_fields(std::move(fields))));
}

void restore_model(Model* self, ModelState state) {
  auto& [fields, distribution, features, log_probabilities, metadata] = state;
  auto& [type, covariance_type, component_count, feature_count, weights, means, covariances,
         complements, density_floor] = distribution;
  Model model = deserialize_fields(std::move(fields));
  model.distribution = {static_cast<DistributionType>(type),
                        static_cast<CovarianceType>(covariance_type),
                        component_count,
                        feature_count,
                        std::move(weights),
                        std::move(means),
                        std::move(covariances),
                        std::move(complements),
                        density_floor};
  model.features = std::move(features);
  model.log_probabilities = log_probabilities;
  model.metadata = std::move(metadata);
  new (self) Model(validate_model(std::move(model)));
}

ModelFields get_model_fields(const Model& model) {
  return {model.states,
          model.labels,
          model.start,
          model.end,
          serialize_entries(model.edges),
          model.alphabet,
          serialize_entries(model.emissions),
          model.score_column};
}

ModelState get_model_state(const Model& model) {
  const auto& [type, covariance_type, component_count, feature_count, weights, means, covariances,
               complements, density_floor] = model.distribution;
  return {get_model_fields(model),
          {static_cast<int>(type), static_cast<int>(covariance_type), component_count,
           feature_count, weights, means, covariances, complements, density_floor},
          model.features,
          model.log_probabilities,
          model.metadata};
}

template <class Source>
std::tuple<Model, Strings> read_model_with_warnings(Source& source) {
  Strings warnings;
  Model model = read_model(source, [&](const std::string& line) { warnings.push_back(line); });
  return {std::move(model), std::move(warnings)};
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def("__init__", &construct_model)
      .def("__setstate__", &restore_model)
      .def("__getstate__", &get_model_state)
      .def_ro("states", &Model::states)
      .def_ro("labels", &Model::labels)
      .def_ro("alphabet", &Model::alphabet)
      .def_ro("features", &Model::features)
      .def_prop_ro("feature_count",
                   [](const Model& model) { return model.distribution.feature_count; })
      .def_ro("score_column", &Model::score_column)
      .def("create_warnings", &collect_model_warnings);
  module.def(
      "read_model",
      [](const std::filesystem::path& path) { return read_model_with_warnings(path.native()); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("parse_model", [](std::string_view text) {
    ByteSource source = ByteSource::open_memory("model", text);
    return read_model_with_warnings(source);
  });
}

}  // namespace vitgen::python
