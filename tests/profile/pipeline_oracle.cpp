#include "tests/profile/pipeline_oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace vitgen::test {
namespace {

using std::numbers::ln2;
using Real = long double;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class Value>
struct Cell {
  Value m;
  Value i;
  Value d;
};

struct Row {
  /// Indexed by 1-based node number, with an empty cell at each end.
  std::vector<Cell<Real>> cells;
  Real n = 0;
  Real j = 0;
  Real c = 0;
  Real b = 0;
  Real e = 0;
};

double compute_null_nats(std::size_t size) {
  const auto length = static_cast<double>(size);
  return length * std::log(length / (length + 1)) - std::log(length + 1);
}

double compute_move_nats(std::size_t length) {
  return std::log(3 / (static_cast<double>(length) + 3));
}

int quantize(double nats, double units_per_bit) {
  return static_cast<int>(std::lround(std::max(nats / ln2 * units_per_bit, -32768.0)));
}

}  // namespace

struct PipelineOracle::Matrices {
  std::vector<Row> forward;
  std::vector<Row> backward;
  Real loop;
  Real total;

  [[nodiscard]] double get_posterior(std::size_t row, std::size_t node,
                                     Real Cell<Real>::* state) const {
    return static_cast<double>(forward[row].cells[node].*state * backward[row].cells[node].*state /
                               total);
  }
  [[nodiscard]] double get_posterior(std::size_t row, Real Row::* state) const {
    return static_cast<double>(forward[row].*state * backward[row].*state / total);
  }
  [[nodiscard]] double get_emission_posterior(std::size_t row, Real Row::* state) const {
    return static_cast<double>(forward[row - 1].*state * loop * backward[row].*state / total);
  }
};

double PipelineOracle::compute_msv_bits(std::string_view target) const {
  const std::size_t node_count = profile_.get_node_count();
  int max_score = 0;
  for (std::size_t k = 1; k <= node_count; ++k) {
    for (const char letter : get_residue_letters(profile_.molecule))
      max_score = std::max(max_score, quantize(scores_.compute_emission_score(k, letter), 3));
  }
  const int entry = quantize(std::log(2 / static_cast<double>(node_count * (node_count + 1))), 3);
  const int move = quantize(compute_move_nats(target.size()), 3);
  std::vector<int> row(node_count + 1);
  int j = 0;
  for (const char letter : target) {
    const int b = std::max(190, j) + move + entry;
    // As in HMMER's SSV kernel, an empty segment counts.
    int e = b;
    for (std::size_t k = node_count; k > 0; --k) {
      row[k] = std::max(
          0, std::max(row[k - 1], b) + quantize(scores_.compute_emission_score(k, letter), 3));
      e = std::max(e, row[k]);
    }
    if (e >= 255 - max_score) return kInfinity;
    j = std::max(j, e - 3);
  }
  return (j + move - 190) / 3.0 - (3 + compute_null_nats(target.size())) / ln2;
}

double PipelineOracle::compute_viterbi_bits(std::string_view target) const {
  const auto add = [](int cell, double nats) {
    return std::max(cell + quantize(nats, 500), -32768);
  };
  const double move = compute_move_nats(target.size());
  const std::vector<Cell<int>> empty_row(profile_.get_node_count() + 1, {-32768, -32768, -32768});
  std::vector<Cell<int>> previous = empty_row;
  int c = -32768;
  for (const char letter : target) {
    const int b = add(std::max(12000, c), move);
    std::vector<Cell<int>> row = empty_row;
    for (std::size_t k = 1; k < row.size(); ++k) {
      const Transitions& in = profile_.transitions[k - 1];
      const Transitions& t = profile_.transitions[k];
      row[k].m = add(std::max({add(b, scores_.get_entry_score(k)), add(previous[k - 1].m, -in.mm),
                               add(previous[k - 1].i, -in.im), add(previous[k - 1].d, -in.dm)}),
                     scores_.compute_emission_score(k, letter));
      row[k].i = std::max(add(previous[k].m, -t.mi),
                          std::min(add(previous[k].i, -t.ii), previous[k].i - 1));
      row[k].d = std::max(add(row[k - 1].m, -in.md), add(row[k - 1].d, -in.dd));
      if (row[k].m >= 32767) return kInfinity;
      c = std::max(c, row[k].m - 500);
    }
    previous = row;
  }
  return (c + quantize(move, 500) - 12000) / 500.0 - (3 + compute_null_nats(target.size())) / ln2;
}

