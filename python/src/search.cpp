#include "vitgen/search.hpp"

#include <fmt/format.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "generator/engines/profile_engine.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/search/search_report.hpp"
#include "python/src/bindings.hpp"

namespace vitgen::python {
namespace {

namespace nb = nanobind;
using GilReleaseGuard = nb::call_guard<nb::gil_scoped_release>;

struct EncodedTargets {
  EncodedTargets(const Searcher& searcher, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      try {
        views.emplace_back(residues.emplace_back(searcher.encode(text)));
      } catch (const Error& error) {
        throw Error(fmt::format("target {}: {}", views.size(), error.what()));
      }
    }
  }

  std::vector<std::vector<std::uint8_t>> residues;
  std::vector<Residues> views;
};

void construct_searcher(Searcher* self, const Profile& profile, Scoring scoring,
                        const nb::kwargs& keywords) {
  const EngineOptions options = parse_engine_options(keywords);
  const nb::gil_scoped_release gil_release;
  new (self) Searcher(create_searcher(profile, scoring, options));
}

std::vector<double> score_targets(const Searcher& searcher, const std::vector<std::string>& texts) {
  return searcher.score(EncodedTargets(searcher, texts).views);
}

/// A target's index, whether it is the minus strand, and the score, P-value and E-value.
using HitTuple =
    std::tuple<std::size_t, bool, double, std::optional<double>, std::optional<double>>;

std::vector<HitTuple> search_targets(const Searcher& searcher,
                                     const std::vector<std::string>& texts,
                                     const HitThreshold& threshold,
                                     std::optional<double> database_size, bool uses_filters,
                                     bool requires_domain) {
  const EncodedTargets targets(searcher, texts);
  double search_space = 0;
  for (const Residues target : targets.views)
    search_space += searcher.count_comparisons(target.size());
  search_space = database_size.value_or(search_space);
  const std::optional<ScoreDistribution>& statistics = searcher.statistics();
  std::vector<HitTuple> hits;
  for (const Hit& hit : searcher.search(
           targets.views, {threshold.compute_min_bits(statistics, search_space), uses_filters})) {
    std::optional<double> p_value;
    std::optional<double> e_value;
    if (statistics) e_value = search_space * p_value.emplace(statistics->compute_p_value(hit.bits));
    if (threshold.accepts_hit(hit.bits, e_value) && !(requires_domain && hit.domains.empty()))
      hits.emplace_back(hit.target, hit.strand == Strand::minus, hit.bits, p_value, e_value);
  }
  return hits;
}

using TransitionArray = std::array<double, sizeof(Transitions) / sizeof(double)>;
using StatisticsState = std::optional<std::tuple<double, double, bool>>;
/// The members of Profile that a Searcher uses, as plain Python values.
using ProfileState = std::tuple<std::string, std::string, std::string, std::vector<TransitionArray>,
                                std::vector<double>, std::array<StatisticsState, 3>,
                                std::vector<double>, std::size_t>;

ProfileState get_profile_state(const Profile& profile) {
  std::vector<TransitionArray> transitions;
  transitions.reserve(profile.transitions.size());
  for (const Transitions& node : profile.transitions)
    transitions.push_back(std::bit_cast<TransitionArray>(node));
  const auto convert = [](const std::optional<ScoreDistribution>& statistics) -> StatisticsState {
    if (!statistics) return std::nullopt;
    return std::tuple(statistics->mu, statistics->lambda, statistics->is_exponential);
  };
  return {profile.name,
          profile.accession,
          std::string(get_residue_letters(profile.molecule)),
          transitions,
          profile.match,
          {convert(profile.viterbi), convert(profile.msv), convert(profile.forward)},
          profile.composition,
          profile.max_length};
}

void set_profile_state(Profile* self, const ProfileState& state) {
  const auto& [name, accession, letters, transitions, match, statistics, composition, max_length] =
      state;
  const auto convert = [](const StatisticsState& values) {
    return values.transform(
        [](const auto& tuple) { return std::make_from_tuple<ScoreDistribution>(tuple); });
  };
  Profile profile{name,
                  Molecule::protein,
                  {},
                  match,
                  convert(statistics[0]),
                  convert(statistics[1]),
                  convert(statistics[2]),
                  composition,
                  max_length,
                  accession};
  for (const Molecule molecule : {Molecule::dna, Molecule::rna}) {
    if (letters == get_residue_letters(molecule)) profile.molecule = molecule;
  }
  for (const TransitionArray& node : transitions)
    profile.transitions.push_back(std::bit_cast<Transitions>(node));
  new (self) Profile(std::move(profile));
}

std::vector<Domain> find_target_domains(const Searcher& searcher, const std::string& text,
                                        bool is_minus_strand) {
  return searcher.domains(searcher.encode(text), is_minus_strand ? Strand::minus : Strand::plus);
}

}  // namespace

void bind_search(nb::module_& module) {
  nb::enum_<Scoring>(module, "Scoring")
      .value("forward", Scoring::forward)
      .value("viterbi", Scoring::viterbi)
      .value("msv", Scoring::msv)
      .value("ssv", Scoring::ssv);
  nb::class_<Profile>(module, "Profile")
      .def_ro("name", &Profile::name)
      .def_ro("accession", &Profile::accession)
      .def_prop_ro("node_count", &Profile::get_node_count)
      .def("__getstate__", &get_profile_state)
      .def("__setstate__", &set_profile_state);
  nb::class_<HitThreshold>(module, "HitThreshold")
      .def(nb::init<bool, std::optional<double>, double>(), nb::arg("accepts_all"),
           nb::arg("min_bits").none(), nb::arg("max_e_value"));
  nb::class_<Domain>(module, "Domain")
      .def_ro("hmm_from", &Domain::hmm_from)
      .def_ro("hmm_to", &Domain::hmm_to)
      .def_ro("seq_from", &Domain::seq_from)
      .def_ro("seq_to", &Domain::seq_to)
      .def_ro("states", &Domain::states)
      .def_ro("bits", &Domain::bits)
      .def_ro("bias", &Domain::bias)
      .def_ro("env_from", &Domain::env_from)
      .def_ro("env_to", &Domain::env_to)
      .def_ro("accuracy", &Domain::accuracy)
      .def_ro("posteriors", &Domain::posteriors);
  nb::class_<Searcher>(module, "Searcher")
      .def("__init__", &construct_searcher)
      .def("score", &score_targets, GilReleaseGuard())
      .def("search", &search_targets, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           GilReleaseGuard())
      .def("find_domains", &find_target_domains, GilReleaseGuard());
  module.def(
      "read_profiles", [](const std::filesystem::path& path) { return read_profiles(path); },
      GilReleaseGuard());
}

}  // namespace vitgen::python
