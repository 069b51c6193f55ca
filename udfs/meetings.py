"""Measuring each spell against the fixes, in continuous time."""

import math

import numpy as np

from searoom.udfs.compiled import Array, Record, formula, kernel
from searoom.udfs.domains import approach_factor, semi_axes
from searoom.udfs.evidence import conduct, suggests_contact
from searoom.udfs.geo import moved, nearest_time, norm, offset_between, state_offset, unit
from searoom.udfs.kinds import BERTHING, WORKING, kind_at_first_closing
from searoom.udfs.legs import following, known_until, motion_at, place_at, position_error
from searoom.udfs.records import MEETING
from searoom.udfs.risk import risk_terms
from searoom.udfs.routine import is_berthing, is_pilot_transfer, is_traffic, is_working, near_own_stop
from searoom.udfs.states import Scene, state_at

ANTENNA_LENGTHS = 0.15
"""What an antenna of unknown place adds to the position error, in ship lengths."""
SMALL_CRAFT_M = 40.0
UNKNOWN_HULL_M = 100.0
"""A length that was only assumed must not rule contact out."""
CONTACT_ERROR_M = 120.0
"""With more position error than this, nothing can be called very close."""
FRINGE = 0.25


@formula
def _fix_at(fixes: Array, i: int, t: float) -> int:
    """The ship's last fix at or before `t`, searching on from its fix `i`."""
    while i + 1 < len(fixes) and fixes[i + 1].ship == fixes[i].ship and fixes[i + 1].t <= t:
        i += 1
    return i


@formula
def hull_centre(fixes: Array, i: int, t: float, state: Record, ship: Record, rules: Record) -> tuple[float, float]:
    """Latitude and longitude of the hull's centre."""
    lat, lon = place_at(fixes[i], following(fixes, i), t, rules)
    if not ship.antenna_known:
        return lat, lon
    east = ship.centre_ahead * state.bow_e + ship.centre_abeam * state.bow_n
    return moved(lat, lon, east, ship.centre_ahead * state.bow_n - ship.centre_abeam * state.bow_e)


@formula
def error_m(fixes: Array, i: int, t: float, ship: Record, rules: Record) -> float:
    return norm(position_error(fixes, i, t, rules), 0.0 if ship.antenna_known else ANTENNA_LENGTHS * ship.length)


@formula
def _ranking_axes(state: Record, other: Record, ship: Record, other_ship: Record, rules: Record) -> tuple[float, float]:
    """The domain by which severity is judged. Ships pass moored ones closely all day, so there only hulls count."""
    if other.under_way:
        ahead, abeam = semi_axes(state, ship, rules)
        return (ahead, abeam) if state.under_way else (ahead + other_ship.width, abeam + other_ship.width)
    return 1e-3, 1e-3


@formula
def _approach(scene: Scene, spell: Record, meeting: Record, rules: Record) -> tuple[int, float, float, float, float]:
    """Find the closest approach, the depth and the peak risk.

    Between any two fixes of either ship the relative motion is straight, so each such stretch is solved exactly.
    Returns the closest approach's tick, and for each ship its ranking domain's approach factor and least semi-axis.
    """
    fixes, states, ship_a, ship_b = scene.fixes, scene.states, scene.ships[spell.a], scene.ships[spell.b]
    meeting.distance, meeting.peak_risk = math.inf, 0.0
    closest_tick, factor = spell.first, 1.0
    factor_a = factor_b = math.inf
    abeam_a = abeam_b = 1.0
    for tick in range(spell.first, spell.last + 1):
        row_a = state_at(scene.at, scene.first_tick, spell.a, tick)
        row_b = state_at(scene.at, scene.first_tick, spell.b, tick)
        if row_a < 0 or row_b < 0 or not (states[row_a].under_way or states[row_b].under_way):
            continue
        a, b = states[row_a], states[row_b]
        east, north = state_offset(a, b)
        dcpa, tcpa, sdoi = risk_terms(a, b, east, north, rules)
        meeting.peak_risk = max(meeting.peak_risk, dcpa + tcpa + sdoi)
        axes_a, axes_b = semi_axes(a, ship_a, rules), semi_axes(b, ship_b, rules)
        rank_a, rank_b = _ranking_axes(a, b, ship_a, ship_b, rules), _ranking_axes(b, a, ship_b, ship_a, rules)
        t, i, j = tick * rules.tick_s, a.fix, b.fix
        while True:
            i, j = _fix_at(fixes, i, t), _fix_at(fixes, j, t)
            until_a = known_until(fixes[i], following(fixes, i), rules)
            until = min((tick + 1) * rules.tick_s, until_a, known_until(fixes[j], following(fixes, j), rules))
            if until <= t:
                break
            lat, lon = hull_centre(fixes, i, t, a, ship_a, rules)
            east, north = offset_between(lat, lon, *hull_centre(fixes, j, t, b, ship_b, rules))
            lat, lon = hull_centre(fixes, i, until, a, ship_a, rules)
            end_east, end_north = offset_between(lat, lon, *hull_centre(fixes, j, until, b, ship_b, rules))
            span = until - t
            ve, vn = (end_east - east) / span, (end_north - north) / span
            nearest = nearest_time(east, north, ve, vn, 0.0, span)
            distance = norm(east + ve * nearest, north + vn * nearest)
            if distance < meeting.distance - 1e-6:
                meeting.distance, meeting.closest, closest_tick = distance, t + nearest, tick
                meeting.state_a, meeting.state_b = row_a, row_b
            own_a = approach_factor(a, axes_a, east, north, ve, vn, span)
            own_b = approach_factor(b, axes_b, east, north, ve, vn, span)
            factor = min(factor, own_a, own_b)
            if not (a.under_way and b.under_way):
                own_a = approach_factor(a, rank_a, east, north, ve, vn, span)
                own_b = approach_factor(b, rank_b, east, north, ve, vn, span)
            if own_a < factor_a:
                factor_a, abeam_a = own_a, rank_a[1]
            if own_b < factor_b:
                factor_b, abeam_b = own_b, rank_b[1]
            t = until
    meeting.depth = 1 - factor
    return closest_tick, factor_a, abeam_a, factor_b, abeam_b


