"""The fit against that of another release: python benchmarks/fit_speed.py SOURCE [SHEET].

SOURCE is the folder that holds that release's package. Both fit all four families to the demo, or
to the study of a sheet, after a small fit that compiles what they need.
"""

import timing  # isort: skip

import os
import subprocess
import sys

FIT = """
import sys, time, corrnet
small = corrnet.synthetic.study(n_mice=3, fields_per_mouse=1, n_neurons=60, days=[1, 2])
corrnet.fit_models(small, fit_effort=0.5, progress=False)
study = corrnet.read_study(sys.argv[1]) if sys.argv[1:] else corrnet.synthetic.study()
start = time.process_time()
fit = corrnet.fit_models(study, progress=False)
print(fit.conclusions, fit.ranking.head(8).to_string(), sep="\\n", file=sys.stderr)
print(time.process_time() - start)
"""


def seconds(source: str, sheet: list[str]) -> float:
    """The CPU time of one fit; an empty `source` takes the installed package."""
    command = [sys.executable, "-P", "-c", FIT, *sheet]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source}))


if __name__ == "__main__":
    other, *sheets = sys.argv[1:]
    print(timing.HEADER)
    times = seconds("", sheets), seconds(other, sheets)
    timing.show("all four families", *times, "5x" if sheets else "3x")
