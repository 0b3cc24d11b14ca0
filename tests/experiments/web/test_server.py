"""Who is let in, and what a bad message or a killed server costs."""

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest
from starlette.requests import HTTPConnection as Request
from websockets.exceptions import ConnectionClosed, InvalidStatus

from eqa.questions.english.answering import ask_house
from eqa.questions.templates import propose_questions
from eqa_envs.demonstrations import load_demonstrations
from eqa_experiments.agents import load_agent
from eqa_experiments.asking import Walk
from eqa_experiments.commands.serve import _link
from eqa_experiments.web.ask import WatchedWalk
from eqa_experiments.web.explore import Houses
from eqa_experiments.web.gate import Gate
from web_rig import PATIENCE_S, line, served, spawned


@pytest.fixture(scope="module")
def link(house_files):
    with served(houses=house_files[0], agents=("expert",)) as printed:
        yield printed


def status(link, path, **headers):
    with closing(HTTPConnection(urlsplit(link).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def test_other_sites_are_turned_away(link):
    assert link.startswith("http://127.0.0.1:") and status(link, "/") == status(link, "/", Host="localhost:1") == 200
    assert status(link, "/", Host="other.test") == status(link, "/", Origin="http://other.test") == 403
    for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"), line(link, "explore", origin=origin):
            pass
    with line(link, "explore", origin=link.rstrip("/")) as say:
        assert say("open", house=0)["type"] == "view"


@pytest.mark.parametrize(
    ("address", "host", "query", "admitted"),
    [
        ("::1", "[::1]:80", "", True),
        ("127.0.0.1", "192.0.2.1", "", False),
        ("127.0.0.1", "127.0.0.1.other.test", "", False),
        ("127.0.0.1", "[", "", False),
        ("0.0.0.0", "192.0.2.1:80", "token=key", True),
        ("0.0.0.0", "192.0.2.1:80", "token=%C3%A9", False),
        ("0.0.0.0", "localhost", "", False),
        ("::", "other.test", "token=key", False),
    ],
)
def test_beyond_loopback_the_token_is_needed(address, host, query, admitted):
    request = Request({"type": "http", "headers": [(b"host", host.encode())], "query_string": query.encode()})
    assert (Gate(address, "key").refusal(request) is None) == admitted


def test_the_link_to_a_public_server_has_its_name_and_token():
    listener = mock.Mock(getsockname=lambda: ("0.0.0.0", 80))
    assert _link(listener, Gate("0.0.0.0", "key")) == f"http://{socket.gethostname()}:80/?token=key"


def test_a_collection_keeps_its_token_and_serves_nothing_else(eqa, dataset):
    with served(collect=dataset.folder, names=("eqa.test",)) as link:
        query = urlsplit(link).query
        assert [status(link, path) for path in ("/", "/style.css", "/?token=")] == [403] * 3
        assert status(link, f"/?{query}", Host="eqa.test") == 200
        assert [status(link, f"/{name}?{query}") for name in ("explore", "ask", "collection.json")] == [404] * 3
        for address, page in ((link, "explore"), (link, "ask"), (link.split("?")[0], "collect")):
            with pytest.raises(InvalidStatus), line(address, page):
                pass
        assert "another server" in eqa("serve", "--port", 0, "--collect", dataset.folder, fails=True)
    with served(collect=dataset.folder, names=("eqa.test",)) as again:
        assert urlsplit(again).query == query


def test_being_watched_does_not_change_an_agents_walk(house_files):
    site, entrant = Houses(house_files[0]).site(0), load_agent("pacman")
    asked, rankings = ask_house(propose_questions(site.house, types=["color"])[0].question, site.house), set()
    with closing(WatchedWalk(asked, entrant, 0, site)) as watched:
        while not watched.ended and len(watched.moments) < 40:
            watched.advance()
            rankings.add(watched.show()["ranking"])
    with Walk(asked, entrant) as alone:
        assert list(islice(alone, 40)) == watched.moments and len(rankings) > 1


def test_no_request_names_a_file(link, house_files):
    for path in ("/../app.py", "/..%2Fapp.py", "/static/style.css", "/docs", f"/{house_files[0].name}"):
        assert status(link, path) == 404
    with line(link, "ask") as say:
        assert say("open", house=-1)["text"] == "There is no such house."
        assert say("next")["type"] == "error"
        question = say("open", house=0)["examples"][0]
        assert say("ask", house=0, agent=1, text=question)["text"] == "There is no such agent."
        with pytest.raises(ConnectionClosed):
            say("ask", house=0, agent="some/run", text=question)


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (" " * 100_000, 1009),
        ("[" * 4000, 1008),
        (b'{"type": "open", "house": 0}', 1008),
        ('{"type": "open", "house": "0"}', 1008),
        ('{"type": "move", "move": "up"}', 1008),
        ('{"type": "pick", "x": 640, "y": NaN}', 1008),
    ],
    ids=["oversized", "nested", "binary", "type", "choice", "range"],
)
def test_a_bad_message_closes_only_its_connection(link, message, code):
    with line(link, "explore") as bystander, line(link, "explore") as say:
        bystander("open", house=0)
        with pytest.raises(ConnectionClosed) as closed:
            say.socket.send(message)
            say.socket.recv(PATIENCE_S)
        assert closed.value.rcvd.code == code and bystander("move", move="left")["type"] == "view"


def test_a_kill_among_twenty_participants_loses_nothing_that_was_confirmed(dataset, tmp_path):
    confirmed, enough = [], threading.Event()

    def take_part(name):
        with suppress(ConnectionClosed, OSError), line(link, "collect") as say:
            reply = say("join", participant=name, begin=True)
            while reply["type"] == "view":
                say("move", move="left", turn=reply["turn"])
                reply = say("answer", answer=reply["choices"][0], turn=(turn := reply["turn"]))
                confirmed.extend([(name, turn)] * reply["saved"])
                if len(confirmed) >= 30:
                    enough.set()

    with spawned("--collect", dataset.folder, "--out", tmp_path) as (process, link), ThreadPoolExecutor(20) as pool:
        people = [pool.submit(take_part, f"p{number}") for number in range(20)]
        reached = enough.wait(PATIENCE_S)
        process.kill()
    assert reached and process.returncode == -signal.SIGKILL and not any(each.exception() for each in people)
    walks = load_demonstrations(tmp_path, dataset).walks
    assert len({walk.number for walk in walks}) == len(walks) and all(walk.scripted for walk in walks)
    assert all(sum(walk.participant == name for walk in walks) >= turn for name, turn in confirmed)
    name, turn = confirmed[-1]
    with served(collect=dataset.folder, out=tmp_path) as link, line(link, "collect") as say:
        assert say("join", participant=name)["turn"] > turn


def test_mistakes_are_named(eqa, link, dataset):
    assert "already in use" in eqa("serve", "--port", urlsplit(link).port, fails=True)
    assert "cannot listen" in eqa("serve", "--port", 70_000, fails=True)
    assert "need --collect" in eqa("serve", "--repeats", 2, fails=True)
    assert "no such run folder" in eqa("serve", "--port", 0, "--agents", "nobody", fails=True)
    collect = "serve", "--port", 0, "--collect", dataset.folder
    assert "did you mean 'color'" in eqa(*collect, "--types", "colour", fails=True)
    Path("participants.csv").write_text("mine")
    assert "no part of a collection" in eqa(*collect, "--out", ".", fails=True)
