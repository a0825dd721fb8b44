// Builds the tables of the rows kernel from a RowsLayout.
#include <algorithm>

#include <numeric>
#include <string>
#include <unordered_map>

#include "generator/backends/cpu/band_biases.hpp"
#include "generator/backends/cpu/job_weights.hpp"
#include "generator/backends/cpu/rows_planner.hpp"
#include "runtime/support/cancellation_scope.hpp"

namespace vitgen {
namespace {

using kernel::Index;

template <class Cost>
struct RowsTables {
  kernel::BasicRowsPlan<Cost> plan{};
  std::vector<kernel::BasicTerm<Cost>> terms;
  std::vector<kernel::BasicSegment<Cost>> segments;
  AlignedVector<Index> sources;
  AlignedVector<Cost> B, T, P, PB, PT;
  std::vector<std::uint32_t> positions, weight_edges;
};

/// From this many broadcasts on, testing each source for an infinite cost saves time.
constexpr std::size_t kMinSkippableBroadcasts = 32;

template <class Cost>
class RowsPlanBuilder {
 public:
  RowsPlanBuilder(const PlanningContext& context, const RowsLayout& layout)
      : context_(context),
        layout_(layout),
        lane_count_(context.target.get_lane_count()),
        first_state_position_(layout.has_guard_vectors ? lane_count_ : 0),
        biases_(layout.biases) {}

  Plan build_plan() {
    std::size_t term_count = 0;
    for (const SegmentLayout& segment : layout_.segments) term_count += segment.cover.count_terms();
    // Segments point into `tables_->terms`, so it must never be reallocated.
    tables_->terms.reserve(term_count);
    for (const SegmentLayout& segment : layout_.segments) add_segment(segment);
    add_symbol_tables();
    tables_->positions =
        layout_.graph.compute_state_positions(context_.model.state_count, first_state_position_);

    const auto auxiliary_state_count = static_cast<Index>(layout_.graph.auxiliary_edges.size());
    tables_->plan = {.vector_count = layout_.vector_count,
                     .auxiliary_state_count = auxiliary_state_count,
                     .level = static_cast<Index>(context_.level),
                     .has_external_emissions = layout_.has_external_emissions,
                     .has_guard_vectors = layout_.has_guard_vectors,
                     .is_biased = !biases_.empty(),
                     .supports_register_row = can_keep_row_in_registers(),
                     .code_stride = static_cast<Index>(folded_slots_.size() / lane_count_),
                     .segments = make_table_view(tables_->segments),
                     .positions = make_table_view(tables_->sources),
                     .B = make_table_view(tables_->B),
                     .T = make_table_view(tables_->T),
                     .P = make_table_view(tables_->P),
                     .PB = make_table_view(tables_->PB),
                     .PT = make_table_view(tables_->PT)};
    Kernel kernel = context_.create_kernel(KernelKind::rows, layout_.cycles);
    kernel.plan = &tables_->plan;
    kernel.row_vector_count = layout_.vector_count;
    kernel.state_vector_count = layout_.vector_count;
    kernel.scratch_vector_count = 2 * (auxiliary_state_count + 1 +
                                       std::min(layout_.vector_count, kernel::kMaxRegisterVectors));
    kernel.state_positions = tables_->positions;
    kernel.has_external_emissions = layout_.has_external_emissions;
    kernel.in_place = layout_.updates_in_place;
    if constexpr (!std::is_integral_v<Cost>)
      move_weights_to_job(context_, tables_->plan, tables_->T, tables_->weight_edges, kernel);
    return {kernel, tables_};
  }

 private:
  using Term = kernel::BasicTerm<Cost>;

  /// Diagonals and gathers can read a register-resident row only if the target implements them as
  /// permutes, and a long broadcast list is not unrolled.
  [[nodiscard]] bool can_keep_row_in_registers() const {
    return std::ranges::all_of(layout_.segments, [&](const SegmentLayout& segment) {
      return (segment.cover.diagonals.empty() || context_.target.isa == Isa::avx512) &&
             (segment.cover.gather_count == 0 ||
              layout_.vector_count * lane_count_ <= context_.get_max_permute_length()) &&
             segment.cover.broadcasts.size() <= 16;
    });
  }

