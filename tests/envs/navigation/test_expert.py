import numpy as np

from builders import one_question, thing, two_rooms
from eqa.house.free_space import free_space
from eqa_envs.baselines import Expert
from eqa_envs.outcomes import play
from eqa_envs.questions import STARTS
from eqa_envs.rollout import env_for, rollout


def test_the_expert_succeeds_from_every_stored_start_in_the_stored_time(dataset):
    for start in STARTS:
        outcomes = list(play(Expert(), dataset, dataset.select("all", start), start))
        assert len(outcomes) > 50
        for outcome in outcomes:
            assert [outcome.scores[name] for name in ("success", "accuracy", "spl", "mean_rank")] == [1, 1, 1, 1]
            assert (outcome.scores["d_T"] or 0) <= 2
            assert len(outcome.moves) == dataset.questions[outcome.number].starts[start].expert_steps


def test_the_expert_succeeds_from_any_pose(dataset):
    rng, expert = np.random.default_rng(0), Expert()
    episodes = dataset.episodes(rng.choice(len(dataset.questions), 500), "anywhere")
    spaces = {house.id: free_space(dataset.house(house.id)) for house in dataset.description.houses}
    for episode in episodes:
        space = spaces[dataset.questions[episode["question"]].house]
        episode["x"], episode["z"] = space.points(rng.choice(np.flatnonzero(space.free))) + rng.uniform(-0.02, 0.02, 2)
    expert.env = env_for(expert, dataset, len(episodes))
    collisions = 0
    for step in rollout(expert.env, expert, episodes, np.zeros(len(episodes), np.uint64)):
        collisions += expert.env.simulator.state["collided"][step.rows].sum()
    assert expert.env.simulator.state["success"].mean() >= 0.99
    assert collisions == 0


def test_in_the_open_the_expert_turns_the_short_way_and_walks_straight(tmp_path):
    house = two_rooms(thing("wardrobe", 7.6, 2, (0.6, 2, 0.6)))
    (outcome,) = play(Expert(), one_question(tmp_path, house, [("wardrobe",)], 4.5, 2, 0), np.arange(1), "anywhere")
    assert outcome.moves[:8] == "L" * 8
    assert len(outcome.moves) <= 10 + 8 + 1 + 2
