"""The three networks of one agent, with the strings that their ids stand for."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from eqa.questions.vocabulary import Vocabulary
from eqa_agents.answerer import Answerer
from eqa_agents.concepts import Lexicon
from eqa_agents.grounded import GroundedVision
from eqa_agents.navigators import make_navigator
from eqa_agents.settings import ModelSettings
from eqa_agents.trail import TRAIL_SIZE
from eqa_agents.vision import FlatVision, Vision

# Pixels that the CNN takes at once: on a CPU what stays in its cache, and on a GPU what fits its memory.
_CHUNK_PIXELS = 1 << 17, 1 << 24


class Model(nn.Module):
    """It is kept in evaluation mode; a stage of training switches only the part that it trains."""

    def __init__(self, settings: ModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, Lexicon(**dict(vocabulary))
        self.vision: Vision = (FlatVision if settings.vision == "flat" else GroundedVision)(settings, self.vocabulary)
        self.answerer = Answerer(settings, self.vocabulary, self.vision)
        self.route_size = self.vision.route_size + TRAIL_SIZE * settings.trail
        self.navigator = make_navigator(settings, len(vocabulary.words), self.route_size)
        self.vision.to(memory_format=torch.channels_last)
        self.eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def read(self, questions: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The questions' tokens (n, length), and the class and the room that each names (n, 2)."""
        tokens, named = self.vocabulary.encode(questions), self.vocabulary.named(questions)
        return torch.as_tensor(tokens, device=self.device), torch.as_tensor(named, device=self.device)

    def routes(self, frames: NDArray[np.uint8], named: Tensor) -> Tensor:
        """The CNN's features for the navigator, from frames (n, height, width, 3)."""
        return self._in_chunks(self.vision.route, frames, named)

    def looks(self, frames: NDArray[np.uint8], named: Tensor) -> Tensor:
        """The answerer's input, from several frames for each question: (n, frames, height, width, 3)."""
        flat, named = frames.reshape(-1, *frames.shape[2:]), named.repeat_interleave(frames.shape[1], dim=0)
        return self._in_chunks(self.vision.look, flat, named).unflatten(0, frames.shape[:2])

    @torch.no_grad()
    def _in_chunks(self, see: Callable[[Tensor, Tensor], Tensor], frames: NDArray[np.uint8], named: Tensor) -> Tensor:
        size = max(_CHUNK_PIXELS[self.device.type == "cuda"] // (frames.shape[1] * frames.shape[2]), 1)
        chunks = zip(torch.as_tensor(frames, device=self.device).split(size), named.split(size), strict=True)
        return torch.cat([see(*chunk) for chunk in chunks])

    def mixed_precision(self) -> torch.autocast:
        """bfloat16 on a GPU that has it. On a CPU it changes nothing."""
        return torch.autocast(
            "cuda", torch.bfloat16, self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        )


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
