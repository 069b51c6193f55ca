"""Telling a lack of reception from a lack of ships, by comparing each day with those around it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import h3ronpy
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from searoom.conf.operations import Coverage
from searoom.conf.risk_tables import PERIOD_S
from searoom.conf.schema import TIME
from searoom.udfs.clock import DAY_S, day_of, midnight_s

SLOT_S = 1800
SLOTS = DAY_S // SLOT_S
EVERYWHERE = "all"


@dataclass(frozen=True)
class Gap:
    day: date
    kind: str
    area: str
    start_time: datetime
    end_time: datetime
    observed: float
    expected: float


def traffic_of(region_risk: pa.Table, cells: Sequence[str], resolution: int) -> pa.Table:
    """The rows of `traffic` for one day. Regions other than `cells` are zones, whose ships are in a cell too."""
    names = pa.array(cells, pa.string())
    resolution = min(resolution, _resolution(cells[0])) if cells else resolution
    parents = h3ronpy.change_resolution(h3ronpy.cells_parse(names), resolution)
    areas = pa.array(h3ronpy.cells_to_string(parents)).cast(pa.string()).dictionary_encode()
    cell = pc.index_in(region_risk["region"], names)
    rows = region_risk.select(["time", "ships"]).append_column("area", areas.indices.take(cell)).filter(cell.is_valid())
    start_us = rows["time"].cast(pa.int64()).to_numpy() // (SLOT_S * 1_000_000) * (SLOT_S * 1_000_000)
    sums = rows.set_column(0, "time", pa.array(start_us, TIME)).group_by(["area", "time"]).aggregate([("ships", "sum")])
    ships = pc.divide(sums["ships_sum"], SLOT_S / PERIOD_S)
    traffic = pa.table({"area": areas.dictionary.take(sums["area"]), "time": sums["time"], "ships": ships})
    return traffic.filter(pc.greater(ships, 0))


def find_gaps(traffic: pa.Table, reports: Mapping[date, int], judged: Sequence[date], settings: Coverage) -> list[Gap]:
    """The gaps of the `judged` days. `traffic` and `reports`, the count for each day, cover their nearby days too."""
    areas, ships, resolutions = _grids(traffic, sorted(reports), settings)
    gaps = []
    for day in judged:
        nearby = [other for other in reports if 0 < abs((other - day).days) <= settings.nearby_days]
        usual_reports = float(np.median([reports[other] for other in nearby])) if nearby else 0.0
        if reports[day] < settings.thin_share * usual_reports:
            gaps.append(Gap(day, "thin", EVERYWHERE, _time(day, 0), _time(day, SLOTS), reports[day], usual_reports))
        # A day of a few stray reports, or one with areas of another size, says nothing of what is usual.
        comparable = [
            ships[other]
            for other in nearby
            if reports[other] >= settings.thin_share * reports[day]
            and resolutions.get(day) in (None, resolutions.get(other))
        ]
        gaps += _silences(day, areas, ships[day], _usual(ships[day], comparable), settings)
    return gaps


def _grids(
    traffic: pa.Table, days: Sequence[date], settings: Coverage
) -> tuple[list[str], dict[date, NDArray[Any]], dict[date, int]]:
    """The areas worth watching with `all` first, each day's ships by area and slot, and its areas' resolution."""
    busy = traffic.filter(pc.greater_equal(traffic["ships"], settings.usual_ships))["area"].unique().sort()
    area = pc.index_in(traffic["area"], busy).fill_null(-1).to_numpy() + 1
    time_s = traffic["time"].cast(pa.int64()).to_numpy() // 1_000_000
    day = np.searchsorted([midnight_s(each) for each in days], time_s, side="right") - 1
    shape = (len(days), len(busy) + 1, SLOTS)
    place = np.ravel_multi_index((day, area, time_s % DAY_S // SLOT_S), shape)
    # Whole numbers of ships add up alike in any order, and thirds would not.
    periods = SLOT_S / PERIOD_S
    grid = np.bincount(place, np.rint(traffic["ships"].to_numpy() * periods), np.prod(shape)).reshape(shape)
    grid[:, 0] = grid.sum(axis=1)
    firsts = np.unique(day, return_index=True)[1]
    resolutions = {day_of(time_s[row]): _resolution(traffic["area"][row].as_py()) for row in firsts}
    return [EVERYWHERE, *busy.to_pylist()], dict(zip(days, grid / periods, strict=True)), resolutions


def _usual(ships: NDArray[Any], comparable: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The lower median of the nearby days at that time of day or, with too few of them, the day's own median."""
    if len(comparable) >= 2:
        return np.asarray(np.sort(comparable, axis=0)[(len(comparable) - 1) // 2])
    usual = np.median(ships, axis=1)
    if ships[0].any():  # a fleet may leave an area for most of a day, but not the whole sea
        usual[0] = np.median(ships[0][ships[0] > 0])
    return np.broadcast_to(usual[:, None], ships.shape)


def _silences(
    day: date, areas: Sequence[str], ships: NDArray[Any], usual: NDArray[Any], settings: Coverage
) -> Iterator[Gap]:
    silent = (usual >= settings.usual_ships) & (ships < settings.silent_share * usual)
    silent[1:] &= ~silent[0]  # one row says it for every area
    edges = np.diff(silent.astype(np.int8), prepend=0, append=0)
    for (area, start), (_, end) in zip(np.argwhere(edges > 0), np.argwhere(edges < 0), strict=True):
        observed, expected = (float(grid[area, start:end].mean()) for grid in (ships, usual))
        yield Gap(day, "silent", areas[area], _time(day, start), _time(day, end), observed, expected)


def _time(day: date, slot: int) -> datetime:
    return datetime.fromtimestamp(midnight_s(day) + int(slot) * SLOT_S, UTC)


def _resolution(cell: str) -> int:
    return int(cell[1], 16)
