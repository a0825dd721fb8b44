// BED formatting for vitgen.spark. `codes` are a path's packed steps, or None to label gaps too.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "generator/reports/track_options.hpp"
#include "python/src/bindings.hpp"
#include "python/src/numpy.hpp"
#include "python/src/sequence_views.hpp"

namespace vitgen::python {
namespace {

using Bytes = NumpyVector<std::uint8_t>;

std::optional<std::uint8_t> find_omitted_code(const DecoderBinding& binding, nb::handle codes) {
  return codes.is_none() ? std::nullopt : find_gap_code(binding.decoder.alphabet());
}

const State* get_states(const NumpyVector<std::int32_t>& path) {
  return reinterpret_cast<const State*>(path.get_span().data());
}

nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

nb::bytes format_bed_rows(const DecoderBinding& binding, const std::vector<std::string>& names,
                          nb::handle paths, nb::handle offsets, nb::handle codes) {
  const auto formatter = make_bed_formatter(binding.decoder.names());
  const NumpyVector<std::int32_t> states(paths);
  const NumpyVector<std::int64_t> path_offsets(offsets);
  const std::optional<std::uint8_t> gap_code = find_omitted_code(binding, codes);
  const Bytes steps = gap_code ? Bytes(codes) : Bytes(std::size_t{0});
  TextBuffer out;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t offset = path_offsets.get_span()[i];
    const std::size_t length = path_offsets.get_span()[i + 1] - offset;
    if (length == 0 || get_states(states)[offset] == kNoState) continue;
    GapFinder gap_finder(gap_code.value_or(0));
    if (gap_code) gap_finder.scan_block(steps.get_span().subspan(offset, length));
    const std::string_view name = names[i];
    const TableCells name_cell({&name, 1}, "", "", true);
    const RecordInfo record{.name = name_cell[0], .gaps = gap_finder.get_gaps()};
    PendingRuns runs;
    formatter->write_segment(record, {get_states(states) + offset, length}, runs, out);
    formatter->write_record_end(record, {}, runs, out);
  }
  return to_bytes(out.get_view());
}

/// Returns the size of the first two fields of the BED row `row`, with their tabs.
std::size_t get_row_prefix_size(std::string_view row) {
  return row.find('\t', row.find('\t') + 1) + 1;
}

/// Returns three texts: the last two fields of a row that an earlier chunk started, the complete
/// rows, and the first two fields of a row that a later chunk ends. `location` is the chunk's
/// offset, the preceding state and whether the chunk ends its sequence. `context` is the
/// `gap_context_length` codes, or all if there are fewer, before and after the chunk.
nb::tuple format_bed_chunk(const DecoderBinding& binding, const std::string& name, nb::handle path,
                           nb::handle codes, std::tuple<std::uint64_t, std::int32_t, bool> location,
                           const std::tuple<nb::bytes, nb::bytes>& context) {
  const auto [position, previous_index, is_last] = location;
  const auto previous_state = static_cast<State>(previous_index);
  const auto view_codes = [](const nb::bytes& bytes) {
    return std::span(static_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  };
  const auto& [preceding_codes, following_codes] = context;
  const std::optional<std::uint8_t> gap_code = find_omitted_code(binding, codes);
  GapFinder gap_finder(gap_code.value_or(0), position - preceding_codes.size());
  if (gap_code) {
    gap_finder.scan_block(view_codes(preceding_codes));
    gap_finder.scan_block(Bytes(codes).get_span());
    gap_finder.scan_block(view_codes(following_codes));
  }
  const std::string_view name_view = name;
  const TableCells name_cell({&name_view, 1}, "", "", true);
  const RecordInfo record{.name = name_cell[0], .gaps = gap_finder.get_gaps()};

  // The preceding step stands for the row that is open, and the open row at the end is closed.
  // The fields that this makes incorrect are then removed.
  const auto formatter = make_bed_formatter(binding.decoder.names());
  const NumpyVector<std::int32_t> states(path);
  const std::size_t length = states.get_span().size();
  PendingRuns runs;
  TextBuffer out;
  if (position > 0) formatter->write_segment(record, {&previous_state, 1, position - 1}, runs, out);
  const bool continues_row = runs.last_run.size() > 0;
  formatter->write_segment(record, {get_states(states), length, position}, runs, out);
  const bool leaves_row_open = !is_last && runs.last_run.end == position + length;
  const std::size_t last_row_offset = out.get_view().size();
  formatter->write_record_end(record, {}, runs, out);

  std::string_view rows = out.get_view();
  std::string_view row_start;
  std::string_view row_end;
  if (leaves_row_open) {
    const std::string_view last_row = rows.substr(last_row_offset);
    rows = rows.substr(0, last_row_offset);
    if (!continues_row || !rows.empty())
      row_start = last_row.substr(0, get_row_prefix_size(last_row));
  }
  if (continues_row && !rows.empty()) {
    row_end = rows.substr(0, rows.find('\n') + 1).substr(get_row_prefix_size(rows));
    rows.remove_prefix(rows.find('\n') + 1);
  }
  return nb::make_tuple(to_bytes(row_end), to_bytes(rows), to_bytes(row_start));
}

}  // namespace

void bind_bed(nb::class_<DecoderBinding>& decoder) {
  decoder
      .def_prop_ro("gap_context_length",
                   [](const DecoderBinding& binding) {
                     return find_gap_code(binding.decoder.alphabet()) ? kMinGapLength : 0;
                   })
      .def("format_bed_rows", &format_bed_rows, nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("format_bed_chunk", &format_bed_chunk, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg());
}

}  // namespace vitgen::python
