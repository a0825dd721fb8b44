// The single-domain, fixed-point profile recurrence on a GPU. With a prime for the previous
// residue, node k computes
//
//   match        = max(best_cell'[k - 1], begin_score) + emission[k][residue]
//   best_cell[k] = max(match, insertion[k], deletion)
//   end_score    = max(end_score, match + exit)
//   insertion[k] = max(match + open_insertion, insertion[k] + extend_insertion)
//   deletion     = max(match + open_deletion, deletion + extend_deletion)
//
// With one domain a row does not depend on the previous row's end_score, so a thread group runs as
// a wavefront: thread t is one residue behind thread t - 1, and the deletion score that enters its
// nodes is already final. Cells and transition scores stay in registers for a whole strip.

/// Advances a thread's nodes by one residue and accumulates their maximum exit into `end_score`.
/// `boundary` holds the cells before the first node on entry, and those of the last on return.
__device__ inline void update_nodes(const ProfilePlan& plan, const Word* transition_scores,
                                    const Quad* first_emissions, const Quad* second_emissions,
                                    Word begin_score, Word* best_cells, Word* insertion_cells,
                                    BoundaryCells& boundary, Word& end_score) {
  // Each match is computed before its source cell is overwritten, which saves a register copy.
  Word next_match = add_scores(get_max(boundary.best_cell, begin_score),
                               load_emission(first_emissions, second_emissions, 0));
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    const Word match = next_match;
    if (slot + 1 < plan.slot_count) {
      next_match = add_scores(get_max(best_cells[slot], begin_score),
                              load_emission(first_emissions, second_emissions, slot + 1));
    }
    if (plan.is_gapped) {
      const Index transition_index = slot * kTransitionCount;
      end_score = add_then_max(match, transition_scores[transition_index], end_score);
      best_cells[slot] = get_max3(match, insertion_cells[slot], boundary.deletion);
      insertion_cells[slot] =
          add_then_max(insertion_cells[slot], transition_scores[transition_index + 2],
                       add_scores(match, transition_scores[transition_index + 1]));
      boundary.deletion = add_then_max(boundary.deletion, transition_scores[transition_index + 4],
                                       add_scores(match, transition_scores[transition_index + 3]));
    } else {
      end_score = get_max(end_score, match);
      best_cells[slot] = match;
    }
  }
  boundary.best_cell = best_cells[plan.slot_count - 1];
}

