"""`--logger nmt-neighbors`: the steps that are done and each training's progress, in the place of Snakemake's log."""

import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from nmt_neighbors.cli.progress import Progress  # only now, since every Snakemake imports every plugin

        self._progress = Progress(self.format)

    def emit(self, record: logging.LogRecord) -> None:
        self._progress.show(record)
