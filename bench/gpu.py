"""Times pixfuse, its peers and a copy on a CUDA GPU, in one run, and checks the outputs.

Data is on the device, and the L2 cache is flushed before every launch. Needs the packages of
gpu-requirements.txt.
"""

import math
import statistics
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import binding
import cupy as cp
from common import WORKLOADS, Reference, Workload, digest, markdown_table
from gpu_peers import peers
from gpu_timing import ROUNDS, Launch, device_copy, microseconds
from pillow_digest import expected_digest

APART = "R8"  # left out of the means, since its time goes to the sRGB curve
PEER_HOST_MICROSECONDS = 100  # allowed for a peer's Python, which is not timed

MATCHING = "match=pillow"
MATCHING_PORTABLY = "match=pillow, portable kernel"


def device_image(shape: tuple[int, int, int], dtype: str, *, odd_pitch: bool) -> cp.ndarray:
    """With no gap between rows, or with the smallest that makes the pitch an odd element count."""
    row = shape[1] * shape[2]
    memory = cp.zeros((shape[0], (row + 1) | 1 if odd_pitch else row), dtype)
    strides = (memory.strides[0], shape[2] * memory.itemsize, memory.itemsize)
    return cp.ndarray(shape, dtype, memory.data, strides)


def device_buffer(image: cp.ndarray) -> binding.Buffer:
    """Describes a CuPy array."""
    return binding.buffer_at(image.data.ptr, image.dtype, image.shape, image.strides, "cuda")


class Resize:
    """One workload's buffers and plan."""

    def __init__(
        self,
        workload: Workload,
        noise: cp.ndarray,
        *,
        odd_pitch: bool = False,
        disable: int = 0,
        pillow: bool = False,
    ) -> None:
        self.source = device_image(workload.source_shape, workload.dtype, odd_pitch=odd_pitch)
        self.source[...] = noise
        self.output = device_image(workload.shape, workload.dtype, odd_pitch=odd_pitch)
        self.arguments = (device_buffer(self.output), binding.run_options(disable=disable))
        self.plan = binding.ResizePlan(
            device_buffer(self.source),
            *workload.size,
            workload.filter,
            alpha=workload.alpha,
            linear=workload.linear,
            pillow=pillow,
        )

    def __call__(self) -> None:
        self.plan.run(*self.arguments)


def largest_error(workload: Workload, noise: cp.ndarray, resizes: Mapping[str, Resize]) -> float:
    """Checks crops against the reference, and the whole outputs against each other."""
    reference = Reference(workload, noise.get())
    first = next(iter(resizes.values())).output.astype("float32")
    apart = 1 if workload.dtype == "uint8" else 2e-5
    largest = 0.0
    for name, resize in resizes.items():
        deviation = reference.deviation(resize.output.get())
        agrees = workload.alpha or float(abs(resize.output - first).max()) <= apart
        if not deviation.within_contract or not agrees:
            sys.exit(f"{workload.name}, {name}: the output is wrong: {deviation}")
        largest = max(largest, deviation.largest)
    return largest


def measure(workload: Workload, pillow_digest: str | None) -> dict[str, float]:
    """Times by contender, and pixfuse's largest error. With a digest, also matches Pillow."""
    noise = cp.asarray(workload.noise())
    resizes = {
        "pixfuse": Resize(workload, noise),
        "odd pitches": Resize(workload, noise, odd_pitch=True),
        "portable kernel": Resize(workload, noise, disable=binding.DISABLE_TENSOR_CORES),
    }
    launches: dict[str, Launch] = {"copy": device_copy(workload.bytes_moved // 2), **resizes}
    matches = {}
    if pillow_digest:
        matches = {
            MATCHING: Resize(workload, noise, pillow=True),
            MATCHING_PORTABLY: Resize(
                workload, noise, disable=binding.DISABLE_TENSOR_CORES, pillow=True
            ),
        }
    others = peers(workload, noise)
    # Their filters and edges differ from ours, so only their brightness can be compared.
    for name, peer in others.items():
        if not math.isclose(cp.asarray(peer()).mean(), noise.mean(), rel_tol=0.02):
            sys.exit(f"{workload.name}: {name}'s output is not a resize of the input")
    host = dict.fromkeys(others, PEER_HOST_MICROSECONDS)
    times = microseconds({**launches, **matches, **others}, host=host)
    for name, match in matches.items():
        if digest(match.output.get()) != pillow_digest:
            sys.exit(f"{workload.name}, {name}: the output is not Pillow's")
    return {**times, "error": largest_error(workload, noise, resizes)}


def main() -> None:
    """Prints a Markdown table."""
    matched = [workload for workload in WORKLOADS if workload.is_plain_bytes]
    with ThreadPoolExecutor() as pool:
        digests = dict(zip(matched, pool.map(expected_digest, matched), strict=True))
    results = {workload.name: measure(workload, digests.get(workload)) for workload in WORKLOADS}
    rows = [["copy", *(f"{times['copy']:.1f}" for times in results.values()), ""]]
    for name in results[matched[0].name]:
        if name in ("copy", "error"):
            continue
        ratios = {w: times[name] / times["copy"] for w, times in results.items() if name in times}
        cells = [
            f"{results[w][name]:.1f} ({ratios[w]:.2f}x)" if w in ratios else "" for w in results
        ]
        mean = statistics.geometric_mean(ratio for w, ratio in ratios.items() if w != APART)
        rows.append([name, *cells, f"{mean:.2f}x"])
    rows.append(["largest error", *(f"{times['error']:.2g}" for times in results.values()), ""])
    print(cp.cuda.runtime.getDeviceProperties(0)["name"].decode())
    print(f"Microseconds, and the ratio to the copy; medians of {ROUNDS}.\n")
    print(markdown_table(["", *results, f"geometric mean, less {APART}"], rows))


if __name__ == "__main__":
    main()
