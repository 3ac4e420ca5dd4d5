"""Times terrain on the devices named on the command line, and checks the outputs.

The times are the kernels' alone, from the library's stage timers. On the CPU, steps are compared
with a vectorised loop over every pixel and fault, which the machine's C compiler builds.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import binding
import numpy as np
from common import Image, compile_c, markdown_table

SIDE = 4096
FAULTS = 2048
TRANSITION = 32
ROUNDS = 7
GPU_TARGETS = {"step": 100e-6, "sine": 1.5e-3}
CPU_TARGET = 30


def is_right(plan: binding.TerrainPlan, profile: str, heights: Image) -> bool:
    """Compares the corners and some random pixels with the definition, in float64."""
    rows, columns = np.random.default_rng(0).integers(0, SIDE, (2, 500, 1))
    rows[:4, 0], columns[:4, 0] = (0, 0, SIDE - 1, SIDE - 1), (0, SIDE - 1, 0, SIDE - 1)
    x0, y0, x1, y1 = plan.points().T
    d = ((x1 - x0) * (rows + 0.5 - y0) - (y1 - y0) * (columns + 0.5 - x0)) / np.hypot(
        x1 - x0, y1 - y0
    )
    got = heights[rows[:, 0], columns[:, 0]]
    if profile == "step":
        return np.array_equal(got, np.where(d > 0, 1, -1).sum(axis=1))
    t = np.clip(d / TRANSITION, -1, 1)
    terms = np.sin(t * np.pi / 2) if profile == "sine" else (1 + np.cos(t * np.pi)) / 2
    exact = terms.sum(axis=1)
    return bool(np.abs(got - exact).max() <= 1e-4 * np.ptp(exact))


def per_pixel_seconds(plan: binding.TerrainPlan, expected: Image, threads: int) -> float:
    """The least of three runs of the peer."""
    fill_row = compile_c("terrain_per_pixel.c").fill_row
    points = plan.points().astype(np.int32)
    heights = np.ones_like(expected)

    def fill(first: int) -> None:
        for y in range(first, SIDE, threads):
            fill_row(heights[y].ctypes, SIDE, y, points.ctypes, FAULTS)

    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(3):
            start = time.perf_counter()
            list(pool.map(fill, range(threads)))
            times.append(time.perf_counter() - start)
    if not np.array_equal(heights, expected):
        sys.exit("the per-pixel loop gives other heights")
    return min(times)


def measure(profile: str, device: str, threads: int, heights: Image) -> list[str]:
    """One row of the table."""
    plan = binding.TerrainPlan(SIDE, SIDE, FAULTS, profile, TRANSITION)
    options = binding.run_options(device, threads=threads)
    heights.fill(np.nan)
    seconds = min(plan.kernel_seconds(binding.host_buffer(heights), options) for _ in range(ROUNDS))
    if not is_right(plan, profile, heights):
        sys.exit(f"{profile}: the output of {device} is wrong")
    remark = ""
    if device == "cpu" and profile == "step":
        ratio = per_pixel_seconds(plan, heights, threads) / seconds
        remark = f"{ratio:.0f}x the per-pixel loop; target {CPU_TARGET}x"
    elif device != "cpu" and profile in GPU_TARGETS:
        remark = f"target {1e6 * GPU_TARGETS[profile]:,.0f}"
    name = f"cpu, {threads} thread{'s' * (threads > 1)}" if threads else device
    return [name, profile, f"{1e6 * seconds:,.0f}", remark]


def main() -> None:
    """Prints a Markdown table."""
    heights = np.empty((SIDE, SIDE), np.float32)
    rows = [
        measure(profile, device, threads, heights)
        for device in sys.argv[1:] or ["cpu"]
        for threads in (sorted({1, binding.library().pf_cpu_threads()}) if device == "cpu" else [0])
        for profile in binding.PROFILES
    ]
    print(f"{SIDE}x{SIDE}, {FAULTS} faults, transition {TRANSITION}; the least of {ROUNDS}.\n")
    print(markdown_table(["device", "profile", "microseconds", ""], rows))


if __name__ == "__main__":
    main()
