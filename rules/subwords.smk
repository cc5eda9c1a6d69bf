rule learn_bpe:
    """Learn BPE jointly on both sides of the training set."""
    input:
        train=text_of("train"),
    output:
        codes=OUT + "/subwords/bpe.codes",
    log:
        OUT + "/logs/learn_bpe.log",
    conda:
        plan.environment
    threads: plan.threads("learn_bpe")
    resources:
        **plan.resources("learn_bpe"),
    params:
        **plan.params("learn_bpe", lambda w: Stage(settings["subwords"], [])),
    shell:
        COMMAND


rule binarize:
    """Apply BPE, and write fairseq's dictionaries and datasets."""
    input:
        text=text_of("train", "valid"),
        codes=OUT + "/subwords/bpe.codes",
    output:
        data=directory(OUT + "/subwords/binary"),
    log:
        OUT + "/logs/binarize.log",
    conda:
        plan.environment
    threads: plan.threads("binarize")
    resources:
        **plan.resources("binarize"),
    params:
        **plan.params("binarize", lambda w: Stage(settings["subwords"] | {"languages": experiment.languages}, [])),
    shell:
        COMMAND
