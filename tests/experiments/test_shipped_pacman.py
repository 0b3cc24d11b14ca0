import shutil

import numpy as np
import pytest

from eqa import InputError
from eqa_agents import SHIPPED
from eqa_agents.run import read_run
from eqa_envs.datasets.standard import recipe
from eqa_envs.outcomes import play
from eqa_experiments.agents import load_agent


def test_it_is_small_and_was_trained_on_todays_benchmark():
    assert sum(path.stat().st_size for path in (SHIPPED / "pacman").iterdir()) < 5_000_000
    assert read_run(SHIPPED / "pacman").dataset_fingerprint == recipe().fingerprint


def test_it_still_finds_things_and_names_their_colours(sample):
    """It fails if houses, the renderer or the trail come to differ from what the weights learned with."""
    entrant, questions = load_agent("pacman", sample), sample.select("all", "t10", ["color_room"])
    played = list(play(entrant.agent, sample, questions[:: len(questions) // 40][:40], "t10"))
    accuracy, success = (np.mean([each.scores[name] for each in played]) for name in ("accuracy", "success"))
    assert entrant.privileges == () and accuracy >= 0.55 and success >= 0.3


def test_the_baselines_share_its_eyes_and_fit_in_as_much_again():
    folders, eyes = list(SHIPPED.glob("baseline-*")), load_agent("pacman").agent.model.vision.state_dict()
    assert len(folders) == 4 and sum(path.stat().st_size for each in folders for path in each.iterdir()) < 5_000_000
    for folder in folders:
        model = load_agent(folder.name).agent.model
        assert model.settings.navigator in folder.name
        assert model.settings.hears_question != folder.name.endswith("-no-question")
        assert all(tensor.equal(eyes[name]) for name, tensor in model.vision.state_dict().items())


def test_a_run_folder_is_never_mistaken_for_the_shipped_agent(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SHIPPED / "pacman", "pacman")
    with pytest.raises(InputError, match=r"write \./pacman"):
        load_agent("pacman")
    assert load_agent("./pacman").family != "pacman"


def test_when_it_is_led_its_trail_follows_the_moves_that_are_made(sample):
    agent, questions = load_agent("pacman").agent, sample.select("all", "t30", ["color"])[:1]
    (walk,) = play(load_agent("expert").agent, sample, questions, "t30")
    list(play(agent, sample, questions, "t30", walks={walk.number: walk}))
    assert agent.trail.headings[0] == (walk.moves.count("L") - walk.moves.count("R")) % 40
    assert np.hypot(*agent.trail.points[0]) > 1
