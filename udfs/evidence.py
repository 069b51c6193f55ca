"""What each ship did around the closest approach, read from its own fixes."""

import math
from typing import NamedTuple

from searoom.udfs.compiled import Array, Record, kernel
from searoom.udfs.geo import wrap

SUDDEN_S = 120.0
"""A change counts as sudden, and as part of the meeting, within this long of the closest approach."""
JUST_BEFORE_S = 15.0
"""Hulls touch before antennas are nearest, so the motion before a contact is read this much earlier."""
HARD_TURN_DEG = 60.0
HARD_SLOWING_KN = 8.0


class Conduct(NamedTuple):
    sog_before: float
    cog_before: float
    jolted: bool
    """It suddenly slowed or turned, or was stopped and was set moving."""
    silent: bool
    """It was heard regularly until the meeting, and not after."""
    drifting: bool
    """It was making way until the meeting, and not after."""
    manoeuvre: float


@kernel
def conduct(fixes: Array, i: int, t: float, rules: Record) -> Conduct:
    """The conduct of the ship whose last fix at or before the time `t` is `i`."""
    ship = fixes[i].ship
    while i > 0 and fixes[i].t > t - JUST_BEFORE_S and fixes[i - 1].ship == ship and fixes[i - 1].t >= t - SUDDEN_S:
        i -= 1
    before = fixes[i]
    making_way = before.sog >= rules.contact_kn
    earlier, heard_before, j = before, 1, i - 1
    while j >= 0 and fixes[j].ship == ship and fixes[j].t >= t - rules.evidence_s and heard_before < 64:
        if fixes[j].t >= t - SUDDEN_S:
            earlier = fixes[j]
        elif heard_before >= 3:
            break
        heard_before, j = heard_before + 1, j - 1
    last, slowest, fastest, turn, fastest_later = before, before.sog, before.sog, 0.0, -1.0
    for j in range(i + 1, len(fixes)):
        if fixes[j].ship != ship or fixes[j].t > t + rules.evidence_s or fastest_later >= rules.contact_kn:
            break
        last = fixes[j]
        if last.t <= t + SUDDEN_S:
            slowest, fastest = min(slowest, last.sog), max(fastest, last.sog)
            if making_way and last.sog >= rules.under_way_kn:
                turn = max(turn, abs(wrap(last.cog - before.cog)))
        elif last.t >= t + rules.evidence_s / 2:
            fastest_later = max(fastest_later, last.sog)
    slowed = before.sog - slowest >= max(rules.contact_kn, before.sog / 3)
    pushed = before.sog < rules.stop_kn and fastest >= 2 * rules.under_way_kn
    swerve = turn + abs(wrap(before.cog - earlier.cog)) if making_way and earlier.sog >= rules.contact_kn else turn
    manoeuvre = max(swerve / HARD_TURN_DEG, (max(earlier.sog, before.sog) - slowest) / HARD_SLOWING_KN)
    return Conduct(
        float(before.sog),
        float(before.cog),
        bool(slowed or pushed or turn >= rules.contact_turn_deg),
        bool(heard_before >= 3 and last.t <= t + SUDDEN_S and last.sog >= rules.contact_kn),
        bool(making_way and 0 <= fastest_later < rules.contact_kn),
        0.0 if math.isnan(manoeuvre) else min(1.0, manoeuvre),
    )


@kernel
def suggests_contact(a: Conduct, b: Conduct, closing_kn: float, rules: Record) -> bool:
    """Whether two ships that came very close then behaved as ships do that have collided."""
    if closing_kn < rules.contact_kn or not (a.jolted or b.jolted):
        return False
    if a.silent != b.silent:  # if both fall silent, it is the receiver that has failed
        return True
    slower, faster = (a, b) if a.sog_before < b.sog_before else (b, a)
    if slower.sog_before >= rules.contact_kn:
        return a.drifting or b.drifting
    # Coming to rest beside a slow or stopped ship is also how a ship berths. But that is done gently.
    return bool(faster.drifting and faster.sog_before > rules.traffic_kn and (slower.jolted or faster.jolted))
