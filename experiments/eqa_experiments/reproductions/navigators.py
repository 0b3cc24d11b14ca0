"""The talk's comparison of navigators, under one budget and one encoder. What is finished is not done again."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from eqa.files import write_whole
from eqa.questions.templates import V1_TYPES
from eqa_agents.run import read_run, read_weights
from eqa_agents.settings import StageName, TrainSettings
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.agents import load_agent
from eqa_experiments.evaluation import Plan, choose_questions, evaluate
from eqa_experiments.results import Results, load_results
from eqa_experiments.training.configuration import configure
from eqa_experiments.training.loop import train

IMITATORS = {
    "pacman-imitation": (),
    "lstm": ("model.navigator=lstm",),
    "lstm-no-question": ("model.navigator=lstm", "model.hears_question=false"),
    "reactive": ("model.navigator=reactive",),
    "reactive-no-question": ("model.navigator=reactive", "model.hears_question=false"),
    "pacman-no-trail": ("model.trail=false", "explores=false"),
}
"""Each one's changes to the settings."""
SEEDS = ("pacman-reinforce-0", "pacman-reinforce-1", "pacman-reinforce-2")
CONTROLS = ("spin", "forward", "stop")
# The first seed is the agent that is reported in full. The others play this many times fewer questions.
_FEWER = 4


@dataclass(frozen=True)
class Study:
    """`eyes` is a run with a CNN and an answerer. Runs and evaluations are kept under `out`."""

    dataset: Dataset
    out: Path
    settings: TrainSettings
    eyes: Path
    limit: int
    _trained: set[str] = field(default_factory=set, init=False)

    def run(self, name: str) -> Path:
        """The folder of one of `IMITATORS` or `SEEDS`, trained."""
        stage: StageName = "reinforce" if name in SEEDS else "imitation"
        changes = [f"seed={self.settings.seed + SEEDS.index(name)}"] if name in SEEDS else IMITATORS[name]
        first, folder = self.run("pacman-imitation") if name in SEEDS else self.eyes, self.out / "runs" / name
        if name not in self._trained:
            train(self.dataset, folder, *configure(self.settings, assignments=changes), [stage], first)
            self._trained.add(name)
        return folder

    def headline(self, dataset: Dataset | None = None) -> Results:
        """The first seed on every type, in the test houses, or in all the houses of another dataset."""
        if dataset:
            return self._played("transfer", str(self.run(SEEDS[0])), Plan("all", limit=self.limit // 2), dataset)
        return self._played(SEEDS[0], str(self.run(SEEDS[0])), Plan(limit=self.limit))

    def rival(self, name: str) -> Results:
        """REINFORCE keeps imitation's weights unless it does better on `val`, and then they are played only once."""
        if name in (*SEEDS, "pacman-imitation") and _same_weights(self.run(name), self.run(SEEDS[0])):
            return self.headline()
        return self._played(name, str(self.run(name)), self._brief)

    def led_by(self, walker: str) -> Results:
        """The first seed's answerer on the walks of a built-in agent."""
        plan = Plan(limit=self.limit) if walker == "expert" else self._brief
        self.built_in(walker, plan)
        return self._played(f"led-by-{walker}", str(self.run(SEEDS[0])), replace(plan, walks=self._folder(walker)))

    def built_in(self, name: str, plan: Plan | None = None) -> Results:
        return self._played(name, name, plan or Plan(limit=self.limit))

    @property
    def _brief(self) -> Plan:
        return Plan(types=V1_TYPES, limit=max(self.limit // _FEWER, 1))

    def _folder(self, label: str) -> Path:
        return self.out / "evaluations" / label

    def _played(self, label: str, agent: str, plan: Plan, dataset: Dataset | None = None) -> Results:
        dataset, folder = dataset or self.dataset, self._folder(label)
        stamp, version = folder.with_suffix(".version"), load_agent(agent, dataset).version.encode()
        current = folder.exists() and stamp.exists() and stamp.read_bytes() == version
        if current and _covers(found := load_results(folder), dataset, plan):
            return found
        results = evaluate(agent, dataset, folder, replace(plan, videos=0))[0]
        write_whole(stamp, version)
        return results


def _same_weights(*folders: Path) -> bool:
    first, second = (read_weights(folder, read_run(folder)).tensors for folder in folders)
    return all(tensor.equal(second[name]) for name, tensor in first.items())


def _covers(results: Results, dataset: Dataset, plan: Plan) -> bool:
    wanted = {start: each.tolist() for start, each in choose_questions(dataset, plan).items()}
    played = {start: sorted(outcomes) for start, outcomes in results.outcomes.items()}
    return results.about.dataset_fingerprint == dataset.fingerprint and played == wanted
