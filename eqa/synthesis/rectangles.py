"""Upright rectangles on the plan, which is all that generated rooms and furniture need."""

from typing import NamedTuple

from eqa.house.model import Point


class Rect(NamedTuple):
    x0: float
    z0: float
    x1: float
    z1: float

    @staticmethod
    def around(*points: Point) -> Rect:
        xs, zs = zip(*points, strict=True)
        return Rect(min(xs), min(zs), max(xs), max(zs))

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.z1 - self.z0)

    @property
    def length(self) -> float:
        """The longer side."""
        return max(self.x1 - self.x0, self.z1 - self.z0)

    @property
    def corners(self) -> tuple[Point, ...]:
        return (self.x0, self.z0), (self.x1, self.z0), (self.x1, self.z1), (self.x0, self.z1)

    @property
    def sides(self) -> tuple[Rect, ...]:
        """As rectangles of no width: low x, high x, low z, high z."""
        x0, z0, x1, z1 = self
        return Rect(x0, z0, x0, z1), Rect(x1, z0, x1, z1), Rect(x0, z0, x1, z0), Rect(x0, z1, x1, z1)

    def grown(self, x: float, z: float) -> Rect:
        return Rect(self.x0 - x, self.z0 - z, self.x1 + x, self.z1 + z)

    def overlaps(self, other: Rect) -> bool:
        return self.x0 < other.x1 and other.x0 < self.x1 and self.z0 < other.z1 and other.z0 < self.z1

    def contains(self, other: Rect) -> bool:
        return self.x0 <= other.x0 and other.x1 <= self.x1 and self.z0 <= other.z0 and other.z1 <= self.z1

    def contact(self, other: Rect) -> Rect | None:
        """The line along which two rectangles touch, if they do."""
        x0, z0, x1, z1 = max(self.x0, other.x0), max(self.z0, other.z0), min(self.x1, other.x1), min(self.z1, other.z1)
        return Rect(x0, z0, x1, z1) if (x0 == x1 and z0 < z1) or (z0 == z1 and x0 < x1) else None
