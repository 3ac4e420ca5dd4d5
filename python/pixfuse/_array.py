"""The lazy array. Each method is a line of the expression language, whose rules it shares."""

import math
import operator
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, SupportsIndex, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _pillow
from ._core import Node
from ._dask import is_dask
from ._frameworks import framework_of
from ._operands import SEQUENCES, Lazy, gather
from ._run import queue, run
from ._types import (
    Alpha,
    Layout,
    ResizeOptions,
    TypeName,
    WarpOptions,
    Weights,
    dtype_name,
    numpy_dtype,
)

Axes = int | Sequence[int] | None


def _gather_local(operands: Sequence[Any]) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    if any(map(is_dask, operands)):
        raise TypeError(
            "only resize(), warp(), gray() and evaluate() take a Dask array, which is lazy "
            "already; for anything else, compute() it"
        )
    return gather(operands)


def _apply(text: str, *operands: Any) -> "Array":
    """`text` names its operands a and b."""
    nodes, inputs = _gather_local(operands)
    return Array(_core.build(text, ("a", "b")[: len(nodes)], nodes), inputs)


def _unary(text: str) -> Callable[["Array"], "Array"]:
    return lambda a: _apply(text, a)


def _binary(text: str) -> Callable[["Array", Any], "Array"]:
    return lambda a, b: _apply(text, a, b)


def _integers(values: Any) -> str:
    """One integer or several, as a list in an expression."""
    several = values if np.ndim(values) else [values]
    return str([operator.index(value) for value in several])


def _index(item: Any) -> str:
    if item is None or item is Ellipsis:
        return "None" if item is None else "..."
    if isinstance(item, slice):
        parts = (item.start, item.stop, item.step)
        return ":".join("" if part is None else _index(operator.index(part)) for part in parts)
    if isinstance(item, bool) or not isinstance(item, SupportsIndex) or np.ndim(item):  # type: ignore[arg-type]
        raise TypeError(f"an index is an integer, a slice, None or ..., not {type(item).__name__}")
    return str(max(-(2**53) + 1, min(operator.index(item), 2**53 - 1)))


