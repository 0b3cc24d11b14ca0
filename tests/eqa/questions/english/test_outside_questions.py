"""Questions that others wrote. They are only measured on."""

import json
import re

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
