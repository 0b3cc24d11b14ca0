"""An episode as an H.264 video, made by playing its moves again with a larger camera."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from eqa_envs.datasets.dataset import Dataset
from eqa_envs.navigation.motion import LETTERS, MOVES
from eqa_envs.outcomes import Outcome
from eqa_envs.protocol import Briefing, Decision
from eqa_envs.render.top_down import Image, TopDownMap
from eqa_envs.rollout import env_for, rollout
from eqa_envs.simulator import Ints
from eqa_experiments.pictures import in_color, shrunk

_WIDTH, _HEIGHT, _FPS, _HOLD_FRAMES = 880, 592, 10, 20
_BAR, _VIEW_WIDTH, _VIEW_HEIGHT = 52, 480, 360
_LOWER = _BAR + _VIEW_HEIGHT
_BACK, _INK, _DIM, _GOOD, _BAD = (24, 26, 32), (240, 240, 240), (160, 165, 175), (110, 220, 130), (255, 120, 110)
_NOTE_COLORS = {"planner": (255, 190, 70), "controller": (120, 190, 255)}


def write_video(outcome: Outcome, dataset: Dataset, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options={"movflags": "faststart"}) as file:
        options = {"preset": "veryfast", "crf": "23"}
        stream = file.add_stream("libx264", _FPS, options, width=_WIDTH, height=_HEIGHT, pix_fmt="yuv420p")
        for picture in pictures(outcome, dataset):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())


def pictures(outcome: Outcome, dataset: Dataset) -> Iterator[Image]:
    """One RGB picture a step, with the last held for two seconds."""
    question, house, camera = (
        dataset.questions[outcome.number],
        dataset.house(dataset.summaries[outcome.number].house),
        dataset.camera,
    )
    scale = min(_VIEW_WIDTH / camera.width, _VIEW_HEIGHT / camera.height)
    # Twice the size, to be shrunk smooth.
    replay = _Replay(outcome, (2 * round(camera.width * scale), 2 * round(camera.height * scale)))
    env = env_for(replay, dataset, 1, backend="cpu")
    plan, episodes = (
        TopDownMap(house, _WIDTH - _VIEW_WIDTH, _VIEW_HEIGHT),
        dataset.episodes(np.array([outcome.number]), outcome.start),
    )
    targets, start, note = [place.point(house) for place in question.evidence], question.starts[outcome.start], ""
    path, yaw_deg = [(start.x, start.z)], float(start.yaw_deg)
    for time, step in enumerate(rollout(env, replay, episodes, np.zeros(1, np.uint64))):
        picture = np.full((_HEIGHT, _WIDTH, 3), _BACK, np.uint8)
        _text(picture, outcome.question, (14, 34), _INK, 0.75)
        _draw_sensors(picture, {name: frames[0] for name, frames in step.observation.items()})
        picture[_BAR:_LOWER, _VIEW_WIDTH:] = plan.with_walk(path, yaw_deg, targets)
        _draw_status(picture, outcome, time, note := outcome.notes.get(time, note))
        yield from [picture] * (_HOLD_FRAMES if step.ended[0] else 1)
        x, z, yaw_deg = env.simulator.positions(step.rows)[0]
        path.append((x, z))
    env.close()


class _Replay:
    """An agent that repeats an outcome."""

    sensors = ("rgb", "depth", "semantic")

    def __init__(self, outcome: Outcome, frame_size: tuple[int, int]) -> None:
        self._outcome, self.frame_size = outcome, frame_size

    def reset(self, briefing: Briefing) -> None:
        self._moves = iter(self._outcome.actions)

    def act(self, rows: Ints, observation: dict[str, NDArray[Any]]) -> Decision:
        return Decision([next(self._moves)])

    def answer(self, rows: Ints) -> list[str]:
        return [self._outcome.answer]


def _draw_sensors(picture: Image, frames: dict[str, NDArray[Any]]) -> None:
    depth, semantic = (in_color(sensor, frames[sensor][::2, ::2]) for sensor in ("depth", "semantic"))
    for image, top, left, label in (
        (frames["rgb"], _BAR, 0, ""),
        (depth, _LOWER, 0, "depth"),
        (semantic, _LOWER, _VIEW_WIDTH // 2, "segmentation"),
    ):
        small = shrunk(image, 2)
        picture[top : top + small.shape[0], left : left + small.shape[1]] = small
        if label:
            picture[top : top + 20, left : left + 10 * len(label) + 8] //= 3
            _text(picture, label, (left + 6, top + 15), _INK, 0.45)


def _draw_status(picture: Image, outcome: Outcome, time: int, note: str) -> None:
    left, truth = _VIEW_WIDTH + 14, outcome.truth
    _text(picture, f"step {time + 1}: {MOVES[LETTERS.index(outcome.moves[time])]}", (left, _LOWER + 24), _INK, 0.55)
    _text(picture, note, (left + 220, _LOWER + 24), _NOTE_COLORS.get(note, _INK), 0.55)
    _text(picture, "final answers", (left, _LOWER + 54), _DIM, 0.45)
    _text(picture, "truth", (left + 260, _LOWER + 54), _DIM, 0.45)
    _text(picture, _brief(truth, 18), (left + 260, _LOWER + 78), _GOOD, 0.55)
    for rank, (answer, score) in enumerate(outcome.ranking):
        color, row = _GOOD if answer == truth else _INK if rank else _BAD, _LOWER + 78 + 22 * rank
        _text(picture, f"{rank + 1}. {_brief(answer, 26)}", (left, row), color, 0.5)
        if len(outcome.ranking) > 1:
            _text(picture, f"{score:.2f}", (left + 170, row), color, 0.5)


def _brief(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _text(picture: Image, text: str, origin: tuple[int, int], color: tuple[int, int, int], scale: float) -> None:
    """Text that would run off the picture is made smaller."""
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)[0][0]
    scale *= min((_WIDTH - origin[0] - 6) / max(width, 1), 1)
    cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)
