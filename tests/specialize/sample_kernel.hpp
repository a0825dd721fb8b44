// A template that uses most of the subset. The tests run it both unspecialised and specialised.

inline int double_value(Count value) { return static_cast<int>(value * 2); }

inline int compute_power(int base, Index exponent) {
  return exponent == 0 ? 1 : base * compute_power(base, exponent - 1);
}

template <class T>
inline void add_repeatedly(T& sum, T value, Index repeat_count) {
  for (; repeat_count > 0; --repeat_count) sum += value;
}

inline void relax_node(const Node& node, const int* in, int* out) {
  int best = 1000;
  for (const Edge& edge : node.edges) {
    const int cost = in[edge.source] + edge.cost;
    best = cost < best ? cost : best;
  }
  for (const int product : node.view) add_repeatedly(best, product, node.id + 1);
  out[node.id] = best;
}

inline void run_kernel(const SamplePlan& plan, const SampleJob& job) {
  int* const best = allocate_scratch<int>(job.out + 20, plan.node_count);
  for (const Node& node : plan.nodes) relax_node(node, job.in, best);
  for (Index i = 0; i < plan.node_count; ++i) job.out[i] = best[i];
  for (int i = 5; i >= 0; i -= 2) job.out[3] += plan.PT[i] * job.in[i % 2];
  job.out[4] =
      plan.PT[job.index] + plan.nodes[1].view[job.index] + plan.nodes[job.index].edges[0].cost;
  job.out[5] = double_value(job.in[0] - 1) + compute_power(job.in[1], plan.node_count) +
               compute_power(2, plan.node_count);
  job.out[6] = plan.pair[0] / 2 + plan.pair[job.index] / 4 - plan.small_integer;
  job.out[7] = static_cast<int>((plan.large_integer + job.index) >> 38) +
               (plan.flag && job.index > 0 ? 1 : 2);
  const Edge& selected_edge = job.index == 0 ? plan.edge : plan.nodes[0].edges[1];
  job.out[8] = selected_edge.cost + *(plan.PT.data + 2) + (&plan.PT[1])[job.index];
  for (Index i = 0; i < plan.reals.size; ++i) job.reals[i] = plan.reals[i];
  job.reals[4] = plan.real * 3 + plan.single + plan.reals[job.index * 2];
}
