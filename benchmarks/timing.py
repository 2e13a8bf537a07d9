"""CPU time on one thread. Import this before NumPy."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path

if "numpy" not in sys.modules:  # later, this would only make child processes differ from this one
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")


def seconds(*calls: Callable[[], object], repeats: int = 5, enough: float = inf) -> list[float]:
    """The best CPU time of each call. They take turns, so that a busy spell slows all alike.

    Once they have taken `enough` seconds in all, they are not repeated.
    """
    best, began = [inf] * len(calls), time.process_time()
    for _ in range(repeats + 1):  # the first round may compile
        for index, call in enumerate(calls):
            start = time.process_time()
            call()
            best[index] = min(best[index], time.process_time() - start)
        if time.process_time() - began > enough:
            break
    return best


def command(
    arguments: Sequence[str], folder: Path | None = None, **environment: str
) -> tuple[float, float]:
    """The CPU seconds of a command with its children, and the GiB of the largest of them."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            arguments, cwd=folder, env=os.environ | environment, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def show(work: str, ours: float, baseline: float, target: str) -> None:
    """Print a row of a Markdown table."""
    print(
        f"| {work} | {ours:.3g} s | {baseline:.3g} s | {baseline / ours:.3g}x | {target} |",
        flush=True,
    )


def short(duration: float) -> str:
    """Seconds with two digits."""
    value, unit = (duration, "s") if duration >= 0.995 else (1000 * duration, "ms")
    return f"{float(f'{value:.2g}'):g} {unit}"


def show_table(table) -> None:
    """Print a DataFrame of text as Markdown."""
    rows = [["", *table], ["---"] * (1 + table.shape[1]), *table.fillna("").itertuples()]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), flush=True)


HEADER = "| work | corrnet | baseline | ratio | target |\n|---|---|---|---|---|"
