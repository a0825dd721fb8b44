// Parser for ChromHMM's model_N.txt. The header has the state count, the mark count and the letter
// that prefixes state names. The other lines, in any order, have tab-separated fields:
//   probinit STATE P
//   transitionprobs FROM TO P
//   emissionprobs STATE MARK NAME VALUE P
// States count from 1 and marks from 0. An absent probability is 0.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "generator/formats/model_parsers.hpp"
#include "generator/model/limits.hpp"
#include "runtime/io/chromhmm_fields.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

/// If a bin is less probable than this in every state, ChromHMM gives every state this probability.
constexpr double kChromHmmDensityFloor = 1e-300;

using Fields = std::vector<std::string_view>;

class ChromHmmParser {
 public:
  explicit ChromHmmParser(ByteSource& source) : source_(source) {}

  Model parse_model() {
    const Fields header = peek_fields();
    state_count_ = parse_count(header.at(0), kStateLimit);
    mark_count_ = parse_count(header.at(1), kFeatureLimit);
    const std::string prefix(header.at(2));
    for (source_.skip_line(); source_.skip_whitespace(); source_.skip_line())
      parse_line(peek_fields());

    // This comes first because it proves that the file is as large as its header declares.
    build_distribution();
    for (std::uint32_t state = 0; state < state_count_; ++state) {
      model_.states.push_back(prefix + std::to_string(state + 1));
      model_.start.push_back(start_[state]);
    }
    return std::move(model_);
  }

 private:
  /// The fields are valid until the source advances.
  Fields peek_fields() { return split_chromhmm_fields(peek_chromhmm_line(source_)); }

  [[nodiscard]] std::uint32_t parse_count(std::string_view field, const SizeLimit& limit) const {
    const auto count = parse_number<std::uint32_t>(field);
    if (!count || *count > limit.max_count) source_.throw_error(limit.format_exceeded_message());
    if (*count == 0) source_.throw_error(fmt::format("the model has no {}", limit.unit));
    return *count;
  }

  /// Returns the offset of `field` from `first`, which must be less than `count`.
  [[nodiscard]] std::uint32_t parse_index(std::string_view field, std::string_view description,
                                          std::uint32_t first, std::uint32_t count) const {
    const auto number = parse_number<std::uint32_t>(field);
    if (number && *number >= first && *number - first < count) return *number - first;
    source_.throw_unexpected_token(
        fmt::format("{} from {} to {}", description, first, first + count - 1), field);
  }

  [[nodiscard]] std::uint32_t parse_state(std::string_view field) const {
    return parse_index(field, "a state", 1, state_count_);
  }

  void parse_line(const Fields& fields) {
    const std::string_view kind = fields.empty() ? "" : fields[0];
    const std::size_t field_count = kind == "probinit"          ? 3
                                    : kind == "transitionprobs" ? 4
                                    : kind == "emissionprobs"   ? 6
                                                                : 0;
    if (field_count == 0)
      source_.throw_unexpected_token("probinit, transitionprobs or emissionprobs", kind);
    if (fields.size() != field_count) {
      source_.throw_error(
          fmt::format("this {} line has {} fields; expected {}", kind, fields.size(), field_count));
    }
    const std::uint32_t state = parse_state(fields[1]);
    const double probability = parse_probability(fields.back(), source_);
    if (kind == "transitionprobs") {
      model_.edges.push_back({state, parse_state(fields[2]), probability});
    } else if (!(kind == "probinit" ? start_.emplace(state, probability).second
                                    : insert_emission(state, fields, probability))) {
      source_.throw_error(fmt::format("this {} line repeats an earlier one; remove one", kind));
    }
  }

  bool insert_emission(std::uint32_t state, const Fields& fields, double probability) {
    const std::uint32_t mark = parse_index(fields[2], "a mark number", 0, mark_count_);
    const std::string& name = mark_names_.try_emplace(mark, fields[3]).first->second;
    if (name != fields[3]) {
      source_.throw_error(fmt::format("mark {} is named both {} and {}", mark, quote_text(name),
                                      quote_text(fields[3])));
    }
    const std::uint32_t value = parse_index(fields[4], "a mark value", 0, 2);
    return emissions_.emplace(std::tuple(state, mark, value), probability).second;
  }

  [[nodiscard]] std::optional<double> find_emission(std::uint32_t state, std::uint32_t mark,
                                                    std::uint32_t value) const {
    const auto found = emissions_.find({state, mark, value});
    return found == emissions_.end() ? std::nullopt : std::optional(found->second);
  }

  void build_distribution() {
    EmissionDistribution& distribution = model_.distribution;
    distribution.type = DistributionType::bernoulli;
    distribution.feature_count = mark_count_;
    distribution.density_floor = kChromHmmDensityFloor;
    for (std::uint32_t state = 0; state < state_count_; ++state) {
      for (std::uint32_t mark = 0; mark < mark_count_; ++mark) {
        const auto absent = find_emission(state, mark, 0);
        const auto present = find_emission(state, mark, 1);
        if (!absent && !present) {
          source_.throw_error_at_line(0,
                                      fmt::format("state {} has no emissionprobs line for mark {}; "
                                                  "the file may be truncated",
                                                  state + 1, mark));
        }
        distribution.complements.push_back(absent.value_or(0));
        distribution.means.push_back(present.value_or(0));
      }
    }
    for (auto& [mark, name] : mark_names_) model_.features.push_back(std::move(name));
  }

  ByteSource& source_;
  Model model_;
  std::uint32_t state_count_ = 0;
  std::uint32_t mark_count_ = 0;
  std::map<std::uint32_t, double> start_;
  std::map<std::uint32_t, std::string> mark_names_;
  /// Keyed by state, mark and value.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, double> emissions_;
};

}  // namespace

bool has_chromhmm_header(std::string_view text) {
  const Fields fields = split_chromhmm_fields(text.substr(0, find_line_end(text)));
  return fields.size() >= 3 && parse_number<std::uint64_t>(fields[0]) &&
         parse_number<std::uint64_t>(fields[1]) && fields[2].size() == 1 &&
         std::string_view("ETUF").contains(fields[2][0]);
}

Model parse_chromhmm(ByteSource& source) { return ChromHmmParser(source).parse_model(); }

}  // namespace vitgen
