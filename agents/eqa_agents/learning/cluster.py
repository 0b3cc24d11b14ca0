"""Starting Ray so that it neither reaches out nor lets anyone in, or joining a cluster."""

import logging
import os
import secrets
import signal
import site
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._raylet import AuthenticationMode, get_authentication_mode  # type: ignore[attr-defined]
from ray.exceptions import AuthenticationError
from ray.rllib.algorithms import Algorithm

from eqa.errors import InputError
from eqa.files import cache_folder

# One for the process, because Ray keeps the first token that it reads.
_TOKEN = secrets.token_hex(32)
_CONNECT_S = 10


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
    with private_home() as home, ExitStack() as stack:
        stack.callback(ray.shutdown)
        with patch.dict(os.environ, private_environment(home)):
            _init("local", num_cpus=cpus, include_dashboard=False, _temp_dir=home)
        yield


@contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """Be a driver on one of a cluster's nodes for the length of the block. Ray reads the token as it always does."""
    if ray.is_initialized():
        raise InputError(f"{address}: this process is already connected to Ray; leave the address out")
    try:
        if address != "auto":
            # Ray would try a wrong address for minutes.
            host, _, port = address.rpartition(":")
            if not port.isdecimal() or int(port) > 65535 or "/" in host:
                raise InputError(f"{address}: a cluster's address is its head's host:port, or auto")
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_S).close()
        _init(address)
    except (OSError, AuthenticationError) as error:
        ray.shutdown()
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{address}: cannot join this Ray cluster ({cause}); is RAY_AUTH_TOKEN its token?") from error
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def private_home() -> Iterator[str]:
    """A folder for a Ray that stays on loopback while the block lasts, given the `private_environment`."""
    # Ray's sockets go in this folder, and their paths must be short.
    with (
        tempfile.TemporaryDirectory(prefix="eqa", dir="/tmp" if os.name == "posix" else None) as home,
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        # Ray asks the metadata services only when this file is missing.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        yield home


def private_environment(home: str) -> dict[str, str]:
    return {
        "HOME": home,
        "USERPROFILE": home,
        "EQA_CACHE": str(cache_folder().resolve()),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "PYTHONWARNINGS": "ignore::DeprecationWarning",
    }


def _init(address: str, **options: Any) -> None:
    """Ray would take SIGTERM over from the caller."""
    handler = signal.getsignal(signal.SIGTERM)
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
