import numpy as np
import pytest
import torch

from builders import TINY
from eqa.questions.vocabulary import UNKNOWN_ID, Vocabulary, base_vocabulary
from eqa_agents.language import named_classes
from eqa_agents.model import Model
from eqa_agents.pacman import Pacman, RecentFrames
from eqa_envs.outcomes import play
from eqa_experiments.presets import PRESETS


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Model(TINY.model, base_vocabulary())


def test_the_paper_preset_has_the_originals_sizes():
    model = Model(PRESETS["paper"].model, base_vocabulary())
    frames = torch.zeros(1, 224, 224, 3, dtype=torch.uint8)
    assert model.vision.encode(frames).shape == (1, 32, 10, 10)
    assert [output.shape[1] for output in model.vision.decode(frames)] == [3, 1, len(base_vocabulary().classes)]
    assert (model.navigator.planner.input_size, model.navigator.planner.hidden_size) == (128 + 64 + 32, 1024)
    assert (model.navigator.question.lstm.hidden_size, model.navigator.question.lstm.num_layers) == (64, 2)
    assert model.navigator.controller[0].out_features == 256


def test_a_question_names_its_first_and_longest_class():
    classes = base_vocabulary().classes
    questions = ["What color is the table lamp?", "what is on the table by the sofa?", "is it raining?"]
    assert [classes[n] for n in named_classes(questions, classes)] == ["table lamp", "table", classes[UNKNOWN_ID]]


def test_the_controller_repeats_the_planners_move_for_at_most_five_steps(model, dataset):
    with torch.no_grad():
        model.navigator.controller[-1].bias += 50
        model.navigator.choose.bias[3] -= 50
    (outcome,) = play(Pacman(model), dataset, dataset.select("all", "t10")[:1], "t10")
    assert outcome.notes == {step: "controller" if step % 5 else "planner" for step in range(200) if step % 5 < 2}
    assert all(len(set(outcome.moves[i : i + 5])) == 1 for i in range(0, 200, 5))


def test_results_do_not_depend_on_order_or_batching(model, dataset):
    def summary(numbers, batch):
        return sorted((o.number, o.moves, o.answer) for o in play(Pacman(model), dataset, numbers, "t10", batch))

    numbers = dataset.select("all", "t10")[:12]
    assert summary(numbers, 12) == summary(numbers[::-1], 5)


def test_a_short_episode_is_answered_from_its_own_frames(model):
    frame = np.random.default_rng(0).integers(256, size=(1, 16, 32, 3), dtype=np.uint8)
    recent, named = RecentFrames(model, 1), torch.tensor([9])
    recent.add(np.arange(1), frame)
    assert torch.allclose(
        recent.looks(np.arange(1), named)[0], model.vision.look(torch.as_tensor(frame), named), atol=1e-4
    )


def test_weights_are_matched_to_a_dataset_by_string(dataset):
    own = Vocabulary(
        words=("<pad>", "unknown", "color"), answers=("<pad>", "unknown", "teal", "red"), classes=("<pad>", "unknown")
    )
    outcomes = list(play(Pacman(Model(TINY.model, own)), dataset, dataset.select("all", "t10")[:3], "t10"))
    assert [outcome.answer for outcome in outcomes] == ["red"] * 3
