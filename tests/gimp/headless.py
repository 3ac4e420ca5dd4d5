"""Runs a real GIMP on a script for driver.c, without a display or on a virtual one."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
TYPES = {"u8": "u1", "u16": "u2", "u32": "u4", "half": "f2", "float": "f4", "double": "f8"}


@dataclass
class State:
    """All that an image holds, and what the calls since the last state gave."""

    pixels: dict[str, NDArray[Any]] = field(default_factory=dict)
    bounds: dict[str, tuple[int, ...]] = field(default_factory=dict)
    facts: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


class Gimp:
    """A new user's GIMP in `folder`, with the plug-in and the driver from `build`.

    It has windows and fonts only if it is given an X display.
    """

    def __init__(self, build: Path, folder: Path, display: str | None = None) -> None:
        self.folder = folder
        self.series = (build / "gimp/tests/series").read_text()
        profile = folder / "profile"
        self.environment = os.environ | {
            "HOME": str(folder),
            f"GIMP{self.series[0]}_DIRECTORY": str(profile),
            "PIXFUSE_CACHE_DIR": str(build / "tests/cache/pixfuse"),
            "POCL_CACHE_DIR": str(build / "tests/cache/pocl"),
            "POCL_WORK_GROUP_SPECIALIZATION": "0",
            "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable",
        }
        # Without a display GIMP 3 runs only as gimp-console.
        self.command = ["gimp" if self.series == "2.10" else "gimp-console", "-i", "-d", "-f"]
        if display:
            self.command = ["gimp", "--new-instance", "--no-splash"]
            self.environment |= {"DISPLAY": display, "LC_ALL": "C.UTF-8"}
        install = [ROOT / "scripts/install-gimp.sh", build / "gimp/pixfuse-scale"]
        subprocess.run(
            [*install, self.series], env=self.environment, check=True, capture_output=True
        )
        (profile / "plug-ins/pixfuse-driver").mkdir()
        shutil.copy(build / "gimp/tests/pixfuse-driver", profile / "plug-ins/pixfuse-driver")

    def script_fu(self, text: str, device: str = "cpu") -> str:
        """Returns what GIMP printed."""
        command = [*self.command, "--batch-interpreter=plug-in-script-fu-eval"]
        return subprocess.run(
            [*command, "-b", text, "-b", "(gimp-quit 1)"],
            env=self.environment | {"PIXFUSE_DEVICE": device},
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
            restore_signals=False,  # so a write past a limit fails, as on a full disk
        ).stdout

    def run(self, lines: list[str], device: str = "cpu") -> dict[str, State]:
        """Returns the image at each line "state NAME"."""
        (self.folder / "script").write_text("\n".join(lines))
        report = self.folder / "report"
        report.write_text("")
        output = self.script_fu("(pixfuse-driver)", device)
        if not report.read_text().endswith("end\n"):
            raise RuntimeError(output)
        states = {}
        state, coming = State(), State()
        for kind, *values in (line.split("\t") for line in report.read_text().splitlines()):
            if kind == "state":
                state, coming = coming, State()
                states[values[0]] = state
            elif kind == "error":
                coming.errors.append(values[0])
            elif kind == "seconds":
                coming.seconds.append(float(values[0]))
            elif kind == "fact":
                state.facts.add(values[0])
            elif kind == "pixels":
                name, file, sample, *numbers = values
                state.bounds[name] = _, _, width, height = tuple(map(int, numbers))
                samples = np.fromfile(self.folder / file, TYPES[sample])
                state.pixels[name] = samples.reshape(height, width, -1)
                (self.folder / file).unlink()
        return states
