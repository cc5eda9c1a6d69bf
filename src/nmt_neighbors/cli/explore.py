"""The subcommand `explore`."""

import sys
from argparse import Namespace

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.cli.typed import SentenceEncoder
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore import page
from nmt_neighbors.explore.answers import Answers
from nmt_neighbors.explore.server import Server


def explore(arguments: Namespace) -> None:
    if not 0 <= arguments.port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {arguments.port}")
    analysis = Analysis(arguments.results)
    print("Reading the results ...", file=sys.stderr)
    answers = Answers(analysis, SentenceEncoder(analysis).encode)
    with Server(analysis.folder, page.render(analysis.index.name, answers.about()), answers, arguments.port) as server:
        print(f"The explorer is at {server.address} until you press Ctrl-C.", flush=True)
        server.serve_forever()
