"""A day's work in three steps: by ship, by slot of time, and for the whole day. No step needs Spark.

However the ships and the slots are shared out, the tables come out the same.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from searoom.conf.risk_tables import PERIOD_S
from searoom.conf.settings import Settings
from searoom.udfs.clock import DAY_S
from searoom.udfs.columns import seconds, timestamps
from searoom.udfs.compiled import Array
from searoom.udfs.encounters import encounter_rows, is_ranked, join_meetings
from searoom.udfs.packed import Packed, unpacked
from searoom.udfs.particulars import is_irregular
from searoom.udfs.slot import Risk, build_scene, fixes_around, meetings, overlap_s, region_risk, settle
from searoom.udfs.spells import PIECE_S
from searoom.udfs.states import Scene
from searoom.udfs.tracks import Tracks
from searoom.udfs.zones import Zoning

SLOT_COUNTS = tuple(count for count in range(1, DAY_S // PIECE_S + 1) if DAY_S // PIECE_S % count == 0)
"""The numbers of slots into which a day can be cut."""
THREADS = 2
"""A day's last step is one task, which other cores may be waiting for."""
PART_ROWS = 1_000_000


def in_parts(rows: int) -> list[slice]:
    """Equal parts of a table, enough to keep the threads busy if it is large."""
    count = 1 if rows < PART_ROWS / 10 else THREADS * math.ceil(rows / PART_ROWS / THREADS)
    return [slice(rows * n // count, rows * (n + 1) // count) for n in range(count)]


@dataclass(frozen=True)
class Slot:
    midnight_s: int
    number: int
    count: int

    @property
    def span(self) -> tuple[int, int]:
        start = self.midnight_s + self.number * DAY_S // self.count
        return start, start + DAY_S // self.count

    @property
    def watch(self) -> tuple[int, int]:
        """Where it looks for meetings: at the day's ends a little further, for those that cross midnight."""
        start, end = self.span
        return start - PERIOD_S * (self.number == 0), end + PIECE_S * (self.number == self.count - 1)


@dataclass(frozen=True)
class Parcel:
    """Some ships' fixes for one slot."""

    fixes: Packed
    ships: Array
    stops: Packed


@dataclass(frozen=True)
class Fleet:
    """Some ships, as the day's tables describe them."""

    ships: Array
    names: pa.Array
    heard: Array
    """Whether each has a good fix on the day itself."""


@dataclass(frozen=True)
class Scored:
    risk: Risk
    meetings: Array
    meeting_zones: Array
    """Rows of (meeting, zone)."""


def parcel_for(part: Slot, tracks: Tracks, settings: Settings) -> Parcel:
    (start, end), (before, after) = part.watch, overlap_s(settings)
    fixes, stops = fixes_around(tracks.fixes, start - before, end + after), tracks.stops[tracks.stops["t"] < end]
    return Parcel(Packed.of(fixes), tracks.ships, Packed.of(stops))


def fleet_of(tracks: Tracks, midnight_s: int) -> Fleet:
    t, heard = tracks.fixes["t"], np.zeros(len(tracks.ships), bool)
    heard[tracks.fixes["ship"][(t >= midnight_s) & (t < midnight_s + DAY_S)]] = True
    return Fleet(tracks.ships, tracks.names, heard)


def _by_mmsi(ships: Array) -> Array:
    return np.lexsort((ships["track"], ships["mmsi"]))


def scene_of(part: Slot, parcels: Sequence[Parcel], settings: Settings) -> tuple[Scene, Array]:
    """The slot's states and the day's stops, with the ships numbered in order of MMSI as in every other slot."""
    ships = _joined([parcel.ships for parcel in parcels])
    order = _by_mmsi(ships)
    numbers = np.split(np.argsort(order).astype(np.int32), np.cumsum([len(parcel.ships) for parcel in parcels]))

    def renumbered(parts: Sequence[Packed]) -> Array:
        fixes, views = unpacked(parts)
        for number, view in enumerate(views):
            view["ship"] = numbers[number][view["ship"]]
        return fixes

    scene = build_scene(renumbered([parcel.fixes for parcel in parcels]), ships[order], *part.watch, settings)
    return scene, renumbered([parcel.stops for parcel in parcels])


def _joined(arrays: Sequence[Array]) -> Array:
    """Joined as bytes, since numpy copies records field by field."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def score_slot(part: Slot, scene: Scene, stops: Array, zoning: Zoning, settings: Settings) -> Scored:
    settle(scene, zoning, settings)
    met = meetings(scene, *part.watch, settings, stops)
    held = np.concatenate([np.column_stack(zoning.holding(met[side])) for side in ("state_a", "state_b")])
    return Scored(region_risk(scene, zoning, *part.span, settings), met, np.unique(held, axis=0))


def day_tables(
    midnight_s: int, fleets: Sequence[Fleet], slots: Sequence[Scored], zone_names: pa.Array, settings: Settings
) -> dict[str, pa.Table]:
    """The tables `encounters`, `region_risk` and `vessel_risk`, from all the day's slots in order."""
    ships = _joined([fleet.ships for fleet in fleets])
    order = _by_mmsi(ships)
    names = pa.concat_arrays([fleet.names for fleet in fleets]).take(order)
    fleet = Fleet(ships[order], names, np.concatenate([fleet.heard for fleet in fleets])[order])

    met = _joined([scored.meetings for scored in slots])
    encounters, chosen = join_meetings(met, midnight_s, settings)
    offsets = np.cumsum([0] + [len(scored.meetings) for scored in slots])
    meeting, zone = np.concatenate([s.meeting_zones + np.array([offsets[n], 0]) for n, s in enumerate(slots)]).T
    encounter_of = np.full(len(met), -1)
    encounter_of[chosen] = np.arange(len(chosen))
    inside, zone = encounter_of[meeting][encounter_of[meeting] >= 0], zone[encounter_of[meeting] >= 0]
    first_zone = np.full(len(chosen), len(zone_names))
    np.minimum.at(first_zone, inside, zone)
    zones = zone_names.take(pa.array(first_zone, mask=first_zone == len(zone_names)))
    del met, encounter_of

    def describe(part: slice) -> pa.Table:
        return encounter_rows(encounters[part], fleet.ships, fleet.names, zones[part], settings)

    with ThreadPoolExecutor(THREADS) as threads:
        rows = pa.concat_tables(threads.map(describe, in_parts(len(encounters))))

    ranked = is_ranked(encounters)
    # One that is closest after midnight counts in the last period of the day that it belongs to.
    period = timestamps(np.minimum(seconds(rows["closest_time"]), midnight_s + DAY_S - 1) // PERIOD_S * PERIOD_S)
    in_cells = pa.table({"region": rows["region"], "time": period}).filter(ranked)
    in_zones = pa.table({"region": zone_names.take(zone), "time": period.take(inside)}).filter(ranked[inside])
    return {
        "encounters": rows,
        "region_risk": _region_rows([s.risk.regions for s in slots], pa.concat_tables([in_cells, in_zones])),
        "vessel_risk": _vessel_rows(fleet, [s.risk for s in slots], encounters[["a", "b"]][ranked], settings),
    }


def _region_rows(parts: Sequence[pa.Table], encounters: pa.Table) -> pa.Table:
    keys = ["region", "time"]
    counts = encounters.group_by(keys, use_threads=False).aggregate([([], "count_all")])
    rows = pa.concat_tables(parts).join(
        counts.rename_columns({"count_all": "encounters"}), keys, join_type="full outer", use_threads=False
    )
    rows = rows.sort_by([(key, "ascending") for key in keys])
    return pa.table({name: rows[name] if name in keys else rows[name].fill_null(0) for name in rows.column_names})


def _vessel_rows(fleet: Fleet, risks: Sequence[Risk], pairs: Array, settings: Settings) -> pa.Table:
    mmsi, first, owner = np.unique(fleet.ships["mmsi"], return_index=True, return_inverse=True)
    ships = fleet.ships[first]

    def total(by_track: Array) -> Array:
        return np.bincount(owner, by_track, len(mmsi))

    hours = total(np.sum([risk.ticks_under_way for risk in risks], axis=0)) * (settings.tracks.tick_s / 3600)
    tracks = total(fleet.heard).astype(np.int32)
    encounters = total(np.bincount(np.concatenate([pairs["a"], pairs["b"]]), minlength=len(owner))).astype(np.int32)
    rows = {
        "mmsi": mmsi,
        "name": fleet.names.take(first),
        "ship_type": pa.array(ships["type"], mask=ships["type"] == 0),
        "length_m": ships["length"],
        "length_assumed": ships["length_assumed"],
        "mmsi_irregular": is_irregular(mmsi),
        "tracks": tracks,
        "hours_under_way": hours,
        "risk_share": total(np.sum([risk.shares for risk in risks], axis=0)),
        "encounters": encounters,
    }
    return pa.table(rows).filter((tracks > 0) | (hours > 0) | (encounters > 0))
