#pragma once

#include "generator/ir/weighted_model.hpp"
#include "generator/model/model.hpp"

namespace vitgen {

/// Sets `costs.scale` and `costs.emission_bias`, or leaves both 0 if the model is unsuitable for
/// fixed point. The choice affects only speed: the runtime checks each result and recomputes it in
/// float64 if the resolution or the range was insufficient.
void choose_fixed_point_scale(const Model& model, WeightedModel& costs);

}  // namespace vitgen
