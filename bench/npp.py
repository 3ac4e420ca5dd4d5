"""NVIDIA's nppiResize and warps, as peers, through ctypes."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import c_double, c_int, c_size_t, c_void_p

import cupy as cp
import numpy as np
from common import Image, Workload
from cuda.pathfinder import load_nvidia_dynamic_lib

INTERPOLATIONS = {"point": 1, "bilinear": 2, "cubic": 4, "lanczos3": 16}
TYPES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}


class Size(ctypes.Structure):
    """NppiSize."""

    _fields_ = (("width", c_int), ("height", c_int))


class Rect(ctypes.Structure):
    """NppiRect."""

    _fields_ = (("x", c_int), ("y", c_int), ("width", c_int), ("height", c_int))


class StreamContext(ctypes.Structure):
    """NppStreamContext."""

    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", c_int),
    )


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(load_nvidia_dynamic_lib("nppig").abs_path)


def _default_stream() -> StreamContext:
    device = cp.cuda.runtime.getDeviceProperties(0)
    names = (
        "multiProcessorCount",
        "maxThreadsPerMultiProcessor",
        "maxThreadsPerBlock",
        "sharedMemPerBlock",
        "major",
        "minor",
    )
    return StreamContext(None, 0, *(device[name] for name in names))


def _launcher(operation: str, source: cp.ndarray, *arguments: object) -> Callable[[], None]:
    name = f"nppi{operation}_{TYPES[source.dtype.name]}_C{source.shape[2]}R_Ctx"
    function, stream = getattr(_library(), name), _default_stream()

    def run() -> None:
        status = function(*arguments, stream)
        if status != 0:
            raise RuntimeError(f"{name} gave status {status}")

    return run


def resizer(workload: Workload, source: cp.ndarray, output: cp.ndarray) -> Callable[[], None]:
    """A function that queues the resize on the default stream."""
    arguments: list[object] = []
    for image, size in ((source, workload.source_size), (output, workload.size)):
        arguments += [c_void_p(image.data.ptr), image.strides[0], Size(*size), Rect(0, 0, *size)]
    return _launcher("Resize", source, *arguments, INTERPOLATIONS[workload.filter])


def warper(
    matrix: Image, sampler: str, source: cp.ndarray, output: cp.ndarray
) -> Callable[[], None]:
    """Likewise for a warp, which writes no background. NPP's first pixel is centred on 0."""
    shift = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    own = np.linalg.inv(shift) @ matrix @ shift
    return _launcher(
        "WarpPerspective" if matrix[2, :2].any() else "WarpAffine",
        source,
        c_void_p(source.data.ptr),
        Size(*source.shape[1::-1]),
        source.strides[0],
        Rect(0, 0, *source.shape[1::-1]),
        c_void_p(output.data.ptr),
        output.strides[0],
        Rect(0, 0, *output.shape[1::-1]),
        (c_double * 9)(*(own / own[2, 2]).flat),
        INTERPOLATIONS[sampler],
    )
