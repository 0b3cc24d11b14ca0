"""Evaluating an agent: choosing the episodes, playing them, and writing the folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eqa.errors import InputError, check_choice
from eqa.files import digest, output_folder, validate
from eqa.questions.templates import TYPES
from eqa_envs.datasets.dataset import Dataset
from eqa_envs.datasets.standard import recipe
from eqa_envs.demonstrations import COLLECTION, holds_demonstrations
from eqa_envs.outcomes import Outcome, play
from eqa_envs.questions import STARTS
from eqa_envs.randomness import seed_of
from eqa_envs.simulator import Ints
from eqa_experiments.agents import Entrant, load_agent
from eqa_experiments.comparison import Comparison, compare
from eqa_experiments.console import complain, progress
from eqa_experiments.journal import Journal, journal_beside
from eqa_experiments.recorded import Replayer, load_recorded, walkers
from eqa_experiments.report import write_report
from eqa_experiments.results import About, Results, by_start, line_of, load_results, video_name
from eqa_experiments.video import write_video


@dataclass(frozen=True)
class Plan:
    """The options of `eqa eval`. `baselines` are agents to compare with, from the first start.

    If they are None, demonstrations are compared with `blind` and `expert`, and an agent with nothing.
    The agent's row is called `label`, or by its name. Videos take the `filmed_starts` in turn.
    """

    split: str = "test"
    starts: tuple[str, ...] = STARTS
    types: tuple[str, ...] | None = None
    limit: int | None = None
    videos: int = 4
    backend: str = "auto"
    batch: int = 256
    walks: Path | None = None
    baselines: tuple[str, ...] | None = None
    filmed_starts: tuple[str, ...] = STARTS
    workers: int = 0
    address: str | None = None
    gpus_per_worker: float = 0
    take: int = 1
    label: str | None = "ours"


def evaluate(name: str, dataset: Dataset, out: Path, plan: Plan) -> tuple[Results, Comparison | None]:
    """Play the agent called `name` and write its folder. The comparison is with the plan's baselines."""
    entrant, walks = _load(name, dataset, plan), walks_on(dataset, plan.walks) if plan.walks else None
    if plan.walks and plan.walks.resolve() == out.resolve():
        raise InputError(f"{out}: holds the walks that would be answered; choose another --out")
    if isinstance(entrant.agent, Replayer):
        questions = _recorded_questions(Path(name), entrant.agent, dataset, plan)
    else:
        questions = choose_questions(dataset, plan, walks.outcomes if walks else None)
    usual = ("blind", "expert") if isinstance(entrant.agent, Replayer) else ()
    rivals = {other: load_agent(other, dataset) for other in (usual if plan.baselines is None else plan.baselines)}
    about = _describe(name, entrant, dataset, plan.split, questions, walks)
    key = (name, entrant.version, dataset.fingerprint, plan.backend, walks and digest(b"".join(map(line_of, walks))))
    with journal_beside(out, digest(repr(key).encode())) as journal, output_folder(out, "evaluation") as folder:
        results = Results(about, _play(entrant, dataset, questions, plan, walks, journal))
        first = dict([next(iter(questions.items()))])
        others = [(other, _baseline(other, rival, dataset, plan.split, first)) for other, rival in rivals.items()]
        label = name if plan.label is None else plan.label
        comparison = compare([(label, results), *others]) if others else None
        filmed = {f"videos/{video_name(outcome)}": outcome for outcome in _choose_videos(results, plan)}
        with progress("Filming", len(filmed)) as advance:
            for path, outcome in filmed.items():
                write_video(outcome, dataset, folder / path)
                advance()
        results.save(folder)
        write_report(results, comparison, filmed, folder / "report.html")
    return results, comparison


def walks_on(dataset: Dataset, folder: Path) -> Results:
    """A finished evaluation, which must have been made on this dataset."""
    walks = load_results(folder)
    if (theirs := walks.about.dataset_fingerprint) != dataset.fingerprint:
        raise InputError(f"{folder}: was made on the dataset {theirs}, and {dataset.folder} is {dataset.fingerprint}")
    for o in walks:
        known = o.start in STARTS and o.number < len(dataset.summaries)
        limit = dataset.questions.episodes[o.start]["limit"][o.number] if known else 0
        if len(o.moves) > limit or (len(o.moves) < limit and not o.moves.endswith("S")):
            raise InputError(f"{folder}: the walk of {o.id} is not a whole episode of this dataset")
    return walks


def choose_questions(dataset: Dataset, plan: Plan, walks: Mapping[str, Iterable[int]] | None = None) -> dict[str, Ints]:
    """For each start, the numbers of the plan's questions that have it, and are among `walks` if those are given."""
    check_types(dataset, plan.types)
    numbers = dataset.select(plan.split, types=plan.types)
    if plan.limit is not None:
        numbers = np.array(stratified(dataset, numbers.tolist())[: plan.limit], np.int64)
    chosen = {start: np.intersect1d(numbers, dataset.select(plan.split, start)) for start in plan.starts}
    if walks:
        chosen = {start: each[np.isin(each, list(walks.get(start, ())))] for start, each in chosen.items()}
    if not any(map(len, chosen.values())):
        raise InputError(
            f"{plan.walks or dataset.folder}: has no such questions in the {plan.split} split; try --split all"
        )
    for start in plan.starts:
        if not len(chosen[start]):
            complain(f"none of the questions has a {start} {'walk' if walks else 'start'}, so it is left out")
    return {start: numbers for start, numbers in chosen.items() if len(numbers)}


def check_types(dataset: Dataset, types: Iterable[str] | None) -> None:
    for name in types or ():
        check_choice("question type", name, sorted({*TYPES, *(question.type for question in dataset.summaries)}))


