"""What the setting `across` applies to, and what it needs."""

from collections.abc import Iterator

from nmt_neighbors.config.settings import Config, OwnText
from nmt_neighbors.errors import suggestion
from nmt_neighbors.identity import source_of, target_of


def directions(config: Config) -> list[str]:
    """Return the directions that are analysed across their languages."""
    return list(filter(target_of, config.directions)) if config.across else []


def alignments(config: Config) -> dict[str, str]:
    """Return the files of gold links, by direction."""
    given = config.across.alignments if config.across else None
    return dict.fromkeys(directions(config), given) if isinstance(given, str) else given or {}


def why_left_out(name: str, config: Config) -> str | None:
    """Return why a system's states are not compared across languages, if they are not."""
    system, base = config.systems[name], config.lineage(name)[-1]
    if not all(each.across for each in config.lineage(name)):
        return "it has `across: false`"
    if system.decoder:
        return "a decoder's states are compared with no encoder's"
    if base.arch:
        return "a model that is trained here reads only its source language"
    if base.bundle:
        return "its bundles are of one side. Give both sides to `nmt-neighbors analyze --across`"
    if not any(map(target_of, config.inherited(name, "directions"))):
        return "none of its directions has a target language"
    return None


def notes(config: Config) -> Iterator[str]:
    for name in config.systems if config.across else ():
        if config.systems[name].decoder and config.is_prompted(name):
            continue  # its states are the target side of its own language model
        if reason := why_left_out(name, config):
            yield f"{name} is not analysed across languages: {reason}."
        elif (model := config.lineage(name)[-1].huggingface) and model.prefix:
            yield f"{name} reads both languages after the same prefix, which may be unlike its training."


def _has_its_own_words(source: str | OwnText, direction: str) -> bool:
    """A treebank is known here by its name. Were it none, the links would be tried on our own words."""
    if isinstance(source, str):
        return False
    files = [(source.files or {}).get(language or "", "") for language in (source_of(direction), target_of(direction))]
    return source.tokenized or all(".conllu" in name for name in files)


def problems(config: Config) -> Iterator[str]:
    if not config.across:
        return
    paired, heldout = directions(config), config.corpus.heldout
    if not paired:
        yield f"across: it needs a direction with two languages, such as en-de, not {', '.join(config.directions)}"
    for language in dict.fromkeys(str(target_of(direction)) for direction in paired):
        if not config.corpus.heldout_has(language):
            yield f"across: it needs the translation of corpus.heldout, which has no file or column for '{language}'"
    if isinstance(config.across.alignments, str) and len(paired) > 1:
        yield f"across.alignments: with several directions, say which a file is for, as in {{{paired[0]}: FILE}}"
        return
    for direction in alignments(config):
        if direction not in paired:
            yield f"across.alignments: {direction} is not among the directions; {suggestion(direction, paired)}"
        elif not (isinstance(heldout, list) and all(_has_its_own_words(source, direction) for source in heldout)):
            yield (
                "across.alignments: links count the words of a tokenised text, so give corpus.heldout as your own "
                "files with `tokenized: true`, or in CoNLL-U"
            )
