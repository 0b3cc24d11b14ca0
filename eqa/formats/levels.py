"""Choosing one level of a building that has several."""

from collections.abc import Sequence

from eqa.errors import InputError


def choose_level(
    names: Sequence[str], furniture: Sequence[int], wanted: str | None, source: str
) -> tuple[int, str, tuple[str, ...]]:
    """The level's index, an ending for the house's id, and a note that says which it is.

    `wanted` is a name, or a number from 0. Without it, the level with most furniture is taken.
    """
    labels = [f"{index} ({name})" if name else str(index) for index, name in enumerate(names)]
    usual = furniture.index(max(furniture))
    known = {name.casefold(): index for index, name in enumerate(names)} | {str(n): n for n in range(len(names))}
    index = usual if wanted is None else known.get(wanted.strip().casefold())
    if index is None:
        raise InputError(f"{source}: has no level {wanted!r}; it has {', '.join(labels)}")
    others = ", ".join(labels[:index] + labels[index + 1 :])
    notes = (f"took level {labels[index]}; --level chooses among the others: {others}",) if others else ()
    return index, "" if index == usual else f"-level-{index}", notes