double PipelineOracle::compute_bias_bits(std::string_view target) const {
  const bool is_protein = profile_.molecule == Molecule::protein;
  const Real stay0 = target.size() / (target.size() + Real{1});
  const Real stay1 = profile_.get_node_count() / (profile_.get_node_count() + Real{8});
  std::array<Real, 2> states{0.999L, 0.001L};
  for (std::size_t i = 0; i < target.size(); ++i) {
    if (i > 0)
      states = {states[0] * stay0 + states[1] * (1 - stay1),
                states[0] * (1 - stay0) + states[1] * stay1};
    if (target[i] == '*') continue;
    double frequency = 0;
    double background = 0;
    for (const std::size_t index : list_member_indices(target[i], is_protein)) {
      frequency += std::exp(-profile_.composition.at(index));
      background += get_background_frequency(index, is_protein);
    }
    states[1] *= frequency / background;
  }
  return static_cast<double>(std::log2(states[0] + states[1]));
}

PipelineOracle::Matrices PipelineOracle::fill_matrices(std::string_view residues,
                                                       std::size_t length, bool is_multihit) const {
  const std::size_t node_count = profile_.get_node_count();
  const Real move = is_multihit ? 3 / (length + Real{3}) : 2 / (length + Real{2});
  const Real loop = 1 - move;
  const Real to_j = is_multihit ? 0.5 : 0;
  std::vector<Transitions> t(node_count + 1);
  std::vector<double> entry(node_count + 2);
  for (std::size_t k = 1; k <= node_count; ++k) {
    const auto [mm, mi, md, im, ii, dm, dd] = profile_.transitions[k];
    if (k < node_count)
      t[k] = {std::exp(-mm), std::exp(-mi), std::exp(-md), std::exp(-im),
              std::exp(-ii), std::exp(-dm), std::exp(-dd)};
    entry[k] = std::exp(scores_.get_entry_score(k));
  }
  std::vector<std::vector<double>> odds(residues.size() + 2, std::vector<double>(node_count + 2));
  std::vector<Row> f(residues.size() + 2, Row{std::vector<Cell<Real>>(node_count + 2)});
  std::vector<Row> r = f;
  f[0].n = 1;
  f[0].b = move;
  for (std::size_t i = 1; i <= residues.size(); ++i) {
    const auto& above = f[i - 1].cells;
    auto& cells = f[i].cells;
    for (std::size_t k = 1; k <= node_count; ++k) {
      odds[i][k] = std::exp(scores_.compute_emission_score(k, residues[i - 1]));
      cells[k].m = odds[i][k] * (f[i - 1].b * entry[k] + above[k - 1].m * t[k - 1].mm +
                                 above[k - 1].i * t[k - 1].im + above[k - 1].d * t[k - 1].dm);
      cells[k].i = above[k].m * t[k].mi + above[k].i * t[k].ii;
      cells[k].d = cells[k - 1].m * t[k - 1].md + cells[k - 1].d * t[k - 1].dd;
      f[i].e += cells[k].m + cells[k].d;
    }
    f[i].n = f[i - 1].n * loop;
    f[i].j = f[i - 1].j * loop + f[i].e * to_j;
    f[i].c = f[i - 1].c * loop + f[i].e * (1 - to_j);
    f[i].b = (f[i].n + f[i].j) * move;
  }
  for (std::size_t i = residues.size() + 1; i-- > 0;) {
    const auto& below = r[i + 1].cells;
    auto& cells = r[i].cells;
    for (std::size_t k = 1; k <= node_count; ++k) r[i].b += entry[k] * odds[i + 1][k] * below[k].m;
    r[i].n = r[i + 1].n * loop + r[i].b * move;
    r[i].j = r[i + 1].j * loop + r[i].b * move;
    r[i].c = i == residues.size() ? move : r[i + 1].c * loop;
    r[i].e = r[i].j * to_j + r[i].c * (1 - to_j);
    for (std::size_t k = node_count; k > 0; --k) {
      const Real next_match = odds[i + 1][k + 1] * below[k + 1].m;
      cells[k].d = r[i].e + t[k].dm * next_match + t[k].dd * cells[k + 1].d;
      cells[k].i = t[k].im * next_match + t[k].ii * below[k].i;
      cells[k].m = r[i].e + t[k].mm * next_match + t[k].mi * below[k].i + t[k].md * cells[k + 1].d;
    }
  }
  f.pop_back();
  const Real total = f.back().c * move;
  return {std::move(f), std::move(r), loop, total};
}

