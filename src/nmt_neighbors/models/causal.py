"""Running a causal language model: a shared start is computed once, and logits are made a few at a time."""

import contextlib
import copy
import os
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from nmt_neighbors.errors import InputError
from nmt_neighbors.models.abilities import FLOAT32_ROUNDING
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.huggingface_model import BFLOAT16_ROUNDING, layers_of
from nmt_neighbors.models.reading import Ids

_LOGITS_AT_ONCE = 256  # positions
_BATCH_PIECES = 6000  # with those whose keys and values are held


def _shared(rows: Sequence[Ids]) -> int:
    """Return the length of the rows' common start, of which each keeps at least one piece to be read."""
    return min(len(os.path.commonprefix(list(rows))), min(map(len, rows)) - 1)


class Causal:
    """Rows are padded on the right, where no piece sees it. `start` is what most rows begin with."""

    @torch.no_grad()
    def __init__(self, model: Any, start: Ids, probe: Ids) -> None:
        self.model, self._head = model, model.get_output_embeddings()
        self.rounding = BFLOAT16_ROUNDING if model.dtype == torch.bfloat16 else FLOAT32_ROUNDING
        # Each saving is used only if it gives what the plain call gives.
        rows = [probe, (*probe[:-1], probe[0])]
        plain = model(input_ids=self.tensor(rows), output_hidden_states=True, use_cache=False)
        self.depth, self._probe = len(plain.hidden_states) - 1, probe
        self.cache_name = "cache" if hasattr(plain, "cache") else "past_key_values"  # by transformers' release
        if not self._are_alike(*plain.logits[:, :-1]):
            raise InputError("a `prompt` needs a causal language model, and this one sees later words")
        if not self._are_alike(self._logits(self._forward(rows)[0][0]), plain.logits[0]):
            raise InputError("the model's logits do not come from its output layer alone, so it cannot be scored")
        self._selects_layers = self._can_select(plain.hidden_states)
        self._resumes = self._can_resume(plain.logits)
        self._start = start if self._resumes else ()
        self._start_cache = self._forward([start], keeps=True)[1][self.cache_name] if self._start else None

    def _are_alike(self, one: Tensor, other: Tensor) -> bool:
        return one.shape == other.shape and bool((one - other).norm() <= 10 * self.rounding * one.norm())

    def _can_select(self, hidden_states: tuple[Tensor, ...]) -> bool:
        with contextlib.suppress(TypeError, ValueError, RuntimeError, AttributeError, IndexError):
            selected = self._forward([self._probe], output_hidden_states=[1])[1].hidden_states
            return len(selected) == len(hidden_states) and self._are_alike(selected[1][0], hidden_states[1][0])
        return False

    def _can_resume(self, logits: Tensor) -> bool:
        with contextlib.suppress(TypeError, ValueError, RuntimeError, AttributeError, LookupError):
            cache = self._forward([self._probe[:2]], keeps=True)[1][self.cache_name]
            tops, _ = self._forward([self._probe[2:]] * 2, self._rows_of(cache, [0, 0]))
            return self._are_alike(self._logits(tops[1]), logits[0, 2:])
        return False

    def tensor(self, rows: Sequence[Ids]) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + row[-1:] * (width - len(row)) for row in rows]).to(self.model.device)

    @contextlib.contextmanager
    def _giving_the_output_layer(self, replace: Any) -> Iterator[None]:
        with self._head.register_forward_pre_hook(lambda _, given: (replace(given[0]),)):
            yield

    def _forward(
        self, rows: Sequence[Ids], cache: Any = None, keeps: bool = False, **options: Any
    ) -> tuple[Tensor, Any]:
        """Return what the output layer would be given, [rows, time, dimensions], and the rest of the output."""
        tops: list[Tensor] = []

        def withhold(top: Tensor) -> Tensor:
            tops.append(top)
            return top[:, -1:]

        given = {} if cache is None else {self.cache_name: cache}
        with self._giving_the_output_layer(withhold):
            out = self.model(input_ids=self.tensor(rows), use_cache=keeps or bool(given), **given, **options)
        return tops[0], out

    def _logits(self, tops: Tensor) -> Tensor:
        """Return the logits of these vectors. They pass through the model's own call, which may scale or cap them."""
        with self._giving_the_output_layer(lambda _: tops[None]):
            return self.model(input_ids=self.tensor([self._probe[:1]]), use_cache=False).logits[0]

    def _rows_of(self, cache: Any, rows: list[int]) -> Any:
        """Return a copy of a cache's rows, since the model adds to the one that it is given."""
        if cache is not None:
            cache = copy.deepcopy(cache)
            cache.reorder_cache(torch.tensor(rows).to(self.model.device))
        return cache

    def resume(self, rows: Sequence[Ids], most: int) -> tuple[int, Any]:
        """Return how many pieces of each row, at most `most`, need not be read again, and their keys and values."""
        known = len(self._start)
        if known <= most and all(row[:known] == self._start for row in rows):
            return known, self._rows_of(self._start_cache, [0] * len(rows))
        return 0, None

    @torch.no_grad()
    def states(self, rows: list[Ids], layers: list[int], first: int) -> tuple[dict[int, Tensor], int]:
        """Return each layer's states [rows, time, dimensions] from some place up to `first` on, and that place."""
        known, cache = self.resume(rows, first)
        rest = [row[known:] for row in rows]
        _, out = self._forward(rest, cache, output_hidden_states=layers if self._selects_layers else True)
        states = [out.hidden_states[layer] for layer in layers]
        return dict(zip(layers, layers_of(states, states[-1], self.tensor(rest)), strict=True)), known

    def _losses(self, tops: Tensor, rows: Sequence[Ids], known: int, given: list[int]) -> Tensor:
        """Return each row's loss on what follows its `given` pieces. `tops` are for its pieces from `known` on."""
        wanted = [
            (number, place - known - 1, row[place])
            for number, row in enumerate(rows)
            for place in range(max(given[number], known + 1), min(len(row), known + 1 + tops.shape[1]))
        ]
        totals = torch.zeros(len(rows), dtype=torch.float64)
        for numbers, places, labels in (
            (part.T for part in torch.tensor(wanted).split(_LOGITS_AT_ONCE)) if wanted else ()
        ):
            logits = self._logits(tops[numbers.to(tops.device), places.to(tops.device)]).float()
            each = torch.nn.functional.cross_entropy(logits, labels.to(logits.device), reduction="none")
            totals.index_add_(0, numbers, each.cpu().double())
        return totals

    def _of_groups(self, groups: list[list[Ids]], given: list[int]) -> Iterator[tuple[int, Ids, float]]:
        """Read as much as every group's rows share once for each group, and then the rest of each row."""
        firsts = [group[0] for group in groups]
        fork = min(map(_shared, groups)) - 1 if self._resumes else 0  # its last piece predicts one that is shared too
        known, cache = self.resume(firsts, min(fork, min(given) - 1))
        shared_losses = torch.zeros(len(groups), dtype=torch.float64)
        if fork > known:
            tops, out = self._forward([row[known:fork] for row in firsts], cache, keeps=True)
            shared_losses, known, cache = self._losses(tops, firsts, known, given), fork, out[self.cache_name]
        lines = [(number, row) for number, group in enumerate(groups) for row in group]
        for batch in batches([len(row) for _, row in lines], _BATCH_PIECES):
            owners, rows = zip(*(lines[index] for index in batch), strict=True)
            tops, _ = self._forward([row[known:-1] for row in rows], self._rows_of(cache, list(owners)))
            losses = shared_losses[list(owners)] + self._losses(tops, rows, known, [given[owner] for owner in owners])
            yield from zip(owners, rows, losses.tolist(), strict=True)

    @torch.no_grad()
    def losses(self, targets: dict[Ids, list[Ids]]) -> Iterator[tuple[Ids, Ids, float]]:
        """Yield each context and target with the target's negative log probability. A context has several targets."""
        contexts = list(targets)
        groups = [[context + target for target in targets[context]] for context in contexts]
        # Groups that share about as much go together, so that no row needs padding between its two parts.
        for batch in batches([_shared(group) + 1 for group in groups], _BATCH_PIECES // 2):
            own = [contexts[index] for index in batch]
            for number, row, loss in self._of_groups([groups[index] for index in batch], list(map(len, own))):
                yield own[number], row[len(own[number]) :], loss
