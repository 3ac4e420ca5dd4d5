"""pf.warp, for each kind of array, against the reference."""

import dask.array
import numpy as np
import pytest
import warp_reference
from PIL import Image
from support import PLACES, assert_same, framework, needs_cuda, noise

import pixfuse as pf

IMAGE = noise(23, 31, 3)
MATRIX = np.array([[0.5, 0.11, 2.3], [-0.07, 0.43, 3.1], [0.003, 0.01, 1]])
SAMPLERS = ["point", "bilinear", "cubic", "trilinear", "anisotropic"]
TURN = warp_reference.rotation(31, 23, 7)
LAYOUTS = {"NHWC": (0, 1, 2, 3), "NCHW": (0, 3, 1, 2)}


def assert_near(result, *arguments, **options):
    exact = warp_reference.warp(*arguments, **options)
    assert np.shape(result) == exact.shape
    error = np.abs(np.asarray(result) - exact)
    if options.get("alpha"):
        error[..., :-1] *= exact[..., -1:] / 255
    assert error.max() < 1


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler(sampler):
    result = pf.warp(IMAGE, MATRIX, sampler=sampler, border="mirror", width=40, height=20)
    assert result.dtype == "uint8"
    assert_near(result, IMAGE, MATRIX, 40, 20, sampler, border="mirror")


def test_on_every_device(device):
    assert_near(
        pf.warp(IMAGE, rotate=7, sampler="bilinear", device=device), IMAGE, *TURN, "bilinear"
    )


def test_forms_of_a_map():
    expected = pf.warp(IMAGE, MATRIX[:2])
    assert_near(expected, IMAGE, MATRIX[:2], 31, 23)
    for matrix in (MATRIX[:2].tolist(), tuple(MATRIX[:2].flat), [*MATRIX[:2], [0, 0, 1]]):
        assert_same(pf.warp(IMAGE, matrix=matrix), expected)
    corners = np.array([[3, 2], [28, 5], [26, 21], [1, 18]])
    matrix = warp_reference.rectification(corners, 12, 9)
    for form in (corners, corners.ravel(), corners[:, None]):  # the last is OpenCV's contour
        assert_near(pf.warp(IMAGE, corners=form, width=12, height=9), IMAGE, matrix, 12, 9)
    assert_same(pf.warp(IMAGE, rotate=np.int64(270)), np.rot90(IMAGE))
    assert_same(pf.warp(IMAGE, rotate=0), IMAGE)


def test_alpha_light_background_type_and_out():
    image, out = noise(23, 31, 4), np.zeros((TURN[2], 2 * TURN[1], 4), "float32")[:, ::2]
    options = {"alpha": "straight", "linear_light": True, "background": (9, 80, 200)}
    assert pf.warp(image, rotate=7, dtype="float32", out=out, **options) is out
    assert_near(out, image, *TURN, alpha=True, linear=True, background=(9, 80, 200, 255))
    assert (out % 1).any()


def test_labels_and_nodata():
    labels = noise(23, 31, dtype="int64") + 2**60
    result = pf.warp(labels, rotate=7, sampler="point", background=-1)
    assert set(result.flat) <= {-1, *labels.flat}
    assert result[0, 0] == -1
    heights = np.where(IMAGE[..., 0] < 50, -9999, 5).astype("float32")
    assert set(pf.warp(heights, rotate=7, nodata=-9999).round(3).flat) == {-9999, 5}


def check_layouts(place, fetch):
    """`place` makes an array of the library under test."""
    batch = noise(2, 23, 31, 3)
    for layout, axes in LAYOUTS.items():
        stack = place(np.ascontiguousarray(batch.transpose(axes)))
        result = pf.warp(stack, place(MATRIX.astype("float32")), layout=layout)
        alone = pf.warp(stack[1], MATRIX.astype("float32"), layout=layout[1:])
        assert type(result) is type(alone) is type(stack)
        assert str(getattr(result, "device", "")) == str(getattr(stack, "device", ""))
        for image, found in zip(batch, fetch(result).transpose(np.argsort(axes)), strict=True):
            assert_near(found, image, MATRIX, 31, 23)
        assert_near(fetch(alone).transpose(np.argsort(axes[1:])), batch[1], MATRIX, 31, 23)


def test_numpy_layouts():
    check_layouts(np.asarray, np.asarray)


@pytest.mark.xdist_group("torch")
@pytest.mark.parametrize("place", PLACES)
def test_torch(place):
    torch = framework("torch")
    check_layouts(lambda a: torch.from_numpy(a).to(place), lambda a: a.cpu().numpy())


@needs_cuda
def test_cupy():
    cupy = framework("cupy")
    check_layouts(cupy.asarray, cupy.asnumpy)


@pytest.mark.xdist_group("jax")
def test_jax():
    check_layouts(framework("jax").numpy.asarray, np.asarray)


def test_dask_layouts():
    check_layouts(lambda a: dask.array.from_array(a, chunks=16), np.asarray)


