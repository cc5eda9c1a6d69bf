from nmt_neighbors.identity import source_of, target_of

ENCODING = need_of_model(mem_mb=(2500, 8000), runtime=(30, 600))
READ_FIRST = [folder for folder, encoding in experiment.encodings.items() if not encoding.earlier]
READ_BEFORE = [folder for folder, encoding in experiment.encodings.items() if encoding.earlier]


encode_jobs = plan.jobs(
    "encode",
    version=2,
    settings=encoding_settings,
    need=ENCODING,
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
        system=before_one_of("bundles/", READ_FIRST),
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


encode_target_jobs = plan.jobs(
    "encode_target",
    script="encode",
    version=2,
    settings=lambda w: encoding_settings(w, "targets"),
    need=ENCODING,
)


rule encode_target:
    """Dump the same model's states on the translation of the held-out text."""
    input:
        unpack(encode_target_jobs.files),
        unpack(lambda w: fed_text(w, "targets")),
    output:
        bundles=directory(f"{OUT}/targets/{RUN}"),
    log:
        f"{OUT}/logs/encode_target/{RUN_IN_NAME}.log",
    wildcard_constraints:
        system=before_one_of("targets/", READ_FIRST),
    conda:
        plan.environment
    threads: encode_target_jobs.threads
    resources:
        **encode_target_jobs.resources,
    params:
        settings=encode_target_jobs.settings,
        launch=encode_target_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/encode.py {log:q} {threads} {resources.gpu} {resources.runtime}"


share_states_jobs = plan.jobs(
    "share_states",
    script="encode",
    version=2,
    settings=encoding_settings,
    need=ENCODING,
)


rule share_states:
    """Link to the states of a language that the model has read. Encode it only if its input depends on the direction."""
    input:
        unpack(share_states_jobs.files),
        unpack(fed_text),
        earlier=lambda w: f"{OUT}/{encoding_of(w).earlier}",
    output:
        bundles=directory(f"{OUT}/{{side}}/{RUN}"),
    log:
        f"{OUT}/logs/share_states/{RUN_IN_NAME}.{{side}}.log",
    wildcard_constraints:
        side=before_one_of("", READ_BEFORE),
    conda:
        plan.environment
    threads: share_states_jobs.threads
    resources:
        **share_states_jobs.resources,
    params:
        settings=share_states_jobs.settings,
        launch=share_states_jobs.launch,
    shell:
        "{params.launch} workflow/scripts/encode.py {log:q} {threads} {resources.gpu} {resources.runtime}"


translate_jobs = plan.jobs(
    "translate",
    version=2,
    settings=lambda w: {**experiment.model(w), "test_set": w.test, "beam": cfg.translation.beam},
    need=need_of_model(mem_mb=(2500, 6000), runtime=(30, 300)),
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
