from pathlib import Path

from nmt_neighbors import formats
from nmt_neighbors.annotate.table import annotate, open_annotator
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.text import read_sentences


def run(job: Job) -> None:
    settings, text = job.settings, list(read_sentences(job.source("text")))
    annotator = open_annotator(settings, job.wildcards["language"], text, job.device, job.threads)
    lemmatizer = None
    if "lemma_model" in settings:
        from nmt_neighbors.annotate.spacy_annotator import SpacyAnnotator

        lemmatizer = SpacyAnnotator(Path(settings["lemma_model"]), parse=False)
    shard = {number: text[number] for number in range(int(job.wildcards["shard"]), len(text), settings["shards"])}
    table = annotate(annotator, shard, settings["max_words"], lemmatizer)
    formats.write_table(job.target("table"), table, name=annotator.name, notes=annotator.notes)
