#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "generator/search/hmmer_search.hpp"
#include "python/src/bindings.hpp"

namespace vitgen::python {
namespace {

namespace nb = nanobind;

/// The sequences themselves, or the path of a file of them.
using TargetSource = std::variant<std::vector<std::string>, std::filesystem::path>;

/// Names and descriptions come from files, which need not be UTF-8.
nb::object decode_text(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::vector<QueryResult> run_search(const std::filesystem::path& profile_path,
                                    const TargetSource& targets, const HmmerOptions& options) {
  const ProfileLibrary library(profile_path, {.memory_limit = options.engine.runtime.memory / 8});
  const Molecule molecule = library.get_target_molecule();
  BatchReader read_batch;
  std::optional<TargetReader> file_reader;
  if (const auto* const texts = std::get_if<std::vector<std::string>>(&targets)) {
    read_batch = [texts, molecule, next_index = std::size_t{0}](std::size_t residue_count) mutable {
      TargetBatch batch = encode_target_batch(*texts, next_index, residue_count, molecule);
      next_index += batch.targets.size();
      return batch;
    };
  } else {
    file_reader.emplace(std::vector{std::get<std::filesystem::path>(targets).string()}, molecule);
    read_batch = [&](std::size_t residue_count) { return file_reader->read_batch(residue_count); };
  }
  std::vector<QueryResult> results;
  run_hmmer_search(library, read_batch, options, [&](const QueryResult& result) {
    if (!result.hits.empty()) results.push_back(result);
  });
  return results;
}

/// The tuples have the order of the fields of vitgen.HmmerDomain and vitgen.HmmerHit.
nb::list convert_domains(const HmmerHit& hit) {
  nb::list domains;
  for (const HmmerDomain& entry : hit.domains) {
    if (!entry.is_reported) continue;
    const Domain& domain = entry.domain;
    domains.append(nb::make_tuple(domain.bits, domain.bias, entry.conditional_e_value,
                                  entry.independent_e_value, entry.is_included, domain.hmm_from,
                                  domain.hmm_to, domain.seq_from, domain.seq_to, domain.env_from,
                                  domain.env_to, domain.accuracy, decode_text(entry.lines.profile),
                                  entry.lines.target, domain.posteriors));
  }
  return domains;
}

nb::list search_sequences(const std::filesystem::path& profile_path, const TargetSource& targets,
                          const std::array<HitThreshold, 4>& thresholds,
                          std::optional<CutoffKind> cutoffs, std::optional<double> search_space,
                          bool uses_filters, std::uint32_t seed, const nb::dict& engine_options) {
  const HmmerOptions options{
      .reporting = thresholds[0],
      .domain_reporting = thresholds[1],
      .inclusion = thresholds[2],
      .domain_inclusion = thresholds[3],
      .cutoffs = cutoffs,
      .search_space = search_space,
      .filters = uses_filters ? profile::FilterOptions{} : profile::kNoFilters,
      .domains = {.seed = seed},
      .engine = parse_engine_options(engine_options)};
  if (options.engine.use_float64)
    throw Error("hmmsearch computes in float32, as HMMER does; omit precision");
  nb::list hits;
  for (const QueryResult& result :
       call_without_gil([&] { return run_search(profile_path, targets, options); })) {
    for (const HmmerHit& hit : result.hits) {
      hits.append(nb::make_tuple(
          decode_text(result.query.name),
          result.query.accession.empty() ? nb::none() : decode_text(result.query.accession),
          targets.index() == 0 ? nb::cast(hit.summary.target_index) : decode_text(hit.target.name),
          decode_text(hit.target.description), hit.target.length, hit.summary.bits,
          hit.summary.bias, hit.e_value, hit.is_included, convert_domains(hit)));
    }
  }
  return hits;
}

}  // namespace

void bind_hmmsearch(nb::module_& module) {
  nb::enum_<CutoffKind>(module, "CutoffKind")
      .value("ga", CutoffKind::gathering)
      .value("tc", CutoffKind::trusted)
      .value("nc", CutoffKind::noise);
  module.def("run_hmmsearch", &search_sequences, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace vitgen::python
