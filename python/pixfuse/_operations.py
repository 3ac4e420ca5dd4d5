"""The functions on images. Each makes a builder of nodes, and `apply` does the rest."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from . import _core, _dask, _pillow
from ._array import Array, ImageList, array, is_image_list
from ._core import Node
from ._frameworks import BY_TYPE, framework_of
from ._operands import SEQUENCES, gather
from ._run import run
from ._types import Alpha, Boxes, Filter, Fit, Layout, Weights, dtype_name


def deliver(
    result: Node,
    inputs: tuple[Node, ...],
    lazy: bool,
    device: object,
    out: Any,
    threads: int | None,
) -> Any:
    """The result as a lazy array, or computed."""
    if not lazy:
        return run(result, inputs, device, out, threads)
    if device != "auto" or out is not None or threads is not None:
        raise TypeError(
            "the result of a lazy array is lazy; give device, out and threads to eval()"
        )
    return Array(result, inputs)


def apply(
    build: Callable[..., Node],
    operands: Sequence[Any],
    device: object,
    out: Any,
    threads: int | None,
) -> Any:
    """Gives `build(*nodes)` as the kind of array that the operands are: lazy, Dask or in memory.

    Dask sends `build` to its workers, so it must be something that can be pickled.
    """
    lazy = False
    for operand in operands:
        if _dask.is_dask(operand):
            if out is not None:
                raise TypeError("the result of a Dask array is lazy, so it takes no out")
            return _dask.apply(build, operands, device, threads)
        lazy |= isinstance(operand, Array)
    nodes, inputs = gather(operands)
    return deliver(build(*nodes), inputs, lazy, device, out, threads)


def declared_alpha(image: Any) -> Alpha:
    """Only a PIL image says that it has alpha."""
    return image._alpha if isinstance(image, Array) else framework_of(image).declared_alpha(image)


def check_layout(image: Any, layout: Layout) -> None:
    if layout in ("CHW", "NCHW") and _pillow.is_pillow(image):
        raise ValueError("a PIL image is HWC; for channels first, transpose a lazy array of it")


def _copies_indices(images: Sequence[Any], filter: Filter, match: object) -> bool:
    """Pillow copies a palette's indices with every filter."""
    copies = filter == "nearest" or (match is not None and filter in get_args(Filter))
    return copies and all(map(_pillow.is_indexed, images))


def listed(values: Any) -> Any:
    """An array of any library as lists, which are quicker to read."""
    return values.tolist() if hasattr(values, "tolist") else values


def _is_box_each(box: Any) -> bool:
    if not isinstance(box, SEQUENCES) or not box:
        return False
    return box[0] is None or np.ndim(box[0]) > 0


def _for_each(count: int, values: Any, is_each: bool, name: str) -> tuple[object, ...]:
    if not is_each:
        return (values,) * count
    if len(values) != count:
        raise ValueError(f"there are {count} images and {len(values)} {name}")
    return tuple(values if isinstance(values[0], list | tuple | int) else map(listed, values))


def _resize_each(
    source: Array, layout: Layout, options: tuple[object, ...], box: Any, flip: Any
) -> Node:
    """A batch in which each image may have its own size, box and flip."""
    images = source._inputs if isinstance(source, ImageList) else source._node
    if isinstance(images, Node) and (images.source is None or layout not in ("NHWC", "NCHW")):
        raise ValueError(
            "a box or a flip for each image needs a list of images, or an array in memory with "
            "the layout NHWC or NCHW"
        )
    boxes = _for_each(len(source), box, _is_box_each(box), "boxes")
    flips = _for_each(len(source), flip, isinstance(flip, SEQUENCES), "flips")
    return _core.resize_list(options, boxes, flips, images)


