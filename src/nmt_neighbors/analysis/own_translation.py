"""The bundles of a translation that a user brings, and whether they can be compared with those of the text."""

import re
from dataclasses import dataclass
from pathlib import Path

from nmt_neighbors.across import gold
from nmt_neighbors.analysis import layout, own_bundles
from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.analysis.steps import register, text
from nmt_neighbors.bundle.folder import map_array, read_tokens
from nmt_neighbors.bundle.meta import STATES, read_meta
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.identity import Run, languages_of, target_of
from nmt_neighbors.languages import short_code
from nmt_neighbors.models.decoder import NOTE as DECODER

_UNDETERMINED = "und"  # ISO 639's code


def _require_one_space(source: OwnBundle, target: OwnBundle) -> None:
    names, metas = f"{source.folder} and {target.folder}", [read_meta(each.folder) for each in (source, target)]
    widths = [map_array(each.folder / STATES).shape[-1] for each in (source, target)]
    if widths[0] != widths[1]:
        raise InputError(f"{names} have {widths[0]} and {widths[1]} dimensions, so they are not of one model")
    if len({meta["model_checksum"] for meta in metas if isinstance(meta.get("model_checksum"), str)}) > 1:
        raise InputError(f"{names} are of different models, by their meta.json, so their states share no space")
    if len({DECODER in str(meta.get("notes")) for meta in metas}) > 1:
        raise InputError(f"{names} are of an encoder and a decoder, whose states share no space")
    for key in ("layer", "seed"):
        if len({getattr(source, key), getattr(target, key)} - {None}) > 1:
            raise InputError(f"{names} differ in their `{key}`: give the bundles of both sides in the same order")


def _by_layer(path: Path) -> list[OwnBundle]:
    return sorted(own_bundles.find([path]), key=lambda bundle: bundle.layer or 0)


def _language(sides: dict[OwnBundle, OwnBundle], source_language: str, given: str | None) -> str:
    """Return the translation's language: the one that is given, or else the other one that the bundles name."""
    stated = {str(read_meta(target.folder).get("language") or "") for target in sides.values()} - {""}
    named = {language for target in sides.values() for language in languages_of(target.direction or "")}
    named = named - {""} or {target_of(source.direction or "") or _UNDETERMINED for source in sides}
    language = given or min(stated or named - {source_language} or named)
    if not re.fullmatch("[a-z]{2,3}", language) or short_code(language) == short_code(source_language):
        raise InputError(f"the translation's language must be another code than '{source_language}', not '{language}'")
    if others := {own for own in stated if short_code(own) != short_code(language)}:
        raise InputError(f"a bundle of the translation says that it is in '{min(others)}', not in '{language}'")
    return language


@dataclass(frozen=True)
class Translation:
    sides: dict[OwnBundle, OwnBundle]  # the translation's bundle for each of the text's
    language: str
    lexicon: str | None
    alignments: Path | None
    first_index: int

    @classmethod
    def of(
        cls,
        sources: list[Path],
        targets: list[Path],
        source_language: str,
        language: str | None,
        lexicon: str | None,
        alignments: Path | None,
        first_index: int,
    ) -> "Translation":
        if len(sources) != len(targets):
            raise InputError(f"--across needs a bundle for each of the text's: {len(sources)}, not {len(targets)}")
        sides: dict[OwnBundle, OwnBundle] = {}
        for source, target in zip(sources, targets, strict=True):
            ours, theirs = _by_layer(source), _by_layer(target)
            if len(ours) != len(theirs):
                raise InputError(f"{source} has {len(ours)} layers and {target} has {len(theirs)}: give both the same")
            sides.update(zip(ours, theirs, strict=True))
        for pair in sides.items():
            _require_one_space(*pair)
        return cls(sides, _language(sides, source_language, language), lexicon, alignments, first_index)

    def register(self, models: dict[Run, list[OwnBundle]], folder: Path, final: Path) -> None:
        """Take the translation's bundles and the gold links into the analysis in `folder`, which moves to `final`."""
        highest = [layers[-1] for layers in models.values()]
        targets = {str(self.sides[source].folder): read_tokens(self.sides[source].folder) for source in highest}
        sources = {str(source.folder): read_tokens(source.folder) for source in highest}
        (source_name, source), (target_name, target) = (
            max(side.items(), key=lambda named: named[1].line_count) for side in (sources, targets)
        )
        if source.line_count != target.line_count:
            raise InputError(
                f"{source_name} has {source.line_count} sentences but {target_name} has {target.line_count}: the two "
                "sides must be aligned line by line. A bundle that leaves out its last sentences needs words.txt"
            )
        sentences = folder / layout.gathered_text(self.language)
        text.gather(targets, sentences)
        for run, layers in models.items():
            own = [self.sides[layer] for layer in layers]
            register.register(own, sentences, folder / layout.targets(run), final / layout.targets(run))
        if self.alignments:
            words = [side.words or side.sentences() for side in (source, target)]
            links = gold.read(self.alignments, self.first_index, words[0], words[1])
            formats.write_table(folder / layout.gold_links(next(iter(models)).direction), links)
