"""Where a study's results go, and the names of its jobs' outputs.

A job's output is `steps/<rule>/<item>/<key>-<attempt>`. The key is a hash of all that decides its
result, so an output that exists is current, whatever Snakemake remembers or has forgotten.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from corrnet.settings import Settings

RESULTS = Path("results")
WHOLE_STUDY = "study"  # the item of a rule that has only one job
KEY = r"[0-9a-f]{16}-\d+"


def results_folder(settings: Settings) -> Path:
    """The folder of the study that these settings name."""
    if settings.name:
        return RESULTS / settings.name
    if settings.fields:
        path = Path(settings.fields).expanduser().resolve()
        name = path.parent.name if path.stem.lower() == "fields" else path.stem
    elif deposit := settings.deposit.path or settings.deposit.doi:
        from corrnet.io.deposit.steps import DepositFolder  # other runs need none of it

        name = DepositFolder(settings.deposit, settings.reading).sheet.parent.name or deposit
    else:
        name = "demo"
    return RESULTS / (re.sub(r"[^\w-]+", "_", name) or "study")


def digest(*values: object) -> str:
    """A key for plain values."""
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:16]


def output_of(parent: Path, key: str, *, is_in_place: bool = True) -> Path:
    """A job's output in `parent`.

    If what the job puts elsewhere is no longer in place, it is one that does not exist yet, so
    that Snakemake runs the job again.
    """
    attempts = [int(path.name.partition("-")[2]) for path in parent.glob(f"{key}-*[0-9]")]
    latest = max(attempts, default=0)
    return parent / f"{key}-{latest if latest and is_in_place else latest + 1}"


def remove_outdated(folder: Path, keys: Collection[str]) -> None:
    """Delete the outputs and logs below `folder` that were made under any other key."""
    for path in [*folder.glob("*/*/*")]:
        if re.fullmatch(KEY, name := path.name.removesuffix(".log")) and name[:16] not in keys:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
