"""PIL images."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Node
from ._numpy import Framework, borrow_numpy
from ._types import Alpha

# Makes an image of the resize of an array that stood for one.
Restore = Callable[[NDArray[Any]], Any]

_ALPHA: dict[str, Alpha] = {
    "LA": "straight",
    "RGBA": "straight",
    "La": "premultiplied",
    "RGBa": "premultiplied",
}
# A result's mode, by its type and the shape of a pixel.
_MODES: dict[tuple[object, ...], str] = {
    ("uint8",): "L",
    ("uint8", 2): "LA",
    ("uint8", 3): "RGB",
    ("uint8", 4): "RGBA",
    ("uint16",): "I;16",
    ("int32",): "I",
    ("float32",): "F",
    ("bool",): "1",
}
# Where the channels lie in Pillow's memory, which gives a pixel one byte or four: the type, the
# bytes of a pixel, and the channels' count and stride.
_STORAGE: dict[str, tuple[str, int, tuple[int, ...], tuple[int, ...]]] = {
    "L": ("|u1", 1, (), ()),
    "LA": ("|u1", 4, (2,), (3,)),
    "RGB": ("|u1", 4, (3,), (1,)),
    "RGBA": ("|u1", 4, (4,), (1,)),
    "CMYK": ("|u1", 4, (4,), (1,)),
    "I": ("=i4", 4, (), ()),
    "F": ("=f4", 4, (), ()),
}
# Pillow exports a and b as signed bytes, which would wrap when blended. It holds them plus 128.
_LAB_SIGNS = np.array([0, 128, 128], np.uint8)
# Modes whose channels are not grey or RGB, with or without alpha.
OTHER_COLOURS = ("CMYK", "YCbCr", "HSV", "LAB", "RGBX")


class _Pixels:
    """Shows an image's own memory to NumPy, for as long as Arrow's capsule pins it."""

    def __init__(self, image: Any, mode: str) -> None:
        typestr, pixel, channels, stride = _STORAGE[mode]
        self._capsule = image.__arrow_c_array__()[1]
        self.__array_interface__ = {
            "version": 3,
            "data": (_core.arrow_address(self._capsule), True),
            "typestr": typestr,
            "shape": (image.height, image.width, *channels),
            "strides": (image.width * pixel, pixel, *stride),
        }


def _pixels_of(image: Any, lent_as: str | None = None) -> NDArray[Any]:
    """Pillow lends memory that is its own, in one block and with no padding. The rest is copied."""
    image.load()
    if image.mode == "LAB":
        return np.asarray(image) ^ _LAB_SIGNS
    if (
        image.mode in _STORAGE
        and hasattr(image, "__arrow_c_array__")
        and not image.readonly
        and 0 not in image.size
        and sys.modules["PIL.Image"].core.get_alignment() == 1
    ):
        with contextlib.suppress(ValueError):  # several blocks
            return np.asarray(_Pixels(image, lent_as or image.mode))
    return np.asarray(image)


def _expanded(image: Any) -> Any:
    """The image with values that can be blended."""
    return image.convert(_blended_mode(image)) if image.mode in ("P", "PA", "1") else image


class Pillow(Framework):
    """A result that no mode can hold, such as a batch, is NumPy's."""

    is_mutable = False

    def borrow(self, array: Any) -> Node:
        image = _expanded(array)
        pixels = borrow_numpy(_pixels_of(image)).source
        return _core.from_buffer(image, pixels)

    def borrow_member(self, array: Any) -> Node:
        return borrow_numpy(_pixels_of(_expanded(array)))

    def declared_alpha(self, array: Any) -> Alpha:
        return _ALPHA.get(_blended_mode(array), "none")

    def finish(self, output: Node, like: Node) -> Any:
        kind = (output.dtype, *output.shape[2:])
        if len(output.shape) < 2 or kind not in _MODES:
            return super().finish(output, like)
        module, source, pixels = sys.modules["PIL.Image"], like.source, output.source
        same_kind = kind == (like.dtype, *like.shape[2:])
        if same_kind and output.dtype == "uint8":
            stored = pixels ^ _LAB_SIGNS if source.mode == "LAB" else pixels
            image = module.frombytes(source.mode, pixels.shape[1::-1], stored)
        elif (source.mode, _MODES[kind]) == ("RGBa", "LA"):
            image = module.frombytes("La", pixels.shape[1::-1], pixels)
        else:
            image = module.fromarray(pixels).copy()  # which, unlike a view, can be drawn on
        if same_kind:
            image.info.update(source.info)
        return image


def is_pillow(image: object) -> bool:
    """Without importing Pillow."""
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(image, module.Image)


def _blended_mode(image: Any) -> str:
    if not is_pillow(image):
        return "an array"
    if image.mode in ("P", "PA"):
        return "RGBA" if image.has_transparency_data else "RGB"
    return "L" if image.mode == "1" else str(image.mode).replace("I;16B", "I;16")


def shared_mode(images: Sequence[Any]) -> str:
    """The mode of a list's images once they are expanded, which must be the same."""
    first = _blended_mode(images[0])
    for index, mode in enumerate(map(_blended_mode, images)):
        if mode != first:
            raise ValueError(f"image {index} of the batch: it is {mode}, and the first is {first}")
    return first


def is_indexed(image: Any) -> bool:
    """Whether it is an image that Pillow resizes by copying, whatever the filter."""
    return is_pillow(image) and image.mode in ("P", "1")


def _from_indices(like: Any, indices: NDArray[Any]) -> Any:
    module = sys.modules["PIL.Image"]
    if like.mode == "1":
        image = module.fromarray(indices).convert("1", dither=0)
    else:
        image = module.frombytes("P", indices.shape[::-1], indices)
        if like.palette:
            image.putpalette(like.getpalette(like.palette.mode), like.palette.mode)
    image.info.update(like.info)
    return image


def as_indices(image: Any) -> tuple[NDArray[Any], Restore]:
    """The indices of a P image, or the bits of a 1 image as bytes."""
    return np.asarray(image.convert("L") if image.mode == "1" else image), partial(
        _from_indices, image
    )


def clearest_index(image: Any) -> int:
    """The first of a P image's most transparent entries."""
    entries = _from_indices(image, np.arange(256, dtype=np.uint8)[None])
    return int(np.argmin(entries.convert("RGBA").getchannel("A")))


def _from_words(like: Any, words: NDArray[Any]) -> Any:
    layout = "RGBX" if words.shape[2] == 4 else "RGB"
    image = sys.modules["PIL.Image"].frombytes("RGB", words.shape[1::-1], words, "raw", layout)
    image.info.update(like.info)
    return image


def as_words(image: Any) -> tuple[NDArray[Any], Restore]:
    """An RGB image with Pillow's unused fourth byte, which is quicker to filter than to skip."""
    return _pixels_of(image, "RGBA"), partial(_from_words, image)


def as_rgb_or_gray(image: Any) -> Any:
    """Converts an image of another colour model."""
    return image.convert("RGB") if image.mode in OTHER_COLOURS else image


def with_key_as_alpha(image: Any) -> Any:
    """Converts an image in which one colour stands for transparent."""
    is_keyed = image.mode in ("1", "L", "RGB") and "transparency" in image.info
    return image.convert("RGBA" if image.mode == "RGB" else "LA") if is_keyed else image
