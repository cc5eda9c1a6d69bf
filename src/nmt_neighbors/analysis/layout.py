"""Where an analysis keeps its files. Every path is relative to its folder; docs/outputs.md describes them."""

from dataclasses import dataclass, field

from nmt_neighbors.identity import Run

INDEX = "runs.json"
OVERLAP = "measured/overlap.parquet"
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


def bundles(run: Run) -> str:
    return f"bundles/{run.path}"


def words(run: Run) -> str:
    return f"words/{run.path}"


def measured(run: Run) -> str:
    return f"measured/{run.path}.parquet"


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
