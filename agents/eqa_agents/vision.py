"""The CNN, its three pretraining decoders, and the features that it gives the navigator and answerer."""

from abc import ABC, abstractmethod
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from eqa_agents.settings import ModelSettings

CELL_PX = 4
"""The decoders predict one value for each square of this many pixels a side."""


class Vision(nn.Module, ABC):
    """Frames are uint8 (n, height, width, 3). `named` (n,) is the class that each question names."""

    route_size: int
    look_size: int

    def __init__(self, encoder: nn.Module, rgb: nn.Module, depth: nn.Module, semantic: nn.Module) -> None:
        super().__init__()
        self.encoder, self.rgb, self.depth, self.semantic = encoder, rgb, depth, semantic

    def encode(self, frames: Tensor) -> Tensor:
        return self.encoder(frames.permute(0, 3, 1, 2).float().mul_(1 / 64).sub_(2))

    def decode(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Colour from 0 to 1, log depth, and class logits: (n, 3 or 1 or classes, rows, columns) of cells."""
        features = self.encode(frames)
        return self.rgb(features), self.depth(features), self.semantic(features)

    @abstractmethod
    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        """What the navigator goes by: (n, route_size)."""

    @abstractmethod
    def look(self, frames: Tensor, named: Tensor) -> Tensor:
        """What the answerer goes by: (n, look_size)."""


class FlatVision(Vision):
    """The original: blocks of unpadded 5×5 convolution and pooling, whose output is flattened."""

    def __init__(self, settings: ModelSettings, classes: int) -> None:
        width, height = settings.frame_size
        cells, blocks = (height // CELL_PX, width // CELL_PX), []
        for inputs, outputs in pairwise((3, *settings.channels)):
            blocks += [_conv(inputs, outputs, kernel=5, padding=0), nn.MaxPool2d(2)]
            width, height = (width - 4) // 2, (height - 4) // 2
        last = settings.channels[-1]

        def decoder(outputs: int) -> nn.Module:
            halfway = nn.Upsample((cells[0] // 2, cells[1] // 2), mode="bilinear")
            whole = nn.Upsample(cells, mode="bilinear")
            return nn.Sequential(_conv(last, last), halfway, _conv(last, last), whole, nn.Conv2d(last, outputs, 1))

        super().__init__(nn.Sequential(*blocks), decoder(3), decoder(1), decoder(classes))
        self.route_size = self.look_size = last * width * height

    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        return self.encode(frames).flatten(1)

    look = route


class GroundedVision(Vision):
    """A small U-Net whose features are its own predictions: depth, and where the named thing is.

    These mean the same for every question and house, so what follows learns from few episodes.
    """

    _COLOR_BINS = 64

    def __init__(self, settings: ModelSettings, classes: int) -> None:
        fine = settings.channels[0]
        super().__init__(_UNet(*settings.channels), *(nn.Conv2d(fine, outputs, 1) for outputs in (3, 1, classes)))
        columns, rows = (side // CELL_PX for side in settings.frame_size)
        self.route_size = (2 + rows // 2) * columns + rows + 3
        self.look_size = self._COLOR_BINS + 5 * classes + 3

    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        features = self.encode(frames)
        mask, depth = self._classes_and_mask(features, named)[1], self.depth(features)
        distance = (_focus(mask) * depth[:, 0]).sum(dim=(1, 2))[:, None]
        outline = (mask.amax(dim=1), mask.mean(dim=1), mask.amax(dim=2), _strength(mask), distance)
        return torch.cat(
            [*(2 * part for part in outline), functional.avg_pool2d(depth, (2, 1)).flatten(1) - 0.7], dim=1
        )

    def look(self, frames: Tensor, named: Tensor) -> Tensor:
        classes, mask = self._classes_and_mask(self.encode(frames), named)
        focus = _focus(mask)
        padded = functional.pad(focus, (2, 2, 2, 2))
        above, below = padded[:, 3:-1, 2:-2] + padded[:, 4:, 2:-2], padded[:, 1:-3, 2:-2] + padded[:, :-4, 2:-2]
        beside = functional.avg_pool2d(focus, (3, 9), stride=1, padding=(1, 4))
        regions = torch.stack([focus, above, below, beside, torch.full_like(focus, 1 / focus[0].numel())], dim=1)
        around = torch.einsum("nrhw,nhwc->nrc", regions, classes).flatten(1)
        area = mask.mean(dim=(1, 2))[:, None]
        return torch.cat(
            [3 * torch.cat([self._colors(frames, focus), around, area], dim=1).sqrt(), _strength(mask)], dim=1
        )

    def _classes_and_mask(self, features: Tensor, named: Tensor) -> tuple[Tensor, Tensor]:
        """Class probabilities (n, rows, columns, classes), and the named class's alone."""
        classes = self.semantic(features).permute(0, 2, 3, 1).softmax(dim=-1)
        return classes, classes[torch.arange(len(named), device=named.device), :, :, named]

    def _colors(self, frames: Tensor, focus: Tensor) -> Tensor:
        """A histogram of the pixels in focus, four levels a channel."""
        red, green, blue = (frames >> 6).unbind(dim=-1)
        weights = functional.interpolate(focus[:, None], scale_factor=CELL_PX, mode="bilinear") / CELL_PX**2
        bins = (16 * red + 4 * green + blue).flatten(1).long()
        return focus.new_zeros(len(frames), self._COLOR_BINS).scatter_add_(1, bins, weights.flatten(1))


def _focus(mask: Tensor) -> Tensor:
    """Weights over the cells that add up to 1, and favour the surest."""
    return (3 * mask.clamp_min(1e-6).log()).flatten(1).softmax(dim=1).view_as(mask)


def _strength(mask: Tensor) -> Tensor:
    """How sure the surest cell is, plain and as a logarithm: (n, 2)."""
    peak = mask.amax(dim=(1, 2))
    return torch.stack([peak, 1 + (peak + 1e-3).log() / 4], dim=1)


class _UNet(nn.Module):
    def __init__(self, fine: int, middle: int, coarse: int) -> None:
        super().__init__()
        self.fine = _conv(3, fine, kernel=6, stride=CELL_PX)
        self.middle = nn.Sequential(_conv(fine, middle, stride=2), _conv(middle, middle))
        self.coarse = nn.Sequential(
            _conv(middle, coarse, stride=2), _conv(coarse, coarse), nn.Conv2d(coarse, middle, 1)
        )
        self.merge = nn.Sequential(_conv(middle, middle), nn.Conv2d(middle, fine, 1))
        self.finish = _conv(fine, fine, kernel=1, padding=0)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        middle = self.merge(middle + functional.interpolate(self.coarse(middle), scale_factor=2))
        return self.finish(fine + functional.interpolate(middle, scale_factor=2))


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, padding: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
