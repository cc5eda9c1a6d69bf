"""Translating a test set and scoring it with sacrebleu."""

from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.languages import is_written_without_spaces, lower, short_code
from nmt_neighbors.models import guard
from nmt_neighbors.models.abilities import Encoder, Translator, Unfinished


def score(hypotheses: list[str], references: list[str], language: str, lowercase: bool) -> dict[str, Any]:
    """A model that writes only lower case is compared in lower case; the signature says so."""
    # Words would need MeCab for Japanese and Korean, and sacrebleu has no way to find those of Thai and the like.
    by_characters = is_written_without_spaces(language) or short_code(language) == "ko"
    tokenizer = "zh" if short_code(language) == "zh" else "char" if by_characters else "13a"
    if lowercase:  # sacrebleu's own way is wrong for Turkish
        hypotheses, references = ([lower(line, language) for line in side] for side in (hypotheses, references))
    bleu = BLEU(lowercase=lowercase, tokenize=tokenizer)
    return {
        "bleu": bleu.corpus_score(hypotheses, [references]).score,
        "chrf": CHRF(lowercase=lowercase).corpus_score(hypotheses, [references]).score,
        "signature": str(bleu.get_signature()),
    }


def translate_and_score(
    model: Encoder, source: Path, reference: Path, language: str, beam: int, target: Path, allow_bad_input: bool = False
) -> dict[str, Any]:
    """Translate a test set and score it. A model without a decoder gets an empty file and no scores.

    A line that is too long for the model gets an empty translation, and is counted.
    """
    if not isinstance(model, Translator):
        atomic.write_text(target, "")
        return {}
    lines = list(read_lines(source))
    notes = guard.check_lines(model.reader, lines, source.name, allow_bad_input)
    translations = model.translate(lines, beam, guard.batching_for(model, lines))
    hypotheses = [line or "" for line in translations]
    atomic.write_text(target, "".join(f"{line}\n" for line in hypotheses))
    scores = score(hypotheses, list(read_lines(reference)), language, model.lowercase)
    unfinished = sum(isinstance(line, Unfinished) for line in translations)
    return scores | {"too_long": translations.count(None), "unfinished": unfinished, "notes": notes}
