from nmt_neighbors.identity import source_of, target_of

encode_jobs = plan.jobs(
    "encode",
    version=2,
    settings=lambda w: {**experiment.model(w), "layers": cfg.systems[w.system].layers, "dtype": cfg.states.dtype},
    need=Need(mem_mb=(2500, 8000), runtime=(30, 600), threads=(1, 8), gpus=1),
)


rule encode:
    """Dump a model's states on the held-out text: one bundle for each layer."""
    input:
        unpack(encode_jobs.files),
        unpack(fed_text),
        model=trained_model,
    output:
        bundles=directory(f"{OUT}/bundles/{RUN}"),
    log:
        f"{OUT}/logs/encode/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=one_of(run.system for run in experiment.encoded),
    conda:
        plan.environment
    threads: encode_jobs.threads
    resources:
        **encode_jobs.resources,
    params:
        settings=encode_jobs.settings,
        launch=encode_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/encode.py {log:q} {threads} {resources.gpu} {resources.runtime}"


translate_jobs = plan.jobs(
    "translate",
    version=2,
    settings=lambda w: {**experiment.model(w), "test_set": w.test, "beam": cfg.translation.beam},
    need=Need(mem_mb=(2500, 6000), runtime=(30, 300), threads=(1, 8), gpus=1),
)


rule translate:
    """Translate one test set and score it."""
    input:
        unpack(translate_jobs.files),
        source=lambda w: f"{OUT}/corpus/plain/test.{w.test}.{source_of(w.direction)}",
        reference=lambda w: f"{OUT}/corpus/plain/test.{w.test}.{target_of(w.direction)}",
        model=trained_model,
    output:
        text=f"{OUT}/translations/{RUN}/{{test}}.txt",
        scores=f"{OUT}/translations/{RUN}/{{test}}.json",
    log:
        f"{OUT}/logs/translate/{RUN_IN_NAME}.{{test}}.log",
    conda:
        plan.environment
    threads: translate_jobs.threads
    resources:
        **translate_jobs.resources,
    params:
        settings=translate_jobs.settings,
        launch=translate_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/translate.py {log:q} {threads} {resources.gpu} {resources.runtime}"
