"""Where the workflow's files and the download cache are, in a checkout or an installed wheel."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_IN_CHECKOUT = (PACKAGE.parents[1] / "Snakefile").exists()
WORKFLOW = PACKAGE.parents[1] if _IN_CHECKOUT else PACKAGE / "_packaged"
RESULTS = Path("results")  # in the folder where the workflow is run
STORE = RESULTS / "_models"  # the checkpoints of all its experiments
SCRATCH = Path(".snakemake/nmt-neighbors")  # what planning writes; losing it costs only time
FINDINGS = "tables/findings.txt"  # among the results: the sentences with which the report opens
COMMAND_VARIABLE = "NMT_NEIGHBORS_COMMAND"  # in the environment of a run's jobs: what the user typed
PROGRESS_VARIABLE = "NMT_NEIGHBORS_PROGRESS"  # set if the terminal shows our progress, so that no job draws there


def cache_folder(configured: str | None = None) -> Path:
    chosen = configured or os.environ.get("NMT_NEIGHBORS_CACHE")
    if chosen:
        return Path(chosen).expanduser().absolute()
    if _IN_CHECKOUT:
        return WORKFLOW / "resources"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nmt-neighbors"
