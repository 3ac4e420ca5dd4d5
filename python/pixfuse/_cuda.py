"""What CUDA needs beyond the C library: its libraries, inputs that outlive a call, and an array."""

import ctypes
import functools
import os
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _pixfuse_launcher import nvidia_folders

from . import _core
from ._numpy import borrow_numpy
from ._types import TypeName, numpy_dtype

# DLPack's numbers. The driver has the same one for the default stream.
CUDA_DEVICE = 2
DEFAULT_STREAM = 1
NO_STREAM = -1


def _load_from_wheels(*patterns: str) -> None:
    """After this the library finds them by name."""
    for folder in map(Path, nvidia_folders()):
        for pattern in patterns:
            for library in folder.glob(pattern):
                ctypes.CDLL(str(library))


@functools.cache
def load_compiler() -> None:
    """Loads the NVRTC of NVIDIA's wheels."""
    _load_from_wheels("libnvrtc-builtins.so.*", "libnvrtc.so.*")


@functools.cache
def load_codec() -> None:
    """Loads their nvJPEG."""
    _load_from_wheels("libnvjpeg.so.*")


class Keeper:
    """Holds objects until the GPU has done the work that was queued when they were handed in."""

    _POLL_SECONDS = 0.02

    def __init__(self) -> None:
        self._held: deque[tuple[object, object]] = deque()
        self.restart()

    def restart(self) -> None:
        """A forked child has neither the thread nor, maybe, a lock that it can take."""
        self._lock = threading.Lock()
        self._is_watched = False

    def hold(self, objects: object, gpu: int, stream: int) -> None:
        """Also lets go of what earlier calls are done with."""
        self._held.append((_core.fence_create(gpu, stream), objects))
        with self._lock:
            done = self._take_done()
            if self._held and not self._is_watched:
                threading.Thread(target=self._watch, name="pixfuse", daemon=True).start()
                self._is_watched = True
        del done  # outside the lock, because freeing can run any code

    def _take_done(self) -> list[object]:
        done: list[object] = []
        while self._held and _core.fence_passed(self._held[0][0]):
            done.append(self._held.popleft())
        return done

    def _watch(self) -> None:
        goes_on = True
        while goes_on:
            time.sleep(self._POLL_SECONDS)
            with self._lock:
                done = self._take_done()
                goes_on = self._is_watched = bool(self._held)
            del done


KEEPER = Keeper()
os.register_at_fork(after_in_child=KEEPER.restart)


class DeviceArray:
    """An array on a CUDA GPU that belongs to no framework, as `read(device="cuda")` gives.

    pixfuse's functions take it, and so does any framework's `from_dlpack`, without a copy. Work on
    it is queued on the default stream.
    """

    __slots__ = ("_leaf",)

    def __init__(self, leaf: _core.Node) -> None:
        self._leaf = leaf

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._leaf.shape

    @property
    def dtype(self) -> str:
        """NumPy's name for the type."""
        return TypeName(self._leaf.dtype)

    @property
    def device(self) -> str:
        """Such as "cuda:0"."""
        return f"cuda:{self._leaf.gpu}"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        copy = np.empty(self.shape, numpy_dtype(self.dtype))
        _core.run(self._leaf, borrow_numpy(copy), (self.device, DEFAULT_STREAM, None, None))
        return copy

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA_DEVICE, self._leaf.gpu

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is shared where it is; numpy() copies it to the host")
        if stream is not None and stream not in (NO_STREAM, DEFAULT_STREAM):
            _core.fence_order(_core.fence_create(self._leaf.gpu, DEFAULT_STREAM), stream)
        return _core.to_dlpack(self._leaf)
