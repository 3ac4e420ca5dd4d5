#!/bin/sh
# Draws docs/images/samplers.png: a checkerboard that recedes to the horizon, with four samplers.
# Prints the root mean square error of each, in levels.
# Usage: draw-samplers.sh [COMMAND]
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
pixfuse=${1:-$root/build/pixfuse}

# The board's point (x, y) is seen at column 110 + 150 x / y and row 8 + 12000 / y. The 4 columns on
# the right of each view but the last are a gap.
board='board = uint8(255 * ((coordinates((64, 64), 0) // 16 + coordinates((64, 64), 1) // 16) % 2))'
view='warp(board, [[150, 110, 0], [0, 8, 12000], [0, 1, 0]], width=224, height=150, border=repeat,
    background=200, sampler'
"$pixfuse" calc "$board
    row = stack([$view=point), $view=bilinear), $view=trilinear), $view=anisotropic)], axis=1)
    uint8(where(coordinates((224,), 0) < 220, row, 255).reshape(150, -1)[:, :-4])" \
    -o "$root/docs/images/samplers.png"

# The true view is the mean of 32 x 32 points in each pixel, and owes nothing to warp().
for sampler in point bilinear trilinear anisotropic; do
    printf '%s: ' $sampler
    "$pixfuse" calc "$board
        y = 12000 / ((float64(coordinates((150 * 32, 1), 0)) + 0.5) / 32 - 8)
        x = ((float64(coordinates((224 * 32,), 0)) + 0.5) / 32 - 110) * y / 150
        points = where(y > 0, 255 * ((x // 16 + y // 16) % 2), 200)
        truth = mean(points.reshape(150, 32, 224, 32), axis=(1, 3))
        sqrt(mean(($view=$sampler) - truth)[:, :220] ** 2))"
done
