"""Times pixfuse on the CPU beside its peers and a copy, and prints Markdown tables.

Contenders take turns, so that a change in the machine's load falls on all of them. Fails if an
output of pixfuse breaks its contract, or with match=pillow is not Pillow's.
"""

import argparse
import ctypes
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import binding
import numpy as np
from common import WORKLOADS, Deviation, Image, Reference, Workload, digest, markdown_table
from cpu_peers import PEERS, Peer, Trial

CEILING = "copy of as many bytes"
PREALLOCATED = "pixfuse"
ALLOCATING = "pixfuse, allocating"
TWO_THREADS = "pixfuse, two threads"
OURS = (PREALLOCATED, ALLOCATING, TWO_THREADS)
MATCHING = "pixfuse, match=pillow, allocating"

BENCH = Path(__file__).resolve().parent

# A contender stops taking turns after this long, once it has had a few.
SECONDS_EACH = 1.5
FEWEST_TURNS = 3


@dataclass(frozen=True)
class Result:
    """Of one workload, by contender."""

    workload: Workload
    milliseconds: dict[str, float]
    deviations: dict[str, Deviation]
    matched: str | None  # the digest of the output with match=pillow


def plan_for(workload: Workload, source: Image, *, pillow: bool = False) -> binding.ResizePlan:
    return binding.ResizePlan(
        binding.host_buffer(source),
        *workload.size,
        workload.filter,
        alpha=workload.alpha,
        linear=workload.linear,
        pillow=pillow,
    )


def preallocated_trial(workload: Workload, source: Image, threads: int) -> Trial:
    plan = plan_for(workload, source)
    output = np.zeros(workload.shape, workload.dtype)
    buffer = binding.host_buffer(output)
    options = binding.run_options("cpu", threads=threads)
    return Trial(lambda: plan.run(buffer, options), lambda _: output)


def allocating_trial(workload: Workload, source: Image, *, pillow: bool = False) -> Trial:
    """Plans and allocates at every call."""
    like = np.empty(workload.shape, workload.dtype)
    options = binding.run_options("cpu", threads=1)

    def run() -> binding.Memory:
        memory = binding.Memory(like.nbytes)
        buffer = binding.buffer_at(memory.address, like.dtype, like.shape, like.strides, "cpu")
        plan_for(workload, source, pillow=pillow).run(buffer, options)
        return memory

    return Trial(
        run, lambda memory: np.frombuffer(ctypes.string_at(memory.address, like.nbytes), like.dtype)
    )


