"""Folders through a GPU's JPEG codec: nvJPEG on CUDA, and a stand-in for it on the CPU."""

import io
import os
import random
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from harness import COMMAND, CORPUS, DEVICES, run
from pictures import exif, gradient, header, load, noise, save
from PIL import Image
from profiles import P3, matrix_profile


class Codec(NamedTuple):
    device: str
    environment: dict[str, str]


FOLDER = COMMAND.parent / "tests" / "io" / "stand-in"
STAND_IN = Codec("cpu", {"LD_LIBRARY_PATH": f"{FOLDER}:{os.environ.get('LD_LIBRARY_PATH', '')}"})
LIBJPEG = Codec("cpu", {})
CUDA = next((device for device in DEVICES if device.startswith("cuda")), "")

needs_stand_in = pytest.mark.skipif(not FOLDER.is_dir(), reason=f"{FOLDER} is not built")
needs_nvjpeg = pytest.mark.skipif(not CUDA, reason="nvJPEG needs cuda in PIXFUSE_TEST_DEVICES")
CODECS = [
    pytest.param(STAND_IN, id="stand-in", marks=needs_stand_in),
    pytest.param(Codec(CUDA, {}), id="cuda", marks=needs_nvjpeg),
    pytest.param(Codec(CUDA, {"PIXFUSE_NVJPEG": "kernels"}), id="cuda-kernels", marks=needs_nvjpeg),
]
LOG = Path("codec.log")


def jpeg(width=97, height=75, mode="RGB", **options):
    pixels = gradient(width, height) // 4 * 3 + noise((height, width, 3)) // 8
    coded = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(coded, "JPEG", **options)
    return coded.getvalue()


def sampled_440():
    """4:2:2 has the same blocks, and a square as many of them."""
    return jpeg(64, 64, subsampling=1).replace(b"\x03\x01\x21\x00", b"\x03\x01\x12\x00")


def plain_files():
    profile, xmp = matrix_profile(P3, 2.2), b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
    return {
        **{f"turned{i}.jpg": jpeg(exif=exif(i)) for i in range(1, 9)},
        **{f"chroma{i}.jpg": jpeg(subsampling=i) for i in range(3)},
        "chroma440.jpg": sampled_440(),
        "grey.jpg": jpeg(mode="L"),
        "best.jpg": jpeg(quality=100, optimize=True),
        "worst.jpg": jpeg(quality=1),
        "restarts.jpg": jpeg(restart_marker_blocks=3),
        "least.jpg": jpeg(16, 16),
        "trailer.jpg": jpeg() + jpeg(),
        "padded.jpg": jpeg()[:-2] + b"\0\0\0\xff\xd9",
        "described.jpg": jpeg(icc_profile=profile, xmp=xmp, dpi=(300, 300), comment="lost"),
        "long-profile.jpg": jpeg(icc_profile=profile + bytes(150_000)),
    }


def other_files():
    """Sound ones that are left to libjpeg."""
    return {
        "progressive.jpg": jpeg(progressive=True),
        "rgb.jpg": jpeg(keep_rgb=True),
        "cmyk.jpg": jpeg(mode="CMYK"),
        "tiny.jpg": jpeg(3, 2),
        "surplus.jpg": jpeg()[:-2] + b"junk\xff\xd9",
    }


def damaged_files():
    """Most of which nvJPEG would decode without a word."""
    generator, files = random.Random(0), {}
    for kind, data in enumerate([jpeg(), jpeg(restart_marker_rows=1), jpeg(mode="L")]):
        scan = data.index(b"\xff\xda") + 14
        places = [generator.randrange(scan, len(data) - 9) for _ in range(6)]
        for at in [30, scan, *places, len(data) - 3, len(data) - 2]:
            files[f"cut{kind}-{at}.jpg"] = data[:at]
            files[f"closed{kind}-{at}.jpg"] = data[:at] + b"\xff\xd9"
        for at in places:
            files[f"hole{kind}-{at}.jpg"] = data[:at] + data[at + 60 :]
            files[f"junk{kind}-{at}.jpg"] = data[:at] + generator.randbytes(6) + data[at + 6 :]
    files["order.jpg"] = jpeg(restart_marker_rows=1).replace(b"\xff\xd1", b"\xff\xd5")
    return files


def fill(files):
    Path("in").mkdir(exist_ok=True)
    for name, data in files.items():
        Path("in", name).write_bytes(data)


