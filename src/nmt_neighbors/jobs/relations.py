from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.lexicon.relations import open_lexicon, relations
from nmt_neighbors.text import read_sentences


def run(job: Job) -> None:
    words = {word for sentence in read_sentences(job.source("text")) for word in sentence}
    for path in job.sources("annotations"):
        words.update(formats.read_table(path)[0]["lemma"].explode().dropna())
    lexicon = open_lexicon(job.settings, job.wildcards["language"])
    formats.write_table(job.target("table"), relations(lexicon, words), name=lexicon.name, notes=lexicon.notes)
