"""What every CNN offers the rest of the agent, and the original's CNN."""

from abc import ABC, abstractmethod
from itertools import pairwise

from torch import Tensor, nn

from eqa_agents.concepts import Lexicon
from eqa_agents.settings import ModelSettings

CELL_PX = 4
"""The decoders predict one value for each square of this many pixels a side."""


class Vision(nn.Module, ABC):
    """Frames are uint8 (n, height, width, 3). `named` (n, 2) is the class and the room that each question names.

    A look is `look_size` features of the frame, and then `clues` about each of the lexicon's concepts.
    """

    route_size: int
    look_size: int
    clues = 0

    def __init__(self, encoder: nn.Module, rgb: nn.Module, depth: nn.Module, semantic: nn.Module, concepts: nn.Linear):
        super().__init__()
        self.encoder, self.rgb, self.depth, self.semantic, self.concepts = encoder, rgb, depth, semantic, concepts

    def encode(self, frames: Tensor) -> Tensor:
        return self.encoder(frames.permute(0, 3, 1, 2).float().mul_(1 / 64).sub_(2))

    def decode(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Colour from 0 to 1, log depth, and what `concepts` turns into logits: (n, channels, rows, columns)."""
        features = self.encode(frames)
        return self.rgb(features), self.depth(features), self.semantic(features)

    @abstractmethod
    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        """What the navigator goes by: (n, route_size)."""

    @abstractmethod
    def look(self, frames: Tensor, named: Tensor) -> Tensor:
        """What the answerer goes by."""

    @abstractmethod
    def worth(self, route: Tensor) -> Tensor:
        """How much each frame deserves the answerer's attention. Among equals, the latest are kept."""

    def untold(self, route: Tensor) -> Tensor:
        """Routes without what they owe to the question."""
        return route


class FlatVision(Vision):
    """The original: blocks of unpadded 5×5 convolution and pooling, whose output is flattened."""

    def __init__(self, settings: ModelSettings, lexicon: Lexicon) -> None:
        width, height = settings.frame_size
        cells, blocks = (height // CELL_PX, width // CELL_PX), []
        for inputs, outputs in pairwise((3, *settings.channels)):
            blocks += [conv(inputs, outputs, kernel=5, padding=0), nn.MaxPool2d(2)]
            width, height = (width - 4) // 2, (height - 4) // 2
        last = settings.channels[-1]

        def decoder(*head: nn.Module) -> nn.Module:
            halfway = nn.Upsample((cells[0] // 2, cells[1] // 2), mode="bilinear")
            whole = nn.Upsample(cells, mode="bilinear")
            return nn.Sequential(conv(last, last), halfway, conv(last, last), whole, *head)

        rgb, depth = decoder(nn.Conv2d(last, 3, 1)), decoder(nn.Conv2d(last, 1, 1))
        super().__init__(nn.Sequential(*blocks), rgb, depth, decoder(), nn.Linear(last, len(lexicon.concepts)))
        self.route_size = self.look_size = last * width * height

    def route(self, frames: Tensor, named: Tensor) -> Tensor:
        return self.encode(frames).flatten(1)

    look = route

    def worth(self, route: Tensor) -> Tensor:
        return route.new_zeros(len(route))


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, padding: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
