"""The solids that furniture is built from, as faces in the unit cube.

A face is four corners (4, 3), flat, convex and counter-clockwise from outside. A triangle repeats a corner.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Faces = NDArray[np.float64]


def _lathe(profile: list[tuple[float, float]], sides: int, phase: float = 0.0) -> Faces:
    """Spin (radius, height) pairs about the upright axis, and close the ends."""
    angles = 2 * np.pi * (np.arange(sides) + phase) / sides
    rings = [np.stack([r * np.sin(angles), np.full(sides, y), r * np.cos(angles)], axis=1) for r, y in profile]
    faces = [
        np.stack([low, np.roll(low, -1, axis=0), np.roll(high, -1, axis=0), high], axis=1)
        for low, high in pairwise(rings)
    ]
    fan = np.array([[0, i, i + 1, i + 2] for i in range(1, sides - 2, 2)])
    faces += [rings[0][::-1][fan], rings[-1][fan]]
    # Rounding hides the last bits of sin and cos, which differ between maths libraries.
    return np.round(np.concatenate(faces) + np.array([0.5, 0.0, 0.5]), 6)


_ROD = _lathe([(0.5, 0), (0.5, 1)], 12)

PRIMITIVES: dict[str, Faces] = {
    "box": _lathe([(0.5**0.5, 0), (0.5**0.5, 1)], 4, phase=0.5),
    "rod": _ROD,
    "rodx": _ROD[..., [1, 2, 0]],
    "rodz": _ROD[..., [2, 0, 1]],
    "cone": _lathe([(0.5, 0), (0.26, 1)], 12),
    "cup": _lathe([(0.34, 0), (0.5, 1)], 12),
    "ball": _lathe([(0.17, 0), (0.41, 0.19), (0.5, 0.5), (0.41, 0.81), (0.17, 1)], 8),
}
