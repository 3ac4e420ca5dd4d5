"""Rotations, and affine and perspective warps."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from . import _core, _pillow
from ._array import Array, is_image_list
from ._operations import apply, check_layout, declared_alpha, listed
from ._types import Alpha, Border, Layout, Sampler, dtype_name

Numbers = tuple[float, ...]


def _numbers(values: Any, form: str, *shapes: tuple[int, ...]) -> Numbers | None:
    """The values in a row. They have one of the shapes; without any, they are one or a list."""
    if values is None:
        return None
    try:
        numbers = np.asarray(listed(values))
    except ValueError:
        raise ValueError(f"{form}, not {values!r}") from None
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"{form}, not {values!r}")
    if numbers.shape not in (shapes or ((), (max(numbers.size, 1),))):
        raise ValueError(f"{form}, not of shape {numbers.shape}")
    return tuple(map(float, numbers.flat))


def warp(
    image: Any,
    matrix: Any = None,
    *,
    rotate: float | None = None,
    corners: Any = None,
    width: int | None = None,
    height: int | None = None,
    sampler: Sampler = "anisotropic",
    border: Border = "background",
    background: float | Sequence[float] | None = None,
    alpha: Alpha | None = None,
    linear_light: bool = False,
    layout: Layout = "HWC",
    dtype: Any = None,
    nodata: float | None = None,
    out_nodata: float | None = None,
    device: object = "auto",
    out: Any = None,
    threads: int | None = None,
) -> Any:
    """Rotates or warps an image, or all the images of a stacked batch alike.

    >>> warp(photo, rotate=-2.5, background=255)

    Give one of `matrix`, `rotate` and `corners`. Pixel i covers [i, i + 1), and y runs downwards.
    The result is the same kind of array, on the same device.

    Args:
        matrix: A 2x3 or 3x3 map from source to output coordinates. The size stays the source's.
        rotate: Degrees clockwise. The canvas grows to fit, and quarter turns are exact.
        corners: The four (x, y) of the source that become the result's top left, top right,
            bottom right and bottom left corners.
        width, height: The result's size, in place of the above.
        sampler: `anisotropic` and `trilinear` do not alias where the map shrinks. `point` copies
            any type exactly, as label masks need.
        border: What lies outside the source.
        background: In the image's own units: one number, or one for each channel. By default it
            is zero, which is transparent where there is alpha; or else no-data.

    The other options are those of `resize`.
    """
    if sum(given is not None for given in (matrix, rotate, corners)) != 1:
        raise TypeError("warp() takes exactly one of matrix, rotate and corners")
    if is_image_list(image):
        raise TypeError("warp() takes one image or a stacked batch; resize() stacks a list")
    outside = _numbers(background, "a background is a number, or one for each channel")
    restore = None
    if _pillow.is_pillow(image):
        check_layout(image, layout)
        is_usual = dtype is None and out is None and nodata is None and out_nodata is None
        if image.mode == "1" and outside == (1,):  # its white, which is sampled as 255
            outside = (255,)
        if sampler == "point" and _pillow.is_indexed(image):
            if image.mode == "P" and outside is None and is_usual:
                outside = (float(_pillow.clearest_index(image)),)
            image, restore = _pillow.as_indices(image)
            restore = restore if out is None and dtype is None else None
        elif image.mode == "RGB" and alpha is None and layout == "HWC" and is_usual:
            if outside is None or len(outside) in (1, 3):
                image, restore = _pillow.as_words(image)
                outside = outside and (outside * 4)[:4]
    if alpha is None:
        alpha = declared_alpha(image)
    # fmt: off
    options = (
        _numbers(matrix, "a matrix is 2x3 or 3x3", (2, 3), (3, 3), (6,), (9,)),
        (_numbers(rotate, "rotate is one number of degrees", ()) or (0.0,))[0],
        _numbers(corners, "corners are four (x, y)", (4, 2), (8,), (4, 1, 2)),
        width, height, sampler, border, outside, alpha, layout,
        None if dtype is None else dtype_name(dtype), linear_light, nodata, out_nodata,
    )
    # fmt: on
    result = apply(partial(_core.warp, options), (image,), device, out, threads)
    if isinstance(image, Array):
        result._alpha, result._mode = alpha, image._mode
    return restore(result) if restore else result