@pytest.mark.parametrize("border", ["background", "repeat"])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_dask_chunks_meet_exactly(sampler, border):
    image, options = noise(90, 120, 3), {"sampler": sampler, "border": border, "device": "cpu"}
    matrix = MATRIX * [[0.5], [0.5], [1]]
    result = pf.warp(dask.array.from_array(image, chunks=(32, 32, 3)), matrix, **options)
    assert result.numblocks == (3, 4, 1)
    assert_same(result.compute(), pf.warp(image, matrix, **options))


@pytest.mark.parametrize(
    ("mode", "background"), [("L", 9), ("RGB", 9), ("RGB", (9, 8, 7)), ("RGBA", 0), ("LA", 0)]
)
def test_pil_keeps_its_mode(mode, background):
    image = Image.fromarray(noise(23, 31, 4)).convert(mode)
    image.info["dpi"] = (300, 300)
    result = pf.warp(image, rotate=7, background=background or None)
    assert (result.mode, result.info["dpi"]) == (mode, (300, 300))
    assert_near(result, np.asarray(image), *TURN, background=background, alpha="A" in mode)


def test_point_keeps_a_palette():
    image = Image.fromarray(IMAGE).quantize(16)
    result = pf.warp(image, rotate=90, sampler="point")
    assert (result.mode, result.getpalette()) == ("P", image.getpalette())
    assert_same(np.asarray(result), np.rot90(np.asarray(image), -1))
    assert pf.warp(image, rotate=7).mode == "RGB"


@pytest.mark.parametrize("transparency", [5, bytes([255, 128, 0]), "in the palette"])
def test_the_outside_of_a_palette_with_alpha_is_clear(transparency):
    image = Image.fromarray(IMAGE).quantize(16)
    if transparency == "in the palette":
        image.putpalette([9, 9, 9, 255] * 15 + [9, 9, 9, 0], "RGBA")
    else:
        image.info["transparency"] = transparency
    assert pf.warp(image, rotate=30, sampler="point").convert("RGBA").getpixel((0, 0))[3] == 0
    assert pf.warp(image, rotate=30, sampler="point", background=0).getpixel((0, 0)) == 0


@pytest.mark.parametrize("sampler", ["point", "bilinear"])
@pytest.mark.parametrize(("background", "expected"), [(None, 0), (1, 255), (255, 255)])
def test_a_bilevel_background_of_1_is_white(sampler, background, expected):
    result = pf.warp(Image.new("1", (9, 9)), rotate=30, sampler=sampler, background=background)
    assert result.convert("L").getpixel((0, 0)) == expected


def test_the_lazy_form_fuses_and_keeps_alpha():
    lazy = (pf.array(IMAGE).warp(rotate=7, sampler="cubic") / 255).transpose(2, 0, 1)
    assert "stage 2" not in lazy.explain(device="cpu")
    assert "stage 1" in lazy.explain(device="cpu")
    assert_near(lazy.eval().transpose(1, 2, 0) * 255, IMAGE, *TURN, "cubic")

    image = Image.fromarray(noise(23, 31, 4))
    both = pf.array(image).warp(MATRIX).resize(width=9).eval()
    assert_same(np.asarray(both), np.asarray(pf.resize(pf.warp(image, MATRIX), width=9)))
    assert_same(pf.evaluate("warp(a, rotate=7)", a=IMAGE), pf.warp(IMAGE, rotate=7))


@pytest.mark.parametrize(
    ("options", "kind", "naming"),
    [
        ({}, TypeError, "exactly one"),
        ({"matrix": MATRIX, "rotate": 0}, TypeError, "exactly one"),
        ({"matrix": MATRIX[:, :2]}, ValueError, "2x3 or 3x3"),
        ({"matrix": [[1, 0, 0], [0, 1]]}, ValueError, "2x3 or 3x3"),
        ({"matrix": MATRIX * 0}, ValueError, "singular"),
        ({"matrix": MATRIX * np.nan}, ValueError, "finite"),
        ({"rotate": "7"}, TypeError, "degrees"),
        ({"corners": [1, 2, 3, 4]}, ValueError, "four"),
        ({"rotate": 7, "width": 0}, ValueError, "width"),
        ({"rotate": 7, "sampler": "linear"}, ValueError, "bilinear"),
        ({"rotate": 7, "border": "wrap"}, ValueError, "repeat"),
        ({"rotate": 7, "background": []}, ValueError, "background"),
        ({"rotate": 7, "background": [1, 2]}, ValueError, "background"),
        ({"rotate": 7, "background": [1] * 17}, ValueError, "background"),
        ({"rotate": 7, "background": "white"}, TypeError, "background"),
    ],
)
def test_mistakes(options, kind, naming):
    with pytest.raises(kind, match=naming):
        pf.warp(IMAGE, **options)


def test_a_list_is_refused():
    with pytest.raises(TypeError, match="stacked batch"):
        pf.warp([IMAGE, IMAGE], rotate=7)
