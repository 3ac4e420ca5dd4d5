"""Resize and compute on images at the speed of memory, on a GPU or a CPU.

Functions take NumPy, PIL, PyTorch, CuPy, JAX and Dask arrays, and return what they were given.
`array` starts a lazy computation, whose steps fuse into as few kernels as they can.
"""

from . import _core
from ._array import Array, array
from ._cuda import DeviceArray
from ._devices import Device, devices
from ._files import LossWarning, read, write
from ._operations import evaluate, gray, resize
from ._terrain import relief, terrain
from ._warp import warp

__version__: str = _core.version

__all__ = [
    "Array",
    "Device",
    "DeviceArray",
    "LossWarning",
    "array",
    "devices",
    "evaluate",
    "gray",
    "read",
    "relief",
    "resize",
    "terrain",
    "warp",
    "write",
]
