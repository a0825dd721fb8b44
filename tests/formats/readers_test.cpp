#include <limits>

#include "runtime/io/letter_translation.hpp"
#include "runtime/support/spill_buffer.hpp"
#include "tests/formats/record_assertions.hpp"
#include "tests/formats/sample_files.hpp"
#include "tests/support/error_assertions.hpp"
#include "tests/support/files.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

using namespace std::string_literals;

const ReadOptions kProtein{.symbols = split_letters(Alphabet::kResidues)};
const ReadOptions kWords{.symbols = {"up", "down", ">"}};
const ReadOptions kScores{.symbols = {}, .score_column = {0, 1}};

TEST(Fasta, AllValidFormsParseToTheSameRecords) {
  for (const std::string& bytes :
       {">a one\nACG\nT\n>b\nGG\n"s, ">a\r\nACG\r\nT\r\n>b\r\nGG\r\n"s, ">a\rACG\rT\r>b\rGG"s,
        "\xEF\xBB\xBF>a\nacgu\n\xEF\xBB\xBF>b\ngg"s,
        "\n;note\n> a\tx\n\nAC GT \n;ACGT\n\n  >b\nGG\n\n"s,
        "@a one\nACGT\n+\n@+>;\n\uFEFF@b\nGG\n+b\nII"s,
        "@a\r\nAC\r\nGT\r\n+\r\nII\r\n@I\r\n\r\n@b\r\nGG\r\n+\r\nII \r\n"s,
        compress_gzip(">a\nAC") + compress_gzip("") + compress_gzip("GT\n>b\nGG\n") + '\0',
        compress_gzip(">a\nACGT\n>b\nGG\n", true) + compress_gzip("", true)}) {
    expect_records(bytes, {{"a", {0, 1, 2, 3}}, {"b", {2, 2}}});
  }
}

TEST(Fasta, PreservesEmptyUnnamedAndDuplicateRecords) {
  expect_records(">a\n>\nC\n>a", {{"a", {}}, {"1", {1}}, {"a", {}}});
  expect_records("@a\n\n+\n\n@b\nC\n+\nI\n", {{"a", {}}, {"b", {1}}});
  expect_records("", {});
  expect_records("\n", {}, {.file_name = "in.FA"});
}

TEST(Fasta, DropsOnlyAFinalStop) {
  expect_records(">a\nAC*\n\n>b\nD*\r>c\nE*", {{"a", {0, 1}}, {"b", {2}}, {"c", {3}}}, kProtein);
  expect_records("@a\nAC*\n+\nIII\n", {{"a", {0, 1}}}, kProtein);
  expect_read_error(">a\nAC*\nD\n", "in:2: sequence 'a': unknown symbol '*' at position 3",
                    kProtein);
}

TEST(Fasta, MapsEachUnknownCharacterOnce) {
  expect_records(">a\nA-é+C\n", {{"a", {0, 14, 14, 14, 1}}}, {.unknown_code = 14});
}

