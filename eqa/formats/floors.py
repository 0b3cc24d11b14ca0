"""Turning the floors of a drawing into outlines that meet in the middle of the walls and do not overlap."""

from collections.abc import Sequence

import shapely

from eqa.house.model import Point, Wall

# People leave gaps of up to this much between a floor and its wall.
_SLACK_M = 0.06
_LEAST_M2, _GRID_M = 0.3, 1e-4


def enclosed_floors(
    walls: Sequence[Wall], drawn: Sequence[shapely.Polygon], doors: Sequence[tuple[Point, Point]]
) -> list[shapely.Polygon]:
    """The spaces that walls enclose and a door leads to, and in which no floor was drawn."""
    solid = _solid(walls)
    spaces = [shapely.Polygon(ring) for part in shapely.get_parts(solid) for ring in part.interiors]
    floors, entrances = (
        shapely.union_all(shapely.make_valid(drawn)),
        shapely.centroid([shapely.LineString(door) for door in doors]),
    )
    bare = [space for space in spaces if space.area > 1 and space.intersection(floors).area < 0.1 * space.area]
    return [space for space in bare if shapely.dwithin(space, entrances, 0.2).any()]


def meet_in_walls(floors: Sequence[shapely.Polygon], walls: Sequence[Wall]) -> list[shapely.Polygon]:
    """Each floor with its half of the walls around it. Of two that overlap, the smaller keeps what they share."""
    sides = [(_line(wall), wall.thickness_m / 2, way) for wall in walls for way in (1, -1)]
    halves = shapely.STRtree([line.buffer(way * (half_m + _SLACK_M), single_sided=True) for line, half_m, way in sides])
    solid = _solid(walls)
    valid = shapely.STRtree([_inside_walls(floor, solid) for floor in floors])
    grown = [shapely.Polygon()] * len(floors)
    for index in sorted(range(len(floors)), key=lambda index: floors[index].area):
        floor = valid.geometries[index]
        gains = [
            halves.geometries[half]
            & floor.buffer(max(floor.distance(sides[half][0]), sides[half][1]), join_style="mitre")
            for half in halves.query(floor, "intersects")
            if (halves.geometries[half] & floor).area > 1e-6
        ]
        near = [other for other in valid.query(floor, "dwithin", 2.2) if other != index]
        gained = shapely.union_all(gains).difference(shapely.union_all(valid.geometries[near]))
        taken = shapely.union_all([grown[other] for other in near])
        whole = _areas(shapely.union_all([floor, _areas(gained)], grid_size=_GRID_M))
        grown[index] = _simple(whole.difference(taken, grid_size=_GRID_M))
    return grown


def _solid(walls: Sequence[Wall]) -> shapely.Geometry:
    return shapely.union_all([_line(wall).buffer(wall.thickness_m / 2, cap_style="square") for wall in walls])


def _inside_walls(floor: shapely.Polygon, solid: shapely.Geometry) -> shapely.Geometry:
    """A floor drawn over its walls would otherwise grow out through them."""
    parts = shapely.get_parts(shapely.make_valid(floor, method="structure", keep_collapsed=False).difference(solid))
    return shapely.union_all(parts[~shapely.is_empty(shapely.buffer(parts, -_SLACK_M))])


def _line(wall: Wall) -> shapely.LineString:
    return shapely.LineString([wall.start, wall.end])


def _areas(shape: shapely.Geometry) -> shapely.MultiPolygon:
    """Without the lines and points that slivers collapse to, which an overlay on a grid refuses."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon([part for part in parts if part.geom_type == "Polygon"])


def _largest(shape: shapely.Geometry) -> shapely.Polygon:
    return max(_areas(shape).geoms, key=shapely.area, default=shapely.Polygon())


def _simple(shape: shapely.Geometry) -> shapely.Polygon:
    """One outline with no holes. A hole that could be a room is joined to the outside by a hairline."""
    polygon = _largest(shape)
    holes = [ring for ring in polygon.interiors if shapely.Polygon(ring).area > _LEAST_M2]
    slits = shapely.buffer(shapely.shortest_line(holes, polygon.exterior), _GRID_M, cap_style="square")
    outline = shapely.Polygon(_largest(polygon.difference(shapely.union_all(slits))).exterior).simplify(_GRID_M / 2)
    return outline if outline.area > _LEAST_M2 else shapely.Polygon()
