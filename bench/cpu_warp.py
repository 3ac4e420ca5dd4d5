"""Times warps on the CPU beside OpenCV's, and prints a Markdown table.

Both write into an array that exists, and take turns. Fails if an output of pixfuse is further from
the reference than its bound, or if OpenCV's shows another picture.
"""

import argparse
import sys

import binding
import cv2
import numpy as np
from common import Image, markdown_table
from cpu import median_milliseconds
from cpu_peers import Trial
from warp_cases import CASES, HEIGHT, MAPS, WIDTH, Case, is_right, noise, plan_warp

TURNS = 11
OPENCV_FLAGS = {"point": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}


def our_trial(case: Case, source: Image, output: Image, threads: int) -> Trial:
    plan = plan_warp(case, binding.host_buffer(source))
    buffer, options = binding.host_buffer(output), binding.run_options("cpu", threads=threads)
    return Trial(lambda: plan.run(buffer, options))


def opencv_trial(case: Case, source: Image, output: Image) -> Trial:
    """OpenCV's first pixel is centred on 0."""
    matrix, width, height = MAPS[case.map]
    shift = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    own, flags = np.linalg.inv(shift) @ matrix @ shift, OPENCV_FLAGS[case.sampler]
    if matrix[2, :2].any():
        return Trial(lambda: cv2.warpPerspective(source, own, (width, height), output, flags))
    return Trial(lambda: cv2.warpAffine(source, own[:2], (width, height), output, flags))


def measure(case: Case, check: bool) -> list[str]:
    """One row of the table."""
    source, (_, width, height) = noise(case), MAPS[case.map]
    ours, theirs = np.zeros((2, height, width, case.channels), case.dtype)
    has_peer = case.sampler in OPENCV_FLAGS and not case.alpha
    cells = []
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        trials = {"pixfuse": our_trial(case, source, ours, threads)}
        if has_peer:
            trials["OpenCV"] = opencv_trial(case, source, theirs)
        times = median_milliseconds(trials, TURNS)
        cells.append(f"{times['pixfuse']:.1f}")
        ratio = times.get("OpenCV", 0) / times["pixfuse"]
        cells.append(f"{times['OpenCV']:.1f} ({ratio:.1f}x)" if has_peer else "")
    if check and not is_right(case, source, ours):
        sys.exit(f"{case}: the output is wrong")
    # OpenCV's cubic is a sharper one.
    if has_peer and np.abs(ours[::64] - theirs[::64].astype(float)).mean() > 0.03 * source.max():
        sys.exit(f"{case}: OpenCV's output is another picture")
    return [str(case), *cells]


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-check", action="store_true", help="skip the slow reference")
    check = not parser.parse_args().no_check
    rows = [measure(case, check) for case in CASES]
    print(
        f"From {WIDTH}x{HEIGHT}, in milliseconds; medians of {TURNS}. OpenCV {cv2.__version__}.\n"
    )
    print(markdown_table(["warp", "one thread", "OpenCV", "two threads", "OpenCV"], rows))


if __name__ == "__main__":
    main()
