"""The papers whose experiments the workflow runs, each as a target of its own name.

A paper is an entry in `N_PARTS` and three functions:

==============================  ==========================================================
`papers.<name>.scans`           `run_part(size, part, seed)`: one job's tables
`papers.<name>.claims`          `judge(tables, analysis)`: its `Claim` records
`papers.<name>.figures`         `draw(tables, analysis)`: a `Drawing` for each file name
==============================  ==========================================================

The last two are given the tables of all parts, stacked.
"""

# How many independent jobs a paper's experiments are, at each `paper_size`.
N_PARTS = {
    "eppler": {"quick": 2, "full": 10},
    "split": {"quick": 1, "full": 10},
    "prism": {"quick": 1, "full": 10},
}
