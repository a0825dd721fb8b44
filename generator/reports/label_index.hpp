#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "vitgen/contract.hpp"

namespace vitgen {

/// A model's distinct labels. A label's ID is its rank by first occurrence among the states.
class LabelIndex {
 public:
  /// The strings of `names` must outlive the index. A model without labels uses its state names.
  explicit LabelIndex(const Names& names);

  /// Indexed by label ID and by state, respectively.
  [[nodiscard]] std::span<const std::string_view> get_names() const { return names_; }
  [[nodiscard]] std::span<const std::uint32_t> get_label_ids() const { return label_ids_; }
  [[nodiscard]] bool has_shared_labels() const { return names_.size() < label_ids_.size(); }

  /// Throws Error if no state has the label `name`.
  [[nodiscard]] std::uint32_t find_label_id(std::string_view name) const;

  /// For each row of `posteriors`, writes the first state of the label whose states have the
  /// largest sum. A tie goes to the lowest label ID.
  void select_labels(const double* posteriors, std::span<State> states) const;

 private:
  std::vector<std::string_view> names_;
  std::vector<std::uint32_t> label_ids_;
  std::vector<State> first_states_;
};

}  // namespace vitgen
