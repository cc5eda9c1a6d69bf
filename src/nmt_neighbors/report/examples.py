"""Figures 1 and 2: single occurrences and their neighbours."""

import itertools
from functools import partial
from typing import Any

from nmt_neighbors.annotate import trees
from nmt_neighbors.report.drawing import Panel, Sheet, short, style
from nmt_neighbors.report.study import Study

_LINE_LENGTH = 31  # characters that fit beside a scatter plot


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
        if before and len(shown) + len(before[-1]) < _LINE_LENGTH:
            shown = f"{before.pop()} {shown}"
        if after and len(shown) + len(after[0]) < _LINE_LENGTH:
            shown = f"{shown} {after.pop(0)}"
    return shown


def _scatter(groups: list[list[dict[str, Any]]], axes: Any) -> None:
    """Draw the states. Points carry only their rank, since near neighbours would hide each other's words."""
    axes.axis("off")
    plane, line = axes.inset_axes((0, 0.02, 0.23, 0.96), xticks=[], yticks=[]), itertools.count()
    for number, (group, marker, sign) in enumerate(zip(groups, "^s", "△□", strict=True)):
        colour, _ = style(number)
        for rank, item in enumerate(group):
            size, face = (60, "none") if rank == 0 else (12, colour)
            plane.scatter(*item["point"], marker=marker, s=size, facecolors=face, edgecolors=colour)
            if rank:
                offset = ((3, 2), (-7, 2), (3, -8), (-7, -8), (-2, 5))[rank % 5]
                plane.annotate(str(rank), item["point"], xytext=offset, textcoords="offset points", color=colour)
            label = f"{rank}. {item['cosine']:.2f}" if rank else sign
            options = {"va": "top", "color": colour if not rank else "black", "clip_on": True}
            axes.text(0.25, 1 - next(line) / 12, f"{label} {_in_one_line(item)}", **options)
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


def _tree(item: dict[str, Any], axes: Any) -> None:
    root = trees.parse(item["tree"])
    assert root is not None
    top = root if item["tree"].startswith("(ROOT ") else root.children[0]
    count, places, deepest = len(trees.leaves(top)), itertools.count(), 0
    label = {"ha": "center", "va": "center", "bbox": {"fc": "white", "ec": "none", "pad": 0.5}}

    def draw(node: trees.Phrase | trees.Leaf, depth: int) -> float:
        nonlocal deepest
        deepest = max(deepest, depth)
        if isinstance(node, trees.Leaf):
            x: float = next(places)
            own = {"color": style(1)[0], "weight": "bold"} if x == item["leaf"] else {}
            axes.text(x, -depth, node.tag + " ★" * bool(own), rotation=0 if count < 6 else 90, **label | own)
            return x
        below = [draw(child, depth + 1) for child in node.children]
        x = (below[0] + below[-1]) / 2
        for child in below:
            axes.plot([x, child], [-depth, -depth - 1], color="grey", linewidth=0.8)
        axes.text(x, -depth, node.label, weight="bold", **label)
        return x

    draw(top, 0)
    axes.set(xlim=(-0.7, count - 0.3), ylim=(-deepest - 0.7, 0.4))
    axes.axis("off")


def subtrees(study: Study) -> Sheet | None:
    sheet = Sheet([], row_height=1.5, has_single_panels=False)
    for text, runs in study.examples_by_text.items():
        for system, items in ((system, run["subtrees"]) for system, run in runs.items() if run["subtrees"]):
            names = [
                f"neighbour {item['rank']}" if item["rank"] else f"{system}{study.in_text(text)}, query"
                for item in items
            ]
            titles = [f"{name}: {short(item['token'], 18)}" for name, item in zip(names, items, strict=True)]
            sheet.rows.append([Panel(title, partial(_tree, item)) for title, item in zip(titles, items, strict=True)])
    return sheet if sheet.rows else None
