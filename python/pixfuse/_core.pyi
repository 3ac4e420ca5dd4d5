from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

from ._types import Alpha

version: str

@final
class Node:
    """A lazy array, which keeps its inputs alive. A leaf is one that wraps memory."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def source(self) -> Any:
        """The object whose memory a leaf wraps."""
    @property
    def gpu(self) -> int:
        """The CUDA device that holds a leaf's memory, or -1."""

# Device, stream, threads and max_memory.
_Run: TypeAlias = tuple[object, int, int | None, int | None]
_Place: TypeAlias = Sequence[int]

# memory.c
def from_buffer(source: object, exporter: object, bfloat16: bool = False, /) -> Node: ...
def from_dlpack(source: object, capsule: object, /) -> Node: ...
def is_exchange(table: object, /) -> bool: ...
def from_exchange(source: object, table: object, /) -> Node: ...
def current_stream(table: object, gpu: int, /) -> int: ...
def arrow_address(capsule: object, /) -> int: ...
def to_dlpack(leaf: Node, /) -> object: ...

# graph.c
def scalar(value: float, /) -> Node: ...
def cast(a: Node, dtype: str, /) -> Node: ...
def build(text: str, names: tuple[str, ...], nodes: tuple[Node, ...], /) -> Node: ...
def gray(image: Node, weights: str, layout: str, keep_alpha: bool, /) -> Node: ...

# resize.c
def resize(options: tuple[object, ...], box: object, flip: object, image: Node, /) -> Node: ...
def resize_list(
    options: tuple[object, ...],
    boxes: tuple[object, ...],
    flips: tuple[object, ...],
    images: tuple[Node, ...] | Node,
    /,
) -> Node: ...

# warp.c
def warp(options: tuple[object, ...], image: Node, /) -> Node: ...

# terrain.c
def terrain(
    width: int,
    height: int,
    faults: int,
    seed: int,
    profile: str,
    transition: float,
    decay: float,
    region: _Place | None,
    /,
) -> Node: ...

# run.c
def check_settings(options: _Run, /) -> None: ...
def run(result: Node, output: Node, options: _Run, /) -> None: ...
def run_region(
    result: Node,
    output: Node,
    origin: _Place,
    bindings: tuple[tuple[Node, Node, _Place], ...],
    options: _Run,
    /,
) -> None: ...
def needs(
    result: Node, input: Node, start: _Place, stop: _Place, /
) -> tuple[tuple[int, ...], tuple[int, ...]]: ...
def explain(result: Node, options: _Run, /) -> str: ...

# devices.c
def names_cuda(device: object, /) -> bool: ...
def describe_all(backend: str, /) -> list[tuple[str, str, str, bool, bool, int, int]]: ...
def allocate(shape: tuple[int, ...], dtype: str, device: object, /) -> Node: ...
def fence_create(gpu: int, stream: int, /) -> object: ...
def fence_passed(fence: object, /) -> bool: ...
def fence_order(fence: object, stream: int, /) -> None: ...

# files.c
def cpu_threads() -> int: ...
def open_file(
    path: object, data: bytes | None, orient: bool, max_pixels: int | None, options: _Run, /
) -> tuple[Node, Alpha, float]: ...
def read_files(
    sources: tuple[tuple[bytes | None, bytes | None], ...],
    name_of: Callable[[int], str],
    orient: bool,
    max_pixels: int | None,
    options: _Run,
    /,
) -> list[tuple[Node, Alpha, float]]: ...
def write_file(
    image: Node, path: object, quality: int, alpha: str, source: object, options: _Run, /
) -> list[str]: ...
