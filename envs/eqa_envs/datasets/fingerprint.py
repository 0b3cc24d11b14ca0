"""What a dataset's results depend on besides its files: the looks and the rules of the running package."""

from collections.abc import Iterable

from eqa.files import digest
from eqa.house import colors, primitives, probes, shell, textures
from eqa.house.catalogue import catalogue
from eqa.house.free_space import BODY_HEIGHT_M, BODY_RADIUS_M, CELL_M, STEP_OVER_M
from eqa.house.model import House
from eqa_envs import questions, rules
from eqa_envs.navigation import motion, sight
from eqa_envs.render import packing

REVISION = 1
"""Raise this when code changes a picture or an episode in a way that the constants below do not show."""


def styles_of(house: House) -> set[str]:
    """The catalogue's styles that a house is drawn with, each as "category/style"."""
    return {
        f"{obj.category}/{obj.style or next(iter(catalogue()[obj.category].styles))}"
        for obj in house.objects
        if obj.category in catalogue() and not (obj.parts or obj.model)
    }


def looks_and_rules(styles: Iterable[str]) -> str:
    """A digest that leaves out the categories and styles that the dataset does not use."""
    known = {f"{name}/{style}": parts for name, each in catalogue().items() for style, parts in each.styles.items()}
    looks = (
        [known.get(style) for style in styles],
        {name: (faces + 0.0).tolist() for name, faces in primitives.PRIMITIVES.items()},
        (colors.COLORS, colors.TRIMS, shell.SKY_RGB, packing.DIMMEST, packing.LIGHT.tolist()),
        (digest(textures.texels().tobytes()), textures.TEXELS_PER_M),
    )
    moving = motion.STEP_M, motion.TURN_DEG, CELL_M, BODY_RADIUS_M, BODY_HEIGHT_M, STEP_OVER_M
    seeing = sight.SEEN_SHARE, sight.SUCCESS_M, sight.PROBE_M, probes.PATCH_M
    earning = rules.REWARD_PER_M, rules.COLLISION_REWARD, rules.RIGHT_ANSWER_REWARD
    limits = [questions.step_limit(start, steps) for start in questions.STARTS for steps in (1, 1000)]
    return digest(repr((REVISION, looks, moving, seeing, earning, limits)).encode())
