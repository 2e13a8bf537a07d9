"""Hands Snakemake's events to `corrnet run`, in place of Snakemake's own output.

Snakemake finds a plugin by the name of a top-level package, so the command puts the folder above
this one on the path.
"""

from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

from corrnet._command.progress import PROGRESS


class LogHandler(LogHandlerBase):
    """The plugin."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        """Pass one event on."""
        PROGRESS.take(record)
