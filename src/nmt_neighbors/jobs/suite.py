import itertools
from pathlib import Path

from nmt_neighbors import atomic, formats
from nmt_neighbors.contrastive import aligned, suite
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.text import read_sentences


def _agreement(job: Job) -> tuple[list[suite.Entry], list[str]]:
    from nmt_neighbors.contrastive import agreement

    def start(paths: list[Path], count: int) -> list[list[str]]:
        return [words for path in paths for words in itertools.islice(read_sentences(path), count)]

    sources, references = (start([path], agreement.MAX_SENTENCES) for path in job.sources("heldout"))
    more = start(job.sources("train"), agreement.MAX_SENTENCES - len(references))
    language = job.settings["direction"].split("-")[0]
    entries = agreement.generate(sources, references, more, language, Path(job.settings["model"]))
    if not entries:
        return [], ["It is empty: no finite verb of the held-out text has its other number attested in the corpus."]
    return entries, [
        "It is generated automatically from the held-out text, with a tagger and parser that make mistakes, so some "
        "of its items may plant no real error."
    ]


def run(job: Job) -> None:
    settings = job.settings
    files = [Path(settings[key]) for key in ("source", "reference", "contrastive", "key") if key in settings]
    if "model" in settings:
        entries, notes = _agreement(job)
    elif "key" in settings:
        entries, notes = aligned.senses(files[0], files[1], files[2], settings["direction"].split("-")[1])
    elif "contrastive" in settings:
        entries, notes = aligned.pairs(files[0], files[1], files[2], settings.get("type", "contrastive")), []
    else:
        entries, notes = suite.read(Path(settings["file"])), []
    with atomic.replacing(job.target("suite"), folder=True) as folder:
        if entries:
            suite.write(entries, folder)
        about = {"generated": "model" in settings or "key" in settings, "entries": len(entries), "notes": notes}
        atomic.write_json(folder / "about.json", {"format_version": formats.TABLE_VERSION, **about})
