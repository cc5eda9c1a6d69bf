"""The files that earlier releases wrote without listing them. They are known by their names, which never change."""

import re
from pathlib import Path

from nmt_neighbors.files.checksums import files_in

_TABLES = (
    "table[1-5]|systems|checks|filters|claims|sides|overview|labels|differences|best_layers|overlap|seeds|breakdowns"
    "|geometry|hubs|standardized|evidence|contrastive|contrastive_frequency|trainings"
)
_FIGURES = "figure[1-6]|layers|label_layers|progress|frequency|agreement|training"
_EXPORTS = re.compile(
    rf"tables/(({_TABLES})\.(tsv|tex)|findings\.txt)"
    rf"|figures/(({_FIGURES})(\.\d+)?\.(pdf|png)|panels/({_FIGURES})\.\d+-[a-z0-9-]*\.pdf)"
)
_LONE_LISTS = re.compile(r"(standardized/)?neighbors\.")  # these say themselves that they are ours
# Inside the workflow's folders of bundles, models, lists, suites and binarised data
_IN_OUTPUT_FOLDERS = re.compile(
    r"layer-(\d+|unknown)/(states\.npy|tokens\.parquet|embeddings\.npy|vocab\.txt|words\.txt|meta\.json"
    r"|(neighbors|reserve)\.[\w.]+\.parquet)"
    r"|(model|update-\d+)\.pt|(source|target)\.(dict|txt)|bpe\.codes|(training|suite|about|elsewhere|pooled)\.json"
    r"|dict\.\w+\.txt|(train|valid)\.[\w.-]+\.(bin|idx)|layer-\d+\.parquet"
)


def is_in_output(name: str) -> bool:
    """Return whether we give this name to a file within an output of the workflow. `.` is the output itself."""
    return name == "." or bool(_IN_OUTPUT_FOLDERS.fullmatch(name))


def _starts_with(path: Path, start: bytes) -> bool:
    return path.is_file() and path.read_bytes().startswith(start)


def in_out_folder(folder: Path, listed: list[str] | None) -> dict[str, list[str]]:
    """Return the files of each writer. `listed` is what an older `written.json` has: those of `analyze`."""
    is_workflow, page = (folder / "logs/report.log").exists(), folder / "report.html"
    if listed is None and (folder / "neighbors.all.parquet").exists():  # `analyze` of format version 1
        listed = ["metrics.tsv", "geometry.tsv"] if _starts_with(folder / "metrics.tsv", b"system\tdirection") else []
    files = {"analyze": [name for name in listed or [] if (folder / name).is_file()]}
    files["analyze"] = [name for name in files["analyze"] if not _LONE_LISTS.match(name)]
    if (listed or is_workflow) and page.is_file() and b"nearest neighbours of" in page.read_bytes():
        exports = (str(path.relative_to(folder)) for name in ("tables", "figures") for path in files_in(folder / name))
        files["report"] = [*filter(_EXPORTS.fullmatch, exports), *["report.html"] * (not is_workflow)]
    if _starts_with(folder / "accuracy.tsv", b"group\tvalue\tcorrect\ttotal\taccuracy\n"):
        files["contrastive"] = ["accuracy.tsv"]
    return files
