"""Times warps on a CUDA GPU beside NPP's and a copy, and prints a Markdown table.

Data is on the device, and the L2 cache is flushed before every launch. Fails if an output of
pixfuse is further from the reference than its bound, or if NPP's shows another picture.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor

import binding
import cupy as cp
import npp
import numpy as np
from common import Image, markdown_table
from gpu_timing import ROUNDS, Launch, device_copy, microseconds
from warp_cases import CASES, HEIGHT, MAPS, WIDTH, Case, is_right, noise, plan_warp

HOST_MICROSECONDS = 100  # allowed for queueing a pyramid's launches, or for NPP's Python


def measure(case: Case, image: Image) -> tuple[list[str], Image]:
    """One row of the table, and pixfuse's output."""
    matrix, width, height = MAPS[case.map]
    source = cp.asarray(image)
    ours, theirs = (cp.zeros((height, width, case.channels), case.dtype) for _ in range(2))
    buffers = [
        binding.buffer_at(each.data.ptr, each.dtype, each.shape, each.strides, "cuda")
        for each in (source, ours)
    ]
    plan, options = plan_warp(case, buffers[0]), binding.run_options()
    launches: dict[str, Launch] = {
        "copy": device_copy((source.nbytes + ours.nbytes) // 2),
        "pixfuse": lambda: plan.run(buffers[1], options),
    }
    has_peer = case.sampler in npp.INTERPOLATIONS and not case.alpha
    if has_peer:
        launches["NPP"] = npp.warper(matrix, case.sampler, source, theirs)
    times = microseconds(launches, host=dict.fromkeys(launches, HOST_MICROSECONDS))
    output = ours.get()
    # NPP's cubic is another one, and its edges are hard.
    if (
        has_peer
        and np.abs(output[::64] - theirs.get()[::64].astype(float)).mean() > 0.05 * image.max()
    ):
        sys.exit(f"{case}: NPP's output is another picture")
    return [
        str(case),
        f"{times['copy']:.1f}",
        f"{times['pixfuse']:.1f}",
        f"{times['NPP']:.1f} ({times['NPP'] / times['pixfuse']:.2f}x)" if has_peer else "",
    ], output


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-check", action="store_true", help="skip the slow reference")
    check = not parser.parse_args().no_check
    images = [noise(case) for case in CASES]
    rows, outputs = zip(*map(measure, CASES, images), strict=True)
    with ThreadPoolExecutor() as pool:
        verdicts = list(pool.map(is_right, CASES, images, outputs)) if check else []
    if not all(verdicts):
        sys.exit(f"{CASES[verdicts.index(False)]}: the output is wrong")
    print(cp.cuda.runtime.getDeviceProperties(0)["name"].decode())
    print(f"From {WIDTH}x{HEIGHT}, in microseconds; medians of {ROUNDS}.\n")
    print(markdown_table(["warp", "copy", "pixfuse", "NPP"], rows))


if __name__ == "__main__":
    main()
