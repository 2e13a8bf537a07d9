"""The unit that a column's name states, as in `start_frame` or `Time Stamp (ms)`."""

SECONDS = {"seconds": 1.0, "milliseconds": 1e-3, "microseconds": 1e-6, "minutes": 60.0}
WORDS = {
    **dict.fromkeys(("frame", "frames"), "frames"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "seconds"),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), "milliseconds"),
    **dict.fromkeys(("us", "μs", "microseconds"), "microseconds"),
    **dict.fromkeys(("min", "minutes"), "minutes"),
}


def stated_unit(column: str) -> str | None:
    """The unit at the end of a column's name, if it has one."""
    return WORDS.get(column.rpartition("_")[2])


def without_unit(column: str) -> str:
    """A column's name without its unit, and without the word `time` after another."""
    name = column.rpartition("_")[0] if stated_unit(column) else column
    return name.removesuffix("_time").removesuffix("_in")
