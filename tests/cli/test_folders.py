"""Many inputs: which files are taken, what they are called, and how they share the machine."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import COMMAND, folder_contents, peak_bytes, refused, run
from pictures import gradient, header, load, noise, png_claiming, save


def pictures(*names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        save(name, noise((12, 16, 3), seed=number), format="JPEG" if "j" in name.lower() else "PNG")


def files_in(folder):
    return sorted(
        str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()
    )


def shrink(*arguments, status=0):
    messages = run("resize", "--width", 8, *arguments, status=status).messages
    return [message.removeprefix("pixfuse: ") for message in messages]


def test_camera_roll():
    pictures("in/a.JPG", "in/b.png", "in/bare", "in/a.DNG", "in/.pixfuse-1-0.tmp", "in/sub/c.png")
    for name in ["a.MOV", "a.AAE", ".DS_Store", "._a.JPG", "P1.txt", "damaged.jpg"]:
        Path("in", name).write_bytes(b"P1 and so on" if "txt" in name else b"\0\5\x16\7" * 9)
    Path("in/old.gif").write_bytes(b"GIF89a" + bytes(30))
    Path("in/gone.png").symlink_to("nowhere")
    os.mkfifo("in/pipe.png")
    *errors, count = shrink("in", "-o", "out/", status=1)
    damaged, gone, gif = sorted(errors)
    assert damaged.startswith("in/damaged.jpg: not an image")
    assert gone.startswith("in/gone.png: cannot read")
    assert gif.startswith("in/old.gif: GIF")
    assert count == (
        "3 written, 3 failed, 7 skipped (not images), 1 skipped (camera raw), "
        "1 folder skipped (see --recursive)"
    )
    formats = {name: header(f"out/{name}")["format"] for name in files_in("out")}
    assert formats == {"a.JPG": "JPEG", "b.png": "PNG", "bare": "PNG"}


def test_new_extension_replaces_only_an_images():
    pictures("in/a.b.PNG", "in/scan.001", "in/scan.002")
    assert shrink("in", "-o", "out/", "--format", "jpg", "--quiet") == []
    assert files_in("out") == ["a.b.jpg", "scan.001.jpg", "scan.002.jpg"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["IMG_1.JPG", "IMG_1.heic.jpg", "IMG_2.jpg", "sub/IMG_1.jpg"]),
        (["--format", "png"], ["IMG_1.heic.png", "IMG_1.png", "IMG_2.png", "sub/IMG_1.png"]),
    ],
)
def test_names_of_heic_files(options, expected):
    """Names go by the extension, so any content will do."""
    pictures("in/IMG_1.HEIC", "in/IMG_1.JPG", "in/IMG_2.heic", "in/sub/IMG_1.HEIC")
    shrink("in", "-r", "-o", "out/", *options)
    assert files_in("out") == expected
    assert {header(f"out/{name}")["format"] for name in expected} == {"PNG" if options else "JPEG"}


@pytest.mark.parametrize("source", ["in", "in/", "in//", "./in/."])
def test_tree_is_mirrored(source):
    pictures("in/a.png", "in/x/a.png", "in/x/y.png/b.png")
    assert run("gray", source, "--recursive", "-o", "out/").messages == ["pixfuse: 3 written"]
    assert files_in("out") == files_in("in")
    assert load("out/x/y.png/b.png").shape == (12, 16)


def test_links_are_followed_but_not_in_circles():
    pictures("in/x/a.png", "far/b.png", "beside.png")
    for link, target in {"far": "../far", "far2": "../far", "up": "..", "x/back": ".."}.items():
        Path("in", link).symlink_to(target)
    Path("in/self").symlink_to("self")
    *notices, count = shrink("in", "-r", "-o", "out/")
    assert [notice.split(": notice: ")[0] for notice in notices] == [
        "in/far2",
        "in/up",
        "in/x/back",
    ]
    assert count == "2 written, 1 skipped (not an image)"
    assert files_in("out") == ["far/b.png", "x/a.png"]


def test_output_folder_inside_the_input_is_not_an_input():
    pictures("in/a.png", "in/x/b.png")
    for _ in range(2):
        assert shrink("in", "-r", "-o", "in/x/../small/") == ["2 written"]
        assert files_in("in/small") == ["a.png", "x/b.png"]


def test_unreadable_folder_does_not_stop_the_rest():
    pictures("in/a/a.png", "in/b/b.png", "in/c/c.png")
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    os.chmod("in/b", 0)
    words = [*as_user, COMMAND, "gray", "in", "missing/", "-r", "-o", "out/"]
    process = subprocess.run(words, capture_output=True, text=True)
    os.chmod("in/b", 0o700)
    assert process.stderr.splitlines() == [
        "pixfuse: in/b: cannot read: Permission denied",
        "pixfuse: missing/: cannot read: No such file or directory",
        "pixfuse: 2 written, 2 failed",
    ]
    assert process.returncode == 1
    assert files_in("out") == ["a/a.png", "c/c.png"]


def test_output_folder_that_cannot_be_made_is_one_error():
    pictures("in/a.png", "in/b.png")
    refused("gray", "in", "-o", "in/a.png/", status=1, naming="cannot create the folder")


def test_skip_existing_resumes():
    pictures("in/a.png", "in/b.png", "in/c.png")
    os.mkdir("out")
    Path("out/a.png").write_bytes(b"older")
    Path("out/b.png").touch()
    assert shrink("in", "-o", "out", "--skip-existing") == ["2 written, 1 skipped (output exists)"]
    assert Path("out/a.png").read_bytes() == b"older"
    assert load("out/b.png").shape == load("out/c.png").shape == (6, 8, 3)
    assert shrink("in", "-o", "out", "--skip-existing") == ["0 written, 3 skipped (outputs exist)"]


def test_in_place_does_each_file_once():
    pictures("in/a.png", "in/x/b.png")
    os.link("in/a.png", "in/hard.png")
    run("resize", "in", "-r", "--scale", 0.5, "-o", "in", "--in-place")
    shapes = {name: load(f"in/{name}").shape for name in files_in("in")}
    assert shapes == dict.fromkeys(["a.png", "hard.png", "x/b.png"], (6, 8, 3))


@pytest.mark.parametrize(
    ("links", "arguments", "cause"),
    [
        ({}, "in in/x -o out/", "out/a.png: two inputs would be written to this one name: in/a"),
        ({}, "in -o in/x/..", "give --in-place"),
        ({}, "in -o new/../in/", "after a missing folder"),
        ({}, "in -o new/../in/{name}.png", "after a missing folder"),
        ({}, "in -o out/{name}/../x.png", "after a missing folder"),
        ({"in/...png": "a.png"}, "in -o out/{name}/x.png", "out/../x.png: the output of in/...png"),
        ({}, "in -o in --skip-existing", "give --in-place"),
        ({"out/a.png": "../in/b.png"}, "in -o out", "another input"),
        ({"out/a.png": "../in/b.png"}, "in -o out --in-place", "another input"),
        ({"out/a.png": "b.png"}, "in -o out", "two inputs"),
        ({"out/x": "."}, "in -r -o out", "two inputs"),
        ({"in/c.png": "a.png"}, "in -o in --in-place", "two inputs"),
    ],
)
def test_conflict_is_refused_before_anything_is_written(links, arguments, cause):
    pictures("in/a.png", "in/b.png", "in/x/a.png")
    os.mkdir("out")
    for link, target in links.items():
        Path(link).symlink_to(target)
    refused("gray", *arguments.split(), status=2, naming=cause)


def test_names_stay_text():
    name = os.fsdecode(b"%s\n\x1b[2J\xff\xc2\x9b\xe2\x80\xae" + "é写.png".encode())
    pictures(f"in/{name}")
    Path(f"in/bad{name}").touch()
    process = run("gray", "in", "-o", "out/", status=1)
    shown = r"in/bad%s\x0a\x1b[2J\xff\xc2\x9b\xe2\x80\xaeé写.png"
    assert process.stderr.decode().splitlines()[0] == f"pixfuse: {shown}: the file is empty"
    assert files_in("out") == [name]


def on_terminal(*arguments):
    controller, terminal = os.openpty()
    with open(terminal, "wb") as stderr:
        subprocess.run([COMMAND, *arguments], stderr=stderr, check=False)
    text = b""
    with open(controller, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while part := screen.read(4096):
            text += part
    return text.decode()


def test_progress_bar_leaves_only_the_messages():
    pictures("in/a.png", "in/c.png")
    Path("in/b.png").touch()
    text = on_terminal("gray", "in", "-o", "out/")
    assert f"[{'-' * 30}] 0/3" in text
    assert f"[{'#' * 30}] 3/3" in text
    seen = []
    for line in text.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        seen.append(shown.rstrip())
    assert seen == ["pixfuse: in/b.png: the file is empty", "pixfuse: 2 written, 1 failed", ""]
    assert "[" not in on_terminal("gray", "in", "-o", "out/", "--quiet")


def test_files_side_by_side_come_out_as_alone(device):
    pictures(*(f"in/{number}.png" for number in range(60)))
    results = []
    for threads in [1, 7]:
        options = ["--threads", threads, "--device", device]
        assert shrink("in", "-o", "out/", *options) == ["60 written"]
        results.append(folder_contents())
        shutil.rmtree("out")
    assert results[0] == results[1]


def progressive_jpegs(count, side):
    """Their coefficients, 6 bytes a pixel, are held whole."""
    os.mkdir("in")
    save("in/0.jpg", gradient(side, side), progressive=True, subsampling=0)
    for number in range(1, count):
        os.link("in/0.jpg", f"in/{number}.jpg")


def test_file_that_fits_alone_is_never_refused():
    progressive_jpegs(3, 1000)
    pictures(*(f"in/{number}.png" for number in range(9)))
    options = ["-o", "out/", "--threads", 8, "--max-memory"]
    refusal = shrink("in/0.jpg", *options, "2M", status=1)[0]
    need = re.search(r"needs (\S+) of memory", refusal)[1]
    assert shrink("in", *options, f"{float(need[:-1]) * 1.2}M") == ["12 written"]
    *errors, count = shrink("in", *options, "2M", status=1)
    assert sorted(errors) == [refusal.replace("0.jpg", f"{number}.jpg") for number in range(3)]
    assert count == "9 written, 3 failed"


def test_other_limits_are_reported_once():
    pictures("in/a.png", "in/c.png")
    png_claiming("in/b.png", 10**6, 10**6)
    error, count = shrink("in", "-o", "out/", "--threads", 8, status=1)
    assert "--max-pixels" in error
    assert count == "2 written, 1 failed"


@pytest.mark.skipif(b"__asan_init" in COMMAND.read_bytes(), reason="ASan keeps freed memory")
def test_files_together_stay_within_the_memory_limit():
    progressive_jpegs(10, 2000)
    options = ["--width", 8, "-o", "out/"]
    idle = peak_bytes("resize", save("tiny.jpg", gradient()), *options, threads=8)
    busy = peak_bytes("resize", "in", *options, "--max-memory", "60M", threads=8)
    assert 20 < (busy - idle) / 2**20 < 60
