"""Everything that can be chosen about an agent and its training. The defaults are the original's sizes."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from eqa.files import Record

type StageName = Literal["pretrain", "answerer", "imitation", "reinforce"]
STAGES: tuple[StageName, ...] = ("pretrain", "answerer", "imitation", "reinforce")
Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=1, le=8192)]


class ModelSettings(Record):
    vision: Literal["flat", "grounded"] = "flat"
    """`flat` is the original's CNN and feature vector; `grounded` is the faster one of `grounded.py`."""
    navigator: str = "pacman"
    """`pacman`, `lstm`, `reactive`, or a subclass of `navigators.Navigator` as `module:Class`."""
    hears_question: bool = True
    """Without it the navigator gets neither the question's words nor a mask of what they name."""
    trail: bool = False
    """Whether the navigator also gets the chart and the leads of `trail.py`. It needs `grounded` vision."""
    frame_size: tuple[Size, Size] = (224, 224)
    """Width and height, as multiples of 4."""
    channels: tuple[Size, ...] = (8, 16, 32, 32)
    """Of each block of `flat`, or each of the three scales of `grounded`."""
    question_size: Size = 64
    """The width of word embeddings and of the question's LSTM."""
    question_layers: int = Field(default=2, ge=1, le=8)
    image_size: Size = 128
    """The width of a frame's embedding in the navigator."""
    move_size: Size = 32
    planner_size: Size = 1024
    controller_size: Size = 256
    longest_run: PositiveInt = 5
    """The most steps that one decision of the planner lasts."""
    answer_frames: int = Field(default=5, ge=1, le=64)
    answerer_size: Size = 64
    temperature: PositiveFloat = 1.0
    """Of the navigator's choices in evaluation; lower is greedier."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        least_px = 16 if self.vision == "grounded" else 5 * 2 ** len(self.channels) - 4
        if any(side % 4 or side < least_px for side in self.frame_size):
            raise ValueError(f"frame_size must be multiples of 4, and at least {least_px}")
        if not self.channels or (self.vision == "grounded" and len(self.channels) != 3):
            raise ValueError("channels needs three numbers for grounded vision, and one for each block of flat")
        if self.trail and self.vision == "flat":
            raise ValueError("trail needs grounded vision")
        return self


class StageSettings(Record):
    steps: PositiveInt
    """The budget, in frames: each is an env step."""
    envs: PositiveInt = 128
    """What an iteration gathers: frames in pretraining, questions for the answerer, and then each worker's episodes."""
    batch: PositiveInt = 64
    """The frames, questions or stretches of an episode in one update."""
    learning_rate: PositiveFloat = 1e-3
    reuse: PositiveInt = 1
    """How often, on average, the answerer and imitation learn from what they gather."""
    checks: PositiveInt = 4
    """How many times the stage is measured on `val`. It ends with the weights that did best."""


class TrainSettings(Record):
    """All that decides the weights."""

    model: ModelSettings = ModelSettings()
    pretrain: StageSettings
    answerer: StageSettings
    imitation: StageSettings
    reinforce: StageSettings
    farthest_share: Share = 1.0
    """The share of the expert's walk at which imitation's curriculum ends."""
    spare_steps: NonNegativeInt = 55
    """How much longer than the expert's walk an episode of training may be."""
    explores: bool = False
    """Whether imitation's teacher searches by the pupil's trail, or goes straight to the target."""
    demonstrated_share: Share = 0.5
    """The share of imitation's episodes that replay demonstrations, if the run is given any."""
    discount: Share = 0.99
    promotion_return: float = 1.5
    """The smoothed return at which REINFORCE moves its starts back by a tenth of the walk."""
    first_share: Share = 0.1
    """The share of the expert's walk at which REINFORCE's curriculum begins."""
    val_starts: tuple[Literal["t10", "t30", "t50", "anywhere"], ...] = Field(default=("t30",), min_length=1)
    val_questions: PositiveInt = 256
    """The navigator is measured on this many questions, from each of `val_starts`."""
    workers: int = Field(default=2, ge=1, le=4096)
    """Batches of episodes in an iteration. Each gets a process of its own, if there are cores enough."""
    learners: NonNegativeInt = 0
    """Remote learners that share each of REINFORCE's updates. With none, the main process learns."""
    seed: int = Field(default=0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _has_trail(self) -> Self:
        if self.explores and not self.model.trail:
            raise ValueError("explores needs model.trail")
        return self


class Resources(Record):
    """Where a run computes. These may change when it is resumed."""

    address: str | None = None
    """A Ray cluster to join, as `host:port` or `auto`. By default a private Ray is started on this machine."""
    gpus_per_worker: Share = 0
    """For its renderer and CNN. Workers can share a GPU."""
    gpus_per_learner: Share = 0
    """For each of the remote `learners`. The main process uses CUDA whenever it has it."""
    save_every_s: float = Field(default=60, ge=0)
    patience_s: PositiveFloat = 300
    """How long to wait for a worker to be alive, or to finish a task."""
