"""The values that options take."""

import functools
from collections.abc import Sequence
from typing import Any, Literal, TypedDict

import numpy as np

Filter = Literal[
    "nearest", "area", "linear", "cubic", "mitchell", "bspline", "lanczos2", "lanczos3"
]
Sampler = Literal["point", "bilinear", "cubic", "trilinear", "anisotropic"]
Border = Literal["background", "clamp", "repeat", "mirror"]
Fit = Literal["stretch", "inside", "cover"]
Alpha = Literal["none", "straight", "premultiplied"]
Layout = Literal["HWC", "CHW", "NHWC", "NCHW"]
Weights = Literal["bt601", "bt709"]
Profile = Literal["step", "sine", "cosine"]
Box = Sequence[float]
Boxes = Box | Sequence[Box | None]


class ResizeOptions(TypedDict, total=False):
    """The options of `resize` that say what it computes."""

    width: int | None
    height: int | None
    scale: float | None
    filter: Filter
    box: Boxes | None
    antialias: bool
    alpha: Alpha | None
    linear_light: bool
    match: Literal["pillow"] | None
    layout: Layout
    fit: Fit
    no_enlarge: bool
    shorter: int | None
    crop: int | tuple[int, int] | None
    flip: bool | Sequence[bool]
    dtype: Any
    nodata: float | None
    out_nodata: float | None


class WarpOptions(TypedDict, total=False):
    """The named options of `warp` that say what it computes."""

    rotate: float | None
    corners: Any
    width: int | None
    height: int | None
    sampler: Sampler
    border: Border
    background: float | Sequence[float] | None
    alpha: Alpha | None
    linear_light: bool
    layout: Layout
    dtype: Any
    nodata: float | None
    out_nodata: float | None


def dtype_name(dtype: Any) -> str:
    """NumPy's spelling of any framework's type."""
    if isinstance(dtype, str):
        return _name_of_code(str(dtype))
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)


@functools.lru_cache
def _name_of_code(code: str) -> str:
    try:
        return np.dtype(code).name
    except TypeError:  # bfloat16, or a mistake that the library will name
        return code


class TypeName(str):
    """A type's name, which also equals that type in any framework, such as `np.uint8`."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            return other is not None and str(self) == dtype_name(other)
        except (TypeError, ValueError):
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other


def numpy_dtype(name: str) -> Any:
    """What NumPy, CuPy and JAX accept for the type of that name."""
    if name != "bfloat16":
        return name
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError("NumPy has no bfloat16 without the package ml_dtypes") from None
    return ml_dtypes.bfloat16
