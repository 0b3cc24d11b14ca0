"""A small U-Net whose features are its own predictions: depth, rooms, and where the named thing is.

These mean the same for every question and house, so what follows learns from few episodes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from eqa.questions.vocabulary import UNKNOWN_ID
from eqa_agents.chart import Floats, Scan
from eqa_agents.concepts import Lexicon
from eqa_agents.settings import ModelSettings
from eqa_agents.vision import CELL_PX, Vision, conv
from eqa_envs.render.camera import Camera

_SUMMARY_SIZE, _DEPTH_GRID = 8, (3, 12)
_METRES, _TYPICAL_LOG_DEPTH = 4.0, 0.7
_OBSTACLE_HEIGHTS_M = 0.2, 1.5
# How far a glance is enough: in the room that the question names, and in any other.
_ENOUGH_M = 3.2, 6.0
_CLOSE_M, _LOWEST_SLOPE = (1.0, 1.9), 0.6


class Sighting(NamedTuple):
    """Where the named thing seems to be in each frame. From nearer than `close_m` it would leave the frame."""

    chance: Floats
    left_m: Floats
    ahead_m: Floats
    close_m: Floats


class GroundedVision(Vision):
    """Its geometry assumes the default camera's height and field of view."""

    clues = 11
    rays: Tensor

    def __init__(self, settings: ModelSettings, lexicon: Lexicon) -> None:
        width, camera = settings.channels[1], Camera().resized(*settings.frame_size)
        rgb, depth, concepts = nn.Conv2d(width, 3, 1), nn.Conv2d(width, 1, 1), nn.Linear(width, len(lexicon.concepts))
        super().__init__(_UNet(*settings.channels), rgb, depth, nn.Identity(), concepts)
        columns, rows = (side // CELL_PX for side in settings.frame_size)
        up, left = (-(torch.arange(cells) - (cells - 1) / 2) * CELL_PX / camera.focal_px for cells in (rows, columns))
        self.register_buffer("rays", torch.stack(torch.meshgrid(up, left, indexing="ij")), persistent=False)
        self._groups, self._eye_m = lexicon.group_sizes, camera.height_m
        self.slope, self._columns = camera.width / 2 / camera.focal_px, columns
        # A route begins with this many features that depend on the question.
        self.look_size, self._told = _SUMMARY_SIZE, _SUMMARY_SIZE + 4 * columns + rows
        self.route_size = self._told + 2 * columns + _DEPTH_GRID[0] * _DEPTH_GRID[1] + len(lexicon.rooms)

    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        features, rooms = self.encode(frames), self._groups[2]
        weight, bias, cells = self.concepts.weight, self.concepts.bias, features.permute(0, 2, 3, 1)
        # Pretraining makes each group's exponentials add up to about 1, so the other classes need not be computed.
        logits = torch.bmm(cells.flatten(1, 2), weight[named[:, 0], :, None]) + bias[named[:, 0], None, None]
        mask = logits.view(cells.shape[:3]).clamp_max(0).exp()
        in_rooms = functional.linear(cells, weight[-rooms:], bias[-rooms:]).softmax(dim=-1)
        log_depth = self.depth(features)[:, 0].float()
        mask, in_room = self._masks(mask, in_rooms, named)
        wanted, height_m = mask * in_room, self._eye_m + self.rays[0] * log_depth.exp()
        blocking = (height_m > _OBSTACLE_HEIGHTS_M[0]) & (height_m < _OBSTACLE_HEIGHTS_M[1])
        outlines = mask.amax(dim=1), wanted.amax(dim=1), wanted.mean(dim=1).sqrt(), wanted.amax(dim=2)
        depths = (
            torch.where(blocking, log_depth, 2.5).amin(dim=1),
            log_depth.amax(dim=1),
            functional.adaptive_avg_pool2d(log_depth, _DEPTH_GRID).flatten(1),
        )
        return torch.cat(
            [
                self._summary(mask, wanted, log_depth),
                *(2 * part for part in (*outlines, 1 - in_room.mean(dim=1))),
                *(part - _TYPICAL_LOG_DEPTH for part in depths),
                2 * in_rooms.mean(dim=(1, 2)),
            ],
            dim=1,
        )

    def worth(self, route: Tensor) -> Tensor:
        return route[:, 0]

    def untold(self, route: Tensor) -> Tensor:
        return functional.pad(route[:, self._told :], (self._told, 0))

    def survey(self, route: Tensor) -> tuple[Scan, Sighting]:
        """What routes say in metres."""
        features, columns = route.double().cpu().numpy(), self._columns
        elsewhere, *log_depths = np.split(features[:, self._told - columns : self._told + 2 * columns], 3, axis=1)
        obstacle_m, wall_m = np.exp(np.add(log_depths, _TYPICAL_LOG_DEPTH))
        _, ahead, left, up, of_class, of_both = features[:, :6].T
        close_m = np.clip(-up * ahead * _METRES / _LOWEST_SLOPE, *_CLOSE_M)
        scan = Scan(np.minimum(obstacle_m, wall_m), wall_m, np.interp(elsewhere, (0, 2), _ENOUGH_M))
        return scan, Sighting(np.sqrt(of_class * of_both) / 2, left * _METRES, ahead * _METRES, close_m)

    def look(self, frames: Tensor, named: Tensor) -> Tensor:
        """A concept's clues are its share of some regions around the named thing, and where its own cells are."""
        features = self.encode(frames)
        groups = [each.softmax(dim=-1) for each in self.concepts(features.permute(0, 2, 3, 1)).split(self._groups, -1)]
        log_depth, rows = self.depth(features)[:, 0].float(), torch.arange(len(named), device=named.device)
        mask, in_room = self._masks(groups[0][rows, :, :, named[:, 0]], groups[2], named)
        chances, focus = torch.cat(groups, dim=-1).flatten(1, 2), _focus(mask * in_room)
        shares = 3 * torch.bmm(_regions(focus, mask, log_depth).flatten(2), chances).sqrt()

        points = torch.cat([torch.ones_like(self.rays[:1]), self.rays]) * log_depth.exp()[:, None]
        offsets = (points - (focus[:, None] * points).sum(dim=(2, 3), keepdim=True)).flatten(2)
        sure = chances**3
        mass = sure.sum(dim=1, keepdim=True)
        ahead, up, left = (torch.bmm(offsets, sure) / (mass + 1e-6)).split(1, dim=1)
        peak = chances.amax(dim=1, keepdim=True)
        where = 2 * peak * (2 * up).tanh(), 2 * peak * (-2 * ahead.hypot(left)).exp()
        clues = torch.cat([shares, 2 * peak, mass.log1p() / 2, *where], dim=1)
        return torch.cat([self._summary(mask, mask * in_room, log_depth), clues.mT.flatten(1)], dim=1)

    def _masks(self, mask: Tensor, in_rooms: Tensor, named: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's chance of the named class, 0 if there is none; and of the named room, 1 if there is none."""
        in_room = in_rooms[torch.arange(len(named), device=named.device), :, :, named[:, 1]].float()
        unnamed = (named == UNKNOWN_ID)[:, :, None, None]
        return mask.float() * ~unnamed[:, 0], torch.where(unnamed[:, 1], 1.0, in_room)

    def _summary(self, mask: Tensor, wanted: Tensor, log_depth: Tensor) -> Tensor:
        focus, peaks = _focus(wanted), torch.stack([mask, wanted], dim=1).amax(dim=(2, 3))
        ahead = (focus * log_depth).sum(dim=(1, 2)).exp() / _METRES
        up, left = (focus[:, None] * self.rays).sum(dim=(2, 3)).unbind(dim=1)
        worth = (wanted**2).sum(dim=(1, 2)).log1p() / 4 + peaks[:, 1]
        return torch.cat(
            [torch.stack([worth, ahead, ahead * left, up], dim=1), 2 * peaks, 1 + (peaks + 1e-3).log() / 4], dim=1
        )


def _focus(mask: Tensor) -> Tensor:
    """Weights over the cells that add up to 1, and favour the surest."""
    return (3 * mask.clamp_min(1e-6).log()).flatten(1).softmax(dim=1).view_as(mask)


def _regions(focus: Tensor, mask: Tensor, log_depth: Tensor) -> Tensor:
    """Weights (n, 7, rows, columns): the focus; just and well above and below it, and beside it; the whole frame.

    What is around it counts only at about its depth.
    """
    rows, columns = (torch.arange(side, device=focus.device) for side in focus.shape[1:])
    down, across = rows[None] - rows[:, None], (columns[None] - columns[:, None]).abs()
    around = [((sign * down > 0) & (sign * down <= reach)) / reach**0.5 @ focus for reach in (2, 6) for sign in (1, -1)]
    around.append((down.abs() <= 1) / 3 @ focus @ ((across <= 5) / 4))
    gap = log_depth - (focus * log_depth).sum(dim=(1, 2), keepdim=True)
    alike = (1 - mask) / (1 + (gap / 0.3) ** 2)
    return torch.stack([focus, *(each * alike for each in around), torch.full_like(focus, 1 / focus[0].numel())], dim=1)


class _UNet(nn.Module):
    """Three scales, and the mean of the coarsest as context, which is what tells one room from another."""

    def __init__(self, fine: int, middle: int, coarse: int) -> None:
        super().__init__()
        self.fine = conv(3, fine, kernel=6, stride=CELL_PX)
        self.middle = nn.Sequential(conv(fine, middle, stride=2), conv(middle, middle))
        self.coarse = nn.Sequential(conv(middle, coarse, stride=2), conv(coarse, coarse))
        self.context = nn.Sequential(nn.Linear(coarse, coarse), nn.ReLU(), nn.Linear(coarse, middle))
        self.from_coarse, self.from_fine = nn.Conv2d(coarse, middle, 1), nn.Conv2d(fine, middle, 1)
        self.merge, self.finish = conv(middle, middle), conv(middle, middle, kernel=1, padding=0)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = self.from_coarse(coarse) + self.context(coarse.mean(dim=(2, 3)))[:, :, None, None]
        middle = self.merge(middle + functional.interpolate(coarse, middle.shape[2:]))
        return self.finish(self.from_fine(fine) + functional.interpolate(middle, fine.shape[2:]))
