from nmt_neighbors.corpus.filters import Rules

PREPARING = Need(mem_mb=(1000, 500), runtime=(15, 90), threads=(1, 10))


rule corpus:
    """Target: the cleaned and tokenised sets."""
    input:
        tokenized_text(*corpus.names),
    localrule: True


if "train" in corpus.names:

    split_corpus_jobs = plan.jobs(
        "split_corpus",
        version=2,
        settings={
            "sources": corpus.sources("train"),
            "languages": corpus.languages_of("train"),
            "filters": corpus.rules,
            "sizes": dict(sorted(corpus.drawn.items())),
        },
        need=Need(mem_mb=(1500, 1500), runtime=(20, 90), threads=(2, 10)),
    )

    rule split_corpus:
        """Filter and tokenise the training data, draw sets from it, and remove what other sets hold."""
        input:
            unpack(split_corpus_jobs.files),
            others=tokenized_text(*corpus.given),
        output:
            text=tokenized_text("train", *corpus.drawn),
            plain=plain_text(*corpus.drawn),
            counts=f"{OUT}/corpus/counts/train.tsv",
        log:
            f"{OUT}/logs/split_corpus.log",
        conda:
            plan.environment
        threads: split_corpus_jobs.threads
        resources:
            **split_corpus_jobs.resources,
        params:
            settings=split_corpus_jobs.settings,
            launch=split_corpus_jobs.launch,
        shell:
            "{params.launch} workflow/scripts/split_corpus.py {log:q} {threads} {resources.gpu} {resources.runtime}"


if "heldout" in corpus.given:

    prepare_heldout_jobs = plan.jobs(
        "prepare_heldout",
        script="prepare_set",
        version=2,
        need=PREPARING,
        settings={
            "name": "heldout",
            "sources": corpus.sources("heldout", sorted(corpus.first_languages)),
            "languages": sorted(corpus.first_languages),
            "filters": Rules(max_words=0, max_pairs=cfg.corpus.max_heldout),
        },
    )

    rule prepare_heldout:
        """Tokenise the user's held-out text, keeping every line."""
        input:
            unpack(prepare_heldout_jobs.files),
        output:
            text=in_results(f"corpus/heldout.{language}" for language in sorted(corpus.first_languages)),
            plain=in_results(f"corpus/plain/heldout.{language}" for language in sorted(corpus.first_languages)),
            counts=f"{OUT}/corpus/counts/heldout.tsv",
        log:
            f"{OUT}/logs/prepare_heldout.log",
        conda:
            plan.environment
        threads: prepare_heldout_jobs.threads
        resources:
            **prepare_heldout_jobs.resources,
        params:
            settings=prepare_heldout_jobs.settings,
            launch=prepare_heldout_jobs.launch,
        shell:
            "{params.launch} workflow/scripts/prepare_set.py {log:q} {threads} {resources.gpu} {resources.runtime}"


prepare_language_jobs = plan.jobs(
    "prepare_language",
    version=1,
    need=PREPARING,
    settings=lambda w: {
        "sources": corpus.sources("heldout", corpus.read_with(w.language)),
        "languages": corpus.read_with(w.language),
        "filters": Rules(max_words=0, max_pairs=cfg.corpus.max_heldout),
    },
)


rule prepare_language:
    """Tokenise the held-out text in a third or further language."""
    input:
        unpack(prepare_language_jobs.files),
    output:
        text=f"{OUT}/corpus/heldout.{{language}}",
        plain=f"{OUT}/corpus/plain/heldout.{{language}}",
    log:
        f"{OUT}/logs/prepare_language/{{language}}.log",
    wildcard_constraints:
        language=one_of(corpus.further_languages if "heldout" in corpus.given else []),
    conda:
        plan.environment
    threads: prepare_language_jobs.threads
    resources:
        **prepare_language_jobs.resources,
    params:
        settings=prepare_language_jobs.settings,
        launch=prepare_language_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/prepare_language.py {log:q} {threads} {resources.gpu} {resources.runtime}"


prepare_valid_jobs = plan.jobs(
    "prepare_valid",
    script="prepare_set",
    version=2,
    need=PREPARING,
    settings=lambda w: {
        "name": w.set,
        "sources": corpus.sources(w.set),
        "languages": corpus.languages_of(w.set),
        "filters": Rules(cfg.corpus.max_words),
    },
)


rule prepare_valid:
    """Tokenise and filter a validation set that has its own source."""
    input:
        unpack(prepare_valid_jobs.files),
    output:
        text=[f"{OUT}/corpus/{{set}}.{language}" for language in corpus.languages],
        counts=f"{OUT}/corpus/counts/{{set}}.tsv",
    log:
        f"{OUT}/logs/prepare_valid/{{set}}.log",
    wildcard_constraints:
        set=one_of(name for name in corpus.given if name == "valid"),
    conda:
        plan.environment
    threads: prepare_valid_jobs.threads
    resources:
        **prepare_valid_jobs.resources,
    params:
        settings=prepare_valid_jobs.settings,
        launch=prepare_valid_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/prepare_set.py {log:q} {threads} {resources.gpu} {resources.runtime}"


prepare_test_jobs = plan.jobs(
    "prepare_test",
    script="prepare_set",
    version=2,
    need=PREPARING,
    settings=lambda w: {
        "name": w.set,
        "sources": corpus.sources(w.set),
        "languages": corpus.languages_of(w.set),
        "filters": Rules(max_words=0),
    },
)


rule prepare_test:
    """Clean a test set that has its own source, keeping every line."""
    input:
        unpack(prepare_test_jobs.files),
    output:
        text=[f"{OUT}/corpus/{{set}}.{language}" for language in corpus.languages],
        plain=[f"{OUT}/corpus/plain/{{set}}.{language}" for language in corpus.languages],
        counts=f"{OUT}/corpus/counts/{{set}}.tsv",
    log:
        f"{OUT}/logs/prepare_test/{{set}}.log",
    wildcard_constraints:
        set=one_of(name for name in corpus.given if name.startswith("test.")),
    conda:
        plan.environment
    threads: prepare_test_jobs.threads
    resources:
        **prepare_test_jobs.resources,
    params:
        settings=prepare_test_jobs.settings,
        launch=prepare_test_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/prepare_set.py {log:q} {threads} {resources.gpu} {resources.runtime}"
