// The plan (static parameter) of the emission kernel. It evaluates every component of a
// distribution, which is every state unless that is a mixture. Costs are -log2 of a density.

/// The kernel evaluates this many steps together, so that it loads each parameter once for all.
constexpr Index kEmissionTileSize = 4;

/// With x the K inputs of a step, and the tables' rows for one component:
///   diagonal    cost = bias + sum_k y[k]^2,  y[k] = (x[k] - center[k]) scale[k]
///   triangular  the same, with               y[k] += sum over j < k of coefficient[k][j] y[j]
///   linear      cost = bias + sum_k coefficient[k] x[k]
/// Subtracting the center first keeps the relative error independent of the magnitude of a mean.
constexpr Index kDiagonalForm = 0;
constexpr Index kTriangularForm = 1;
constexpr Index kLinearForm = 2;

/// The linear coefficient of an impossible outcome. It is finite because 0 times infinity is NaN.
/// A sum above kMaxLinearCost includes such a term, and becomes infinite.
constexpr double kImpossibleCoefficient = 1e200;
constexpr double kMaxLinearCost = 1e150;

struct EmissionPlan {
  Index form;
  /// Always kEmissionTileSize. As a static value it makes the specialiser unroll the loops over a
  /// tile, which GCC does not at -O2.
  Index tile_size;
  Index component_count;    // of all states
  Index input_count;        // K
  Index coefficient_count;  // per component: K (K - 1) / 2 if triangular, K if linear
  Table<double> biases;
  Table<double> centers;
  Table<double> scales;
  Table<double> coefficients;
};