/// Aligns this thread's nodes of `strip` and accumulates their maximum into `relative_score`.
/// `iteration_count` must be equal in all threads of the warp, because the loop has shuffles.
__device__ inline void align_strip(const ProfilePlan& plan, const ProfileJob& job,
                                   const ThreadGroupDescriptor& descriptor, Index strip,
                                   int thread_index, int iteration_count,
                                   const Quad* shared_emissions, Word& relative_score) {
  Word* const best_cells = allocate_scratch<Word>(nullptr, plan.slot_count);
  Word* const insertion_cells = allocate_scratch<Word>(nullptr, plan.slot_count);
  Word* const transition_scores =
      allocate_scratch<Word>(nullptr, plan.slot_count * kTransitionCount);
  for (Index slot = 0; slot < plan.slot_count; ++slot) {
    best_cells[slot] = job.impossible_score;
    insertion_cells[slot] = job.impossible_score;
  }
  if (plan.is_gapped) {
    const Word* const transition_table =
        job.transition_scores + strip * (plan.slot_count * kTransitionCount * kThreadGroupSize) +
        thread_index;
    for (Index transition_index = 0; transition_index < plan.slot_count * kTransitionCount;
         ++transition_index)
      transition_scores[transition_index] = transition_table[transition_index * kThreadGroupSize];
  }

  const bool reads_boundary = thread_index == 0 && strip > 0;
  const bool writes_boundary = thread_index == kThreadGroupSize - 1 && strip + 1 < job.strip_count;
  const int length = descriptor.first.length;
  const Byte* const first_residues = job.residues + descriptor.first.residue_offset;
  const Byte* const second_residues = job.residues + descriptor.second.residue_offset;
  const Quad* const emissions = shared_emissions + thread_index;
  BoundaryCells* const boundary_cells = job.boundary_cells + descriptor.boundary_offset;
  BoundaryCells outgoing{job.impossible_score, job.impossible_score};
  Word diagonal = job.impossible_score;
  Word begin_score = 0;
  // Running sums of loop_score over the residues so far.
  int first_flank_score = 0;
  int second_flank_score = 0;
  // The next three values are prefetched one iteration ahead.
  Index first_code = load_residue(first_residues, length, 0);
  Index second_code = load_residue(second_residues, descriptor.second.length, 0);
  BoundaryCells stored_boundary = outgoing;
  if (reads_boundary && length > 0) stored_boundary = boundary_cells[0];
#pragma unroll 1
  for (int position = -thread_index; position < iteration_count - thread_index; ++position) {
    BoundaryCells incoming{shuffle_from_previous_thread(outgoing.best_cell),
                           shuffle_from_previous_thread(outgoing.deletion)};
    if (static_cast<Index>(position) < static_cast<Index>(length)) {
      const Quad* const first_emissions =
          emissions + first_code * (plan.quad_count * kThreadGroupSize);
      const Quad* const second_emissions =
          emissions + second_code * (plan.quad_count * kThreadGroupSize);
      first_code = load_residue(first_residues, length, position + 1);
      second_code = load_residue(second_residues, descriptor.second.length, position + 1);
      first_flank_score += descriptor.first.loop_score;
      if (position < descriptor.second.length) second_flank_score += descriptor.second.loop_score;
      if (thread_index == 0) incoming = stored_boundary;
      if (reads_boundary && position + 1 < length)
        stored_boundary = boundary_cells[static_cast<Index>(position + 1)];

      outgoing.best_cell = diagonal;
      outgoing.deletion = incoming.deletion;
      diagonal = incoming.best_cell;
      Word end_score = job.impossible_score;
      update_nodes(plan, transition_scores, first_emissions, second_emissions, begin_score,
                   best_cells, insertion_cells, outgoing, end_score);
      begin_score = pack_scores(first_flank_score >> kLoopFractionBits,
                                second_flank_score >> kLoopFractionBits);
      relative_score = add_then_max(end_score,
                                    pack_scores(-(first_flank_score >> kLoopFractionBits),
                                                -(second_flank_score >> kLoopFractionBits)),
                                    relative_score);
      if (writes_boundary) boundary_cells[static_cast<Index>(position)] = outgoing;
    }
  }
}

/// The kernel body. `shared_emissions` is shared memory for the emissions of one strip.
__device__ inline void align_subsequences(const ProfilePlan& plan, const ProfileJob& job,
                                          Quad* shared_emissions) {
  const Index global_thread_index = get_block_index() * kMultiTaskBlockSize + get_thread_index();
  const ThreadGroupDescriptor descriptor = job.descriptors[global_thread_index / kThreadGroupSize];
  const int thread_index = static_cast<int>(global_thread_index % kThreadGroupSize);
  const int max_length =
      job.descriptors[global_thread_index / kWarpSize * (kWarpSize / kThreadGroupSize)]
          .first.length;
  const Index strip_quad_count = kResidueCodeCount * plan.quad_count * kThreadGroupSize;
  Word relative_score = job.impossible_score;
  for (Index strip = 0; strip < job.strip_count; ++strip) {
    synchronize_threads(kMultiTaskBlockSize);
    for (Index index = get_thread_index(); index < strip_quad_count; index += kMultiTaskBlockSize) {
      shared_emissions[index] = job.emissions[strip * strip_quad_count + index];
    }
    synchronize_threads(kMultiTaskBlockSize);
    align_strip(plan, job, descriptor, strip, thread_index,
                max_length + static_cast<int>(kThreadGroupSize) - 1, shared_emissions,
                relative_score);
  }
  relative_score = reduce_group_max(relative_score);
  if (thread_index == 0)
    job.relative_scores[global_thread_index / kThreadGroupSize] = relative_score;
}
