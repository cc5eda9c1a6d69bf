"""Where an analysis keeps its files. Every path is relative to its folder; docs/outputs.md describes them."""

from dataclasses import dataclass, field, replace

from nmt_neighbors.identity import Run

INDEX = "runs.json"
OVERLAP = "measured/overlap.parquet"
CHANGES = "measured/changes.parquet"
ACROSS_TABLES = ["across.tsv", "across_differences.tsv", "across_best_layers.tsv"]
METRIC_TABLES = [
    f"{name}.tsv"
    for name in (
        "metrics",
        "summary",
        "differences",
        "layer_differences",
        "best_layers",
        "geometry",
        "overlap",
        "changes",
    )
]
TABLES = [*METRIC_TABLES, *ACROSS_TABLES, "contrastive.tsv", "bleu.tsv"]
Layer = int | None  # None for a bundle that does not say


def layer_folder(layer: Layer) -> str:
    return f"layer-{'unknown' if layer is None else layer}"


def gathered_text(language: str) -> str:
    return f"text/{language}.parquet"


def annotations(language: str, shards: int) -> list[str]:
    return [f"annotations/{language}/shard-{shard}.parquet" for shard in range(shards)]


def gold(language: str) -> str:
    return f"annotations/{language}/gold.parquet"


def relations(language: str) -> str:
    return f"relations/{language}.parquet"


def concepts(language: str) -> str:
    return f"concepts/{language}.parquet"


def gold_links(direction: str) -> str:
    return f"annotations/links/{direction}.parquet"


def bundles(run: Run) -> str:
    return f"bundles/{run.path}"


def words(run: Run) -> str:
    return f"words/{run.path}"


def measured(run: Run) -> str:
    return f"measured/{run.path}.parquet"


def targets(run: Run) -> str:
    return f"targets/{run.path}"


def alignments(run: Run) -> str:
    return f"alignments/{run.path}"


def links_file(layer: Layer, space: str) -> str:
    """Return the path within a run's folder of alignments."""
    return f"{layer_folder(layer)}.txt" if space == "raw" else f"{space}/{layer_folder(layer)}.txt"


def measured_across(run: Run) -> str:
    return f"across/{run.path}/measured.parquet"


@dataclass(frozen=True)
class RunFiles:
    """The files from which one run is measured."""

    run: Run
    bundles: str  # those that are searched, of tokens or of words
    neighbors: dict[str, list[str]]  # by space: a folder for each shard, with a folder for each layer in it
    annotations: list[str]  # a table for each shard; none without a parser
    relations: list[str]  # one table; none without a wordnet
    gold: list[str] = field(default_factory=list)  # one table; none unless the text brings its own annotations

    @classmethod
    def of(
        cls,
        run: Run,
        in_words: bool,
        standardize: bool,
        search_shards: int,
        parse_shards: int = 0,
        has_wordnet: bool = False,
        has_gold: bool = False,
    ) -> "RunFiles":
        neighbors = {
            space: [f"neighbors/{run.path}/{space}/shard-{shard}" for shard in range(search_shards)]
            for space in (["raw", "standardized"] if standardize else ["raw"])
        }
        wordnet = [relations(run.language)] if has_wordnet else []
        searched, parsed = words(run) if in_words else bundles(run), annotations(run.language, parse_shards)
        return cls(run, searched, neighbors, parsed, wordnet, [gold(run.language)] if has_gold else [])

    @property
    def shards(self) -> list[str]:
        return [shard for shards in self.neighbors.values() for shard in shards]

    @property
    def paths(self) -> list[str]:
        return [self.bundles, *self.shards, *self.annotations, *self.relations, *self.gold]


@dataclass(frozen=True)
class AcrossFiles:
    """The files from which one run is measured across languages. The search and the aligner need only the sides."""

    source: RunFiles
    target: RunFiles  # its bundles are always of tokens
    shards: list[str] = field(default_factory=list)  # a folder for each, with a folder for each layer in it
    links: list[str] = field(default_factory=list)  # the folder of alignments
    gold: list[str] = field(default_factory=list)  # one table; none without the user's alignments
    concepts: list[str] = field(default_factory=list)  # a table for each side; none unless both have a wordnet

    @classmethod
    def of_sides(cls, source: RunFiles, target: RunFiles) -> "AcrossFiles":
        """Take two runs' files as `RunFiles.of` gives them, less what is used only within one language."""
        source, target = (replace(side, neighbors={}, relations=[]) for side in (source, target))
        return cls(source, replace(target, bundles=targets(source.run)))

    @classmethod
    def of(cls, source: RunFiles, target: RunFiles, search_shards: int, has_gold: bool) -> "AcrossFiles":
        run, has_wordnets = source.run, source.relations and target.relations
        return replace(
            cls.of_sides(source, target),
            shards=[f"across/{run.path}/shard-{shard}" for shard in range(search_shards)],
            links=[alignments(run)],
            gold=[gold_links(run.direction)] if has_gold else [],
            concepts=[concepts(side.run.language) for side in (source, target)] if has_wordnets else [],
        )

    @property
    def paths(self) -> list[str]:
        return [*self.source.paths, *self.target.paths, *self.shards, *self.links, *self.gold, *self.concepts]
