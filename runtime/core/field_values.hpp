// The spellings of numbers and of missing data that text and tables share.
#pragma once

#include <optional>
#include <string_view>

namespace vitgen {

/// Whether `field` is empty or is a usual marker of missing data, such as `NA`, `N/A` or `nan`.
bool is_missing_marker(std::string_view field);

/// Parses a decimal number, `inf`, or `true` or `false` in any case as 1 or 0. It rejects `nan`.
/// `decimal_mark` is `.` or `,`.
std::optional<double> parse_real(std::string_view field, char decimal_mark = '.');

/// Removes white space from both ends of `text`.
std::string_view trim_white_space(std::string_view text);

bool equals_ignoring_case(std::string_view left, std::string_view right);

}  // namespace vitgen
