"""Times launches on a CUDA GPU by events, each after the L2 cache has been flushed."""

import statistics
from collections.abc import Callable, Mapping

import cupy as cp

ROUNDS = 41
# Far larger than any L2 cache, and slow enough to fill that the host keeps ahead of the GPU.
FLUSH_BYTES = 1 << 30
FLUSH_MICROSECONDS = 200  # at least

Launch = Callable[[], object]


def microseconds(
    launches: Mapping[str, Launch], rounds: int = ROUNDS, host: Mapping[str, float] | None = None
) -> dict[str, float]:
    """The median time of each launch. They take turns, so that drift touches all alike.

    `host` has the microseconds that launches take to queue, for which the GPU is kept busy.
    """
    flush = cp.cuda.alloc(FLUSH_BYTES)
    events: dict[str, list[tuple[cp.cuda.Event, cp.cuda.Event]]] = {name: [] for name in launches}
    for _ in range(rounds + 1):
        for name, launch in launches.items():
            start, stop = cp.cuda.Event(), cp.cuda.Event()
            for _ in range(1 + int(2 * (host or {}).get(name, 0) / FLUSH_MICROSECONDS)):
                flush.memset_async(0, FLUSH_BYTES)
            start.record()
            launch()
            stop.record()
            events[name].append((start, stop))
    cp.cuda.Device().synchronize()
    return {
        name: 1e3 * statistics.median(cp.cuda.get_elapsed_time(*pair) for pair in pairs[1:])
        for name, pairs in events.items()
    }


def device_copy(size: int) -> Launch:
    """Copies `size` bytes."""
    source = cp.random.default_rng(0).integers(0, 256, size, cp.uint8)
    output = cp.empty_like(source)
    return lambda: output.data.copy_from_device_async(source.data, size)
