#include "generator/reports/label_index.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// Returns the lowest index of the maximum. Both loops avoid a long dependency chain, and the
/// second is predictable because consecutive steps usually have the same result.
std::size_t find_max_index(const double* values, std::size_t count) {
  double even_max = values[0];
  double odd_max = values[count - 1];
  for (std::size_t i = 0; i + 1 < count; i += 2) {
    even_max = std::max(even_max, values[i]);
    odd_max = std::max(odd_max, values[i + 1]);
  }
  const double max_value = std::max(even_max, odd_max);
  std::size_t index = 0;
  while (values[index] < max_value) ++index;
  return index;
}

}  // namespace

LabelIndex::LabelIndex(const Names& names) {
  std::unordered_map<std::string_view, std::uint32_t> ids_by_name;
  for (const std::string_view label : names.labels.empty() ? names.states : names.labels) {
    const auto [entry, is_new] = ids_by_name.try_emplace(label, names_.size());
    if (is_new) {
      names_.push_back(label);
      first_states_.push_back(label_ids_.size());
    }
    label_ids_.push_back(entry->second);
  }
}

std::uint32_t LabelIndex::find_label_id(std::string_view name) const {
  constexpr std::size_t kMaxListedCount = 20;
  const auto found = std::ranges::find(names_, name);
  if (found != names_.end()) return found - names_.begin();
  std::string list;
  for (std::size_t id = 0; id < std::min(names_.size(), kMaxListedCount); ++id)
    list += (id == 0 ? "" : ", ") + quote_text(names_[id]);
  throw Error("the model has no label " + quote_text(name) + "; its labels are " + list +
              (names_.size() > kMaxListedCount ? "..." : ""));
}

void LabelIndex::select_labels(const double* posteriors, std::span<State> states) const {
  const std::size_t state_count = label_ids_.size();
  std::vector<double> sums(has_shared_labels() ? names_.size() : 0);
  for (State& selected_state : states) {
    if (sums.empty()) {
      selected_state = find_max_index(posteriors, state_count);
    } else {
      std::ranges::fill(sums, 0);
      for (State state = 0; state < state_count; ++state)
        sums[label_ids_[state]] += posteriors[state];
      selected_state = first_states_[find_max_index(sums.data(), sums.size())];
    }
    posteriors += state_count;
  }
}

}  // namespace vitgen
