"""The report's items in order, each with the caption that says how to read it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from nmt_neighbors.report import curves, examples, tables
from nmt_neighbors.report.study import Study


class Item(NamedTuple):
    file: str
    title: str
    make: Callable[[Study], Any]
    caption: str
    absent: str = ""
    decimals: int = 1


_COVERAGE = (
    "Rows go by the query's part of speech. σ² is the variance over queries, times 100. "
    "The paper's figures, where it has the architecture and direction, are on the right; `all` is our reading of them."
)
_POSITION = (
    f"Solid lines are plain means over the queries at a position, drawn where there are {curves.ENOUGH_QUERIES} or "
    "more (everywhere, in a very small text): draw conclusions from these. Broken lines follow the paper's equations 6 "
    "to 8, which divide by all sentences that reach the position, so they also fall where fewer tokens are queries."
)
_NO_HALVES = "No system has a separate forward and backward half with coverage to show."

ITEMS = [
    Item(
        "table1",
        "Table 1. Translation quality",
        tables.bleu,
        "sacrebleu's scores, as a check that the models have learned; higher is better. Scores compare only on the "
        "same test set and with the same signature (see bleu.tsv). The paper does not say how it computed BLEU.",
        "No system translated a test set.",
        2,
    ),
    Item(
        "figure1",
        "Figure 1. Two occurrences of one word",
        examples.occurrences,
        "Each occurrence has its own state, and so its own neighbours. The empty triangle and square are two "
        "occurrences of one word; the filled ones are their five nearest neighbours, listed with cosine and context. "
        "The plane is the first two principal components of these few states. The word is the paper's "
        "“deregulation” if the text has it, or else the most frequent noun; the occurrences are its furthest two.",
        "No query occurs twice.",
    ),
    Item(
        "table2",
        "Table 2. Embedding coverage",
        lambda study: tables.coverage(study, "embedding"),
        "The share of a state's neighbours whose type is among the nearest types of its source embedding: higher means "
        "closer to the embedding. A type is not its own neighbour, so in `all` this cannot exceed 100 less the "
        f"same-token share, and a more lexical model can score lower. Compare systems in `other`. {_COVERAGE}",
        "There are no source embeddings.",
    ),
    Item(
        "table3",
        "Table 3. WordNet coverage",
        lambda study: tables.coverage(study, "wordnet"),
        "The share of neighbours that are a synonym, antonym, direct hypernym or direct hyponym of the query. A word "
        "is its own synonym, so `all` is mostly a word finding itself: the overview below splits that off. Function "
        "words such as “in” and “it” hit WordNet by accident, which inflates ALL. Chance differs between parts of "
        "speech (far higher for verbs than for nouns), so compare systems within a row's POS, not rows with each "
        f"other. {_COVERAGE}",
        "There is no wordnet for the analysed languages.",
    ),
    Item(
        "overview",
        "Overview: what explains the coverage, layer by layer",
        tables.overview,
        "Not in the paper. All queries, for every analysed layer; layer 0 is the embeddings. “Same token” is the share "
        "of neighbours of the query's own type. WordNet coverage is split into neighbours that share the query's word "
        "or lemma and other related words. “In lexicon” is the share of queries that the wordnet knows, the most it "
        "can cover.",
    ),
    Item(
        "figure2",
        "Figure 2. A query's subtree beside its neighbours'",
        examples.subtrees,
        "A word's subtree is the phrase directly above it; ★ marks the word. PARSEVAL ignores the words and compares "
        "labels and spans, counted from each subtree's first leaf. Shown are the first, second and last neighbour in "
        "view `all`, for a query that was chosen for small trees, not for similar ones.",
        "There are no trees.",
    ),
    Item(
        "table4",
        "Table 4. Syntactic similarity",
        tables.parseval,
        "PARSEVAL between the subtrees of a query and its neighbours. Higher is more alike, except for crossing "
        "brackets; matched and crossing are counts for each pair. Precision and recall largely measure whether the "
        "subtrees have the same length, so read them beside that column. “Same phrase” counts neighbours in the "
        "query's own phrase, which match by construction. Crossings grow with subtree size, and punctuation, whose "
        "subtree is often the sentence, gives many of them.",
        "There are no trees.",
        2,
    ),
    Item(
        "figure3",
        "Figure 3. Coverage by position: recurrent systems",
        lambda study: curves.coverage(study, recurrent=True),
        f"The paper finds that coverage rises to about position 5 and then falls. {_POSITION}",
        _NO_HALVES,
    ),
    Item(
        "figure4",
        "Figure 4. Coverage by position: Transformers and other systems",
        lambda study: curves.coverage(study, recurrent=False),
        f"The paper finds no fall along the sentence for its Transformer. {_POSITION}",
        "No such system has coverage to show.",
    ),
    Item(
        "figure5",
        "Figure 5. Concentration of neighbours by position",
        curves.concentration,
        "Lower means that the neighbours lie closer. The paper finds the recurrent model tighter at both borders of "
        "the sentence, and the Transformer flat; every second panel lines sentences up at their ends. Models differ in "
        f"their typical cosine, so compare shapes between systems, not heights. {_POSITION}",
    ),
    Item(
        "table5",
        "Table 5. The forward and the backward half",
        tables.halves,
        "Coverage when each half of the recurrent state is searched on its own. The paper finds the backward half more "
        "lexical. It does not name the direction of its table; we show it beside English-German, which its figures "
        "fit.",
        _NO_HALVES,
    ),
    Item(
        "figure6",
        "Figure 6. Coverage by position for each half",
        curves.halves,
        "The paper finds that the forward half loses coverage along the sentence and the backward keeps it. "
        f"{_POSITION}",
        _NO_HALVES,
    ),
    Item(
        "training",
        "Training curves",
        curves.training,
        "Cross-entropy without label smoothing. The analysed checkpoint is the one with the lowest validation loss; if "
        "that loss is still falling at the end, the model has not converged.",
        "No model was trained here.",
    ),
]
