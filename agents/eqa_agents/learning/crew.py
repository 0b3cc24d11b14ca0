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
from ray.exceptions import ActorUnavailableError, RayActorError, RayError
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

    def dismiss(self) -> None:
        for runner in self.runners:
            ray.kill(runner)

    def _as_completed[Result](self, tasks: Sequence[Task[Result]], shared: Any) -> Iterator[tuple[int, Result]]:
        # A call that was abandoned may have left tasks behind. They count as roll calls.
        self._awaited = {reference: (runner, None) for reference, (runner, _) in self._awaited.items()}
        waiting, left, failures = deque(range(len(tasks))), len(tasks), Counter[int]()
        reference, busy_at = _put(shared), time.monotonic()
        while left:
            while waiting and self._idle:
                runner, number = self._idle.popleft(), waiting.popleft()
                call = runner.sample.remote(task=tasks[number], parcel=self._parcel, shared=[reference])
                self._awaited[call] = runner, number
            if len(waiting) < left:
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at > self.resources.patience_s:
                raise Fault(
                    f"no worker has been alive for {self.resources.patience_s:g} s; each needs eqa, a CPU and "
                    f"{self.resources.gpus_per_worker:g} GPUs, and the cluster has {ray.cluster_resources()}"
                )
            for number, result in self._collect():
                if not isinstance(result, Failure):
                    left -= 1
                    yield number, result
                    continue
                failures[number] += 1
                if result.refusal:
                    raise InputError(result.refusal)
                if failures[number] == _ATTEMPTS:
                    raise Fault(f"a task failed {_ATTEMPTS} times. The last worker said:\n{result.traceback}")
                logger.warning("a worker failed, and its task is dealt again: %s", result.traceback.splitlines()[-1])
                waiting.append(number)

    def _collect(self) -> list[tuple[int, Any]]:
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
                self._absent.append(runner)
                result = Failure(str(error).strip())
                if isinstance(error, ActorUnavailableError) and number is None:
                    time.sleep(_POLL_S / 50)
            if number is not None:
                return [(number, result)]
        return []


@contextmanager
def hire(dataset: Dataset, workers: int, resources: Resources = Resources(), learners: int = 0) -> Iterator[Crew]:  # noqa: B008
    """A crew on the cluster that `resources` names, or else on this machine, where each runner has its own core."""
    private = not resources.address and not ray.is_initialized()
    runners = min(workers, usable_cores()) if private else workers
    with joined_ray(resources.address) if resources.address else local_ray(runners + learners):
        if private and (gpus := runners * resources.gpus_per_worker) > ray.cluster_resources().get("GPU", 0):
            raise InputError(f"the workers need {gpus:g} GPUs, and this machine has fewer; lower gpus_per_worker")
        crew = Crew(dataset, runners, resources)
        try:
            yield crew
        finally:
            crew.dismiss()


def _put(shared: Any) -> Any:
    """Workers may have no GPU, and may lack the module of a user's agent or navigator, so its code goes along."""
    model = shared.model if isinstance(shared, Pacman) else shared
    if isinstance(model, Model) and model.device.type != "cpu":
        on_cpu = copy.deepcopy(model).cpu()
        shared = Pacman(on_cpu) if isinstance(shared, Pacman) else on_cpu
    module = type(model.navigator if isinstance(model, Model) else shared).__module__
    if not module.startswith(("eqa_", "builtins", "__main__")) and module in sys.modules:
        ray.cloudpickle.register_pickle_by_value(sys.modules[module])
    try:
        return ray.put(shared)
    except TypeError as error:
        raise InputError(f"the agent cannot be sent to workers ({str(error).splitlines()[0]})") from error


def _play(
    numbers: Ints, start: str, backend: str, walks: Mapping[int, Outcome] | None, runner: Runner, agent: Agent
) -> list[Outcome]:
    return list(outcomes.play(agent, runner.dataset, numbers, start, len(numbers), runner.backend(backend), walks, 1))
