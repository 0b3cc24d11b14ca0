"""The three networks of one agent, with the strings that their ids stand for."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from eqa.questions.vocabulary import Vocabulary
from eqa_agents.answerer import Answerer
from eqa_agents.language import named_classes
from eqa_agents.navigators import make_navigator
from eqa_agents.settings import ModelSettings
from eqa_agents.vision import FlatVision, GroundedVision, Vision


class Model(nn.Module):
    """It is kept in evaluation mode; a stage of training switches only the part that it trains."""

    def __init__(self, settings: ModelSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary, words = settings, vocabulary, len(vocabulary.words)
        self.vision: Vision = (FlatVision if settings.vision == "flat" else GroundedVision)(
            settings, len(vocabulary.classes)
        )
        self.navigator = make_navigator(settings, words, self.vision.route_size)
        self.answerer = Answerer(settings, words, self.vision.look_size, len(vocabulary.answers))
        self.vision.to(memory_format=torch.channels_last)
        self.eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def read(self, questions: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The questions' tokens (n, length), and the class that each names (n,)."""
        tokens, named = self.vocabulary.encode(questions), named_classes(questions, self.vocabulary.classes)
        return torch.as_tensor(tokens, device=self.device), torch.as_tensor(named, device=self.device)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
