"""Pixels are compared with the reference, and all geometry with GIMP's own scaling."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from headless import ROOT, Gimp
from resize_reference import resize

BUILD = Path(os.environ.get("PIXFUSE_BUILD", ROOT / "build"))
DEVICES = os.environ.get("PIXFUSE_TEST_DEVICES", "cpu,opencl").split(",")
# Every case costs PoCL a second or two of compiling, so by default it gets only a few.
THOROUGH = os.environ.get("PIXFUSE_TEST_THOROUGH") == "1"
THOROUGH_DEVICES = [name for name in DEVICES if THOROUGH or name != "opencl"]

PRECISIONS = {"uint8": 150, "uint16": 250, "float32": 650}
RARE_PRECISIONS = {"uint32": 350, "float16": 550, "float64": 750}
LAYER_TYPES = {"rgb": 0, "rgba": 1, "grey": 2, "grey-alpha": 3}
LAYERED = [
    "image 300 200 0 150",
    "layer back - 0 0 0 300 200",
    "link",
    "group outer -",
    "group inner outer",
    "group empty -",
    "layer deep inner 1 41 33 90 71",
    "layer beside outer 1 -17 120 150 101",
    "mask beside",
    "lock",
    "mask outer",
    "channel saved",
    "lock",
    "marks 251 171",
    "link",
    "lock",
    "select 20 30 200 100",
]
SIZES = {"smaller": (131, 77), "larger": (431, 333)}
ODDITIES = {
    "floating": (["float pasted it 1 31 47 60 50"], "pasted"),
    "selected-far-off": (["select 100 90 45 45"], "selection"),
    "edge-at-a-negative-half": (["layer off - 1 -75 -70 90 90"], "off"),
}
# A group of empty groups counts as a pixel at the origin, once GIMP next measures its parent.
HOLLOW, SOLID = ["group hollow outer", "group empty hollow"], ["layer solid outer 1 50 60 40 30"]
HOLLOW_GROUPS = {"hollow-first": HOLLOW + SOLID, "hollow-last": SOLID + HOLLOW}
ODD_SIZES = [(33, 27), (27, 33), (61, 9)]
REFUSALS = {
    "scale 100 100 sharpest 0": "sharpest",
    "scale 0 100 cubic 0": "width and height",
    "scale 500000 500000 cubic 0": "memory",
    "scale-layer 50 50 cubic 0 beside": "locked",
}


def flat(precision, layer_type):
    return [f"image 150 140 {layer_type // 2} {precision}", f"layer it - {layer_type} 0 0 150 140"]


def case(name, image, command):
    return [*image, f"state {name}-before", command, f"state {name}"]


@pytest.fixture(scope="module")
def gimp(tmp_path_factory):
    gimp = Gimp(BUILD, tmp_path_factory.mktemp("gimp"))
    gimp.command[:0] = ["prlimit", f"--fsize={32 << 20}"]  # stands for a full swap folder
    return gimp


def beside_gimp(name, image, width, height):
    ours = case(name, image, f"scale {width} {height} lanczos3 0")
    return [*ours, *image, f"gimp-scale {width} {height} 0", f"state {name}-gimp"]


def layered(name):
    return beside_gimp(name, LAYERED, *SIZES[name])


@pytest.fixture(scope="module", params=[name for name in DEVICES if name not in THOROUGH_DEVICES])
def brief_states(request, gimp):
    script = layered("smaller")
    script += case("uint16", flat(250, 3), "scale 67 201 lanczos3 0")
    script += case("float32", flat(650, 0), "scale 67 201 lanczos3 0")
    return gimp.run(script, request.param)


@pytest.fixture(scope="module", params=THOROUGH_DEVICES)
def states(request, gimp):
    """GIMP takes seconds to start, so one run serves all the tests of a device."""
    script = layered("smaller") + layered("larger")
    script += case("group", LAYERED, "scale-layer 101 250 lanczos3 0 outer")
    unlocked = [line for line in LAYERED if line != "lock"]
    script += [*unlocked, "gimp-scale-layer 101 250 outer", "state group-gimp"]
    for dtype, precision in PRECISIONS.items():
        for kind, number in LAYER_TYPES.items():
            script += case(f"{dtype}-{kind}", flat(precision, number), "scale 67 201 lanczos3 0")
    for dtype, precision in RARE_PRECISIONS.items():
        script += case(f"{dtype}-rgba", flat(precision, 1), "scale 67 201 lanczos3 0")
    coverage = ["mask it", "channel saved", "select 20 30 90 70"]
    script += case("light", [*flat(150, 1), *coverage], "scale 67 201 cubic 1")
    script += case("linear-already", flat(200, 0), "scale 67 201 cubic 1")
    script += case("indexed", flat(150, 5), "scale 67 201 lanczos3 1")
    script += case("profiled", [*flat(150, 1), "profile"], "scale 67 201 lanczos3 0")
    if gimp.series != "2.10":
        script += [*flat(150, 0), "effect gegl:invert-gamma", "scale 301 280 cubic 0"]
        script += ["visible seen", "state effect"]
    for name, (lines, _) in ODDITIES.items():
        script += beside_gimp(name, [*flat(150, 0), *lines], 67, 61)
    for name, lines in HOLLOW_GROUPS.items():
        image = [*flat(150, 0), "group outer -", *lines, "mask outer"]
        script += case(name, image, "scale 300 280 nearest 0")
    for number, (width, height) in enumerate(ODD_SIZES):
        image = [*flat(150, 0), "layer off - 0 10 -9 30 30"]
        script += [*image, f"scale-layer {width} {height} nearest 0 off", f"state centre-{number}"]
        script += [*image, f"gimp-scale-layer {width} {height} off", f"state centre-{number}-gimp"]
    script += case("full", [*LAYERED, "layer small - 0 0 0 9 9"], "scale 9000 9000 nearest 0")
    script += case("speck", [*flat(150, 0), "layer dot - 0 70 70 1 1"], "scale 10 10 cubic 0")
    return gimp.run(script, request.param)


def assert_resized(states, name, item, filter="lanczos3", *, linear=False):
    assert states[name].errors == []
    source, got = states[f"{name}-before"].pixels[item], states[name].pixels[item]
    assert got.dtype == source.dtype
    assert got.shape[2] == source.shape[2]
    alpha = source.shape[2] in (2, 4)
    exact = resize(source, got.shape[1], got.shape[0], filter, alpha=alpha, linear=linear)
    error = np.abs(got - exact)
    if alpha:
        white = np.iinfo(got.dtype).max if got.dtype.kind == "u" else 1
        error[..., :-1] *= np.clip(exact[..., -1:] / white, 0, 1)
    bound = {"float16": 2**-10, "float32": 1e-5, "float64": 1e-9}.get(got.dtype.name, 1)
    assert error.max() < bound, item


def assert_unchanged(before, after):
    assert (after.facts, after.bounds) == (before.facts, before.bounds)
    for item, pixels in before.pixels.items():
        assert np.array_equal(after.pixels[item], pixels), item


@pytest.mark.parametrize("name", SIZES)
def test_a_layered_image(states, name):
    items = {"back", "deep", "beside", "beside-mask", "outer-mask", "saved", "selection"}
    assert set(states[name].pixels) == items
    assert states[name].bounds == states[f"{name}-gimp"].bounds
    assert states[name].facts == states[f"{name}-gimp"].facts
    for item in items:
        assert_resized(states, name, item)


def test_briefly(brief_states):
    test_a_layered_image(brief_states, "smaller")
    for dtype in ("uint16", "float32"):
        assert brief_states[dtype].pixels["it"].shape[:2] == (201, 67)
        assert_resized(brief_states, dtype, "it")


def test_one_group(states):
    before, after = states["group-before"], states["group"]
    assert after.bounds == states["group-gimp"].bounds
    assert after.facts == before.facts
    for item in ("deep", "beside", "beside-mask", "outer-mask"):
        assert_resized(states, "group", item)
    for item in ("back", "saved", "selection"):
        assert np.array_equal(after.pixels[item], before.pixels[item])


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [(dtype, kind) for dtype in PRECISIONS for kind in LAYER_TYPES]
    + [(dtype, "rgba") for dtype in RARE_PRECISIONS],
)
def test_precision_is_kept(states, dtype, kind):
    pixels = states[f"{dtype}-{kind}"].pixels["it"]
    assert (pixels.dtype, pixels.shape[:2]) == (dtype, (201, 67))
    assert_resized(states, f"{dtype}-{kind}", "it")


def test_linear_light_is_for_encoded_colour_alone(states):
    assert_resized(states, "light", "it", "cubic", linear=True)
    for item in ("it-mask", "saved", "selection"):
        assert_resized(states, "light", item, "cubic")
    assert_resized(states, "linear-already", "it", "cubic")


def test_indices_are_not_mixed(states):
    exact = resize(states["indexed-before"].pixels["it"], 67, 201, "nearest")
    assert np.array_equal(states["indexed"].pixels["it"], np.rint(exact))


def test_a_colour_profile_converts_nothing(states):
    assert_resized(states, "profiled", "it")


def test_an_effect_covers_the_larger_layer(states):
    if "effect" not in states:
        pytest.skip("GIMP 2.10 has no layer effects")
    pixels = states["effect"].pixels
    assert pixels["it"].shape == (280, 301, 3)
    assert np.array_equal(pixels["seen"][..., :3], 255 - pixels["it"])


def test_no_layer_vanishes(states):
    assert states["speck"].bounds["dot"] == (5, 5, 1, 1)
    assert_resized(states, "speck", "dot")


@pytest.mark.parametrize("name", ODDITIES)
def test_an_oddity(states, name):
    assert states[name].bounds == states[f"{name}-gimp"].bounds
    assert states[name].facts == states[f"{name}-gimp"].facts
    assert ("pasted floats" in states[name].facts) == (name == "floating")
    for item in ("it", ODDITIES[name][1]):
        assert_resized(states, name, item)


@pytest.mark.parametrize("name", HOLLOW_GROUPS)
def test_a_group_mask_stays_over_its_layer(states, name):
    def over_the_layer(state):
        (left, top, _, _), (x, y, width, height) = state.bounds["outer-mask"], state.bounds["solid"]
        return state.pixels["outer-mask"][y - top :, x - left :][:height, :width]

    assert states[name].errors == []
    doubled = over_the_layer(states[f"{name}-before"]).repeat(2, 0).repeat(2, 1)
    assert np.array_equal(over_the_layer(states[name]), doubled)


@pytest.mark.parametrize("number", range(len(ODD_SIZES)))
def test_a_centre_between_pixels(states, number):
    assert states[f"centre-{number}"].bounds["off"][2:] == ODD_SIZES[number]
    assert states[f"centre-{number}"].bounds == states[f"centre-{number}-gimp"].bounds


def test_a_full_disk_changes_nothing(states):
    (message,) = states["full"].errors
    assert "swap folder" in message
    assert_unchanged(states["full-before"], states["full"])


@pytest.mark.skipif(not THOROUGH, reason="needs PIXFUSE_TEST_THOROUGH=1")
def test_a_result_that_waits_on_disk(tmp_path):
    image = [*flat(650, 1), "mask it"]
    states = Gimp(BUILD, tmp_path).run(case("large", image, "scale 4050 3780 nearest 0"))
    assert sum(pixels.nbytes for pixels in states["large"].pixels.values()) > 256 << 20
    for item, pixels in states["large-before"].pixels.items():
        assert np.array_equal(states["large"].pixels[item], pixels.repeat(27, 0).repeat(27, 1))
    assert not list(tmp_path.rglob("*-pixfuse"))


def test_a_failure_changes_nothing(gimp):
    causes = REFUSALS | {"scale 100 100 cubic 0": "abacus"}
    script = [*LAYERED, "state before"]
    for number, command in enumerate(causes):
        script += [command, f"state {number}"]
    states = gimp.run(script, device="abacus")
    for number, cause in enumerate(causes.values()):
        (message,) = states[str(number)].errors
        assert cause in message
        assert_unchanged(states["before"], states[str(number)])


def test_from_script_fu(gimp):
    if gimp.series == "2.10":
        layer, drawable, width = 'image 8 8 0 "it" 100 0', "layer", "gimp-image-width"
    else:
        layer, drawable, width = 'image "it" 8 8 0 100 0', "(vector layer)", "gimp-image-get-width"
    output = gimp.script_fu(
        f"""(let* ((image (car (gimp-image-new 8 8 RGB))) (layer (car (gimp-layer-new {layer})))
                   (other (car (gimp-image-new 8 8 RGB))))
              (define (misuse procedure target)
                (catch #f (procedure RUN-NONINTERACTIVE target {drawable} 9 9 "cubic" 0)))
              (misuse plug-in-pixfuse-scale-layer image)
              (gimp-image-insert-layer image layer 0 0)
              (misuse plug-in-pixfuse-scale-layer other)
              (misuse plug-in-pixfuse-scale -1)
              (plug-in-pixfuse-scale RUN-NONINTERACTIVE image {drawable} 1600 900 "lanczos3" 0)
              (gimp-message (string-append "width " (number->string (car ({width} image))))))"""
    )
    assert "width 1600" in output
    assert output.count("the layer is not in the image") == 2
    assert "crashed" not in output


@pytest.mark.parametrize("device", DEVICES)
def test_many_strips_without_gimp(gimp, device):
    command = [BUILD / "gimp/tests/check_strips", device]
    if device not in THOROUGH_DEVICES:
        command += ["2000", "1500", "1111", "777", "rgb8"]
    result = subprocess.run(command, env=gimp.environment, capture_output=True, check=False)
    assert result.returncode == 0, result
