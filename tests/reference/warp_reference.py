"""What a warp means, in float64. Slow on purpose: tests and benchmarks compare against it.

Pixel i covers [i, i+1). A matrix maps source to output coordinates. An output pixel is the source
as sampled where its centre comes from, and taps outside the source take the border rule.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from resize_reference import FILTERS, Floats, _linear_to_srgb, _srgb_to_linear, resize

MOST_ALONG, MOST_ACROSS = 16, 3  # anisotropic probes
SLACK = 1 / 256  # a footprint may be so many texels too long before it takes another probe


def rotation(width: int, height: int, degrees: float) -> tuple[Floats, int, int]:
    """The matrix of a clockwise rotation, and the width and height that hold all of it."""
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    w = int(np.ceil(abs(c) * width + abs(s) * height - 1e-6))
    h = int(np.ceil(abs(s) * width + abs(c) * height - 1e-6))
    x, y = (w - c * width + s * height) / 2, (h - s * width - c * height) / 2
    return np.array([[c, -s, x], [s, c, y], [0, 0, 1]]), w, h


def rectification(corners: ArrayLike, width: int, height: int) -> Floats:
    """The matrix that takes four points, clockwise from the top left, to the output's corners."""
    rows = []
    targets = [(0, 0), (width, 0), (width, height), (0, height)]
    for (x, y), (u, v) in zip(np.reshape(corners, (4, 2)), targets, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y, -u], [0, 0, 0, x, y, 1, -v * x, -v * y, -v]]
    return np.asarray(np.linalg.svd(np.array(rows, float))[2][-1].reshape(3, 3), np.float64)


def _lands(inverse: Floats, source: tuple[int, int], output: tuple[int, int]) -> bool:
    """Whether some of the output comes from the source with a positive third coordinate."""
    w, h = output
    polygon = [inverse @ (x, y, 1) for x, y in [(0, 0), (w, 0), (w, h), (0, h)]]
    for edge in [(1, 0, 0), (0, 1, 0), (-1, 0, source[0]), (0, -1, source[1])]:
        kept = []
        for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
            p, q = a @ edge, b @ edge
            kept += [a] * int(p > 0)
            if (p > 0) != (q > 0):
                kept.append(a + (b - a) * p / (p - q))
        polygon = kept
    return bool(polygon)


def inverse_of(matrix: ArrayLike, source: tuple[int, int], output: tuple[int, int]) -> Floats:
    """From output to source, with a positive third coordinate in front. Sizes are (width, height)."""
    m = np.append(np.ravel(matrix), [0, 0, 1])[:9].reshape(3, 3).astype(np.float64)
    side = m[2] @ (source[0] / 2, source[1] / 2, 1) or m[2, 1] or m[2, 0]
    inverse = np.asarray(np.linalg.inv(m) * np.sign(side), np.float64)
    behind = not _lands(inverse, source, output) and _lands(-inverse, source, output)
    return -inverse if behind else inverse


def _fetch(pixels: Floats, x: Floats, y: Floats, border: str, background: Floats) -> Floats:
    def fold(i: Floats, n: int) -> NDArray[np.int64]:
        if border == "repeat":
            i = i % n
        elif border == "mirror":
            i = np.minimum(i % (2 * n), 2 * n - 1 - i % (2 * n))
        return np.clip(i, 0, n - 1).astype(np.int64)

    h, w = pixels.shape[:2]
    inside = (border != "background") | ((x >= 0) & (x < w) & (y >= 0) & (y < h))
    return np.where(inside[..., None], pixels[fold(y, h), fold(x, w)], background)


def _interpolate(
    pixels: Floats, u: Floats, v: Floats, filter: str, border: str, background: Floats
) -> Floats:
    reach, kernel = FILTERS[filter]
    x, y = np.floor(u - 0.5), np.floor(v - 0.5)
    total = np.zeros((*u.shape, pixels.shape[2]))
    for j in range(1 - int(reach), 1 + int(reach)):
        for i in range(1 - int(reach), 1 + int(reach)):
            weight = kernel(x + i + 0.5 - u) * kernel(y + j + 0.5 - v)
            total += weight[..., None] * _fetch(pixels, x + i, y + j, border, background)
    return total


