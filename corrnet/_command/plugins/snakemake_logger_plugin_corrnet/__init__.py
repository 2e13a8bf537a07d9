"""Passes Snakemake's events to `corrnet run`, one line of JSON each, in place of its own output.

Snakemake finds a plugin by the name of a top-level package, so the command puts the folder above
this one on the path.
"""

import json
import os
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

from corrnet._command.events import MARK

FIELDS = "event", "jobid", "job_id", "rule_name", "rule_msg", "log", "shellcmd", "done", "total"


class LogHandler(LogHandlerBase):
    """Writes to the stream that the jobs write to, which keeps their notices in order."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        """Write one event, in one call so that no job's output can split it."""
        event = {name: getattr(record, name, None) for name in FIELDS}
        event |= {"level": record.levelname, "text": record.getMessage()}
        os.write(2, f"{MARK}{json.dumps(event, default=str)}\n".encode())
