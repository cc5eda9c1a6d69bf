from nmt_neighbors.workflow.jobs.corpus import PrepareSet, SplitCorpus


rule corpus:
    """Target: the cleaned and tokenised sets."""
    input:
        inputs.text(*experiment.corpus.names),
    localrule: True


if "train" in experiment.corpus.names:

    rule split_corpus:
        """Filter and tokenise the training data, draw sets from it, and remove what other sets hold."""
        input:
            downloads=plan.downloads(SplitCorpus),
            others=inputs.text(*experiment.corpus.given),
        output:
            text=inputs.text("train", *experiment.corpus.drawn),
            plain=inputs.plain_text(*experiment.corpus.drawn),
            counts=f"{OUT}/corpus/counts/train.tsv",
        log:
            f"{OUT}/logs/split_corpus.log",
        conda:
            plan.environment
        threads: plan.threads(SplitCorpus)
        resources:
            **plan.resources(SplitCorpus),
        params:
            launch=plan.launch(SplitCorpus),
        shell:
            "{params.launch} workflow/scripts/split_corpus.py {log:q}"


if "heldout" in experiment.corpus.given:

    rule prepare_heldout:
        """Tokenise the user's held-out text, keeping every line."""
        input:
            downloads=plan.downloads(PrepareSet),
        output:
            text=inputs.text("heldout"),
            plain=inputs.plain_text("heldout"),
            counts=f"{OUT}/corpus/counts/heldout.tsv",
        log:
            f"{OUT}/logs/prepare_heldout.log",
        conda:
            plan.environment
        threads: plan.threads(PrepareSet)
        resources:
            **plan.resources(PrepareSet),
        params:
            launch=plan.launch(PrepareSet),
        shell:
            "{params.launch} workflow/scripts/prepare_set.py {log:q}"


rule prepare_valid:
    """Tokenise and filter a validation set that has its own source."""
    input:
        downloads=plan.downloads(PrepareSet),
    output:
        text=[f"{OUT}/corpus/{{set}}.{language}" for language in experiment.corpus.languages],
        counts=f"{OUT}/corpus/counts/{{set}}.tsv",
    log:
        f"{OUT}/logs/prepare_valid/{{set}}.log",
    wildcard_constraints:
        set=one_of(name for name in experiment.corpus.given if name == "valid"),
    conda:
        plan.environment
    threads: plan.threads(PrepareSet)
    resources:
        **plan.resources(PrepareSet),
    params:
        launch=plan.launch(PrepareSet),
    shell:
        "{params.launch} workflow/scripts/prepare_set.py {log:q}"


rule prepare_test:
    """Clean a test set that has its own source, keeping every line."""
    input:
        downloads=plan.downloads(PrepareSet),
    output:
        text=[f"{OUT}/corpus/{{set}}.{language}" for language in experiment.corpus.languages],
        plain=[f"{OUT}/corpus/plain/{{set}}.{language}" for language in experiment.corpus.languages],
        counts=f"{OUT}/corpus/counts/{{set}}.tsv",
    log:
        f"{OUT}/logs/prepare_test/{{set}}.log",
    wildcard_constraints:
        set=one_of(name for name in experiment.corpus.given if name.startswith("test.")),
    conda:
        plan.environment
    threads: plan.threads(PrepareSet)
    resources:
        **plan.resources(PrepareSet),
    params:
        launch=plan.launch(PrepareSet),
    shell:
        "{params.launch} workflow/scripts/prepare_set.py {log:q}"