def resize(
    image: Any,
    *,
    width: int | None = None,
    height: int | None = None,
    scale: float | None = None,
    filter: Filter = "lanczos3",
    box: Boxes | None = None,
    antialias: bool = True,
    alpha: Alpha | None = None,
    linear_light: bool = False,
    match: Literal["pillow"] | None = None,
    layout: Layout = "HWC",
    device: object = "auto",
    out: Any = None,
    fit: Fit = "stretch",
    shorter: int | None = None,
    crop: int | tuple[int, int] | None = None,
    flip: bool | Sequence[bool] = False,
    dtype: Any = None,
    nodata: float | None = None,
    threads: int | None = None,
    no_enlarge: bool = False,
    out_nodata: float | None = None,
) -> Any:
    """Resizes an image, a stacked batch, or a list of images of any sizes into one batch.

    The result is the same kind of array, on the same device.

    Args:
        width, height, scale: One side, both, or a scale. One side or a scale keeps the aspect.
        filter: `nearest` copies any type exactly, as label masks need.
        box: (left, top, right, bottom) of the source, which may be fractional; or one an image.
        antialias: Whether the filter widens when shrinking.
        alpha: What the last channel is. By default only a PIL image's mode declares alpha.
        linear_light: Filters sRGB colour as linear light.
        match: "pillow" gives the very bytes of Pillow's `Image.resize`.
        layout: The order of the axes, in and out. (H, W) is HWC or CHW.
        device: Where to compute: "auto", "cpu", "cuda[:N]" or "opencl[:N]".
        out: An array of the result's shape and type, with any strides, to write and return.
        fit: What both sides together mean: that size, `inside` it, or a crop to `cover` it.
        shorter: In place of a size, the shorter side, as in torchvision's `Resize`.
        crop: (width, height) to keep of the result's middle, as in torchvision's `CenterCrop`.
        flip: Mirrors the result left to right; or one truth value an image.
        dtype: A float type, for an unrounded result.
        nodata, out_nodata: The value that marks missing samples in the source, and in the result.
        threads: The most CPU threads.
        no_enlarge: No side grows.
    """
    lazy, restore, framework = isinstance(image, Array), None, BY_TYPE.get(type(image))
    plain = None if isinstance(framework, _pillow.Pillow) else framework
    if plain:
        alpha = "none" if alpha is None else alpha
    elif is_image_list(image):
        check_layout(image[0] if image else None, layout)
        if _copies_indices(image, filter, match):
            image, filter = [_pillow.as_indices(member)[0] for member in image], "nearest"
        image = ImageList(image)
    elif _pillow.is_pillow(image):
        check_layout(image, layout)
        is_usual = dtype is None and out is None and nodata is None and out_nodata is None
        if _copies_indices((image,), filter, match):
            (image, restore), filter = _pillow.as_indices(image), "nearest"
            if out is not None or (dtype is not None and dtype_name(dtype) != "uint8"):
                restore = None
        elif image.mode == "RGB" and alpha is None and layout == "HWC" and is_usual:
            image, restore = _pillow.as_words(image)
    if alpha is None:
        alpha = declared_alpha(image)
    # fmt: off
    options = (
        width, height, shorter, scale, crop, nodata, out_nodata,
        filter, fit, alpha, layout, match,
        None if dtype is None else dtype_name(dtype), antialias, linear_light, no_enlarge,
    )
    # fmt: on
    if plain and box is None and flip is False:  # the usual call, made quickly
        leaf = plain.borrow(image)
        return run(_core.resize(options, box, flip, leaf), (leaf,), device, out, threads)

    is_each = isinstance(image, ImageList)
    if box is not None or flip is not False:
        box, flip = listed(box), listed(flip)
        is_each = is_each or _is_box_each(box) or isinstance(flip, SEQUENCES)
    if is_each:
        if _dask.is_dask(image):
            raise TypeError("a Dask array takes one box and one flip, not one for each image")
        source = array(image)
        batch = _resize_each(source, layout, options, box, flip)
        result = deliver(batch, source._inputs, lazy, device, out, threads)
    else:
        result = apply(partial(_core.resize, options, box, flip), (image,), device, out, threads)
    if lazy:
        result._alpha, result._mode = alpha, image._mode
    return restore(result) if restore else result


def _gray(weights: Weights, layout: Layout, keep_alpha: bool, image: Node) -> Node:
    return _core.gray(image, weights, layout, keep_alpha)


def gray(
    image: Any,
    *,
    weights: Weights = "bt601",
    layout: Layout = "HWC",
    keep_alpha: bool | None = None,
    device: object = "auto",
    out: Any = None,
    threads: int | None = None,
) -> Any:
    """The weighted sum of the red, green and blue channels, rounded to the image's type.

    The result has no channel axis, unless it keeps the last of 2 or 4 channels as alpha, which by
    default a PIL image does. The other options are those of `resize`.
    """
    if is_image_list(image):
        raise TypeError("gray() takes one image or a stacked batch; resize() stacks a list")
    if _pillow.is_pillow(image):
        check_layout(image, layout)
        image = _pillow.as_rgb_or_gray(image)
    if keep_alpha is None:
        keep_alpha = declared_alpha(image) != "none"
    if isinstance(image, Array):
        image._require_rgb_or_gray()
    result = apply(partial(_gray, weights, layout, keep_alpha), (image,), device, out, threads)
    if isinstance(image, Array) and keep_alpha:
        result._alpha = image._alpha
    return result


def _pointing(error: ValueError, text: str) -> ValueError:
    """The error with the line of the text that it is about, and a caret under its place."""
    position: int = getattr(error, "position", 0)
    if not position:
        return error
    before = text.encode()[: position - 1].decode(errors="ignore")
    line = text.split("\n")[before.count("\n")].replace("\t", " ")
    column = len(before.rpartition("\n")[2])
    first = max(column - 60, 0)
    return ValueError(f"{error}\n{line[first : column + 30]}\n{' ' * (column - first)}^")


def _expression(text: str, names: tuple[str, ...], *nodes: Node) -> Node:
    try:
        return _core.build(text, names, nodes)
    except ValueError as error:
        raise _pointing(error, text) from None


def evaluate(
    expression: str,
    /,
    *,
    device: object = "auto",
    out: Any = None,
    threads: int | None = None,
    **arrays: Any,
) -> Any:
    """Computes an expression of the named arrays and numbers, in as few kernels as it can.

    >>> evaluate("(a - b) + b * c", a=a, b=b, c=c)

    The text has Python's syntax and NumPy's names, and is never run as Python. The result is the
    kind of the first array on a GPU, or else of the first array. The options are those of `resize`.
    """
    build = partial(_expression, expression, tuple(arrays))
    return apply(build, tuple(arrays.values()), device, out, threads)
