import os
import socket
import threading
import time
from functools import partial

import pytest

from eqa import InputError
from eqa.errors import Fault
from eqa_agents.learning.cluster import joined_ray
from eqa_agents.learning.crew import Crew, hire
from eqa_agents.pacman import Pacman
from eqa_agents.settings import Resources
from eqa_envs.outcomes import play
from eqa_experiments.evaluation import Plan, evaluate
from training_rig import fresh

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.mark.parametrize("address", ["head", "ray://head:10001", "127.0.0.1:{port}"])
def test_a_wrong_address_is_refused_at_once(address):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        address = address.format(port=unlistening.getsockname()[1])
        with pytest.raises(InputError, match=f"{address}: "), joined_ray(address):
            pass


def test_evaluation_on_workers_writes_the_same_results(dataset, tmp_path, monkeypatch):
    """The agent's module is in a folder that the workers do not look in."""
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "spinner.py").write_text(
        "from eqa_envs.protocol import Decision\n"
        "class Spinner:\n"
        "    sensors, frame_size = ('rgb',), (8, 8)\n"
        "    def reset(self, briefing): pass\n"
        "    def act(self, rows, seen): return Decision(seen['rgb'].sum(axis=(1, 2, 3)) % 4)\n"
        "    def answer(self, rows): return ['red'] * len(rows)\n"
    )
    for workers in (0, 2):
        evaluate("spinner:Spinner", dataset, tmp_path / str(workers), Plan(limit=20, videos=0, workers=workers))
    for name in ("metrics.json", "episodes.csv", "walks.jsonl"):
        assert (tmp_path / "0" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


class TestOneCrew:
    @pytest.fixture(scope="class")
    @classmethod
    def crew(cls, dataset):
        with hire(dataset, 2) as crew:
            yield crew

    def test_a_network_plays_as_it_does_here(self, crew, dataset):
        agent, questions = Pacman(fresh(dataset)), dataset.select("all", "t10")[:30]
        here, there = list(play(agent, dataset, questions, "t10", 8)), list(crew.play(agent, questions, "t10", 8))
        assert sorted(there, key=lambda each: each.number) == sorted(here, key=lambda each: each.number)

    @pytest.mark.parametrize("dies", [False, True])
    def test_a_passing_fault_loses_nothing(self, crew, tmp_path, dies):
        def square(number, runner, marker):
            if number == 1 and not marker.exists():
                marker.touch()
                os._exit(1) if dies else 1 / 0
            return number**2

        assert crew.map([partial(square, number) for number in range(5)], tmp_path / "failed") == [0, 1, 4, 9, 16]

    def test_a_lasting_fault_ends_with_the_workers_traceback(self, crew):
        def broken(runner, shared):
            return {}["missing"]

        with pytest.raises(Fault, match=r"(?s)in broken.*KeyError: 'missing'"):
            crew.map([broken] * 3, None)
        assert crew.map([lambda runner, shared: shared] * 3, 7) == [7] * 3

    def test_a_stuck_workers_task_goes_to_another(self, crew, tmp_path, monkeypatch):
        def stuck_once(runner, folder):
            if not (folder / "stuck").exists():
                (folder / "stuck").touch()
                while not (folder / "released").exists():
                    time.sleep(0.1)
            return "done"

        monkeypatch.setattr(crew, "resources", Resources(patience_s=1))
        assert crew.map([stuck_once], tmp_path) == ["done"]
        (tmp_path / "released").touch()

    def test_what_cannot_be_sent_is_refused(self, crew):
        with pytest.raises(InputError, match="cannot be sent"):
            crew.map([print], threading.Lock())

    def test_a_crew_with_nowhere_to_run_gives_up(self, crew, dataset):
        with pytest.raises(Fault, match="no worker has been alive for 1 s"):
            Crew(dataset, 1, Resources(patience_s=1)).map([print], None)
