# These rules go before training, so that a faulty parser or lexicon shows on the first day.


def annotations_of(language):
    return [f"{OUT}/annotations/{language}/shard-{shard}.parquet" for shard in range(experiment.parse_shards(language))]


def annotation_stage(wildcards):
    return experiment.annotation(wildcards.language)


def lexicon_stage(wildcards):
    return experiment.lexicon(wildcards.language)


rule annotate:
    """Lemmas, tags and trees for one shard of the held-out text, before BPE."""
    input:
        text=OUT + "/corpus/heldout.{language}",
        downloads=lambda w: plan.downloads(annotation_stage(w)),
    output:
        table=OUT + "/annotations/{language}/shard-{shard}.parquet",
    log:
        OUT + "/logs/annotate/{language}.{shard}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads("annotate", annotation_stage)
    resources:
        **plan.resources("annotate", annotation_stage),
    params:
        **plan.params("annotate", annotation_stage),
    shell:
        COMMAND


rule relations:
    """Look up the held-out text's words and lemmas in the language's wordnet."""
    input:
        text=OUT + "/corpus/heldout.{language}",
        annotations=lambda w: annotations_of(w.language),
        downloads=lambda w: plan.downloads(lexicon_stage(w)),
    output:
        table=OUT + "/relations/{language}.parquet",
    log:
        OUT + "/logs/relations/{language}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads("relations", lexicon_stage)
    resources:
        **plan.resources("relations", lexicon_stage),
    params:
        **plan.params("relations", lexicon_stage),
    shell:
        COMMAND
