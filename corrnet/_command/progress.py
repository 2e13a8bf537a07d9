"""A run's progress and the cause of its failure, from Snakemake's events."""

import re
import sys
from functools import cached_property
from logging import ERROR, LogRecord
from pathlib import Path
from typing import Any

from tqdm import tqdm

from corrnet.workflow.workers import logged_cause


class Progress:
    """Shows what runs, and knows afterwards why the run failed."""

    def __init__(self) -> None:
        self.running: dict[int, str] = {}
        self.failed: dict[int, dict[str, Any]] = {}
        self.errors: list[str] = []
        self.started: set[str] = set()
        self.count = ""

    @cached_property
    def line(self) -> tqdm:
        """One line that is rewritten; it is disabled unless the output is a terminal."""
        return tqdm(bar_format="{desc}\r", disable=None, leave=False, dynamic_ncols=True)

    def take(self, record: LogRecord) -> None:
        """Note one event."""
        event = vars(record)
        match event.get("event"):
            case "job_info":
                self.running[event["jobid"]] = rule = event["rule_name"]
                self.failed.pop(event["jobid"], None)  # it is being tried again
                if self.line.disable and rule not in self.started and event["log"]:
                    print(f"{self.count}Running {rule}.", file=sys.stderr, flush=True)
                self.started.add(rule)
            case "job_finished":
                self.running.pop(event["job_id"], None)
            case "job_error":
                self.running.pop(event["jobid"], None)
                logs = [Path(name).absolute() for name in event["log"] or ()]
                self.failed.setdefault(event["jobid"], event | {"log": logs})
            case "progress":
                self.count = f"{event['done']} of {event['total']} steps are done. "
            case _ if record.levelno >= ERROR:
                self.errors.append(record.getMessage())
        if self.started and not self.line.disable:
            rules = ", ".join(dict.fromkeys(self.running.values()))
            self.line.set_description_str(self.count + (rules and f"Running {rules}."))

    def failure(self) -> str:
        """Why the run failed, and where the logs are; empty if corrnet has already said so."""
        causes = {_cause(job): job for job in self.failed.values()}
        lines = [
            f"corrnet: {cause}\nThe step {job['rule_name']} failed. Its log is "
            + " and ".join(str(path) for path in job["log"] if path.is_file())
            for cause, job in causes.items()
        ]
        return "\n".join(lines or [f"corrnet: {_plain(text)}" for text in self.errors[:1]])


def _cause(job: dict[str, Any]) -> str:
    """What a job logged. One that a cluster ended logged nothing, so its cause is added there."""
    step, cluster = f"The step {job['rule_name']}", (job.get("rule_msg") or "").strip()
    if "OUT_OF_MEMORY" in cluster:
        cause = f"{step} was killed for lack of memory. Give it more with --set-resources."
    elif re.search("TIMEOUT|CANCELLED|PREEMPTED|NODE_FAIL|DEADLINE", cluster):
        cause = f"{step} was stopped by the cluster. {cluster}"
    elif logged := next(filter(None, map(logged_cause, job["log"])), ""):
        return logged
    else:
        cause = f"{step} ended without giving a cause. {cluster}"
    for path in job["log"][:1]:
        with path.open("a", encoding="utf-8") as file:
            print(f"corrnet: {cause}", file=file)
    return cause


def _plain(error: str) -> str:
    """Snakemake's account of an exception, less the places in the code."""
    error = re.split(r"\n(?:Wildcards|Traceback):", error)[0]
    error = re.sub(r'(?m)^Traceback \(most.*\n|^ +File ".*(\n    .*)*\n?', "", error)
    return re.sub(r'\A\w+ in (rule \S+ in )?file ".*\n(Error:\n)?', "", error).strip()


PROGRESS = Progress()
