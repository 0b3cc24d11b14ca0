"""Reading a question."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor, nn

from eqa.questions.vocabulary import FIRST_REAL_ID, PADDING_ID, UNKNOWN_ID, split_words


class QuestionEncoder(nn.Module):
    """An LSTM over word embeddings: padded tokens (n, length) to its state at the last word (n, size)."""

    def __init__(self, words: int, size: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, size, padding_idx=PADDING_ID)
        self.lstm = nn.LSTM(size, size, layers, batch_first=True)

    def forward(self, tokens: Tensor) -> Tensor:
        lengths = (tokens != PADDING_ID).sum(dim=1).clamp_min(1)
        states: Tensor = self.lstm(self.embed(tokens[:, : int(lengths.max())]))[0]
        return states[torch.arange(len(tokens), device=tokens.device), lengths - 1]


def named_classes(questions: Sequence[str], classes: tuple[str, ...]) -> list[int]:
    """For each question, the class that it mentions first ("table lamp" rather than "table"), or unknown."""
    return [_named_class(question, classes) for question in questions]


@lru_cache(maxsize=1 << 16)
def _named_class(question: str, classes: tuple[str, ...]) -> int:
    text = f" {' '.join(split_words(question))} "
    mentions = [
        (text.index(f" {name} "), -len(name), index)
        for index, name in enumerate(classes)
        if index >= FIRST_REAL_ID and f" {name} " in text
    ]
    return min(mentions)[2] if mentions else UNKNOWN_ID
