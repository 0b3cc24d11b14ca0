"""Random numbers that depend only on a seed and a count, so that batching cannot change them."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def uniform(seeds: NDArray[np.uint64], counts: NDArray[Any] | int) -> NDArray[np.float64]:
    """Number `counts` of each seed's stream, in [0, 1), by the SplitMix64 mixer."""
    mixed = _mix(_mix(seeds) + np.asarray(counts).astype(np.uint64))
    return (mixed >> np.uint64(11)) * 2.0**-53


def seed_of(*parts: object) -> int:
    """A 63-bit seed from any values with a stable `repr`."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


def _mix(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
