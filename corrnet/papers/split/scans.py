"""One seed of every experiment, under both readings of the paper."""

from corrnet._seeds import generator
from corrnet.papers.points import as_table
from corrnet.papers.split import periodic, tracing
from corrnet.papers.split.bench import READINGS, Bench
from corrnet.results.tables import Tables, combine


def run_part(size: str, part: int, seed: int) -> Tables:
    """The `points` of one part. A run that diverges is marked so, and stops nothing."""
    own_seed = int(generator(seed, "split experiments", part).integers(2**31))
    benches = [Bench(reading, own_seed, part, size == "full") for reading in READINGS]
    return combine(
        {"points": as_table(experiment(bench), reading=bench.reading, part=part)}
        for experiment in (*tracing.EXPERIMENTS, *periodic.EXPERIMENTS)
        for bench in benches
    )
