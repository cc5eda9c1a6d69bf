"""What `analyze` and `neighbors` may write to the folder that `--out` names."""

from collections.abc import Iterable
from pathlib import Path

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic, ownership
from nmt_neighbors.files.ownership import OutFolder
from nmt_neighbors.identity import Run
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import VIEWS


def require_free(out: OutFolder, runs: Iterable[Run], is_across: bool) -> None:
    """Stop before the analysis starts if it could replace a file of the user's."""
    if any((out.folder / "logs").glob("*.usage.json")):
        raise InputError(f"--out {out.folder} holds the results of a workflow: name another folder")
    patterns = [layout.INDEX, layout.OVERLAP, layout.CHANGES, "explorer.html", *layout.METRIC_TABLES]
    for run in runs:
        patterns += [layout.gathered_text(run.language), layout.relations(run.language), layout.measured(run)]
        patterns += [*layout.annotations(run.language, shards=1), layout.concepts(run.language)]
        patterns += [*layout.ACROSS_TABLES, f"{layout.alignments(run)}/layer-*.txt"] if is_across else []
    out.require_free("analyze", patterns)


def _folders_of_lone_lists(out: Path) -> list[Path]:
    return [out, out / "standardized"]


def require_free_lists(out: Path, parts: Iterable[str]) -> None:
    """Stop if a file of the user's has the name of one of a single bundle's lists."""
    names = [lists.file_name(part, view) for part in parts for view in VIEWS]
    paths = (folder / name for folder in _folders_of_lone_lists(out) for name in names)
    ownership.refuse(path for path in paths if path.exists() and not lists.is_our_list(path))


def remove_lone_lists(out: Path) -> None:
    """Delete our lists of an earlier bundle, which would pass for the new one's."""
    for folder in _folders_of_lone_lists(out):
        for path in filter(lists.is_our_list, list(folder.glob("neighbors.*.parquet"))):
            path.unlink()
            ownership.remove_empty_folders(folder, out)


def show_lone_lists(analysis: Analysis) -> None:
    """If there is only one bundle, give its lists a second name at the top of the folder."""
    stored, *others = analysis.runs
    if others or len(stored.layers.numbers) > 1:
        return
    for space in stored.files.neighbors:
        (shard,) = stored.shards(stored.top, space)
        top = analysis.folder if space == "raw" else analysis.folder / space
        for path in shard.glob("neighbors.*"):
            atomic.share(path, top / path.name)