TEST(Fasta, ReportsErrorLocationInLongRecord) {
  std::string bytes = ">first\nA\n>second\n";
  for (int line = 0; line < 10'000; ++line) bytes += std::string(60, 'C') + '\n';
  EXPECT_TRUE(throws_error_containing(
      [&] { read_records(bytes + "GG-" + std::string(99, 'A')); },
      "in:10004: sequence 'second': unknown symbol '-' at position 600003"));
}

TEST(Fasta, ReportsErrorCauses) {
  expect_read_error(">a\nAC>b\nGG\n", "in:2: sequence 'a': unexpected '>' inside a line",
                    {.unknown_code = 14});
  expect_read_error("ACGT\nACGT\n", "expected a header", {.file_name = "in.fasta"});
  expect_read_error("@a\nACGT\n", "ends before its '+' line");
  expect_read_error("@a\nACGT\n+\nII",
                    "in:4: sequence 'a': the quality score count does not match");
  expect_read_error(">" + std::string(kMaxNameBytes + 1, 'n'), "limit of 65536");
  expect_read_error(">a\nup\n", "not single ASCII",
                    {.symbols = kWords.symbols, .file_name = "in.fa"});
  expect_read_error("\xFF\xFE>\0"s, "UTF-16");
  expect_read_error(kWeatherJson, "looks like a model");
  expect_read_error(">a\nAC\n", "per-step scores", kScores);
}

TEST(Fasta, DataSetVariantsMatchPlainFile) {
  VITGEN_REQUIRE_DATA();
  const auto read_sample_file = [](const std::string& name) {
    return read_records(read_file(get_data_path("hmmer/forms/" + name)), kProtein);
  };
  for (const char* name : {"blank.fa", "bom.fa", "comment.fa", "crlf.fa", "dup.fa", "emptyrec.fa",
                           "multi.fa.gz", "noname.fa", "nonl.fa", "reads.fq", "star.fa"}) {
    EXPECT_EQ(read_sample_file(name).back().values, read_sample_file("plain.fa")[0].values) << name;
  }
  EXPECT_TRUE(throws_error_containing([&] { read_sample_file("gap.fa"); }, "'-' at position 71"));
  EXPECT_TRUE(throws_error_containing([&] { read_sample_file("dot.fa"); }, "'.' at position 71"));
}

TEST(Gzip, RejectsTruncatedAndCorruptInput) {
  const std::string compressed = compress_gzip(">a\nACGT\n");
  for (std::size_t size = 2; size < compressed.size(); ++size)
    expect_read_error(compressed.substr(0, size), "truncated");
  expect_read_error(compress_gzip(">a\nACGT\n", true), "truncated");
  std::string corrupted = compressed;
  corrupted[compressed.size() - 6] ^= 1;
  expect_read_error(corrupted, "corrupt");
}

TEST(Gzip, IgnoresTrailingBytesAndReportsThem) {
  const std::string bytes = compress_gzip(">a\nACGT\n") + "junk";
  expect_records(bytes, {{"a", {0, 1, 2, 3}}});
  ByteSource source = ByteSource::open_memory("in", bytes);
  source.peek_bytes(100);
  EXPECT_TRUE(source.has_ignored_trailing_bytes());
}

TEST(Compression, ReadsConcatenatedStreamsAndRejectsDamage) {
  for (const auto compress : {compress_zstd, compress_xz, compress_bzip2}) {
    const std::string compressed = compress(">a\nAC");
    expect_records(compressed + compress("") + compress("GT\n"), {{"a", {0, 1, 2, 3}}},
                   {.file_name = "in.fa.zst"});
    const std::string letters(1'000'000, 'C');
    EXPECT_EQ(read_records(compress(letters)),
              (Records{{"0", std::vector<double>(letters.size(), 1)}}));
    expect_read_error(compressed.substr(0, compressed.size() - 1), "truncated");
    expect_read_error(compressed + ">b\nACGTACGTACGTACGT\n", "corrupt");
  }
}

TEST(ForeignFormats, AreNamedEvenWithUnknownCode) {
  for (const auto& [bytes, name] : std::vector<std::pair<std::string, std::string>>{
           {"LOCUS       DEMO  16 bp\nORIGIN\n  1 acgt\n//\n", "GenBank"},
           {"ID   X_HUMAN  Reviewed;\n", "UniProt or EMBL"},
           {"# STOCKHOLM 1.0\n", "Stockholm alignment"},
           {"CLUSTAL W (1.83) multiple sequence alignment\n", "Clustal alignment"},
           {" 2 8\nHuman     ACGT-CGT\nChimp     ACGTACGT\n", "PHYLIP"},
           {"\x43\x27\x41\x1A\0\0\0\0"s, ".2bit"},
           {compress_gzip("BAM\1\0\0\0\0"s), "BAM"},
           {"@HD\tVN:1.6\n", "SAM"},
           {"PK\3\4....arr_0.npy", ".npz"},
           {std::string(kSmallHmm), "HMMER profile"},
           {"Reads from run three\n>a\nACGT\n", "in:2: this FASTA header follows other text"},
           {"[0, 1, 2]", "JSON array"},
           {"AC\0\1\2"s, "binary file"}}) {
    expect_read_error(bytes, name, {.unknown_code = 14});
  }
  for (const auto& [bytes, message] : std::vector<std::pair<std::string, std::string>>{
           {"PK\3\4....start.npy", "vitgen.compile(numpy.load(path))"},
           {"\x80\4\x95", "Python pickle"},
           {"~o <VecSize> 39 <MFCC>", "HTK model"},
           {"HHsearch 1.5\n", "HH-suite"},
           {R"({"class": "HiddenMarkovModel", "start": {"class": "State"}})", "pomegranate"}}) {
    EXPECT_TRUE(throws_error_containing([&] { parse_model(bytes); }, message));
  }
}

TEST(Fasta, DropsGapsOnRequest) {
  expect_records(">a\n-A.C~\n--\n>b\nG-", {{"a", {0, 1}}, {"b", {2}}},
                 {.input = {.drops_gaps = true}});
  expect_records(">a\nA-C*--\n-\n>b\n", {{"a", {0, 1}}, {"b", {}}},
                 {.symbols = kProtein.symbols, .input = {.drops_gaps = true}});
  expect_read_error(">a\nAC-G", "alignment gap; to remove gaps, pass --drop-gaps");
}

TEST(Fasta, AdvisesUnknownOnlyWhereItIsTheRemedy) {
  expect_read_error(">a\nAC?GT", "--unknown missing");
  expect_read_error(">a\nMKELP", "the model reads DNA or RNA");
  expect_read_error(">a\nACGT 60", "remove the numbers");
  expect_read_error(">a\nACGTACGT", "most of this input", {.symbols = split_letters("123456")});
  expect_read_error(">a\n9 10 10 3", "--split characters",
                    {.symbols = split_letters("0123456789")});
}

TEST(Npy, ReadsIntegersAsTheFileOrTheOptionProves) {
  const auto create_rolls = [](std::string_view values) {
    return create_npy_file("|u1", "(3,)", values);
  };
  ReadOptions options{.symbols = split_letters("123456")};
  expect_read_error(
      create_rolls("\1\5\2"),
      "--integers value if they are the symbols themselves (1 to 6), or --integers index", options);
  expect_read_error(create_rolls("\0\6\2"s), "two readings", options);
  expect_records(create_rolls("\1\6\2"), {{"0", {0, 5, 1}}}, options);
  expect_records(create_rolls("\1\0\2"s), {{"0", {1, 0, 2}}}, options);
  options.input.integers = IntegerReading::value;
  expect_records(create_rolls("\1\5\2"), {{"0", {0, 4, 1}}}, options);
  expect_read_error(create_rolls("\1\0\2"s), "symbols are 1 to 6", options);
  options.input.integers = IntegerReading::index;
  expect_records(create_rolls("\1\5\2"), {{"0", {1, 5, 2}}}, options);
}

TEST(Npy, ReadsFeaturesWithMissingValues) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const std::string values = serialize_values<float>({1, kNan, 3, 4});
  expect_records(create_npy_file("<f4", "(4,)", values), {{"0", {1, kMissingValue, 3, 4}}},
                 {.symbols = {}, .feature_count = 1});
  const ReadOptions swapped{.symbols = {}, .feature_count = 2, .input = {.columns = {"2", "1"}}};
  expect_records(create_npy_file("<f4", "(2, 2)", values), {{"0", {kMissingValue, 1, 4, 3}}},
                 swapped);
  expect_records(create_npy_file("<f4", "(2, 2)", values, true), {{"0", {3, 1, 4, kMissingValue}}},
                 swapped);
  expect_read_error(create_npy_file("<f4", "(1, 4)", values), "T x 2 features",
                    {.symbols = {}, .feature_count = 2});
}

