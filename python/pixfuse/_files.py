"""Image files."""

import operator
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import numpy as np

from . import _core, _cuda, _pillow
from ._array import array
from ._core import Node
from ._frameworks import borrow
from ._run import queue, run
from ._types import Alpha

Path = str | os.PathLike[str]
Source = Path | bytes | bytearray | memoryview
Mode = Literal["L", "LA", "RGB", "RGBA"]

# A mode's channels, from those of a grey or a colour picture.
_CHANNELS = {"L": "y", "LA": "ya", "RGB": "rgb", "RGBA": "rgba"}
# The type, white, channels and alpha of a JPEG that has the mode already.
_PLAIN = {"L": ("uint8", 255, (), "none"), "RGB": ("uint8", 255, (3,), "none")}
_BYTES = (bytes, bytearray, memoryview)


class LossWarning(UserWarning):
    """A file was written, but its format could not hold everything, such as alpha or 16 bits."""


def _in_mode(image: Node, mode: str, alpha: Alpha, white: float) -> Node:
    """Eight bits, white to white, and the mode's channels."""
    shape = image.shape
    colours = (shape[2] if len(shape) == 3 else 1) - (alpha != "none")
    if len(shape) not in (2, 3) or colours not in (1, 3):
        raise ValueError(f"a mode needs a grey or an RGB picture, not bands of shape {shape}")
    lines = ["p = file" if len(shape) == 3 else "p = file[..., None]"]
    if alpha == "premultiplied":
        lines.append("c = where(p[..., -1:] > 0, p * white / p[..., -1:], 0)")
    else:
        lines.append("c = p")
    if image.dtype != "uint8" or white != 255 or alpha == "premultiplied":
        lines += ["p = uint8(p * (255 / white))", "c = uint8(c * (255 / white))"]
    lines += [f"{name} = c[..., {i % colours}]" for i, name in enumerate("rgb")]
    lines.append(f"y = gray(c[..., :{colours}])")
    lines.append("a = uint8(255)" if alpha == "none" else "a = p[..., -1]")
    if mode == "RGB" and colours == 3:
        lines.append("c[..., :3]")
    else:
        lines.append("y" if mode == "L" else f"stack([{', '.join(_CHANNELS[mode])}], axis=-1)")
    return _core.build("\n".join(lines), ("file", "white"), (image, _core.scalar(white)))


def _bytes_of(source: object) -> bytes | None:
    """None for a path."""
    if isinstance(source, _BYTES):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a file is a path or bytes, not {type(source).__name__}")
    return None


def _name_of(sources: Sequence[Any], is_list: bool, index: int) -> str:
    """What errors call a source. Raises FileNotFoundError and its like."""
    if isinstance(sources[index], _BYTES):
        return f"the bytes at index {index}" if is_list else "the bytes"
    os.stat(sources[index])
    return os.fsdecode(sources[index])


@contextmanager
def _naming(name_of: Callable[[int], str], index: int) -> Iterator[None]:
    """Says which file an error is of."""
    try:
        yield
    except (OSError, ValueError) as error:
        kind = OSError if isinstance(error, OSError) else ValueError
        raise kind(f"{name_of(index)}: {error}") from None


def _read_to_host(
    sources: Sequence[Any],
    name_of: Callable[[int], str],
    mode: Mode | None,
    orient: bool,
    device: object,
    threads: int | None,
    max_pixels: int | None,
    max_memory: int | None,
) -> list[Any]:
    """Each file streams into NumPy's memory, through the conversion to the mode."""
    total = _core.cpu_threads() if threads is None else operator.index(threads)
    workers = max(1, min(total, len(sources)))
    share = total // workers

    def read_one(index: int) -> Any:
        data, name = _bytes_of(sources[index]), name_of(index)
        settings = (device, 0, share, max_memory)
        image, alpha, white = _core.open_file(name, data, orient, max_pixels, settings)
        with _naming(name_of, index):
            if mode is not None:
                image = _in_mode(image, mode, alpha, white)
            pixels = np.empty(image.shape, image.dtype)
            output = borrow(pixels)
            queue(_core.run, (image, output), (output,), device, share, max_memory)
        return pixels

    if workers == 1:
        return [read_one(index) for index in range(len(sources))]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(read_one, range(len(sources))))


def _as_input(source: Any) -> tuple[bytes | None, bytes | None]:
    if (data := _bytes_of(source)) is not None:
        return None, data
    path = os.fsencode(source)
    if b"\0" in path:
        raise ValueError("embedded null byte")
    return path, None


