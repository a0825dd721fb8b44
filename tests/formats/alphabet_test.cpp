#include "vitgen/alphabet.hpp"

#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"

namespace vitgen::test {
namespace {

using Symbols = std::vector<Symbol>;
using Names = std::vector<std::string_view>;

Symbols encode_text(const Names& names, std::string_view text) {
  return Alphabet(names).encode_text(text);
}

Symbols get_ambiguity_members(const Names& names, std::string_view letter) {
  const Alphabet alphabet(names);
  return alphabet.get_members(alphabet.find_code(letter).value());
}

TEST(Alphabet, DnaIgnoresCaseAndOrderAndReadsUAsT) {
  EXPECT_EQ(encode_text(split_letters("ACGT"), "acGTuU"), (Symbols{0, 1, 2, 3, 3, 3}));
  EXPECT_EQ(encode_text(split_letters("ugca"), "ACGT"), (Symbols{3, 2, 1, 0}));
}

TEST(Alphabet, AmbiguityLettersExpandToTheirMembers) {
  EXPECT_EQ(get_ambiguity_members(split_letters("ACGT"), "R"), (Symbols{0, 2}));
  EXPECT_EQ(get_ambiguity_members(split_letters("TGCA"), "b"), (Symbols{0, 1, 2}));
  EXPECT_EQ(get_ambiguity_members(split_letters("ACGT"), "N"), (Symbols{0, 1, 2, 3}));
  EXPECT_EQ(get_ambiguity_members(split_letters("ACGTN"), "n"), Symbols{4});
  EXPECT_EQ(get_ambiguity_members(split_letters(Alphabet::kResidues), "B"), (Symbols{2, 11}));
  EXPECT_EQ(get_ambiguity_members(split_letters(Alphabet::kResidues), "X").size(), 20);
}

TEST(Alphabet, ProteinReadsUAsCAndOAsKUnlessTheyAreSymbols) {
  EXPECT_EQ(encode_text(split_letters(Alphabet::kResidues), "UoCK"), (Symbols{1, 8, 1, 8}));
  EXPECT_EQ(encode_text(split_letters("ACDEFGHIKLMNPQRSTVWYU"), "UO"), (Symbols{20, 8}));
}

TEST(Alphabet, EncodesAStringOfSeveralLinesAsOneSequence) {
  const Names digits = split_letters("0123456789");
  EXPECT_EQ(encode_text(digits, "315\n24\n"), (Symbols{3, 1, 5, 2, 4}));
  EXPECT_EQ(encode_text(digits, "3,1,\n5.0"), (Symbols{3, 1, 5}));
  for (const char* text : {"9 10 10 3", "9\n10\n10\n"})
    EXPECT_TRUE(throws_error_containing([&] { encode_text(digits, text); }, "'10' at position 2"));
}

TEST(Alphabet, CodesFitOneRegister) {
  const auto count_codes = [](std::string_view text) {
    return Alphabet(split_letters(text)).get_code_count();
  };
  EXPECT_EQ(count_codes("ACGT"), 15);
  EXPECT_EQ(count_codes("ACGTN"), 16);
  EXPECT_EQ(count_codes("ACGTRYSWKMBDHVN"), 16);
  EXPECT_EQ(count_codes(Alphabet::kResidues), 24);
  EXPECT_EQ(count_codes("ACDEFGHIKLMNPQRSTVWYBZJXUO*"), 28);
  EXPECT_EQ(count_codes("123456"), 7);
  EXPECT_EQ(count_codes(""), 0);
}

TEST(Alphabet, OtherAlphabetsAreCaseSensitive) {
  EXPECT_EQ(encode_text(split_letters("ACGTacgt"), "aA"), (Symbols{4, 0}));
  EXPECT_TRUE(throws_error_containing([] { encode_text(split_letters("HT"), "HTh"); },
                                      "'h' at position 3"));
}

TEST(Alphabet, OneFinalStopIsDroppedFromAProtein) {
  const Names protein = split_letters(Alphabet::kResidues);
  EXPECT_EQ(encode_text(protein, "AC*\n"), (Symbols{0, 1}));
  EXPECT_TRUE(throws_error_containing([&] { encode_text(protein, "AC**"); }, "'*' at position 3"));
  EXPECT_TRUE(throws_error_containing([] { encode_text(split_letters("ACGT"), "AC*"); }, "'*'"));
}

TEST(Alphabet, SymbolsTakePrecedenceOverSeparators) {
  EXPECT_EQ(encode_text({"up", "down"}, " up,down;\tup\n"), (Symbols{0, 1, 0}));
  EXPECT_EQ(encode_text({"so", ",", "1;5"}, "so , 1;5"), (Symbols{0, 1, 2}));
  EXPECT_EQ(encode_text(split_letters("ab "), "a b,a"), (Symbols{0, 2, 1, 0}));
  EXPECT_EQ(encode_text({"up", "\"up\"", "downwards"}, R"("up","downwards")"), (Symbols{1, 2}));
  EXPECT_EQ(encode_text({"very cold", "hot"}, "very_cold hot"), (Symbols{0, 1}));
  EXPECT_EQ(encode_text({"一", "丁", "a"}, "丁a 一"), (Symbols{1, 2, 0}));
}

TEST(Alphabet, DistinguishesNamesThatDifferInOneByte) {
  std::vector<std::string> name_storage;
  for (std::size_t size = 1; size < 12; ++size) {
    name_storage.emplace_back(size, 'a');
    for (std::size_t index = 0; index < size; ++index)
      name_storage.emplace_back(size, 'a')[index] = 'c';
  }
  const Names names(name_storage.begin(), name_storage.end());
  const Alphabet alphabet(names);
  for (Symbol code = 0; code < names.size(); ++code)
    EXPECT_EQ(alphabet.find_code(names[code]), code);
  EXPECT_EQ(alphabet.find_code("cca"), std::nullopt);
}

TEST(Alphabet, DnaAcceptsIndicesOrLettersButNotBoth) {
  EXPECT_EQ(encode_text(split_letters("ACGT"), "3 0 2"), (Symbols{3, 0, 2}));
  EXPECT_TRUE(throws_error_containing([] { encode_text(split_letters("ACGT"), "3 4"); }, "'4'"));
  EXPECT_TRUE(throws_error_containing([] { encode_text(split_letters("ACGT"), "AC1"); }, "'1'"));
  EXPECT_TRUE(throws_error_containing([] { encode_text(split_letters(Alphabet::kResidues), "9*"); },
                                      "'9*'"));
}

TEST(Alphabet, SkipsLeadingByteOrderMark) {
  EXPECT_EQ(encode_text(split_letters("ACGT"), "\uFEFFCA\r\n"), (Symbols{1, 0}));
  EXPECT_EQ(encode_text({"up", "down"}, "\uFEFFdown"), Symbols{1});
}

TEST(Alphabet, UnknownSymbolsCanBeMapped) {
  const Names names{"<unk>", "the"};
  const Alphabet alphabet(names);
  EXPECT_EQ(alphabet.encode_text("the cat", alphabet.parse_unknown("<unk>")), (Symbols{1, 0}));
  EXPECT_EQ(alphabet.encode_text("cat", alphabet.parse_unknown("missing")), Symbols{2});
  EXPECT_TRUE(
      throws_error_containing([&] { static_cast<void>(alphabet.parse_unknown("cat")); }, "'cat'"));
}

}  // namespace
}  // namespace vitgen::test