  /// Appends the weights of `slots`, minus `bias`, to T and returns their first vector's index.
  /// Equal runs are stored once, and a run may overlap the preceding one.
  Index intern_transition_weights(std::span<const WeightSlot> slots, double bias) {
    CancellationScope::poll_cancellation();
    std::vector<Cost> costs;
    costs.reserve(slots.size());
    for (const WeightSlot& slot : slots)
      costs.push_back(static_cast<Cost>(subtract_bias(slot.cost, bias)));
    const auto [found, is_new] = weight_run_offsets_.try_emplace(
        std::string(reinterpret_cast<const char*>(costs.data()), costs.size() * sizeof(Cost)));
    if (!is_new) return found->second;
    AlignedVector<Cost>& transitions = tables_->T;
    auto overlap_length = static_cast<std::ptrdiff_t>(costs.size() - lane_count_);
    if (std::ssize(transitions) < overlap_length ||
        !std::equal(transitions.end() - overlap_length, transitions.end(), costs.begin()))
      overlap_length = 0;
    found->second = static_cast<Index>((transitions.size() - overlap_length) / lane_count_);
    transitions.insert(transitions.end(), costs.begin() + overlap_length, costs.end());
    return found->second;
  }

  Term create_transition_term(int source, const TermWeights& weights, double bias = 0) {
    if (!weights.uniform_cost)
      return {source, 0, intern_transition_weights(weights.slots, bias),
              1,      0, static_cast<Cost>(bias)};
    const std::size_t stored_count =
        std::min<std::size_t>(weights.slots.size(), kMaxTileWidth * lane_count_);
    return {source,
            0,
            intern_transition_weights(std::span(weights.slots).first(stored_count), 0),
            0,
            static_cast<Cost>(*weights.uniform_cost),
            0};
  }

  /// Creates a term whose targets are emitting states. For level >= 1, its weights are stored in PT
  /// and include the emissions.
  Term create_emitting_term(int source, const TermWeights& weights, double bias = 0) {
    if (context_.level == 0) return create_transition_term(source, weights, bias);
    const auto first = static_cast<Index>(folded_slots_.size() / lane_count_);
    folded_slots_.insert(folded_slots_.end(), weights.slots.begin(), weights.slots.end());
    return {source, 0, first, 1, 0, 0};
  }

  /// Appends a gather's source positions, each as wide as Cost. Returns the first vector's index.
  int add_gather_positions(const TermWeights& weights) {
    constexpr std::size_t kWordsPerPosition = std::is_integral_v<Cost> ? 1 : 2;
    AlignedVector<Index>& sources = tables_->sources;
    const auto first = static_cast<int>(sources.size() / kWordsPerPosition / lane_count_);
    for (const WeightSlot& slot : weights.slots) {
      sources.push_back(first_state_position_ + (slot.from == kNoState ? 0 : slot.from));
      if (kWordsPerPosition == 2) sources.push_back(0);
    }
    return first;
  }

