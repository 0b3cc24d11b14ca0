"""From words to the k best trees, each with its probability."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import softmax

from eqa.errors import InputError
from eqa.questions.executor import Unanswerable
from eqa.questions.parser import features
from eqa.questions.parser.lexicon import Lexicon, Trigger
from eqa.questions.parser.model import Model
from eqa.questions.parser.search import Candidate, Search
from eqa.questions.parser.trees import Tree, World

MOST_WORDS = 40


class Parse(NamedTuple):
    """`triggers` say which words the tree uses, and for what."""

    tree: Tree
    probability: float
    triggers: tuple[Trigger, ...]


def check_length(words: Sequence[str]) -> None:
    if len(words) > MOST_WORDS:
        raise InputError(f"{len(words):,} words are too many to parse; the most is {MOST_WORDS}")


class Parser(Model):
    """`beam` is how many trees are kept for each span of words."""

    def __init__(self, lexicon: Lexicon, weights: Mapping[str, float] = {}, beam: int = 100) -> None:
        super().__init__(lexicon, weights)
        self.beam = beam

    def parse(self, words: Sequence[str], world: World | None = None) -> list[Parse]:
        """The best trees, best first. With a `world`, whether a tree has an answer there counts too."""
        found = sorted(self.candidates(words, world), key=lambda candidate: -candidate.score)
        shares = softmax([candidate.score for candidate in found]).tolist() if found else []
        return [Parse(c.tree, share, c.triggers) for c, share in zip(found, shares, strict=True)]

    def answer(self, words: Sequence[str], world: World) -> Any:
        """The answer that is likeliest over all trees, or None if there is none."""
        shares: dict[Any, float] = defaultdict(float)
        for tree, probability, _ in self.parse(words, world):
            shares[world.answer(tree)] += probability
        return max(shares, key=shares.__getitem__, default=None)

    def candidates(self, words: Sequence[str], world: World | None = None, widen: int = 1) -> list[Candidate]:
        """The trees with their features, from a beam that is `widen` times the usual."""
        check_length(words)
        if not (triggers := list(self.lexicon.triggers(words))):
            return []
        found = list(Search(self, words, triggers, self.beam * widen).best())
        return found if world is None else [c for candidate in found if (c := self._tried(candidate, words, world))]

    def _tried(self, candidate: Candidate, words: Sequence[str], world: World) -> Candidate | None:
        try:
            more = features.of_answer(words, len(world.denote(candidate.tree).rows))
        except Unanswerable:
            return None
        return candidate._replace(score=candidate.score + self.score(more), features=candidate.features + more)
