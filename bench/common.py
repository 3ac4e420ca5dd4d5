"""The workloads, their inputs, and the check of their outputs against the reference."""

import ctypes
import hashlib
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests" / "reference"))

import resize_reference as resize_reference

Image = NDArray[Any]

# For inputs between 0 and 1.
FLOAT_BOUNDS = {"float16": 2**-11, "float32": 1e-5}


@dataclass(frozen=True)
class Workload:
    """One resize. Sizes are (width, height), and every image is (H, W, C)."""

    name: str
    source_size: tuple[int, int]
    size: tuple[int, int]
    channels: int
    dtype: str
    filter: str
    alpha: bool = False
    linear: bool = False

    @property
    def source_shape(self) -> tuple[int, int, int]:
        """Of the input."""
        return (self.source_size[1], self.source_size[0], self.channels)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of the output."""
        return (self.size[1], self.size[0], self.channels)

    @property
    def bytes_moved(self) -> int:
        """In and out together. The ceiling is a copy of half as many."""
        samples = math.prod(self.source_shape) + math.prod(self.shape)
        return samples * np.dtype(self.dtype).itemsize

    @property
    def is_plain_bytes(self) -> bool:
        """Whether it is also timed with match=pillow."""
        return self.dtype == "uint8" and not self.alpha

    def noise(self) -> Image:
        """The input: uniform from black to white, and the same at every call."""
        random = np.random.default_rng(self.source_shape)
        if self.dtype == "float32":
            return random.random(self.source_shape, dtype=np.float32)
        return random.integers(0, 256, self.source_shape, dtype=np.uint8)


WORKLOADS = (
    Workload("R1", (7680, 4320), (1920, 1080), 4, "uint8", "lanczos3"),
    Workload("R2", (3840, 2160), (1920, 1080), 3, "uint8", "lanczos3"),
    Workload("R3", (1920, 1080), (7680, 4320), 3, "uint8", "lanczos3"),
    Workload("R4", (1920, 1080), (3840, 2160), 3, "uint8", "cubic"),
    Workload("R5", (6000, 4000), (1621, 1081), 3, "uint8", "lanczos3"),
    Workload("R6", (6000, 4000), (300, 200), 3, "uint8", "lanczos3"),
    Workload("R7", (7680, 4320), (3840, 2160), 1, "float32", "cubic"),
    Workload("R8", (3840, 2160), (1280, 720), 4, "uint8", "lanczos3", alpha=True, linear=True),
)


@dataclass(frozen=True)
class Deviation:
    """From the reference: in levels for an integer type, and as a share of white for a float."""

    largest: float
    mean: float
    largest_inside: float  # away from the border, where libraries have different rules
    within_contract: bool


class Reference:
    """The exact result in nine crops of the output: its corners, edges and middle.

    The whole of a large image would take the reference minutes.
    """

    def __init__(self, workload: Workload, source: Image, crop: int = 48) -> None:
        self._workload = workload
        self._crops = [
            (rows, columns, self._compute(source, rows, columns))
            for rows in self._spans(workload.size[1], crop)
            for columns in self._spans(workload.size[0], crop)
        ]

    @staticmethod
    def _spans(size: int, crop: int) -> list[slice]:
        crop = min(crop, size)
        return [slice(start, start + crop) for start in (0, (size - crop) // 2, size - crop)]

    def _window(self, axis: int, outputs: slice) -> tuple[slice, float, float]:
        """Sources that hold every tap of the outputs, and the outputs' box within them."""
        ratio = self._workload.source_size[axis] / self._workload.size[axis]
        reach = 3 * max(ratio, 1) + 2
        start, stop = outputs.start * ratio, outputs.stop * ratio
        first = max(math.floor(start - reach), 0)
        return slice(first, math.ceil(stop + reach)), start - first, stop - first

    def _compute(self, source: Image, rows: slice, columns: slice) -> Image:
        source_columns, left, right = self._window(0, columns)
        source_rows, top, bottom = self._window(1, rows)
        return resize_reference.resize(
            source[source_rows, source_columns],
            columns.stop - columns.start,
            rows.stop - rows.start,
            self._workload.filter,
            box=(left, top, right, bottom),
            alpha=self._workload.alpha,
            linear=self._workload.linear,
        )

    def deviation(self, output: Image) -> Deviation:
        """Compares an output. With alpha, an error of colour counts times the opacity."""
        output = output.reshape(self._workload.shape)
        errors = np.stack(
            [np.abs(output[rows, columns] - exact) for rows, columns, exact in self._crops]
        )
        is_float = np.dtype(self._workload.dtype).kind == "f"
        if self._workload.alpha:
            opacity = np.stack([exact[..., -1:] for _, _, exact in self._crops])
            errors[..., :-1] *= opacity / (1 if is_float else np.iinfo(self._workload.dtype).max)
        largest, mean = float(errors.max()), float(errors.mean())
        bound = FLOAT_BOUNDS.get(self._workload.dtype)
        within_contract = largest <= bound if bound else largest < 1 and mean <= 0.3
        return Deviation(largest, mean, float(errors[len(errors) // 2].max()), within_contract)


def compile_c(name: str, *flags: str) -> ctypes.CDLL:
    """Builds a file of this folder for this processor, with $CC, and loads it."""
    command = [os.environ.get("CC", "cc"), "-O3", "-march=native", "-shared", "-fPIC", *flags]
    with tempfile.TemporaryDirectory() as folder:
        built = f"{folder}/peer.so"
        subprocess.run([*command, Path(__file__).with_name(name), "-o", built], check=True)
        return ctypes.CDLL(built)


def digest(output: Image) -> str:
    return hashlib.sha256(output.tobytes()).hexdigest()


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
