#!/bin/sh
# Draws docs/images/samplers.png: a checkerboard that recedes to the horizon, with four samplers.
# Usage: draw-samplers.sh [COMMAND]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
pixfuse=${1:-$root/build/pixfuse}

# The board's point (x, y) is seen at column 110 + 150 x / y and row 8 + 12000 / y. The 4 columns on
# the right of each view but the last are a gap.
view='warp(board, [[150, 110, 0], [0, 8, 12000], [0, 1, 0]], width=224, height=150, border=repeat,
    background=200, sampler'
"$pixfuse" calc "board = uint8(255 * ((coordinates((64, 64), 0) // 16 + coordinates((64, 64), 1) // 16) % 2))
    row = stack([$view=point), $view=bilinear), $view=trilinear), $view=anisotropic)], axis=1)
    uint8(where(coordinates((224,), 0) < 220, row, 255).reshape(150, -1)[:, :-4])" \
    -o "$root/docs/images/samplers.png"