  /// Orders `sources` so that their weight runs overlap in T. In a band matrix, the weights of
  /// source i equal those of source i + lane_count_, shifted by one vector.
  [[nodiscard]] std::vector<std::size_t> compute_overlap_order(
      const std::vector<int>& sources) const {
    std::vector<std::size_t> order(sources.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(
        order, {}, [&](std::size_t i) { return std::pair(sources[i] % lane_count_, -sources[i]); });
    return order;
  }

  void add_segment(const SegmentLayout& segment) {
    const TermCover& cover = segment.cover;
    std::vector<Term>& terms = tables_->terms;
    const TermWeights* weights = segment.weights.data();
    const auto append_terms = [&](std::size_t count, const auto& create_term) {
      const kernel::Table<Term> table{terms.data() + terms.size(), static_cast<Index>(count)};
      for (std::size_t i = 0; i < count; ++i) terms.push_back(create_term(i));
      weights += count;
      return table;
    };
    const auto create_diagonal_term = [&](std::size_t i) {
      const auto lane_count = static_cast<int>(lane_count_);
      const int shift = (cover.diagonals[i] % lane_count + lane_count) % lane_count;
      Term term = create_emitting_term((cover.diagonals[i] - shift) / lane_count, weights[i]);
      term.shift = shift;
      return term;
    };
    const auto create_broadcast_term =
        [&, order = compute_overlap_order(cover.broadcasts)](std::size_t i) {
          const int source = cover.broadcasts[order[i]];
          return create_emitting_term(source + static_cast<int>(first_state_position_),
                                      weights[order[i]], biases_.empty() ? 0 : biases_[source]);
        };
    const auto create_gather_term = [&](std::size_t i) {
      return create_emitting_term(add_gather_positions(weights[i]), weights[i]);
    };
    const auto create_from_auxiliary_term = [&](std::size_t i) {
      return create_emitting_term(cover.from_auxiliary_states[i], weights[i]);
    };
    const auto create_to_auxiliary_term = [&](std::size_t i) {
      return create_transition_term(cover.to_auxiliary_states[i], weights[i]);
    };

    const Index first = segment.first_vector + first_state_position_ / lane_count_;
    tables_->segments.push_back(
        {.begin_vector = first,
         .end_vector = first + segment.vector_count,
         .width = segment.tile_width,
         // Padding would otherwise grow by the saturation cost per step.
         .needs_saturation = context_.needs_saturation() || segment.is_padded,
         // Per-step scores often give most states probability 0.
         .skips_impossible_states = !context_.arithmetic.is_sum_product() &&
                                    context_.model.code_count == 0 && segment.tile_width >= 4 &&
                                    cover.broadcasts.size() >= kMinSkippableBroadcasts,
         .diagonals = append_terms(cover.diagonals.size(), create_diagonal_term),
         .broadcasts = append_terms(cover.broadcasts.size(), create_broadcast_term),
         .gathers = append_terms(cover.gather_count, create_gather_term),
         .from_auxiliary_states =
             append_terms(cover.from_auxiliary_states.size(), create_from_auxiliary_term),
         .to_auxiliary_states =
             append_terms(cover.to_auxiliary_states.size(), create_to_auxiliary_term)});
    // Sources of infinite cost tend to be adjacent, so sorting makes the skip branch predictable.
    const kernel::Table<Term> broadcasts = tables_->segments.back().broadcasts;
    std::ranges::sort(std::span(terms).subspan(broadcasts.data - terms.data(), broadcasts.size), {},
                      &Term::source);
  }

  void add_row(AlignedVector<Cost>& table, const std::vector<double>& costs, double padding) const {
    const std::size_t first = table.size();
    table.resize(first + std::size_t{layout_.vector_count} * lane_count_,
                 static_cast<Cost>(padding));
    std::ranges::transform(costs, table.data() + first + first_state_position_,
                           [](double cost) { return static_cast<Cost>(cost); });
  }

  void add_symbol_tables() {
    const Arithmetic& arithmetic = context_.arithmetic;
    const TableWeights weights(context_.model, layout_.graph, arithmetic);
    std::vector<double> start_weights(layout_.graph.size());
    for (std::uint32_t node = 0; node < start_weights.size(); ++node)
      start_weights[node] = weights.get_start_weight(node);
    add_row(tables_->B, start_weights, arithmetic.get_saturation_cost());
    if (layout_.has_external_emissions) return;

    AlignedVector<Cost>& table = context_.level == 0 ? tables_->P : tables_->PB;
    table.reserve(std::size_t{context_.model.code_count} * layout_.vector_count * lane_count_);
    for (Symbol code = 0; code < context_.model.code_count; ++code) {
      std::vector<double> costs = weights.compute_emission_weights(code);
      for (std::size_t node = 0; context_.level > 0 && node < costs.size(); ++node) {
        costs[node] = arithmetic.add_saturating(start_weights[node], costs[node]);
      }
      add_row(table, costs, context_.level == 0 ? 0 : arithmetic.get_saturation_cost());
    }
    if (context_.level == 0) return;
    tables_->PT.reserve(
        static_cast<std::size_t>(count_codes_at_level(context_.model, context_.level)) *
        folded_slots_.size());
    weights.for_each_product(folded_slots_, context_.level, [&](std::size_t, const auto& values) {
      for (const double value : values) tables_->PT.push_back(static_cast<Cost>(value));
    });
  }

  const PlanningContext& context_;
  const RowsLayout& layout_;
  std::uint32_t lane_count_;
  /// The number of guard elements before the first state.
  std::uint32_t first_state_position_;
  const std::vector<double>& biases_;
  std::shared_ptr<RowsTables<Cost>> tables_ = std::make_shared<RowsTables<Cost>>();
  /// The elements of T whose products are stored in PT.
  std::vector<WeightSlot> folded_slots_;
  std::unordered_map<std::string, Index> weight_run_offsets_;
};

}  // namespace

Plan build_rows_plan(const PlanningContext& context, const RowsLayout& layout) {
  return context.arithmetic.is_fixed_point()
             ? RowsPlanBuilder<std::uint32_t>(context, layout).build_plan()
             : RowsPlanBuilder<double>(context, layout).build_plan();
}

}  // namespace vitgen
