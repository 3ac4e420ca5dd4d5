"""pixfuse warp, and warp() in expressions, against the reference."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
import warp_reference
from harness import assert_same, calc, refused, run
from maps import PLACE, load_map, property_of, save_map
from pictures import exif, gradient, header, load, load_png, noise, rgb_profile, save
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

IMAGE = noise((23, 31, 3))
SAMPLERS = ["point", "bilinear", "cubic", "trilinear", "anisotropic"]
PERSPECTIVE = [0.5, 0.11, 2.3, -0.07, 0.43, 3.1, 0.003, 0.01, 1]
CORNERS = [3, 2.5, 28, 5, 26.5, 21, 1, 18]


def listed(numbers):
    return ",".join(map(str, numbers))


def warped(pixels, *words, name="in.npy"):
    run("warp", save(name, pixels), "-o", "out.npy", *words)
    return np.load("out.npy")


def assert_near(result, *arguments, **options):
    """With alpha, an error of colour counts times the opacity."""
    exact = warp_reference.warp(*arguments, **options)
    assert result.shape == exact.shape
    error = np.abs(result - exact)
    if options.get("alpha"):
        error[..., :-1] *= exact[..., -1:] / 255
    assert error.max() < 1


def rotation(degrees, image=IMAGE):
    return warp_reference.rotation(*image.shape[1::-1], degrees)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_each_sampler(sampler):
    result = warped(IMAGE, "--matrix", listed(PERSPECTIVE), "--sampler", sampler)
    assert_near(result, IMAGE, PERSPECTIVE, 31, 23, sampler)


def test_on_every_device(device):
    words = ["--rotate", -7, "--sampler", "bilinear", "--device", device, "-v", "-o", "out.png"]
    assert f"on {device}" in run("warp", save("in.png", IMAGE), *words).messages[1]
    assert_near(load("out.png"), IMAGE, *rotation(-7), "bilinear")


@pytest.mark.parametrize("border", ["background", "clamp", "repeat", "mirror"])
def test_borders_and_a_size(border):
    matrix = [-0.4, 0.2, 25.3, 0.1, 0.7, 4.2]
    words = ["--matrix", listed(matrix), "--width", 40, "--height", 35, "--border", border]
    assert_near(warped(IMAGE, *words), IMAGE, matrix, 40, 35, border=border)


def test_corners():
    result = warped(IMAGE, "--corners", listed(CORNERS))
    assert_near(result, IMAGE, warp_reference.rectification(CORNERS, 26, 16), 26, 16)


@pytest.mark.parametrize(
    ("words", "move"),
    [
        ("--rotate 0", lambda a: a),
        ("--rotate 90", lambda a: np.rot90(a, -1)),
        ("--rotate -90", np.rot90),
        ("--rotate 540 --linear-light", lambda a: a[::-1, ::-1]),
        ("--flip horizontal", np.fliplr),
        ("--flip vertical", np.flipud),
        ("--rotate 90 --flip both", np.rot90),
        ("--matrix 0,1,0,1,0,0 --width 9 --height 14", lambda a: a.swapaxes(0, 1)),
    ],
)
def test_quarter_turns_and_flips_are_exact(words, move):
    pixels = noise((9, 14, 4))
    pixels[2, 3, 3] = 0
    assert_same(warped(pixels, *words.split(), name="in.png"), move(pixels))


def test_a_flip_follows_the_warp():
    first = warped(IMAGE, "--rotate", 20)
    assert_same(warped(IMAGE, "--rotate", 20, "--flip", "vertical"), first[::-1])


@pytest.mark.parametrize("linear", [False, True])
def test_a_files_alpha_weights_colour_and_the_outside_is_clear(linear):
    pixels = noise((23, 31, 4))
    result = warped(pixels, "--rotate", 30, *["--linear-light"] * linear, name="in.png")
    assert_near(result, pixels, *rotation(30), alpha=True, linear=linear)
    assert result[0, 0].tolist() == [0, 0, 0, 0]
    result = warped(pixels, "--rotate", 30, "--alpha", "none", name="in.png")
    assert_near(result, pixels, *rotation(30))


@pytest.mark.parametrize(
    ("name", "channels", "dtype", "words", "expected"),
    [
        ("in.png", (3,), "uint8", "", [0, 0, 0]),
        ("in.png", (3,), "uint8", "--background #102030", [16, 32, 48]),
        ("in.png", (4,), "uint8", "--background red", [255, 0, 0, 255]),
        ("in.png", (4,), "uint8", "--background red --alpha none", [255, 0, 0, 255]),
        ("in.png", (2,), "uint8", "--background 100", [100, 255]),
        ("in.png", (), "uint8", "--background red", 76),
        ("in.png", (), "uint16", "--background white", 65535),
        ("in.png", (4,), "uint8", "--fill 1,2,3,128", [1, 2, 3, 128]),
        ("in.npy", (20,), "float32", "--background white", [1] * 20),
        ("in.npy", (), "int16", "--fill -300", -300),
        ("in.npy", (2,), "float32", "--fill nan,2.5", [np.nan, 2.5]),
    ],
)
def test_background(name, channels, dtype, words, expected):
    result = warped(noise((9, 9, *channels), dtype), "--rotate", 45, *words.split(), name=name)
    assert_same(result[0, 0], np.array(expected, dtype)[()])


def test_a_deep_file_stays_deep_through_pipes():
    pixels = np.tile(np.arange(3000, 3400, dtype="uint16"), (300, 1))
    source = save("in.png", pixels).read_bytes()
    words = ["--rotate", 2, "--border", "clamp"]
    Path("out.png").write_bytes(run("warp", "-", "-o", "-", *words, input=source).stdout)
    result = np.squeeze(load_png("out.png"))
    assert result.dtype == "uint16"
    assert_near(result, pixels, *rotation(2, pixels), border="clamp")


def test_a_slight_turn_streams():
    pixels = noise((6000, 500))
    words = ["--rotate", 1, "--sampler", "cubic"]
    assert_same(warped(pixels, *words, "--max-memory", "1M"), warped(pixels, *words))


def test_coordinates_are_the_upright_pictures_and_metadata_is_kept():
    profile = rgb_profile()
    save("in.png", IMAGE, exif=exif(6), icc_profile=profile)
    run("warp", "in.png", "--rotate", 10, "-o", "out.png")
    upright = np.rot90(IMAGE, -1)
    assert_near(load("out.png"), upright, *rotation(10, upright))
    assert header("out.png")["icc_profile"] == profile
    assert header("out.png")["orientation"] in (None, 1)


@pytest.mark.parametrize(("degrees", "expected"), [(90, (98, 204)), (179, (204, 98))])
def test_a_turned_fax_keeps_its_shape(degrees, expected):
    tifffile.imwrite("in.tif", IMAGE, resolution=(204, 98))
    run("warp", "in.tif", "--rotate", degrees, "-o", "out.tif")
    assert header("out.tif")["dpi"] == expected


def test_a_folder():
    Path("in").mkdir()
    save("in/a.png", IMAGE)
    save("in/b.jpg", gradient())
    assert run("warp", "in", "--rotate", 90, "-o", "out/").messages == ["pixfuse: 2 written"]
    assert_same(load("out/a.png"), np.rot90(IMAGE, -1))
    assert load("out/b.jpg").shape == (64, 48, 3)


def test_explain_and_emit_write_nothing():
    words = ["warp", save("in.png", IMAGE), "--rotate", 7, "--sampler", "cubic"]
    assert b"cubic" in run(*words, "--explain").stdout
    assert b"__global__" in run(*words, "--emit", "cuda", "-o", "out.png").stdout
    assert b"__kernel" in run(*words, "--emit", "opencl").stdout
    assert os.listdir() == ["in.png"]


def positions():
    rows, columns = np.mgrid[:16, :24]
    return np.dstack([columns, rows]).astype(np.float32) + 0.5


@pytest.mark.parametrize(
    "words", ["--rotate 25", "--rotate 90", "--matrix 1,0.3,-2,0,1.2,1 --flip horizontal"]
)
def test_a_georeference_moves_with_the_pixels(words):
    run("warp", save_map(positions()), *words.split(), "-o", "out.tif")
    result = load_map().data
    row, column = result.shape[0] // 2, result.shape[1] // 3
    place = property_of("transform") @ (column + 0.5, row + 0.5)
    assert place == pytest.approx(PLACE @ tuple(result[row, column].tolist()), abs=0.02)


def test_control_points_move_too():
    points = [GroundControlPoint(r, c, 10 + c, 50 - r) for r, c in [(0, 0), (2, 20), (15, 7)]]
    run("warp", save_map(positions(), gcps=points), "--rotate", 25, "-o", "out.tif")
    matrix = rotation(25, positions())[0]
    for old, new in zip(points, property_of("gcps")[0], strict=True):
        assert (new.col, new.row, 1) == pytest.approx(matrix @ (old.col, old.row, 1))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_what_cannot_follow_is_dropped_with_a_notice():
    words = ["warp", "in.tif", "-o", "out.tif"]
    save_map(positions())
    assert "georeference is dropped" in run(*words, "--matrix", listed(PERSPECTIVE)).messages[0]
    assert property_of("crs") is None

    terms = {f"{a}_{b}_coeff": [1] + [0] * 19 for a in ("line", "samp") for b in ("num", "den")}
    names = ("height", "lat", "long", "line", "samp")
    terms |= {f"{name}_{kind}": 1 for name in names for kind in ("off", "scale")}
    save_map(positions(), rpcs=RPC(**terms))
    assert "polynomials are dropped" in run(*words, "--rotate", 25).messages[0]
    assert property_of("rpcs") is None
    assert run(*words, "--rotate", 90).messages == []
    assert property_of("rpcs") is not None


def test_nodata_has_no_weight_and_fills_the_outside():
    pixels = np.full((20, 20), 500, "int16")
    pixels[5:11, 5:11] = -32768
    run("warp", save_map(pixels, nodata=-32768), "--rotate", 30, "-o", "out.tif")
    result = load_map()
    assert set(result.compressed()) == {500}
    assert result.mask[0, 0]
    assert result.count() == pytest.approx(400 - 36, abs=8)

    run("warp", save_map(pixels * 0), "--rotate", 30, "--out-nodata", -1, "-o", "out.tif")
    assert load_map().mask[0, 0]
    assert set(load_map().compressed()) == {0}


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("", "no map"),
        ("--rotate 0 --matrix 1,0,0,0,1,0", "only one of"),
        ("--rotate nan", "--rotate must be"),
        ("--matrix 1,0,0,0,1", "--matrix must be"),
        ("--matrix 1,0,0,0,inf,0", "finite"),
        ("--matrix 1,2,0,2,4,0", "singular"),
        ("--corners 0,0,9,9,9,0,0,9", "convex"),
        ("--corners 0,0,9,9", "--corners must be"),
        ("--flip sideways", "--flip must be"),
        ("--rotate 1 --sampler lanczos3", "--sampler must be"),
        ("--rotate 1 --border wrap", "--border must be"),
    ],
)
def test_wrong_usage(words, naming):
    save("in.png", IMAGE)
    refused("warp", "in.png", "-o", "out.png", *words.split(), status=2, naming=naming)


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("--background red", "--fill"),
        ("--fill 1,2", "background"),
        ("--fill 256", "background"),
        ("--width 1000000 --height 1000000", "--max-pixels"),
    ],
)
def test_what_does_not_suit_the_file(words, naming):
    save("in.npy", noise((4, 4, 5)))
    words = ["in.npy", "-o", "out.npy", "--rotate", 7, *words.split()]
    refused("warp", *words, status=1, naming=["pixfuse: ", naming])


def test_in_expressions():
    rows = np.reshape(PERSPECTIVE, (3, 3)).tolist()
    result = calc(f"warp(a, {rows}, sampler=cubic, border=mirror, width=20, height=25)", a=IMAGE)
    assert_near(result, IMAGE, PERSPECTIVE, 20, 25, "cubic", border="mirror")
    result = calc("255 - a.warp(rotate=14 / 2, border=background, background=(9, 8, 7))", a=IMAGE)
    assert_near(255 - result, IMAGE, *rotation(7), background=(9, 8, 7))
    result = calc(f"warp(a, corners={CORNERS}, layout=CHW, dtype=float32)", a=IMAGE.T)
    assert result.dtype == "float32"
    matrix = warp_reference.rectification(CORNERS, 26, 16)
    assert_near(result.transpose(1, 2, 0), IMAGE.swapaxes(0, 1), matrix, 26, 16)
    assert np.isnan(calc("warp(a / 2, rotate=45, background=nan)", a=IMAGE)[0, 0]).all()


@pytest.mark.parametrize(
    ("arguments", "naming"),
    [
        ("", "exactly one of"),
        (", 7", "rotate="),
        (", [[1, 0], [0, 1], [0, 0]]", "2x3 or 3x3"),
        (", [[1, 0, 0], [0, 1]]", "as long as the first"),
        (", [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]", "shorter"),
        (", [0] + a", "must be numbers"),
        (", [0, 0, 0, 0, 0, 0]", "singular"),
        (", corners=[1, 2]", "four (x, y)"),
    ],
)
def test_mistakes_in_expressions(arguments, naming):
    save("a.npy", IMAGE)
    assert naming in run("calc", f"warp(a{arguments})", "a=a.npy", status=1).messages[0]
