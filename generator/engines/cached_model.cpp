#include "generator/engines/cached_model.hpp"

#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "generator/cache/archive.hpp"
#include "generator/specialize/embedded.hpp"

namespace vitgen {
namespace {

/// Parsing and planning a smaller model takes about as long as reading its cache files.
constexpr std::uintmax_t kMinCachedFileBytes = 64 << 10;

struct CachedModel {
  PreparedModel model;
  std::vector<std::string> warnings;
};

/// Returns nullopt if `path` is not a readable regular file or is too small or large to cache.
std::optional<Fingerprint> compute_cache_key(const std::string& path, bool use_float64) {
  std::error_code error;
  const std::uintmax_t file_bytes = std::filesystem::file_size(path, error);
  if (path == "-" || error || file_bytes < kMinCachedFileBytes ||
      file_bytes > 2 * Cache::kMaxFileBytes)
    return std::nullopt;
  // `path` is part of the key because it appears in warnings and can determine the format.
  Fingerprint key =
      Fingerprint().add_value(get_build_hash()).add_value(path).add_value(use_float64);
  std::ifstream file(path, std::ios::binary);
  std::vector<char> buffer(kMinCachedFileBytes);
  while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
    key.add_value(std::span(buffer).first(file.gcount()));
  return file.eof() ? std::optional(key) : std::nullopt;
}

/// Records a use of `key`, and returns whether one was recorded before. A model that is used only
/// once does not justify the time and disk space to cache it.
bool test_and_set_seen_marker(Fingerprint key) {
  const Cache cache = Cache::open_user_cache();
  if (cache.has_entry(key.add_value(std::string_view("seen")))) return true;
  cache.write_entry(key, {});
  return false;
}

bool fits_in_cache(const WeightedModel& costs) {
  const std::size_t weight_count = costs.edge_cost.size() + costs.emission_cost.size();
  return weight_count * (sizeof(State) + sizeof(double)) < Cache::kMaxFileBytes;
}

}  // namespace

template <>
struct MemberTraits<WeightedModel> {
  static auto tie_fields(auto& model) { return tie_members(model); }
};

template <>
struct MemberTraits<CachedModel> {
  static auto tie_fields(auto& cached_model) {
    auto& [states, labels, alphabet, features, costs, cache_key] = cached_model.model;
    return std::tie(states, labels, alphabet, features, costs, cached_model.warnings);
  }
};

PreparedModel load_cached_model(const std::string& path, bool use_float64,
                                const WarningHandler& warn) {
  const std::optional<Fingerprint> key = compute_cache_key(path, use_float64);
  std::optional<CachedModel> cached_model = key ? load_from_cache<CachedModel>(*key) : std::nullopt;
  bool is_stored = cached_model.has_value();
  if (!cached_model) {
    std::vector<std::string> warnings;
    const Model model =
        read_model(path, [&](const std::string& text) { warnings.push_back(text); });
    cached_model = {prepare_model(model, use_float64), std::move(warnings)};
    // Recompute the key, because the file may have changed while it was parsed.
    is_stored = key && fits_in_cache(cached_model->model.costs) && test_and_set_seen_marker(*key) &&
                compute_cache_key(path, use_float64) == key;
    if (is_stored) store_in_cache(*key, *cached_model);
  }
  for (const std::string& text : cached_model->warnings) warn(text);
  if (is_stored) cached_model->model.cache_key = key;
  return std::move(cached_model->model);
}

}  // namespace vitgen
