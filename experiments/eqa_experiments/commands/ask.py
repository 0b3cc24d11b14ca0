"""`eqa ask`."""

import tempfile
from pathlib import Path

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import digest, write_new
from eqa.house.store import load_house
from eqa.questions.english.answering import Asked, Declined, ask_house
from eqa.questions.english.reading import check_length
from eqa.questions.vocabulary import split_words
from eqa.synthesis.generate import generate_house
from eqa_experiments.console import Result, progress

STARTER_HOUSE = 1_000_003, 2, "small"
"""The seed, index and size of one house of the starter dataset."""


def ask(
    question: Positional[str],
    house: Path | None = None,
    agent: str | None = None,
    out: Path | None = None,
    seed: int = 0,
) -> Result:
    """Ask about a house in your own words. Prints the reading, the agent's answer and the truth, and films the walk.

    A question that is not understood, or that the house cannot tell, is declined with the reason.
    `--agent expert` answers from the house's facts at once, and is filmed only with --out.

    Example: eqa ask "what is on the table nearest the sofa?" --house houses/house-0-00000.json

    Args:
        question: The question, in quotes.
        house: A house file. By default, a starter house.
        agent: pacman, expert, a run folder, or module:Class. By default pacman, or the expert for what is beyond it.
        out: The MP4 file to write. By default, a new one in out/asked.
        seed: Another seed gives another start.
    """
    if out and out.exists():
        raise InputError(f"{out}: already exists; remove it or choose another --out")
    if house and house.is_dir():
        raise InputError(f"{house}: is a folder; give --house one of its files")
    try:
        check_length(question)
        asked = ask_house(question, load_house(house) if house else generate_house(*STARTER_HOUSE))
        if agent == "expert" and not out:
            return _told(asked, "expert", ((asked.truth, 1.0),), None, [])
        return _walked(asked, agent, out, seed)
    except Declined as reason:
        return Result({"answer": None, "reason": str(reason)}, [f"Declined: {reason}"])


def _walked(asked: Asked, agent: str | None, out: Path | None, seed: int) -> Result:
    # Imported here so that an answer from the facts need not wait for the simulator.
    from eqa_experiments.agents import load_agent
    from eqa_experiments.asking import Walk

    name, notes = agent or ("pacman" if asked.reading.template else "expert"), []
    if name == "expert" and not agent:
        notes.append("pacman knows only what a dataset asks, so the expert answered, from the house's facts")
    with progress("Walking and filming", None), tempfile.TemporaryDirectory() as scratch:
        with Walk(asked, load_agent(name), seed) as walk:
            list(walk)
            walk.film(draft := Path(scratch, "walk.mp4"))
        video = draft.read_bytes()
    slug = "-".join(split_words(asked.reading.words))[:60]
    write_new(out := out or Path("out/asked", f"{slug}-{digest(video)[:8]}.mp4"), video)
    if not walk.in_sight and name != "expert":
        notes.append("some of what this asks about is too small or hidden to be seen from the floor")
    return _told(asked, name, walk.ranking, out.resolve(), notes)


def _told(
    asked: Asked, agent: str, ranking: tuple[tuple[str, float], ...], video: Path | None, notes: list[str]
) -> Result:
    answer, confidence = ranking[0] if ranking else (None, None)
    notes = [*asked.notes, *notes]
    data: dict[str, object] = {"answer": answer, "truth": asked.truth, "reading": asked.reading.words}
    data |= {"video": video and str(video), "agent": agent, "confidence": confidence}
    data |= {"ranking": ranking, "notes": notes}
    if not ranking:
        data["reason"] = "the agent gave no answer"
    said = f"{answer} ({agent}, {confidence:.0%} sure)" if ranking else f"none ({agent})"
    lines = {"Reading": asked.reading.words, "Answer": said, "Truth": asked.truth, "Video": video}
    shown = [f"{label + ':':<9}{text}" for label, text in lines.items() if text]
    return Result(data, shown + [f"Note:    {note}" for note in notes])
