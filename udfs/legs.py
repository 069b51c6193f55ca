"""Where a ship is between two fixes, and how well that is known."""

import math

from searoom.udfs.compiled import Array, Record, kernel
from searoom.udfs.geo import KNOT, angle_between, distance, moved, norm, offset, unit, wrap


@kernel
def velocity(fix: Record) -> tuple[float, float]:
    """East and north, in m/s; zero if unknown."""
    east, north = unit(fix.cog)
    speed = fix.sog * KNOT if fix.sog > 0 else 0.0
    return east * speed, north * speed


@kernel
def place_between(a: Record, b: Record, t: float) -> tuple[float, float]:
    """The trajectory paper's linear interpolation, mended to start from the earlier fix."""
    share = (t - a.t) / (b.t - a.t)
    return a.lat + (b.lat - a.lat) * share, wrap(a.lon + wrap(b.lon - a.lon) * share)


@kernel
def motion_between(a: Record, b: Record, t: float) -> tuple[float, float, float]:
    """Speed, course and heading, likewise."""
    share = (t - a.t) / (b.t - a.t)
    return (
        a.sog + (b.sog - a.sog) * share,
        angle_between(a.cog, b.cog, share),
        angle_between(a.heading, b.heading, share),
    )


@kernel
def is_leg(a: Record, b: Record, rules: Record) -> bool:
    """Whether two successive fixes are near enough in time to place the ship between them."""
    gap_s = b.t - a.t
    if a.ship != b.ship or gap_s <= 0:
        return False
    if gap_s <= rules.gap_s:
        return True
    slow = a.sog < rules.under_way_kn and b.sog < rules.under_way_kn
    return bool(slow and gap_s <= rules.stopped_gap_s and distance(a, b) < rules.stop_kn * KNOT * gap_s)


@kernel
def following(fixes: Array, i: int) -> Record:
    """The next fix in the array; at its end, the same one, which makes no leg."""
    return fixes[min(i + 1, len(fixes) - 1)]


@kernel
def known_until(a: Record, b: Record, rules: Record) -> float:
    """Until when the fix `a`, which `b` follows, places the ship."""
    if is_leg(a, b, rules):
        return float(b.t)
    carried: float = a.t + rules.carry_s + 1e-3  # inclusive
    return min(carried, b.t) if a.ship == b.ship and b.t > a.t else carried


@kernel
def place_at(a: Record, b: Record, t: float, rules: Record) -> tuple[float, float]:
    """On the leg if there is one, or else by dead reckoning."""
    if is_leg(a, b, rules):
        return place_between(a, b, t)
    ve, vn = velocity(a)
    return moved(a.lat, a.lon, ve * (t - a.t), vn * (t - a.t))


@kernel
def motion_at(a: Record, b: Record, t: float, rules: Record) -> tuple[float, float, float]:
    if is_leg(a, b, rules):
        return motion_between(a, b, t)
    return float(a.sog), float(a.cog), float(a.heading)


UNSEEN_TURN_RAD_S = 0.002
"""The rate of turn that two fixes can hide. It makes the error bound below hold nine times in ten in a busy harbour."""


@kernel
def position_error(fixes: Array, i: int, t: float, rules: Record) -> float:
    """How far `place_at` may be out, in metres: the fix itself, the bend between fixes, and the clock."""
    a, b = fixes[i], following(fixes, i)
    since = t - a.t
    if is_leg(a, b, rules):
        (ae, an), (be, bn) = velocity(a), velocity(b)
        speed = max(norm(ae, an), norm(be, bn))
        acceleration = norm(be - ae, bn - an) / (b.t - a.t) + speed * UNSEEN_TURN_RAD_S
        bend = acceleration * since * (b.t - t) / 2
    else:
        ae, an = velocity(a)
        bend = norm(ae, an) * 3 * UNSEEN_TURN_RAD_S * since * since / 2
    # A wandering clock shows as legs that are longer or shorter than the ship's speed makes them.
    slip, legs = 0.0, 0
    for j in range(max(0, i - 2), min(i + 3, len(fixes) - 1)):
        start, end = fixes[j], fixes[j + 1]
        if start.ship == a.ship and end.ship == a.ship and start.t >= t - rules.gap_s and end.t <= t + rules.gap_s:
            east, north = offset(start, end)
            slip += (norm(east, north) - (start.sog + end.sog) / 2 * KNOT * (end.t - start.t)) ** 2
            legs += 1
    return math.sqrt(rules.gnss_error_m**2 + bend**2 + (slip / legs if slip > 0 else 0.0))
