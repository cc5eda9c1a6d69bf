"""Figures 1 and 2: single occurrences and their neighbours."""

import itertools
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.patches import ConnectionPatch
from rich.cells import cell_len

from nmt_neighbors.annotate import trees
from nmt_neighbors.report.drawing import Panel, Sheet, short, style
from nmt_neighbors.report.study import Study

_LINE_LENGTH = 29  # characters that fit beside a scatter plot
_TREE_WIDTH, _TREE_DEPTH = 19, 3  # in capitals and in phrases
_STAR = "★"


def in_context(item: dict[str, Any], radius: int) -> str:
    words, index = item["words"], item["index"]
    before, after = " ".join(words[max(0, index - radius) : index]), " ".join(words[index + 1 : index + 1 + radius])
    before = before if len(before) <= 12 * radius else "…" + before[1 - 12 * radius :]
    whole = item["token"].lstrip("▁Ġ").lower() == words[index].lower()
    own = short(words[index], 24) + ("" if whole else f", piece {short(item['token'], 16)}")
    return f"{before} [{own}] {short(after, 12 * radius)}".strip()


def _in_one_line(item: dict[str, Any]) -> str:
    """The word with as much of its context as fits."""
    words, index = item["words"], item["index"]
    shown, before, after = f"[{short(words[index], _LINE_LENGTH - 2)}]", words[:index], words[index + 1 :]
    for _ in words:
        if before and cell_len(shown + before[-1]) < _LINE_LENGTH:
            shown = f"{before.pop()} {shown}"
        if after and cell_len(shown + after[0]) < _LINE_LENGTH:
            shown = f"{shown} {after.pop(0)}"
    return shown


def _scatter(groups: list[list[dict[str, Any]]], axes: Any) -> None:
    """Draw the states. A line leads from each to its words, since labels of near points would hide each other."""
    axes.axis("off")
    plane, lines = axes.inset_axes((0, 0.02, 0.2, 0.96), xticks=[], yticks=[]), itertools.count()
    for number, (group, marker, sign) in enumerate(zip(groups, "^s", "△□", strict=True)):
        colour, _ = style(number)
        for rank, item in enumerate(group):
            (size, face), height = (12, colour) if rank else (60, "none"), 1 - (next(lines) + 0.5) / 12
            plane.scatter(*item["point"], marker=marker, s=size, facecolors=face, edgecolors=colour)
            label = f"{rank}. {item['cosine']:.2f}" if rank else sign
            axes.text(
                0.26,
                height,
                f"{label} {_in_one_line(item)}",
                va="center",
                color="black" if rank else colour,
                clip_on=True,
            )
            leader = ConnectionPatch(
                item["point"], (0.25, height), plane.transData, axes.transAxes, color=colour, alpha=0.5, linewidth=0.4
            )
            plane.add_artist(leader).set(clip_on=False, in_layout=False)
    plane.margins(0.25)
    plane.spines[:].set(visible=True, color="#bbbbbb")


def occurrences(study: Study) -> Sheet | None:
    """Each run offers several words. The first that all the runs of a text offer is shown."""
    sheet = Sheet([], row_height=1.9, has_single_panels=False)
    for text, runs in study.examples_by_text.items():
        offers = [{tuple(each["places"]): each for each in run["occurrences"]} for run in runs.values()]
        shared = next((places for places in offers[0] if all(places in others for others in offers)), None)
        for system, offered in zip(runs, offers, strict=True) if shared else ():
            views = offered[shared]["views"].items()  # type: ignore[index]
            row = [
                Panel(f"{system}, view {view}{study.in_text(text)}", partial(_scatter, groups))
                for view, groups in views
            ]
            sheet.rows.append(row)
    return sheet if sheet.rows else None


class _Node(NamedTuple):
    label: str
    children: list["_Node"]

    @property
    def width(self) -> int:
        return max(len(self.label) + 1, sum(child.width for child in self.children))


def _down_to(node: trees.Phrase | trees.Leaf, depth: int) -> _Node:
    if isinstance(node, trees.Leaf):
        return _Node(short(node.tag, 8), [])
    return _Node(
        short(node.label, 8) + "…" * (not depth), [_down_to(child, depth - 1) for child in node.children if depth]
    )


def _fitted(top: trees.Phrase, leaf: int) -> _Node:
    """Return as much of the phrase as fits: first its depths go, and then the children furthest from the word."""
    own = int(np.searchsorted(np.cumsum([len(trees.leaves(child)) for child in top.children]), leaf, "right"))
    for depth, radius in [*((depth, len(top.children)) for depth in range(_TREE_DEPTH, 0, -1)), (1, 2), (1, 1), (1, 0)]:
        label, children = _down_to(top, depth)
        children[own] = _Node(children[own].label + _STAR, [])
        first, end, gap = max(0, own - radius), own + radius + 1, [_Node("…", [])]
        fitted = _Node(label, gap * (first > 0) + children[first:end] + gap * (end < len(children)))
        if fitted.width <= _TREE_WIDTH:
            break
    return fitted


def _tree(item: dict[str, Any], axes: Any) -> None:
    def draw(node: _Node, left: float, depth: int) -> float:
        x, start = left + node.width / 2, left + (node.width - sum(child.width for child in node.children)) / 2
        for child in node.children:
            axes.plot([x, draw(child, start, depth + 1)], [-depth - 0.25, -depth - 0.7], color="grey", linewidth=0.8)
            start += child.width
        axes.text(
            x, -depth, node.label, ha="center", va="center", color=style(1)[0] if _STAR in node.label else "black"
        )
        return x

    root = trees.parse(item["tree"])
    assert root is not None
    top = root if item["tree"].startswith("(ROOT ") else root.children[0]
    assert isinstance(top, trees.Phrase)
    fitted = _fitted(top, item["leaf"])
    draw(fitted, -fitted.width / 2, 0)
    axes.set(xlim=(-_TREE_WIDTH / 2, _TREE_WIDTH / 2), ylim=(-_TREE_DEPTH - 0.4, 0.4))
    axes.axis("off")


def subtrees(study: Study) -> Sheet | None:
    sheet = Sheet([], row_height=1.25, has_single_panels=False)
    for text, runs in study.examples_by_text.items():
        for system, items in ((system, run["subtrees"]) for system, run in runs.items() if run["subtrees"]):
            names = [
                f"neighbour {item['rank']}" if item["rank"] else f"{system}{study.in_text(text)}, query"
                for item in items
            ]
            titles = [f"{name}: {short(item['token'], 18)}" for name, item in zip(names, items, strict=True)]
            sheet.rows.append([Panel(title, partial(_tree, item)) for title, item in zip(titles, items, strict=True)])
    return sheet if sheet.rows else None
