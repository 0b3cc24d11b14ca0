"""The `eqa` command. Only the module of the command that is asked for is imported."""

import inspect
import json
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import tyro

from eqa.errors import Fault, InputError, check_choice
from eqa_experiments.console import Result, complain, stdout

_COMMANDS = {
    "demo": ("demo:demo", "make houses, train an agent and evaluate it, in a few minutes"),
    "houses generate": ("houses:generate", "make houses from a seed"),
    "houses import": ("convert:import_", "convert ProcTHOR, Sweet Home 3D and SUNCG houses"),
    "houses export": ("convert:export", "write a house as GLB or OBJ"),
    "houses info": ("houses:info", "list the rooms and objects of houses"),
    "houses show": ("show:show", "draw a house's plan and some views"),
    "houses catalogue": ("catalogue:catalogue", "draw every kind of object"),
    "dataset build": ("dataset:build", "make questions and starts for houses"),
    "dataset standard": ("dataset:standard", "make the standard benchmark"),
    "dataset audit": ("dataset:audit", "measure how well questions can be guessed blind"),
    "train": ("train:train", "train a planner-controller agent"),
    "eval": ("evaluate:evaluate", "score an agent, with a report and videos"),
    "film": ("evaluate:film", "make the video of an evaluated episode"),
    "compare": ("compare:compare", "put evaluations side by side"),
    "ask": ("ask:ask", "ask an agent anything about a house"),
    "serve": ("serve:serve", "walk houses, ask agents and record demonstrations in a browser"),
    "reproduce navigators": ("navigators:navigators", "train and compare the talk's navigators"),
    "reproduce geoquery": ("geoquery:geoquery", "learn a semantic parser from answers alone"),
    "reproduce lsp-scene": ("lsp_scene:lsp_scene", "learn to parse and to perceive together"),
    "bench": ("bench:bench", "time the simulator against Miniworld, and every other job"),
    "doctor": ("doctor:doctor", "name the renderer and devices, and the remedy for what is missing"),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    as_json, words = "--json" in words, [word for word in words if word != "--json"]
    group = [name for name in _COMMANDS if words and name.startswith(f"{words[0]} ")]
    length = 2 if group else 1
    if words[length - 1 : length] in ([], ["-h"], ["--help"]):
        print(_overview(group or list(_COMMANDS)))
        return 0
    try:
        name = " ".join(words[:length])
        check_choice("command", name, _COMMANDS)
        command = pkgutil.resolve_name(f"eqa_experiments.commands.{_COMMANDS[name][0]}")
        about = (inspect.getdoc(command) or "").split("\n\nArgs:")[0]
        description = f"{about}\n\nWith --json, only the result is printed, as JSON."
        # With --json, what a user's agent or a library prints must not get into the result.
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            result: Result = tyro.cli(command, args=words[length:], prog=f"eqa {name}", description=description)
    except InputError as error:
        complain(f"eqa: {error}")
        return 2
    except Fault as error:
        complain(f"eqa: {error}")
        return 1
    except OSError as error:
        complain(f"eqa: {error.filename}: {error.strerror}" if error.filename else f"eqa: {error}")
        return 2
    except KeyboardInterrupt:
        complain("eqa: interrupted")
        return 130
    if as_json:
        print(json.dumps(result.data, allow_nan=False))
    else:
        for part in result.shown:
            stdout.print(part, soft_wrap=isinstance(part, str))
    return 0


def _overview(names: list[str]) -> str:
    lines = [f"  eqa {name:<20} {_COMMANDS[name][1]}" for name in names]
    return "\n".join(["Embodied Question Answering.\n", *lines, "\nEach takes --help. Try: eqa demo --out out/demo"])
