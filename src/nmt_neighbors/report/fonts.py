"""The fonts in which a figure can show the words of any script."""

from matplotlib import font_manager

_OWN = "DejaVu Sans"  # which comes with matplotlib, and has Latin, Greek, Cyrillic, Arabic and Hebrew


def _lacking(characters: set[str], file: str) -> set[str]:
    known = font_manager.get_font(file).get_charmap()
    return {character for character in characters if ord(character) not in known}


def for_text(text: str) -> tuple[list[str], set[str]]:
    """Return installed fonts that together have the text's characters, and the characters that none has."""
    families, lacking = [_OWN], _lacking(set("".join(text.split())), font_manager.findfont(_OWN))
    regular = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, 500, "normal")
    )
    for font in sorted(regular, key=lambda font: ("Sans" not in font.name, font.name)):
        if lacking and "Last Resort" not in font.name and (still := _lacking(lacking, font.fname)) != lacking:
            families, lacking = [*families, font.name], still
    return families, lacking
