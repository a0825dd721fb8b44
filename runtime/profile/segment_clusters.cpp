#include "runtime/profile/segment_clusters.hpp"

#include <algorithm>
#include <bitset>
#include <cstdlib>

namespace vitgen::profile {
namespace {

constexpr int kMinSupportingPathCount = kSampledPathCount / 4;
/// An end point of a cluster is the outermost one that 1 in this many of its paths has.
constexpr int kEndPointRarity = 50;
constexpr int kMaxDiagonalDistance = 4;

struct Cluster {
  int first_position;
  int last_position;
  int path_count;
  bool is_dominated = false;
};

/// Whether `overlap` is at least 0.8 of the shorter length.
bool is_large_overlap(int overlap, int first_length, int second_length) {
  return 5 * overlap >= 4 * std::min(first_length, second_length);
}

template <class Interval>
bool overlap_in_residues(const Interval& a, const Interval& b) {
  return is_large_overlap(
      std::min(a.last_position, b.last_position) - std::max(a.first_position, b.first_position) + 1,
      a.last_position - a.first_position + 1, b.last_position - b.first_position + 1);
}

bool are_linked(const Segment& a, const Segment& b) {
  const int start_distance = (a.first_position - a.first_node) - (b.first_position - b.first_node);
  const int end_distance = (a.last_position - a.last_node) - (b.last_position - b.last_node);
  // As in HMMER, the overlap in nodes is counted one short.
  return std::min(std::abs(start_distance), std::abs(end_distance)) <= kMaxDiagonalDistance &&
         overlap_in_residues(a, b) &&
         is_large_overlap(std::min(a.last_node, b.last_node) - std::max(a.first_node, b.first_node),
                          a.last_node - a.first_node + 1, b.last_node - b.first_node + 1);
}

/// Returns the connected components of `are_linked`. `segments` is sorted by first position.
std::vector<std::vector<Segment>> find_components(std::span<const Segment> segments) {
  std::vector<std::vector<Segment>> components;
  // In descending order, so that the next component starts from the back.
  std::vector<Segment> remaining(segments.rbegin(), segments.rend());
  while (!remaining.empty()) {
    std::vector<Segment>& component = components.emplace_back(1, remaining.back());
    remaining.pop_back();
    for (std::size_t i = 0; i < component.size(); ++i) {
      const Segment member = component[i];
      const auto first_candidate = std::ranges::partition_point(
          remaining,
          [&](const Segment& other) { return other.first_position > member.last_position; });
      auto kept_end = first_candidate;
      for (auto other = first_candidate; other != remaining.end(); ++other) {
        if (are_linked(member, *other)) {
          component.push_back(*other);
        } else {
          *kept_end++ = *other;
        }
      }
      remaining.erase(kept_end, remaining.end());
    }
  }
  return components;
}

/// Returns the lowest or highest value of `member` that `min_count` segments have or, failing that,
/// the lowest of its most frequent values.
int choose_end_point(std::span<const Segment> segments, int Segment::* member, int min_count,
                     bool prefers_highest) {
  const auto [lowest, highest] = std::ranges::minmax(segments, {}, member);
  std::vector<int> counts(highest.*member - lowest.*member + 1);
  for (const Segment& segment : segments) ++counts[segment.*member - lowest.*member];
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const std::size_t index = prefers_highest ? counts.size() - 1 - i : i;
    if (counts[index] >= min_count) return lowest.*member + static_cast<int>(index);
  }
  return lowest.*member + static_cast<int>(std::ranges::max_element(counts) - counts.begin());
}

std::vector<Cluster> find_supported_clusters(std::span<const Segment> segments) {
  std::vector<Segment> sorted(segments.begin(), segments.end());
  std::ranges::stable_sort(sorted, {}, &Segment::first_position);
  std::vector<Cluster> clusters;
  for (const std::vector<Segment>& component : find_components(sorted)) {
    std::bitset<kSampledPathCount> paths;
    for (const Segment& segment : component) paths.set(segment.path_index);
    const auto path_count = static_cast<int>(paths.count());
    if (path_count < kMinSupportingPathCount) continue;
    const int min_count = (path_count + kEndPointRarity - 1) / kEndPointRarity;
    const Cluster cluster{choose_end_point(component, &Segment::first_position, min_count, false),
                          choose_end_point(component, &Segment::last_position, min_count, true),
                          path_count};
    if (cluster.first_position <= cluster.last_position &&
        choose_end_point(component, &Segment::first_node, min_count, false) <=
            choose_end_point(component, &Segment::last_node, min_count, true))
      clusters.push_back(cluster);
  }
  std::ranges::stable_sort(clusters, {}, &Cluster::first_position);
  return clusters;
}

}  // namespace

std::vector<Envelope> cluster_segments(std::span<const Segment> segments) {
  std::vector<Cluster> clusters = find_supported_clusters(segments);
  std::vector<Envelope> envelopes;
  for (auto cluster = clusters.begin(); cluster != clusters.end(); ++cluster) {
    for (auto later = cluster + 1;
         later != clusters.end() && later->first_position <= cluster->last_position; ++later) {
      if (overlap_in_residues(*cluster, *later))
        (cluster->path_count > later->path_count ? later : cluster)->is_dominated = true;
    }
    if (cluster->is_dominated) continue;
    envelopes.push_back({static_cast<std::size_t>(cluster->first_position),
                         static_cast<std::size_t>(cluster->last_position)});
  }
  return envelopes;
}

}  // namespace vitgen::profile
