from pathlib import Path

import av
import pytest

from builders import thing, two_rooms
from eqa.house.store import save_house
from eqa.questions.english.answering import ask_house
from eqa.questions.english.tidying import NO_STATES
from eqa_experiments.agents import load_agent
from eqa_experiments.asking import Walk

HOUSE = two_rooms(
    thing("dresser", 7.4, 0.6, (1.0, 0.9, 0.5), color="blue"),
    thing("vase", 7.2, 0.6, (0.2, 0.3, 0.2), 0.9, support="dresser"),
    thing("book", 7.6, 0.6, (0.2, 0.3, 0.2), 0.9, support="dresser"),
    thing("keys", 7.4, 0.6, (0.05, 0.01, 0.05), 0.3, support="dresser", enclosed=True),
)
LISTENER = """
from eqa_envs.protocol import Decision

class Listener:
    sensors, frame_size = ("rgb",), (16, 12)

    def reset(self, briefing):
        self.briefing = briefing

    def act(self, rows, observation):
        return Decision([3])

    def answer(self, rows):
        assert self.briefing.questions == ("What's on the DRESSER?",) and "book, vase" not in self.briefing.answers
        return ["I see a vase."]
"""


@pytest.fixture
def house(tmp_path):
    return save_house(HOUSE, tmp_path)


def test_the_expert_answers_at_once_in_the_starter_house(eqa):
    told = eqa("ask", "what is on the table nearest the sofa?", "--agent", "expert")
    assert told["answer"] == told["truth"] == "fruit bowl" and told["video"] is None and not Path("out").exists()


def test_pacman_is_handed_the_templates_wording_and_is_filmed(eqa, house, monkeypatch):
    monkeypatch.setattr("eqa_envs.datasets.question_file.step_limit", lambda start, expert_steps: 12)
    told = eqa("ask", "Colour of my chest of drawers?", "--house", house)
    assert (told["agent"], told["truth"], told["reading"]) == ("pacman", "blue", "what color is the dresser?")
    assert told["ranking"][0] == [told["answer"], told["confidence"]] and 0 < told["confidence"] <= 1
    with av.open(told["video"]) as video:
        assert video.streams.video[0].frames >= 20
    assert "already exists" in eqa("ask", "where is the vase?", "--out", told["video"], fails=True)


def test_what_is_beyond_pacman_is_never_guessed(eqa, house):
    told = eqa("ask", "what is on the dresser?", "--house", house)
    assert (told["agent"], told["answer"]) == ("expert", "book, vase") and "pacman" in told["notes"][0]
    told = eqa("ask", "what is on the dresser?", "--house", house, "--agent", "pacman")
    assert told["answer"] is None and "ask the expert" in told["reason"]


def test_an_agent_of_ones_own_hears_the_question_as_typed_and_not_the_answer(eqa, house):
    Path("listener.py").write_text(LISTENER)
    told = eqa("ask", "What's on the DRESSER?", "--house", house, "--agent", "listener:Listener", "--out", "a.mp4")
    assert (told["answer"], told["truth"]) == ("vase", "book, vase") and Path("a.mp4").exists()


def test_declining_and_mistakes(eqa):
    assert eqa("ask", "is the oven on?") == {"answer": None, "reason": NO_STATES}
    assert "too long" in eqa("ask", "sofa " * 10_000)["reason"]
    assert "nowhere.json" in eqa("ask", "where is the sofa?", "--house", "nowhere.json", fails=True)
    assert "is a folder" in eqa("ask", "where is the sofa?", "--house", ".", fails=True)
    assert "nobody" in eqa("ask", "where is the sofa?", "--agent", "nobody", fails=True)


@pytest.mark.parametrize(
    ("text", "in_sight"), [("where is the vase?", True), ("where are the keys?", False), ("how many rooms?", True)]
)
def test_the_expert_walks_to_whatever_is_asked_about(text, in_sight):
    with Walk(asked := ask_house(text, HOUSE), load_agent("expert")) as walk:
        moments = list(walk)
    assert walk.in_sight == in_sight and walk.ranking == ((asked.truth, 1.0),) and moments[-1].move == 3
    assert any(moment.x > 3.5 for moment in moments) and not walk.dataset.folder.exists()


def test_the_example_of_the_docs():
    page = (Path(__file__).parents[2] / "docs/asking.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["answer"] == names["asked"].truth == "fruit bowl"
