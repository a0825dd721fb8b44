#include "runtime/profile/stages.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "runtime/profile/cpu_aligner.hpp"

namespace vitgen::profile {
namespace {

/// Visits each non-empty subsequence between stop codes, since no domain spans a stop code.
template <class Visit>
void for_each_subsequence(Residues remaining, bool has_stops, const Visit& visit) {
  while (!remaining.empty()) {
    const void* stop =
        has_stops ? std::memchr(remaining.data(), kStopCode, remaining.size()) : nullptr;
    const std::size_t length = stop == nullptr
                                   ? remaining.size()
                                   : static_cast<const std::uint8_t*>(stop) - remaining.data();
    if (length > 0) visit(remaining.first(length));
    remaining = remaining.subspan(std::min(length + 1, remaining.size()));
  }
}

[[noreturn]] void throw_invalid_code_error(Residues target, Molecule molecule,
                                           std::size_t target_index) {
  const auto found = std::ranges::find_if(
      target, [&](std::uint8_t code) { return code >= get_target_code_count(molecule); });
  const std::string location = "target " + std::to_string(target_index) + ", position " +
                               std::to_string(found - target.begin() + 1) + ": ";
  if (*found < kTargetLetters.size()) {
    throw Error(location + "'" + kTargetLetters[*found] + "' is not a letter of DNA or RNA");
  }
  throw Error(location + std::to_string(*found) + " is not a residue code; use Searcher::encode");
}

}  // namespace

bool validate_target(Residues target, Molecule molecule, std::size_t target_index) {
  std::uint8_t min_code = 1;
  std::uint8_t max_code = 0;
  const auto update_code_range = [&](Residues codes) {
    for (const std::uint8_t code : codes) {
      min_code = std::min(min_code, code);
      max_code = std::max(max_code, code);
    }
  };
  // Two overlapping ranges of whole vectors are faster than one range with a scalar remainder.
  constexpr std::size_t kVectorBytes = 16;
  if (target.size() < kVectorBytes) {
    update_code_range(target);
  } else {
    update_code_range(target.first(target.size() / kVectorBytes * kVectorBytes));
    update_code_range(target.last(kVectorBytes));
  }
  if (max_code >= get_target_code_count(molecule))
    throw_invalid_code_error(target, molecule, target_index);
  return min_code == kStopCode;
}

Candidate::Candidate(const LogOdds& odds, Molecule molecule, Residues target,
                     std::size_t target_index)
    : residues(target.first(target.size() - (target.back() == kStopCode ? 1 : 0))),
      has_stops(validate_target(residues, molecule, target_index)),
      index(target_index),
      length_model(odds, target.size()) {}

FixedPointStage::FixedPointStage(Stage stage, const LogOdds& odds, const FixedPointRange& range,
                                 const Backend& backend, const Options& options)
    : stage_(stage),
      node_count_(static_cast<double>(odds.get_node_count())),
      max_domain_length_(range.max_domain_length),
      weights_(create_fixed_point_weights(odds, range, stage)),
      aligner_(backend.create_aligner ? backend.create_aligner(stage, weights_) : nullptr),
      is_on_cpu_(!aligner_) {
  if (is_on_cpu_) aligner_ = create_cpu_aligner(stage, weights_, backend, options);
}

void FixedPointStage::score_candidates(std::span<Candidate> candidates) const {
  std::vector<Subsequence> subsequences;
  std::vector<Candidate*> owners;
  subsequences.reserve(candidates.size());
  owners.reserve(candidates.size());
  for (Candidate& candidate : candidates) {
    candidate.relative_score = kImpossibleScore;
    const int loop_score = quantize_loop_score(weights_, candidate.length_model.loop_score);
    for_each_subsequence(candidate.residues, candidate.has_stops, [&](Residues subsequence) {
      subsequences.push_back(
          {subsequence.data(), static_cast<Count>(subsequence.size()), loop_score, 0});
      owners.push_back(&candidate);
    });
  }
  aligner_->align_subsequences(subsequences);
  for (std::size_t i = 0; i < subsequences.size(); ++i) {
    const int relative_score = subsequences[i].relative_score;
    owners[i]->relative_score =
        std::max(owners[i]->relative_score, relative_score > weights_.max_relative_score
                                                ? -kImpossibleScore
                                                : relative_score / weights_.scale);
  }
}

double FixedPointStage::compute_error_bound(const Candidate& candidate) const {
  const double max_aligned_length =
      std::min(static_cast<double>(candidate.residues.size()), max_domain_length_);
  const double loop_score = quantize_loop_score(weights_, candidate.length_model.loop_score) /
                            (weights_.scale * (1 << kLoopFractionBits));
  const double flank_error =
      max_aligned_length * (loop_score - candidate.length_model.loop_score) + 1 / weights_.scale;
  if (stage_ == Stage::viterbi_filter) return flank_error;
  // Each match, insertion and deletion, and the exit, adds one weight with half a unit of error.
  return flank_error + (max_aligned_length + node_count_ + 1) * 0.5 / weights_.scale;
}

Float64Stage::Float64Stage(const LogOdds& odds, const Backend& backend, const Options& options)
    : kernel_(
          create_float64_weights(odds),
          {Stage::viterbi_float64, VectorLayout::stripes, options.get_effective_isa(), odds.gapped},
          backend),
      options_(options) {}

double Float64Stage::score_regions(const Candidate& candidate, std::span<const Residues> regions,
                                   double domain_reentry_score,
                                   std::vector<ScoreImprovement>* improvements) const {
  AlignedVector<double> scratch((2 * kernel_.get_tables().stripe_count + 1) *
                                kernel_.get_tables().lane_count);
  double relative_score = kMinFloat64Score;
  const auto score_subsequence = [&](Residues subsequence) {
    const auto length = static_cast<Count>(subsequence.size());
    const double initial_score = relative_score;
    const auto run_kernel = [&](ScoreImprovement* buffer, Count buffer_size) {
      relative_score = initial_score;
      Count improvement_count = 0;
      run_stripes_job(
          kernel_,
          StripesJob<double>{subsequence.data(), 0, length,
                             quantize_float64_weight(candidate.length_model.loop_score),
                             quantize_float64_weight(domain_reentry_score), &relative_score,
                             scratch.data(), buffer, buffer_size, &improvement_count},
          options_);
      return improvement_count;
    };
    if (improvements == nullptr) {
      run_kernel(nullptr, 0);
      return;
    }
    // Few residues of a long target improve the score, so the buffer starts small. If it overflows,
    // the kernel runs again with the exact capacity.
    const std::size_t first_index = improvements->size();
    Count improvement_count = std::min<Count>(length, 1 << 18);
    for (Count capacity = 0; capacity < improvement_count;) {
      capacity = improvement_count;
      improvements->resize(first_index + capacity);
      improvement_count = run_kernel(improvements->data() + first_index, capacity);
    }
    improvements->resize(first_index + improvement_count);
    for (ScoreImprovement& improvement : std::span(*improvements).subspan(first_index)) {
      improvement.position += subsequence.data() - candidate.residues.data();
    }
  };
  for (const Residues region : regions)
    for_each_subsequence(region, candidate.has_stops, score_subsequence);
  return relative_score > kMinFloat64Score ? relative_score : kImpossibleScore;
}

}  // namespace vitgen::profile
