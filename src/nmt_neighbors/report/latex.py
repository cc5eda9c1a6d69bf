"""A table as LaTeX that fits a page of the ACL's style, whatever the document's font size."""

import re
from collections.abc import Iterator

from nmt_neighbors.report.cells import GAP, LINE_LENGTH, Cell, Column, Table, is_latin, length_of, spans

_CHARACTER = 4.8  # points; every cell is a box of its column's width, so no table is wider than LINE_LENGTH of these
_LINE, _SMALL_LINE, _RULES = 10, 8, 20  # points
_TALLEST = 620  # points. The page has 702, and a caption needs the rest
_LONGEST_CELL = 400  # characters
_COMMANDS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after a row's \\ these two would be its options
    "*": "{*}",
    "σ": r"$\sigma$",
    "²": "$^2$",
    "−": "$-$",
    "▁": r"\_",
}


def _character(character: str) -> str:
    if is_latin(character):
        return _COMMANDS.get(character, character)
    return rf"\ifdefined\Umathcode {character}\else U+{ord(character):04X}\fi{{}}"  # XeTeX and LuaTeX can set it


def _lines(text: str, width: float) -> list[str]:
    """Break the text here and not in LaTeX, so that the table's height is known. A long word is broken anywhere."""
    lines = [""]
    for word in text.split():
        if lines[-1] and length_of(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] += " " * bool(lines[-1])
        for character in word:
            if lines[-1] and length_of(lines[-1] + character) > width:
                lines.append("")
            lines[-1] += character
    most = int(_LONGEST_CELL // max(width, 14))
    return lines if len(lines) <= most else [*lines[: most - 1], "…"]


def _escape(plain: str) -> str:
    return re.sub(r"([-,'])(?=\1)", r"\1{}", "".join(map(_character, plain)))  # no ligatures


def _box(cell: Cell, width: float, alignment: str, edge: str) -> tuple[str, int]:
    """Return the cell and its height."""
    lines = _lines(cell.text, width)
    below = "".join(rf"\\\fontsize{{7}}{{{_SMALL_LINE}}}\selectfont\mbox{{{_escape(line)}}}" for line in cell.below)
    text = r"\\".join(rf"\mbox{{\strut {_escape(line)}}}" for line in lines) + below
    box = rf"\parbox[{edge}]{{{width * _CHARACTER:.1f}pt}}{{\{alignment}{text}\strut}}"
    return box, _LINE * (len(lines) + len(cell.below))


def _row(cells: list[Cell], block: list[Column], edge: str = "t") -> tuple[str, int]:
    alignments = ("raggedleft" if column.is_numeric else "raggedright" for column in block)
    boxes = [_box(cell, column.width, own, edge) for cell, column, own in zip(cells, block, alignments, strict=True)]
    return " & ".join(box for box, _ in boxes) + r" \\", max(height for _, height in boxes)


def _across(text: str, columns: list[Column], alignment: str, edge: str = "t") -> tuple[str, int]:
    width = min(sum(column.width + GAP for column in columns), LINE_LENGTH) - GAP
    box, height = _box(Cell(text, []), width, alignment, edge)
    return rf"\multicolumn{{{len(columns)}}}{{l}}{{{box}}}", height


def _header(block: list[Column]) -> tuple[str, int]:
    groups, rules, first = [], "", 1
    for group, columns in spans(block):
        groups.append(_across(group, columns, "centering", "b"))
        rules += rf"\cmidrule(lr){{{first}-{first + len(columns) - 1}}}" if group else ""
        first += len(columns)
    names, height = _row([Cell(column.name, []) for column in block], block, "b")
    lines = [rf"\begin{{tabular}}{{{'l' * len(block)}}}", r"\toprule"]
    lines += [" & ".join(box for box, _ in groups) + rf" \\ {rules}"] if groups else []
    return "\n".join([*lines, names, r"\midrule"]), _RULES + height + max((own + 6 for _, own in groups), default=0)


def _stretches(block: list[Column], headings: list[str]) -> Iterator[tuple[str, int]]:
    """Yield the block as tables that each fit a page, with their heights. Each repeats the header and its heading."""
    (header, header_height), end = _header(block), "\\bottomrule\n\\end{tabular}"
    lines, height, heading = [header], header_height, ""
    for number, own_heading in enumerate(headings):
        heading = own_heading or heading
        title, title_height = _across(heading, block, r"raggedright\itshape")
        row, row_height = _row([column.cells[number] for column in block], block)
        if len(lines) > 1 and height + row_height + (title_height + 4) * bool(own_heading) > _TALLEST:
            yield "\n".join([*lines, end]), height
            lines, height = [header], header_height
        if heading and (own_heading or len(lines) == 1):
            lines.append(r"\addlinespace " * (len(lines) > 1) + title + r" \\")
            height += title_height + 4
        lines.append(row)
        height += row_height
    yield "\n".join([*lines, end]), height


def of(table: Table) -> list[str]:
    """Return a box for each page. In it, blocks of columns stand one above the other."""
    pages: list[list[str]] = []
    free = 0
    for stretch, height in (each for block in table.blocks for each in _stretches(block, table.headings)):
        if height > free:
            pages.append([])
            free = _TALLEST
        pages[-1].append(stretch)
        free -= height + 6
    start = "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
    start += rf"{{\fontsize{{8}}{{{_LINE}}}\selectfont\setlength{{\tabcolsep}}{{{GAP * _CHARACTER / 2}pt}}%"
    start += "\n\\begin{tabular}{@{}l@{}}\n"
    return [start + " \\\\ \\addlinespace\n".join(blocks) + "\n\\end{tabular}}%\n" for blocks in pages]
