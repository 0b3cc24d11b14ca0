"""`eqa serve`."""

import ipaddress
import secrets
import socket
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from eqa.errors import InputError
from eqa_envs.datasets.dataset import Dataset
from eqa_experiments.agents import load_agent
from eqa_experiments.commands.evaluate import StartName
from eqa_experiments.console import Result, at_least, progress, stdout
from eqa_experiments.web.app import Page, listen, make_app, make_server
from eqa_experiments.web.ask import MAX_QUESTION_LENGTH, AskSession
from eqa_experiments.web.collect import CollectSession, Follower
from eqa_experiments.web.collection import Campaign, open_collection
from eqa_experiments.web.explore import ExploreSession, Houses, Open
from eqa_experiments.web.gate import Gate

_AGENTS = ("pacman", "expert")


def serve(
    port: int = 8000,
    host: str = "127.0.0.1",
    names: tuple[str, ...] = (),
    houses: Path | None = None,
    agents: tuple[str, ...] = (),
    collect: Path | None = None,
    out: Path = Path("demonstrations"),
    splits: tuple[Literal["train", "val", "test"], ...] = ("test", "train"),
    start: StartName = "anywhere",
    types: tuple[str, ...] | None = None,
    questions: int = Campaign.questions,
    repeats: int = Campaign.repeats,
    code: str | None = None,
) -> Result:
    """Walk houses and watch agents answer, in a browser; or with --collect, record people's walks.

    Example: eqa serve --collect dataset --out demonstrations --splits test

    Args:
        port: 0 takes any that is free.
        host: The address to listen on. Except on loopback, visitors need the token in the printed link.
        names: Other host names that lead here, as through a proxy. With any, visitors need the token.
        houses: A house file or a folder of them. By default, a dozen generated ones.
        agents: Those to offer, as for `eqa eval`. By default, pacman and expert.
        collect: A dataset. Hand out its questions, and serve no other page.
        out: With --collect: the folder for the demonstrations. An earlier collection there goes on.
        splits: With --collect: the splits whose questions take turns.
        start: With --collect: where episodes begin.
        types: With --collect: only these question types.
        questions: With --collect: how many each participant answers.
        repeats: With --collect: how many participants get each question.
        code: With --collect: one completion code for everybody, instead of one each.
    """
    at_least(1, questions=questions, repeats=repeats)
    campaign = Campaign(tuple(dict.fromkeys(splits)), start, types, questions, repeats, code)
    if collect and (houses or agents):
        raise InputError("--houses and --agents are for pages that --collect turns off; leave them out")
    if not collect and (campaign != Campaign() or out != Path("demonstrations")):
        raise InputError("--out, --splits, --start, --types, --questions, --repeats and --code need --collect DATASET")
    with listen(host, port) as listener:
        if collect:
            return _collect(listener, names, Dataset(collect), out, campaign)
        return _show(listener, names, Houses(houses), agents or _AGENTS)


def _show(listener: socket.socket, names: tuple[str, ...], houses: Houses, agents: tuple[str, ...]) -> Result:
    with progress("Getting ready", None):
        labels = [_label(name) for name in agents]
        with closing(ExploreSession(houses)) as rehearsal:
            rehearsal.handle(Open(type="open", house=0))
    asking = {"houses": houses.names, "agents": labels, "longest": MAX_QUESTION_LENGTH}
    pages = {
        "explore": Page(partial(ExploreSession, houses), {"houses": houses.names}),
        "ask": Page(partial(AskSession, houses, agents), asking),
    }
    gate = Gate(listener.getsockname()[0], secrets.token_hex(16), names)
    _run(listener, pages, gate, f"Open {(link := _link(listener, gate))}")
    return Result({"link": link}, [])


def _collect(
    listener: socket.socket, names: tuple[str, ...], dataset: Dataset, out: Path, campaign: Campaign
) -> Result:
    with open_collection(out, dataset, campaign) as collection:
        with progress("Getting ready", None):
            Follower(dataset).rehearse()
        gate = Gate(listener.getsockname()[0], collection.token, names)
        link = _link(listener, gate, "participant=ID")
        pages = {"collect": Page(partial(CollectSession, collection), {"questions": campaign.questions})}
        _run(listener, pages, gate, f"Give each participant this link, with an ID of their own: {link}")
    data = {"link": link, "out": str(out), "demonstrations": collection.total}
    return Result(data, [f"Demonstrations in {out}: {collection.total}"])


def _label(name: str) -> str:
    privileges = load_agent(name).privileges
    return f"{name} (uses {', '.join(privileges)})" if privileges else name


def _link(listener: socket.socket, gate: Gate, *parameters: str) -> str:
    address, port = listener.getsockname()[:2]
    host = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else address
    query = "&".join([*[f"token={gate.token}"] * gate.public, *parameters])
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{'?' * bool(query)}{query}"


def _run(listener: socket.socket, pages: dict[str, Page], gate: Gate, greeting: str) -> None:
    server = make_server(make_app(pages, gate))
    with suppress(KeyboardInterrupt):
        stdout.print(f"{greeting}\nPress Ctrl+C to stop.", soft_wrap=True)
        server.run([listener])
