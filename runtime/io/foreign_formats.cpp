#include "runtime/io/foreign_formats.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "runtime/io/file_name.hpp"
#include "runtime/support/text.hpp"

namespace vitgen {
namespace {

using namespace std::string_view_literals;

enum class Content : std::uint8_t {
  sequences,
  alignment,
  table,
  model,
  python_object,
  numpy_archive,
  archive,
  other
};

struct Signature {
  /// The file starts with `prefix`, and its first kInspectedBytes contain `fragment`.
  std::string_view prefix;
  std::string_view fragment;
  Content content;
  std::string_view description;
};

constexpr std::size_t kInspectedBytes = 1024;

constexpr auto kSignatures = std::to_array<Signature>({
    {"LOCUS  ", "", Content::sequences, "a GenBank file"},
    {"ID   ", "", Content::sequences, "a UniProt or EMBL file"},
    {"\x43\x27\x41\x1A", "", Content::sequences, "a .2bit file"},
    {"\x1A\x41\x27\x43", "", Content::sequences, "a .2bit file"},
    {"BAM\1", "", Content::sequences, "a BAM file"},
    {"CRAM\2", "", Content::sequences, "a CRAM file"},
    {"CRAM\3", "", Content::sequences, "a CRAM file"},
    {"@HD\tVN:", "", Content::sequences, "a SAM file"},
    {"@HD\tSO:", "", Content::sequences, "a SAM file"},
    {"@SQ\tSN:", "", Content::sequences, "a SAM file"},
    {"NCBI.sra", "", Content::sequences, "an SRA archive"},
    {"ABIF\0"sv, "", Content::sequences, "an ABI trace"},
    {"HEADER    ", "", Content::sequences, "a PDB structure"},
    {">P1;", "", Content::sequences, "a PIR file"},
    {">DL;", "", Content::sequences, "a PIR file"},
    {"# STOCKHOLM", "", Content::alignment, "a Stockholm alignment"},
    {"CLUSTAL", "alignment", Content::alignment, "a Clustal alignment"},
    {"CLUSTAL ", "", Content::alignment, "a Clustal alignment"},
    {"MUSCLE (", "", Content::alignment, "a Clustal alignment"},
    {"#NEXUS", "", Content::alignment, "a NEXUS alignment"},
    {"#nexus", "", Content::alignment, "a NEXUS alignment"},
    {"#MEGA", "", Content::alignment, "a MEGA alignment"},
    {"#mega", "", Content::alignment, "a MEGA alignment"},
    {"##maf", "", Content::alignment, "a MAF alignment"},
    {"PileUp", "MSF:", Content::alignment, "an MSF alignment"},
    {"!!", "_MULTIPLE_ALIGNMENT", Content::alignment, "an MSF alignment"},
    {"##fileformat=VCF", "", Content::table, "a VCF file"},
    {"BCF\2", "", Content::table, "a BCF file"},
    {"##gff-version", "", Content::other, "a GFF annotation"},
    {"\x26\xFC\x8F\x88", "", Content::table, "a bigWig file"},
    {"PAR1\x15", "", Content::table, "a Parquet file"},
    {"ARROW1", "", Content::table, "an Arrow or Feather file"},
    {"\x89HDF\r\n", "", Content::table, "an HDF5 file"},
    {"MATLAB ", "MAT-file", Content::table, "a MATLAB file"},
    {"SQLite format 3", "", Content::table, "an SQLite database"},
    {"\xD0\xCF\x11\xE0", "", Content::table, "an Excel .xls workbook"},
    {"X\n\0\0\0"sv, "", Content::table, "an R .rds file"},
    {"RDX", "\nX\n\0\0\0"sv, Content::table, "an R .RData file"},
    {"PK\3\4", ".npy", Content::numpy_archive, "a NumPy .npz archive"},
    {"PK\3\4", "data.pkl", Content::python_object, "a PyTorch file"},
    {"PK\3\4", ".xml", Content::table, "an .xlsx workbook or another Office file"},
    {"PK\3\4", "opendocument", Content::table, "an OpenDocument spreadsheet"},
    {"PK\3\4", "", Content::archive, "a zip archive"},
    {"", "\0ustar"sv, Content::archive, "a tar archive"},
    {"7z\xBC\xAF", "", Content::archive, "a 7z archive"},
    {"Rar!\x1A", "", Content::archive, "a RAR archive"},
    {"\x04\x22\x4D\x18", "", Content::archive, "an LZ4 file"},
    {"\x80\2", "", Content::python_object, "a Python pickle"},
    {"\x80\3", "", Content::python_object, "a Python pickle"},
    {"\x80\4", "", Content::python_object, "a Python pickle"},
    {"\x80\5", "", Content::python_object, "a Python pickle"},
    {"~o", "<", Content::model, "an HTK model"},
    {"~h \"", "", Content::model, "an HTK model"},
    {"<BeginHMM>", "", Content::model, "an HTK model"},
    {"<BEGINHMM>", "", Content::model, "an HTK model"},
    {"<TransitionModel>", "", Content::model, "a Kaldi model"},
    {"\0B<"sv, "", Content::model, "a Kaldi model"},
    {"\xD6\xFD\xB2\x7E", "", Content::model, "an OpenFst transducer"},
    {"HHsearch 1", "", Content::model, "an HH-suite profile"},
    {"INFERNAL1", "", Content::model, "an Infernal covariance model"},
    {"MEME version", "", Content::model, "a MEME motif file"},
    {"#STOCHHMM", "", Content::model, "a StochHMM model"},
    {"zoeHMM ", "", Content::model, "a SNAP gene model"},
    {"Hmm v1.", "", Content::model, "a Jahmm model"},
    {"M=", "N=", Content::model, "a UMDHMM model"},
    {"<?xml", "<HMM", Content::model, "a GHMM model"},
    {"{", R"("class" : "State")", Content::model, "a pomegranate model"},
    {"{", R"("class": "State")", Content::model, "a pomegranate model"},
    {"<?xml", "", Content::other, "an XML document"},
    {"<!DOCTYPE html", "", Content::other, "a web page, perhaps from a failed download"},
    {"<!doctype html", "", Content::other, "a web page, perhaps from a failed download"},
    {"<html", "<head", Content::other, "a web page, perhaps from a failed download"},
    {"version https://git-lfs", "", Content::other,
     "a Git LFS pointer, which git lfs pull replaces with the file"},
    {"{\\rtf", "", Content::other, "an RTF document"},
    {"%PDF-", "", Content::other, "a PDF document"},
    {"\x89PNG", "", Content::other, "a PNG image"},
    {"RIFF", "WAVEfmt ", Content::other, "a WAV recording"},
});

std::string_view get_sequence_remedy(Content content) {
  switch (content) {
    case Content::sequences:
      return "convert it to FASTA";
    case Content::alignment:
      return "convert it to FASTA, and pass --drop-gaps if that has gaps";
    case Content::table:
    case Content::python_object:
      return "save the data as CSV or .npy";
    case Content::numpy_archive:
      return "save each array with numpy.save, or unzip it, and pass the .npy files";
    case Content::archive:
      return "extract it, and pass the files";
    default:
      return "expected FASTA, FASTQ, text, a table, .ess or .npy";
  }
}

std::string_view get_model_remedy(Content content) {
  switch (content) {
    case Content::sequences:
    case Content::alignment:
      return "pass the model first, then the input";
    case Content::numpy_archive:
      return "load it in Python, with vitgen.compile(numpy.load(path))";
    case Content::python_object:
      return "load it in Python, and pass an hmmlearn model or its arrays to vitgen.compile";
    case Content::archive:
      return "extract it, and pass the model's file";
    default:
      return "vitgen does not read that format; write the model as vitgen's JSON";
  }
}

std::string_view get_remedy(ExpectedContent expected_content, Content content) {
  if (expected_content == ExpectedContent::sequences) return get_sequence_remedy(content);
  if (expected_content == ExpectedContent::model) return get_model_remedy(content);
  return content == Content::alignment ? "build a profile from it with hmmbuild"
                                       : "expected HMMER 3 profiles in a .hmm file";
}

/// Whether `text` starts as PHYLIP does: two counts, then a line with a name and letters.
bool has_phylip_header(std::string_view text) {
  const std::string_view counts = text.substr(0, find_line_end(text));
  text.remove_prefix(std::min(text.find_first_not_of("\r\n", counts.size()), text.size()));
  const std::string_view line = text.substr(0, find_line_end(text));
  const std::size_t second_count = counts.find(' ', counts.find_first_not_of(' '));
  constexpr std::size_t kNameWidth = 10;
  constexpr std::string_view kResidues = "ABCDEFGHIJKLMNOPQRSTUVWXYZacgtn-.?* ";
  return counts.find_first_not_of("0123456789 ") == std::string_view::npos &&
         counts.find_first_not_of(' ', second_count) != std::string_view::npos &&
         line.size() > kNameWidth && !is_digit(line[0]) && line.back() != ' ' &&
         line.find_first_not_of(kResidues,
                                std::max(kNameWidth, std::min(line.find(' '), line.size() - 1))) ==
             std::string_view::npos;
}

}  // namespace

void reject_foreign_format(ByteSource& source, ExpectedContent expected_content) {
  const std::string_view text = source.peek_bytes(kInspectedBytes).substr(0, kInspectedBytes);
  const auto throw_error = [&](Content content, std::string_view description) {
    const std::string_view remedy = get_remedy(expected_content, content);
    source.throw_error_at_line(0,
                               "this is " + std::string(description) + "; " + std::string(remedy));
  };
  for (const Signature& signature : kSignatures) {
    if (text.starts_with(signature.prefix) &&
        text.find(signature.fragment) != std::string_view::npos)
      throw_error(signature.content, signature.description);
  }
  if (has_phylip_header(text)) throw_error(Content::alignment, "a PHYLIP alignment");
  const std::string extension = get_file_extension(source.get_name());
  if (extension == ".h3m" || extension == ".h3f" || extension == ".h3p" || extension == ".h3i")
    source.throw_error_at_line(0, "this is a binary file of hmmpress; pass the .hmm text file");
}

}  // namespace vitgen