def run_with(codec, command, output, *options, status=0):
    """The names of the files that the codec decoded, and the other messages less their times."""
    words = [command, "in", "-r", "-o", output, "-v", "--device", codec.device, *options]
    lines = run(*words, status=status, env={**os.environ, **codec.environment}).messages
    decoded = {found[1] for line in lines if (found := re.search("in/(.*): decoded by nv", line))}
    kept = [line for line in lines if not re.search(r": decoded by nv|: stage \d| -> ", line)]
    return decoded, sorted(re.sub(r" in [\d.]+ m?s", "", line) for line in kept)


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-9))


def coding(path):
    with Image.open(path) as image:
        tables = image.quantization
        return [(h, v, tables[table]) for _, h, v, table in image.layer]


def compare(codec, command, *options, name="", status=0):
    """Requires what the CPU gives, and returns the names of the files that the codec decoded."""
    full = ["--full-decode"] * (command == "resize")
    _, expected = run_with(LIBJPEG, command, f"out/{name}", *options, *full, status=status)
    Path("out").rename("expected")
    decoded, messages = run_with(codec, command, f"out/{name}", *options, status=status)
    assert messages == expected
    names = sorted(path.relative_to("expected") for path in Path("expected").rglob("*.*"))
    assert sorted(path.relative_to("out") for path in Path("out").rglob("*.*")) == names
    for got, wanted in (("out" / name, "expected" / name) for name in names):
        if codec is STAND_IN:
            assert got.read_bytes() == wanted.read_bytes(), got
        elif got.name.startswith(("junk", "hole")):
            # Where such damage leaves valid codes, sums overflow, each decoder's in its own way.
            assert header(got) == header(wanted), got
        elif got.suffix in (".jpg", ".mpo", ".png"):
            assert header(got) == header(wanted), got
            assert got.suffix == ".png" or coding(got) == coding(wanted), got
            pixels, reference = load(got), load(wanted)
            assert pixels.shape == reference.shape, got
            # Two encoders round coefficients differently, each within the quality's own loss.
            assert psnr(pixels, reference) >= (40 if got.suffix == ".png" else 33), got
        else:
            assert (
                run("info", got).stdout.replace(b"out/", b"expected/") == run("info", wanted).stdout
            )
    return decoded


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("options", [["--width=60"], ["--scale=1", "--format=png"]], ids=" ".join)
def test_a_mixed_folder_is_as_on_the_cpu(codec, options):
    fill(plain_files() | other_files() | damaged_files())
    save("in/alpha.png", noise((30, 40, 4)))
    decoded = compare(codec, "resize", *options, status=1)
    assert decoded >= set(plain_files())
    assert not decoded & set(other_files())


@pytest.mark.skipif(not CORPUS.is_dir(), reason=f"no test images in {CORPUS}")
@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("options", [[], ["--format=png"]], ids=["same", "png"])
def test_the_corpus_is_as_on_the_cpu(codec, options):
    photo = (CORPUS / "photos/kitten-on-lawn.jpg").read_bytes()
    fill({"cut.jpg": photo[:-9000], "closed.jpg": photo[:-9000] + b"\xff\xd9"})
    Path("in/all").symlink_to(CORPUS)
    decoded = compare(codec, "resize", "--width=400", "--no-enlarge", *options, status=1)
    photos = [*CORPUS.glob("photos/*.jpg"), *CORPUS.glob("orientation/*.jpg")]
    assert decoded >= {f"all/{path.relative_to(CORPUS)}" for path in photos}


@pytest.mark.parametrize("codec", CODECS[:2])
@pytest.mark.parametrize(
    ("command", "name", "options"),
    [
        (
            "resize",
            "{name}-{width}.jpg",
            ["--width=1,13,50,200", "--quality=100", "--strip-location"],
        ),
        ("resize", "", ["--width=60", "--srgb", "--linear-light"]),
        ("gray", "", ["--quality=95"]),
    ],
    ids=["widths", "srgb", "gray"],
)
def test_other_jobs(codec, command, name, options):
    fill(plain_files())
    assert compare(codec, command, *options, name=name) == set(plain_files())


@pytest.mark.parametrize("codec", CODECS[:2])
def test_pillow_is_matched_through_libjpeg(codec):
    fill({"a.jpg": jpeg(), "b.jpg": jpeg(subsampling=1)})
    assert not compare(codec, "resize", "--width=60", "--match=pillow")
    assert Path("out/a.jpg").read_bytes() == Path("expected/a.jpg").read_bytes()
    assert not LOG.exists()


