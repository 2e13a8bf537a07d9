"""What an NWB file says about the ROIs of the series that are read."""

from dataclasses import dataclass
from itertools import groupby

import h5py
import numpy as np

from corrnet.errors import InputError
from corrnet.io.labels import column_name, labels
from corrnet.io.readers.nwb.curation import Curation, curation_of
from corrnet.io.readers.nwb.masks import centres
from corrnet.io.readers.nwb.series import PLANE, Series
from corrnet.io.readers.nwb.tables import column, column_names
from corrnet.io.recording import Note, Rois, Source


@dataclass(kw_only=True)
class SelectedRois(Rois):
    """The ROIs of series that hold only some rows of their table, or hold them in another order."""

    table: Rois
    columns: np.ndarray  # where each of the table's rows is in the series, or -1


def rois_of(
    chosen: list[Series], found: list[Series], source: Source, *, from_suite2p: bool
) -> tuple[Rois, list[Note], dict[str, str]]:
    """The ROIs of all planes, with notes on them and the columns that were used."""
    tables = list(dict.fromkeys(each.table for each in chosen))

    def joined(by_table: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([by_table[tables.index(each.table)][each.rows] for each in chosen])

    rois = Rois({number: len(each.rows) for number, each in enumerate(chosen)})
    positions = [each for table in tables if (each := centres(table)) is not None]
    if len(positions) == len(tables) and len({each.shape[1] for each in positions}) == 1:
        rois.position = joined(_side_by_side(positions, tables))
    if from_suite2p:
        _number_planes(rois, chosen)

    name = source.options.id_column
    ids = joined([_ids(table, name or "id", source) for table in tables])
    applied = {"id_column": name} if name else {}
    if name:
        rois.ids, rois.names, rois.names_are_matched = ids, ids, True
    elif len(set(ids)) == len(ids):  # each table counts for itself
        rois.names = ids

    curations = [curation_of(table) for table in tables]
    rois = _with_table(rois, chosen, found, dict(zip(tables, curations, strict=True)))
    if not (columns := ", ".join(dict.fromkeys(name for own in curations for name in own.columns))):
        return rois, [], applied
    rois.accepted = joined([each.accepted for each in curations])
    probabilities = [each.probability for each in curations if each.probability is not None]
    if len(probabilities) == len(tables):
        rois.probability = joined(probabilities)
    if (disputed := joined([each.disputed for each in curations])).any():
        if source.options.match_among == "accepted":
            raise InputError(
                f"{source.path}: its columns {columns} disagree on which ROIs are cells, so it is "
                "unclear which the match table counts. Make the table count all ROIs."
            )
        rois.left_out[f"the columns {columns} disagree on whether it is a cell"] = disputed
    undecided = joined([each.undecided for each in curations])
    notes = Note.listing("ROI", "kept, though neither accepted nor rejected as a cell", undecided)
    return rois, notes, applied | {"curation": columns}


def _with_table(
    rois: Rois, chosen: list[Series], found: list[Series], curations: dict[h5py.Group, Curation]
) -> Rois:
    """The ROIs with their tables' rows, if a match table would count those differently."""
    places = {table: np.full(len(table["id"]), -1) for table in curations}
    first = 0
    for each in chosen:
        places[each.table][each.rows] = first + np.arange(len(each.rows))
        first += len(each.rows)
    counted = {table: np.ones(len(own), bool) for table, own in places.items()}
    for each in found:  # planes can share a table, and each is counted by itself
        if each.table in places and PLANE.search(each.name):
            own = places[each.table][each.rows] >= 0
            counted[each.table][each.rows] &= own.any()
    inside = np.concatenate(list(counted.values()))
    columns = np.concatenate(list(places.values()))[inside]
    if np.array_equal(columns, np.arange(len(rois))):
        return rois
    table = Rois({min(rois.planes): len(columns)}, has_plane_numbers=rois.has_plane_numbers)
    if any(each.columns for each in curations.values()):
        table.accepted = np.concatenate([each.accepted for each in curations.values()])[inside]
    probabilities = [own.probability for own in curations.values() if own.probability is not None]
    if len(probabilities) == len(curations):
        table.probability = np.concatenate(probabilities)[inside]
    return SelectedRois(**vars(rois), table=table, columns=columns)


def unused_rois(
    chosen: list[Series], found: list[Series], groups: dict[str, h5py.Group]
) -> list[Note]:
    """The series that have ROIs which are not read, and the ROIs that are in no series."""

    def among(table: h5py.Group, series: list[Series]) -> np.ndarray:
        rows = [each.rows for each in series if each.table == table]
        return np.isin(np.arange(len(table["id"])), np.concatenate([[], *rows]))

    notes = Note.listing(
        "series",
        "not read: it has other ROIs than those that `variable` names",
        np.array([not among(each.table, chosen)[each.rows].all() for each in found]),
        np.array([each.name for each in found]),
    )
    for name, table in groups.items():
        if "id" in table and ("imaging_plane" in table or any(table == own.table for own in found)):
            reason = f"no series holds its trace (rows of `{name}`)"
            notes += Note.listing("ROI", reason, ~among(table, found))
    return notes


def _ids(table: h5py.Group, wanted: str, source: Source) -> np.ndarray:
    """As text, so that those of 64 bits stay exact whatever type another plane's have."""
    found = ["id", *column_names(table)]
    alike = [each for each in found if column_name(each) == column_name(wanted)]
    names = [wanted] if wanted in found else alike
    if len(names) != 1 or (values := column(table, names[0])) is None:
        raise InputError(
            f"{source.path}: the ROI table has {found}; `id_column` is {wanted!r}. Set it to a "
            "column with one id for each ROI."
        )
    return labels(values)


def _number_planes(rois: Rois, chosen: list[Series]) -> None:
    """Suite2p's plane is in a series' name, or else in the third coordinate of its masks."""
    planes = None
    if rois.position is not None and rois.position.shape[1] == 3:
        rois.position, planes = rois.position[:, :2], rois.position[:, 2]
    if all(numbers := [PLANE.findall(each.name) for each in chosen]):
        planes = np.repeat([int(each[-1]) for each in numbers], list(rois.planes.values()))
    if planes is not None and (np.diff(planes, prepend=0) >= 0).all():
        rois.planes = {int(number): len(list(own)) for number, own in groupby(planes)}
        rois.has_plane_numbers = True


def _side_by_side(positions: list[np.ndarray], tables: list[h5py.Group]) -> list[np.ndarray]:
    """Pixels counted from the first plane's corner, if the file says where each plane lies."""
    origins, spacings = (
        [table.get(f"imaging_plane/{name}") for table in tables]
        for name in ("origin_coords", "grid_spacing")
    )
    if any(each is None for each in origins + spacings):
        return positions
    units = {str(each.attrs.get("unit")) for each in origins + spacings}
    if len(units) > 1 or not all((each[:2] > 0).all() for each in spacings):
        return positions
    for own, origin, spacing in zip(positions, origins, spacings, strict=True):
        own[:, :2] = (own[:, :2] * spacing[:2] + (origin[:2] - origins[0][:2])) / spacings[0][:2]
    return positions
