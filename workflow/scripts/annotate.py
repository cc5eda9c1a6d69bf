"""Annotate one shard of the analysed text."""

from nmt_neighbors.analysis.steps.annotate import annotate
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.workflow.call import Call


def run(call: Call, language: str, parser: Parser, shard: int, shards: int) -> None:
    text, table = call.input("text"), call.output("table")
    annotate(text, language, parser, table, shard, shards, call.device, call.threads)
