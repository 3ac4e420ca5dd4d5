#!/usr/bin/env python3
"""Draws docs/images/speed.svg from the resizing tables of docs/performance.md."""

from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parent.parent / "docs"
WORKLOADS = (
    "R1  8K, four channels, to a quarter",
    "R2  4K to half",
    "R3  1080p to 8K",
    "R4  1080p to 4K, cubic",
    "R5  24 MP to 1621 wide",
    "R6  24 MP to 300 wide",
    "R7  8K float32 to half, cubic",
    "R8  4K with alpha, in linear light",
)
# Beginnings of the names of rows that are no peers.
OURS = ("pixfuse", "copy", "odd pitches", "portable", "match=", "largest error")
ALLOCATING = "pixfuse, allocating"  # the match for a peer that allocates
BLUE, GREY = "#1f6feb", "#afb8c1"
LEFT, TOP, PANEL, LONGEST, PITCH, BAR = 230, 58, 340, 150, 34, 13


def first_table(heading: str) -> dict[str, list[float | None]]:
    """The first number of each workload's cell, by the name of the row."""
    section = (DOCS / "performance.md").read_text().split(f"\n### {heading}\n")[1]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    return {
        name: [float(cell.split()[0]) if cell else None for cell in cells[: len(WORKLOADS)]]
        for name, *cells in rows
    }


def text(x: float, y: float, words: str, style: str = "") -> str:
    """One line."""
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(left: int, heading: str, title: str) -> list[str]:
    """Pairs of bars, each pair scaled to its slower member."""
    table = first_table(heading)
    parts = [text(left, 24, title, 'font-weight="bold"')]
    for column in range(len(WORKLOADS)):
        _, ours, theirs, peer = min(
            (time / own, own, time, name)
            for name, times in table.items()
            if not name.startswith(OURS)
            and (time := times[column])
            and (own := table[ALLOCATING if name.endswith("allocating") else "pixfuse"][column])
        )
        bars = ((ours, BLUE, "pixfuse"), (theirs, GREY, peer.split(",")[0]))
        for place, (time, colour, name) in enumerate(bars):
            length, y = LONGEST * time / max(ours, theirs), TOP + column * PITCH + place * BAR
            size = f'width="{length:.1f}" height="{BAR - 1}"'
            parts += [
                f'<rect x="{left}" y="{y}" {size} fill="{colour}"/>',
                text(left + length + 5, y + BAR - 3, f"{time:.1f}  {name}", 'font-size="11"'),
            ]
    return parts


def main() -> None:
    """Writes the file."""
    width, height = LEFT + 2 * PANEL, TOP + PITCH * len(WORKLOADS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        ' font-family="sans-serif" font-size="12" fill="#1f2328" xml:space="preserve">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LEFT, 42, "pixfuse and the fastest peer of each row; shorter is better"),
        *(text(8, TOP + row * PITCH + BAR + 3, name) for row, name in enumerate(WORKLOADS)),
        *panel(LEFT, "GPU", "NVIDIA H200, microseconds"),
        *panel(LEFT + PANEL, "CPU", "One Zen 3 core, with AVX2, milliseconds"),
        "</svg>\n",
    ]
    (DOCS / "images" / "speed.svg").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
