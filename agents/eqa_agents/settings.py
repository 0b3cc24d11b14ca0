"""Everything that can be chosen about an agent and its training. The defaults are the original's sizes."""

from typing import Literal

from eqa.files import Record


class ModelSettings(Record):
    vision: Literal["flat", "grounded"] = "flat"
    """`flat` is the original's CNN and feature vector; `grounded` is the faster one of `vision.py`."""
    navigator: str = "pacman"
    """The planner-controller, or a subclass of `navigators.Navigator` as `module:Class`."""
    frame_size: tuple[int, int] = (224, 224)
    """Width and height. For `grounded`, multiples of 16."""
    channels: tuple[int, ...] = (8, 16, 32, 32)
    """Of each block of `flat`, or each of the three scales of `grounded`."""
    question_size: int = 64
    """The width of word embeddings and of the question's LSTM."""
    question_layers: int = 2
    image_size: int = 128
    """The width of a frame's embedding in the navigator."""
    move_size: int = 32
    planner_size: int = 1024
    controller_size: int = 256
    longest_run: int = 5
    """The most steps that one decision of the planner lasts."""
    answer_frames: int = 5
    answerer_size: int = 64
    temperature: float = 1.0
    """Of the navigator's choices in evaluation; lower is greedier."""


class StageSettings(Record):
    steps: int
    """The budget: frames learned from in pretraining, and env steps in the other stages."""
    envs: int = 128
    """Episodes played at once; in REINFORCE, by each runner."""
    batch: int = 64
    """Frames or episodes in one update."""
    learning_rate: float = 1e-3
    reuse: int = 1
    """How often, on average, the answerer's and imitation's episodes are learned from."""


class TrainSettings(Record):
    model: ModelSettings = ModelSettings()
    pretrain: StageSettings
    answerer: StageSettings
    imitation: StageSettings
    reinforce: StageSettings
    farthest_share: float = 1.0
    """The share of the expert's walk at which imitation's curriculum ends."""
    discount: float = 0.99
    promotion_return: float = 1.5
    """The smoothed return at which REINFORCE moves its starts back by a tenth of the walk."""
    workers: int = 2
    """Remote env runners for REINFORCE."""
    seed: int = 0
