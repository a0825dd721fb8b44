// A small plan type. The tests compile this file and also pass its text to the specialiser.

struct Edge {
  Index source;
  int cost;
};

struct Node {
  Index id;
  Table<Edge> edges;
  Table<int> view;  // A subrange of SamplePlan::PT.
};

struct SamplePlan {
  Index node_count;
  bool flag;
  signed char small_integer;
  Count large_integer;
  float single;
  double real;
  int pair[2];
  Edge edge;
  Table<Node> nodes;
  Table<int> PT;
  Table<double> reals;
  Table<int> empty_table;
};

struct SampleJob {
  const int* in;
  int* out;
  double* reals;
  Index index;
};

constexpr Index kWidth = 4;
