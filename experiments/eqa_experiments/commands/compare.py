"""`eqa compare`."""

import json
import shutil
from pathlib import Path

from tyro.conf import Positional

from eqa.errors import InputError
from eqa.files import output_folder
from eqa_experiments import comparison
from eqa_experiments.console import Result, complain, table
from eqa_experiments.report import headline_table, write_comparison
from eqa_experiments.results import Results, load_results, video_name


def compare(evaluations: Positional[tuple[str, ...]], out: Path) -> Result:
    """Put finished evaluations side by side, with paired differences from the first, plots and videos.

    Runs that differ only in their seed are pooled, and so are evaluations given one name, as NAME=FOLDER.

    Example: eqa compare eval-seed0 eval-seed1 eval-blind --out comparison

    Args:
        evaluations: Folders written by `eqa eval`, on one dataset.
        out: The folder to write.
    """
    loaded = _load(evaluations)
    compared, videos = comparison.compare([(name, results) for name, _, results in loaded]), []
    shared = sum(next(iter(agents.values()))["episodes"] for agents in compared.starts.values())
    if any(results.about.episodes > shared for _, _, results in loaded):
        complain(f"only the {shared} episodes that every evaluation played are compared")
    data = {"dataset": compared.about.dataset_fingerprint, "starts": compared.starts}
    with output_folder(out, "comparison") as folder:
        (folder / "videos").mkdir()
        for index, (name, source, results) in enumerate(loaded):
            filmed = {path.name for path in source.glob("videos/*.mp4") if not path.is_symlink()}
            for outcome in (outcome for outcome in results if filmed and video_name(outcome) in filmed):
                videos.append((compared.labels[name], f"videos/{index}-{video_name(outcome)}", outcome))
                shutil.copyfile(source / "videos" / video_name(outcome), folder / videos[-1][1])
        (folder / "comparison.json").write_text(json.dumps(data, indent=1) + "\n")
        write_comparison(compared, sorted(videos, key=lambda video: video[2].number), folder / "report.html")
    tables = [table(*headline_table(compared, start)) for start in compared.starts]
    return Result(data, [*tables, f"Report: {out.resolve() / 'report.html'}"])


def _load(arguments: tuple[str, ...]) -> list[tuple[str, Path, Results]]:
    if not arguments:
        raise InputError("give the folders of some evaluations")
    loaded: list[tuple[str, Path, Results]] = []
    families: dict[str, str] = {}
    for argument in arguments:
        name, _, path = (
            argument.partition("=") if "=" in argument and not Path(argument).exists() else ("", "", argument)
        )
        results = load_results(folder := Path(path))
        if any(folder.samefile(other) for _, other, _ in loaded):
            raise InputError(f"{folder}: is given twice")
        if not name:
            taken = any(results.about.agent == other for other, _, _ in loaded)
            name = families.setdefault(results.about.family, path if taken else results.about.agent)
        loaded.append((name, folder, results))
    return loaded