class Array(Lazy):
    """A computation that has not run yet. `array` makes one, and `eval` runs it.

    Operators, slices and NumPy's ufuncs, such as `np.sqrt(x)`, give lazy arrays too. Arithmetic
    never wraps: 8- and 16-bit values enter it as float32. Inputs are read at each evaluation.
    """

    __slots__ = ("_alpha", "_inputs", "_mode", "_node")

    def __init__(self, node: Node, inputs: tuple[Node, ...], alpha: Alpha = "none") -> None:
        self._node = node
        self._inputs = inputs
        self._alpha = alpha
        self._mode = ""  # of the PIL image whose channels these still are

    def _require_rgb_or_gray(self) -> None:
        if self._mode in _pillow.OTHER_COLOURS:
            raise ValueError(f'the image is {self._mode}; give array() its convert("RGB")')

    def _graph(self) -> tuple[Node, tuple[Node, ...]]:
        return self._node, self._inputs

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._graph()[0].shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def dtype(self) -> str:
        """NumPy's name for the type, which also equals the type itself."""
        return TypeName(self._graph()[0].dtype)

    def eval(
        self,
        *,
        device: object = "auto",
        out: Any = None,
        threads: int | None = None,
        max_memory: int | None = None,
    ) -> Any:
        """Computes the array, as the kind of its first input on a GPU, or else of its first input.

        `max_memory` limits the bytes of working memory; the other options are those of `resize`.
        """
        return run(*self._graph(), device, out, threads, max_memory)

    def explain(self, *, device: object = "auto") -> str:
        """Describes the stages, each of which is one kernel."""
        node, inputs = self._graph()
        return queue(_core.explain, (node,), inputs, device)

    def resize(self, **options: Unpack[ResizeOptions]) -> "Array":
        """See `pixfuse.resize`."""
        from ._operations import resize

        result: Array = resize(self, **options)
        return result

    def warp(self, matrix: Any = None, **options: Unpack[WarpOptions]) -> "Array":
        """See `pixfuse.warp`."""
        from ._warp import warp

        result: Array = warp(self, matrix, **options)
        return result

    def gray(
        self,
        *,
        weights: Weights = "bt601",
        layout: Layout = "HWC",
        keep_alpha: bool | None = None,
    ) -> "Array":
        """See `pixfuse.gray`."""
        from ._operations import gray

        result: Array = gray(self, weights=weights, layout=layout, keep_alpha=keep_alpha)
        return result

    def astype(self, dtype: Any) -> "Array":
        """To an integer type this rounds to nearest and saturates, and NaN gives 0."""
        node, inputs = self._graph()
        return Array(_core.cast(node, dtype_name(dtype)), inputs)

    def clip(self, min: Any = None, max: Any = None) -> "Array":
        """Limits the values; either bound may be None."""
        raised = self if min is None else _apply("maximum(a, b)", self, min)
        return raised if max is None else _apply("minimum(a, b)", raised, max)

    def transpose(self, *axes: int | Sequence[int]) -> "Array":
        """The axes in the order given, or reversed."""
        if not axes:
            return _apply("a.T", self)
        return _apply(f"transpose(a, {_integers(axes[0] if len(axes) == 1 else axes)})", self)

    @property
    def T(self) -> "Array":
        """The axes reversed."""
        return self.transpose()

    def reshape(self, *shape: int | Sequence[int]) -> "Array":
        """The elements in C order, in another shape; one extent may be -1."""
        return _apply(f"reshape(a, {_integers(shape[0] if len(shape) == 1 else shape)})", self)

    def flip(self, axis: int) -> "Array":
        """That axis reversed."""
        return _apply(f"flip(a, {operator.index(axis)})", self)

    def _reduce(self, function: str, axis: Axes, keepdims: bool) -> "Array":
        axes = "" if axis is None else f", axis={_integers(axis)}"
        return _apply(f"{function}(a{axes}, keepdims={bool(keepdims)})", self)

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """Of integers and bools it is int64, and exact."""
        return self._reduce("sum", axis, keepdims)

    def prod(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """Of integers and bools it is float64."""
        return self._reduce("prod", axis, keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """NaN if any element is."""
        return self._reduce("min", axis, keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """NaN if any element is."""
        return self._reduce("max", axis, keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """In the type as which the array enters arithmetic."""
        return self._reduce("mean", axis, keepdims)

    def var(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """Divides by the count, as NumPy does by default."""
        return self._reduce("var", axis, keepdims)

    def std(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """The square root of `var`."""
        return self._reduce("std", axis, keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """Whether some element is not 0."""
        return self._reduce("any", axis, keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> "Array":
        """Whether no element is 0."""
        return self._reduce("all", axis, keepdims)

    def __getitem__(self, index: Any) -> "Array":
        items = index if isinstance(index, tuple) else (index,)
        try:
            return _apply(f"a[{', '.join(map(_index, items)) or '...'}]", self)
        except ValueError as error:
            raise IndexError(str(error)) from None

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no dimensions has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        raise TypeError("a lazy array has no truth value; eval() it, or use &, | and ~")

    def __repr__(self) -> str:
        return f"pixfuse.Array(shape={self.shape}, dtype={self.dtype})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lazy array has no memory to share")
        result = self.eval(out=np.empty(self.shape, numpy_dtype(self.dtype)))
        return np.asarray(result, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.nout != 1 or ufunc.nin > 2:
            return NotImplemented
        return _apply(f"{ufunc.__name__}({', '.join('ab'[: ufunc.nin])})", *operands)

    __neg__, __pos__ = _unary("-a"), _unary("+a")
    __abs__, __invert__ = _unary("abs(a)"), _unary("~a")
    __add__, __radd__ = _binary("a + b"), _binary("b + a")
    __sub__, __rsub__ = _binary("a - b"), _binary("b - a")
    __mul__, __rmul__ = _binary("a * b"), _binary("b * a")
    __truediv__, __rtruediv__ = _binary("a / b"), _binary("b / a")
    __floordiv__, __rfloordiv__ = _binary("a // b"), _binary("b // a")
    __mod__, __rmod__ = _binary("a % b"), _binary("b % a")
    __pow__, __rpow__ = _binary("a ** b"), _binary("b ** a")
    __and__, __rand__ = _binary("a & b"), _binary("b & a")
    __or__, __ror__ = _binary("a | b"), _binary("b | a")
    __xor__, __rxor__ = _binary("a ^ b"), _binary("b ^ a")
    __lshift__, __rlshift__ = _binary("a << b"), _binary("b << a")
    __rshift__, __rrshift__ = _binary("a >> b"), _binary("b >> a")
    __lt__, __le__ = _binary("a < b"), _binary("a <= b")
    __gt__, __ge__ = _binary("a > b"), _binary("a >= b")
    __eq__, __ne__ = _binary("a == b"), _binary("a != b")  # type: ignore[assignment]


def _borrow_member(image: Any) -> Node:
    return framework_of(image).borrow_member(image)


class ImageList(Array):
    """Images that may differ in size until they are resized. Any other use stacks them."""

    __slots__ = ()

    def __init__(self, images: Sequence[Any]) -> None:
        if not images:
            raise ValueError("the list of images is empty")
        kinds = set(map(type, images))
        samples = images[:1] if len(kinds) == 1 else images
        if any(isinstance(image, Lazy) or is_dask(image) for image in samples):
            raise TypeError("a list of images holds arrays in memory, not lazy ones")
        self._mode = _pillow.shared_mode(images) if any(map(_pillow.is_pillow, samples)) else ""
        first = framework_of(images[0])
        self._inputs = tuple(
            map(first.borrow_member if len(kinds) == 1 else _borrow_member, images)
        )
        self._alpha = first.declared_alpha(images[0])

    def _graph(self) -> tuple[Node, tuple[Node, ...]]:
        if len({leaf.shape for leaf in self._inputs}) > 1:
            raise ValueError("the images differ in shape; resize them first")
        names = tuple(f"n{index}" for index in range(len(self._inputs)))
        return _core.build(f"stack([{','.join(names)}])", names, self._inputs), self._inputs

    def __len__(self) -> int:
        return len(self._inputs)

    def __repr__(self) -> str:
        return f"pixfuse.Array({len(self)} images)"


def is_image_list(source: Any) -> bool:
    """A list of arrays, as against one of numbers or of lists of numbers."""
    return isinstance(source, SEQUENCES) and not (
        source and isinstance(source[0], Real | list | tuple)
    )


def array(source: Any) -> Array:
    """A lazy array of an array, a PIL image, or a list of images of any sizes. Nothing is copied.

    >>> x = array(images).resize(width=224, height=224, filter="cubic")
    >>> batch = ((x / 255 - mean) / std).transpose(0, 3, 1, 2).astype("float16").eval()
    """
    if isinstance(source, Array):
        return source
    if is_image_list(source):
        return ImageList(source)
    (node,), inputs = _gather_local((source,))
    result = Array(node, inputs, framework_of(source).declared_alpha(source))
    result._mode = source.mode if _pillow.is_pillow(source) else ""
    return result
