"""Draws the README's chart: python -m benchmarks.chart OUT.svg FIGURES.json..."""

import json
import sys
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

# Maps the name of each charted measurement to its label.
CHART_LABELS = {
    "24 models on covid-19, run time": "The paper's 24 models on real proteins",
    "24 models on covid-19, auto, cold": "The same from an empty cache",
    "Paths, dense, 256 states": "Batches with paths, 256 states",
    "Paths, dense, 16 states": "Batches with paths, 16 states",
    "Paths, dense, 2 states": "Batches with paths, 2 states",
    "100,000,000 symbols, FASTA to BED, cpg8": "100 million bases to BED, CpG islands",
    "100,000,000 symbols, FASTA to BED, casino": "100 million rolls to BED, casino",
}


def draw_chart(output: Path, sources: list[Path]) -> None:
    suites = [suite for source in sources for suite in json.loads(source.read_text()).values()]
    by_name = {measurement["work"]: measurement for suite in suites for measurement in suite}
    measurements = [by_name[name] for name in CHART_LABELS]
    ratios = [measurement["value"] for measurement in measurements]

    # Write text as SVG text rather than paths, and make the output deterministic.
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "vitgen"})
    figure = Figure(figsize=(8.5, 3), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(CHART_LABELS.values()), ratios, color="#0072b2")
    axes.bar_label(bars, [f"{f['value']:.0f}{f['unit']}" for f in measurements], padding=4)
    axes.invert_yaxis()
    axes.set_xlim(0, 1.4 * max(ratios))
    axes.set_xlabel("Times as fast as the peer, one thread each")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    draw_chart(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
