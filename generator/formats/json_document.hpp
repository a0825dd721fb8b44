// The result of the first stage of parsing a JSON model, with names still unresolved. Keys may
// appear in any order, so values can precede the lists that name their rows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "generator/formats/model_reader.hpp"
#include "generator/model/limits.hpp"
#include "vitgen/name_index.hpp"

namespace vitgen::json {

/// A state or symbol: its index, or kNameReferenceBase plus an index into NameReferences::names.
using Reference = std::uint32_t;
inline constexpr Reference kNameReferenceBase = Reference{1} << 31U;

/// The names by which values refer to states or to symbols, in order of first use.
struct NameReferences {
  std::vector<std::string> names;
  std::vector<std::uint64_t> line_numbers;
  NameIndex index;
  /// The maximum numeric index plus one, and the line on which that index appears.
  std::uint32_t index_bound = 0;
  std::uint64_t index_bound_line = 0;
};

/// The size of an array that must have one element per state or per symbol.
struct Extent {
  std::string description;
  std::uint64_t size = 0;
  std::uint64_t line = 0;
};

/// Everything that the file specifies about one dimension: the states, symbols or features.
struct Axis {
  SizeLimit limit;
  /// The JSON key of the name list, and that list if it is present.
  std::string_view key;
  std::optional<std::vector<std::string>> names{};
  NameReferences references{};
  /// The first array along this axis, and the first one whose size differs from it.
  std::vector<Extent> extents{};
};

/// Consecutive zeros in an array that is a row of a matrix.
struct ZeroRun {
  Reference row = 0;
  std::uint32_t first_column = 0;
  std::uint32_t count = 0;
};

/// A matrix of weights. Whether 0 is impossible is unknown until `log_probabilities` is read, so
/// the zeros of its arrays are run-length encoded.
template <class Entry>
struct Matrix {
  std::vector<Entry> entries;
  std::vector<ZeroRun> zero_runs;
};

/// A rectangular array of numbers, in row-major order.
struct Tensor {
  std::vector<std::size_t> shape;
  std::vector<double> values;
  /// If the outermost value is an object, the state of each of its members.
  std::vector<Reference> states;
  std::uint64_t line = 0;
};

/// The members of `emission_distribution`, by key.
struct DistributionMembers {
  std::map<std::string, std::string, std::less<>> strings;
  std::map<std::string, Tensor, std::less<>> tensors;
  std::uint64_t line = 0;
};

/// An error that applies or not depending on a key that may come later in the file.
struct DeferredError {
  std::uint64_t line = 0;
  std::string message;
};

/// An unresolved model. The row and column of each entry are References. `start` and `end` use
/// only Edge::to.
struct Document {
  Axis states{kStateLimit, "states"};
  Axis symbols{kSymbolLimit, "alphabet"};
  Axis features{kFeatureLimit, "features"};
  std::vector<std::string> labels;
  std::vector<std::uint32_t> score_column;
  std::optional<std::vector<Model::Edge>> start;
  std::optional<std::vector<Model::Edge>> end;
  std::optional<Matrix<Model::Edge>> edges;
  std::optional<Matrix<Model::Emission>> emissions;
  std::optional<DistributionMembers> distribution;
  bool log_probabilities = false;
  std::vector<std::pair<std::string, std::string>> metadata;
  /// The first weight that is valid only as a logarithm.
  std::optional<DeferredError> probability_error;
  /// The first error in `features`, which format 1 ignores as an unknown key.
  std::optional<DeferredError> features_error;
};

Document read_document(ByteSource& source, const WarningHandler& warn);

}  // namespace vitgen::json
