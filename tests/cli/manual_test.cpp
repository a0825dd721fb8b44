// Runs the manual's examples. In a `console` code block, a line that starts with "$ " is a command,
// and the lines up to the next command are its complete expected output. In that output, "..."
// matches any text within a line or, on a line of its own, any number of lines. Consecutive
// whitespace characters compare equal to one space.
#include <algorithm>
#include <cctype>
#include <span>
#include <sstream>
#include <vector>

#include "tests/cli/workspace.hpp"

namespace vitgen::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::span<const std::string>;

constexpr std::string_view kWildcard = "...";

struct Example {
  int line_number = 0;
  std::string command;
  std::string output;
};

std::vector<Example> parse_examples(const std::string& page) {
  std::vector<Example> examples;
  std::istringstream lines(page);
  bool in_block = false;
  bool is_continuation = false;
  int line_number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    if (line.starts_with("```")) in_block = line == "```console";
    if (!in_block || line.starts_with("```")) continue;
    if (is_continuation) {
      examples.back().command += '\n' + line;
    } else if (line.starts_with("$ ")) {
      examples.push_back({line_number, line.substr(2), ""});
    } else {
      examples.at(examples.size() - 1).output += line + '\n';
      continue;
    }
    is_continuation = line.ends_with('\\') || line.ends_with('|');
  }
  return examples;
}

/// Splits `text` into lines, collapsing whitespace and dropping trailing empty lines.
std::vector<std::string> split_normalized_lines(const std::string& text) {
  std::vector<std::string> result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string& joined = result.emplace_back();
    std::istringstream words(line);
    for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  }
  while (!result.empty() && result.back().empty()) result.pop_back();
  return result;
}

bool matches_line(std::string_view expected, std::string_view line) {
  const std::size_t wildcard_offset = expected.find(kWildcard);
  if (wildcard_offset == std::string_view::npos) return expected == line;
  if (!line.starts_with(expected.substr(0, wildcard_offset))) return false;
  for (std::size_t suffix_offset = wildcard_offset; suffix_offset <= line.size(); ++suffix_offset) {
    if (matches_line(expected.substr(wildcard_offset + kWildcard.size()),
                     line.substr(suffix_offset)))
      return true;
  }
  return false;
}

bool matches_lines(Lines expected, Lines lines) {
  if (expected.empty()) return lines.empty();
  if (expected[0] == kWildcard) {
    return matches_lines(expected.subspan(1), lines) ||
           (!lines.empty() && matches_lines(expected, lines.subspan(1)));
  }
  return !lines.empty() && matches_line(expected[0], lines[0]) &&
         matches_lines(expected.subspan(1), lines.subspan(1));
}

bool matches_output(const std::string& expected, const std::string& actual) {
  return matches_lines(split_normalized_lines(expected), split_normalized_lines(actual));
}

TEST(Examples, AreParsedAndMatchedWithWildcards) {
  const auto examples =
      parse_examples("```sh\n$ no\n```\n```console\n$ a |\n  b\nx\n$ c\n```\ny\n");
  ASSERT_EQ(examples.size(), 2);
  EXPECT_EQ(examples[0].command, "a |\n  b");
  EXPECT_EQ(examples[0].output, "x\n");
  EXPECT_EQ(examples[1].output, "");
  EXPECT_TRUE(matches_output("a  -1.2... b\n...\nz\n", "a\t-1.234\tb\nx\ny\nz\n"));
  EXPECT_FALSE(matches_output("a -1.2... b\n", "a -1.3 b\n"));
  EXPECT_FALSE(matches_output("a\n", "a\nb\n"));
  EXPECT_FALSE(matches_output("...\nz\n", "z\ny\n"));
}

std::vector<std::string> list_manual_pages() {
  std::vector<std::string> names;
  for (const fs::path directory : {"", "docs"}) {
    for (const auto& entry : fs::directory_iterator(get_source_path(directory))) {
      if (entry.path().extension() == ".md") names.push_back(directory / entry.path().filename());
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string make_test_name(const testing::TestParamInfo<std::string>& page) {
  std::string name = fs::path(page.param).stem();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

class Page : public Workspace, public testing::WithParamInterface<std::string> {};

TEST_P(Page, MatchesActualCommandOutput) {
  fs::copy(get_source_path("examples"), directory_ / "examples", fs::copy_options::recursive);
  for (const Example& example : parse_examples(read_file(get_source_path(GetParam())))) {
    const std::string actual = capture_output("exec 2>&1; " + example.command);
    EXPECT_TRUE(matches_output(example.output, actual))
        << GetParam() << ':' << example.line_number << ": " << example.command << "\nprints:\n"
        << actual;
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, Page, testing::ValuesIn(list_manual_pages()), make_test_name);

}  // namespace
}  // namespace vitgen::test
