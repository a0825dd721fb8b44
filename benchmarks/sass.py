"""Counts instructions per cell in the hot loops of the CUDA kernels, from nvcc's SASS output.

It needs no GPU, and its results are lower bounds on time, not timings. The unit is the issue slot:
the time in which a multiprocessor issues an integer minimum for one thread, 64 per cycle. Per loop,

    slots = max(half-rate instructions, all instructions / 2, 2 * memory cycles)

where memory cycles are those of the 128-byte data path from shared memory and the L1 cache.
"""

import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import (
    ROOT,
    VITGEN,
    Context,
    Measurement,
    UnavailableError,
    capture_output,
    get_data_path,
)
from benchmarks.workloads import create_random_model

# An H100 SXM: 132 multiprocessors at 1.755 GHz, which is below its maximum clock rate.
SLOTS_PER_SECOND = 132 * 64 * 1.755e9
THREAD_GROUP_SIZE = 8

INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]+\*/\s+(?:@!?U?P\w+\s+)?([A-Z0-9]+)([^;]*);")
LABEL = re.compile(r"(\.L_x_\d+):")
TARGET = re.compile(r"\((\.L_x_\d+)\)")

# Of the four instructions that a multiprocessor issues per cycle, at most two may be half-rate.
HALF_RATE = re.compile(r"VI.*|IMNMX|IADD3|LOP3|PRMT|SHF|LEA|ISETP|FSEL|SEL|MOV|D(ADD|SETP)")
MIN_MAX = re.compile(r".*MNMX.*|DSETP")
THREAD_ADDRESS = re.compile(r"\[R\d")


@dataclass(frozen=True)
class Instruction:
    opcode: str
    # The text after the opcode: modifiers and operands.
    operands: str
    # For a branch, the index of its target instruction.
    target_index: int | None

    @property
    def memory_cycles(self) -> int:
        """One cycle per 32-bit word of a thread, or at most two if the address is warp-uniform."""
        if self.opcode not in ("LDS", "STS", "LDG", "LDL", "STL", "SHFL"):
            return 0
        modifiers = self.operands.split()[0].split(".")
        word_count = 4 if "128" in modifiers else 2 if "64" in modifiers else 1
        return word_count if THREAD_ADDRESS.search(self.operands) else min(word_count, 2)


@dataclass(frozen=True)
class Loop:
    """The instructions that a warp issues in one iteration when no path is requested."""

    code: list[Instruction]

    def count_instructions(self, opcode_pattern: re.Pattern[str]) -> int:
        return sum(
            opcode_pattern.fullmatch(instruction.opcode) is not None for instruction in self.code
        )

    @property
    def load_slot_count(self) -> int:
        return 2 * sum(instruction.memory_cycles for instruction in self.code)

    @property
    def slot_count(self) -> float:
        return max(self.count_instructions(HALF_RATE), len(self.code) / 2, self.load_slot_count)


def parse_listing(listing: str) -> list[Instruction]:
    labels: dict[str, int] = {}
    matches: list[re.Match[str]] = []
    for line in listing.splitlines():
        if label := LABEL.match(line):
            labels[label[1]] = len(matches)
        elif instruction := INSTRUCTION.match(line):
            matches.append(instruction)
    targets = [TARGET.search(match[2]) if match[1] == "BRA" else None for match in matches]
    return [
        Instruction(match[1], match[2], labels[target_match[1]] if target_match else None)
        for match, target_match in zip(matches, targets, strict=True)
    ]


def trace_iteration(code: list[Instruction], first: int, last: int) -> Loop:
    """Trace code[first : last + 1], taking each branch that only skips the store of a row."""
    issued = []
    index = first
    while index <= last:
        issued.append(code[index])
        target_index = code[index].target_index or 0
        skipped = Loop(code[index + 1 : min(target_index, last)])
        is_row_store = (
            skipped.count_instructions(re.compile("STG")) > 0
            and skipped.count_instructions(MIN_MAX) == 0
        )
        index = min(target_index, last) if is_row_store else index + 1
    return Loop(issued)


def is_byte_store(instruction: Instruction) -> bool:
    return instruction.opcode == "STG" and ".U8" in instruction.operands


def find_hot_loop(listing: str) -> Loop:
    """Return the innermost loop with the most min and max instructions."""
    code = parse_listing(listing)
    loops = [
        (branch.target_index, end)
        for end, branch in enumerate(code)
        if branch.target_index and branch.target_index < end
    ]
    # Exclude the slow paths at the end of a kernel, whose backward branches span an EXIT.
    loops = [
        (a, b) for a, b in loops if all(instruction.opcode != "EXIT" for instruction in code[a:b])
    ]
    innermost = [(a, b) for a, b in loops if not any(a <= c and d < b for c, d in loops)]
    iterations = [trace_iteration(code, *bounds) for bounds in innermost]
    return max(
        # The loops that convert symbols in device memory store bytes.
        (loop for loop in iterations if not any(map(is_byte_store, loop.code))),
        key=lambda loop: loop.count_instructions(MIN_MAX),
    )


