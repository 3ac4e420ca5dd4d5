"""The peers of bench/gpu.py. None has alpha or linear light, so there they do less work."""

from collections.abc import Callable

import cupy as cp
import cvcuda
import npp
import torch
from common import Workload
from torchvision.transforms.v2 import functional

# Queues a resize on the default stream, and returns the array that will hold the result.
Peer = Callable[[], "cp.ndarray | torch.Tensor"]


def _npp(workload: Workload, source: cp.ndarray) -> Peer:
    output = cp.zeros(workload.shape, workload.dtype)
    resize = npp.resizer(workload, source, output)

    def run() -> cp.ndarray:
        resize()
        return output

    return run


def _cvcuda(workload: Workload, source: cp.ndarray, *, pillow: bool) -> Peer:
    output = cp.zeros(workload.shape, workload.dtype)
    tensors = [cvcuda.as_tensor(image[None], "NHWC") for image in (output, source)]
    kind = {"cubic": cvcuda.Interp.CUBIC, "lanczos3": cvcuda.Interp.LANCZOS}[workload.filter]
    formats = {1: cvcuda.Format.F32, 3: cvcuda.Format.RGB8, 4: cvcuda.Format.RGBA8}
    stream = cvcuda.Stream.default

    def run() -> cp.ndarray:
        if pillow:
            cvcuda.pillowresize_into(*tensors, formats[workload.channels], kind, stream=stream)
        else:
            cvcuda.hq_resize_into(*tensors, antialias=True, interpolation=kind, stream=stream)
        return output

    return run


def _torchvision(workload: Workload, source: cp.ndarray) -> Peer:
    """Antialiased and bicubic, since it has no Lanczos on a GPU. It allocates its output."""
    planes = torch.from_dlpack(source).permute(2, 0, 1).contiguous()
    bicubic = functional.InterpolationMode.BICUBIC
    return lambda: functional.resize(planes, workload.shape[:2], bicubic, antialias=True)


def peers(workload: Workload, source: cp.ndarray) -> dict[str, Peer]:
    """By name."""
    return {
        "NPP": _npp(workload, source),
        "CV-CUDA HQResize": _cvcuda(workload, source, pillow=False),
        "CV-CUDA PillowResize": _cvcuda(workload, source, pillow=True),
        "torchvision": _torchvision(workload, source),
    }
