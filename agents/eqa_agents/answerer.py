"""The answerer: attention over a few frames, steered by the question."""

import torch
from torch import Tensor, nn

from eqa.questions.vocabulary import UNKNOWN_ID, translate
from eqa_agents.concepts import Lexicon
from eqa_agents.language import QuestionEncoder
from eqa_agents.settings import ModelSettings
from eqa_agents.vision import Vision

_POINTER_SIZE = 48


class Answerer(nn.Module):
    def __init__(self, settings: ModelSettings, lexicon: Lexicon, vision: Vision) -> None:
        super().__init__()
        size, answers = settings.answerer_size, len(lexicon.answers)
        self.question = nn.Sequential(
            QuestionEncoder(len(lexicon.words), settings.question_size, settings.question_layers),
            nn.Linear(settings.question_size, size),
            nn.LayerNorm(size),
        )
        self.frame = nn.Sequential(nn.Linear(vision.look_size, size), nn.LayerNorm(size))
        self.attend = nn.Sequential(nn.Tanh(), nn.Linear(size, 1))
        self.classify = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Dropout(0.1), nn.Linear(size, answers))
        self.pointer, self._look_size = (
            _Pointer(lexicon, vision.clues, size) if vision.clues else None,
            vision.look_size,
        )

    def forward(self, tokens: Tensor, looks: Tensor) -> Tensor:
        """Logits (n, answers) from tokens (n, length) and looks (n, frames, features)."""
        question, frames = self.question(tokens), self.frame(looks[..., : self._look_size])
        attention = self.attend(frames + question[:, None]).softmax(dim=1)
        logits = self.classify((attention * frames).sum(dim=1) * question)
        if self.pointer is None:
            return logits
        return logits + self.pointer(question, (attention * looks[..., self._look_size :]).sum(dim=1))


class _Pointer(nn.Module):
    """Scores each answer from the clues about the concept of the same name, with one network for them all."""

    concepts: Tensor

    def __init__(self, lexicon: Lexicon, clues: int, question_size: int) -> None:
        super().__init__()
        self.register_buffer(
            "concepts", torch.as_tensor(translate(lexicon.answers, lexicon.concepts)), persistent=False
        )
        self.answer = nn.Embedding(len(lexicon.answers), _POINTER_SIZE)
        nn.init.normal_(self.answer.weight, std=0.1)
        self.clues, self.question = nn.Linear(clues, _POINTER_SIZE), nn.Linear(question_size, 2 * _POINTER_SIZE)

    def forward(self, question: Tensor, clues: Tensor) -> Tensor:
        clues = clues.unflatten(1, (-1, self.clues.in_features))[:, self.concepts]
        shift, weights = self.question(question)[:, None].chunk(2, dim=-1)
        hidden = (self.clues(clues) + self.answer.weight + shift).relu()
        return (hidden @ weights.mT)[..., 0] * (self.concepts != UNKNOWN_ID)
