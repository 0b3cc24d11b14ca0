"""Where furniture goes in relation to the piece that it keeps company with."""

from random import Random

from eqa.house.catalogue import Category, Where
from eqa.synthesis.room_space import RoomSpace, Size, Spot

_SEAT_PITCH_M, _LEGROOM_M = 0.7, 0.42


def spots_by(anchor: Spot, where: Where, size: Size, category: Category, space: RoomSpace, rng: Random) -> list[Spot]:
    """The spots to try. For `around` and `sides` all that fit are used; otherwise the first."""
    width, height, depth = anchor.size
    beside_m, before_m = (width + size[0]) / 2 + 0.02, (depth + size[2]) / 2 + 0.02
    match where:
        case "around":
            count = max(int(width / _SEAT_PITCH_M), 1)
            places = [((index + 0.5) / count - 0.5) * width * 0.9 for index in range(count)]
            spots = [
                anchor.offset(x, side * before_m, size, turn_deg=90 + 90 * side) for x in places for side in (1, -1)
            ]
            ends = [
                anchor.offset(side * ((width + size[2]) / 2 + 0.02), 0, size, turn_deg=-90 * side) for side in (1, -1)
            ]
            return spots + ends * (rng.random() < 0.35)
        case "seat":
            return [anchor.offset(0, before_m, size, turn_deg=180)]
        case "front":
            return [anchor.offset(0, before_m + _LEGROOM_M, size)]
        case "facing":
            return [space.backed(anchor.offset(shift, 0, size, turn_deg=180)) for shift in (0, 0.5, -0.5, 1, -1)]
        case "sides":
            return [space.backed(anchor.offset(side * beside_m, 0, size)) for side in (1, -1)]
        case "beside":
            side = rng.choice((1, -1))
            gaps = [(beside_m + 0.02 * step) * way for step in (0, 28, 34, 40, 68) for way in (side, -side)]
            return [space.backed(anchor.offset(gap, 0, size)) for gap in gaps]
        case "above":
            return [space.backed(anchor.offset(0, 0, size, max(category.hang_m, height + 0.15)))]
        case "under":
            return [anchor.offset(0, ahead_m, size) for ahead_m in (0, depth / 2 + size[2] / 4, before_m)]
