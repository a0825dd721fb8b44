#include <string>

#include "runtime/io/byte_source.hpp"
#include "tests/formats/record_assertions.hpp"

namespace vitgen::test {
namespace {

const ReadOptions kCasino{.symbols = split_letters("123456")};
const ReadOptions kDigits{.symbols = split_letters("0123456789")};
const ReadOptions kProtein{.symbols = split_letters(Alphabet::kResidues)};
const ReadOptions kWords{.symbols = {"up", "down", ">", "very cold"}};

ReadOptions map_unknown_to_missing(ReadOptions options) {
  options.unknown_code = Alphabet(options.symbols).get_missing_code();
  return options;
}

ReadOptions set_input(ReadOptions options, InputOptions input,
                      InputFormat format = InputFormat::automatic) {
  options.input = std::move(input);
  options.format = format;
  return options;
}

std::string repeat_text(std::string_view text, std::size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST(Text, ReadsOneSequencePerLine) {
  for (const char* bytes : {"ACG\n\nT\n", "A C G\r\n \r\nT", "\uFEFFa,c;g\r\rt\r",
                            "ACG\n\n\uFEFFT\n\uFEFF", "0 1 2\n\n3", "\"ACG\"\n\n\"T\""}) {
    expect_records(bytes, {{"0", {0, 1, 2}}, {"1", {}}, {"2", {3}}});
  }
  expect_records("> up\tdown\ndown,up", {{"0", {2, 0, 1}}, {"1", {1, 0}}}, kWords);
  expect_records("AC* \nD*", {{"0", {0, 1}}, {"1", {2}}}, kProtein);
  expect_records("A C *\nD E*", {{"0", {0, 1}}, {"1", {2, 3}}}, kProtein);
}

TEST(Text, ReadsLinesLongerThanTheBuffer) {
  Records expected{{"0", {}}};
  for (int i = 0; i < 150'000; ++i) expected[0].values.push_back(i % 3 == 0 ? 0 : 1);
  EXPECT_EQ(read_records(repeat_text("up down down ", 50'000), kWords), expected);
  EXPECT_EQ(read_records(repeat_text("é一一", 50'000), {.symbols = {"é", "一"}}), expected);
  EXPECT_EQ(read_records(repeat_text("1 2 2.0 ", 50'000), kCasino), expected);
  EXPECT_EQ(read_records(repeat_text("122", 50'000), kCasino), expected);
}

TEST(Text, ReadsQuotesAndWholeFloats) {
  for (const char* bytes :
       {"126", " 126 ", "\"126\"", "1 2 6", "1, 2, 6", "1\t2\t6", "1 2 6\t", "1.0,2.0,6.0",
        R"("1","2","6")", "'1' '2' '6'", "1.000000000000000000e+00 2e0 0.6E1", "1,0;2,0;6,0"}) {
    expect_records(bytes, {{"0", {0, 1, 5}}}, kCasino);
  }
  for (const char* bytes : {"very cold,up", R"("very cold" "up")", "very_cold up", "very cold\tup"})
    expect_records(bytes, {{"0", {3, 0}}}, kWords);
  expect_records(R"("a""b",c)", {{"0", {0, 1}}}, {.symbols = {"a\"b", "c"}});
  expect_records("0.0 3.0", {{"0", {0, 3}}});
}

TEST(Text, ReadsEachMissingValueAsOneStep) {
  for (const char* bytes : {"1,,6", "1, ,6", "1\t\t6", "1;;6", "1 NA 6", "1,N/A,6", "1 nan 6",
                            "1.0,NaN,6.0", R"("1","","6")"}) {
    expect_records(bytes, {{"0", {0, 6, 5}}}, map_unknown_to_missing(kCasino));
    expect_read_error(
        bytes, "at position 2; to read it as one step of missing data, pass --unknown missing",
        kCasino);
  }
  expect_records(",1,", {{"0", {6, 0, 6}}}, map_unknown_to_missing(kCasino));
  expect_records("\t1\t2\t", {{"0", {6, 0, 1, 6}}}, map_unknown_to_missing(kCasino));
  expect_records("1 -1 16 3", {{"0", {0, 6, 6, 2}}}, map_unknown_to_missing(kCasino));
  expect_records("up,not known,,down", {{"0", {0, 4, 4, 1}}}, map_unknown_to_missing(kWords));
  expect_records("12\nNA\n", {{"0", {0, 1}}, {"1", {6}}}, map_unknown_to_missing(kCasino));
  expect_records("1,2,\n6,,\n", {{"0", {0, 1}}, {"1", {5, 6}}}, map_unknown_to_missing(kCasino));
  expect_records("A C NA G", {{"0", {0, 1, 14, 2}}}, {.unknown_code = 14});
  expect_read_error("A C NA G", "missing value 'NA'");
  expect_read_error("1,,6", "empty cell at position 2",
                    {.symbols = kCasino.symbols, .unknown_code = 0});
}

TEST(Text, ReadsLettersInBlocks) {
  expect_records("ACG NA TT", {{"0", {0, 1, 2, 14, 0, 3, 3}}});
  expect_records("NA", {{"0", {11, 0}}}, kProtein);
  expect_records("HHT TH", {{"0", {0, 0, 1, 1, 0}}}, {.symbols = split_letters("HT")});
  expect_records("A-C G.T", {{"0", {0, 1, 2, 3}}}, {.input = {.drops_gaps = true}});
  expect_records("A - C", {{"0", {0, 1}}}, {.input = {.drops_gaps = true}});
}

TEST(Text, NeverSplitsADelimitedNumber) {
  expect_read_error(
      "9 10 10 3",
      "'10' at position 2; a delimited field is one symbol, and the model's symbols are 0 to 9",
      kDigits);
  expect_read_error("1 16 3", "'16'", kCasino);
  expect_read_error("01 02", "'01'", kCasino);
  expect_read_error("1 2 3\n16\n", "'16'", kCasino);
  expect_read_error("H T HT H", "'HT'", {.symbols = split_letters("HT")});
  expect_read_error("31524 13254",
                    "--split characters; if the field is one unknown symbol, pass --split fields",
                    map_unknown_to_missing(kCasino));
  expect_records("315 24", {{"0", {2, 0, 4, 1, 3}}},
                 set_input(kCasino, {.split = Split::characters}));
  expect_records("31524 1", {{"0", {6, 0}}},
                 set_input(map_unknown_to_missing(kCasino), {.split = Split::fields}));
  EXPECT_TRUE(throws_error_containing(
      [] { read_records(repeat_text("123\n", 10'000) + "1 16 3\n", kCasino); },
      "in:10001: sequence '10000': the digits are separated at position 2"));
}

TEST(Text, NamesBothReadingsOfAColumn) {
  for (const char* bytes : {"1\n2\n6\n", "1\n2\nNA\n16\n6\n"})
    expect_read_error(bytes, "--format table to read the column as one sequence, or --format text",
                      map_unknown_to_missing(kCasino));
  expect_read_error("9\n10\n10\n3\n", "one symbol per line", kDigits);
  expect_read_error("up\ndown\nup\n", "one symbol per line", kWords);
  expect_records("1\n2\n6\n", {{"0", {0, 1, 5}}}, set_input(kCasino, {}, InputFormat::table));
  expect_records("1\n2\n6\n", {{"0", {0}}, {"1", {1}}, {"2", {5}}},
                 set_input(kCasino, {}, InputFormat::text));
}

TEST(Text, NamesBothReadingsOfAHeaderOrIndex) {
  const ReadOptions missing = map_unknown_to_missing(kCasino);
  expect_read_error("rolls\n31524\n666\n", "--header yes to skip it, or --header no", missing);
  expect_read_error("Reads from run three\nACGT\nGG\n", "--header yes", {.unknown_code = 14});
  expect_read_error("0,1,2\n1,1,2\n6,6,6\n", "--header yes", missing);
  expect_read_error("1,3\n2,6\n3,6\n", "--index-column yes if it is an index, or --index-column no",
                    kCasino);
  expect_read_error("first,1,2\nsecond,6,6,6\n", "--index-column yes", missing);
  expect_read_error("3,0.25\n1,0.5\n6,0.75\n", "--columns", missing);
  expect_records("rolls\n315\n66\n", {{"0", {2, 0, 4}}, {"1", {5, 5}}},
                 set_input(kCasino, {.has_header = true}));
  expect_records(",0,1\nfirst,1,2\n\"2nd\",6,6\n", {{"first", {0, 1}}, {"2nd", {5, 5}}},
                 set_input(kCasino, {.has_header = true, .has_index_column = true}));
  expect_records("1,3\n2,6\n3,6\n", {{"0", {2, 5, 5}}},
                 set_input(kCasino, {.has_index_column = true}));
  expect_records("1,3\n2,6\n3,6\n", {{"0", {0, 2}}, {"1", {1, 5}}, {"2", {2, 5}}},
                 set_input(kCasino, {.has_index_column = false}));
}

TEST(Text, ReportsErrorCauses) {
  expect_read_error("up\nup left", "in:2: sequence '1': unknown symbol 'left' at position 2",
                    kWords);
  expect_read_error("AC*D", "'*' at position 3", kProtein);
  expect_read_error("up\u00a0down\u0301é", R"('up\u00a0down\u0301é' at position 1)", kWords);
  expect_read_error("up caf\xE9", "UTF-8", kWords);
  expect_read_error("up Down", "case-sensitive", kWords);
  expect_read_error("1 7 2", "'7' at position 2; the model's symbols are 1 to 6", kCasino);
  for (const char* bytes : {"1|2|3", "c(1, 2)"})
    expect_read_error(bytes, "remove other punctuation", kCasino);
  expect_read_error("1 2.5", "decimal numbers need", kCasino);
  expect_read_error("1 acgtacgt", "mixes numbers and letters", {.unknown_code = 14});
  expect_read_error(std::string(kMaxNameBytes + 9, 'u'), "too long for a symbol", kWords);
}

}  // namespace
}  // namespace vitgen::test