def find_tool(name: str) -> str:
    """Find the executable `name` in PATH, or else in NVIDIA's Python packages."""
    packaged = Path(sys.prefix).glob(f"lib/*/site-packages/nvidia/*/bin/{name}")
    found = shutil.which(name) or next(packaged, None)
    if found is None:
        raise UnavailableError(f"{name} is not installed")
    return str(found)


@dataclass(frozen=True)
class CompiledKernels:
    source: str
    listing: str

    def find_kernel_loop(self, kernel_index: int) -> Loop:
        sections = re.split(r"\.section\s+\.text\.", self.listing)[1:]
        return find_hot_loop(next(s for s in sections if f"8kernel_{kernel_index}" in s.split()[0]))

    def find_number(self, label: str) -> int:
        """Return the first integer that follows `label` in the generated source."""
        return int(re.findall(label + r" (\d+)", self.source)[0])


def compile_model(context: Context, model: Path) -> CompiledKernels:
    source, code = context.directory / "counted.cu", context.directory / "counted.cubin"
    options = ["--target", "cuda", "--name", "counted", "--quiet"]
    capture_output(VITGEN, "generate", model, "-o", context.directory, *options)
    options = ["-std=c++20", "-arch=sm_90", "-cubin", f"-I{ROOT}/runtime/include"]
    capture_output(find_tool("nvcc"), *options, source, "-o", code)
    return CompiledKernels(
        source.read_text(), capture_output(find_tool("nvdisasm"), "-c", code).decode()
    )


def create_measurement(
    work: str, loop: Loop, work_per_thread: float, unit: str, max_slots: float | None
) -> Measurement:
    """`work_per_thread` is the cells or edges per thread and iteration, excluding padding."""
    detail = (
        f"{len(loop.code) / work_per_thread:.2f} instructions, "
        f"{loop.count_instructions(HALF_RATE) / work_per_thread:.2f} of them half-rate; "
        f"loads {loop.load_slot_count / work_per_thread:.2f}"
    )
    return Measurement(
        work, loop.slot_count / work_per_thread, f" slots {unit}", at_most=max_slots, detail=detail
    )


def measure_paper_models(context: Context) -> Iterator[Measurement]:
    paths = sorted(get_data_path("paper/models").glob("*.chmm"), key=lambda path: int(path.stem))
    measurements = []
    for path in paths[::11] if context.quick else paths:
        code = compile_model(context, path)
        work_per_thread = code.find_number("The model has") / code.find_number("threads per task:")
        measurements.append(
            create_measurement(path.name, code.find_kernel_loop(0), work_per_thread, "a cell", None)
        )
        yield measurements[-1]
    mean = sum(measurement.value for measurement in measurements) / len(measurements)
    max_slots = round(SLOTS_PER_SECOND / 2e12, 1)
    yield Measurement("The mean of the paper's models", mean, " slots a cell", at_most=max_slots)


def measure_dense_models(context: Context) -> Iterator[Measurement]:
    sizes = [8, 256] if context.quick else [8, 16, 32, 48, 64, 65, 96, 128, 192, 256]
    for state_count in context.select_values("states", sizes):
        code = compile_model(context, create_random_model(context, "dense", state_count, 20).path)
        work_per_thread = state_count**2 / code.find_number("threads per task:")
        yield create_measurement(
            f"Dense, {state_count} states", code.find_kernel_loop(0), work_per_thread, "an edge", 2
        )


def measure_profiles(context: Context) -> Iterator[Measurement]:
    for node_count in [400] if context.quick else [100, 400, 1001, 2405]:
        code = compile_model(context, get_data_path(f"paper/models/{node_count}.hmm"))
        strip_count = -(-node_count // (THREAD_GROUP_SIZE * code.find_number("Nodes per thread:")))
        for kernel_index, (name, target_rate) in enumerate([("exact", 1e12), ("screen", 2.5e12)]):
            work_per_thread = (kernel_index + 1) * node_count / strip_count / THREAD_GROUP_SIZE
            max_slots = round(SLOTS_PER_SECOND / target_rate, 1)
            yield create_measurement(
                f"Profile, {node_count} nodes, {name}",
                code.find_kernel_loop(kernel_index),
                work_per_thread,
                "a cell",
                max_slots,
            )


def run_suite(context: Context) -> Iterator[Measurement]:
    return context.run_parts(
        dense=measure_dense_models, paper=measure_paper_models, profiles=measure_profiles
    )
