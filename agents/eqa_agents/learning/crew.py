"""The workers of a run, and dealing tasks out to those that are alive."""

import copy
import logging
import sys
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError
from ray.rllib.algorithms import AlgorithmConfig

from eqa.compiled import usable_cores
from eqa.errors import Fault, InputError
from eqa_agents.learning.cluster import joined_ray, local_ray
from eqa_agents.learning.runner import Failure, Parcel, Runner, Task
from eqa_agents.model import Model
from eqa_agents.pacman import Pacman
from eqa_agents.settings import Resources
from eqa_envs import outcomes
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.outcomes import Outcome
from eqa_envs.protocol import Agent
from eqa_envs.simulator import Ints

_ATTEMPTS = 3
_POLL_S = 0.5

logger = logging.getLogger(__name__)


class Crew:
    """Ray restarts a runner that dies, on any node with room. Until it answers, the others do its share."""

    def __init__(self, dataset: Dataset, workers: int, resources: Resources) -> None:
        self.resources, self._dataset, self._parcel = resources, dataset, Parcel.of(dataset)
        config, gpus = AlgorithmConfig(), resources.gpus_per_worker
        config.env_runners(num_gpus_per_env_runner=gpus)
        hire: Any = ray.remote(num_cpus=1, num_gpus=gpus, max_restarts=-1)(Runner)
        self.runners = [hire.remote(config=config, worker_index=index + 1) for index in range(workers)]
        self._idle: deque[Any] = deque()
        # What each awaited result is of: a runner, and the number of its task or None for a roll call.
        self._awaited: dict[Any, tuple[Any, int | None]] = {}
        self._absent = list(self.runners)

    def map[Result](self, tasks: Sequence[Task[Result]], shared: Any) -> list[Result]:
        """Each task's result, in order."""
        results = dict(self._as_completed(tasks, shared))
        return [results[number] for number in range(len(tasks))]

    def play(
        self,
        agent: Agent,
        questions: Ints,
        start: str,
        batch: int = 256,
        backend: str = "auto",
        walks: Mapping[int, Outcome] | None = None,
    ) -> Iterator[Outcome]:
        """As `outcomes.play`, in the same batches, and so with the same results."""
        tasks = [
            partial(_play, numbers, start, backend, walks and {number: walks[number] for number in numbers.tolist()})
            for numbers in outcomes.batches(self._dataset, questions, batch)
        ]
        for _, played in self._as_completed(tasks, agent):
            yield from played

    def await_room(self, cpus: int, gpus: float) -> None:
        """RLlib would wait for its learners' places for ever."""
        deadline = time.monotonic() + self.resources.patience_s
        while (free := ray.available_resources()).get("CPU", 0) < cpus or free.get("GPU", 0) < gpus:
            if time.monotonic() > deadline:
                raise Fault(f"the learners need {cpus} CPUs and {gpus:g} GPUs, and the cluster has only {free} free")
            time.sleep(_POLL_S)

    def dismiss(self) -> None:
        for runner in self.runners:
            ray.kill(runner)

    def _as_completed[Result](self, tasks: Sequence[Task[Result]], shared: Any) -> Iterator[tuple[int, Result]]:
        # A call that was abandoned may have left tasks behind. They count as roll calls.
        self._awaited = {reference: (runner, None) for reference, (runner, _) in self._awaited.items()}
        waiting, left, failures = deque(range(len(tasks))), set(range(len(tasks))), Counter[int]()
        reference, heard_at = _put(shared), time.monotonic()
        while left:
            while waiting and self._idle:
                runner, dealt = self._idle.popleft(), waiting.popleft()
                call = runner.sample.remote(task=tasks[dealt], parcel=self._parcel, shared=[reference])
                self._awaited[call], heard_at = (runner, dealt), time.monotonic()
            if time.monotonic() - heard_at > self.resources.patience_s:
                waiting.extend(self._overdue(left.difference(waiting)))
                heard_at = time.monotonic()
            number, result = self._collect()
            if number is None or number not in left:
                continue
            heard_at = time.monotonic()
            if isinstance(result, Failure):
                failures[number] += 1
                _weigh(result, failures[number])
                waiting.append(number)
            else:
                left.remove(number)
                waiting = deque(each for each in waiting if each != number)
                yield number, result

    def _overdue(self, running: set[int]) -> list[int]:
        """Tasks to deal again. Their workers may be stuck or only slow, and either's result will do."""
        wait_s = self.resources.patience_s
        if not any(number is not None for _, number in self._awaited.values()):
            raise Fault(
                f"no worker has been alive for {wait_s:g} s; each needs eqa, a CPU and "
                f"{self.resources.gpus_per_worker:g} GPUs, and the cluster has {ray.cluster_resources()}"
            )
        logger.warning("no worker has finished a task for %g s", wait_s)
        return sorted(running)[: len(self._idle)]

    def _collect(self) -> tuple[int | None, Any]:
        """Wait a little for a task to end, and call the roll of the runners that are absent."""
        self._awaited |= {runner.assert_healthy.remote(): (runner, None) for runner in self._absent}
        self._absent.clear()
        for reference in ray.wait(list(self._awaited), timeout=_POLL_S)[0]:
            runner, number = self._awaited.pop(reference)
            try:
                result = ray.get(reference)
                self._idle.append(runner)
            except RayError as error:
                if isinstance(error, RayActorError) and error.actor_init_failed:
                    raise Fault(f"a worker could not start:\n{error}") from error
                # Those that were idle may have died with the same node.
                self._absent += [runner, *(self._idle if number is not None else ())]
                self._idle = deque(each for each in self._idle if each not in self._absent)
                result = Failure(str(error).strip())
                time.sleep(_POLL_S / 50)
            return number, result
        return None, None


