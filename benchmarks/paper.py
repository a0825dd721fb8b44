"""Times the paper's 24 models on its three data sets, against its fastest algorithm."""

from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Context, Measurement, get_data_path, run_vitgen_bench

INPUTS = ["emit_3_3500_20", "emit_3_7000_20", "covid-19"]


def sum_timings(cases: Any, engine: str, timing_key: str) -> float:
    return float(sum(case["engines"][engine][timing_key] for case in cases))


def run_suite(context: Context) -> Iterator[Measurement]:
    models = sorted(get_data_path("paper/models").glob("*.chmm"), key=lambda path: int(path.stem))
    models = models[1::7] if context.quick else models
    compile_seconds = []
    for name in context.select_values("input", INPUTS[:1] if context.quick else INPUTS):
        sequences = get_data_path(f"paper/sequences/{name}.ess")
        arguments = [*models, "--input", sequences, "--seconds", 0.02]
        cases = run_vitgen_bench(*arguments, engines="graphblas:1,auto,generic,generated")["cases"]
        work = f"{len(models)} models on {name}"

        peer_seconds, vitgen_seconds, generic = (
            sum_timings(cases, e, "run") for e in ("graphblas:1", "generated", "generic")
        )
        detail = (
            f"{vitgen_seconds * 1e3:.3g} ms against {peer_seconds * 1e3:.0f}; "
            f"{generic / vitgen_seconds:.2f}x generic"
        )
        yield Measurement(
            f"{work}, run time",
            peer_seconds / vitgen_seconds,
            "x GraphBLAS",
            at_least=100,
            detail=detail,
        )

        peer_seconds, vitgen_seconds, generated = (
            sum_timings(cases, e, "cold") for e in ("graphblas:1", "auto", "generated")
        )
        detail = (
            f"{vitgen_seconds * 1e3:.3g} ms against {peer_seconds * 1e3:.0f}; "
            f"generated {generated * 1e3:.0f} ms"
        )
        yield Measurement(
            f"{work}, auto, cold",
            peer_seconds / vitgen_seconds,
            "x GraphBLAS",
            at_least=20,
            detail=detail,
        )

        timings = [case["engines"]["generated"] for case in cases]
        compile_seconds += [timing["specialising"] + timing["compiling"] for timing in timings]
    yield Measurement(
        "Specialise and compile, the slowest model", max(compile_seconds), " s", at_most=0.5
    )
