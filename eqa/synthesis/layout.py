"""Which rooms a home has and where: each is set against a room that it should open onto, where it fits best.

Rooms are rectangles of whole grid units, so that neighbours meet exactly.
"""

from dataclasses import dataclass
from random import Random

from eqa.house.rooms import room_types
from eqa.synthesis.rectangles import Rect

DOOR_UNITS = 3
"""The least wall that two rooms must share for a doorway."""

_ORDER = ("living room", "dining room", "kitchen", "lobby", "corridor", "bedroom", "office", "gym", "bathroom")
_PRIVATE = ("bedroom", "bathroom", "office", "gym")
_ROOMS_A_CORRIDOR, _CORRIDOR_UNITS = 5, 3
_STUDIO_M2, _DINING_M2 = 50, 110
_CANDIDATES, _TRIES = 7, 100


@dataclass(eq=False)
class Plot:
    """A room on the grid, and the earlier one that its door leads to."""

    type: str
    rect: Rect
    parent: Plot | None


def lay_out(area_m2: float, unit_m: float, rng: Random) -> list[Plot]:
    """Rooms that add up to about `area_m2`. One that fits nowhere is left out."""
    plots: list[Plot] = []
    for room_type, room_m2 in _programme(area_m2, rng):
        units = room_m2 / unit_m**2
        if not plots:
            plots.append(Plot(room_type, Rect(0, 0, *_shape(room_type, units, rng)), None))
        elif plot := _attach(room_type, units, plots, rng):
            plots.append(plot)
    for corridor in reversed([plot for plot in plots if plot.type == "corridor"]):
        _trim(corridor, plots)
    return plots


def _programme(area_m2: float, rng: Random) -> list[tuple[str, float]]:
    """Room types with their areas, in the order in which they are placed: shared rooms first, outdoor ones last."""
    kinds = room_types()
    if area_m2 < _STUDIO_M2:
        return [("living room", area_m2 - 6), ("bathroom", 6)] + [("balcony", 5)] * (rng.random() < 0.3)
    scale = 0.9 + area_m2 / 800

    def sized(name: str) -> tuple[str, float]:
        return name, rng.uniform(*kinds[name].area_m2) * (1 if name == "elevator" else scale)

    rooms = [sized(name) for name in ("living room", "kitchen", "bedroom", "bathroom")]
    rooms += [sized("dining room")] * (area_m2 > _DINING_M2)
    while sum(size for _, size in rooms) < area_m2 - 8:
        names = [name for name, _ in rooms]
        if sum(name in _PRIVATE for name in names) > 2 + _ROOMS_A_CORRIDOR * names.count("corridor"):
            rooms.append(sized("corridor"))
            continue
        options = {name: kind.extra[2] for name, kind in kinds.items() if area_m2 >= kind.extra[0]}
        options = {name: weight for name, weight in options.items() if names.count(name) < kinds[name].extra[1]}
        rooms.append(sized(rng.choices(list(options), list(options.values()))[0] if options else "bedroom"))
    return sorted(rooms, key=lambda room: (_ORDER.index(room[0]) if room[0] in _ORDER else 99, kinds[room[0]].outdoor))


def _shape(room_type: str, units: float, rng: Random) -> tuple[int, int]:
    """The side along the parent's wall, and the side that sticks out."""
    if room_type == "corridor":
        return _CORRIDOR_UNITS, round(1.4 * units / _CORRIDOR_UNITS)
    aspect = rng.uniform(1.6, 2.4) if room_type == "balcony" else rng.uniform(0.7, 1.4)
    along = max(round((units * aspect) ** 0.5), DOOR_UNITS)
    return along, max(round(units / along), DOOR_UNITS)


def _attach(room_type: str, units: float, plots: list[Plot], rng: Random) -> Plot | None:
    opens_to = room_types()[room_type].opens_to
    parents = [plot for plot in plots if plot.type in opens_to]
    weights, rects = [opens_to[plot.type] for plot in parents], [plot.rect for plot in plots]
    lines = {x for rect in rects for x in (rect.x0, rect.x1)}, {z for rect in rects for z in (rect.z0, rect.z1)}
    found: list[tuple[float, Plot]] = []
    for parent in rng.choices(parents, weights, k=_TRIES) if parents else ():
        rect = _beside(parent.rect, *_shape(room_type, units, rng), lines, room_type != "corridor", rng)
        if not any(map(rect.overlaps, rects)) and (door := rect.contact(parent.rect)) and door.length >= DOOR_UNITS:
            merit = _fit(room_type, rect, rects) + opens_to[parent.type] / 12 + rng.uniform(0, 0.05)
            found.append((merit, Plot(room_type, rect, parent)))
            if len(found) == _CANDIDATES:
                break
    return max(found, key=lambda entry: entry[0])[1] if found else None


def _beside(parent: Rect, along: int, out: int, lines: tuple[set[float], set[float]], snap: bool, rng: Random) -> Rect:
    """A rectangle against a random side. With `snap`, sides within a unit of an existing wall's line move onto it."""
    axis, ahead = rng.getrandbits(1), rng.random() < 0.5
    first, last = parent[1 - axis], parent[3 - axis]
    stops = sorted([line for line in lines[1 - axis] if first <= line <= last])
    low = rng.choice(stops) - along * rng.getrandbits(1)
    high, near = low + along, parent[axis + 2 * ahead]
    far = near + (out if ahead else -out)
    if snap and min(along, out) > DOOR_UNITS:
        low, high, far = _snapped(low, lines[1 - axis]), _snapped(high, lines[1 - axis]), _snapped(far, lines[axis])
    near, far = min(near, far), max(near, far)
    return Rect(low, near, high, far) if axis else Rect(near, low, far, high)


def _snapped(line: float, lines: set[float]) -> float:
    return line if line in lines else line + 1 if line + 1 in lines else line - 1 if line - 1 in lines else line


def _fit(room_type: str, rect: Rect, others: list[Rect]) -> float:
    """Rooms like to share walls and to leave no slits. A corridor wants space for rooms on both sides."""
    if room_type == "corridor":
        wings = rect.grown(0, 5) if rect.x1 - rect.x0 > rect.z1 - rect.z0 else rect.grown(5, 0)
        return -0.3 * sum(map(wings.overlaps, others))
    shared, slits, around = 0.0, 0, rect.grown(2.5, 2.5)
    wide, deep = rect.grown(2.5, 0), rect.grown(0, 2.5)
    for other in filter(around.overlaps, others):
        if contact := rect.contact(other):
            shared += contact.length
        else:
            slits += wide.overlaps(other) or deep.overlaps(other)
    share = shared / (2 * (rect.x1 - rect.x0 + rect.z1 - rect.z0))
    return (share if share < 0.6 or not room_types()[room_type].outdoor else -1) - 0.3 * slits


def _trim(corridor: Plot, plots: list[Plot]) -> None:
    """Cut a corridor back to its last neighbour, or remove it if no door opens onto it."""
    if not any(plot.parent is corridor for plot in plots):
        plots[:] = [plot for plot in plots if plot is not corridor]
        return
    rect = corridor.rect
    used = Rect.around(*(point for plot in plots if (line := rect.contact(plot.rect)) for point in line.corners))
    lengthwise_x = rect.x1 - rect.x0 > rect.z1 - rect.z0
    corridor.rect = rect._replace(x0=used.x0, x1=used.x1) if lengthwise_x else rect._replace(z0=used.z0, z1=used.z1)
