"""Servers, sockets and Chromium, for the tests of `eqa serve` and for timing it."""

import io
import json
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from rich.console import Console
from websockets.sync.client import connect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# Without these, Chromium calls its maker's hosts at every start.
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
_LINK = re.compile(r"http://\S+")
PATIENCE_S = 120


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[f"--{flag}" for flag in _QUIET.split()])
        yield browser
        browser.close()


@contextmanager
def served(port=0, **options):
    """`eqa serve` on a thread. Gives the link that it prints."""
    from eqa_experiments.commands import serve

    servers, printed, make_server = [], io.StringIO(), serve.make_server

    def remembered(app):
        servers.append(make_server(app))
        return servers[0]

    with ThreadPoolExecutor(1) as pool:
        with mock.patch.multiple(serve, make_server=remembered, stdout=Console(file=printed)):
            running = pool.submit(serve.serve, port=port, **options)
            while not (servers and servers[0].started):
                assert not running.done(), running.result()
                time.sleep(0.02)
        try:
            yield _LINK.search(printed.getvalue())[0]
        finally:
            servers[0].should_exit = True


@contextmanager
def spawned(*words):
    """`eqa serve` in a process of its own, which is killed at the end. Gives the process and its link."""
    command = [sys.executable, "-m", "eqa_experiments", "serve", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, _LINK.search(process.stdout.readline())[0]
        finally:
            process.kill()


def socket_url(link, page):
    parts = urlsplit(link)
    return f"ws://{parts.netloc}/{page}/socket?{parts.query}"


@contextmanager
def line(link, page, **options):
    """A page's socket, as a function that sends a message and returns the reply."""
    with connect(socket_url(link, page), proxy=None, **options) as socket:

        def say(kind, **fields):
            socket.send(json.dumps({"type": kind, **fields}))
            return json.loads(socket.recv(PATIENCE_S))

        say.socket = socket
        yield say
