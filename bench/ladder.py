"""The ladder from a plain loop to pixfuse, for enlarging with lanczos3 and cubic. Needs CuPy.

The lower rungs sum 6x6 or 4x4 sources for each pixel, with weights worked out beforehand.
Transfers are of pageable memory, into a preallocated output. Every output is checked.
"""

import functools
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import binding
import cupy as cp
import numpy as np
from common import (
    WORKLOADS,
    Image,
    Reference,
    Workload,
    compile_c,
    markdown_table,
    resize_reference,
)
from gpu_timing import Launch, microseconds
from transfers import milliseconds

FOLDER = Path(__file__).resolve().parent
NAMES = ("R3", "R4")
BLOCK = (32, 8)
LOOP = "a plain loop, one CPU thread"


def tap_count(workload: Workload) -> int:
    """Along one axis."""
    return int(2 * resize_reference.FILTERS[workload.filter][0])


def tap_table(workload: Workload, axis: int) -> Image:
    """The `taps` of ladder_pixel.h for each output, as 32-bit words."""
    sources, outputs = workload.source_size[axis], workload.size[axis]
    index, weight = resize_reference.taps(sources, outputs, workload.filter, 0, sources, True)
    used = np.sort(np.argsort(weight == 0, kind="stable")[:, : tap_count(workload)])
    words = (index.astype(np.int32), weight.astype(np.float32).view(np.int32))
    return np.hstack([np.take_along_axis(table, used, 1) for table in words])


def loop_milliseconds(workload: Workload, source: Image, output: Image) -> float:
    """One run, since it takes seconds."""
    enlarge = compile_c("ladder_loop.c", f"-DTAPS={tap_count(workload)}").enlarge
    rows, columns = tap_table(workload, 1), tap_table(workload, 0)
    start = time.perf_counter()
    enlarge(
        source.ctypes, source.strides[0], rows.ctypes, columns.ctypes, output.ctypes, *workload.size
    )
    return 1e3 * (time.perf_counter() - start)


def texture_of(image: cp.ndarray) -> cp.cuda.texture.TextureObject:
    """A texture of single bytes over the same memory, since none has three channels."""
    texture, runtime = cp.cuda.texture, cp.cuda.runtime
    resource = texture.ResourceDescriptor(
        runtime.cudaResourceTypePitch2D,
        arr=image,
        chDesc=texture.ChannelFormatDescriptor(8, 0, 0, 0, runtime.cudaChannelFormatKindUnsigned),
        width=image.strides[0],
        height=len(image),
        pitchInBytes=image.strides[0],
    )
    return texture.TextureObject(resource, texture.TextureDescriptor())


def thread_per_pixel(
    workload: Workload, source: cp.ndarray, output: cp.ndarray, *, texture: bool
) -> Launch:
    """A launch of ladder_threads.cu."""
    options = (f"-I{FOLDER}", f"-DTAPS={tap_count(workload)}", f"-DTEXTURE={int(texture)}")
    kernel = cp.RawKernel((FOLDER / "ladder_threads.cu").read_text(), "enlarge", options)
    grid = tuple(math.ceil(side / step) for side, step in zip(workload.size, BLOCK, strict=True))
    arguments = (
        texture_of(source) if texture else source,
        np.int32(source.strides[0]),
        *(cp.asarray(tap_table(workload, axis)) for axis in (1, 0)),
        output,
        *map(np.int32, workload.size),
    )
    return functools.partial(kernel, grid, BLOCK, arguments)


def pixfuse(workload: Workload, source: Image, output: Image, device: str) -> Launch:
    """Runs a plan that was made beforehand, on arrays of NumPy or CuPy."""
    buffers = [
        binding.buffer_at(each.data.ptr, each.dtype, each.shape, each.strides, "cuda")
        if isinstance(each, cp.ndarray)
        else binding.host_buffer(each)
        for each in (source, output)
    ]
    plan = binding.ResizePlan(buffers[0], *workload.size, workload.filter)
    options = binding.run_options(device, threads=1 if device == "cpu" else 0)
    return functools.partial(plan.run, buffers[1], options)


def measure(workload: Workload) -> dict[str, float]:
    """Milliseconds by rung."""
    source, output = workload.noise(), np.zeros(workload.shape, np.uint8)
    there, result = cp.asarray(source), cp.asarray(output)
    reference = Reference(workload, source)

    def check(name: str) -> None:
        if not reference.deviation(output).within_contract:
            sys.exit(f"{workload.name}, {name}: the output is wrong")
        output.fill(0)
        result.set(output)

    def with_transfers(launch: Launch) -> Callable[[], object]:
        return lambda: (there.set(source), launch(), result.get(out=output))

    times = {LOOP: loop_milliseconds(workload, source, output)}
    check(LOOP)
    kernels = {
        "a GPU thread a pixel": thread_per_pixel(workload, there, result, texture=False),
        "a GPU thread a pixel, textures": thread_per_pixel(workload, there, result, texture=True),
    }
    from_host = {
        "pixfuse, one CPU thread": pixfuse(workload, source, output, "cpu"),
        **{f"{name}, with transfers": with_transfers(each) for name, each in kernels.items()},
        "pixfuse, with transfers": pixfuse(workload, source, output, "cuda"),
    }
    kernels["pixfuse"] = pixfuse(workload, there, result, "cuda")
    for name, run in (from_host | {n: with_transfers(each) for n, each in kernels.items()}).items():
        run()
        check(name)
    times |= milliseconds(from_host)
    return times | {name: each / 1e3 for name, each in microseconds(kernels, 11).items()}


def main() -> None:
    """Prints a Markdown table."""
    results = {f"{w.name}, {w.filter}": measure(w) for w in WORKLOADS if w.name in NAMES}
    rows = [
        [name, *(f"{t[name]:.4g} ({t[LOOP] / t[name]:,.0f}x)" for t in results.values())]
        for name in next(iter(results.values()))
    ]
    print(cp.cuda.runtime.getDeviceProperties(0)["name"].decode())
    print("Milliseconds, and the speed over the plain loop.\n")
    print(markdown_table(["", *results], rows))


if __name__ == "__main__":
    main()
