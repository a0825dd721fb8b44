#include "runtime/profile/domain_finder.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace vitgen::profile {
namespace {

using std::numbers::log2e;

/// A region has a residue that is in a domain with at least the first probability, and extends
/// until that probability falls below the second.
constexpr float kRegionSeedOccupancy = 0.25F;
constexpr float kRegionEdgeOccupancy = 0.10F;
/// The expected number of ends before a position, and of begins after it, that makes a region
/// hold several domains.
constexpr double kMultidomainExpectation = 0.20;

/// A region is split if its matrix would exceed this size (400 MB), as in a long tandem array,
/// unless it is shorter than kMinSplitLengthPerNode times the profile.
constexpr std::size_t kMaxRegionCellCount = std::size_t{1} << 25;
constexpr std::size_t kMaxRegionLength = 100'000;
constexpr std::size_t kMinSplitLengthPerNode = 8;

bool has_multiple_domains(std::span<const ResiduePosteriors> region) {
  double later_begin_count = 0;
  for (const ResiduePosteriors& residue : region) later_begin_count += residue.begin;
  double earlier_end_count = 0;
  for (const ResiduePosteriors& residue : region) {
    earlier_end_count += residue.end;
    if (std::min(earlier_end_count, later_begin_count) >= kMultidomainExpectation) return true;
    later_begin_count -= residue.begin;
  }
  return false;
}

/// The score of the residues of a target of `length` that lie outside its envelopes.
double compute_flank_score(std::size_t length, std::size_t envelope_length) {
  const auto size = static_cast<double>(length);
  return -(size - static_cast<double>(envelope_length)) * std::log1p(3 / size);
}

}  // namespace

DomainFinder::DomainFinder(const ProbabilityModel& model, const DomainModel& domain_model,
                           const DomainOptions& domain_options, const Options& options)
    : model_(model),
      domain_model_(domain_model),
      domain_options_(domain_options),
      region_pass_(model, options),
      aligner_(model, domain_model) {}

ScoredTarget DomainFinder::find_domains(Residues target, ForwardBackward& target_pass,
                                        double forward_score) {
  target_ = target;
  position_ = 0;
  pending_posteriors_.clear();
  is_in_region_ = false;
  target_null2_score_ = 0;
  totals_ = {};
  result_ = {};
  if (std::isfinite(forward_score)) {
    target_pass.decode_target([&](std::span<const ResiduePosteriors> block) {
      for (const ResiduePosteriors& posteriors : block) add_residue(posteriors);
    });
  }
  double bias = compute_bias(target_null2_score_);
  double score = forward_score - bias;
  // The sum over the envelopes omits the cost of the weak ones, so it can be the larger.
  const double envelope_bias = compute_bias(totals_.null2_score);
  const double envelope_score =
      totals_.score + compute_flank_score(target.size(), totals_.length) - envelope_bias;
  if (totals_.length > 0 && envelope_score > score) {
    score = envelope_score;
    bias = envelope_bias;
  }
  result_.hit.bits = (score - compute_null_score(target.size())) * log2e;
  result_.hit.bias = bias * log2e;
  return std::move(result_);
}

void DomainFinder::add_residue(const ResiduePosteriors& posteriors) {
  ++position_;
  result_.counts.expected_domain_count += posteriors.begin;
  const float occupancy = 1 - posteriors.leading_flank - posteriors.trailing_flank;
  if (!is_in_region_ && occupancy - posteriors.begin < kRegionEdgeOccupancy)
    pending_posteriors_.clear();
  pending_posteriors_.push_back(posteriors);
  if (!is_in_region_) {
    is_in_region_ = occupancy >= kRegionSeedOccupancy;
  } else if (occupancy - posteriors.end < kRegionEdgeOccupancy) {
    add_region(position_ - pending_posteriors_.size(), pending_posteriors_);
    pending_posteriors_.clear();
    is_in_region_ = false;
  }
}

void DomainFinder::add_region(std::size_t first_position,
                              std::span<const ResiduePosteriors> posteriors) {
  const std::size_t length = posteriors.size();
  const std::size_t node_count = model_.get_node_count();
  if (length > std::min(kMaxRegionLength, kMaxRegionCellCount / node_count) &&
      length > kMinSplitLengthPerNode * node_count) {
    const auto middle = posteriors.subspan(length / 4, length / 2);
    const std::size_t split_index =
        length / 4 +
        (std::ranges::max_element(middle, {}, &ResiduePosteriors::begin) - middle.begin());
    add_region(first_position, posteriors.first(split_index));
    add_region(first_position + split_index, posteriors.subspan(split_index));
    return;
  }
  ++result_.counts.region_count;
  const Envelope region{first_position, first_position + length - 1};
  if (has_multiple_domains(posteriors)) {
    add_clustered_region(region);
  } else {
    add_envelope(region, std::nullopt);
  }
}

