# These rules go before training, so that a faulty parser or lexicon shows on the first day.

from nmt_neighbors.workflow.jobs.annotate import Annotate, GatherText, Gold, Relations


rule gather_text:
    """Without a held-out set, the text is that of the user's bundles, which must all be of the same."""
    output:
        text=f"{OUT}/text/{{language}}.parquet",
    log:
        f"{OUT}/logs/gather_text/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads(GatherText)
    resources:
        **plan.resources(GatherText),
    params:
        launch=plan.launch(GatherText),
    shell:
        "{params.launch} workflow/scripts/gather_text.py {log:q}"


rule annotate:
    """Lemmas, tags and trees for one shard of the analysed text, before BPE."""
    input:
        text=inputs.analysed_text,
        downloads=plan.downloads(Annotate),
    output:
        table=f"{OUT}/annotations/{{language}}/shard-{{shard}}.parquet",
    log:
        f"{OUT}/logs/annotate/{{language}}.{{shard}}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads(Annotate)
    resources:
        **plan.resources(Annotate),
    params:
        launch=plan.launch(Annotate),
    shell:
        "{params.launch} workflow/scripts/annotate.py {log:q}"


rule gold:
    """The lemmas, tags and labels that come with a held-out text in CoNLL-U, or with SemCor."""
    input:
        downloads=plan.downloads(Gold),
    output:
        table=f"{OUT}/annotations/{{language}}/gold.parquet",
    log:
        f"{OUT}/logs/gold/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads(Gold)
    resources:
        **plan.resources(Gold),
    params:
        launch=plan.launch(Gold),
    shell:
        "{params.launch} workflow/scripts/gold.py {log:q}"


rule relations:
    """Look up the analysed text's words and lemmas in the language's wordnet."""
    input:
        text=inputs.analysed_text,
        annotations=inputs.annotations,
        gold=inputs.gold,
        brought=inputs.brought_bundles,
        downloads=plan.downloads(Relations),
    output:
        table=f"{OUT}/relations/{{language}}.parquet",
    log:
        f"{OUT}/logs/relations/{{language}}.log",
    priority: 20
    conda:
        plan.environment
    threads: plan.threads(Relations)
    resources:
        **plan.resources(Relations),
    params:
        launch=plan.launch(Relations),
    shell:
        "{params.launch} workflow/scripts/relations.py {log:q}"