TEST(Gzip, ReportsProgressOfCompressedFile) {
  const std::string compressed = compress_gzip(std::string(10'000, 'A'));
  ByteSource source = ByteSource::open_memory("in", compressed, 8);
  EXPECT_EQ(source.get_progress_fraction(), 0);
  source.skip_line();
  EXPECT_EQ(source.get_progress_fraction(), 1);
}

TEST(Ess, IsDetectedByExtensionOrHeader) {
  expect_records("2 0 3 1 2\n3 1 0", {{"0", {1, 2, 3}}, {"1", {}}}, {.file_name = "in.ESS"});
  expect_records("1\r\n0 3\r\n1 2 3\r\n", {{"0", {1, 2, 3}}});
  expect_records("1\n0 1\n2\n", {{"0", {1}}, {"1", {0, 1}}, {"2", {2}}}, {.file_name = "in.txt"});
}

TEST(Ess, ReportsErrorCauses) {
  const ReadOptions ess_options{.file_name = "in.ess"};
  expect_read_error("1\n0 2\n1 4\n", "in.ess:3: sequence '0': unknown symbol '4' at position 2",
                    ess_options);
  expect_read_error("1\n0 999999999999\n1\n", "exceeds the file size", ess_options);
  expect_read_error(compress_gzip("1\n0 999999999999\n1\n"), "ends after 1 of its", ess_options);
  expect_read_error("2\n0 1\n1\n", "ends before an index", ess_options);
  expect_read_error("1\n0 1\n1 2\n", "unexpected data", ess_options);
  expect_read_error("-1\n", "expected the number of sequences", ess_options);
}

TEST(Npy, ReadsSymbolsOfAnyTypeAndByteOrder) {
  for (const std::string& bytes :
       {create_npy_file("|u1", "(3,)", "\3\0\1"s),
        create_npy_file("<i8", "(3, 1)", serialize_values<std::int64_t>({3, 0, 1})),
        create_npy_file(">i2", "(1L, 3L)", serialize_values<std::int16_t>({3, 0, 1}, true)),
        compress_gzip(create_npy_file("<f8", "(3,)", serialize_values<double>({3, 0, 1})))}) {
    expect_records(bytes, {{"0", {3, 0, 1}}});
  }
}

TEST(Npy, ReadsMultipleSequencesAsRowsOrArrays) {
  for (const std::string& bytes :
       {create_npy_file("|u1", "(2, 3)", "\0\1\2\3\3\1"s),
        create_npy_file("|u1", "(2, 3)", "\0\3\1\3\2\1"s, true),
        create_npy_file("|u1", "(3,)", "\0\1\2"s) + create_npy_file("|i1", "(3,)", "\3\3\1")}) {
    expect_records(bytes, {{"0", {0, 1, 2}}, {"1", {3, 3, 1}}});
  }
}

TEST(Npy, ReadsScoresInEitherOrder) {
  constexpr float kLogZero = -std::numeric_limits<float>::infinity();
  const Records expected{{"0", {-1, 2, -3, kLogZero, -5, -6}}};
  expect_records(create_npy_file("<f8", "(3, 2)", serialize_values(expected[0].values)), expected,
                 kScores);
  expect_records(
      create_npy_file(">f4", "(3, 2)", serialize_values<float>({-1, -3, -5, 2, kLogZero, -6}, true),
                      true),
      expected, kScores);
  expect_records(
      create_npy_file("<f4", "(2, 2, 2)", serialize_values<float>({0, 4, 2, 6, 1, 5, 3, 7}), true),
      {{"0", {0, 1, 2, 3}}, {"1", {4, 5, 6, 7}}}, kScores);
  expect_records(create_npy_file("<f8", "(0, 2)", ""), {{"0", {}}}, kScores);
}

TEST(Npy, AllowsExtraColumnsIfModelSelectsColumns) {
  const ReadOptions column_subset{.symbols = {}, .score_column = {1, 0, 1}};
  const Records expected{{"0", {0, 1, 3, 4}}};
  const std::string row_major_file = create_npy_file("|u1", "(2, 3)", "\0\1\2\3\4\5"s);
  expect_records(row_major_file, expected, column_subset);
  expect_records(create_npy_file("|u1", "(2, 3)", "\0\3\1\4\2\5"s, true), expected, column_subset);
  expect_read_error(row_major_file, "reads T x 1 ", {.symbols = {}, .score_column = {0}});
  expect_read_error(row_major_file, "reads T x 4 ", {.symbols = {}, .score_column = {3}});
  expect_read_error(compress_gzip(create_npy_file("<f8", "(1, 1000000000000)", "")),
                    "the array has shape", column_subset);
}

TEST(Npy, ReportsErrorCauses) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  expect_read_error(create_npy_file("<f4", "(2, 2)", serialize_values<float>({0, 0, kNan, 0})),
                    "[1, 0] is nan", kScores);
  expect_read_error(create_npy_file("|u1", "(2, 3)", "\0\0\0\0\0\0"s), "transpose it", kScores);
  expect_read_error(create_npy_file("<f4", "(1,)", serialize_values<float>({-0.5})),
                    "a model without emissions");
  expect_read_error(create_npy_file("|i1", "(2,)", "\0\xFF"s), "'-1' at position 2");
  expect_read_error(create_npy_file("<U3", "(1,)", "abcdefghijkl"), "dtype is '<U3'");
  expect_read_error(create_npy_file("<i8", "(1000000000000,)", ""), "exceeds the file size");
  expect_read_error(create_npy_file("<i8", "(4294967296, 4294967296)", ""),
                    "exceeds the file size");
  expect_read_error(compress_gzip(create_npy_file("<i8", "(1000000000000,)", "", true)),
                    "ends inside");
  expect_read_error(create_npy_file("<i8", "(1000000000000, 0)", ""), "the array has shape");
  expect_read_error(create_npy_file("<i8", "(1,)", "").substr(0, 30),
                    "invalid or truncated .npy header");
}

TEST(Translators, AllMatchScalarImplementation) {
  Random random(1);
  for (int iteration = 0; iteration < 2000; ++iteration) {
    LetterTable table;
    for (std::uint8_t& code : table)
      code = random.sample_bernoulli(0.1) ? kSkipLetter : random.sample_index(128);
    table['\n'] = kSkipLetter;
    table[random.sample_index(128)] = kUnknownLetter;
    std::string text(random.sample_index(300), ' ');
    for (char& c : text)
      c = static_cast<char>(random.sample_index(random.sample_bernoulli(0.005) ? 256 : 128));
    const std::size_t capacity = random.sample_index(300);
    const auto run_translator = [&](Translator translator) {
      std::vector<std::uint8_t> output(capacity);
      const TranslationProgress progress = translator(table, text, output);
      output.resize(progress.codes_written);
      return std::tuple(output, progress.bytes_read, progress.line_feed_count);
    };
    for (const Translator translator : get_supported_translators())
      ASSERT_EQ(run_translator(translator), run_translator(get_supported_translators().back()));
  }
}

TEST(SpillBuffer, ReadsBackAcrossMemoryAndFile) {
  Random random(2);
  for (const std::size_t memory_limit : {0, 100, 100'000, 10'000'000}) {
    SpillBuffer spill_buffer(memory_limit);
    spill_buffer.append(std::vector<std::byte>(500));
    spill_buffer.clear();
    std::vector<std::byte> expected_bytes;
    for (int iteration = 0; iteration < 30; ++iteration) {
      std::vector<std::byte> block(random.sample_index(iteration % 8 == 0 ? 100'000 : 90));
      for (std::byte& byte : block) byte = static_cast<std::byte>(random.sample_index(256));
      spill_buffer.append(block);
      expected_bytes.insert(expected_bytes.end(), block.begin(), block.end());
      const std::size_t offset = random.sample_index(expected_bytes.size() + 1);
      std::vector<std::byte> actual_bytes(expected_bytes.size() - offset);
      spill_buffer.read_at(offset, actual_bytes);
      ASSERT_TRUE(
          std::equal(actual_bytes.begin(), actual_bytes.end(), expected_bytes.begin() + offset));
    }
    EXPECT_EQ(spill_buffer.size(), expected_bytes.size());
  }
}

}  // namespace
}  // namespace vitgen::test
