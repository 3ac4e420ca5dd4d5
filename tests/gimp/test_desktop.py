"""What needs GIMP's windows: the dialog, its memory, undo and text."""

import shutil
import subprocess

import pytest
from headless import Gimp
from test_plug_in import BUILD, LAYERED, THOROUGH, assert_resized, assert_unchanged, case, flat

pytestmark = pytest.mark.skipif(
    not (THOROUGH and shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs PIXFUSE_TEST_THOROUGH=1, Xvfb and xdotool",
)

UNDONE = {
    "smaller": ([*LAYERED, "text words"], "scale 131 77 lanczos3 0"),
    "larger": (LAYERED, "scale 431 333 lanczos3 0"),
    "group": (LAYERED, "scale-layer 101 250 lanczos3 0 outer"),
    "member": (LAYERED, "scale-layer 301 25 lanczos3 0 deep"),
    "floating": ([*flat(150, 0), "float pasted it 1 31 47 60 50"], "scale 67 61 lanczos3 0"),
}


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x1024x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


@pytest.fixture(scope="module")
def states(display, tmp_path_factory):
    script = []
    for name, (image, command) in UNDONE.items():
        script += case(name, [*image, "show"], command)
        script += ["undo", f"state {name}-undone", "redo", f"state {name}-redone"]
    image = flat(150, 1)
    script += case("cancelled", image, "dialog alt+w 7 5 Tab Escape")
    script += case("chosen", image, "dialog alt+l alt+f Down alt+w 7 5 alt+s")
    script += case("repeated", image, "repeat")
    script += case("remembered", image, "dialog alt+e 2 8 0 Return")
    # A button acts a moment after its key.
    script += case("reset", image, "dialog alt+w 9 Tab alt+r sleep 1 key alt+w 3 0 alt+s")
    return Gimp(BUILD, tmp_path_factory.mktemp("gimp"), display).run(script)


@pytest.mark.parametrize("name", UNDONE)
def test_one_step_to_undo_and_redo(states, name):
    assert states[name].errors == []
    assert states[name].bounds != states[f"{name}-before"].bounds
    assert_unchanged(states[f"{name}-before"], states[f"{name}-undone"])
    assert_unchanged(states[name], states[f"{name}-redone"])


def test_text_becomes_pixels(states):
    assert "words is text" in states["smaller-before"].facts
    assert "words is text" not in states["smaller"].facts
    assert states["smaller"].pixels["words"].any()
    assert_resized(states, "smaller", "words")


def test_cancelling_changes_nothing(states):
    assert_unchanged(states["cancelled-before"], states["cancelled"])


@pytest.mark.parametrize(
    ("name", "size", "filter", "linear"),
    [
        ("chosen", (75, 70), "lanczos2", True),
        ("repeated", (75, 70), "lanczos2", True),
        ("remembered", (300, 280), "lanczos2", True),
        ("reset", (30, 28), "lanczos3", False),
    ],
)
def test_the_dialog(states, name, size, filter, linear):
    assert states[name].bounds["it"] == (0, 0, *size)
    assert_resized(states, name, "it", filter, linear=linear)
