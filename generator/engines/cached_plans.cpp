#include "generator/engines/cached_plans.hpp"

#include <memory>

#include "generator/cache/archive.hpp"
#include "runtime/cpu/kernel_plans.hpp"

namespace vitgen {

// Each specialization binds every member, so adding a member without listing it is a compile error.

template <>
struct MemberTraits<PlanCandidate> {
  static auto tie_fields(auto& candidate) {
    auto& [kind, target, level, cycles, generic_slowdown, table_bytes, unrolling_budget,
           operation_count, state_count, edge_count, auxiliary_state_count, passes, structure,
           build_plan] = candidate;
    return std::tie(kind, target, level, cycles, generic_slowdown, table_bytes, unrolling_budget,
                    operation_count, state_count, edge_count, auxiliary_state_count,
                    passes.densifies, passes.state_order, passes.chain_order, passes.stripe_count,
                    passes.factoring, structure);
  }
};

template <>
struct MemberTraits<Kernel> {
  static auto tie_fields(auto& kernel) {
    auto& [kind, precision, isa, function, plan, cycles_per_step, renormalization_interval,
           symbols_per_code, row_vector_count, state_vector_count, scratch_vector_count,
           state_positions, has_external_emissions, in_place, recurrence, weight_costs,
           weight_edges] = kernel;
    return std::tie(kind, precision, isa, cycles_per_step, renormalization_interval,
                    symbols_per_code, row_vector_count, state_vector_count, scratch_vector_count,
                    state_positions, has_external_emissions, in_place, recurrence, weight_costs,
                    weight_edges);
  }
};

template <>
struct MemberTraits<kernel::Tile> {
  static auto tie_fields(auto& tile) {
    auto& [first_state, width, first_edge, remaining_edges] = tile;
    return std::tie(first_state, width, first_edge, remaining_edges);
  }
};

template <class Cost>
struct MemberTraits<kernel::BasicLanesPlan<Cost>> {
  static auto tie_fields(auto& plan) {
    auto& [state_count, vector_count, level, has_external_emissions, needs_saturation,
           store_batch_size, code_stride, auxiliary_states, tiles, B, T, P, PB, PT] = plan;
    return std::tie(state_count, vector_count, level, has_external_emissions, needs_saturation,
                    store_batch_size, code_stride, auxiliary_states, tiles, B, T, P, PB, PT);
  }
};

template <class Cost>
struct MemberTraits<kernel::BasicSegment<Cost>> {
  static auto tie_fields(auto& segment) {
    auto& [begin_vector, end_vector, width, needs_saturation, skips_impossible_states, diagonals,
           broadcasts, gathers, from_auxiliary_states, to_auxiliary_states] = segment;
    return std::tie(begin_vector, end_vector, width, needs_saturation, skips_impossible_states,
                    diagonals, broadcasts, gathers, from_auxiliary_states, to_auxiliary_states);
  }
};

template <class Cost>
struct MemberTraits<kernel::BasicRowsPlan<Cost>> {
  static auto tie_fields(auto& plan) {
    auto& [vector_count, auxiliary_state_count, level, has_external_emissions, has_guard_vectors,
           is_biased, supports_register_row, code_stride, segments, positions, B, T, P, PB, PT] =
        plan;
    return std::tie(vector_count, auxiliary_state_count, level, has_external_emissions,
                    has_guard_vectors, is_biased, supports_register_row, code_stride, segments,
                    positions, B, T, P, PB, PT);
  }
};

template <>
struct MemberTraits<kernel::LivePlan> {
  static auto tie_fields(auto& plan) {
    auto& [state_count, padded_state_count, is_dense, has_byte_codes, B, end_costs, T, run_offsets,
           run_first_targets, run_indices, P, emission_offsets, emitting_states, dominance_margin,
           dominance, dominance_stride] = plan;
    return std::tie(state_count, padded_state_count, is_dense, has_byte_codes, B, end_costs, T,
                    run_offsets, run_first_targets, run_indices, P, emission_offsets,
                    emitting_states, dominance_margin, dominance, dominance_stride);
  }
};

namespace {

template <class Tables>
Plan load_or_build_plan(const Fingerprint& key, const std::function<Plan()>& build_plan) {
  const Cache cache = Cache::open_user_cache();
  if (std::optional<CacheFile> file = cache.read_entry(key)) {
    const auto storage = std::make_shared<std::pair<CacheFile, Tables>>(std::move(*file), Tables{});
    Plan plan{.kernel = {.plan = &storage->second, .state_positions = {}}, .storage = storage};
    Deserializer deserializer(storage->first.get_bytes());
    deserializer(plan.kernel);
    deserializer(storage->second);
    return plan;
  }
  Plan plan = build_plan();
  Serializer serializer;
  serializer(plan.kernel);
  serializer(*static_cast<const Tables*>(plan.kernel.plan));
  cache.write_entry(key, serializer.get_bytes());
  return plan;
}

template <class Cost>
auto get_plan_loader(KernelKind kind) {
  return kind == KernelKind::lanes  ? load_or_build_plan<kernel::BasicLanesPlan<Cost>>
         : kind == KernelKind::rows ? load_or_build_plan<kernel::BasicRowsPlan<Cost>>
                                    : load_or_build_plan<kernel::LivePlan>;
}

}  // namespace

PlanCandidate load_or_create_candidate(const Fingerprint& key,
                                       const std::function<PlanCandidate()>& create_candidate) {
  PlanCandidate candidate = load_or_compute(key, create_candidate);
  if (!candidate.build_plan)
    candidate.build_plan = [create_candidate] { return create_candidate().build_plan(); };
  if (candidate.table_bytes > Cache::kMaxFileBytes) return candidate;
  const auto load_plan = candidate.target.precision == Precision::fixed32
                             ? get_plan_loader<std::uint32_t>(candidate.kind)
                             : get_plan_loader<double>(candidate.kind);
  candidate.build_plan = [load_plan, key = Fingerprint(key).add_value(std::string_view("tables")),
                          build_plan = candidate.build_plan] { return load_plan(key, build_plan); };
  return candidate;
}

}  // namespace vitgen
