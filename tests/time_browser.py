"""Times `eqa serve`, for docs/browser.md: python tests/time_browser.py DATASET"""

import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from web_rig import chromium, line, spawned

CLIENTS, MOVES = 20, 100
KEYS = {"forward": "ArrowUp", "left": "ArrowLeft", "right": "ArrowRight"}
# From the key's event until the frame is decoded, and the browser's next paint has begun.
STOPWATCH = """() => {
  window.lap = new Promise(done => addEventListener("keydown", key => {
    $("frame").onload = () => $("frame").decode().then(() => {
      requestAnimationFrame(() => done(performance.now() - key.timeStamp));
    });
  }, { once: true }));
}"""


def moves(seed):
    return random.Random(seed).choices(list(KEYS), [2, 2, 1], k=MOVES)


def key_to_frame_ms(browser, link, name):
    page, laps = browser.new_page(), []
    page.goto(link)
    if name == "collect":
        page.click("#begin")
    page.wait_for_selector("#frame[src]")
    for move in moves(0):
        page.evaluate(STOPWATCH)
        page.keyboard.press(KEYS[move])
        laps.append(page.evaluate("() => lap"))
    page.close()
    return laps


def crowd_ms(link, name):
    """Each client sends its next move as soon as it has a frame."""
    ready = threading.Barrier(CLIENTS)

    def client(number):
        laps, turn = [], {"turn": 1} if name == "collect" else {}
        with line(link, name) as say:
            say("join", participant=str(number), begin=True) if turn else say("open", house=number % 12)
            ready.wait()
            for move in moves(number):
                began = time.perf_counter()
                assert say("move", move=move, **turn)["frame"]
                laps.append(1000 * (time.perf_counter() - began))
        return laps

    with ThreadPoolExecutor(CLIENTS) as pool:
        return np.concatenate(list(pool.map(client, range(CLIENTS))))


def main(dataset):
    with tempfile.TemporaryDirectory() as out, chromium() as browser:
        for name, options in (("explore", ["--agents", "expert"]), ("collect", ["--collect", dataset, "--out", out])):
            with spawned(*options) as (_, link):
                timed = {"key to frame": key_to_frame_ms(browser, link, name), "20 clients": crowd_ms(link, name)}
            for what, laps in timed.items():
                print(f"{name}, {what}: median {np.median(laps):.0f} ms, 95% {np.percentile(laps, 95):.0f} ms")


if __name__ == "__main__":
    main(sys.argv[1])
