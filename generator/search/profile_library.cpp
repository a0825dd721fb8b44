// The image holds each profile and its MSV scores, then the entries, then the entries' ImageRange.
#include "generator/search/profile_library.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "generator/cache/archive.hpp"
#include "generator/formats/hmmer.hpp"
#include "generator/specialize/embedded.hpp"
#include "runtime/profile/weights.hpp"

namespace vitgen {

template <>
struct MemberTraits<Profile> {
  static auto tie_fields(auto& profile) {
    auto& [name, molecule, transitions, match, viterbi, msv, forward, composition, max_length,
           accession, description, gathering, trusted, noise, consensus, reference, structure] =
        profile;
    return std::tie(name, molecule, transitions, match, viterbi, msv, forward, composition,
                    max_length, accession, description, gathering, trusted, noise, consensus,
                    reference, structure);
  }
};

template <>
struct MemberTraits<LibraryEntry> {
  static auto tie_fields(auto& entry) {
    return std::tie(entry.header, entry.node_count, entry.profile_range, entry.msv_range);
  }
};

namespace {

/// The image of Pfam, with 3.5 million nodes, takes 0.9 GB.
constexpr std::uintmax_t kCacheCapacityBytes = std::uintmax_t{4} << 30;

/// Returns nullopt unless `path` is a regular file.
std::optional<struct stat> get_file_status(const std::string& path) {
  struct stat status{};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return status;
}

Fingerprint compute_cache_key(const struct stat& status) {
  Fingerprint key;
  key.add_value(get_build_hash())
      .add_value(status.st_dev)
      .add_value(status.st_ino)
      .add_value(status.st_size);
  for (const timespec& time : {status.st_mtim, status.st_ctim})
    key.add_value(time.tv_sec).add_value(time.tv_nsec);
  return key;
}

std::chrono::system_clock::duration get_file_age(const struct stat& status) {
  return std::chrono::system_clock::now().time_since_epoch() -
         std::chrono::seconds(status.st_ctim.tv_sec) -
         std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

template <class T>
Serializer serialize_value(const T& value) {
  Serializer serializer;
  serializer(value);
  return serializer;
}

CacheFile allocate_bytes(std::size_t size) {
  CacheFile bytes{.buffer = {}, .size = size};
  bytes.buffer.reserve(size);
  return bytes;
}

Profile remove_parameters(Profile profile) {
  profile.transitions = std::vector<Transitions>();
  profile.match = std::vector<double>();
  profile.composition = std::vector<double>();
  for (std::string* annotation :
       {&profile.consensus, &profile.reference_annotation, &profile.consensus_structure})
    std::string().swap(*annotation);
  return profile;
}

}  // namespace

ProfileLibrary::ProfileLibrary(std::string path, const LibraryOptions& options)
    : path_(std::move(path)), buffer_(options.memory_limit) {
  const std::optional<struct stat> status = get_file_status(path_);
  if (status && std::cmp_greater_equal(status->st_size, options.min_cached_file_size) &&
      get_file_age(*status) >= options.min_cached_file_age) {
    cache_ = options.cache.open_subcache("libraries", kCacheCapacityBytes);
    cache_key_ = compute_cache_key(*status);
    is_cache_hit_ = try_read_index();
    if (is_cache_hit_ || try_create_cache_entry()) return;
  }
  cache_file_ = {};
  parse_file();
}

bool ProfileLibrary::try_read_index() {
  cache_file_ = cache_.open_entry(*cache_key_);
  struct stat status{};
  ImageRange range;
  if (!cache_file_.is_open() || fstat(cache_file_.get_descriptor(), &status) != 0 ||
      std::cmp_less(status.st_size, sizeof range))
    return false;
  const std::uint64_t end_offset = status.st_size - sizeof range;
  cache_file_.read_at(end_offset, std::as_writable_bytes(std::span(&range, 1)));
  if (range.offset >= end_offset || range.size != end_offset - range.offset) return false;
  const CacheFile index = allocate_bytes(range.size);
  if (!try_read_range(range, index.get_bytes())) return false;
  Deserializer(index.get_bytes())(entries_);
  return true;
}

bool ProfileLibrary::try_create_cache_entry() {
  cache_file_ = cache_.create_unnamed_entry();
  if (!cache_file_.is_open()) return false;
  try {
    parse_file();
    const ImageRange range = append_bytes(serialize_value(entries_).get_bytes());
    append_bytes(std::as_bytes(std::span(&range, 1)));
  } catch (const Error&) {
    // The cache's disk may be full. If the file is malformed instead, parsing fails again.
    return false;
  }
  const std::optional<struct stat> status = get_file_status(path_);
  if (status && compute_cache_key(*status) == cache_key_)
    cache_.link_entry(*cache_key_, cache_file_);
  return true;
}

void ProfileLibrary::parse_file() {
  entries_.clear();
  image_size_ = 0;
  ProfileReader reader(ByteSource::open_file(path_));
  while (std::optional<Profile> profile = reader.read_next_profile()) {
    LibraryEntry& entry = entries_.emplace_back();
    entry.node_count = profile->get_node_count();
    entry.profile_range = append_bytes(serialize_value(*profile).get_bytes());
    const std::vector<signed char> msv_emissions =
        profile::quantize_msv_emissions(profile::compute_emission_scores(*profile));
    entry.msv_range = append_bytes(std::as_bytes(std::span(msv_emissions)));
    entry.header = remove_parameters(std::move(*profile));
  }
}

ImageRange ProfileLibrary::append_bytes(std::span<const std::byte> bytes) {
  if (cache_file_.is_open()) {
    cache_file_.write_all(bytes);
  } else {
    buffer_.append(bytes);
  }
  return {std::exchange(image_size_, image_size_ + bytes.size()), bytes.size(),
          Fingerprint().add_value(bytes)};
}

bool ProfileLibrary::try_read_range(const ImageRange& range,
                                    std::span<std::byte> destination) const {
  if (cache_file_.is_open()) {
    cache_file_.read_at(range.offset, destination);
  } else {
    buffer_.read_at(range.offset, destination);
  }
  return Fingerprint().add_value(destination) == range.checksum;
}

void ProfileLibrary::read_range(const ImageRange& range, std::span<std::byte> destination) const {
  if (try_read_range(range, destination)) return;
  if (cache_key_) cache_.remove_entry(*cache_key_);
  throw Error(path_ + ": its cached copy was corrupt and has been removed; run the command again");
}

std::uint64_t ProfileLibrary::count_nodes() const {
  std::uint64_t node_count = 0;
  for (const LibraryEntry& entry : entries_) node_count += entry.node_count;
  return node_count;
}

Molecule ProfileLibrary::get_target_molecule() const {
  const auto is_for_proteins = [](const LibraryEntry& entry) {
    return entry.header.molecule == Molecule::protein;
  };
  return std::ranges::all_of(entries_, is_for_proteins) ? Molecule::protein : Molecule::dna;
}

Profile ProfileLibrary::load_profile(std::size_t index) const {
  const ImageRange& range = entries_.at(index).profile_range;
  const CacheFile bytes = allocate_bytes(range.size);
  read_range(range, bytes.get_bytes());
  Profile profile;
  Deserializer(bytes.get_bytes())(profile);
  return profile;
}

std::vector<signed char> ProfileLibrary::load_msv_emissions(std::size_t index) const {
  const ImageRange& range = entries_.at(index).msv_range;
  std::vector<signed char> emissions(range.size);
  read_range(range, std::as_writable_bytes(std::span(emissions)));
  return emissions;
}

}  // namespace vitgen
