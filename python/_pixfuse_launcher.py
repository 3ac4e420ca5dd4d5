"""Starts the `pixfuse` command. It lies outside the package, so that it does not import NumPy."""

import os
import signal
import sys


def nvidia_folders() -> list[str]:
    """Where NVIDIA's wheels, for CUDA 13 and earlier, have installed NVRTC and nvJPEG."""
    folders = (
        os.path.join(site, "nvidia", wheel, "lib")
        for site in sys.path
        for wheel in ("cu13", "cuda_nvrtc", "nvjpeg")
    )
    return [os.path.abspath(folder) for folder in folders if os.path.isdir(folder)]


def main() -> None:
    """Replaces this process by the native command."""
    command = os.path.join(os.path.dirname(__file__), "pixfuse", "native", "pixfuse")
    if folders := nvidia_folders():
        given = os.environ.get("LD_LIBRARY_PATH")
        os.environ["LD_LIBRARY_PATH"] = ":".join([given, *folders] if given else folders)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, ["pixfuse", *sys.argv[1:]])
