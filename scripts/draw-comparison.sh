#!/bin/sh
# Draws docs/images/comparison.png: four pictures resized carelessly above, and properly below.
# Usage: draw-comparison.sh [COMMAND]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
pixfuse=${1:-$root/build/pixfuse}

"$pixfuse" calc --quiet 'n = 200
    u = coordinates((4 * n, 4 * n, 1), 1) / (4 * n) - 0.5
    v = coordinates((4 * n, 4 * n, 1), 0) / (4 * n) - 0.5
    r = hypot(u, v)

    rings = uint8([127.5, 127.5, 127.5] * (1 + cos(1900 * r * r)))

    # Red and green lines, one pixel wide, in a disc on the yellow that they average to.
    lines = where(y(u) % 2 == 0, [255, 0, 0], [0, 255, 0])
    disc = uint8(where(r < 0.35, lines, [188, 188, 0]))

    # An orange flower, whose transparent pixels are black, enlarged and laid on white.
    petals = r < 0.3 + 0.12 * cos(5 * arctan2(v, u))
    flower = uint8(where(petals, [255, 170, 0, 255], 0))[20::40, 20::40]
    plain = resize(flower, n, filter=mitchell)
    weighted = resize(flower, n, filter=mitchell, alpha=straight)

    waves = resize(uint8([50, 90, 127] * (1 + cos(62 * r * r)) + [90, 40, 0]), 32)

    above = stack([
        resize(rings, n, filter=linear, antialias=False),
        resize(disc, n),
        uint8(255 - (255 - plain[..., :3]) * plain[..., 3:] / 255),
        resize(waves, n, filter=linear)], axis=1)
    below = stack([
        resize(rings, n),
        resize(disc, n, linear_light=True),
        uint8(255 - (255 - weighted[..., :3]) * weighted[..., 3:] / 255),
        resize(waves, n)], axis=1)
    sheet = stack([above, below]).reshape(2 * n, 4 * n, 3)
    uint8(where((x(sheet) % n < 4) | (y(sheet) % n < 4), 255, sheet))[4:, 4:]' \
    -o "$root/docs/images/comparison.png"
