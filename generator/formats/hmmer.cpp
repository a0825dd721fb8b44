#include "generator/formats/hmmer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/io/foreign_formats.hpp"
#include "runtime/support/text.hpp"
#include "vitgen/error.hpp"

namespace vitgen {
namespace {

/// Identifies the output of hmmpress or hmmconvert -b by the last three bytes of its magic number.
std::optional<std::string_view> detect_binary_format(std::string_view prefix) {
  if (prefix.size() < 4) return std::nullopt;
  const std::string_view magic = prefix.substr(1, 3);
  if (magic == "\xED\xED\xE8") return "a pressed or binary profile (.h3m)";
  if (magic == "\xE6\xE6\xB3") return "a pressed filter file (.h3f)";
  if (magic == "\xF0\xE6\xB3") return "a pressed profile file (.h3p)";
  if (magic == "\xD3\xC9\xB3") return "the index of a pressed file (.h3i)";
  return std::nullopt;
}

ByteSource require_text(ByteSource source) {
  if (const auto format = detect_binary_format(source.peek_bytes(4))) {
    source.throw_error_at_line(0, fmt::format("this is {}; expected a text .hmm file, which "
                                              "'hmmconvert -a' creates from a .h3m",
                                              *format));
  }
  reject_foreign_format(source, ExpectedContent::profiles);
  return source;
}

/// Returns the letter of the format's version.
char read_version(LineTokenizer& tokenizer) {
  const std::string_view tag = tokenizer.read_token();
  if (tag.size() == 8 && tag.starts_with("HMMER3/") && tag[7] >= 'a' && tag[7] <= 'f')
    return tag[7];
  if (tag.starts_with("HMMER2")) {
    tokenizer.throw_parse_error("this is a HMMER2 profile; convert it to HMMER3 with hmmconvert");
  }
  if (tag.starts_with('>') || tag.starts_with('@')) {
    tokenizer.throw_parse_error(
        "this file contains sequences, not a profile; pass the .hmm file first");
  }
  tokenizer.throw_parse_error(
      "expected a profile, which starts with HMMER3/a to HMMER3/f, but found " + quote_text(tag));
}

void require_next_line(LineTokenizer& tokenizer, const Profile& profile) {
  if (tokenizer.advance_line()) return;
  tokenizer.throw_parse_error("the file ends inside profile " + quote_text(profile.name) +
                              "; it is truncated");
}

Molecule read_molecule(LineTokenizer& tokenizer) {
  std::string name(tokenizer.read_token());
  std::ranges::transform(name, name.begin(), to_lower);
  if (name == "amino") return Molecule::protein;
  if (name == "dna") return Molecule::dna;
  if (name == "rna") return Molecule::rna;
  tokenizer.throw_parse_error("ALPH is " + quote_text(name) + "; it must be amino, DNA or RNA");
}

std::size_t read_node_count(LineTokenizer& tokenizer) {
  const double node_count = tokenizer.read_number("LENG");
  if (node_count < 1 || node_count > kMaxProfileNodeCount || node_count != std::floor(node_count)) {
    tokenizer.throw_parse_error(
        fmt::format("LENG must be an integer from 1 to {}", kMaxProfileNodeCount));
  }
  return static_cast<std::size_t>(node_count);
}

double read_lambda(LineTokenizer& tokenizer) {
  const double lambda = tokenizer.read_number("the lambda of STATS");
  if (lambda <= 0) tokenizer.throw_parse_error("the lambda of STATS must be greater than 0");
  return lambda;
}

/// Format 3/a has one lambda for all scores, and one mu for two of them, on separate lines.
struct SharedStatistics {
  std::optional<double> mu;
  std::optional<double> tau;
  std::optional<double> lambda;
};

void read_statistics(LineTokenizer& tokenizer, Profile& profile, SharedStatistics& shared) {
  if (tokenizer.read_token() != "LOCAL")
    tokenizer.throw_parse_error("STATS must be followed by LOCAL");
  const std::string_view kind = tokenizer.read_token();
  if (kind == "VITERBI" || kind == "MSV" || kind == "FORWARD") {
    const double mu = tokenizer.read_number("the mu of STATS");
    const ScoreDistribution statistics{mu, read_lambda(tokenizer), kind == "FORWARD"};
    (kind == "MSV"       ? profile.msv
     : kind == "VITERBI" ? profile.viterbi
                         : profile.forward) = statistics;
    return;
  }
  if (kind == "VMU") shared.mu = tokenizer.read_number("the mu of STATS");
  if (kind == "FTAU") shared.tau = tokenizer.read_number("the tau of STATS");
  if (kind == "VLAMBDA") shared.lambda = read_lambda(tokenizer);
  if (shared.mu && shared.lambda) profile.viterbi = profile.msv = {*shared.mu, *shared.lambda};
  if (shared.tau && shared.lambda) profile.forward = {*shared.tau, *shared.lambda, true};
}

/// Reads one number, which then applies to domains too, or two. Pfam ends the line with `;`.
Cutoffs read_cutoffs(LineTokenizer& tokenizer, std::string_view tag) {
  const auto read_cutoff = [&] {
    std::string_view text = tokenizer.read_token();
    if (text.ends_with(';')) text.remove_suffix(1);
    // HMMER stores cutoffs in float32.
    const std::optional<float> bits = parse_number<float>(text);
    if (!bits || !std::isfinite(*bits))
      tokenizer.throw_parse_error(
          fmt::format("{} must be a number, but is {}", tag, quote_text(text)));
    return *bits;
  };
  const double sequence_bits = read_cutoff();
  const bool has_domain_cutoff = !tokenizer.peek_token().empty() && tokenizer.peek_token() != ";";
  return {sequence_bits, has_domain_cutoff ? read_cutoff() : sequence_bits};
}

std::size_t read_max_length(LineTokenizer& tokenizer) {
  constexpr double kLimit = 1e7;
  const double length = tokenizer.read_number("MAXL");
  if (length < 0 || length > kLimit)
    tokenizer.throw_parse_error(fmt::format("MAXL must be from 0 to {}", kLimit));
  return static_cast<std::size_t>(length);
}

void read_optional_field(LineTokenizer& tokenizer, std::string_view tag, Profile& profile) {
  if (tag == "ACC") profile.accession = tokenizer.read_token();
  if (tag == "DESC") profile.description = tokenizer.read_remaining_text();
  if (tag == "MAXL") profile.max_length = read_max_length(tokenizer);
  if (tag == "GA") profile.gathering_cutoffs = read_cutoffs(tokenizer, tag);
  if (tag == "TC") profile.trusted_cutoffs = read_cutoffs(tokenizer, tag);
  if (tag == "NC") profile.noise_cutoffs = read_cutoffs(tokenizer, tag);
  // A non-empty annotation marks the columns that read_nodes fills.
  std::string* const annotation = tag == "CONS" ? &profile.consensus
                                  : tag == "RF" ? &profile.reference_annotation
                                  : tag == "CS" ? &profile.consensus_structure
                                                : nullptr;
  if (annotation != nullptr && tokenizer.read_token() == "yes") *annotation = "-";
}

/// Reads up to the HMM line, which has the column titles, and returns the number of nodes.
std::size_t read_header(LineTokenizer& tokenizer, Profile& profile) {
  std::size_t node_count = 0;
  std::optional<Molecule> molecule;
  SharedStatistics shared;
  for (require_next_line(tokenizer, profile); tokenizer.peek_token() != "HMM";
       require_next_line(tokenizer, profile)) {
    const std::string_view tag = tokenizer.read_token();
    if (tag == "NAME") profile.name = tokenizer.read_token();
    if (tag == "LENG") node_count = read_node_count(tokenizer);
    if (tag == "ALPH") molecule = read_molecule(tokenizer);
    read_optional_field(tokenizer, tag, profile);
    if (tag == "STATS") read_statistics(tokenizer, profile, shared);
    if (tag == "//" || tag.starts_with("HMMER3/")) {
      tokenizer.throw_parse_error("profile " + quote_text(profile.name) +
                                  " has no HMM line; it is truncated or corrupt");
    }
  }
  if (profile.name.empty())
    tokenizer.throw_parse_error("the profile has no NAME before its HMM line");
  if (node_count == 0) tokenizer.throw_parse_error("the profile has no LENG before its HMM line");
  if (!molecule) tokenizer.throw_parse_error("the profile has no ALPH before its HMM line");
  profile.molecule = *molecule;
  return node_count;
}

/// Skips the current line, the insert emissions, which local alignment does not use.
void read_transitions(LineTokenizer& tokenizer, Profile& profile) {
  require_next_line(tokenizer, profile);
  std::array<double, 7> t{};
  tokenizer.read_costs(t, "transitions");
  if (!tokenizer.peek_token().empty()) {
    tokenizer.throw_parse_error(
        "expected 7 transitions, but the line has more; a line is missing or out of order");
  }
  profile.transitions.push_back({t[0], t[1], t[2], t[3], t[4], t[5], t[6]});
}

/// Returns where each token after a node's match emissions is stored, or null if it is not. The
/// tokens are MAP, CONS (from version e), RF, MM (from version f) and CS.
std::array<std::string*, 5> list_annotations(Profile& profile, char version,
                                             std::size_t node_count) {
  if (version < 'e') profile.consensus.clear();
  const auto prepare = [&](std::string& annotation) {
    return annotation.empty() ? nullptr : &annotation.assign(node_count, '-');
  };
  std::string* const consensus = prepare(profile.consensus);
  std::string* const reference = prepare(profile.reference_annotation);
  std::string* const structure = prepare(profile.consensus_structure);
  if (version == 'f') return {nullptr, consensus, reference, nullptr, structure};
  if (version == 'e') return {nullptr, consensus, reference, structure, nullptr};
  return {nullptr, reference, structure, nullptr, nullptr};
}

void read_nodes(LineTokenizer& tokenizer, Profile& profile, char version, std::size_t node_count) {
  const std::array annotations = list_annotations(profile, version, node_count);
  const std::size_t residue_count = get_residue_letters(profile.molecule).size();
  profile.match.resize(node_count * residue_count);
  profile.transitions.reserve(node_count + 1);
  require_next_line(tokenizer, profile);
  require_next_line(tokenizer, profile);
  if (tokenizer.consume_prefix("COMPO")) {
    profile.composition.resize(residue_count);
    tokenizer.read_costs(profile.composition, "COMPO values");
    require_next_line(tokenizer, profile);
  }
  read_transitions(tokenizer, profile);
  for (std::size_t node = 1; node <= node_count; ++node) {
    require_next_line(tokenizer, profile);
    if (const std::string_view number = tokenizer.read_token(); number != std::to_string(node)) {
      tokenizer.throw_parse_error(
          fmt::format("expected node {} of the {} that LENG gives, but found {}", node, node_count,
                      quote_text(number)));
    }
    tokenizer.read_costs(
        std::span(profile.match).subspan((node - 1) * residue_count, residue_count),
        "match emissions");
    // At most five annotation tokens follow, so a protein profile cannot be misread as DNA.
    for (std::string* const annotation : annotations) {
      const std::string_view token = tokenizer.read_token();
      if (annotation != nullptr && !token.empty()) (*annotation)[node - 1] = token[0];
    }
    if (!tokenizer.peek_token().empty())
      tokenizer.throw_parse_error("the line has more emissions than ALPH allows");
    require_next_line(tokenizer, profile);
    read_transitions(tokenizer, profile);
  }
  require_next_line(tokenizer, profile);
  if (!tokenizer.consume_prefix("//")) {
    tokenizer.throw_parse_error(
        fmt::format("expected '//' after the {} nodes that LENG gives, but found {}", node_count,
                    quote_text(tokenizer.peek_token())));
  }
}

}  // namespace

ProfileReader::ProfileReader(ByteSource source) : tokenizer_(require_text(std::move(source))) {}

std::optional<Profile> ProfileReader::read_next_profile() {
  // After concatenating files without a final newline, a profile starts on the line of the "//".
  if (!tokenizer_.peek_token().starts_with("HMMER") && !tokenizer_.advance_line()) {
    if (!has_read_profile_) tokenizer_.throw_parse_error("the file contains no profile");
    return std::nullopt;
  }
  has_read_profile_ = true;
  const char version = read_version(tokenizer_);
  Profile profile;
  read_nodes(tokenizer_, profile, version, read_header(tokenizer_, profile));
  return profile;
}

std::vector<Profile> read_profiles(ByteSource source) {
  ProfileReader reader(std::move(source));
  std::vector<Profile> profiles;
  while (std::optional<Profile> profile = reader.read_next_profile())
    profiles.push_back(std::move(*profile));
  return profiles;
}

std::vector<Profile> read_profiles(const std::string& path) {
  return read_profiles(ByteSource::open_file(path));
}

Profile read_single_profile(ByteSource source) {
  const std::string name = source.get_name();
  ProfileReader reader(std::move(source));
  Profile profile = *reader.read_next_profile();
  if (reader.read_next_profile()) {
    throw Error(name +
                ": expected one profile, but the file has several; extract one with hmmfetch");
  }
  return profile;
}

}  // namespace vitgen
