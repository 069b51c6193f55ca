"""The search for ships near a point: bands of latitude, each ordered by longitude."""

import math
from typing import NamedTuple

import numpy as np

from searoom.udfs.columns import Array
from searoom.udfs.compiled import Record, formula, kernel
from searoom.udfs.geo import SHORTEST_DEGREE_M, degree_m, state_offset
from searoom.udfs.grouping import group_rows

BAND_KEYS = 1024.0
"""A key is a band's number times this, plus a longitude."""


class Index(NamedTuple):
    states: Array
    """Copies of the states, in the order of `keys`."""
    rows: Array
    """Their rows in the array that they came from."""
    keys: Array
    band_deg: float


@kernel
def build_index(states: Array, rows: Array, band_m: float) -> Index:
    band_deg = band_m / SHORTEST_DEGREE_M
    keys = np.empty(len(rows))
    for n, row in enumerate(rows):
        keys[n] = math.floor(states[row].lat / band_deg) * BAND_KEYS + states[row].lon
    order = np.argsort(keys, kind="mergesort")
    return Index(states[rows[order]], rows[order], keys[order], band_deg)


@kernel
def under_way_by_tick(states: Array, first_tick: int, end_tick: int) -> tuple[Array, Array]:
    """The rows of the states under way, by tick from `first_tick` on, and where each tick starts."""
    codes = np.full(len(states), end_tick - first_tick)
    for row, state in enumerate(states):
        if state.under_way and first_tick <= state.tick < end_tick:
            codes[row] = state.tick - first_tick
    return group_rows(codes, end_tick - first_tick + 1)


@formula
def _scan(keys: Array, start: int, low: float, high: float, found: Array, count: int) -> int:
    size = len(keys) - start
    if size > 0 and keys[start] < low:
        while size > 1:  # a binary search with no branch to mispredict
            half = size >> 1
            start += half * (keys[start + half] < low)
            size -= half
        start += 1
    while start < len(keys) and keys[start] <= high:
        found[count] = start
        count, start = count + 1, start + 1
    return count


@formula
def candidates(index: Index, lat: float, lon: float, radius_m: float, first: int, found: Array) -> int:
    """Put in `found` each place in the index, from `first` on, that may be within the radius. Returns how many."""
    keys, reach_deg = index.keys, radius_m / SHORTEST_DEGREE_M
    east_m, _ = degree_m(min(90.0, abs(lat) + reach_deg))
    half_deg = 1.001 * radius_m / max(east_m, 1e-9)
    west, east = (lon - half_deg, lon + half_deg) if half_deg < 179 else (-180.0, 180.0)
    count = 0
    for band in range(
        math.floor((lat - reach_deg) / index.band_deg), math.floor((lat + reach_deg) / index.band_deg) + 1
    ):
        base = band * BAND_KEYS
        count = _scan(keys, first, base + west, base + east, found, count)
        if west < -180:
            count = _scan(keys, first, base + west + 360, base + 180, found, count)
        elif east > 180:
            count = _scan(keys, first, base - 180, base + east - 360, found, count)
    return count


@formula
def keep_within(index: Index, centre: Record, radius_m: float, found: Array, count: int) -> int:
    """Of these candidates keep those within the radius of a state, in a loop without branches."""
    kept = 0
    for n in range(count):
        place = found[n]
        east, north = state_offset(centre, index.states[place])
        found[kept] = place
        kept += east * east + north * north <= radius_m * radius_m
    return kept
