"""Results that corrnet 0.2.0 and 0.3.0 stored, converted as they are loaded.

Both releases halved a day's trials at random and judged by a rule that is now retired. No stored
number changes here. The tables that they lack are added empty, and listed in the table `EARLIER`,
which marks such results even after they are saved again.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from corrnet.results.names import FIT_TABLES
from corrnet.results.tables import Tables
from corrnet.settings import MAX_NEURONS, MIN_MICE
from corrnet.stats.correlogram import COLUMNS

EARLIER = "earlier"


def converted_analysis(tables: Tables, provenance: dict[str, Any]) -> tuple[Tables, dict[str, Any]]:
    """The stored tables and provenance of an analysis of any release, in today's form."""
    if "change" in tables["verdicts"]:  # only today's rule has this number
        return tables, provenance
    # Before these settings existed, every cell and pair was kept, and no simulation was sparse.
    settings = {"duplicate_threshold": None, "block_size": MAX_NEURONS} | provenance["settings"]
    if "synthetic" in settings:
        settings["synthetic"] = {"active_share": 1} | settings["synthetic"]
    correlogram = pd.DataFrame(columns=["mouse", "group", *COLUMNS])
    empty = {name: pd.DataFrame(columns=["mouse", "field"]) for name in ("cells", "sessions")}
    tables = _completed(tables, {"correlogram": correlogram} | empty, "reliable")
    tables["drift"] = tables["drift"].assign(reliable=True)
    tables["fields"] = tables["fields"].assign(reading=tables["fields"].get("reading", "[]"))
    return tables, provenance | {"settings": settings}


def converted_fit(tables: Tables) -> Tables:
    """The stored tables of a fit of any release, in today's form."""
    if "conclusions" in tables:
        return tables
    periods = tables["ranking"].groupby("period", sort=False)
    rows = [(period, _conclusion(ranking)) for period, ranking in periods]
    conclusions = pd.DataFrame(rows, columns=["period", "conclusion"])
    empty = {name: pd.DataFrame(columns=["period"]) for name in FIT_TABLES}
    return _completed(tables | {"conclusions": conclusions}, empty)


def exported(tables: Tables, names: Iterable[str]) -> Tables:
    """The tables of these names, less any table or column that a conversion added."""
    added = list(tables[EARLIER]["added"]) if EARLIER in tables else []
    kept = (name for name in names if name not in added)
    return {name: tables[name].drop(columns=added, errors="ignore") for name in kept}


def correlations_path(path: Path) -> Path:
    """Where a field's file is: 0.2.0 put no underscore before a name such as `CON`."""
    bare = Path(*path.parts[:-2], *(part.removeprefix("_") for part in path.parts[-2:]))
    return bare if not path.exists() and bare.exists() else path


def _completed(tables: Tables, empty: Tables, *columns: str) -> Tables:
    added = {name: table for name, table in empty.items() if name not in tables}
    return added | {EARLIER: pd.DataFrame({"added": [*added, *columns]})} | tables


def _conclusion(ranking: pd.DataFrame) -> str:
    """What those releases concluded from one period's ranking; they did not store it."""
    verdict = ranking["verdict"].iloc[0] if "verdict" in ranking else None  # 0.2.0 asked for none
    scored, contenders = ranking.dropna(subset="score"), ranking[ranking["contender"].astype(bool)]
    is_unranked = scored.empty and not ranking["n_unstable"].any()
    if ranking["n_mice"].iloc[0] < MIN_MICE or verdict == "undetermined" or is_unranked:
        return "undetermined"
    if not contenders["fits"].any():
        return "no model fits"
    has_arrow = verdict in (None, "asymmetric", "directional")
    if contenders["plastic"].all() and not scored["plastic"].all() and has_arrow:
        return "plasticity"
    return "cannot be told apart" if contenders["plastic"].any() else "no plasticity needed"
