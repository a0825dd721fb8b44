// Forward for the two-state model of the bias filter. For each residue,
//
//   (state0, state1) = (state0 + state1 * leave_weight,
//                       (state0 * enter_weight + state1 * stay_weight) * odds[residue])
//
// The step is linear, so each lane computes the 2 x 2 transfer matrix of one part of the sequence.

template <int... kLane>
[[gnu::always_inline]] inline Floats gather_odds(const float* odds, const Byte* residues,
                                                 Count lane_stride) {
  if constexpr (sizeof...(kLane) == kLaneCount) {
    return Floats{odds[residues[kLane * lane_stride]]...};
  } else {
    return gather_odds<kLane..., sizeof...(kLane)>(odds, residues, lane_stride);
  }
}

/// Divides the states by a power of two, so that their sum is in [1, 2).
[[gnu::always_inline]] inline void normalize_states(CompositionJob& job) {
  const Count exponent_field = __builtin_bit_cast(Count, job.states[0] + job.states[1]) >> 52;
  const double scale = __builtin_bit_cast(double, (2046 - exponent_field) << 52);
  job.states[0] *= scale;
  job.states[1] *= scale;
  job.exponent += exponent_field - 1023;
}

inline void run_profile_composition(CompositionJob& job) {
  // A step multiplies the sum of a matrix by less than 2^10, so this many cannot overflow.
  constexpr Count kStepsPerNormalization = 12;
  const Count lane_length = job.length / kLaneCount;
  const Floats leave = broadcast_float(job.leave_weight);
  Floats transfer[2][2] = {{broadcast_float(1), Floats{}}, {Floats{}, broadcast_float(1)}};
  Words exponents{};
  for (Count position = 0; position < lane_length;) {
    const Count block_end = position + kStepsPerNormalization;
    for (; position < block_end && position < lane_length; ++position) {
      const Floats odds = gather_odds(job.odds, job.residues + position, lane_length);
      const Floats enter = odds * job.enter_weight;
      const Floats stay = odds * job.stay_weight;
      for (Floats* const states : transfer) {
        const Floats state0 = states[0];
        states[0] = multiply_add(states[1], leave, state0);
        states[1] = multiply_add(states[1], stay, state0 * enter);
      }
    }
    const Words exponent_fields =
        Words(transfer[0][0] + transfer[0][1] + transfer[1][0] + transfer[1][1]) >> 23;
    for (Floats* const states : transfer) {
      states[0] *= Floats((254 - exponent_fields) << 23);
      states[1] *= Floats((254 - exponent_fields) << 23);
    }
    exponents += exponent_fields - 127;
  }
  for (int lane = 0; lane < kLaneCount; ++lane) {
    const double state0 = job.states[0];
    job.states[0] = state0 * transfer[0][0][lane] + job.states[1] * transfer[1][0][lane];
    job.states[1] = state0 * transfer[0][1][lane] + job.states[1] * transfer[1][1][lane];
    job.exponent += exponents[lane];
  }
  normalize_states(job);
  for (Count position = lane_length * kLaneCount; position < job.length; ++position) {
    const double state0 = job.states[0];
    job.states[0] = state0 + job.states[1] * job.leave_weight;
    job.states[1] = (state0 * job.enter_weight + job.states[1] * job.stay_weight) *
                    job.odds[job.residues[position]];
  }
}
