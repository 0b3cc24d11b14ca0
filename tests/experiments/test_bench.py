"""That the benchmarks measure what they say. No speed is asserted."""

from contextlib import ExitStack

from eqa.house.mesh import object_meshes
from eqa_envs.datasets.standard import standard_house
from eqa_envs.vector_env import EmbodiedQAVectorEnv
from eqa_experiments.benchmarks.houses import detailed_house
from eqa_experiments.benchmarks.walks import Case


def test_a_walk_counts_its_steps_and_each_env_is_in_another_house(dataset, monkeypatch):
    houses, step = [], EmbodiedQAVectorEnv.step

    def watched(env, actions):
        houses.append(set(env.simulator.state["pose"]["house"].tolist()))
        assert not env.simulator.ended(slice(None)).any()
        return step(env, actions)

    monkeypatch.setattr(EmbodiedQAVectorEnv, "step", watched)
    with ExitStack() as stack:
        assert Case(dataset, envs=6, width=16, height=12).open(stack)() == sum(map(len, houses)) == 6 * 500


def test_detailed_houses_have_about_ten_times_the_triangles():
    plain, detailed = (sum(len(m.faces) for m in object_meshes(make(0))) for make in (standard_house, detailed_house))
    assert 9 < detailed / (2 * plain) < 11
