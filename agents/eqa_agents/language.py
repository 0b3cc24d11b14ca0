"""Reading a question."""

import torch
from torch import Tensor, nn

from eqa.questions.vocabulary import PADDING_ID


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
