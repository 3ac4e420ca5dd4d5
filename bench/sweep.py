"""Looks for cliffs: times resizes over ratios, types, channels, layouts and sizes, against a copy.

The CPU uses one thread, and CUDA needs CuPy. Every output is checked against the reference.
"""

import argparse
import functools
import math
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import binding
import numpy as np
from common import Image, Reference, Workload, markdown_table

# Output over input. Some are whole, and some are not.
RATIOS = (1 / 32, 1 / 15.3, 1 / 8, 1 / 4.7, 1 / 3, 1 / 2, 1 / 1.37, 1 / 1.05, 1.2, 2, 3.3, 8)
ROUNDS = 7
CROP = 8
LARGE_MEGABYTES = 30  # below this, a GPU's time is mostly its launch

Run = Callable[[], object]
Strides = tuple[int, int, int]


@dataclass(frozen=True)
class Row:
    """A kind of image. Input and output have the same layout, and `megabytes` between them."""

    dtype: str
    channels: int
    layout: Literal["dense", "odd pitch", "planar"] = "dense"
    megabytes: int = 64
    filter: str = "lanczos3"
    alpha: bool = False
    linear: bool = False

    @property
    def name(self) -> str:
        """Says what differs from the defaults."""
        words = (
            f"{self.channels} x {self.dtype}",
            self.layout != Row.layout and self.layout,
            self.megabytes != Row.megabytes and f"{self.megabytes} MB",
            self.filter != Row.filter and self.filter,
            self.alpha and "alpha",
            self.linear and "linear light",
        )
        return ", ".join(word for word in words if word)

    def workload(self, ratio: float) -> Workload:
        """Images of 3:2, whose widths are multiples of 16."""
        pixels = 1e6 * self.megabytes / (self.channels * np.dtype(self.dtype).itemsize)
        height = math.sqrt(pixels / (1 + ratio**2) / 1.5)
        source, size = (
            (16 * math.ceil(1.5 * side / 16), math.ceil(side)) for side in (height, height * ratio)
        )
        return Workload(
            self.name, source, size, self.channels, self.dtype, self.filter, self.alpha, self.linear
        )

    def strides(self, shape: tuple[int, int, int]) -> Strides:
        """In bytes, of an (H, W, C) image."""
        height, width, channels = shape
        row, column, channel = {
            "dense": (width * channels, channels, 1),
            "odd pitch": (width * channels + 1, channels, 1),
            "planar": (width, 1, width * height),
        }[self.layout]
        size = np.dtype(self.dtype).itemsize
        return (row * size, column * size, channel * size)


ROWS = (
    *(Row("uint8", channels) for channels in (1, 2, 3, 4)),
    *(Row("uint8", channels, "odd pitch") for channels in (1, 3, 4)),
    Row("uint8", 3, "planar"),
    *(Row("uint8", 3, megabytes=size) for size in (2, 8, 30, 256)),
    *(Row("uint8", 3, filter=name) for name in ("linear", "cubic")),
    *(Row(dtype, channels) for dtype in ("uint16", "float32") for channels in (1, 3, 4)),
    Row("uint16", 3, "odd pitch"),
    Row("float32", 3, "odd pitch"),
    Row("float32", 3, "planar"),
    Row("float16", 3),
    Row("uint8", 4, alpha=True),
    Row("uint8", 3, linear=True),
    Row("uint8", 4, alpha=True, linear=True),
)