def _read_to_gpu(
    sources: Sequence[Any],
    name_of: Callable[[int], str],
    mode: Mode | None,
    orient: bool,
    device: object,
    threads: int | None,
    max_pixels: int | None,
    max_memory: int | None,
) -> list[Any]:
    """The library decodes all the files at once. Those that lack the mode are then converted."""
    _cuda.load_compiler()
    _cuda.load_codec()
    settings = (device, 0, threads, max_memory)
    inputs = tuple(map(_as_input, sources))
    pictures = _core.read_files(inputs, name_of, orient, max_pixels, settings)
    images = []
    for index, (leaf, alpha, white) in enumerate(pictures):
        image = _cuda.DeviceArray(leaf)
        if mode is not None and (leaf.dtype, white, leaf.shape[2:], alpha) != _PLAIN.get(mode):
            source = borrow(image)
            with _naming(name_of, index):
                image = run(_in_mode(source, mode, alpha, white), (source,), device, None, threads)
        images.append(image)
    return images


def read(
    path: Source | Sequence[Source],
    mode: Mode | None = None,
    orient: bool = True,
    device: object = "cpu",
    *,
    threads: int | None = None,
    max_pixels: int | None = None,
    max_memory: int | None = None,
) -> Any:
    """The pixels of a JPEG, PNG, TIFF, WebP, HEIC, AVIF, PNM or .npy file, as (H, W) or (H, W, C).

    Args:
        path: A path, or a file's bytes. A list or tuple of them is decoded in parallel, and gives
            a list, which `resize` takes as a batch. The first one that fails raises its error.
        mode: Converts to 8 bits with these channels. By default the file's own are kept.
        orient: Turns the picture upright, as its EXIF orientation says.
        device: With "cuda[:N]" the result is a `DeviceArray` there, and nvJPEG decodes JPEGs,
            a few levels differently from Pillow. Else the result is NumPy's.
        threads: The most CPU threads.
        max_pixels, max_memory: Raise or lower the limits on each file's pixels and bytes held.
    """
    if mode is not None and mode not in _CHANNELS:
        raise ValueError(f"unknown mode {mode!r}; the choices are {', '.join(_CHANNELS)}")
    is_list = isinstance(path, list | tuple)
    sources: Sequence[Any] = path if isinstance(path, list | tuple) else (path,)
    name_of = partial(_name_of, sources, is_list)
    read_all = _read_to_gpu if str(device).startswith("cuda") else _read_to_host
    images = read_all(sources, name_of, mode, orient, device, threads, max_pixels, max_memory)
    return images if is_list else images[0]


def write(
    path: Path,
    image: Any,
    *,
    quality: int = 85,
    alpha: Alpha | None = None,
    metadata_from: Path | None = None,
    device: object = "auto",
    threads: int | None = None,
    max_memory: int | None = None,
) -> None:
    """Writes an (H, W) or (H, W, C) image, in the format that the path's extension names.

    The file appears whole or not at all. A lazy array is computed a few rows at a time. What the
    format cannot hold is converted, with a `LossWarning`; a float image's white is 1.

    Args:
        quality: Of a JPEG, WebP or AVIF, from 1 to 100.
        alpha: What the last channel is. By default the last of 2 or 4 is straight alpha.
        metadata_from: The file that the pixels came from, whose profile, EXIF and XMP are kept.
        device, threads, max_memory: As for `Array.eval`.
    """
    if not 1 <= quality <= 100:
        raise ValueError(f"the quality is {quality}; it must be from 1 to 100")
    os.stat(os.path.dirname(path) or os.curdir)  # for FileNotFoundError and its like
    if metadata_from is not None:
        os.stat(os.fspath(metadata_from))
    if _pillow.is_pillow(image):
        image = _pillow.as_rgb_or_gray(image if alpha else _pillow.with_key_as_alpha(image))
    lazy = array(image)
    lazy._require_rgb_or_gray()
    node, inputs = lazy._graph()
    if alpha is None:
        by_channels: Alpha = "straight" if node.shape[2:] in ((2,), (4,)) else "none"
        alpha = by_channels if lazy._alpha == "none" else lazy._alpha
    arguments = (node, path, quality, alpha, metadata_from)
    for notice in queue(_core.write_file, arguments, inputs, device, threads, max_memory):
        warnings.warn(f"{path}: {notice}", LossWarning, stacklevel=2)
