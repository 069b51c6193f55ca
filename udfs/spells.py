"""Finding the spells in which one ship violates another's domain, or is about to."""

import numpy as np

from searoom.conf.risk_tables import PERIOD_S
from searoom.udfs.compiled import Array, Record, formula, kernel
from searoom.udfs.domains import approach_factor, semi_axes
from searoom.udfs.geo import KNOT, state_offset
from searoom.udfs.nearby import build_index, candidates, under_way_index
from searoom.udfs.records import SPELL
from searoom.udfs.states import Scene, state_at

PIECE_S = 2400
"""Spells are cut at multiples of this and joined again later, so that they are the same however a day is shared out."""


@formula
def threatens(a: Record, b: Record, ship_a: Record, ship_b: Record, rules: Record) -> bool:
    """Whether, at these states, either domain is violated or will be within the warning time."""
    east, north = state_offset(a, b)
    ve, vn = float(b.ve) - a.ve, float(b.vn) - a.vn
    # Most pairs leave here: their line of relative motion passes outside the larger domain.
    reach = max(rules.domain_ahead_lengths, rules.domain_abeam_lengths, rules.stopped_domain_hulls) * max(
        a.length, b.length
    )
    range2 = east * east + north * north
    if range2 > reach * reach and (
        east * ve + north * vn >= 0 or (east * vn - north * ve) ** 2 > reach * reach * (ve * ve + vn * vn)
    ):
        return False
    if range2 > rules.range_m**2 or not (a.under_way or b.under_way) or ship_a.mmsi == ship_b.mmsi:
        return False
    return (
        approach_factor(a, semi_axes(a, ship_a, rules), east, north, ve, vn, rules.warning_s) < 1
        or approach_factor(b, semi_axes(b, ship_b, rules), east, north, ve, vn, rules.warning_s) < 1
    )


@formula
def _next_threat(scene: Scene, a: int, b: int, tick: int, step: int, limit: int, rules: Record) -> int:
    """The nearest threatened tick in that direction which is of the same spell, up to `limit`; or else `tick`."""
    states, at, ships = scene.states, scene.at, scene.ships
    other = tick + step
    while (limit - other) * step >= 0 and (other == tick + step or abs(other - tick) * rules.tick_s < rules.merge_s):
        row_a, row_b = state_at(at, scene.first_tick, a, other), state_at(at, scene.first_tick, b, other)
        if row_a >= 0 and row_b >= 0 and threatens(states[row_a], states[row_b], ships[a], ships[b], rules):
            return other
        other += step
    return tick


@formula
def _spell_from(scene: Scene, a: int, b: int, tick: int, first_tick: int, end_tick: int, rules: Record) -> int:
    """The last tick of the spell that begins at this threatened tick, or -1 if it began earlier."""
    piece = int(PIECE_S // rules.tick_s)
    start = tick - tick % piece
    if _next_threat(scene, a, b, tick, -1, max(start, first_tick), rules) != tick:
        return -1
    while True:
        later = _next_threat(scene, a, b, tick, 1, min(start + piece, end_tick) - 1, rules)
        if later == tick:
            return tick
        tick = later


@kernel
def _stopped_rows(states: Array, period: int) -> tuple[Array, Array]:
    """The stopped states in order of their periods, and those periods."""
    rows = np.flatnonzero(~states["under_way"])
    periods = states["tick"][rows] // period
    order = np.argsort(periods, kind="mergesort")
    return rows[order], periods[order]


@kernel
def find_spells(scene: Scene, first_tick: int, end_tick: int, rules: Record) -> Array:
    """The SPELL records of these ticks. In each, `a` is the lower of the two ships."""
    states, ships = scene.states, scene.ships
    period = int(PERIOD_S // rules.tick_s)
    stopped_rows, stopped_periods = _stopped_rows(states, period)
    stopped = build_index(states, stopped_rows[:0], rules.range_m)
    found, longest_stopped = np.empty(len(ships) * period, np.int64), 0.0
    spells, count = np.empty(2 * len(ships), SPELL), 0
    for tick in range(first_tick, end_tick):
        if tick == first_tick or tick % period == 0:
            low, high = np.searchsorted(stopped_periods, np.array([tick // period, tick // period + 1]))
            stopped = build_index(states, stopped_rows[low:high], rules.range_m / 2)
            longest_stopped = stopped.states["length"].max() if high > low else 0.0
        moving = under_way_index(states, scene.at[tick - scene.first_tick], rules.range_m)
        for own in moving.states:
            domain_m = max(*semi_axes(own, ships[own.ship], rules), rules.stopped_domain_hulls * longest_stopped / 2)
            to_stopped_m = min(rules.range_m, own.sog * KNOT * rules.warning_s + domain_m)
            if count + len(ships) > len(spells):
                spells = np.concatenate((spells, np.empty(len(spells), SPELL)))
            first_new, crowd = count, 0
            for index, radius_m in ((moving, rules.range_m), (stopped, to_stopped_m)):
                others = index.states
                for n in range(candidates(index.keys, index.band_deg, own, radius_m, found)):
                    other = others[found[n]]
                    crowd += other.under_way
                    if other.ship <= own.ship if other.under_way else not other.tick <= tick < other.tick + other.ticks:
                        continue
                    if not threatens(own, other, ships[own.ship], ships[other.ship], rules):
                        continue
                    a, b = min(own.ship, other.ship), max(own.ship, other.ship)
                    last = _spell_from(scene, a, b, tick, first_tick, end_tick, rules)
                    if last >= 0:
                        spells[count].a, spells[count].b, spells[count].first, spells[count].last = a, b, tick, last
                        count += 1
            for n in range(first_new, count):
                spells[n].crowd = crowd
    return spells[:count]