PipelineOracle::TargetAnalysis PipelineOracle::analyse_target(std::string_view target) const {
  const Matrices matrices = fill_matrices(target, target.size(), true);
  TargetAnalysis analysis{
      static_cast<double>(std::log(matrices.total) - compute_null_nats(target.size())) / ln2,
      0,
      {}};
  if (matrices.total == 0) return analysis;
  std::vector<double> begin_totals{0};
  std::vector<double> end_totals{0};
  std::size_t from = 0;
  bool is_active = false;
  for (std::size_t i = 1; i <= target.size(); ++i) {
    const double begin = matrices.get_posterior(i - 1, &Row::b);
    const double end = matrices.get_posterior(i, &Row::e);
    begin_totals.push_back(begin_totals.back() + begin);
    end_totals.push_back(end_totals.back() + end);
    double occupancy = 1;
    for (const auto state : {&Row::n, &Row::j, &Row::c})
      occupancy -= matrices.get_emission_posterior(i, state);
    if (!is_active) {
      if (from == 0 || occupancy - begin < 0.1) from = i;
      is_active = occupancy >= 0.25;
    } else if (occupancy - end < 0.1) {
      double split_count = 0;
      for (std::size_t z = from; z <= i; ++z)
        split_count = std::max(split_count, std::min(end_totals[z] - end_totals[from - 1],
                                                     begin_totals[i] - begin_totals[z - 1]));
      analysis.regions.push_back({from, i, split_count >= 0.2});
      from = 0;
      is_active = false;
    }
  }
  analysis.expected_domain_count = begin_totals.back();
  return analysis;
}

double PipelineOracle::compute_accuracy(const Matrices& matrices) const {
  // A probability that underflows in float32 is 0.
  const auto follow = [](double score, double cost) {
    return std::abs(cost) > 100 ? -kInfinity : score;
  };
  const std::vector<Cell<double>> empty_row(profile_.get_node_count() + 1,
                                            {-kInfinity, -kInfinity, -kInfinity});
  std::vector<Cell<double>> previous = empty_row;
  double n = 0;
  double c = -kInfinity;
  for (std::size_t i = 1; i < matrices.forward.size(); ++i) {
    std::vector<Cell<double>> row = empty_row;
    c += matrices.get_emission_posterior(i, &Row::c);
    for (std::size_t k = 1; k < row.size(); ++k) {
      const Transitions& in = profile_.transitions[k - 1];
      const Transitions& t = profile_.transitions[k];
      row[k].m = matrices.get_posterior(i, k, &Cell<Real>::m) +
                 std::max({follow(n, scores_.get_entry_score(k)), follow(previous[k - 1].m, in.mm),
                           follow(previous[k - 1].i, in.im), follow(previous[k - 1].d, in.dm)});
      row[k].i = matrices.get_posterior(i, k, &Cell<Real>::i) +
                 std::max(follow(previous[k].m, t.mi), follow(previous[k].i, t.ii));
      row[k].d = std::max(follow(row[k - 1].m, in.md), follow(row[k - 1].d, in.dd));
      c = std::max(c, row[k].m);
    }
    n += matrices.get_emission_posterior(i, &Row::n);
    previous = row;
  }
  return c / static_cast<double>(matrices.forward.size() - 1);
}

PipelineOracle::EnvelopeAnalysis PipelineOracle::analyse_envelope(std::string_view envelope,
                                                                  std::size_t target_length) const {
  const Matrices matrices = fill_matrices(envelope, target_length, false);
  const bool is_protein = profile_.molecule == Molecule::protein;
  const std::string_view letters = get_residue_letters(profile_.molecule);
  const auto length = static_cast<double>(envelope.size());
  std::vector<double> null2_odds(letters.size(), 1);
  for (std::size_t k = 1; k <= profile_.get_node_count(); ++k) {
    double usage = 0;
    for (std::size_t i = 1; i <= envelope.size(); ++i)
      usage += matrices.get_posterior(i, k, &Cell<Real>::m);
    for (std::size_t a = 0; a < letters.size(); ++a)
      null2_odds[a] += usage * std::expm1(scores_.compute_emission_score(k, letters[a])) / length;
  }
  double null2_nats = 0;
  for (const char letter : envelope) {
    if (letter == '*') continue;
    const std::vector<std::size_t> members = list_member_indices(letter, is_protein);
    double sum = 0;
    for (const std::size_t index : members) sum += null2_odds[index];
    null2_nats += std::log(sum / static_cast<double>(members.size()));
  }
  const auto whole_length = static_cast<double>(target_length);
  const double flank_nats = (whole_length - length) * std::log(whole_length / (whole_length + 3));
  return {(static_cast<double>(std::log(matrices.total)) + flank_nats -
           compute_null_nats(target_length)) /
              ln2,
          std::log1p(std::exp(null2_nats) / 256) / ln2, compute_accuracy(matrices)};
}

}  // namespace vitgen::test
