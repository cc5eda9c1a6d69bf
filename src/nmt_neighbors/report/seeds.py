"""The tables that show what the means over seeds hide: each training, and how far the trainings lie apart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nmt_neighbors.compare.tables import highest
from nmt_neighbors.identity import Run
from nmt_neighbors.report.study import SYNTAX, Study
from nmt_neighbors.report.tables import frame_of, runs_of

# Each metric in the views in which it can vary, and is not capped by another
_SHOWN = [
    ("same_token", "all"),
    ("wordnet", "all"),
    (SYNTAX, "all"),
    ("embedding", "other"),
    ("wordnet", "other"),
    ("wordnet_related", "other"),
    (SYNTAX, "other"),
]
_DEVIATIONS_TO_95 = float(ndtri(0.975))


def _is_of(run: Run, row: dict[str, Any]) -> bool:
    return (row["system"], row["direction"], row["seed"]) == (run.system, run.direction, run.seed)


def _scores(study: Study, run: Run) -> dict[str, float]:
    """Return the run's BLEU on each test set, and its accuracy on each suite."""
    translations, accuracy = study.background.translations, study.background.accuracy
    overall = [] if accuracy is None else accuracy[accuracy["group"] == "all"].to_dict("records")
    bleu = {f"BLEU: {row['test_set']}": row["bleu"] for row in translations if "bleu" in row and _is_of(run, row)}
    return bleu | {f"accuracy %: {row['suite']}": 100 * row["accuracy"] for row in overall if _is_of(run, row)}


def trainings(study: Study) -> pd.DataFrame:
    rows = []
    for run, summary in study.background.trainings.items():
        if study.is_control(run.system):
            continue
        limit = study.background.config["systems"][run.system]["training"].get("max_updates")
        losses = {entry["update"]: entry["valid_loss"] for entry in summary["history"]}
        rows.append(
            {
                "direction": run.direction,
                "system": run.system,
                "seed": str(run.seed),
                "stopped by": "max_updates" if summary["stopped_at"] == limit else "patience",
                "update: last": summary["stopped_at"],
                "update: best": summary["best_update"],
                "validation loss": losses[summary["best_update"]],
                **_scores(study, run),
            }
        )
    return frame_of(rows)


def _spread_of(seeds: pd.DataFrame) -> dict[str, float]:
    """Return the spread of one metric's rows, one for each seed, in percentage points."""
    means = 100 * seeds["mean"]
    between_seeds = _DEVIATIONS_TO_95 * means.std(ddof=1)
    between_texts = 100 * (seeds["ci_high"] - seeds["ci_low"]).mean() / 2
    return {
        "seeds' means %: lowest": means.min(),
        "seeds' means %: highest": means.max(),
        "± points: another seed": between_seeds,
        "± points: another text": between_texts,
        "ratio": between_seeds / between_texts if between_texts > 0 else np.nan,
    }


def spread(study: Study) -> pd.DataFrame:
    top = study.headlines(highest(study.metrics).query("part == 'full' and space == 'raw'"))
    rows = []
    for direction, system, own in runs_of(top):
        for metric, view in _SHOWN:
            seeds = own[(own["metric"] == metric) & (own["view"] == view)]
            if len(seeds) > 1:
                named = {"direction": direction, "system": system, "metric": study.headline_name(metric), "view": view}
                rows.append(named | _spread_of(seeds))
    return frame_of(rows)