@formula
def _relative_kn(sog_a: float, cog_a: float, sog_b: float, cog_b: float) -> float:
    (ae, an), (be, bn) = unit(cog_a), unit(cog_b)
    sog_a, sog_b = sog_a if sog_a > 0 else 0.0, sog_b if sog_b > 0 else 0.0
    return norm(be * sog_b - ae * sog_a, bn * sog_b - an * sog_a)


@formula
def _measure(scene: Scene, spell: Record, meeting: Record, rules: Record) -> None:
    fixes, ship_a, ship_b = scene.fixes, scene.ships[spell.a], scene.ships[spell.b]
    meeting.a, meeting.b = spell.a, spell.b
    meeting.start, meeting.last = spell.first * rules.tick_s, spell.last * rules.tick_s
    tick, factor_a, abeam_a, factor_b, abeam_b = _approach(scene, spell, meeting, rules)
    a, b, t = scene.states[meeting.state_a], scene.states[meeting.state_b], meeting.closest
    i, j = _fix_at(fixes, a.fix, t), _fix_at(fixes, b.fix, t)

    lat, lon = hull_centre(fixes, i, t, a, ship_a, rules)
    east, north = offset_between(lat, lon, *hull_centre(fixes, j, t, b, ship_b, rules))
    meeting.lat, meeting.lon = moved(lat, lon, east / 2, north / 2)
    meeting.sog_a, meeting.cog_a, _ = motion_at(fixes[i], following(fixes, i), t, rules)
    meeting.sog_b, meeting.cog_b, _ = motion_at(fixes[j], following(fixes, j), t, rules)
    error = norm(error_m(fixes, i, t, ship_a, rules), error_m(fixes, j, t, ship_b, rules))
    meeting.error = error
    meeting.sure_depth = 1 - min(factor_a + error / abeam_a, factor_b + error / abeam_b)

    did_a, did_b = conduct(fixes, i, t, rules), conduct(fixes, j, t, rules)
    meeting.closing = _relative_kn(did_a.sog_before, did_a.cog_before, did_b.sog_before, did_b.cog_before)
    meeting.manoeuvre = max(did_a.manoeuvre, did_b.manoeuvre)
    very_close = error <= CONTACT_ERROR_M and meeting.distance <= _hull_reach_m(ship_a) + _hull_reach_m(ship_b) + error
    if very_close and meeting.closing >= rules.contact_kn:
        if a.under_way and b.under_way:
            hulls_overlap = meeting.distance + error <= max(ship_a.length, ship_b.length) / 2
        else:
            hulls_overlap = meeting.sure_depth > 0 and meeting.closing > rules.traffic_kn
        meeting.contact = suggests_contact(did_a, did_b, hulls_overlap, rules)
    meeting.size = min(1.0, math.sqrt(ship_a.length * ship_b.length) / rules.severe_length_m)
    small = _may_be_small(ship_a) or _may_be_small(ship_b)
    meeting.crowding = min(1.0, rules.fleet_ships / max(1, spell.crowd)) if small else 1.0

    meeting.geometry, meeting.give_way = kind_at_first_closing(scene, spell, tick, rules)
    meeting.evidence = did_a.heard * did_b.heard
    _judge_routine(scene, meeting, tick, rules)


@formula
def _judge_routine(scene: Scene, meeting: Record, tick: int, rules: Record) -> None:
    """Set the kind. What looks routine, but is too fast to be set aside, keeps its kind and loses severity."""
    states, at, first_tick, ships = scene.states, scene.at, scene.first_tick, scene.ships
    a, b = states[meeting.state_a], states[meeting.state_b]
    working = is_pilot_transfer(ships[a.ship], ships[b.ship], meeting.distance, rules) or is_working(
        states, at, first_tick, ships, a.ship, b.ship, tick, rules
    )
    traffic = is_traffic(meeting.sog_a, meeting.sog_b, math.cos(math.radians(meeting.cog_a - meeting.cog_b)), rules)
    meeting.kind = meeting.geometry
    if meeting.contact:
        return
    if not traffic and (working or is_berthing(a, b, rules)):
        meeting.kind = WORKING if working else BERTHING
    elif (
        working
        or (a.under_way and near_own_stop(states, at, first_tick, a, 2 * rules.berth_m, rules))
        or (b.under_way and near_own_stop(states, at, first_tick, b, 2 * rules.berth_m, rules))
    ):
        meeting.evidence *= FRINGE


@formula
def _hull_reach_m(ship: Record) -> float:
    """How far from the ship's position its hull may extend."""
    length = max(ship.length, UNKNOWN_HULL_M) if ship.length_assumed else ship.length
    return float(length * (0.5 if ship.antenna_known else 0.85))


@formula
def _may_be_small(ship: Record) -> bool:
    return bool(ship.length_assumed or ship.length < SMALL_CRAFT_M)


@kernel
def measure_spells(scene: Scene, spells: Array, rules: Record) -> Array:
    """A MEETING record for each spell."""
    meetings = np.zeros(len(spells), MEETING)
    for n in range(len(spells)):
        _measure(scene, spells[n], meetings[n], rules)
    return meetings
