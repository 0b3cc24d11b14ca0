"""Questions that others wrote. They are only measured on."""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from eqa.house.catalogue import catalogue
from eqa.questions.english.meaning import Declined
from eqa.questions.english.reading import read
from notation import noted, written

V1 = re.compile(r"what (color is|room (?:is|are)|is (.+?)) the (.+?)(?: in the (.+)| located in)?\?")


def test_each_question_of_eqa_v1_is_read_rightly_or_declined_for_a_word(outside_data):
    lines = (outside_data / "eqa-v1/questions.jsonl").read_text().splitlines()
    texts, declined = {json.loads(line)["question"] for line in lines}, []
    for text in texts:
        opening, relation, name, room = V1.fullmatch(text).groups()
        try:
            meaning = read(text)[0][0]
        except Declined as reason:
            assert re.match("unknown word '(.+?)'", str(reason))[1] in name
            declined.append(name)
            continue
        category = {"fish tank/bowl": "fish tank", "plates": "plate", "toy": "toy"}.get(name) or catalogue().named(name)
        subject = ("piece of gym equipment" if name == "gym equipment" else category) + (f"(In({room}))" * bool(room))
        expected = f"Which(Thing({relation}({subject})))" if relation else f"Color({subject})"
        assert noted(meaning) == written((f"Where({subject})" if "room" in opening else expected).replace(" ", ""))
    assert len(texts) == 156 and len(declined) <= 7


def daquar_labels():
    for line in Path(__file__).with_name("daquar_labels.txt").read_text().splitlines():
        if not line.startswith("#"):
            meanings, numbers = line.split(": ")
            right = [] if meanings == "-" else list(map(written, meanings.split(" | ")))
            yield from ((int(number), right) for number in numbers.split())


def test_daquar_is_mostly_read_and_seldom_misread(outside_data):
    """`pytest -s` prints the counts."""
    texts = (outside_data / "daquar/qa.894.raw.train.txt").read_text().splitlines()[::2]
    labels, tally = dict(daquar_labels()), Counter()
    assert sorted(labels) == sorted(Random(8).sample(range(len(texts)), 200))
    for number, right in labels.items():
        tally["expressible"] += bool(right)
        with suppress(Declined):
            meaning = read(re.sub(r"image\d+", "image", texts[number]))[0][0]
            tally.update(["answered", "right" if noted(meaning) in right else "misread"])
    print(tally)
    assert tally["right"] >= 0.8 * tally["expressible"] and tally["misread"] <= 0.05 * tally["answered"]