@needs_stand_in
@pytest.mark.parametrize("job", [["resize", "--width=60"], ["gray"]], ids=" ".join)
def test_no_data_does_not_start_the_codec(job):
    fill({"a.jpg": jpeg(), "b.jpg": jpeg()})
    assert not compare(STAND_IN, *job, "--nodata=0")
    assert not LOG.exists()


@pytest.mark.parametrize("codec", CODECS[:2])
def test_a_list_of_devices_shares_the_files(codec):
    other = "cpu" if codec.device != "cpu" else "opencl"
    if other == "opencl" and other not in DEVICES:
        pytest.skip("PIXFUSE_TEST_DEVICES does not name opencl")
    fill({f"{i}.jpg": jpeg() for i in range(8)})
    both = codec._replace(device=f"{codec.device},{other}")
    decoded, _ = run_with(both, "resize", "out/", "--width=30", "--filter=nearest")
    assert 0 < len(decoded) < 8
    assert min(psnr(load("out/0.jpg"), load(f"out/{i}.jpg")) for i in range(8)) >= 33


@needs_nvjpeg
def test_files_that_reuse_memory_keep_their_own_pixels():
    colours = noise((20, 3))
    Path("in").mkdir()
    for i, colour in enumerate(colours):
        Image.new("RGB", (2000, 1500), tuple(colour)).save(f"in/0-{i}.jpg")
        for copy in range(1, 15):
            os.link(f"in/0-{i}.jpg", f"in/{copy}-{i}.jpg")
    assert len(run_with(Codec(CUDA, {}), "resize", "out/", "--width=200")[0]) == 300
    for copy, i in np.ndindex(15, 20):
        assert np.abs(load(f"out/{copy}-{i}.jpg") - colours[i].astype(int)).max() <= 4, (copy, i)


def logged(event):
    lines = map(str.split, LOG.read_text().splitlines())
    return [int(count) for name, count in lines if name == event]


@needs_stand_in
def test_files_share_batches_and_a_failure_spoils_no_other():
    widths = [41, 43, *range(50, 58)]  # the stand-in declines the first and fails at the second
    fill({f"{i}-{width}.jpg": jpeg(width) for i in range(6) for width in widths})
    assert len(compare(STAND_IN, "resize", "--width=30")) == 48
    assert sum(logged("decoded")) == len(logged("encoded")) == 48
    assert max(logged("failed")) > 1


@needs_stand_in
def test_a_picture_that_does_not_fit_whole_streams():
    fill({"small.jpg": jpeg(), "large.jpg": jpeg(1600, 1200)})
    options = ["--scale=0.5", "--max-memory=12M", "--threads=1"]
    assert compare(STAND_IN, "resize", *options) == {"small.jpg"}


@needs_stand_in
def test_batches_leave_each_picture_room():
    fill(dict.fromkeys((f"{i}.jpg" for i in range(30)), jpeg(1600, 1200)))
    limit = f"--max-memory={max(400, 40 * (os.cpu_count() or 1))}M"
    assert len(run_with(STAND_IN, "resize", "out/", "--width=60", limit)[0]) == 30


@needs_stand_in
def test_a_codec_that_does_not_start_is_one_notice():
    fill({"a.jpg": jpeg(), "b.jpg": jpeg()})
    LOG.mkdir()
    decoded, messages = run_with(STAND_IN, "resize", "out/", "--width=60")
    assert not decoded
    assert sum("on the CPU: the stand-in has no log" in line for line in messages) == 1
    assert len(list(Path("out").iterdir())) == 2


@needs_stand_in
def test_the_codec_starts_only_for_a_job_that_repays_it():
    auto = STAND_IN._replace(device="auto")
    fill({f"{i}.jpg": jpeg() for i in range(30)})
    run_with(auto, "resize", "out/", "--width=60")
    alone = ["in/0.jpg", "--width=60", "--device=cpu", "-o", "0.jpg"]
    run("resize", *alone, env={**os.environ, **STAND_IN.environment})
    assert not LOG.exists()

    # The choice goes by headers, so these, which claim 100 million pixels, fail quickly.
    claim = jpeg().replace(b"\x08\x00\x4b\x00\x61", b"\x08\x27\x10\x27\x10")
    fill({f"large{i}.jpg": claim for i in range(60)})
    options = ["--width=60", "--full-decode", "--max-memory=2G"]
    run_with(auto, "resize", "out/", *options, status=1)  # they would not fit their shares
    assert not LOG.exists()
    assert len(run_with(auto, "resize", "out/", *options, "--threads=2", status=1)[0]) == 30
