"""Recognising our names in other tools' and other people's."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches


class NameFinder:
    """Finds which of some names, each with aliases, a text such as "RoboTHOR_floor_lamp_2" mentions."""

    def __init__(self, aliases: Mapping[str, Iterable[str]]) -> None:
        self._names = {"".join(_words(alias)): name for name, others in aliases.items() for alias in others}
        self._names |= {"".join(_words(name)): name for name in aliases}

    def find(self, text: str, misspelt: bool = False) -> str | None:
        """The name that the longest run of words spells. Of equally long runs, the last: a bed lamp is a lamp."""
        # "Washbasin with cabinet" is a washbasin.
        words = _words(re.split(r"(?i)[ _](?:with|on)[ _]", text)[0])
        lengths = range(min(len(words), 3), 0, -1)
        runs = ["".join(words[start : start + n]) for n in lengths for start in range(len(words) - n, -1, -1)]
        found = [run for run in runs if run in self._names]
        if misspelt and not found:
            found = [near for run in runs for near in get_close_matches(run, self._names, n=1, cutoff=0.85)]
        return self._names[found[0]] if found else None


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)).lower()
    return re.findall(r"[^\W\d_]+", "".join(char for char in plain if not unicodedata.combining(char)))
