"""The report's tables and figures in order, each with the caption that says how to read it."""

from functools import partial

from nmt_neighbors.report import (
    across,
    changes,
    comparisons,
    contrastive,
    controls,
    curves,
    examples,
    opening,
    own_metrics,
    queries,
    seeds,
    tables,
    trends,
)
from nmt_neighbors.report.items import Item, Paper
from nmt_neighbors.report.study import Study

_COVERAGE = "Rows go by the query's part of speech, and each has its own chance levels."
_PAPERS_COVERAGE = (
    "σ² is the variance over queries, times 100. The paper's figures are shaded; `all` is our reading of them."
)
_POSITION = (
    f"Solid lines are means over the queries at a position, drawn where there are {curves.ENOUGH_QUERIES} or more "
    "(everywhere, in a very small text)."
)
_FORMULA = (
    "Draw conclusions from the solid lines. The paper's formula (its equations 6 to 8) divides by all the sentences "
    "that reach the position, so it also falls where fewer tokens are queries."
)
_CHANCE = "Each system's two chance levels are thin lines in its own colour."

OPENING = [
    Item("systems", "What was compared", opening.systems, "", heads=("text",)),
    Item("queries", "What was analysed", queries.table, "", heads=("text",)),
    Item(
        "layers",
        "What the neighbours share, by layer",
        trends.by_layer,
        "Layer 0 is the embeddings. In the view `other`, the query's own type is barred from its neighbours. "
        f"“Related lemma” is WordNet coverage without the query's own lemma. {_CHANCE}",
    ),
]
_CHECKS = Item("checks", "The checks of each claim", comparisons.checks, "", heads=("claim",), fine=("difference",))
_FILTERS = Item("filters", "What each filter of the corpus dropped", lambda study: study.background.counts, "")

