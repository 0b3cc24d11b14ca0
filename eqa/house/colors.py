"""The colours that questions ask about, and the trims that they never do."""

import colorsys
from collections.abc import Sequence

Rgb = tuple[int, int, int]

COLORS: dict[str, Rgb] = {
    "white": (245, 245, 245),
    "grey": (130, 130, 133),
    "black": (40, 40, 44),
    "red": (215, 35, 35),
    "orange": (250, 135, 20),
    "yellow": (248, 225, 45),
    "green": (45, 160, 60),
    "turquoise": (40, 205, 205),
    "blue": (40, 90, 220),
    "purple": (130, 55, 180),
    "pink": (252, 150, 195),
    "brown": (120, 72, 38),
}
TRIMS: dict[str, Rgb] = {
    "wood": (175, 135, 90),
    "metal": (185, 190, 196),
    "dark": (25, 27, 32),
    "screen": (22, 36, 52),
    "cream": (236, 228, 208),
    "leaf": (58, 125, 52),
    "glass": (200, 225, 235),
    "water": (90, 175, 205),
}
# Where each name's hues begin and end, in degrees. The gaps are hues that people name differently.
_HUES = {"red": (-12, 10), "orange": (20, 38), "yellow": (48, 64), "green": (80, 150), "turquoise": (168, 188)}
_HUES |= {"blue": (200, 245), "purple": (262, 295), "pink": (315, 345)}


def color_named(rgb: Sequence[float]) -> str | None:
    """What anyone would call a colour, or None if that is arguable."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    degrees = (hue * 360 + 12) % 360 - 12
    if value < 0.2:
        return "black"
    if saturation < 0.1:
        return "white" if value > 0.74 else "grey" if 0.32 < value < 0.64 else None
    if 12 <= degrees <= 42 and saturation > 0.35 and value < 0.62:
        return "brown"
    name = next((name for name, (low, high) in _HUES.items() if low <= degrees <= high), None)
    dullest, darkest = {"pink": (0.25, 0.7), "orange": (0.7, 0.75), "yellow": (0.5, 0.7)}.get(name or "", (0.45, 0.35))
    return name if saturation >= dullest and value >= darkest else None
