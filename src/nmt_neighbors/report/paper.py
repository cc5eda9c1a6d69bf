"""The figures that Ghader and Monz (2019) published, by architecture and direction."""

POS = ("ALL", "VERB", "NOUN", "ADJ", "ADV")
TEST_SETS = ("newstest2014", "newstest2015", "newstest2016", "newstest2017")
PARSEVAL_METRICS = ("parseval_precision", "parseval_recall", "matched_brackets", "cross_brackets", "tag_accuracy")

BLEU = {  # Table 1, in the order of TEST_SETS
    ("lstm", "en-de"): (24.65, 26.75, 30.53, 25.51),
    ("transformer", "en-de"): (26.93, 29.01, 32.44, 27.36),
    ("lstm", "de-en"): (28.40, 29.61, 34.28, 29.64),
    ("transformer", "de-en"): (30.15, 30.92, 35.99, 31.80),
}
COVERAGE = {  # Tables 2 and 3: percentage and variance, in the order of POS
    "embedding": {
        ("lstm", "en-de"): ((18, 4), (29, 5), (14, 3), (19, 3), (36, 5)),
        ("transformer", "en-de"): ((37, 14), (39, 8), (38, 16), (32, 11), (33, 12)),
        ("lstm", "de-en"): ((24, 7), (31, 5), (19, 8), (31, 7), (48, 2)),
        ("transformer", "de-en"): ((33, 10), (36, 7), (31, 14), (36, 9), (38, 3)),
    },
    "wordnet": {
        ("lstm", "en-de"): ((24, 6), (49, 9), (19, 3), (15, 2), (24, 4)),
        ("transformer", "en-de"): ((67, 16), (77, 9), (65, 18), (66, 14), (74, 10)),
        ("lstm", "de-en"): ((51, 12), (48, 10), (28, 8), (60, 12), (23, 1)),
        ("transformer", "de-en"): ((74, 10), (70, 9), (63, 13), (81, 9), (35, 5)),
    },
}
PARSEVAL = {  # Table 4, in the order of PARSEVAL_METRICS
    ("lstm", "en-de"): (0.38, 0.38, 0.42, 0.31, 0.46),
    ("transformer", "en-de"): (0.31, 0.31, 0.35, 0.28, 0.40),
    ("lstm", "de-en"): (0.12, 0.12, 0.30, 0.80, 0.32),
    ("transformer", "de-en"): (0.11, 0.11, 0.28, 0.77, 0.31),
}
HALVES = {  # Table 5, in the order of POS. The paper does not name the direction; its figures fit English-German.
    ("embedding", "forward"): (12, 19, 9, 13, 28),
    ("embedding", "backward"): (24, 36, 21, 22, 34),
    ("wordnet", "forward"): (18, 38, 14, 12, 20),
    ("wordnet", "backward"): (29, 52, 25, 17, 23),
}
