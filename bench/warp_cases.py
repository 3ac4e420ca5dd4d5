"""The warps that are timed on every device, and the check of their outputs."""

from dataclasses import dataclass

import binding
import numpy as np
from common import FLOAT_BOUNDS, Image

import warp_reference  # isort: skip

WIDTH, HEIGHT = 3840, 2160
POSITION_ERROR = 2**-12

# A matrix, and the output's width and height.
MAPS = {
    "7°": warp_reference.rotation(WIDTH, HEIGHT, 7),
    "45°": warp_reference.rotation(WIDTH, HEIGHT, 45),
    "a slanted page": (
        warp_reference.rectification([1100, 200, 2700, 250, 3700, 2000, 150, 2100], 2400, 1350),
        2400,
        1350,
    ),
    "7°, a third of the size": (
        np.diag([1 / 3, 1 / 3, 1]) @ warp_reference.rotation(WIDTH, HEIGHT, 7)[0],
        1359,
        871,
    ),
}


@dataclass(frozen=True)
class Case:
    """One warp of noise."""

    map: str
    sampler: str
    dtype: str = "uint8"
    channels: int = 3
    alpha: bool = False

    def __str__(self) -> str:
        image = f"{self.dtype} x {self.channels}{', with alpha' * self.alpha}"
        return f"{self.map}, {self.sampler}, {image}"


CASES = (
    *(Case("7°", sampler) for sampler in ("bilinear", "point", "cubic", "anisotropic")),
    Case("7°", "bilinear", channels=1),
    Case("7°", "bilinear", channels=4),
    Case("7°", "bilinear", channels=4, alpha=True),
    Case("7°", "bilinear", "uint16"),
    Case("7°", "bilinear", "float32", 1),
    Case("7°", "bilinear", "float32"),
    Case("7°", "cubic", "float32", 1),
    Case("45°", "bilinear"),
    *(Case("a slanted page", sampler) for sampler in ("bilinear", "trilinear", "anisotropic")),
    *(Case("7°, a third of the size", sampler) for sampler in ("trilinear", "anisotropic")),
)


def noise(case: Case) -> Image:
    random, shape = np.random.default_rng(0), (HEIGHT, WIDTH, case.channels)
    if case.dtype == "float32":
        return random.random(shape, dtype=np.float32)
    return random.integers(0, np.iinfo(case.dtype).max + 1, shape).astype(case.dtype)


def is_right(case: Case, source: Image, output: Image) -> bool:
    """Compares some rows with the least and greatest results that the error of position allows."""
    matrix, width, height = MAPS[case.map]
    rows = slice(1, None, height // 4)
    exact = np.stack(
        [
            warp_reference.warp(
                source,
                matrix,
                width,
                height,
                case.sampler,
                alpha=case.alpha,
                rows=rows,
                nudge=nudge,
            )
            for nudge in [
                (0, 0),
                *((POSITION_ERROR * x, POSITION_ERROR * y) for x in (-1, 1) for y in (-1, 1)),
            ]
        ]
    )
    error = np.maximum(exact.min(axis=0) - output[rows], output[rows] - exact.max(axis=0))
    if case.alpha:
        error[..., :-1] *= exact[0, ..., -1:] / 255
    return bool(error.max() < FLOAT_BOUNDS.get(case.dtype, 1))


def plan_warp(case: Case, source: binding.Buffer) -> binding.Plan:
    matrix, width, height = MAPS[case.map]
    alpha = "straight" if case.alpha else "none"
    return binding.ExpressionPlan(
        f"warp(a, {matrix.tolist()}, width={width}, height={height}, sampler={case.sampler}, "
        f"alpha={alpha})",
        {"a": source},
    )
