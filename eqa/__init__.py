"""The task: houses and the questions that can be asked in them."""

from eqa.errors import InputError

__all__ = ["InputError"]
