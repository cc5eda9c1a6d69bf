"""A table as LaTeX that fits the text width of a paper, whatever the document's font size."""

import re

from nmt_neighbors.report.cells import LINE_LENGTH, Cell, Column, Table, spans

_CHARACTER = 4.8  # points; every cell is a box of its column's width, so no table is wider than LINE_LENGTH of these
_LATIN = "ĀāĂăĄąĆćČčĊċĎďĘęĚěĞğĠġİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž‘’‚“”„–—…€σ−▁"  # beyond Latin-1, for pdflatex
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
    if character < "\u0100" or character in _LATIN:
        return _COMMANDS.get(character, character)
    return rf"\ifdefined\Umathcode {character}\else U+{ord(character):04X}\fi{{}}"  # XeTeX and LuaTeX can set it


def _escape(plain: str, width: int) -> str:
    """A word that is longer than `width` may be broken anywhere."""
    words = [(r"\hskip0pt " if len(word) > width else "").join(map(_character, word)) for word in plain.split(" ")]
    return re.sub(r"([-,'])(?=\1)", r"\1{}", " ".join(words))  # no ligatures


def _box(cell: Cell, width: int, alignment: str, edge: str = "t") -> str:
    below = "".join(rf"\\[-1pt]\fontsize{{7}}{{8}}\selectfont {_escape(line, width)}" for line in cell.below)
    text = _escape(cell.text, width) + below
    return rf"\parbox[{edge}]{{{width * _CHARACTER:.1f}pt}}{{\{alignment}\strut {text}\strut}}"


def _row(cells: list[Cell], block: list[Column], edge: str = "t") -> str:
    alignments = ["raggedleft" if column.is_numeric else "raggedright" for column in block]
    boxes = zip(cells, block, alignments, strict=True)
    return " & ".join(_box(cell, column.width, alignment, edge) for cell, column, alignment in boxes) + r" \\"


def _across(text: str, columns: list[Column], alignment: str, edge: str = "t") -> str:
    width = min(sum(column.width + 1 for column in columns), LINE_LENGTH) - 1
    return rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{{_box(Cell(text, []), width, alignment, edge)}}}"


def _block(block: list[Column], headings: list[str]) -> str:
    lines = [rf"\begin{{tabular}}{{@{{}}{'l' * len(block)}@{{}}}}", r"\toprule"]
    groups, rules, first = [], "", 1
    for group, columns in spans(block):
        groups.append(_across(group, columns, "centering", "b"))
        rules += rf"\cmidrule(l){{{first}-{first + len(columns) - 1}}}" if group else ""
        first += len(columns)
    lines += [" & ".join(groups) + rf" \\ {rules}"] if groups else []
    lines += [_row([Cell(column.name, []) for column in block], block, "b"), r"\midrule"]
    for row, heading in enumerate(headings):
        if heading:
            lines.append(r"\addlinespace " * bool(row) + _across(heading, block, r"raggedright\itshape") + r" \\")
        lines.append(_row([column.cells[row] for column in block], block))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def of(table: Table) -> str:
    """Return one box, in which blocks of columns stand one above the other."""
    blocks = " \\\\ \\addlinespace\n".join(_block(block, table.headings) for block in table.blocks)
    return (
        "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
        rf"{{\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_CHARACTER / 2}pt}}%"
        f"\n\\begin{{tabular}}{{@{{}}l@{{}}}}\n{blocks}\n\\end{{tabular}}}}%\n"
    )
