def text_of(*names):
    return [f"{OUT}/corpus/{name}.{language}" for name in names for language in experiment.languages_of(name)]


def plain_text_of(*names):
    tests = [name for name in names if name.startswith("test.")]
    return [f"{OUT}/corpus/plain/{name}.{language}" for name in tests for language in experiment.languages]


def train_stage(wildcards):
    return experiment.corpus("train")


def heldout_stage(wildcards):
    return experiment.corpus("heldout")


def set_stage(wildcards):
    return experiment.corpus(wildcards.set)


def one_of(names):
    return "|".join(map(re.escape, sorted(set(names)))) or "(?!)"


rule corpus:
    """Target: the cleaned and tokenised sets."""
    input:
        text_of(*experiment.sets),
    localrule: True


if "train" in experiment.sets:

    rule split_corpus:
        """Filter and tokenise the training data, draw sets from it, and remove what other sets hold."""
        input:
            downloads=plan.downloads(train_stage(None)),
            others=text_of(*experiment.given),
        output:
            text=text_of("train", *experiment.drawn),
            plain=plain_text_of(*experiment.drawn),
            counts=OUT + "/corpus/counts/train.tsv",
        log:
            OUT + "/logs/split_corpus.log",
        conda:
            plan.environment
        threads: plan.threads("split_corpus", train_stage)
        resources:
            **plan.resources("split_corpus", train_stage),
        params:
            **plan.params("split_corpus", train_stage),
        shell:
            COMMAND


if "heldout" in experiment.given:

    rule prepare_heldout:
        """Tokenise the user's held-out text, keeping every line."""
        input:
            downloads=plan.downloads(heldout_stage(None)),
        output:
            text=text_of("heldout"),
            counts=OUT + "/corpus/counts/heldout.tsv",
        log:
            OUT + "/logs/prepare_heldout.log",
        conda:
            plan.environment
        threads: plan.threads("prepare_set", heldout_stage)
        resources:
            **plan.resources("prepare_set", heldout_stage),
        params:
            **plan.params("prepare_set", heldout_stage),
        shell:
            COMMAND


rule prepare_valid:
    """Tokenise and filter a validation set that has its own source."""
    input:
        downloads=lambda w: plan.downloads(set_stage(w)),
    output:
        text=[OUT + "/corpus/{set}." + language for language in experiment.languages],
        counts=OUT + "/corpus/counts/{set}.tsv",
    log:
        OUT + "/logs/prepare_valid/{set}.log",
    wildcard_constraints:
        set=one_of({"valid"} & set(experiment.given)),
    conda:
        plan.environment
    threads: plan.threads("prepare_set", set_stage)
    resources:
        **plan.resources("prepare_set", set_stage),
    params:
        **plan.params("prepare_set", set_stage),
    shell:
        COMMAND


rule prepare_test:
    """Clean a test set that has its own source, keeping every line."""
    input:
        downloads=lambda w: plan.downloads(set_stage(w)),
    output:
        text=[OUT + "/corpus/{set}." + language for language in experiment.languages],
        plain=[OUT + "/corpus/plain/{set}." + language for language in experiment.languages],
        counts=OUT + "/corpus/counts/{set}.tsv",
    log:
        OUT + "/logs/prepare_test/{set}.log",
    wildcard_constraints:
        set=one_of(name for name in experiment.given if name.startswith("test.")),
    conda:
        plan.environment
    threads: plan.threads("prepare_set", set_stage)
    resources:
        **plan.resources("prepare_set", set_stage),
    params:
        **plan.params("prepare_set", set_stage),
    shell:
        COMMAND
