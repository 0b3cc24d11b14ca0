"""Words without their endings."""

from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]

stem = lru_cache(maxsize=1 << 16)(snowballstemmer.stemmer("english").stemWord)
