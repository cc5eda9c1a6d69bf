"""The key under which a word of the text meets a wordnet's entry, however each of them is spelled."""

import unicodedata

import regex

from nmt_neighbors.languages import lower, short_code

# Marks that dictionaries add and ordinary writing leaves out, as patterns on decomposed text
_VOWEL_POINTS = r"(?<=[\p{Hebrew}\p{Arabic}\p{Syriac}]\p{M}*)(?![\u0653-\u0655])\p{M}|\u0640"  # hamza and madda stay
_STRESS = r"(?<=[аеиоуыэюяіїєъ]\p{M}*)[\u0300\u0301]"
_TONES = r"(?<=[aeiourаеиоур]\p{M}*)[\u0300\u0301\u0304\u030f\u0311]"
_OPTIONAL = {
    **dict.fromkeys(("yi", "ks", "mk"), r"(?!)"),  # here such marks tell words apart
    **dict.fromkeys(("sl", "hr", "sr", "bs", "sh"), _TONES),
    **dict.fromkeys(("la", "grc", "ang"), r"[\u0304\u0306]"),
    **dict.fromkeys(("tl", "fil", "ceb"), r"(?<=[aeiou])[\u0300-\u0302]"),
    "lt": r"[\u0300\u0301\u0303]",
    "ru": rf"{_STRESS}|(?<=е)\u0308",
}
# Between the parts of a compound, in a treebank's lemma or a wordnet's entry: `koti#koira`, `kodu_koer`, `大+的`
_BOUNDARIES = {"et": "[#_=+]", "ko": "[#+]", "zh": "[#+]"}
_LOOKALIKES = str.maketrans("’ʼٱ", "''ا")
_LOOKALIKES_IN = {"ro": str.maketrans("şţ", "șț"), "fa": str.maketrans("يك", "یک")}


def key_of(word: str, language: str) -> str:
    """Return the word in lower case, without what is optional in the language's writing. `schön` keeps its dots."""
    key = lower(unicodedata.normalize("NFC", word).strip(), language)
    if key.isascii() and key.isalpha():
        return key
    language = short_code(language)
    key = regex.sub(rf"(?<=\w){_BOUNDARIES.get(language, '#')}(?=\w)", "", key).replace(" ", "_")
    key = unicodedata.normalize("NFD", key.translate(_LOOKALIKES | _LOOKALIKES_IN.get(language, {})))
    return unicodedata.normalize("NFC", regex.sub(_OPTIONAL.get(language, f"{_VOWEL_POINTS}|{_STRESS}"), "", key))
