"""A starter sheet and settings, for `corrnet init`."""

from pathlib import Path

from corrnet.errors import refuse
from corrnet.io.output import write_text

SHEET = """\
mouse,field,day,path,trials,match
mouse1,field1,1,mouse1/day1/suite2p,mouse1/day1/trials.csv,mouse1/track2p
mouse1,field1,3,mouse1/day3/suite2p,mouse1/day3/trials.csv,mouse1/track2p
"""
SETTINGS = """\
# Check with: corrnet check
# Run with:   corrnet run
fields: fields.csv
name: mine

# Each trials.csv has the columns `stimulus` and `start_seconds`.
# A column of the sheet with one of these names overrides it for that row.
reading:
  # rate: 30             # frames a second; there is no default
  # window: [0, 1]       # the response, in seconds from onset
  # baseline: [-1, 0]    # subtracted from it
  window_unit: seconds
  dff: false             # true also divides by the baseline
  # variable: spks       # in place of F less its neuropil
  # covariates: [running]
  # stimulus_bins: 20    # for a track or movie: give the sheet `frames` in place of `trials`,
  # stimulus_range: [0, 200]  # a table with each frame's `position` or `movie_frame`
  # match_base: 0        # for a plain match table: whether it counts ROIs from 0 or 1,
  # match_among: all     # and among all of them or only those `accepted` as cells

# periods:
#   before: [1, 3]
#   after: [5, 7]
"""


def write_starter(folder: Path) -> list[Path]:
    """Write `fields.csv` and `config.yaml`, unless either is there."""
    files = {folder / "fields.csv": SHEET, folder / "config.yaml": SETTINGS}
    refuse(
        folder,
        (
            f"already has {path.name}; move it, or choose another folder."
            for path in files
            if path.exists()
        ),
    )
    for path, text in files.items():
        write_text(text, path)
    return list(files)