_CLAIMS = [
    Item(
        "claims",
        "Verdicts",
        comparisons.claims,
        "Differences are times 100, and turned so that the paper predicts a positive one. A verdict is about an "
        "architecture, so it needs three seeds. A claim is then supported if its difference is above 0 and "
        "contradicted if it is below, with Holm's correction, provided that every check agrees. “Not resolved” does "
        "not mean that there is no difference. “In these models” applies the same rule to these very models, and "
        "another training may show something else. If the systems have untrained controls, their difference is given "
        "too: it shows how much is there before any learning.",
        is_open=True,
        shown=comparisons.claims_in_short,
        heads=("claim",),
        fine=("difference", "untrained"),
    ),
    Item(
        "sides",
        "The numbers behind each claim",
        comparisons.sides,
        "Each claim's difference is the first of its numbers less the second, or its only number. All are times 100.",
        heads=("claim", "measure"),
        fine=("value",),
    ),
]
_WORDS = [
    Item(
        "table3",
        "WordNet coverage",
        partial(tables.coverage, metric="wordnet"),
        "The share of neighbours that are a synonym, antonym, direct hypernym or direct hyponym of the query. A word "
        "is its own synonym, so `all` is mostly a word finding itself. Function words such as “in” and “it” hit "
        f"WordNet by accident, which inflates ALL. {_COVERAGE}",
        is_open=True,
        paper=Paper("Table 3", _PAPERS_COVERAGE),
    ),
    Item(
        "table2",
        "Embedding coverage",
        partial(tables.coverage, metric="embedding"),
        "The share of a state's neighbours whose type is among the nearest types of its input embedding. A type is "
        "not its own neighbour, so in `all` this cannot exceed 100 less the same-token share, and a more lexical model "
        f"can score lower. Compare systems in `other`. {_COVERAGE}",
        paper=Paper("Table 2", _PAPERS_COVERAGE),
    ),
    Item(
        "overview",
        "What explains the coverage, layer by layer",
        tables.overview,
        "For every analysed layer. “Same token” is the share of neighbours of the query's own type. "
        "WordNet coverage is split into neighbours that share the query's word or lemma and other related words. “In "
        "lexicon” is the share of queries that the wordnet knows, the most it can cover. Content words are nouns, "
        "names, full verbs, adjectives and adverbs.",
        whole=("summary.tsv", "metrics.tsv"),
    ),
    Item(
        "figure1",
        "Two occurrences of one word",
        examples.occurrences,
        "Each occurrence has its own state, and so its own neighbours. The empty triangle and square are two "
        "occurrences of one noun, the same two for every system. The filled ones are their five nearest neighbours, "
        "and a line leads from each to its cosine and context. The plane is the first two principal components of "
        "these few states.",
        paper=Paper("Figure 1", "The word is the paper's “deregulation” if the text has it."),
    ),
]
_LABELS = [
    Item(
        "label_layers",
        "Neighbours with the same label, by layer",
        trends.labels_by_layer,
        "“Within a word” keeps only the neighbours that are another occurrence of the query's lemma, for lemmas that "
        f"have several labels. Its chance level draws from that lemma's other occurrences. {_CHANCE}",
        is_open=True,
    ),
    Item(
        "labels",
        "Neighbours with the same label, as a table",
        tables.labels,
        "Pairs with an unlabelled side are left out. Within a word, matched chance also keeps to the part of speech.",
    ),
]
_SYNTAX = [
    Item(
        "table4",
        "Syntactic similarity",
        tables.parseval,
        "PARSEVAL between the subtrees of a query and its neighbours. Higher is more alike, except for crossing "
        "brackets; those and matched brackets are counts for each pair. Precision and recall largely measure whether "
        "the subtrees have the same length. Neighbours in the query's own phrase match by construction, and “in other "
        "sentences” leaves out the whole of its sentence. The chance rows are for the view `other`.",
        is_open=True,
        fine=("brackets: matched", "brackets: crossing"),
        paper=Paper("Table 4"),
    ),
    Item(
        "figure2",
        "A query's subtree beside its neighbours'",
        examples.subtrees,
        "A word's subtree is the phrase directly above it; ★ marks the word, and … what did not fit. PARSEVAL ignores "
        "the words and compares labels and spans, counted from each subtree's first leaf. Shown are the first, second "
        "and last neighbour in the view `all`, for a query that was chosen for small trees, not for similar ones.",
        paper=Paper("Figure 2"),
    ),
]
_POSITIONS = [
    Item(
        "figure3",
        "Coverage by position: recurrent systems",
        partial(curves.coverage, recurrent=True),
        _POSITION,
        paper=Paper("Figure 3", f"The paper finds that coverage rises to about position 5 and then falls. {_FORMULA}"),
    ),
    Item(
        "figure4",
        "Coverage by position",
        partial(curves.coverage, recurrent=False),
        _POSITION,
        paper=Paper("Figure 4", f"The paper finds no fall along the sentence for its Transformer. {_FORMULA}"),
    ),
    Item(
        "figure5",
        "How close the neighbours lie, by position",
        curves.concentration,
        "Lower means closer. Every second panel lines sentences up at their ends. Models differ in their typical "
        f"cosine, so compare shapes, not heights. {_POSITION}",
        paper=Paper(
            "Figure 5",
            f"The paper finds the recurrent model tighter at both borders, and the Transformer flat. {_FORMULA}",
        ),
    ),
    Item(
        "table5",
        "The forward and the backward half",
        tables.halves,
        "Coverage when each half of the recurrent state is searched on its own.",
        paper=Paper(
            "Table 5", "The paper finds the backward half more lexical, in a table whose figures fit English-German."
        ),
    ),
    Item(
        "figure6",
        "Coverage by position for each half",
        curves.halves,
        _POSITION,
        paper=Paper(
            "Figure 6", f"The paper finds that only the forward half loses coverage along the sentence. {_FORMULA}"
        ),
    ),
]
_COMPARISONS = [
    Item(
        "differences",
        "One system less another",
        comparisons.differences,
        "In percentage points. The differences are paired by sentence, so an interval here can exclude 0 although the "
        "systems' own intervals overlap. With fewer than three seeds a row is about these models, and not about their "
        "architectures. A row of systems with different tokens shows no more than that the tokenisers or the models "
        "differ.",
        shown=comparisons.differences_by_pair,
        heads=("pair",),
        whole=("differences.tsv",),
    ),
    Item(
        "best_layers",
        "The layer where each metric is highest",
        comparisons.best_layers,
        "In parentheses are the layers that cannot be told from the best one, by paired differences with Holm's "
        "correction.",
        whole=("best_layers.tsv", "layer_differences.tsv"),
    ),
    Item(
        "overlap",
        "Neighbours that two systems or layers share",
        controls.overlap,
        "The share of a query's neighbours that are in both lists; chance is close to 0. Systems are compared if the "
        "unit is the word, or if they have the very same tokens. Two seeds of one system show how much agreement to "
        "expect. Where states are equal, as in an embedding layer without positions, the earliest rows win the ties. "
        "With several seeds, a row is the mean over their pairs, and its brackets span all their intervals.",
        shown=controls.overlap_over_seeds,
        heads=("direction",),
        whole=("overlap.tsv",),
    ),
]
_CONTROLS = [
    Item(
        "progress",
        "Before and after training",
        trends.over_training,
        f"Each system with its controls. Update 0 shows what the architecture gives without any learning. {_CHANCE}",
    ),
    Item(
        "seeds",
        "Another seed, or another text",
        seeds.spread,
        "How far a mean would move. “Another seed” is 1.96 standard deviations of the seeds' means, and “another text” "
        "is half the width of one seed's 95% interval. Where their ratio is above 1, the interval of a single model "
        "leaves out the larger noise. A standard deviation of a few seeds is itself rough.",
        fine=("± points: another seed", "± points: another text"),
    ),
    Item(
        "frequency",
        "Rare and common queries",
        trends.by_frequency,
        f"By the count of the query's type in the analysed text. A common type has more of its own to find. {_CHANCE}",
    ),
    Item(
        "breakdowns",
        "Tokens and types, whole words and pieces",
        controls.breakdowns,
        "The mean over tokens is ruled by common types; in the mean over types each counts once, and n counts types. "
        "Pieces inherit their word's lemma and subtree, so two pieces of one word match by construction. Content words "
        "are nouns, names, full verbs, adjectives and adverbs. “Related lemma” is WordNet coverage without the query's "
        "own word or lemma.",
    ),
    Item(
        "geometry",
        "The shape of each space",
        controls.geometry,
        "A high cosine between random pairs means that the states lie in a narrow cone. If one or five dimensions have "
        "a large share of it, they may decide the neighbours: repeat the analysis on standardised states. Hubness is "
        "the skewness of the number of lists that a token is in; it is high when a few tokens are near everything.",
        fine=("random cosine", "hubness, all", "hubness, other"),
        whole=("geometry.tsv",),
    ),
    Item("hubs", "Hubs: the tokens in the most lists", controls.hubs, "For the first seed. The hub is in brackets."),
    Item(
        "standardized",
        "With every dimension standardised",
        controls.standardized,
        "Each dimension has mean 0 and variance 1. A finding that changes here depended on a few large dimensions.",
    ),
]
_TRANSLATION = [
    Item(
        "table1",
        "Translation quality",
        tables.bleu,
        "sacrebleu's scores, as a check that the models translate. Scores compare only on the same test set, and "
        "under the same signature, which heads their rows.",
        heads=("direction", "signature"),
        paper=Paper("Table 1", "The paper does not say how it computed BLEU."),
        fine=("BLEU", "chrF", "BLEU in the paper"),
        whole=("bleu.tsv",),
    ),
    Item(
        "evidence",
        "Translation, contrastive accuracy and neighbours side by side",
        contrastive.beside_neighbors,
        "BLEU is the mean over the test sets. WordNet coverage and PARSEVAL are in the view `other`.",
        is_open=True,
        heads=("direction",),
    ),
    Item(
        "contrastive",
        "Contrastive accuracy by category",
        contrastive.categories,
        "How often the model scores the reference above a translation with a planted error; a tie is wrong. "
        "Word-sense suites count entries, in which the reference must beat every variant. Other suites count pairs, "
        "where guessing gives 50%. A model can do well without reading the source, if the error makes the target "
        "unlikely.",
        heads=("suite", "category"),
        whole=("contrastive.tsv",),
    ),
    Item(
        "contrastive_frequency",
        "Contrastive accuracy by frequency",
        contrastive.by_frequency,
        "The frequencies are those that the suite states, from its authors' training data.",
        heads=("suite", "category"),
    ),
    Item(
        "agreement",
        "Agreement by the distance between subject and verb",
        contrastive.by_distance,
        "A line that falls shows a model that loses track of the subject. "
        "Distances with under 20 pairs are not drawn, unless all are so.",
    ),
    Item(
        "trainings",
        "Each training",
        seeds.trainings,
        "A training that was stopped by max_updates may not have converged. The analysed checkpoint is that of the "
        "best update, and the validation loss is its own, in nats a piece.",
        fine=("validation loss",),
    ),
    Item(
        "training",
        "Training curves",
        curves.training,
        "Cross-entropy without label smoothing, with a line for each seed. The analysed checkpoint is the one with the "
        "lowest validation loss; if that loss is still falling at the end, the model has not converged.",
    ),
]
_CHAPTERS = {
    "Across languages": across.CHAPTER,
    "The paper's claims": _CLAIMS,
    "Your metrics": own_metrics.CHAPTER,
    "Your labels": _LABELS,
    "Words and meanings": _WORDS,
    "Syntax": _SYNTAX,
    "Along the sentence": _POSITIONS,
    "Systems and layers compared": _COMPARISONS,
    "What changed between two models": [],
    "Controls": _CONTROLS,
    "Translation": _TRANSLATION,
}
FIXED = [*OPENING, *(item for chapter in _CHAPTERS.values() for item in chapter), _CHECKS, _FILTERS]


def chapters(study: Study) -> dict[str, list[Item]]:
    own = {"What changed between two models": changes.chapter(study)}
    return _CHAPTERS | own | ({} if study.is_like_the_paper else {"The paper's claims": []})


def files_only(study: Study) -> list[Item]:
    """Return what is only linked to. A recurrent model alone has some claims to test, though the page shows none."""
    if study.is_like_the_paper:
        return [_CHECKS, _FILTERS]
    return [*([*_CLAIMS, _CHECKS] if study.verdicts.claims["direction"].count() else []), _FILTERS]
