"""Learning the house parser's weights from answers. `python -m eqa.questions.english.training` writes them anew."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from eqa.files import write_whole
from eqa.questions.english.lexicon import Token
from eqa.questions.english.meaning import Declined, Meaning
from eqa.questions.english.normal_form import meaning_of
from eqa.questions.english.practice import practice_questions
from eqa.questions.english.reading import BEAM, WEIGHTS, Weights, house_lexicon, prepared, read
from eqa.questions.english.truth import answer_of
from eqa.questions.english.world import NOTHING, HouseWorld
from eqa.questions.executor import Unanswerable
from eqa.questions.parser.learning import Example, train
from eqa.questions.parser.parsing import Parser
from eqa.questions.parser.trees import Tree, World
from eqa.synthesis.generate import generate_house

_TRAINING_SEED, _CHECKING_SEED = 8_000_001, 8_000_002
_PAIRS_A_HOUSE, _MOST_TOKENS, _LEAST_WEIGHT = 200, 13, 0.05


class Pair(NamedTuple):
    """All that the learner is given: a question and its answer in a house."""

    text: str
    world: HouseWorld
    answer: str


class _Hearing(World):
    """A house as one question's trees see it. Their leaves are that question's tokens."""

    def __init__(self, tokens: Sequence[Token], world: HouseWorld) -> None:
        super().__init__(world.facts)
        self._tokens, self._world, self._answers = tokens, world, dict[Meaning, str]()

    def answer(self, tree: Tree) -> str:
        if (meaning := meaning_of(tree, self._tokens)) not in self._answers:
            self._answers[meaning] = answer_of(meaning, self._world)
        return self._answers[meaning]


def pairs(seed: int) -> Iterator[Pair]:
    """Endless questions that have something for an answer."""
    for index in count():
        world = HouseWorld.of(generate_house(seed, index, "small"))
        yield from islice(_answered(world, Random(f"{seed} {index}")), _PAIRS_A_HOUSE)


def _answered(world: HouseWorld, rng: Random) -> Iterator[Pair]:
    """To the parser, questions with the same kinds of word are the same, so a house has one of each."""
    seen = set()
    for text, meaning in practice_questions(world, rng):
        with suppress(Unanswerable, Declined):
            kinds = tuple(token.kind for token in prepared(text))
            is_new = kinds not in seen and len(kinds) <= _MOST_TOKENS
            if is_new and (answer := answer_of(meaning, world)) not in (NOTHING, "0"):
                seen.add(kinds)
                yield Pair(text, world, answer)


def learn(taught: Sequence[Pair], rounds: int = 3) -> Weights:
    examples = []
    for text, world, answer in taught:
        tokens = prepared(text)
        examples.append(Example([token.kind for token in tokens], [(_Hearing(tokens, world), answer)]))
    weights = train(house_lexicon(), examples, rounds, BEAM, l2=0.3).weights
    return Weights(weights={name: round(w, 2) for name, w in sorted(weights.items()) if abs(w) >= _LEAST_WEIGHT})


def accuracy(weights: Weights, asked: Sequence[Pair]) -> float:
    """The share of questions whose likeliest reading gives the answer."""
    parser, right = Parser(house_lexicon(), weights.weights, BEAM), 0
    for text, world, answer in asked:
        with suppress(Unanswerable, Declined):
            right += answer_of(read(text, parser=parser)[0][0], world) == answer
    return right / len(asked)


if __name__ == "__main__":
    learned, unseen = learn(list(islice(pairs(_TRAINING_SEED), 1200))), list(islice(pairs(_CHECKING_SEED), 400))
    write_whole(Path(__file__).with_name(WEIGHTS), f"{learned.model_dump_json()}\n".encode())
    print(f"in other houses: {accuracy(learned, unseen):.1%}; untrained: {accuracy(Weights(weights={}), unseen):.1%}")
