"""Evaluating an agent: choosing the episodes, playing them, and writing the folder."""

import csv
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eqa.errors import InputError, check_choice
from eqa.files import output_folder
from eqa.house.store import file_name
from eqa.questions.templates import TYPES
from eqa_envs.baselines import Expert
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.metrics import METRICS
from eqa_envs.outcomes import Outcome, play
from eqa_envs.protocol import Agent
from eqa_envs.questions import STARTS
from eqa_envs.randomness import seed_of
from eqa_envs.simulator import Ints
from eqa_experiments.agents import load_agent
from eqa_experiments.console import complain, progress
from eqa_experiments.report import write_report
from eqa_experiments.results import Results
from eqa_experiments.video import write_video


@dataclass(frozen=True)
class Plan:
    """The options of `eqa eval`. `baselines` are agents to compare with, from the first start.

    Videos take the `filmed_starts` in turn.
    """

    split: str = "test"
    starts: tuple[str, ...] = STARTS
    types: tuple[str, ...] | None = None
    limit: int | None = None
    videos: int = 4
    backend: str = "auto"
    baselines: tuple[str, ...] = ()
    filmed_starts: tuple[str, ...] = STARTS


def evaluate(name: str, dataset: Dataset, out: Path, plan: Plan) -> Results:
    """Play the agent called `name`, and write `metrics.json`, `episodes.csv`, `report.html` and `videos/`."""
    agent, trained_layouts = load_agent(name, dataset)
    questions = choose_questions(dataset, plan)
    seen = sum(h.layout_key in trained_layouts for h in dataset.description.houses if plan.split in (h.split, "all"))
    if seen and plan.split != "all":
        raise InputError(
            f"{name}: was trained on {seen} of the {plan.split} houses; use --split all to play them anyway"
        )
    title = f"{_marked(name, agent)} on {plan.split} houses" + (f", {seen} of them trained on" if seen else "")

    with output_folder(out, "evaluation") as folder:
        outcomes: dict[str, list[Outcome]] = defaultdict(list)
        with progress("Evaluating", sum(map(len, questions.values()))) as advance:
            for start, numbers in questions.items():
                for outcome in play(agent, dataset, numbers, start, backend=plan.backend):
                    outcomes[start].append(outcome)
                    advance()
        start, numbers = next(iter(questions.items()))
        baselines = {
            other: list(play(load_agent(other, dataset)[0], dataset, numbers, start)) for other in plan.baselines
        }
        results = Results(title, dataset.fingerprint, dict(outcomes), baselines)

        filmed = _choose_videos(results, plan)
        with progress("Filming", len(filmed)) as advance:
            for path, outcome in filmed.items():
                write_video(outcome, dataset, folder / path)
                advance()
        (folder / "metrics.json").write_text(json.dumps(results.metrics, indent=1) + "\n")
        _write_episodes(results, folder / "episodes.csv")
        write_report(results, filmed, folder / "report.html")
    return results


def choose_questions(dataset: Dataset, plan: Plan) -> dict[str, Ints]:
    """For each start, the numbers of the plan's questions that have it."""
    for name in plan.types or ():
        check_choice("question type", name, sorted({*TYPES, *(question.type for question in dataset.questions)}))
    numbers = dataset.select(plan.split, types=plan.types)
    if plan.limit is not None:
        numbers = np.array(_stratified(dataset, numbers.tolist())[: plan.limit], np.int64)
    chosen = {start: np.intersect1d(numbers, dataset.select(plan.split, start)) for start in plan.starts}
    if not any(map(len, chosen.values())):
        raise InputError(f"{dataset.folder}: its {plan.split} split has no such questions; try --split all")
    for start in plan.starts:
        if not len(chosen[start]):
            complain(f"no question has a {start} start, so it is left out")
    return {start: numbers for start, numbers in chosen.items() if len(numbers)}


def _stratified(dataset: Dataset, numbers: list[int]) -> list[int]:
    """A fixed shuffle in which every prefix has the types in proportion."""
    by_type = defaultdict(list)
    for number in sorted(numbers, key=lambda number: seed_of(dataset.questions[number].id)):
        by_type[dataset.questions[number].type].append(number)
    places = [((rank + 0.5) / len(group), number) for group in by_type.values() for rank, number in enumerate(group)]
    return [number for _, number in sorted(places)]


def _marked(name: str, agent: Agent) -> str:
    beyond_rgb = ["the map and the answer"] if isinstance(agent, Expert) else [s for s in agent.sensors if s != "rgb"]
    return f"{name} (uses {', '.join(beyond_rgb)})" if beyond_rgb else name


def _choose_videos(results: Results, plan: Plan) -> dict[str, Outcome]:
    """Different questions, taking the starts in turn, and chosen without regard to how they went."""
    by_question: dict[str, list[Outcome]] = defaultdict(list)
    for start in plan.filmed_starts:
        for outcome in results.outcomes.get(start, ()):
            by_question[outcome.question.id].append(outcome)
    chosen = [by_question[name] for name in sorted(by_question, key=seed_of)[: plan.videos]]
    picks = [options[turn % len(options)] for turn, options in enumerate(chosen)]
    return {f"videos/{Path(file_name(o.question.house)).stem}-{o.number}-{o.start}.mp4": o for o in picks}


def _write_episodes(results: Results, path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "house", "type", "start", "question", "answer", "given", *METRICS, "moves"])
        for outcome in (o for outcomes in results.outcomes.values() for o in sorted(outcomes, key=lambda o: o.number)):
            q, scores = outcome.question, (outcome.scores[name] for name in METRICS)
            texts = (q.id, q.house, q.type, outcome.start, q.question, q.answer, outcome.answer)
            numbers = ("" if math.isnan(score) else f"{score:g}" for score in scores)
            writer.writerow([*map(_inert, texts), *numbers, "".join("FLRS"[move] for move in outcome.moves)])


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
