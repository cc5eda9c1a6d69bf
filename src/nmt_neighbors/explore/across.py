"""One token's neighbours in the other language, and the links of its sentence pair."""

import functools

import numpy as np

from nmt_neighbors.across.sides import mean_state, stacked
from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.explore import reasons
from nmt_neighbors.explore.listing import ACROSS_VIEWS, Listing, Neighbor, Occurrence, Translation
from nmt_neighbors.search.single import Scanner


class OtherLanguage:
    """Look-ups on one run's target side. It keeps what it has read."""

    def __init__(self, both: StoredAcross) -> None:
        self._both = both
        self._reasons = functools.cache(lambda: reasons.AcrossLanguages(both))
        self._means = functools.cache(lambda layer: list(map(mean_state, both.states(layer))))
        self._scanner = functools.cache(self._scanner_of)

    def _scanner_of(self, layer: Layer, space: str) -> Scanner:
        _, target = self._both.states(layer)
        return Scanner(stacked([target], self._means(layer)[1:] if space == "centered" else None))

    def _masks(self, query: Occurrence, rows: np.ndarray) -> np.ndarray:
        sides = self._both.sides
        if query.row is not None:
            return self._reasons().of(np.full(len(rows), query.row), sides.first_target + rows)
        # A typed word has no translation, and has the concepts that it has in the text.
        holds = {"same spelling": sides.target.tokens["token"].iloc[rows].to_numpy() == query.token}
        if self._both.concepts and len(alike := sides.source.rows_of(query.words[query.index])):
            holds["same concept"] = self._both.concepts.are_shared(np.full(len(rows), alike[0]), rows)
        return reasons.mask_of(holds)

    def _translation(self, line: int | None, layer: Layer, space: str) -> Translation | None:
        both = self._both
        if line is None or line not in both.sides.paired_lines:
            return None
        (links,) = both.written_links(layer, space, [line]).values()
        return Translation(both.sides.target.words_in(line), links, both.written_gold([line]).get(line))

    def listing(self, query: Occurrence, vector: np.ndarray, layer: Layer, view: str) -> Listing:
        space, target = ACROSS_VIEWS[view], self._both.sides.target
        if space == "centered":
            vector = stacked([vector[None]], self._means(layer)[:1])[0]
        scanner, everyone = self._scanner(layer, space), np.ones(len(target.tokens), bool)
        near = scanner.best(vector, scanner.rough_cosines(vector), everyone, self._both.settings.k)
        rows = near["neighbor"].to_numpy()
        found = zip(rows.tolist(), near["cosine"].tolist(), self._masks(query, rows).tolist(), strict=True)
        neighbors = [Neighbor(Occurrence.at(target, row), cosine, mask) for row, cosine, mask in found]
        return Listing(self._both.run, layer, view, query, True, neighbors, self._translation(query.line, layer, space))
