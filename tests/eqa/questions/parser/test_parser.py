"""The parser on a small zoo, whose answers can be worked out on paper."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqa import InputError
from eqa.questions.executor import Unanswerable, run
from eqa.questions.parser.learning import Example, train
from eqa.questions.parser.lexicon import NUMBER, Lexicon, Predicate
from eqa.questions.parser.parsing import Parser
from eqa.questions.parser.trees import World

HOMES = {"ann": "north", "bob": "north", "cid": "north", "dot": "south", "eve": "south", "fay": "west"}
KILOS = {"ann": 30, "bob": 80, "cid": 50, "dot": 90, "eve": 20, "fay": 60}
PENS = ("north", "south", "west", "east")
FACTS = {
    "goat": [("ann",), ("bob",), ("dot",), ("fay",)],
    "pig": [("cid",), ("eve",)],
    "animal": [(name,) for name in HOMES],
    "pen": [(name,) for name in PENS],
    "in": list(HOMES.items()),
    "weight": list(KILOS.items()),
    "everything": [(name,) for name in (*HOMES, *PENS)],
    "two": [(2,)],
    **{name: [(name,)] for name in (*HOMES, *PENS)},
}
ZOO = World(FACTS.__getitem__)
LEXICON = Lexicon(
    [
        *(Predicate(name, [("animal",)]) for name in ("goat", "pig", "animal")),
        *(Predicate(name, [("animal",)], "animal name") for name in HOMES),
        *(Predicate(name, [("pen",)], "pen name") for name in PENS),
        Predicate("pen", [("pen",)]),
        Predicate("in", [("animal", "pen")]),
        Predicate("weight", [("animal", NUMBER)]),
    ],
    {name: [name] for name in (*HOMES, *PENS, "no", "every", "only", "and", "or")}
    | {"how many": ["count"], "most": ["argmax"], "heavier": ["more"], "is": ["whether"]}
    | dict.fromkeys(["the", "in", "of", "with", "than"], ()),
    {"*est": ["argmax", "argmin"], "*": ["goat", "pig", "animal", "pen", "weight"]},
    ["in", "weight"],
)
STRICT = replace(LEXICON, strict=True)
WORDS = st.lists(st.sampled_from([*LEXICON.phrases, "how", "many", "goats", "biggest"]), min_size=1, max_size=6)


def all_(name):
    return "all", name


def pens_with(child):
    return "execute", ("join", all_("pen"), 0, 1, ("join", all_("in"), 0, 0, child))


def in_pen(tree, pen):
    return "join", tree, 0, 0, ("join", all_("in"), 1, 0, all_(pen))


def by_weight(name, tree, *other):
    return "join", tree, 0, 0, ("mark", name, all_("weight"), *other)


@pytest.mark.parametrize(
    ("tree", "answer"),
    [
        (in_pen(all_("goat"), "north"), {"ann", "bob"}),
        (("aggregate", "count", 1, all_("in")), {3}),
        (("aggregate", "sum", 1, ("join", all_("weight"), 0, 0, all_("pig"))), {70}),
        (("aggregate", "average", 1, in_pen(all_("weight"), "east")), set()),
        (("execute", in_pen(by_weight("argmax", all_("goat")), "north")), {"bob"}),
        (in_pen(("execute", by_weight("argmax", all_("goat"))), "north"), set()),
        (pens_with(by_weight("argmin", all_("goat"))), {"north"}),
        (("execute", by_weight("more", all_("goat"), all_("pig"))), {"bob", "dot", "fay"}),
        (pens_with(("mark", "argmax", all_("pig"))), {"north", "south"}),
        (pens_with(("mark", "exactly", all_("animal"), all_("two"))), {"south"}),
        (pens_with(("mark", "no", all_("pig"))), {"west", "east"}),
        (pens_with(("mark", "only", all_("goat"))), {"west"}),
        (pens_with(("mark", "every", all_("eve"))), {"south"}),
        (pens_with(("mark", "and", all_("ann"), all_("pig"))), {"north"}),
        (pens_with(("mark", "or", all_("fay"), all_("eve"))), {"south", "west"}),
        (("aggregate", "whether", 0, in_pen(("mark", "every", all_("pig")), "north")), {"no"}),
        (("aggregate", "whether", 0, in_pen(all_("pig"), "north")), {"yes"}),
    ],
)
def test_denotations(tree, answer):
    assert ZOO.answer(tree) == answer


def test_the_executor_runs_a_shared_part_once():
    calls, operations = [], {"one": lambda world: calls.append(1) or 1, "add": lambda world, a, b: a + b}
    assert run(("add", ("one",), ("add", ("one",), 5)), None, operations, {}) == 7 and len(calls) == 1


@given(WORDS, st.integers(0, 9))
def test_the_search_scores_trees_by_their_features_and_builds_each_once(words, salt):
    names = {name for found in Parser(LEXICON, beam=30).candidates(words, ZOO) for name in found.features}
    parser = Parser(LEXICON, {name: (len(name) * 7 + sum(name.encode()) * salt) % 11 / 5 - 1 for name in names}, 30)
    found = parser.candidates(words, ZOO)
    assert [c.score for c in found] == pytest.approx([parser.score(c.features) for c in found])
    assert len({(c.tree, c.triggers, c.features) for c in found}) == len(found) <= 30


@given(WORDS)
def test_a_strict_lexicon_skips_no_known_word(words):
    known = {trigger[:2] for trigger in STRICT.triggers(words) if not trigger.guessed}
    for parse in Parser(STRICT, beam=20).parse(words):
        used = {place for trigger in parse.triggers for place in range(trigger.start, trigger.end)}
        assert all(used >= set(range(*span)) for span in known)


def test_words_are_learned_from_answers_alone_and_combine_in_new_ways():
    taught = {
        "nannies in north": {"ann", "bob"},
        "nannies in south": {"dot"},
        "hogs in north": {"cid"},
        "hogs": {"cid", "eve"},
        "how many nannies in north": {2},
        "how many hogs": {2},
        "mass of dot": {90},
        "mass of hogs": {20, 50},
        "the biggest hogs": {"cid"},
        "the biggest nannies in north": {"bob"},
        "the smallest nannies": {"ann"},
        "yards with no nannies": {"east"},
        "yards with hogs": {"north", "south"},
    }
    asked = {
        "mass of the biggest nannies": {90},
        "how many nannies in south": {1},
        "the smallest hogs": {"eve"},
        "yards with no hogs": {"west", "east"},
    }
    parser = train(LEXICON, [Example(text.split(), [(ZOO, answer)]) for text, answer in taught.items()])
    assert {text: parser.answer(text.split(), ZOO) for text in asked} == asked
    assert sum(Parser(LEXICON).answer(text.split(), ZOO) == answer for text, answer in asked.items()) <= 1


def test_a_tree_that_a_world_cannot_run_is_left_out():
    def facts(predicate):
        if predicate == "pig":
            raise Unanswerable("pigs hide")
        return FACTS[predicate]

    assert len(Parser(LEXICON).parse(["hogs"], World(facts))) == len(Parser(LEXICON).parse(["hogs"])) - 1
    assert not Example(["hogs"], [(World(facts), {"cid", "eve"})]).is_answered_by(all_("pig"))


def test_bad_input():
    assert Parser(LEXICON).parse([]) == Parser(LEXICON).parse(["the"]) == Parser(LEXICON).parse(["no"]) == []
    with pytest.raises(InputError, match="10,000 words"):
        Parser(LEXICON).parse(["goats"] * 10_000)
    with pytest.raises(InputError, match="unknown predicate 'gaot'; did you mean 'goat'"):
        replace(LEXICON, traces=["gaot"])


def test_the_example_of_the_docs():
    page = (Path(__file__).parents[4] / "docs/parsing.md").read_text(encoding="utf-8")
    exec(page.split("```python\n")[1].split("```")[0], names := {})
    assert names["answer"] == {"cid"}
