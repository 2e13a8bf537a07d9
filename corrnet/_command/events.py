"""A run's progress, notices and failures, from the output of Snakemake and its jobs."""

import json
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

MARK = "corrnet-event "
PREFIX = "corrnet: "
KILLED = re.compile(r"SIGKILL|exit status 137\b|OUT_OF_MEMORY")
RUN_LOGS = ".snakemake/log/*.log"
Event = dict[str, Any]


class Watcher:
    """Shows progress and notices as a run goes, and knows afterwards why it failed."""

    def __init__(self, folder: Path, earlier_logs: Collection[str] = ()) -> None:
        self.folder, self._earlier_logs = folder, set(map(Path, earlier_logs))
        self.running: dict[int, Event] = {}
        self.failed: dict[int, Event] = {}
        self.errors: list[str] = []
        self.started: set[str] = set()
        self.count = ""
        self._since_notice: list[str] = []
        self._said: set[str] = set()
        self._line = tqdm(bar_format="{desc}", disable=None, leave=False, dynamic_ncols=True)

    @property
    def log(self) -> Path | None:
        """Snakemake's own log of this run, if it got far enough to start one."""
        return min(set(self.folder.glob(RUN_LOGS)) - self._earlier_logs, default=None)

    def read(self, line: str) -> None:
        """Take one line of output."""
        text, _, event = line.partition(MARK)
        if not text.startswith(PREFIX):
            self._since_notice.append(text)
        elif not self._is_cause(text):
            self._since_notice = []
            self._say(text.strip())
        with suppress(json.JSONDecodeError):  # a pipe keeps only short writes whole
            if event:
                self._take(json.loads(event))

    def close(self) -> None:
        """Clear the progress line."""
        self._line.close()

    def failure(self, status: int) -> str:
        """Why the run failed, and where the log is."""
        causes = {self._cause(job): job for job in self.failed.values()}
        if causes:
            return "\n".join(PREFIX + cause + self._where(job) for cause, job in causes.items())
        # A refusal before the first job was shown as a notice, and this is the rest of it.
        cause = "".join(self._since_notice).strip()
        if self.errors:
            cause = PREFIX + _without_traceback(self.errors[0])
        elif status < 0:
            cause = f"{PREFIX}The system stopped the run, perhaps for lack of memory."
        elif "Traceback" in cause:
            cause = PREFIX + _last_line(cause)
        return cause + (f"\nThe log is {self.log}" if self.log else "")

    def note_in_logs(self, jobs: list[Event], cause: str) -> None:
        """Add to the logs of `jobs` a cause that they could not write themselves."""
        for path in (self.folder / job["log"][0] for job in jobs if job["log"]):
            with suppress(OSError), path.open("a", encoding="utf-8") as file:
                print(PREFIX + cause, file=file)

    def _take(self, event: Event) -> None:
        text = event["text"]
        match event["event"]:
            case "job_info":
                self.running[event["jobid"]] = event
                self.failed.pop(event["jobid"], None)  # it is being tried again
                self._show_progress(event["rule_name"])
            case "job_finished":
                self.running.pop(event["job_id"], None)
            case "job_error":
                job = self.running.pop(event["jobid"], event)
                logs = [*(job["log"] or []), *event["log"][len(job["log"] or []) :]]
                self.failed.setdefault(event["jobid"], event | {"log": logs})
            case "progress":
                self.count = f"{event['done']} of {event['total']} steps are done. "
                self._show_progress()
            case _ if text.startswith(PREFIX):
                self._say(text)
            case _ if event["level"] == "ERROR":
                self.errors.append(text)

    def _show_progress(self, rule: str | None = None) -> None:
        if not self._line.disable:
            rules = ", ".join(dict.fromkeys(job["rule_name"] for job in self.running.values()))
            self._line.set_description_str(self.count + (rules and f"Running {rules}."))
        elif rule and rule not in self.started:
            self._say(f"{self.count}Running {rule}.")
        if rule:
            self.started.add(rule)

    def _is_cause(self, line: str) -> bool:
        """A job logs the cause of its failure before it prints it, and that is kept for the end."""
        return any(line.strip() in self._log_text(job) for job in self.running.values())

    def _log_text(self, job: Event) -> str:
        """What a job wrote to its log, or failing that, what the cluster wrote to its own."""
        paths = (self.folder / name for name in job["log"] or [])
        texts = (path.read_text("utf-8", "replace") for path in paths if path.is_file())
        return next(filter(None, texts), "")

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tqdm.write(text, file=sys.stderr)

    def _cause(self, job: Event) -> str:
        command = job["shellcmd"]
        said = [text for text in self.errors if command and command.strip() in text]
        executor = (job["rule_msg"] or "").strip()
        log = self._log_text(job)
        step = f"The step {job['rule_name']}"
        if KILLED.search(" ".join([executor, *said[-1:]])):
            cause = (
                f"{step} was killed, most likely for lack of memory. Run fewer steps at once "
                "(--cores 1), or on a machine with more memory."
            )
        elif re.search("TIMEOUT|CANCELLED|PREEMPTED|NODE_FAIL|DEADLINE", executor):
            cause = f"{step} was stopped by the cluster. {executor}"
        elif PREFIX in log:
            return log.rpartition(PREFIX)[2].partition("\nTraceback (most")[0].strip()
        else:
            ended = re.findall(r"died with .*|returned non-zero exit status \d+", "".join(said))
            reason = (
                executor or _last_line(log or "".join(self._since_notice)) or "".join(ended[-1:])
            )
            cause = f"{step} ended without giving a cause. {reason}"
        self.note_in_logs([job], cause)
        return cause

    def _where(self, job: Event) -> str:
        paths = [self.folder / name for name in job["log"]]
        logs = " and ".join(str(path) for path in paths if path.is_file()) or self.log
        return f"\nThe step {job['rule_name']} failed. Its log is {logs}"


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def _without_traceback(error: str) -> str:
    """Snakemake's account of an exception, less the places in the code."""
    error = re.split(r"\n(?:Wildcards|Traceback):", error)[0]
    error = re.sub(r'(?m)^Traceback \(most.*\n|^ +File ".*(\n    .*)*\n?', "", error)
    error = re.sub(r'\A\w+ in (rule \S+ in )?file ".*\n(Error:\n)?', "", error)
    return re.sub(r"\A(\S*InputError|Error): ", "", error.strip())
