"""The answerer: attention over the last few frames, steered by the question."""

from torch import Tensor, nn

from eqa_agents.language import QuestionEncoder
from eqa_agents.settings import ModelSettings


class Answerer(nn.Module):
    def __init__(self, settings: ModelSettings, words: int, look_size: int, answers: int) -> None:
        super().__init__()
        size = settings.answerer_size
        self.question = nn.Sequential(
            QuestionEncoder(words, settings.question_size, settings.question_layers),
            nn.Linear(settings.question_size, size),
            nn.LayerNorm(size),
        )
        self.frame = nn.Sequential(nn.Linear(look_size, size), nn.LayerNorm(size))
        self.attend = nn.Sequential(nn.Tanh(), nn.Linear(size, 1))
        self.classify = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Dropout(0.1), nn.Linear(size, answers))

    def forward(self, tokens: Tensor, looks: Tensor) -> Tensor:
        """Logits (n, answers) from tokens (n, length) and frame features (n, frames, look_size)."""
        question, frames = self.question(tokens), self.frame(looks)
        attention = self.attend(frames + question[:, None]).softmax(dim=1)
        return self.classify((attention * frames).sum(dim=1) * question)
