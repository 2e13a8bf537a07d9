"""Large fields: neurons are paired only within blocks, so that cost grows as their number does.

Blocks are random, so their pairs are a random sample of the field's, and every neuron has as many.
Where pooling the pairs of all blocks would fill the memory, blocks are dealt into batches, and a
statistic is the mean over batches.
"""

from collections.abc import Iterator, Sequence
from math import ceil, comb
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from corrnet._seeds import generator
from corrnet.settings import Settings
from corrnet.study import field_of_view

BATCH_PAIRS = 2**22  # of one day; far more than any statistic needs to be without bias
IN_BLOCKS = "_in_blocks"  # ends the name of a stored variable that holds one block after another

Blocks = Sequence[np.ndarray]  # each block's neurons, by their sorted indices


class Batch(NamedTuple):
    """Blocks that are analysed together."""

    places: list[tuple[int, int]]  # the indices of a field and of its block
    n_pairs: int


def draw_blocks(n_neurons: int, settings: Settings, identity: Sequence[str]) -> Blocks:
    """Equal random blocks of at most `block_size`; the conditions of one site get the same."""
    if (count := settings.count_blocks(n_neurons)) == 1:
        return [np.arange(n_neurons)]
    order = generator(settings.seed, "blocks", *map(field_of_view, identity)).permutation(n_neurons)
    return [np.sort(neurons) for neurons in np.array_split(order, count)]


def batches(fields: Sequence[Blocks]) -> list[Batch]:
    """Deal some fields' blocks in turn. Fields that are not split always form one batch."""
    places = [(field, block) for field, own in enumerate(fields) for block in range(len(own))]
    sizes = [comb(len(neurons), 2) for own in fields for neurons in own]
    count = count_batches(max(map(len, fields)), sum(sizes))
    return [Batch(places[first::count], sum(sizes[first::count])) for first in range(count)]


def count_batches(most_blocks: int, n_pairs: float) -> int:
    """For fields with so many pairs in all, of which the largest has `most_blocks`."""
    return max(1, min(most_blocks, ceil(n_pairs / BATCH_PAIRS)))


def mean_of(results: Sequence[Any], weights: Sequence[float]) -> Any:
    """The weighted mean of the batches' numbers, arrays or dicts of them, where it is defined."""
    if len(results) == 1:
        return results[0]
    if isinstance(results[0], dict):
        return {name: mean_of([each[name] for each in results], weights) for name in results[0]}
    values = np.moveaxis(np.array(results, float), 0, -1)
    total = np.isfinite(values) @ np.array(weights, float)
    return np.nansum(values * weights, axis=-1) / np.where(total, total, np.nan)


def stored_blocks(stored: xr.Dataset) -> Blocks:
    """The blocks in which a field's stored correlations were analysed."""
    if "block" not in stored:
        return [np.arange(stored.sizes["neuron"])]
    numbers = stored["block"].values
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])


def stored_block(stored: xr.Dataset, block: int) -> xr.Dataset:
    """One block's correlations, as if it were a field of its own. No pair is read yet."""
    if "block" not in stored:
        return stored
    blocks = stored_blocks(stored)
    start = sum(comb(len(neurons), 2) for neurons in blocks[:block])
    pairs = slice(start, start + comb(len(blocks[block]), 2))
    own = in_blocks_only(stored).drop_vars("block").isel(neuron=blocks[block], block_pair=pairs)
    names = {name: str(name).removesuffix(IN_BLOCKS) for name in own}
    return own.rename(names | {"block_pair": "pair"})


def each_stored_block(stored: xr.Dataset) -> Iterator[xr.Dataset]:
    """Every `stored_block` of a field."""
    return (stored_block(stored, block) for block in range(len(stored_blocks(stored))))


def stored_batches(stored: Sequence[xr.Dataset]) -> Iterator[tuple[Batch, list[xr.Dataset]]]:
    """Each batch of some fields, with the correlations of its blocks."""
    for batch in batches([stored_blocks(each) for each in stored]):
        yield batch, [stored_block(stored[field], block) for field, block in batch.places]


def in_blocks_only(stored: xr.Dataset) -> xr.Dataset:
    """Without the pairs of the whole field, which the analysis of a split one never reads."""
    return stored.drop_dims("pair", errors="ignore") if "block" in stored else stored
