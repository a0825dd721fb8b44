#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vitgen/error.hpp"
#include "vitgen/options.hpp"
#include "vitgen/profile.hpp"
#include "vitgen/profile_backend.hpp"

namespace vitgen {

enum class Scoring : std::uint8_t {
  /// hmmsearch's score: the sum over all local alignments, corrected for biased composition.
  forward,
  /// The best local alignment, with gaps and any number of domains.
  viterbi,
  /// The same without gaps.
  msv,
  /// The best single segment without gaps.
  ssv
};

/// Returns the score distribution for `scoring`. SSV uses that of MSV.
inline const std::optional<ScoreDistribution>& get_statistics(const Profile& profile,
                                                              Scoring scoring) {
  if (scoring == Scoring::forward) return profile.forward;
  return scoring == Scoring::viterbi ? profile.viterbi : profile.msv;
}

enum class Strand : std::uint8_t { plus, minus };

struct SearchOptions {
  Scoring scoring = Scoring::forward;
  /// Scores every target in float64. It is an error with Scoring::forward.
  bool use_float64 = false;
  Options runtime{};
};

/// The criteria that select the hits of Searcher::search.
struct Selection {
  /// The default keeps every target, even one that cannot be aligned and so scores -inf.
  double min_bits = -std::numeric_limits<double>::infinity();
  /// Whether HMMER's heuristic filters run first. They are many times faster, and may lose weak
  /// hits. By default they run for Scoring::forward if `min_bits` is set. Other scores use only the
  /// MSV filter, and a profile without statistics uses none.
  std::optional<bool> filter{};
  /// Searches the reverse complement too, if the profile is DNA or RNA.
  bool both_strands = true;
};

/// One local alignment to the profile. Coordinates are 1-based and inclusive. On the minus strand
/// they refer to the target as given, so seq_from >= seq_to.
struct Domain {
  std::size_t hmm_from = 0;
  std::size_t hmm_to = 0;
  std::size_t seq_from = 0;
  std::size_t seq_to = 0;
  /// The state of each column of the alignment: M, I or D.
  std::string states;

  // Only Scoring::forward sets the remaining members.

  /// The domain's own score, and the correction for biased composition that it includes.
  double bits = 0;
  double bias = 0;
  /// The envelope: the residues over which `bits` sums. It contains the alignment.
  std::size_t env_from = 0;
  std::size_t env_to = 0;
  /// The mean posterior probability of the states of the envelope's residues.
  double accuracy = 0;
  /// The posterior of each column in tenths, with `*` for 10 and `.` for a deletion.
  std::string posteriors{};

  bool operator==(const Domain&) const = default;
};

struct Hit {
  /// An index into the targets that were searched.
  std::size_t target = 0;
  Strand strand = Strand::plus;
  double bits = 0;
  /// For Scoring::forward: the correction for biased composition that `bits` includes, and the
  /// domains.
  double bias = 0;
  std::vector<Domain> domains{};

  bool operator==(const Hit&) const = default;
};

/// Scores targets against one profile. With Scoring::forward, a DNA or RNA target of more than four
/// times Profile::max_length is searched in windows: each domain is scored alone, and the target
/// has the score of its best domain.
/// It is cheap to copy and safe to share between threads.
/// Its methods throw Error for a residue code that is not in the profile's alphabet.
class Searcher {
 public:
  explicit Searcher(const Profile& profile, const SearchOptions& options = {},
                    profile::Backend backend = {});
  explicit Searcher(const CompiledProfile& compiled, const SearchOptions& options = {})
      : Searcher(compiled.profile, options, compiled.backend) {}

  /// Skips white space. Throws Error, naming the position, for a character that is not a residue.
  [[nodiscard]] std::vector<std::uint8_t> encode(std::string_view letters) const;

  /// Returns the bit score of the given strand only, without filters.
  [[nodiscard]] double score(Residues target) const;
  [[nodiscard]] std::vector<double> score(std::span<const Residues> targets) const;

  /// Returns hits by ascending target index, plus strand first. It is faster than `score` if few
  /// targets are selected. A caller whose threads are all busy should set `use_threads` to false,
  /// since undivided batches use the SIMD lanes better.
  [[nodiscard]] std::vector<Hit> search(std::span<const Residues> targets,
                                        const Selection& selection = {},
                                        bool use_threads = true) const;

  /// The domains in the order of the strand, found without filters; none if there is no alignment.
  [[nodiscard]] std::vector<Domain> domains(Residues target, Strand strand = Strand::plus) const;

  /// The score distribution for SearchOptions::scoring, if the profile has one.
  [[nodiscard]] const std::optional<ScoreDistribution>& statistics() const;

  /// The number of comparisons that a target of `length` residues makes: one for each strand, or
  /// for each window of each strand. An E-value is a P-value times the sum over the targets.
  [[nodiscard]] double count_comparisons(std::size_t length, bool both_strands = true) const;

  struct Impl;

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace vitgen