@functools.cache
def noise(dtype: str, size: int) -> Image:
    """`size` bytes of samples, uniform from black to white."""
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return random.random(size // np.dtype(dtype).itemsize, np.float32).astype(dtype)
    return random.integers(0, 1 << 64, size // 8, np.uint64).view(dtype)


class Cpu:
    """Memory for an input and an output, and a clock."""

    name = "cpu"

    def __init__(self, size: int) -> None:
        self.size = size
        self._source, self._output = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
        self.source: int = self._source.ctypes.data
        self.output: int = self._output.ctypes.data

    def fill(self, samples: Image) -> None:
        """Sets the input."""
        self._source[...] = samples.view(np.uint8)

    def result(self, run: Run, size: int) -> Image:
        """The first bytes of the output, after a run that found them all ones."""
        self._output[:size] = 0xFF
        run()
        return self._output

    def over_copy(self, run: Run, size: int) -> float:
        """The time of a run over that of copying `size` bytes."""
        ratios = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            self._output[:size] = self._source[:size]
            middle = time.perf_counter()
            run()
            ratios.append((time.perf_counter() - middle) / (middle - start))
        return statistics.median(ratios)


class Cuda:
    """The same on a GPU."""

    name = "cuda"

    def __init__(self, size: int) -> None:
        import cupy as cp

        self.size = size
        self._source, self._output = cp.cuda.alloc(size), cp.cuda.alloc(size)
        self._host = np.empty(size, np.uint8)
        self.source: int = self._source.ptr
        self.output: int = self._output.ptr

    def fill(self, samples: Image) -> None:
        """Sets the input."""
        self._source.copy_from_host(samples.ctypes.data, self.size)

    def result(self, run: Run, size: int) -> Image:
        """The first bytes of the output, after a run that found them all ones."""
        self._output.memset(0xFF, size)
        run()
        self._output.copy_to_host(self._host.ctypes.data, size)
        return self._host

    def over_copy(self, run: Run, size: int) -> float:
        """The time of a run over that of copying `size` bytes."""
        from gpu_timing import microseconds

        copy = functools.partial(self._output.copy_from_device_async, self._source, size)
        times = microseconds({"copy": copy, "run": run}, ROUNDS)
        return times["run"] / times["copy"]


def measure(device: Cpu | Cuda, row: Row, ratio: float) -> float:
    """The ratio to the copy."""
    workload = row.workload(ratio)
    source_shape, shape = workload.source_shape, workload.shape
    source_strides, strides = row.strides(source_shape), row.strides(shape)
    plan = binding.ResizePlan(
        binding.buffer_at(device.source, row.dtype, source_shape, source_strides, device.name),
        *workload.size,
        row.filter,
        alpha=row.alpha,
        linear=row.linear,
    )
    output = binding.buffer_at(device.output, row.dtype, shape, strides, device.name)
    run = functools.partial(plan.run, output, binding.run_options(device.name, threads=1))

    samples = noise(row.dtype, device.size)
    source: Image = np.ndarray(source_shape, row.dtype, samples, 0, source_strides)
    extent = max(side * stride for side, stride in zip(shape, strides, strict=True))
    result: Image = np.ndarray(shape, row.dtype, device.result(run, extent), 0, strides)
    deviation = Reference(workload, source, CROP).deviation(result)
    if not deviation.within_contract:
        sys.exit(f"{row.name}, {workload.source_size} to {workload.size}: wrong: {deviation}")
    return device.over_copy(run, workload.bytes_moved // 2)


def main() -> None:
    """Prints a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=("cpu", "cuda"))
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for rows")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if re.search(arguments.pattern, row.name)]
    if not rows:
        parser.error("the pattern matches no row")
    size = (max(row.megabytes for row in rows) + 4) << 20
    device = Cpu(size) if arguments.device == "cpu" else Cuda(size)
    results: dict[Row, list[float]] = {}
    filled = ""
    for row in rows:
        if row.dtype != filled:
            device.fill(noise(filled := row.dtype, size))
        results[row] = [measure(device, row, ratio) for ratio in RATIOS]

    header = [f"1/{1 / ratio:.3g}" if ratio < 1 else f"{ratio:g}" for ratio in RATIOS]
    cells = [[row.name, *(f"{each:.1f}" for each in results[row])] for row in rows]
    print(f"{device.name}: times over the copy's, by ratio; medians of {ROUNDS}.")
    print(f"Unless a row says otherwise, {Row.megabytes} MB move, with {Row.filter}.\n")
    print(markdown_table(["", *header], cells))
    if large := [each for row in rows if row.megabytes >= LARGE_MEGABYTES for each in results[row]]:
        print(
            f"\nOf {len(large)} that move {LARGE_MEGABYTES} MB or more, the median is",
            f"{statistics.median(large):.2f} and the worst {max(large):.2f}.",
        )


if __name__ == "__main__":
    main()
