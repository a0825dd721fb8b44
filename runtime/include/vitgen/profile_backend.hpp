// The interface through which engines and generated code supply kernels to a Searcher.
// Applications use search.hpp instead.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "vitgen/contract.hpp"
#include "vitgen/profile.hpp"

namespace vitgen {
namespace profile {

/// The stages of a search whose kernels can be specialised. Each rejects or scores some targets.
enum class Stage : std::uint8_t {
  /// 8 bits, ungapped, a heuristic.
  ssv_filter,
  /// 16 bits, rounded up, so an upper bound.
  viterbi_filter,
  /// 32 bits, exact for a target with one weak domain.
  viterbi_int32,
  /// float64, exact for any target.
  viterbi_float64,
  /// 16 bits in HMMER's units, a heuristic that precedes the Forward score.
  viterbi_saturating
};

/// What each SIMD lane holds: a target (`lanes`), a range of nodes (`stripes` for one target at a
/// time, `pairs` for two), or a matrix diagonal (`diagonals`).
enum class VectorLayout : std::uint8_t { lanes, stripes, pairs, diagonals };

struct KernelKey {
  Stage stage = Stage::viterbi_float64;
  VectorLayout layout = VectorLayout::stripes;
  Isa isa = Isa::sse2;
  bool gapped = true;

  bool operator==(const KernelKey&) const = default;
};

class Aligner;
template <class Score>
struct ProfileWeights;

/// Overrides for the precompiled kernels, which are used if a member is empty or returns null. The
/// members are called from any thread, when a stage is first needed.
struct Backend {
  /// Returns the CPU kernel specialised to `plan`, valid for the lifetime of this function object.
  std::function<KernelFunction(const KernelKey& key, const void* plan)> find_kernel{};
  /// Creates an Aligner that runs a fixed-point stage on an accelerator. `weights` outlives it.
  std::function<std::unique_ptr<Aligner>(Stage stage, const ProfileWeights<std::int32_t>& weights)>
      create_aligner{};
};

}  // namespace profile

/// What a generated `model()` returns for a profile.
struct CompiledProfile {
  Profile profile;
  profile::Backend backend{};
};

}  // namespace vitgen