def pyramid(pixels: Floats) -> list[Floats]:
    """Each level is the one before at half the size, rounded up, by area, down to one pixel."""
    levels = [pixels]
    while max(levels[-1].shape[:2]) > 1:
        h, w = levels[-1].shape[:2]
        levels.append(resize(levels[-1], (w + 1) // 2, (h + 1) // 2, "area"))
    return levels


Probe = tuple[Floats, Floats, Floats, Floats]  # level, offsets in source pixels, and weight


def _trilinear(ux: Floats, uy: Floats, vx: Floats, vy: Floats, top: int) -> list[Probe]:
    detail = np.clip(np.log2(np.maximum(np.hypot(ux, vx), np.hypot(uy, vy))), 0, top)
    level, zero = np.floor(detail), np.zeros_like(detail)
    return [(level, zero, zero, 1 - (detail - level)), (level + 1, zero, zero, detail - level)]


def _anisotropic(ux: Floats, uy: Floats, vx: Floats, vy: Floats, top: int) -> list[Probe]:
    """A grid over the rectangle that has the second moments of the pixel's parallelogram."""
    a, b, c = ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy
    major = np.sqrt((a + c) / 2 + np.hypot((a - c) / 2, b))
    minor = np.abs(ux * vy - uy * vx) / major
    angle = np.arctan2(b, (a - c) / 2 + (a + c) / 1024) / 2  # a square lies along the source's rows
    need = np.maximum(major / (MOST_ALONG + SLACK), minor / (MOST_ACROSS + SLACK))
    level = np.clip(np.ceil(np.log2(need)), 0, top)
    texel = 2**level

    def spread(length: Floats, most: int) -> tuple[Floats, Floats]:
        count = np.clip(np.ceil(length / texel - SLACK), 1, most)
        return count, (np.minimum(length, most * texel) - texel) / np.maximum(count - 1, 1)

    (n, along), (m, across) = spread(major, MOST_ALONG), spread(minor, MOST_ACROSS)
    probes = []
    for i in range(int(n.max())):
        for j in range(int(m.max())):
            s, t = (i - (n - 1) / 2) * along, (j - (m - 1) / 2) * across
            du, dv = s * np.cos(angle) - t * np.sin(angle), s * np.sin(angle) + t * np.cos(angle)
            probes.append((level, du, dv, ((i < n) & (j < m)) / (n * m)))
    return probes


def warp(
    image: NDArray[np.generic],
    matrix: ArrayLike,
    width: int,
    height: int,
    sampler: str = "anisotropic",
    *,
    border: str = "background",
    background: float | Sequence[float] = 0,
    alpha: bool = False,
    linear: bool = False,
    nudge: tuple[float, float] = (0, 0),
    rows: slice | None = None,
) -> Floats:
    """Warp an (H, W) or (H, W, C) image. The result is unrounded, clamped to an integer type's range.

    background: one number for all channels, or one for each.
    alpha: the last channel is straight alpha, so colour is weighted by it.
    linear: colour is sRGB, and is filtered as linear light.
    nudge: is added to every position in the source, to find what an error of position allows.
    rows: the part of the output to compute.
    """
    limits = np.iinfo(image.dtype.str) if image.dtype.kind in "iu" else None
    filters = sampler != "point"
    white = limits.max if limits and filters else 1.0
    pixels = np.atleast_3d(image).astype(np.float64) / white
    outside = np.zeros(pixels.shape[2]) + np.asarray(background) / white
    colour = slice(0, -1) if alpha else slice(None)
    for each in (pixels, outside) if filters else ():
        if linear:
            each[..., colour] = _srgb_to_linear(each[..., colour])
        if alpha:
            each[..., colour] *= each[..., -1:]

    h, w = image.shape[:2]
    m = inverse_of(matrix, (w, h), (width, height))
    x, y = np.meshgrid(np.arange(width) + 0.5, np.arange(height)[rows or slice(None)] + 0.5)
    depth = m[2, 0] * x + m[2, 1] * y + m[2, 2]
    front = depth > 0
    x, y, depth = x[front], y[front], depth[front]
    u = (m[0, 0] * x + m[0, 1] * y + m[0, 2]) / depth + nudge[0]
    v = (m[1, 0] * x + m[1, 1] * y + m[1, 2]) / depth + nudge[1]
    if sampler == "point":
        seen = _fetch(pixels, np.floor(u), np.floor(v), border, outside)
    elif sampler in ("bilinear", "cubic"):
        seen = _interpolate(pixels, u, v, sampler.removeprefix("bi"), border, outside)
    else:
        levels = pyramid(pixels)
        ux, uy, vx, vy = (
            (m[i, k] - p * m[2, k]) / depth for i, p in enumerate((u, v)) for k in (0, 1)
        )
        rule = {"trilinear": _trilinear, "anisotropic": _anisotropic}[sampler]
        seen = np.zeros((len(u), pixels.shape[2]))
        for level, du, dv, weight in rule(ux, uy, vx, vy, len(levels) - 1) if len(u) else ():
            for k, texels in enumerate(levels):
                at = (level == k) & (weight > 0)
                s, t = (u + du)[at] * texels.shape[1] / w, (v + dv)[at] * texels.shape[0] / h
                seen[at] += weight[at, None] * _interpolate(texels, s, t, "linear", border, outside)
    result = np.zeros((*front.shape, pixels.shape[2])) + outside
    result[front] = seen

    if alpha and filters:
        a = result[..., -1:]
        result[..., colour] = np.where(a > 0, result[..., colour] / np.where(a > 0, a, 1), 0)
    if linear and filters:
        result[..., colour] = _linear_to_srgb(result[..., colour])
    result = (result * white).reshape(*front.shape, *image.shape[2:])
    return np.clip(result, limits.min, limits.max) if limits else result
