// Reads and writes the `emission_distribution` object of a JSON model.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "generator/formats/json_values.hpp"
#include "generator/formats/model_writer.hpp"

namespace vitgen::json {

/// Collects the object's members, whose meaning depends on a `type` that may come last.
ValueReader create_distribution_reader(DistributionMembers& members, Axis& states);

/// Checks the keys and array shapes of `members`. Each Tensor::states must hold state indices.
/// Unless `has_state_order`, the states are in order of first use, and arrays must be keyed.
EmissionDistribution create_distribution(DistributionMembers members,
                                         std::span<const std::string> state_names,
                                         bool has_state_order, const ByteSource& source);

void write_distribution(const EmissionDistribution& distribution, std::size_t state_count,
                        const TextSink& sink);

}  // namespace vitgen::json
