"""Times `vitgen search --score viterbi` against HMMER's Viterbi filter, as whole processes."""

import random
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import (
    VITGEN,
    Context,
    Measurement,
    UnavailableError,
    capture_output,
    get_data_path,
)

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
# Swiss-Prot residue frequencies, in units of 1/256.
RESIDUE_FREQUENCIES = [20, 4, 14, 17, 10, 18, 6, 15, 15, 25, 6, 11, 12, 10, 14, 17, 14, 17, 3, 8]
BYTE_TO_RESIDUE = "".join(
    letter * frequency for letter, frequency in zip(RESIDUES, RESIDUE_FREQUENCIES, strict=True)
).encode()

HMMSEARCH = ["hmmsearch", "--cpu", "0", "--noali"]
# Runs HMMER's 16-bit Viterbi on every target, and nothing after it.
VITERBI_ONLY = ("--F1", "1", "--nobias", "--F2", "1e-200")
# Maps each mode to vitgen's flags, hmmsearch's flags and the minimum speedup.
MODES: dict[str, tuple[list[str], tuple[str, ...], float]] = {
    "all": (["--all"], VITERBI_ONLY, 2),
    "default": ([], VITERBI_ONLY, 3.3),
    "filter": (["--filter"], (), 2),
}


def write_proteins(path: Path, rng: random.Random, residue_count: int) -> int:
    """Write proteins of log-normal length (median 285, mean 370), and return the total length."""
    total = 0
    with path.open("wb") as file:
        while total < residue_count:
            length = round(min(max(rng.lognormvariate(5.65, 0.72), 10), 35_000))
            letters = rng.randbytes(length).translate(BYTE_TO_RESIDUE)
            file.write(b">protein%d made up\n" % total)
            file.writelines(letters[i : i + 60] + b"\n" for i in range(0, length, 60))
            total += length
    return total


def write_library(path: Path, count: int) -> None:
    """Write `count` uniquely named profiles, cycling through four of 100 to 400 nodes."""
    sources = [
        get_data_path(f"paper/models/{node_count}.hmm") for node_count in (100, 200, 300, 400)
    ]
    texts = [source.read_text().rstrip() + "\n" for source in sources]
    with path.open("w") as file:
        for i in range(count):
            file.write(re.sub(r"NAME +", f"NAME  copy{i}_", texts[i % len(texts)], count=1))


def measure_min_seconds(*command: object) -> float:
    """Return the minimum time of three runs, or of as many as start within two seconds."""
    samples: list[float] = []
    while len(samples) < 3 and sum(samples) < 2:
        start = time.perf_counter()
        subprocess.run(
            [str(argument) for argument in command], check=True, stdout=subprocess.DEVNULL
        )
        samples.append(time.perf_counter() - start)
    return min(samples)


def get_selected_isas(context: Context) -> list[str]:
    return context.filters.get("isa", ["auto"])


def measure_search(isa: str, *arguments: object, threads: int = 1) -> float:
    return measure_min_seconds(
        VITGEN, "search", "--score", "viterbi", *arguments, "--isa", isa, "--threads", threads
    )


def format_label(work: str, isa: str) -> str:
    return work if isa == "auto" else f"{work}, {isa}"


def measure_database_search(
    context: Context, node_count: int, proteins: Path, residue_count: int
) -> Iterator[Measurement]:
    """Time each mode. With `--only isa=avx512,avx2`, all ISAs share one hmmsearch measurement."""
    files = [get_data_path(f"paper/models/{node_count}.hmm"), proteins]
    peer_times: dict[tuple[str, ...], float] = {}
    for mode in context.select_values("mode", list(MODES)):
        flags, peer_flags, target = MODES[mode]
        if peer_flags not in peer_times:
            peer_times[peer_flags] = measure_min_seconds(*HMMSEARCH, *peer_flags, *files)
        for isa in get_selected_isas(context):
            vitgen_seconds = measure_search(isa, *files, *flags)
            speeds = " against ".join(
                f"{node_count * residue_count / t / 1e9:.1f}"
                for t in (vitgen_seconds, peer_times[peer_flags])
            )
            work = format_label(f"{node_count} nodes, {mode}", isa)
            yield Measurement(
                work,
                peer_times[peer_flags] / vitgen_seconds,
                "x",
                target,
                detail=f"{speeds} G cells/s",
            )
            if isa == get_selected_isas(context)[0] and context.select_values("threads", [2]):
                two_thread_seconds = measure_search(isa, *files, *flags, threads=2)
                yield Measurement(
                    f"{work}, two threads over one", vitgen_seconds / two_thread_seconds, "x", 1.8
                )


def measure_profile_library(context: Context, isa: str) -> Measurement:
    files = [context.create_temporary_path(".hmm"), context.create_temporary_path(".fa")]
    write_library(files[0], 1000)
    write_proteins(files[1], context.rng, 20_000)
    files[1].write_text(">".join(files[1].read_text().split(">")[:11]))
    vitgen_seconds, peer_seconds = (
        measure_search(isa, *files),
        measure_min_seconds(*HMMSEARCH, *files),
    )
    detail = f"{vitgen_seconds:.2f} against {peer_seconds:.2f} s"
    return Measurement(
        format_label("1,000 profiles against 10 proteins", isa),
        peer_seconds / vitgen_seconds,
        "x",
        1,
        detail=detail,
    )


def measure_protein_family(context: Context, isa: str) -> Measurement:
    """Search targets that are all strong hits, so that all are scored in float64."""
    profile, targets = get_data_path("hmmer/Pkinase.hmm"), context.create_temporary_path(".fa")
    targets.write_bytes(
        capture_output("hmmemit", "-N", 10_000, "--seed", context.generate_seed(), profile)
    )
    residue_count = sum(len(line) for line in targets.read_text().split("\n") if line[:1] != ">")
    return Measurement(
        format_label("260 nodes, all hits", isa),
        260 * residue_count / measure_search(isa, profile, targets) / 1e9,
        " G cells/s",
    )


def run_suite(context: Context) -> Iterator[Measurement]:
    if not shutil.which("hmmsearch"):
        raise UnavailableError("hmmsearch is not installed")
    proteins = context.create_temporary_path(".fa")
    residue_count = write_proteins(
        proteins, context.rng, 5_000_000 if context.quick else 50_000_000
    )
    for node_count in context.select_values(
        "nodes", [100, 400] if context.quick else [100, 400, 1001, 2405]
    ):
        yield from measure_database_search(context, node_count, proteins, residue_count)
    for isa in get_selected_isas(context):
        if context.select_values("mode", ["library"]):
            yield measure_profile_library(context, isa)
        if context.select_values("mode", ["family"]):
            yield measure_protein_family(context, isa)
