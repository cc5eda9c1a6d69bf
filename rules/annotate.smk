# These rules go before training, so that a faulty parser or lexicon shows on the first day.

PARSING = dict.fromkeys(("spacy", "file"), Need(mem_mb=(2500, 4000), runtime=(30, 400), threads=(1, 2)))
PARSING["corenlp"] = replace(PARSING["spacy"], mem_mb=(8000, 4000))
PARSING["stanza"] = replace(PARSING["corenlp"], gpus=1)

gather_text_jobs = plan.jobs(
    "gather_text",
    version=1,
    settings=lambda w: experiment.own_bundles(
        [run for run in experiment.bundles if run.language == w.language], states=False
    ),
    need=Need(mem_mb=(2000, 20000), runtime=(15, 60)),
)


rule gather_text:
    """Without a held-out set, the text is that of the user's bundles, which must all be of the same."""
    input:
        unpack(gather_text_jobs.files),
    output:
        text=f"{OUT}/text/{{language}}.parquet",
    log:
        f"{OUT}/logs/gather_text/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: gather_text_jobs.threads
    resources:
        **gather_text_jobs.resources,
    params:
        settings=gather_text_jobs.settings,
        launch=gather_text_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/gather_text.py {log:q} {threads} {resources.gpu} {resources.runtime}"


annotate_jobs = plan.jobs(
    "annotate",
    version=2,
    settings=lambda w: {
        "language": w.language,
        "parser": experiment.parser(w.language),
        "shard": int(w.shard),
        "shards": experiment.parse_shards(w.language),
    },
    need=lambda w: PARSING[experiment.parser(w.language).kind],
)


rule annotate:
    """Lemmas, tags and trees for one shard of the analysed text, before BPE."""
    input:
        unpack(annotate_jobs.files),
        text=analysed_text,
    output:
        table=f"{OUT}/annotations/{{language}}/shard-{{shard}}.parquet",
    log:
        f"{OUT}/logs/annotate/{{language}}.{{shard}}.log",
    priority: 20
    conda:
        plan.environment
    threads: annotate_jobs.threads
    resources:
        **annotate_jobs.resources,
    params:
        settings=annotate_jobs.settings,
        launch=annotate_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/annotate.py {log:q} {threads} {resources.gpu} {resources.runtime}"


gold_jobs = plan.jobs(
    "gold",
    settings=lambda w: {
        "language": w.language,
        "sources": corpus.sources("heldout", corpus.read_with(w.language)),
        "languages": corpus.read_with(w.language),
        "names": cfg.corpus.labels,
        "limit": cfg.corpus.max_heldout,
    },
    need=Need(mem_mb=(2000, 20000), runtime=(15, 90)),
)


rule gold:
    """The lemmas, tags and labels that come with a held-out text in CoNLL-U, or with SemCor."""
    input:
        unpack(gold_jobs.files),
    output:
        table=f"{OUT}/annotations/{{language}}/gold.parquet",
    log:
        f"{OUT}/logs/gold/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: gold_jobs.threads
    resources:
        **gold_jobs.resources,
    params:
        settings=gold_jobs.settings,
        launch=gold_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/gold.py {log:q} {threads} {resources.gpu} {resources.runtime}"


relations_jobs = plan.jobs(
    "relations",
    settings=lambda w: {"language": w.language, "wordnet": experiment.wordnet(w.language)},
    need=Need(mem_mb=(2000, 10000), runtime=(15, 60)),
)


rule relations:
    """Look up the analysed text's words and lemmas in the language's wordnet."""
    input:
        unpack(relations_jobs.files),
        text=analysed_text,
        annotations=lambda w: [
            f"{OUT}/annotations/{w.language}/shard-{n}.parquet" for n in range(experiment.parse_shards(w.language))
        ],
        gold=lambda w: f"{OUT}/annotations/{w.language}/gold.parquet" if w.language in experiment.gold_languages else [],
        own_bundles=lambda w: [f"{OUT}/bundles/{run.path}" for run in experiment.bundles if run.language == w.language],
    output:
        table=f"{OUT}/relations/{{language}}.parquet",
        concepts=f"{OUT}/concepts/{{language}}.parquet",
    log:
        f"{OUT}/logs/relations/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: relations_jobs.threads
    resources:
        **relations_jobs.resources,
    params:
        settings=relations_jobs.settings,
        launch=relations_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/relations.py {log:q} {threads} {resources.gpu} {resources.runtime}"
