#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "generator/bench/results.hpp"
#include "runtime/support/text.hpp"

namespace vitgen::bench {
namespace {

// Panel size and the bounds of the plot area inside a panel, in pixels.
constexpr int kPanelWidth = 440;
constexpr int kPanelHeight = 320;
constexpr int kPlotLeft = 70;
constexpr int kPlotRight = 420;
constexpr int kPlotTop = 35;
constexpr int kPlotBottom = 270;
constexpr int kPanelColumnCount = 2;
constexpr int kLegendColumnCount = 6;
constexpr int kLegendRowHeight = 24;

/// The Okabe-Ito palette, which most colour-blind readers can distinguish.
constexpr std::array kColours{"#e69f00", "#d55e00", "#cc79a7", "#56b4e9",
                              "#0072b2", "#009e73", "#000000"};

struct Point {
  double state_count;
  /// log10 of the time in milliseconds.
  double decade;
  auto operator<=>(const Point&) const = default;
};
using Curve = std::vector<Point>;

/// Escapes markup, and replaces control characters and invalid UTF-8, which XML cannot represent.
std::string escape_xml(std::string_view content) {
  std::string result;
  for (const char c : is_utf8(content) ? std::string(content) : quote_text(content)) {
    if (c == '<' || c == '>' || c == '&') {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

std::string draw_text(double x, double y, std::string_view anchor, std::string_view content) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                     escape_xml(content));
}

std::string draw_line(double x1, double y1, double x2, double y2, std::string_view colour) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}'/>\n", x1, y1, x2, y2,
                     colour);
}

const char* get_colour(std::size_t engine_index) {
  return kColours.at(engine_index % kColours.size());
}

std::vector<Curve> create_curves(const Results& results, std::size_t input_index,
                                 const std::function<double(const Timing&)>& get_seconds) {
  std::vector<Curve> curves(results.engines.size());
  for (const BenchmarkCase& benchmark_case : results.cases) {
    for (std::size_t engine_index = 0;
         benchmark_case.input_index == input_index && engine_index < curves.size();
         ++engine_index) {
      const double elapsed_seconds = get_seconds(benchmark_case.timings[engine_index]);
      if (elapsed_seconds > 0)
        curves[engine_index].push_back(
            {1.0 * benchmark_case.state_count, std::log10(elapsed_seconds * 1e3)});
    }
  }
  for (Curve& curve : curves) std::ranges::sort(curve);
  return curves;
}

/// Unlike the paper's, the time axis is logarithmic: the engines differ by orders of magnitude.
std::string draw_panel(const std::string& title, const std::vector<Curve>& curves) {
  double max_state_count = 4;
  double min_decade = 0;
  double max_decade = 1;
  for (const Curve& curve : curves) {
    for (const Point& point : curve) {
      max_state_count = std::max(max_state_count, point.state_count);
      min_decade = std::min(min_decade, std::floor(point.decade));
      max_decade = std::max(max_decade, std::ceil(point.decade));
    }
  }
  double tick_spacing = std::pow(10, std::floor(std::log10(max_state_count)));
  if (max_state_count < 3 * tick_spacing) tick_spacing /= 2;
  const int tick_count = static_cast<int>(std::ceil(max_state_count / tick_spacing));
  const auto get_x_coordinate = [&](double state_count) {
    return std::lerp(kPlotLeft, kPlotRight, state_count / tick_spacing / tick_count);
  };
  const auto get_y_coordinate = [&](double decade) {
    return std::lerp(kPlotBottom, kPlotTop, (decade - min_decade) / (max_decade - min_decade));
  };

  std::string svg =
      draw_text(get_x_coordinate(tick_spacing * tick_count / 2), kPlotTop - 14, "middle", title) +
      draw_text(get_x_coordinate(tick_spacing * tick_count / 2), kPlotBottom + 36, "middle",
                "States") +
      draw_text(kPlotLeft - 8, kPlotTop - 14, "end", "ms");
  for (int decade = static_cast<int>(min_decade); decade <= max_decade; ++decade) {
    svg += draw_line(kPlotLeft, get_y_coordinate(decade), kPlotRight, get_y_coordinate(decade),
                     "#ddd") +
           draw_text(kPlotLeft - 8, get_y_coordinate(decade) + 4, "end",
                     fmt::format("{:g}", std::pow(10, decade)));
  }
  for (int i = 0; i <= tick_count; ++i) {
    svg += draw_line(get_x_coordinate(i * tick_spacing), kPlotBottom,
                     get_x_coordinate(i * tick_spacing), kPlotBottom + 4, "#444") +
           draw_text(get_x_coordinate(i * tick_spacing), kPlotBottom + 18, "middle",
                     fmt::format("{:g}", i * tick_spacing));
  }
  for (std::size_t engine_index = 0; engine_index < curves.size(); ++engine_index) {
    std::string points;
    for (const auto& [state_count, decade] : curves[engine_index]) {
      points +=
          fmt::format("{:.1f},{:.1f} ", get_x_coordinate(state_count), get_y_coordinate(decade));
      svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5' fill='{}'/>",
                         get_x_coordinate(state_count), get_y_coordinate(decade),
                         get_colour(engine_index));
    }
    svg += fmt::format("<polyline points='{}' fill='none' stroke='{}'/>\n", points,
                       get_colour(engine_index));
  }
  return svg;
}

std::string draw_legend(const std::vector<std::string>& engines) {
  std::string svg;
  for (std::size_t engine_index = 0; engine_index < engines.size(); ++engine_index) {
    const auto x = static_cast<int>(kPlotLeft + engine_index % kLegendColumnCount * 135);
    const auto y = static_cast<int>((engine_index / kLegendColumnCount + 1) * kLegendRowHeight);
    svg += fmt::format("<rect x='{}' y='{}' width='12' height='12' fill='{}'/>", x, y - 11,
                       get_colour(engine_index)) +
           draw_text(x + 18, y, "start", engines[engine_index]);
  }
  return svg;
}

}  // namespace

std::string format_svg(const Results& results) {
  std::vector<std::string> panels;
  panels.reserve(results.inputs.size() + 1);
  for (std::size_t input_index = 0; input_index < results.inputs.size(); ++input_index) {
    panels.push_back(draw_panel(results.inputs[input_index],
                                create_curves(results, input_index, &Timing::cold_start_seconds)));
  }
  panels.push_back(draw_panel(
      "Preparation alone", create_curves(results, 0, [](const Timing& timing) {
        return timing.planning_seconds + timing.specialising_seconds + timing.compiling_seconds;
      })));

  const std::size_t legend_height =
      (results.engines.size() + kLegendColumnCount - 1) / kLegendColumnCount * kLegendRowHeight +
      10;
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='13'>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n{2}",
      kPanelColumnCount * kPanelWidth,
      legend_height + (panels.size() + kPanelColumnCount - 1) / kPanelColumnCount * kPanelHeight,
      draw_legend(results.engines));
  for (std::size_t i = 0; i < panels.size(); ++i) {
    svg += fmt::format("<g transform='translate({} {})'>\n{}</g>\n",
                       i % kPanelColumnCount * kPanelWidth,
                       legend_height + i / kPanelColumnCount * kPanelHeight, panels[i]);
  }
  return svg + "</svg>\n";
}

}  // namespace vitgen::bench