def copy_trial(bytes_moved: int) -> Trial:
    """Between two allocations: the halves of one can lie at a distance that slows a copy."""
    source, output = (np.ones(bytes_moved // 2, np.uint8) for _ in range(2))
    return Trial(lambda: np.copyto(output, source))


def median_milliseconds(trials: dict[str, Trial], turns: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in trials}
    for turn in range(turns):
        for name, trial in trials.items():
            if turn < FEWEST_TURNS or sum(seconds[name]) < SECONDS_EACH:
                start = time.perf_counter()
                trial.run()
                seconds[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(times) for name, times in seconds.items()}


def measure(workload: Workload, peers: Sequence[Peer], turns: int) -> Result:
    source = workload.noise()
    trials = {
        PREALLOCATED: preallocated_trial(workload, source, 1),
        ALLOCATING: allocating_trial(workload, source),
        TWO_THREADS: preallocated_trial(workload, source, 2),
    }
    for peer in peers:
        if trial := peer.prepare(workload, source):
            trials[peer.name] = trial

    # Checking also warms each contender up.
    reference = Reference(workload, source)
    deviations = {
        name: reference.deviation(trial.pixels(trial.run())) for name, trial in trials.items()
    }
    matched = None
    if workload.is_plain_bytes:
        trial = trials[MATCHING] = allocating_trial(workload, source, pillow=True)
        matched = digest(trial.pixels(trial.run()))
    trials[CEILING] = copy_trial(workload.bytes_moved)
    return Result(workload, median_milliseconds(trials, turns), deviations, matched)


def lead_over(peers: Sequence[Peer], result: Result) -> float | None:
    """The least ratio of a peer's time to that of pixfuse, allocating if the peer does."""
    times = result.milliseconds
    ratios = [
        times[peer.name] / times[ALLOCATING if peer.allocates else PREALLOCATED]
        for peer in peers
        if peer.name in times
    ]
    return min(ratios, default=None)


def cell(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def ratio_row(
    title: str, results: Sequence[Result], ratio: Callable[[Result], float | None]
) -> list[str]:
    ratios = [ratio(result) for result in results]
    counted = [
        value
        for value, result in zip(ratios, results, strict=True)
        if value is not None and not result.workload.linear
    ]
    mean = statistics.geometric_mean(counted) if counted else None
    return [title, *(cell(value, ".2f") for value in (*ratios, mean))]


def report(results: Sequence[Result], peers: Sequence[Peer]) -> str:
    names = [result.workload.name for result in results]
    titles = {name: name for name in (*OURS, MATCHING)} | {
        peer.name: f"{peer.name} {peer.version()}{', allocating' * peer.allocates}"
        for peer in peers
    }
    times = [
        [title, *(cell(result.milliseconds.get(name), ".1f") for result in results)]
        for name, title in ({CEILING: CEILING} | titles).items()
    ]

    def quotient(slow: str, fast: str) -> Callable[[Result], float | None]:
        def of(result: Result) -> float | None:
            spent = result.milliseconds
            return spent[slow] / spent[fast] if slow in spent and fast in spent else None

        return of

    ratios = [
        ratio_row("fastest peer / pixfuse", results, lambda result: lead_over(peers, result)),
        ratio_row("one thread / two", results, quotient(PREALLOCATED, TWO_THREADS)),
        ratio_row("pixfuse / copy", results, quotient(PREALLOCATED, CEILING)),
        ratio_row("Pillow-SIMD / match=pillow", results, quotient("Pillow-SIMD", MATCHING)),
    ]

    def error(result: Result, name: str) -> str:
        deviation = result.deviations.get(name)
        return cell(deviation.largest_inside if deviation else None, ".2g")

    errors = [
        [title, *(error(result, name) for result in results)]
        for name, title in titles.items()
        if name not in (ALLOCATING, TWO_THREADS, MATCHING)
    ]
    return "\n\n".join(
        (
            markdown_table(["milliseconds, one thread", *names], times),
            markdown_table(["ratios of medians", *names, "geometric mean, less R8"], ratios),
            markdown_table(["largest error away from the border", *names], errors),
        )
    )


def available_peers() -> list[Peer]:
    peers = []
    for peer in PEERS:
        try:
            peer.version()
        except (ImportError, OSError) as missing:
            print(f"Not measured: {peer.name} ({missing}).\n")
        else:
            peers.append(peer)
    return peers


def pillow_digest(python: Path, workload: Workload) -> str:
    command = [str(python), str(BENCH / "pillow_digest.py"), workload.name]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def main() -> int:
    known = {workload.name: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=known, default=list(known))
    parser.add_argument("--turns", type=int, default=15, help="timed runs of each contender")
    parser.add_argument("--no-peers", action="store_true", help="time only pixfuse and the copy")
    parser.add_argument(
        "--pillow-python",
        type=Path,
        default=BENCH.parent / "build" / "test-venv" / "bin" / "python",
        help="an interpreter that has Pillow itself, to check match=pillow",
    )
    arguments = parser.parse_args()
    if not arguments.pillow_python.exists():
        parser.error(f"no {arguments.pillow_python}; give --pillow-python")
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")

    peers = [] if arguments.no_peers else available_peers()
    results = [measure(known[name], peers, arguments.turns) for name in arguments.workloads]
    print(report(results, peers))

    broken = [
        f"{result.workload.name}: {name} is off by {result.deviations[name]}"
        for result in results
        for name in OURS
        if not result.deviations[name].within_contract
    ]
    broken += [
        f"{result.workload.name}: {MATCHING} is not Pillow's output"
        for result in results
        if result.matched
        and result.matched != pillow_digest(arguments.pillow_python, result.workload)
    ]
    for line in broken:
        print(line, file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