void DomainFinder::add_clustered_region(Envelope region) {
  ++result_.counts.clustered_region_count;
  const Residues residues = target_.subspan(region.first_position, region.get_length());
  const FlankWeights flanks = create_multihit_flanks(target_.size());
  if (!std::isfinite(region_pass_.fill_matrix(residues, flanks))) return;
  const SampledPaths paths =
      sample_paths(model_, domain_model_, region_pass_, flanks, residues, domain_options_.seed);
  const std::span<const double> null2_scores = paths.null2_scores;
  target_null2_score_ += std::accumulate(null2_scores.begin(), null2_scores.end(), 0.0);
  std::size_t previous_end = 0;
  for (const Envelope& envelope : cluster_segments(paths.segments)) {
    if (envelope.first_position < previous_end) ++result_.counts.overlap_count;
    previous_end = envelope.last_position + 1;
    const auto scores = null2_scores.subspan(envelope.first_position, envelope.get_length());
    add_envelope({region.first_position + envelope.first_position,
                  region.first_position + envelope.last_position},
                 std::accumulate(scores.begin(), scores.end(), 0.0));
  }
}

void DomainFinder::add_envelope(Envelope envelope, std::optional<double> null2_score) {
  const Residues residues = target_.subspan(envelope.first_position, envelope.get_length());
  const std::size_t length =
      std::max(domain_options_.window_length.value_or(target_.size()), residues.size());
  const double score = region_pass_.fill_matrix(residues, create_unihit_flanks(length));
  if (!std::isfinite(score)) return;
  std::optional<Domain> domain =
      aligner_.align_envelope(region_pass_, region_pass_.decode_matrix());
  if (!domain) return;
  if (!null2_score) {
    null2_score = compute_null2_score(residues);
    target_null2_score_ += *null2_score;
  }
  const double bias = compute_bias(*null2_score);
  domain->seq_from += envelope.first_position;
  domain->seq_to += envelope.first_position;
  domain->env_from = envelope.first_position + 1;
  domain->env_to = envelope.last_position + 1;
  domain->bits = log2e * (score + compute_flank_score(length, residues.size()) -
                          compute_null_score(length) - bias);
  domain->bias = bias * log2e;
  result_.hit.domains.push_back(std::move(*domain));
  if (score > (domain_options_.corrects_bias ? *null2_score : 0)) {
    totals_.score += score;
    totals_.null2_score += *null2_score;
    totals_.length += residues.size();
  }
}

/// odds[code] = (sum over k of usage[k] * odds[k][code] + length - sum over k of usage[k]) / length
double DomainFinder::compute_null2_score(Residues residues) const {
  const auto length = static_cast<double>(residues.size());
  const std::vector<CodeValues>& prefix_sums = domain_model_.odds_prefix_sums;
  CodeValues sums{};
  for (std::size_t node = 0; node < model_.get_node_count(); ++node) {
    const double usage = region_pass_.get_match_usage(node);
    for (std::size_t code = 0; code < sums.size(); ++code)
      sums[code] += usage * (prefix_sums[node + 1][code] - prefix_sums[node][code] - 1);
  }
  CodeValues counts{};
  for (const std::uint8_t code : residues) ++counts[code];
  double score = 0;
  for (std::size_t code = 0; code < sums.size(); ++code) {
    if (counts[code] > 0)
      score += counts[code] * std::log(std::max(1 + sums[code] / length, 1e-30));
  }
  return score;
}

/// Returns ln(1 + exp(null2_score) / 256), with the argument truncated as by HMMER's table.
double DomainFinder::compute_bias(double null2_score) const {
  if (!domain_options_.corrects_bias) return 0;
  const double log_ratio = null2_score - 8 * std::numbers::ln2;
  const double distance = std::abs(log_ratio);
  return std::max(log_ratio, 0.0) +
         (distance < 15.7 ? std::log1p(std::exp(-std::floor(1000 * distance) / 1000)) : 0);
}

}  // namespace vitgen::profile
