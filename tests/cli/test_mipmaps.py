"""Chains of levels: their sizes, names and values."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import resize_reference
from harness import assert_same, refused, run
from maps import PLACE, load_map, property_of, save_map
from pictures import exif, gradient, header, load, noise, rgb_profile, save
from rasterio import Affine


def levels(folder="out", read=load):
    return [read(path) for path in sorted(Path(folder).iterdir())]


def sizes(folder="out", read=load):
    return [level.shape[1::-1] for level in levels(folder, read)]


@pytest.mark.parametrize(
    "chain",
    [
        [(1, 1)],
        [(5, 3), (2, 1), (1, 1)],
        [(2, 15), (1, 7), (1, 3), (1, 1)],
        [(2048 >> level, 1) for level in range(12)],
    ],
)
def test_sizes_halve_down_and_names_sort(chain):
    save("a.png", noise(chain[0][::-1]))
    run("mipmaps", "a.png", "-o", "out")
    assert sorted(os.listdir("out")) == [f"a-mip{level:02}.png" for level in range(len(chain))]
    assert sizes() == chain


@pytest.mark.parametrize(
    ("dtype", "words", "options"),
    [
        ("uint8", [], {}),
        ("uint16", ["--filter", "mitchell"], {"filter": "mitchell"}),
        ("uint8", ["--filter", "area", "--linear-light"], {"filter": "area", "linear": True}),
        (
            "uint8",
            ["--filter", "linear", "--alpha", "straight"],
            {"filter": "linear", "alpha": True},
        ),
    ],
)
def test_each_level_is_a_resize_of_the_input(dtype, words, options):
    source = noise((45, 71, 4), dtype)
    run("mipmaps", save("a.npy", source), "-o", "out/", *words)
    first, *rest = levels(read=np.load)
    assert_same(first, source)
    assert len(rest) == 6
    for level in rest:
        exact = resize_reference.resize(source, *level.shape[1::-1], **options)
        assert np.abs(level - exact).max() < 1


def test_on_every_device(device):
    source = noise((5, 7, 3))
    words = ["-o", "out", "-v", "--device", device, "--filter", "nearest"]
    messages = run("mipmaps", save("a.png", source), *words).messages
    assert sum(f"stage 1 on {device}" in line for line in messages) == 3
    for level in levels():
        exact = resize_reference.resize(source, *level.shape[1::-1], "nearest")
        assert_same(level, np.rint(exact).astype("uint8"))


def test_a_size_is_that_of_level_0():
    source = noise((30, 50, 3))
    run(
        "mipmaps", save("a.png", source), "-o", "out", "--width", 8, "--height", 8, "--fit", "cover"
    )
    assert sizes() == [(8, 8), (4, 4), (2, 2), (1, 1)]
    for level in levels():
        exact = resize_reference.resize(source, *level.shape[:2], box=(10, 0, 40, 30))
        assert np.abs(level - exact).max() < 1


def test_levels_are_upright_and_keep_the_profile():
    profile = rgb_profile()
    save("a.jpg", gradient(8, 4), exif=exif(6), icc_profile=profile)
    run("mipmaps", "a.jpg", "-o", "out", "--format", "png")
    assert sizes() == [(4, 8), (2, 4), (1, 2), (1, 1)]
    for found in levels(read=header):
        assert (found["format"], found["icc_profile"]) == ("PNG", profile)
        assert found["orientation"] in (None, 1)


def test_a_maps_levels_share_its_place_and_one_nodata():
    pixels = np.full((4, 4), 5, "float32")
    pixels[:2, :2] = pixels[3, 3] = -9999
    run("mipmaps", save_map(pixels, nodata=-9999), "-o", "out")
    assert levels(read=load_map)[1].tolist() == [[None, 5], [5, 5]]
    for level, path in enumerate(sorted(Path("out").iterdir())):
        assert property_of("transform", path) == PLACE @ Affine.scale(2**level)
        assert np.isnan(property_of("nodata", path))


def test_standard_input_and_a_pattern():
    source = save("a.png", noise((4, 6, 3))).read_bytes()
    assert run("mipmaps", "-", "-o", "out/{level}.png", input=source).messages == [
        "pixfuse: 3 written"
    ]
    assert sorted(os.listdir("out")) == ["00.png", "01.png", "02.png"]
    first = levels()
    Path("out/00.png").unlink()
    with open("a.png") as file:
        run("mipmaps", "-", "-o", "out/{level}.png", "--skip-existing", stdin=file)
    assert_same(levels()[0], first[0])


def test_a_folder_with_a_bad_file_and_then_resumed():
    Path("in/s").mkdir(parents=True)
    save("in/a.png", noise((2, 2)))
    save("in/s/b.jpg", noise((1, 4)))
    Path("in/c.png").write_text("no image")
    words = ["mipmaps", "in", "-r", "-o", "out", "--skip-existing"]
    failure, count = run(*words, status=1).messages
    assert "in/c.png" in failure
    assert count == "pixfuse: 5 written, 1 failed"
    assert sorted(os.listdir("out")) == ["a-mip00.png", "a-mip01.png", "s"]
    Path("in/c.png").unlink()
    Path("out/s/b-mip01.jpg").unlink()
    assert run(*words).messages == ["pixfuse: 1 written, 4 skipped (outputs exist)"]
    assert sizes("out/s") == [(4, 1), (2, 1), (1, 1)]


def test_the_input_is_held_once():
    source = noise((2048, 2048))
    words = [
        "mipmaps",
        save("a.npy", source),
        "-o",
        "out",
        "--filter",
        "area",
        "-q",
        "--max-memory",
    ]
    message = run(*words, "3M", status=1).messages[0]
    assert float(re.search(r"needs ([\d.]+)M", message)[1]) >= 4
    assert os.listdir("out") == []
    run(*words, "8M")
    assert abs(levels(read=np.load)[-1].item() - source.mean()) < 1


def test_a_damaged_input_leaves_no_level():
    whole = save("a.png", noise((90, 200, 3)))
    whole.write_bytes(whole.read_bytes()[:-5000])
    run("mipmaps", "a.png", "-o", ".", status=1)
    assert os.listdir() == ["a.png"]


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("a.png", "-o FOLDER"),
        ("a.png -o b.png", "{level}"),
        ("a.png -o -", "{level}"),
        ("- -o out", "{level}"),
        ("a.png a-mip01.png -o {level}.png", "{name}"),
        ("a.png a-mip01.png -o .", "another input"),
        ("a.png -o out --width 4 --scale 2", "--scale cannot"),
        ("a.png -o out --width 4,8", "--width must be"),
    ],
)
def test_wrong_usage(words, naming):
    save("a.png", gradient())
    save("a-mip01.png", gradient())
    refused("mipmaps", *words.split(), status=2, naming=naming)