@contextmanager
def hire(dataset: Dataset, workers: int, resources: Resources = Resources(), learners: int = 0) -> Iterator[Crew]:  # noqa: B008
    """A crew on the cluster that `resources` names, or else on this machine, where each runner has its own core."""
    private = not resources.address and not ray.is_initialized()
    runners = min(workers, usable_cores()) if private else workers
    with joined_ray(resources.address) if resources.address else local_ray(runners + learners):
        has, gpus = ray.cluster_resources(), runners * resources.gpus_per_worker + learners * resources.gpus_per_learner
        if private and gpus > has.get("GPU", 0):
            raise InputError(f"workers and learners need {gpus:g} GPUs, and this machine has {has.get('GPU', 0):g}")
        if learners:
            runners = min(runners, max(int(has.get("CPU", 0)) - learners, 1))
        crew = Crew(dataset, runners, resources)
        try:
            yield crew
        finally:
            crew.dismiss()


def send_code_of(*things: object) -> None:
    """Other nodes may lack the module of a user's agent or navigator, so Ray is to send its code along."""
    for module in {type(thing).__module__ for thing in things}:
        if not module.startswith(("eqa_", "builtins", "__main__")) and module in sys.modules:
            ray.cloudpickle.register_pickle_by_value(sys.modules[module])


def _weigh(failure: Failure, attempts: int) -> None:
    if failure.refusal:
        raise InputError(failure.refusal)
    if attempts == _ATTEMPTS:
        raise Fault(f"a task failed {_ATTEMPTS} times. The last worker said:\n{failure.traceback}")
    logger.warning("a worker failed, and its task is dealt again: %s", failure.traceback.splitlines()[-1])


def _put(shared: Any) -> Any:
    """Workers may have no GPU."""
    model = shared.model if isinstance(shared, Pacman) else shared
    send_code_of(shared, getattr(model, "navigator", None))
    if isinstance(model, Model) and model.device.type != "cpu":
        shared = copy.deepcopy(shared, {id(model): copy.deepcopy(model).cpu()})
    try:
        return ray.put(shared)
    except TypeError as error:
        raise InputError(f"the agent cannot be sent to workers ({str(error).splitlines()[0]})") from error


def _play(
    numbers: Ints, start: str, backend: str, walks: Mapping[int, Outcome] | None, runner: Runner, agent: Agent
) -> list[Outcome]:
    return list(outcomes.play(agent, runner.dataset, numbers, start, len(numbers), runner.backend(backend), walks, 1))
