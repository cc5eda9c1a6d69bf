"""What explorer.html holds of one analysed text."""

from collections import Counter
from typing import Any

import numpy as np

from nmt_neighbors.analysis.across import across_of
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.explore import choice, shown
from nmt_neighbors.explore.packing import System

BYTES_IN_A_PAIR = 4  # in the page, roughly
_MOST_SEARCHED_NOW = 1500  # words without a query that get lists, because the start page leads to them


class Text:
    """As much as the page could hold. `data` cuts it to a size."""

    def __init__(self, analysis: Analysis, runs: list[StoredRun], most_pairs: int) -> None:
        words = choice.searched_words(runs)
        self._start, self._searched = choice.start_words(words["key"]), words["word"].value_counts().to_dict()
        self._about = [shown.system(stored, analysis) for stored in runs]
        places, led_to = choice.in_order_of_need(runs, words, self._start, choice.reported_words(analysis))
        without_a_query = led_to[~np.isin(led_to, words.index)]
        places = places[~np.isin(places, without_a_query[_MOST_SEARCHED_NOW:])]
        lists_each = sum(len(about["layers"]) * len(about["views"]) for about in self._about)
        self._places = places[: max(1, most_pairs // (lists_each * runs[0].settings.k))]
        whole = led_to[:_MOST_SEARCHED_NOW].tolist() + without_a_query.tolist()

        self._words: dict[int, list[str]] = {}
        self._trees: dict[int, str | None] = {}
        self._systems = []
        for stored in (stored.unread() for stored in runs):
            self._systems.append(System(stored, across_of(analysis, stored.run), self._places, np.array(whole)))
            self._words |= stored.text.sentences()
            self._trees |= {line: tree for line, tree in enumerate(stored.annotated.trees or []) if tree}

    def data(self, share: float) -> dict[str, Any]:
        """Return the page's data for that share of the places."""
        count = max(1, int(share * len(self._places)))
        systems, lines_of_systems = zip(*(system.data(count) for system in self._systems), strict=True)
        lines = np.unique(np.concatenate(lines_of_systems)).tolist()
        counts = Counter(word for words in self._words.values() for word in words)
        return {
            "start": self._start,
            "places": self._places[:count].tolist(),
            "sentences": {line: self._words[line] for line in lines},
            "trees": {line: shown.without_words(self._trees.get(line)) for line in lines},
            "words": [[word, times, self._searched.get(word, 0)] for word, times in counts.most_common()],
            "systems": [about | data for about, data in zip(self._about, systems, strict=True)],
        }
