"""Starting Ray so that it neither reaches out nor lets anyone in."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationMode, get_authentication_mode  # type: ignore[attr-defined]
from ray.rllib.algorithms import Algorithm

from eqa.errors import InputError
from eqa.files import cache_folder

# One for the process, because Ray keeps the first token that it reads.
_TOKEN = secrets.token_hex(32)


class Contained(Algorithm):
    """An algorithm that neither starts Ray by itself nor leaves a folder in `~/ray_results`."""

    def setup(self, config: Any) -> None:
        if not ray.is_initialized():
            raise InputError("Ray is not running; build the algorithm inside `with local_ray(cpus):`")
        super().setup(config)

    def _setup_logdir(self) -> None:
        if self._storage:
            super()._setup_logdir()
        else:
            self._logdir = tempfile.gettempdir()  # type: ignore[assignment]


@contextmanager
def local_ray(cpus: int) -> Iterator[None]:
    """A Ray on this machine for the length of the block, unless the caller has already joined one.

    A default `ray.init()` listens on the public address without a password, and asks cloud metadata
    services where it is. This one uses only loopback, demands a token, and leaves no files behind.
    """
    if ray.is_initialized():
        yield
        return
    if get_authentication_mode() != AuthenticationMode.TOKEN:
        raise InputError("Ray was imported without authentication; set RAY_AUTH_MODE=token before importing it")
    # Ray's sockets go in this folder, and their paths must be short.
    with tempfile.TemporaryDirectory(prefix="eqa", dir="/tmp" if os.name == "posix" else None) as home:
        # Ray asks the metadata services only when this file is missing.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        inherited = {
            "HOME": home,
            "USERPROFILE": home,
            "EQA_CACHE": str(cache_folder().resolve()),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "PYTHONWARNINGS": "ignore::DeprecationWarning",
        }
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            try:
                with patch.dict(os.environ, inherited):
                    ray.init(
                        "local",
                        num_cpus=cpus,
                        include_dashboard=False,
                        logging_level=logging.ERROR,
                        log_to_driver=False,
                        _temp_dir=home,
                    )
                yield
            finally:
                ray.shutdown()
