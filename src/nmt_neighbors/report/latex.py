"""A table as LaTeX that fits the text width of a paper, whatever the document's font size."""

import re

from nmt_neighbors.report.cells import (
    FONT_SIZE,
    GAP,
    SMALL_SIZE,
    Cell,
    Column,
    Table,
    is_plain_latin,
    spans,
    width_of,
)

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
    if is_plain_latin(character):
        return _COMMANDS.get(character, character)
    return rf"\ifdefined\Umathcode {character}\else U+{ord(character):04X}\fi{{}}"  # XeTeX and LuaTeX can set it


def escape(plain: str, width: float = float("inf")) -> str:
    """A word that is wider than `width` may be broken anywhere."""
    words = [(r"\hskip0pt " if width_of(word) > width else "").join(map(_character, word)) for word in plain.split(" ")]
    return re.sub(r"([-,'])(?=\1)", r"\1{}", " ".join(words))  # no ligatures


def _wrapped(plain: str, width: float, alignment: str = "raggedright", edge: str = "t") -> str:
    if width_of(plain) <= width:
        return escape(plain)
    return rf"\parbox[{edge}]{{{width:.0f}pt}}{{\{alignment} {escape(plain, width)}\strut}}"


def _cell(cell: Cell, column: Column) -> str:
    small = rf"\fontsize{{{SMALL_SIZE}}}{{8}}\selectfont "
    first = (
        f"{escape(cell.text)} {{{small}{escape(cell.beside)}}}" if cell.beside else _wrapped(cell.text, column.width)
    )
    below = "".join(rf"\\[-1pt]{small}{escape(line)}" for line in cell.below)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{first}{below}\end{{tabular}}" if below else first


def _width(columns: list[Column]) -> float:
    return sum(column.width + GAP for column in columns) - GAP


def _header(block: list[Column]) -> list[str]:
    groups, rules, first = [], "", 1
    for group, columns in spans(block):
        groups.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{_wrapped(group, _width(columns), 'centering', 'b')}}}")
        rules += rf"\cmidrule(l){{{first}-{first + len(columns) - 1}}}" if group else ""
        first += len(columns)
    names = [_wrapped(each.name, each.width, "raggedleft" if each.is_numeric else "raggedright", "b") for each in block]
    return [*([" & ".join(groups) + rf" \\ {rules}"] if groups else []), " & ".join(names) + r" \\"]


def _block(block: list[Column], headings: list[str]) -> str:
    alignments = "".join("r" if column.is_numeric else "l" for column in block)
    lines = [rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", r"\toprule", *_header(block), r"\midrule"]
    for row, heading in enumerate(headings):
        if heading:
            title = rf"\itshape {_wrapped(heading, max(_width(block), 300))}"
            lines.append(r"\addlinespace " * bool(row) + rf"\multicolumn{{{len(block)}}}{{@{{}}l@{{}}}}{{{title}}} \\")
        lines.append(" & ".join(_cell(column.cells[row], column) for column in block) + r" \\")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def of(table: Table) -> str:
    """One box, in which blocks of columns stand one above the other."""
    blocks = " \\\\ \\addlinespace\n".join(_block(block, table.headings) for block in table.blocks)
    return (
        "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
        rf"{{\fontsize{{{FONT_SIZE}}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2}pt}}%"
        f"\n\\begin{{tabular}}{{@{{}}l@{{}}}}\n{blocks}\n\\end{{tabular}}}}%\n"
    )
