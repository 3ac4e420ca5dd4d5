"""pf.read and pf.write, against Pillow."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from support import assert_same, needs_cuda, noise

import pixfuse as pf

MODES = ["L", "LA", "RGB", "RGBA"]
PHOTO = Image.fromarray(noise(30, 40, 4))


@pytest.mark.parametrize("stored", MODES)
def test_each_mode_from_each_mode(stored):
    image = PHOTO.convert(stored)
    image.save("in.png")
    assert_same(pf.read(Path("in.png")), np.asarray(image))
    for mode in MODES:
        pixels, expected = pf.read("in.png", mode), np.asarray(image.convert(mode))
        assert (pixels.shape, pixels.dtype) == (expected.shape, expected.dtype)
        makes_grey = stored[0] == "R" and mode[0] == "L"
        assert np.abs(pixels - expected.astype(int)).max() <= makes_grey


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.ppm", "a.npy"])
def test_bytes_are_read_as_their_file_is(name, monkeypatch):
    pf.write(name, noise(90, 70, 3))
    monkeypatch.setenv("TMPDIR", "missing")
    for kind in (bytes, bytearray, memoryview):
        assert_same(pf.read(kind(Path(name).read_bytes())), pf.read(name))


@pytest.mark.parametrize("threads", [None, 1, 3, 16])
def test_a_list_feeds_a_batch(threads):
    paths = [Path(f"{i}.png") for i in range(7)]
    for i, path in enumerate(paths):
        PHOTO.resize((50 - i, 20 + i)).convert(MODES[i % 4]).save(path)
    sources = [(str(path), path, path.read_bytes())[i % 3] for i, path in enumerate(paths)]
    images = pf.read(sources, "RGB", threads=threads)
    assert isinstance(images, list)
    expected = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    for image, wanted in zip(images, expected, strict=True):
        assert_same(image, wanted)
    batch = pf.resize(images, width=8, height=6, device="cpu")
    assert_same(batch, pf.resize(expected, width=8, height=6, device="cpu"))
    assert pf.read([], threads=threads) == []


def test_a_list_names_its_first_bad_file():
    PHOTO.save("a.png")
    data = Path("a.png").read_bytes()
    for bad in (data[:-99], b"", b"a.png"):
        with pytest.raises(OSError, match="the bytes at index 1: "):
            pf.read([data, bad, "missing.png"], threads=3)
    with pytest.raises(FileNotFoundError, match="missing"):
        pf.read((data, "missing.png"))
    np.save("bands.npy", noise(4, 4, 6))
    with pytest.raises(ValueError, match=r"bands\.npy: a mode needs"):
        pf.read([data, "bands.npy"], mode="RGB")
    with pytest.raises(TypeError, match="a path or bytes, not int"):
        pf.read([data, 0])
    with pytest.raises(ValueError, match="threads"):
        pf.read([data, data], threads=0)


def test_depth_is_kept_unless_a_mode_is_given():
    deep = np.array([[0, 257, 65535]], np.uint16)
    pf.write("deep.png", deep)
    assert_same(pf.read("deep.png"), deep)
    assert pf.read("deep.png", "L").tolist() == [[0, 1, 255]]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    PHOTO.save("in.png", exif=exif)
    with Image.open("in.png") as image:
        assert_same(pf.read("in.png"), np.asarray(ImageOps.exif_transpose(image)))
    assert_same(pf.read("in.png", orient=False), np.asarray(PHOTO))


def test_arrays_images_and_lazy_arrays_are_written():
    for image in (PHOTO, np.asarray(PHOTO), pf.array(PHOTO)[::-1][::-1]):
        pf.write("out.png", image)
        with Image.open("out.png") as written:
            assert written.mode == "RGBA"
            assert_same(np.asarray(written), np.asarray(PHOTO))


def test_quality_and_metadata():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PHOTO.save("in.png", icc_profile=profile)
    pf.write("fine.jpg", pf.read("in.png", "RGB"), metadata_from="in.png")
    pf.write("coarse.jpg", pf.read("in.png", "RGB"), metadata_from="in.png", quality=5)
    assert Path("coarse.jpg").stat().st_size < Path("fine.jpg").stat().st_size
    with Image.open("fine.jpg") as written:
        assert written.info["icc_profile"] == profile


def test_a_loss_is_a_warning():
    with pytest.warns(pf.LossWarning, match=r"out\.jpg: .*alpha"):
        pf.write("out.jpg", PHOTO)


def test_failures_name_the_file_and_leave_none():
    PHOTO.save("in.png")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:999])
    Path("text.png").write_text("no image")
    with pytest.raises(FileNotFoundError):
        pf.read("absent.png")
    for name in ("cut.png", "text.png"):
        with pytest.raises(OSError, match=name):
            pf.read(name)
    for limit in ("max_pixels", "max_memory"):
        with pytest.raises(ValueError, match=f"limit is .*{limit}"):
            pf.read("in.png", **{limit: 999})
    with pytest.raises(ValueError, match="unknown mode"):
        pf.read("in.png", "BGR")
    with pytest.raises(OSError, match="absent"):
        pf.write("absent/out.png", PHOTO)
    with pytest.raises(OSError, match="xyz"):
        pf.write("out.xyz", PHOTO)
    assert sorted(path.name for path in Path().iterdir()) == ["cut.png", "in.png", "text.png"]


def test_a_missing_folder_or_source_is_not_found():
    with pytest.raises(FileNotFoundError, match="absent"):
        pf.write("absent/a.png", PHOTO)
    with pytest.raises(FileNotFoundError, match="absent"):
        pf.write("a.png", PHOTO, metadata_from="absent.jpg")


def jpeg(pixels, **options):
    coded = io.BytesIO()
    Image.fromarray(pixels).save(coded, "JPEG", **options)
    return coded.getvalue()


@needs_cuda
@pytest.mark.parametrize(("mode", "orient"), [(None, True), (None, False), ("RGB", True)])
def test_a_list_on_cuda_is_close_to_the_cpus(mode, orient):
    exif = Image.Exif()
    exif[0x0112] = 6
    colour = [np.asarray(PHOTO.convert("RGB").resize((90 + i, 70 - i))) for i in range(40)]
    Path("a.jpg").write_bytes(jpeg(colour[0], exif=exif))
    PHOTO.save("a.png", exif=exif)
    sources = [jpeg(pixels, subsampling=i % 3) for i, pixels in enumerate(colour)]
    sources += ["a.jpg", Path("a.png"), jpeg(colour[0][..., 0]), jpeg(colour[0], progressive=True)]
    images = pf.read(sources, mode, orient, device="cuda")
    errors = []
    for image, expected in zip(images, pf.read(sources, mode, orient), strict=True):
        assert (image.shape, image.dtype) == (expected.shape, expected.dtype)
        errors.append(np.mean((image.numpy() - expected.astype(float)) ** 2))
    assert 0 < max(errors) < 255**2 / 10**4  # by another decoder, and within 40 dB
    assert errors[-3] == errors[-1] == 0
    assert_same(pf.read(sources[1], mode, orient, device="cuda").numpy(), images[1].numpy())
    if mode:
        batch = pf.resize(images, width=16, height=12).numpy()
        expected = pf.resize([image.numpy() for image in images], width=16, height=12, device="cpu")
        assert np.abs(batch - expected.astype(int)).max() <= 1


@needs_cuda
def test_a_list_on_cuda_names_its_first_bad_file():
    data = jpeg(noise(64, 64, 3))
    for bad in (data[:-99], data[:-99] + b"\xff\xd9", b""):
        with pytest.raises(OSError, match="the bytes at index 1: ") as on_cpu:
            pf.read([data, bad, "missing.png"])
        with pytest.raises(OSError, match=re.escape(str(on_cpu.value))):
            pf.read([data, bad, "missing.png"], device="cuda")
    with pytest.raises(FileNotFoundError, match="missing"):
        pf.read((data, "missing.png"), device="cuda")
    with pytest.raises(ValueError, match=r"limit is .*max_pixels"):
        pf.read(data, device="cuda", max_pixels=99)
    assert pf.read([], device="cuda") == []
