#include <format>
#include <limits>
#include <string>

#include "tests/formats/record_assertions.hpp"
#include "tests/support/random.hpp"

namespace vitgen::test {
namespace {

constexpr double kMissing = kMissingValue;

ReadOptions create_feature_options(std::uint32_t count, InputOptions input = {}) {
  return {.symbols = {}, .feature_count = count, .input = std::move(input)};
}

ReadOptions create_casino_options(InputOptions input = {}) {
  return {.symbols = split_letters("123456"), .input = std::move(input)};
}

TEST(Table, ReadsWhatPandasRNumpyAndSpreadsheetsWrite) {
  for (const char* bytes : {
           "1.5,2\n-3,4.25\n5,6\n",
           "x,y\r\n1.5,2\r\n-3,4.25\r\n5,6",
           "\uFEFFx\ty\r1.5\t2\r-3\t4.25\r5\t6\r",
           ",x,y\n0,1.5,2.0\n1,-3.0,4.25\n2,5.0,6.0\n",
           ",0,1\n3,1.5,2.0\n7,-3.0,4.25\n8,5.0,6.0\n",
           "0,1\n1.5,2.0\n-3.0,4.25\n5.0,6.0\n",
           "0,1.5,2\n1,-3,4.25\n2,5,6\n",
           "date,x,y\n2020-01-01,1.5,2\n2020-01-02,-3,4.25\n2020-01-03,5,6\n",
           "\"\",\"x\",\"y\"\n\"1\",1.5,2\n\"2\",-3,4.25\n\"3\",5,6\n",
           "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" -3 4.25\n\"3\" 5 6\n",
           "# x y\n1.5e+00  2e0\n-3e0 4.25e0 \n +5 6\n",
           "x;y\n1,5;2\n-3;4,25\n5;6\n",
           "sep=;\nx;y\n1,5;2\n-3;4,25\n5;6\n",
           "x,y\n\"1,5\",2\n-3,\"4,25\"\n5,6\n",
           "Sensor report,\n,\nx,y\n1.5,2\n\n-3,4.25\n  \n5,6\n,\n,\n",
           "Sensor report, May\n\nx;y\n1.5;2\n-3;4.25\n5;6\n",
           "x, y,\n1.5, 2,\n-3, 4.25,\n5, 6,\n",
           "x,y\r\r\n1.5,2\r\r\n-3,4.25\r\r\n5,6\r\r\n",
           "note,x,y\n\"a, \"\"b\"\"\",1.5,2\n\"two\nlines\",-3,4.25\n,,\nc,5,\"6\"",
       }) {
    expect_records(bytes, {{"0", {1.5, 2, -3, 4.25, 5, 6}}}, create_feature_options(2));
  }
  for (const char* bytes :
       {"1.5\n2\n", "x\n1,5\n2,0\n", "1,5\n2\n", "Sensor report\n\nx\n1.5\n2\n\n", "0\n1.5\n2.0\n"})
    expect_records(bytes, {{"0", {1.5, 2}}}, create_feature_options(1));
}

TEST(Table, SelectsColumnsByNameOrNumber) {
  const std::string bytes = "id,Y,x\na,1,2\na,3,4\nb b,5,6\na,7,8\n";
  expect_records(bytes, {{"0", {2, 1, 4, 3, 6, 5, 8, 7}}},
                 {.symbols = {}, .feature_count = 2, .column_names = {"x", "y"}});
  expect_records(bytes, {{"a", {2, 4}}, {"b b", {6}}, {"a", {8}}},
                 create_feature_options(1, {.columns = {"3"}, .group_by = "id"}));
  expect_records(bytes, {{"a", {1, 2, 3, 4}}, {"b b", {5, 6}}, {"a", {7, 8}}},
                 create_feature_options(2, {.group_by = "1"}));
  expect_read_error(bytes, "--group-by", create_feature_options(2));
  expect_read_error(bytes, "no column 'z'; the table's columns are 'id', 'Y', 'x'",
                    create_feature_options(1, {.columns = {"z"}}));
  expect_read_error(bytes, "the model's feature 'z'",
                    {.symbols = {}, .feature_count = 2, .column_names = {"x", "z"}});
  expect_read_error("x,x\n1,2\n", "two columns are named 'x'",
                    create_feature_options(1, {.columns = {"x"}}));
  expect_read_error("id,x\na,1\n,2\n", "in:3: --group-by: column 'id' is empty",
                    create_feature_options(1, {.group_by = "id"}));
}

TEST(Table, ReadsMissingFeaturesAsNan) {
  expect_records("x,y\n1,NA\nnan,#N/A\n", {{"0", {1, kMissing, kMissing, kMissing}}},
                 create_feature_options(2));
  expect_records("x,y\n1,\n,\n3,4\n", {{"0", {1, kMissing, kMissing, kMissing, 3, 4}}},
                 create_feature_options(2));
  expect_records("x\n1\n\"\"\n2\n\"\"\n", {{"0", {1, kMissing, 2, kMissing}}},
                 create_feature_options(1));
  expect_records("x\n1,7\n2,8\n3,9\n", {{"0", {7, 8, 9}}}, create_feature_options(1));
  expect_records("x,y\nTrue,FALSE\n1e-400,1\n", {{"0", {1, 0, 0, 1}}}, create_feature_options(2));
}

TEST(Table, NamesBothReadingsOfAnAmbiguousFile) {
  const std::string bytes = "x,y\n1,2\n,\n3,4\n";
  expect_read_error(bytes, "in:3: sequence '0': the row has only empty cells",
                    create_feature_options(2));
  expect_records(bytes, {{"0", {1, 2, 3, 4}}},
                 create_feature_options(2, {.empty_rows = EmptyRows::skip}));
  expect_records(bytes, {{"0", {1, 2, kMissing, kMissing, 3, 4}}},
                 create_feature_options(2, {.empty_rows = EmptyRows::missing}));
  expect_read_error("0\n3\n5\n", "--header yes",
                    {.symbols = {}, .file_name = "counts.csv", .feature_count = 1});
  expect_read_error("0,1\n3,4\n5,6\n", "--header yes", create_feature_options(2));
  expect_records("0,1\n3,4\n", {{"0", {3, 4}}}, create_feature_options(2, {.has_header = true}));
  expect_records("0,1\n3,4\n", {{"0", {0, 1, 3, 4}}},
                 create_feature_options(2, {.has_header = false}));
  expect_read_error("x\ty\n1,234\t5\n", "decimal mark or a thousands separator",
                    create_feature_options(2));
  expect_read_error("7,5\n3,25\n", "--decimal comma", create_feature_options(1));
  expect_records("7,5\n3,25\n", {{"0", {7.5, 3.25}}},
                 create_feature_options(1, {.decimal_mark = ','}));
  std::string counted_rows;
  for (int index = 0; index < 10; ++index) counted_rows += std::format("{},0.5\n", index);
  expect_read_error(counted_rows, "--index-column", create_feature_options(2));
}

TEST(Table, ReportsErrorCauses) {
  const ReadOptions options = create_feature_options(2);
  expect_read_error("x,y\n1,2\n3,#DIV/0!\n", "in:3: sequence '0': column 'y' has '#DIV/0!'",
                    options);
  expect_read_error("x,y\n1,2\n3\n4,5\n6,7\n", "in:3: the row that starts with '3' has 1 cell",
                    options);
  expect_read_error("x,y\n1,2\n3,4,5\n4,5\n6,7\n", "has 3 cells", options);
  expect_read_error("x,y\n1,inf\n", "must be finite", options);
  expect_read_error("x,y\n1.5,\"1,234.5\"\n", "thousands separator", options);
  expect_read_error("x,y\n1,2\n3,4\n\"5,6\n", "in:4: a quoted cell has no closing quote", options);
  expect_read_error("x,y\n1,2\n3,4\n\"5\"6,7\n", "in:4: invalid quoting", options);
  expect_read_error("x,y\n1,2\nx,y\n3,4\n", "the header is repeated", options);
  expect_read_error("day,x,y\nMon,1,2\nTue,3,4\nTotal,4,6\n", "in:4: the last row is a total",
                    options);
  expect_read_error("x\n1\n", "the model reads 2 columns of features", options);
}

TEST(Table, ReadsScores) {
  const ReadOptions scores{.symbols = {}, .score_column = {0, 1}, .column_names = {"dry", "wet"}};
  expect_records("a,b\n-1,-Inf\n", {{"0", {-1, -std::numeric_limits<double>::infinity()}}}, scores);
  expect_records("wet,dry\n-1,-2\n", {{"0", {-2, -1}}}, scores);
  expect_read_error("-1,-2\n-3,\n", "log-likelihoods cannot be missing", scores);
}

TEST(Table, ReadsSymbolsWhereTheFileProvesATable) {
  for (const char* bytes :
       {"roll\n1\n2\n6\n", ",roll\n0,1\n1,2\n2,6\n", ",0\n0,1.0\n1,2.0\n2,6.0\n",
        "\"\";\"x\"\n\"1\";1\n\"2\";2\n\"3\";6\n", "0,1\n1,2\n2,6\n",
        "My rolls\n\ndate,roll\n1 May,1\n2 May,2\n\n3 May,6\n"}) {
    expect_records(bytes, {{"0", {0, 1, 5}}}, create_casino_options());
  }
  expect_records("roll,remark,turn\n6,,1.0\n2,late,2.0\n2,late,3.0\n", {{"0", {5, 1, 1}}},
                 {.symbols = split_letters("123456"), .input = {.columns = {"roll"}}});
  expect_records("sky,remark,day\nup,,1.0\nup,late,2.0\ndown,late,3.0\n", {{"0", {0, 0, 1}}},
                 {.symbols = {"up", "down"}});
  expect_read_error("name,rolls\na,31524\nb,66666\n", "if each row is a sequence",
                    create_casino_options());
  expect_records("base\nA\nc\nT\n", {{"0", {0, 1, 3}}});
  expect_records("\"\",\"x\"\n\"1\",\"A\"\n\"2\",\"T\"\n", {{"0", {0, 3}}});
  expect_records("game,roll\n1,1\n1,2\n2,6\n", {{"1", {0, 1}}, {"2", {5}}},
                 create_casino_options({.group_by = "game"}));
  expect_read_error("game,roll\n1,1\n1,2\n2,6\n", "select with --columns", create_casino_options());
  expect_read_error("roll\n1\n16\n2\n3\n", "in:3: sequence '0': unknown symbol '16'",
                    create_casino_options());
  expect_read_error("roll\n1\n\n6\n", "--unknown missing", create_casino_options());
  expect_records("roll\n1\n\nNA\n6\n\n", {{"0", {0, 6, 6, 5}}},
                 {.symbols = split_letters("123456"), .unknown_code = 6});
}

TEST(Table, ReadsAColumnOfWords) {
  ReadOptions options{.symbols = {"walk", "very cold"}, .format = InputFormat::table};
  for (const char* bytes : {"weather\nwalk\nvery cold\n", "walk\n\"very cold\"\n",
                            "day,weather\n1,walk\n2,very cold\n"})
    expect_records(bytes, {{"0", {0, 1}}}, options);
  expect_read_error("Walk\nwalk\nwalk\n", "may be a header or data", options);
  options.unknown_code = 2;
  expect_read_error("run\nwalk\nwalk\n", "may be a header or data", options);
}

TEST(Table, RoundTripsRandomValuesAcrossBuffers) {
  Random random(1);
  for (const std::uint32_t column_count : {3, 30'000}) {
    std::string bytes;
    Records expected{{"0", {}}};
    for (std::uint32_t index = 0; index < 60'000; ++index) {
      const double value =
          expected[0].values.emplace_back((random.sample_index(1'000'000) / 7.0) - 1000);
      bytes +=
          random.sample_bernoulli(0.1) ? std::format("\"{}\" ", value) : std::format("{}", value);
      bytes += (index + 1) % column_count == 0 ? "\r\n" : ",";
    }
    ReadOptions options = create_feature_options(column_count);
    options.capacity = 2;
    EXPECT_TRUE(read_records(bytes, options) == expected) << column_count;
  }
}

TEST(Table, RoundsShortDecimalsCorrectly) {
  Random random(2);
  std::string bytes;
  Records expected{{"0", {}}};
  for (int index = 0; index < 2000; ++index) {
    const std::string cell =
        std::format("{:.{}f}", (random.sample_index(1'000'000) / 7.0) - 70'000, index % 12);
    expected[0].values.push_back(std::stod(cell));
    bytes += cell + '\n';
  }
  EXPECT_TRUE(read_records(bytes, create_feature_options(1)) == expected);
}

TEST(Table, ResolvesFeatureColumnsWithoutAModel) {
  const Alphabet alphabet(std::span<const std::string_view>{});
  const auto resolve_columns = [&](const std::string& bytes) {
    ByteSource source = ByteSource::open_memory("in", bytes);
    Encoding encoding = Encoding::create_for_features(alphabet, 0);
    resolve_feature_columns(source, encoding);
    EXPECT_EQ(source.get_offset(), 0);
    return std::pair(encoding.column_count, encoding.column_names);
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(resolve_columns(",x,y\n0,1.5,2\n1,3,4\n"), std::pair(2U, Names{"x", "y"}));
  EXPECT_EQ(resolve_columns(create_npy_file("|u1", "(1, 3)", "abc")), std::pair(3U, Names{}));
}

}  // namespace
}  // namespace vitgen::test
