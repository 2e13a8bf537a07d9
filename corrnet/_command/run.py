"""`corrnet run`: Snakemake with the usual options filled in, and a short account of the run."""

import io
import signal
import sys
from pathlib import Path

from corrnet._command.events import Watcher
from corrnet._command.process import Launch, follow, start
from corrnet._command.summary import answer_text, say

INTERRUPTED = "The run was interrupted. The same command resumes it, and keeps the finished steps."


def run(workflow: Path, arguments: list[str], slurm: bool, verbose: bool) -> None:
    """Run the Snakefile in the folder `workflow`, with Snakemake's `arguments`."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    process, launch = start(str(workflow), arguments, slurm, verbose)
    watcher = Watcher(Path(launch.folder), launch.earlier_logs) if launch.is_watched else None
    try:
        status = follow(process, watcher, launch.is_local)
    except KeyboardInterrupt:
        if watcher:
            watcher.note_in_logs(list(watcher.running.values()), INTERRUPTED)
        say(f"corrnet: {INTERRUPTED}")
        raise SystemExit(130) from None
    if watcher and status:
        say(watcher.failure(status).strip())
    elif watcher and not watcher.started:
        say("Nothing had to be done: the results are up to date.")
    if status:
        raise SystemExit(max(status, 1))
    _show_results(launch)


def _show_results(launch: Launch) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect in a code with no arrows
    if launch.report and (report := Path(launch.report)).is_file():
        print(f"\n{answer_text(report)}\n\nThe report is {report}")
    for place in launch.places:
        print(place)
