"""Benchmarks vitgen against its peers, and prints the results and targets as Markdown tables."""

import argparse
import dataclasses
import importlib
import json
import os
import random
import tempfile
from pathlib import Path

from benchmarks.harness import Context, Measurement, UnavailableError

# Each key names a module that defines `run_suite(context: Context) -> Iterator[Measurement]`.
SUITES: dict[str, str] = {
    "python": "the Python package beside hmmlearn, librosa and torbi",
    "sum_product": "likelihoods, posteriors and Gaussians beside their peers, and ChromHMM",
    "emissions": "Viterbi with Gaussian, mixture and Poisson emissions beside hmmlearn",
    "live": "the choice of the live kernel, and the memory of a large vocabulary",
    "spark": "a billion symbols on one Spark executor and on two, against the command",
    "paper": "the paper's workload against GraphBLAS",
    "batches": "batches against the core's limit and hmmlearn; threads; specialising",
    "long": "large FASTA files through the whole program",
    "threads": "the thread pool against an OpenMP region per loop, on idle and on shared CPUs",
    "tables": "reading CSV and TSV through the whole program, beside pandas and PyArrow",
    "shipped": "decoders built through CMake, against the same kernels compiled in process",
    "profiles": "Viterbi profile scores against HMMER's Viterbi filter",
    "hmmer": "hmmsearch, hmmscan and DNA search against HMMER and pyhmmer",
    "sass": "instructions a cell in the CUDA kernels, counted without a GPU",
    "matrix": "a random sample of all shapes, sizes, inputs and interfaces",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:12} {text}" for name, text in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="AXIS=A,B",
        help="run only these values of an axis, such as shape=hub or states=8,16",
    )
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: random")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results as JSON")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"unknown suite '{name}'; expected one of {', '.join(SUITES)}")
    if not all("=" in text for text in arguments.only):
        parser.error(f"--only expects AXIS=VALUE, such as shape=hub, but got {arguments.only}")
    return arguments


def format_row(measurement: Measurement) -> str:
    bounds = {"at least": measurement.at_least, "at most": measurement.at_most}
    target = ", ".join(f"{label} {bound:g}" for label, bound in bounds.items() if bound is not None)
    value = f"{measurement.value:,.0f}" if measurement.value >= 100 else f"{measurement.value:.3g}"
    verdict = ": MISSED" if measurement.misses_target else ""
    cells = [measurement.work, value + measurement.unit, target + verdict, measurement.detail]
    return f"| {' | '.join(cells)} |"


def report_suite(name: str, arguments: argparse.Namespace) -> list[Measurement]:
    print(
        f"\n## {name}: {SUITES[name]}\n\n| Work | Measured | Target | Detail |\n|---|---|---|---|"
    )
    filters = {text.split("=")[0]: text.split("=")[1].split(",") for text in arguments.only}
    measurements = []
    with tempfile.TemporaryDirectory(prefix="vitgen-bench-") as directory:
        os.environ["VITGEN_CACHE"] = f"{directory}/cache"
        context = Context(Path(directory), random.Random(arguments.seed), arguments.quick, filters)
        try:
            for measurement in importlib.import_module(f"benchmarks.{name}").run_suite(context):
                print(format_row(measurement), flush=True)
                measurements.append(measurement)
        except UnavailableError as reason:
            print(f"\nSkipped: {reason}.")
    return measurements


def main() -> None:
    arguments = parse_arguments()
    print(f"Seed {arguments.seed}.")
    suites = {name: report_suite(name, arguments) for name in arguments.suites or SUITES}
    measurements = [measurement for suite in suites.values() for measurement in suite]
    miss_count = sum(measurement.misses_target for measurement in measurements)
    print(f"\n{len(measurements)} figures, {miss_count} missed.")
    if arguments.json:
        arguments.json.write_text(json.dumps(suites, default=dataclasses.asdict, indent=1))


if __name__ == "__main__":
    main()
