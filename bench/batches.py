"""Times batches that feed a model against a copy, in one run, and checks the outputs.

    batches.py cpu|cuda

Every batch is 256 RGB8 images, resized to 224x224 and normalised to float16 NCHW. On CUDA, which
needs CuPy, the data is on the device and the time is the GPU's, with the L2 cache flushed.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import binding
import numpy as np
from common import Image, markdown_table

# isort: split
import pillow_reference
import resize_reference

COUNT = 256
SIDE = 224
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
CHECKED = (0, 101, COUNT - 1)
HOST_ROUNDS = 9

Box = tuple[int, int, int, int]
Launch = Callable[[], object]


@dataclass(frozen=True)
class Crop:
    """One image of a batch."""

    width: int
    height: int
    box: Box
    flip: bool = False


def draw_crop(random: np.random.Generator, most_enlarged: float) -> Crop:
    """A photo of 500x375 or larger, either way up, with the box that RandomResizedCrop draws."""
    sides = np.array([500, 375]) * random.uniform(1, most_enlarged) + random.integers(0, 16, 2)
    width, height = (int(side) for side in (sides if random.random() < 0.75 else sides[::-1]))
    while True:
        area = width * height * random.uniform(0.08, 1)
        aspect = math.exp(random.uniform(math.log(3 / 4), math.log(4 / 3)))
        across, down = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
        if across <= width and down <= height:
            left = int(random.integers(width - across + 1))
            top = int(random.integers(height - down + 1))
            box = (left, top, left + across, top + down)
            return Crop(width, height, box, random.random() < 0.5)


def draw_crops(most_enlarged: float) -> list[Crop]:
    """The same at every call."""
    random = np.random.default_rng(0)
    return [draw_crop(random, most_enlarged) for _ in range(COUNT)]


class Batch:
    """Noise in the memory of `device`, whose array module is `xp`."""

    def __init__(self, crops: list[Crop], device: str, xp: Any) -> None:
        self.crops, self.device, self.xp = crops, device, xp
        ends = np.cumsum([3 * crop.width * crop.height for crop in crops]).tolist()
        self.memory = xp.random.default_rng(0).integers(0, 256, ends[-1], xp.uint8)
        self.images = [
            self.memory[start:stop].reshape(crop.height, crop.width, 3)
            for crop, start, stop in zip(crops, [0, *ends], ends, strict=False)
        ]
        self.listed = (binding.BatchImage * len(crops))(
            *(
                binding.BatchImage(self.buffer(image), crop.box, crop.flip)
                for image, crop in zip(self.images, crops, strict=True)
            )
        )
        self.moments = (xp.asarray(MEAN), xp.asarray(DEVIATION))
        self.output = xp.zeros((len(crops), 3, SIDE, SIDE), xp.float16)

    @property
    def bytes_moved(self) -> int:
        """The boxes and the output."""
        boxes = (crop.box for crop in self.crops)
        read = sum(3 * (right - left) * (bottom - top) for left, top, right, bottom in boxes)
        return read + int(self.output.nbytes)

    def buffer(self, array: Image) -> binding.Buffer:
        """Describes one of its arrays."""
        if self.device == "cpu":
            return binding.host_buffer(array)
        address = array.__cuda_array_interface__["data"][0]  # type: ignore[attr-defined]
        return binding.buffer_at(address, array.dtype, array.shape, array.strides, self.device)

    def launch(
        self, filter_name: str, *, stacked: bool = False, pillow: bool = False, disable: int = 0
    ) -> Launch:
        """Builds, plans and runs the batch anew at each call. The first run is checked."""
        images = (
            self.buffer(self.memory.reshape(len(self.crops), *self.images[0].shape))
            if stacked
            else self.listed
        )
        moments = (self.buffer(self.moments[0]), self.buffer(self.moments[1]))
        arguments = (self.buffer(self.output), binding.run_options(self.device, disable=disable))

        def run() -> None:
            binding.BatchPlan(images, SIDE, filter_name, moments, pillow=pillow).run(*arguments)

        self.output[...] = 0
        run()
        for index in CHECKED:
            self.check(index, filter_name, pillow=pillow)
        return run

    def check(self, index: int, filter_name: str, *, pillow: bool) -> None:
        """Float16 is fine enough to give back each level."""
        fetch = getattr(self.xp, "asnumpy", np.asarray)
        crop, image = self.crops[index], fetch(self.images[index])
        levels = (fetch(self.output[index]).transpose(1, 2, 0) * DEVIATION + MEAN) * 255
        reference = pillow_reference.resize if pillow else resize_reference.resize
        exact = reference(image, SIDE, SIDE, filter_name, box=crop.box)
        error = np.abs(np.rint(levels) - (exact[:, ::-1] if crop.flip else exact)).max()
        if not (error < 1 and np.abs(levels - np.rint(levels)).max() < 0.1):
            sys.exit(f"image {index}, {filter_name}: the output is wrong by {error} levels")


def host_microseconds(launches: Mapping[str, Launch]) -> dict[str, float]:
    """The median time until each call returns. They take turns."""
    times: dict[str, list[float]] = {name: [] for name in launches}
    for _ in range(HOST_ROUNDS):
        for name, launch in launches.items():
            start = time.perf_counter()
            launch()
            times[name].append(1e6 * (time.perf_counter() - start))
    return {name: statistics.median(taken) for name, taken in times.items()}


def contenders(batch: Batch, *, stacked: bool) -> dict[str, Launch]:
    """By the name of their row."""
    launches = {"list, cubic": batch.launch("cubic")}
    if stacked:
        return {**launches, "stacked, cubic": batch.launch("cubic", stacked=True)}
    launches["list, linear"] = batch.launch("linear")
    launches["list, lanczos3"] = batch.launch("lanczos3")
    for name in ("linear", "cubic", "lanczos3"):
        launches[f"list, Pillow's {name}"] = batch.launch(name, pillow=True)
    if batch.device == "cuda":
        launches["list, cubic, portable kernel"] = batch.launch(
            "cubic", disable=binding.DISABLE_TENSOR_CORES
        )
    return launches


def measure(crops: list[Crop], device: str, *, stacked: bool) -> dict[str, str]:
    """One column of the table."""
    if device == "cpu":
        batch = Batch(crops, device, np)
        copies = [np.ones(batch.bytes_moved // 2, np.uint8) for _ in range(2)]
        launches = contenders(batch, stacked=stacked)
        times = host_microseconds({"copy": lambda: np.copyto(copies[0], copies[1]), **launches})
        host = {}
    else:
        import cupy
        from gpu_timing import device_copy, microseconds

        batch = Batch(crops, device, cupy)
        launches = contenders(batch, stacked=stacked)
        host = host_microseconds(launches)
        copy = device_copy(batch.bytes_moved // 2)
        # The GPU must not wait for the host, which builds some weights itself.
        times = microseconds({"copy": copy, **launches}, 11, host)
    return {
        name: f"{taken:.0f} ({taken / times['copy']:.2f}x)"
        + (f"; host {host[name] / COUNT:.2f}" if name in host else "")
        for name, taken in times.items()
    }


def main() -> None:
    """Prints a Markdown table."""
    if sys.argv[1:] not in (["cpu"], ["cuda"]):
        sys.exit(__doc__)
    device = sys.argv[1]
    columns = {
        "crops of 500x375": measure(draw_crops(1), device, stacked=False),
        "crops of up to 1500x1125": measure(draw_crops(3), device, stacked=False),
        "R9": measure([Crop(1280, 720, (0, 0, 1280, 720))] * COUNT, device, stacked=True),
    }
    names = dict.fromkeys(name for column in columns.values() for name in column)
    print("Microseconds, and the ratio to the copy. The host's microseconds are for each image.\n")
    rows = ([name, *(column.get(name, "") for column in columns.values())] for name in names)
    print(markdown_table(["", *columns], rows))


if __name__ == "__main__":
    main()
