"""Times JPEG files through nvJPEG, beside the CPU on all its cores, and prints Markdown tables.

The command is timed as a whole process, on hard links to one picture. Lists in memory are timed
through the Python package, from their bytes to a finished batch. Fails if the results on the two
devices differ by more than their decoders and compression explain.
"""

import argparse
import ctypes
import importlib
import io
import os
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common import markdown_table
from PIL import Image

SMALL = (500, 375)
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LARGEST_MEAN_DIFFERENCE = 3


class Gpu:
    """The first GPU, through the library behind nvidia-smi."""

    def __init__(self) -> None:
        self._nvml, self._handle = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
        self._nvml.nvmlInit_v2()
        self._nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(self._handle))

    def used_bytes(self) -> int:
        """By all processes."""
        memory = (ctypes.c_ulonglong * 3)()
        if self._nvml.nvmlDeviceGetMemoryInfo(self._handle, memory):
            raise SystemExit("the GPU does not tell how much memory is used")
        return int(memory[2])


@dataclass(frozen=True)
class Run:
    """Of the command: its time, its peaks of memory, and its last output."""

    seconds: float
    host_bytes: int
    device_bytes: int
    pixels: Any


def photograph(path: Path | None) -> bytes:
    """The given JPEG, or else 20 million pixels of clouds with some grain."""
    if path:
        return path.read_bytes()
    random = np.random.default_rng(0)
    clouds = Image.fromarray(random.integers(20, 230, (91, 137, 3), np.uint8)).resize((5472, 3648))
    grain = random.integers(0, 6, (3648, 5472, 1), np.uint8)
    return encode(Image.fromarray(np.asarray(clouds) + grain), 85)


def encode(image: Image.Image, quality: int) -> bytes:
    """With halved chroma."""
    coded = io.BytesIO()
    image.save(coded, "JPEG", quality=quality)
    return coded.getvalue()


def small_pictures(photo: bytes, count: int) -> list[bytes]:
    """Different parts of the photograph, each shrunk by 4."""
    with Image.open(io.BytesIO(photo)) as image:
        whole = image.convert("RGB").resize(
            (max(image.width // 4, 500), max(image.height // 4, 375))
        )
    corners = np.random.default_rng(0).random((count, 2)) * np.subtract(whole.size, SMALL)
    return [
        encode(whole.crop((x, y, x + SMALL[0], y + SMALL[1])), 90) for x, y in corners.astype(int)
    ]


def peak_bytes(process: int) -> int:
    """So far, or 0 once it has ended. Its resource usage would count this process's peak too."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def run_folder(command: Path, data: bytes, count: int, width: int, device: str) -> Run:
    """Resizes so many links to the file."""
    gpu = Gpu()
    with tempfile.TemporaryDirectory() as scratch:
        inputs, outputs = Path(scratch, "in"), Path(scratch, "out")
        inputs.mkdir()
        (inputs / "0.jpg").write_bytes(data)
        for number in range(1, count):
            os.link(inputs / "0.jpg", inputs / f"{number}.jpg")
        words = [command, "resize", inputs, f"--width={width}", f"--device={device}", "-q"]
        host, before = 0, gpu.used_bytes()
        most = before
        start = time.perf_counter()
        child = os.posix_spawn(command, [*map(str, words), "-o", f"{outputs}/"], os.environ)
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            host, most = max(host, peak_bytes(child)), max(most, gpu.used_bytes())
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if ended[1] or len(os.listdir(outputs)) != count:
            raise SystemExit(f"the command failed on {device}")
        if len({hash(path.read_bytes()) for path in outputs.iterdir()}) > 1:
            raise SystemExit(f"equal files gave different results on {device}")
        with Image.open(outputs / f"{count - 1}.jpg") as last:
            return Run(seconds, host, most - before, np.asarray(last, float))


def folder_rows(
    command: Path, data: bytes, jobs: list[tuple[int, str]], width: int
) -> list[list[str]]:
    """A row for each number of files and device."""
    with Image.open(io.BytesIO(data)) as image:
        size = f"{image.width}x{image.height}"
        expected = np.asarray(image.resize((width, round(image.height * width / image.width))))
    rows = []
    for count, device in jobs:
        run = run_folder(command, data, count, width, device)
        if np.abs(run.pixels - expected).mean() > LARGEST_MEAN_DIFFERENCE:
            raise SystemExit(f"the result on {device} differs from Pillow's")
        figures = [f"{run.seconds:.2f}", f"{count / run.seconds:.0f}"]
        memory = [f"{peak / 1e6:.0f}" for peak in (run.host_bytes, run.device_bytes)]
        rows.append([f"{count} of {size} to {width} wide", device, *figures, *memory])
    return rows


def list_rows(photo: bytes, turns: int = 15) -> list[list[str]]:
    """The median rate of reading, resizing, normalising and freeing a list."""
    pf = importlib.import_module("pixfuse")

    def batch_of(files: list[bytes], device: str) -> Any:
        x = pf.array(pf.read(files, "RGB", device=device)).resize(width=224, height=224)
        return ((x / 255 - MEAN) / DEVIATION).transpose(0, 3, 1, 2).astype("float16").eval()

    rows, pictures = [], small_pictures(photo, 1024)
    error = batch_of(pictures[:64], "cuda").numpy() - batch_of(pictures[:64], "cpu").astype(float)
    if np.abs(error).mean() * 255 * max(DEVIATION) > 1:
        raise SystemExit("the batches differ")
    for count, device in ((64, "cuda"), (256, "cuda"), (1024, "cuda"), (256, "cpu")):
        times = []
        for _ in range(turns if device == "cuda" else 3):
            start = time.perf_counter()
            batch_of(pictures[:count], device)  # freeing the result waits for the GPU
            times.append(time.perf_counter() - start)
        kilobytes = np.mean(list(map(len, pictures[:count]))) / 1e3
        name = f"{count} of {SMALL[0]}x{SMALL[1]}, {kilobytes:.0f} kB each"
        rows.append([name, device, f"{count / np.median(times):.0f}"])
    return rows


def main() -> None:
    """Prints the tables."""
    parts = ("photos", "memory", "lists")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=Path, help="the pixfuse to time")
    parser.add_argument("--photo", type=Path, help="a JPEG to use instead of a generated one")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--photos", type=int, default=2000, help="how many")
    parser.add_argument("--devices", nargs="+", default=["cuda", "auto", "cpu"], help="for those")
    arguments = parser.parse_args()
    command = arguments.command.resolve()
    photo = photograph(arguments.photo)

    rows = []
    if "photos" in arguments.only:
        jobs = [(arguments.photos, device) for device in arguments.devices]
        rows += folder_rows(command, photo, jobs, 1600)
    if "memory" in arguments.only:
        rows += folder_rows(
            command, small_pictures(photo, 1)[0], [(200, "cuda"), (20000, "cuda")], 224
        )
    if rows:
        print(markdown_table(["folder", "device", "s", "files/s", "host MB", "GPU MB"], rows), "\n")
    if "lists" in arguments.only:
        print(markdown_table(["JPEGs to a batch", "device", "images/s"], list_rows(photo)))


if __name__ == "__main__":
    main()