def _load(name: str, dataset: Dataset, plan: Plan) -> Entrant:
    if name in (plan.baselines or ()):
        raise InputError(f"{name}: cannot stand beside itself")
    if holds_demonstrations(Path(name)) or Path(name, COLLECTION).exists():
        return load_recorded(Path(name), dataset, plan.take)
    if plan.take != 1:
        raise InputError(f"--take is for a folder of demonstrations, which {name} is not")
    return load_agent(name, dataset)


def _recorded_questions(folder: Path, replayer: Replayer, dataset: Dataset, plan: Plan) -> dict[str, Ints]:
    if plan.walks:
        raise InputError(f"{folder}: demonstrations cannot answer on other walks; leave out --walks")
    starts = tuple(start for start in plan.starts if start in replayer.walks)
    if not starts:
        raise InputError(f"{folder}: has walks only from {' and '.join(replayer.walks)}; leave out --starts")
    questions = choose_questions(dataset, replace(plan, starts=starts, walks=folder), replayer.walks)
    if (chosen := sum(map(len, questions.values()))) < (recorded := sum(map(len, replayer.walks.values()))):
        complain(f"{chosen} of the {recorded} recorded episodes fit --split {plan.split} and the other options")
    return questions


def _describe(
    name: str, entrant: Entrant, dataset: Dataset, split: str, questions: dict[str, Ints], walks: Results | None = None
) -> About:
    houses = [house for house in dataset.description.houses if split in (house.split, "all")]
    seen = sum(house.layout_key in entrant.trained_layouts for house in houses)
    if seen and split != "all":
        raise InputError(f"{name}: was trained on {seen} of the {split} houses; use --split all to play them anyway")
    recorded = entrant.agent.walks if isinstance(entrant.agent, Replayer) else {}
    replayed = [recorded[start][number] for start in recorded.keys() & questions.keys() for number in questions[start]]
    return About(
        agent=f"{name} on the walks of {walks.about.agent}" if walks else name,
        family=f"{entrant.family} on {walks.about.family}" if walks else entrant.family,
        privileges=tuple(dict.fromkeys(entrant.privileges + (walks.about.privileges if walks else ()))),
        split=split,
        trained_houses=max(seen, walks.about.trained_houses if walks else 0),
        dataset_fingerprint=dataset.fingerprint,
        standard=dataset.fingerprint == recipe().fingerprint,
        balanced=not any(house.split in dataset.description.unbalanced for house in houses),
        episodes=sum(map(len, questions.values())),
        walked_by=walks.about.walked_by if walks else walkers(replayed),
    )


def _play(
    entrant: Entrant, dataset: Dataset, questions: dict[str, Ints], plan: Plan, walks: Results | None, journal: Journal
) -> dict[str, dict[int, Outcome]]:
    wanted = [(start, number) for start, numbers in questions.items() for number in numbers.tolist()]
    if done := sum(episode in journal.outcomes for episode in wanted):
        complain(f"going on from {done} of {len(wanted)} episodes")
    with _player(dataset, plan) as player, progress("Evaluating", len(wanted)) as advance:
        advance(done)
        for start, numbers in questions.items():
            left = np.array([number for number in numbers.tolist() if (start, number) not in journal.outcomes], int)
            led = walks.outcomes[start] if walks else None
            for outcome in player(entrant.agent, left, start, plan.batch, plan.backend, led):
                journal.add(outcome)
                advance()
    return by_start(journal.outcomes[episode] for episode in wanted)


@contextmanager
def _player(dataset: Dataset, plan: Plan) -> Iterator[Callable[..., Iterator[Outcome]]]:
    """`outcomes.play` on this dataset, here or on workers."""
    if not plan.workers:
        if plan.address or plan.gpus_per_worker:
            raise InputError("--address and --gpus-per-worker need --workers, the number of processes to play on")
        yield lambda agent, *rest: play(agent, dataset, *rest)
        return
    # Imported here so that nobody else waits for torch and Ray.
    from eqa_agents.learning.crew import hire
    from eqa_agents.settings import Resources

    resources = validate(Resources, {"address": plan.address, "gpus_per_worker": plan.gpus_per_worker}, "a flag")
    with hire(dataset, plan.workers, resources) as crew:
        yield crew.play


def _baseline(name: str, entrant: Entrant, dataset: Dataset, split: str, questions: dict[str, Ints]) -> Results:
    outcomes = (o for start, numbers in questions.items() for o in play(entrant.agent, dataset, numbers, start))
    return Results(_describe(name, entrant, dataset, split, questions), by_start(outcomes))


def stratified(dataset: Dataset, numbers: list[int]) -> list[int]:
    """A fixed shuffle in which every prefix has the types in proportion."""
    by_type = defaultdict(list)
    for number in sorted(numbers, key=lambda number: seed_of(dataset.summaries[number].id)):
        by_type[dataset.summaries[number].type].append(number)
    places = [((rank + 0.5) / len(group), number) for group in by_type.values() for rank, number in enumerate(group)]
    return [number for _, number in sorted(places)]


def _choose_videos(results: Results, plan: Plan) -> list[Outcome]:
    """Different questions, taking the starts in turn, and chosen without regard to how they went."""
    by_question: dict[str, list[Outcome]] = defaultdict(list)
    for start in plan.filmed_starts:
        for outcome in results.outcomes.get(start, {}).values():
            by_question[outcome.id].append(outcome)
    chosen = [by_question[name] for name in sorted(by_question, key=seed_of)[: plan.videos]]
    return [options[turn % len(options)] for turn, options in enumerate(chosen)]
