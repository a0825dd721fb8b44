"""Times whole processes on large files, with a warm compile cache."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import (
    VITGEN,
    Context,
    Measurement,
    ResourceUsage,
    get_data_path,
    measure_process_usage,
    run_vitgen_bench,
)
from benchmarks.workloads import (
    Model,
    create_random_input,
    create_random_model,
    sample_sequences,
    write_sequences,
)

# A long sequence repeats this many sampled symbols, because sampling all would dominate the time.
PERIOD = 2_000_000
MEGABYTE = 2**20


def create_decode_command(
    model: Model, fasta: Path, *options: object, threads: int = 1
) -> list[object]:
    return [VITGEN, "decode", model.path, fasta, "--quiet", "--threads", threads, *options]


def measure_bed_decoding(
    model: Model, fasta: Path, *options: object, threads: int = 1
) -> ResourceUsage:
    bed = fasta.with_suffix(".bed")
    command = create_decode_command(
        model, fasta, "--report", "bed", "-o", bed, *options, threads=threads
    )
    return measure_process_usage(*command, output=bed)


def create_named_model(context: Context, name: str) -> Model:
    shape, _, state_count = name.partition("-")
    return (
        create_random_model(context, shape, int(state_count))
        if state_count
        else Model(get_data_path(f"real/{name}.json"))
    )


def get_sequence_length(context: Context) -> int:
    return 20_000_000 if context.quick else 100_000_000


def measure_chromosome(context: Context) -> Iterator[Measurement]:
    length = get_sequence_length(context)
    names = (
        ["sticky-8"] if context.quick else ["sticky-4", "sticky-8", "sticky-16", "casino", "cpg8"]
    )
    for name in context.select_values("model", names):
        model = create_named_model(context, name)
        fasta = write_sequences(
            context, model, sample_sequences(context, model, [PERIOD]), length // PERIOD
        )
        # Interleave the thread counts, because the machine's speed drifts.
        samples = [
            [measure_bed_decoding(model, fasta.path, threads=n).seconds for n in (1, 2)]
            for _ in range(3)
        ]
        one_thread, two_threads = map(statistics.median, zip(*samples, strict=True))
        generic = measure_bed_decoding(model, fasta.path, "--engine", "generic")
        fasta.path.unlink()
        peer_seconds = peers.measure_hmmlearn_decode(model, fasta.sequences[0]) * length
        work = f"{length:,} symbols, FASTA to BED, {name}"
        detail = f"{one_thread:.3g} s; {generic.seconds / one_thread:.2f}x generic"
        target = 30 if model.state_count >= 8 else 15
        yield Measurement(
            work, peer_seconds / one_thread, "x hmmlearn's decode", target, detail=detail
        )
        detail = f"{two_threads:.3g} s"
        yield Measurement(
            f"{work}, two threads", one_thread / two_threads, "x one", 1.7, detail=detail
        )


def measure_nonconverging_models(context: Context) -> Iterator[Measurement]:
    """Time models whose chunks never converge, against the sequential rows kernel."""
    for name in context.select_values("model", ["disconnected-8", "cycle-8", "disconnected-64"]):
        model = create_named_model(context, name)
        fasta = create_random_input(context, model, [PERIOD if context.quick else 2 * PERIOD])
        arguments = [model.path, "--input", fasta.path, "--report", "path", "--seconds", 0]
        runs = run_vitgen_bench(*arguments, engines="generated,generated:rows")["cases"][0][
            "engines"
        ]
        vitgen_seconds, sequential_seconds = runs["generated"]["run"], runs["generated:rows"]["run"]
        work = f"A model that never converges, {name}"
        detail = f"{vitgen_seconds / fasta.step_count * 1e9:.3g} ns a symbol"
        yield Measurement(
            work,
            vitgen_seconds / sequential_seconds,
            "x the time in order",
            at_most=1.3,
            detail=detail,
        )


def compare_usage(work: str, small: ResourceUsage, large: ResourceUsage) -> Iterator[Measurement]:
    detail = f"{small.seconds:.3g} s and {large.seconds:.3g} s"
    yield Measurement(work, large.seconds / small.seconds, "x the time", at_most=11, detail=detail)
    detail = f"{small.peak_bytes / MEGABYTE:.0f} MB and {large.peak_bytes / MEGABYTE:.0f} MB"
    yield Measurement(work, large.peak_bytes / small.peak_bytes, "x the memory", None, 1.1, detail)


def measure_scaling(context: Context) -> Iterator[Measurement]:
    model = create_named_model(context, "sticky-8")
    period = sample_sequences(context, model, [PERIOD])
    repeat_count = get_sequence_length(context) // 2 // PERIOD
    files = (
        write_sequences(context, model, period, scale * repeat_count).path for scale in (1, 10)
    )
    small, large = (measure_bed_decoding(model, fasta, "--engine", "generated") for fasta in files)
    yield from compare_usage(
        f"Ten times {repeat_count * PERIOD:,} symbols, FASTA to BED", small, large
    )


def measure_reading(context: Context) -> Iterator[Measurement]:
    """Bound the reader's throughput from below: with one state, the kernel time is negligible."""
    model = create_random_model(context, "dense", 1, 20)
    records = create_random_input(context, model, [400] * 5_000).path.read_bytes()
    fasta = context.create_temporary_path(".fa")
    usages = []
    for scale in (1, 10):
        fasta.write_bytes(records * (scale * get_sequence_length(context) // 4_000_000))
        usages.append(
            measure_process_usage(*create_decode_command(model, fasta, "--engine", "generated"))
        )
    rate = fasta.stat().st_size / usages[1].seconds / 1e9
    yield Measurement("Reading and scoring proteins of 400 residues", rate, " GB/s", at_least=1)
    yield from compare_usage("Ten times the proteins", *usages)


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(
        unforgetting=measure_nonconverging_models,
        scaling=measure_scaling,
        reading=measure_reading,
        chromosome=measure_chromosome,
    )
