def trained_model(wildcards):
    return [] if wildcards.seed == BROUGHT else f"{OUT}/models/{RUN}".format(**wildcards)


def source_language(wildcards):
    return wildcards.direction.split("-")[0]


def encode_stage(wildcards):
    model = experiment.model(wildcards.system)
    return Stage(model.settings | settings["states"] | {"layers": settings["systems"][wildcards.system]["layers"]}, model.paths)


def translate_stage(wildcards):
    model = experiment.model(wildcards.system)
    return Stage(model.settings | settings["translation"], model.paths)


rule encode:
    """Dump a model's states on the held-out text: one bundle for each layer."""
    input:
        model=trained_model,
        downloads=lambda w: plan.downloads(experiment.model(w.system)),
        text=lambda w: f"{OUT}/corpus/heldout.{source_language(w)}",
    output:
        bundles=directory(f"{OUT}/bundles/{RUN}"),
    log:
        OUT + "/logs/encode/{system}.{direction}.{seed}.log",
    conda:
        plan.environment
    threads: plan.threads("encode", encode_stage)
    resources:
        **plan.resources("encode", encode_stage),
    params:
        **plan.params("encode", encode_stage),
    shell:
        COMMAND


rule translate:
    """Translate one test set and score it."""
    input:
        model=trained_model,
        downloads=lambda w: plan.downloads(experiment.model(w.system)),
        source=lambda w: f"{OUT}/corpus/plain/test.{w.test}.{source_language(w)}",
        reference=lambda w: f"{OUT}/corpus/plain/test.{w.test}.{w.direction.split('-')[1]}",
    output:
        text=f"{OUT}/translations/{RUN}/" + "{test}.txt",
        scores=f"{OUT}/translations/{RUN}/" + "{test}.json",
    log:
        OUT + "/logs/translate/{system}.{direction}.{seed}.{test}.log",
    conda:
        plan.environment
    threads: plan.threads("translate", translate_stage)
    resources:
        **plan.resources("translate", translate_stage),
    params:
        **plan.params("translate", translate_stage),
    shell:
        COMMAND
