"""Keeping `regions` equal to the zones in force plus whatever `region_risk` names."""

from collections.abc import Mapping
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from searoom.conf.risk_tables import REGION_RISK, REGIONS
from searoom.jobs.warehouse import Warehouse
from searoom.udfs.cells import cell_geometry


def update_regions(warehouse: Warehouse, zones: pa.Table, named: Mapping[date, set[str]]) -> None:
    """`named` has the regions of each day whose `region_risk` has just been replaced.

    A region's first day vouches for it. So other days are searched only when that very day loses it, and only the
    later ones, of which a nightly run has none.
    """
    stored = warehouse.read(REGIONS)
    before: dict[str, date | None] = dict(
        zip(*stored.select(["region", "first_day"]).to_pydict().values(), strict=True)
    )
    first_days = {region: day for region, day in before.items() if day and region in named.get(day, (region,))}
    if lost := {region: day for region, day in before.items() if day and region not in first_days}:
        first_days |= _next_days(warehouse, lost, named)
    for day, regions in named.items():
        first_days |= {region: min(day, first_days.get(region, day)) for region in regions}

    shapes = dict(zip(*zones.select(["name", "geometry"]).to_pydict().values(), strict=True))
    new_cells = sorted(first_days.keys() - before.keys() - shapes.keys())
    kept = stored.filter(pc.is_in(stored["region"], pa.array(first_days.keys() - shapes.keys(), pa.string())))
    columns = {
        "region": [*kept["region"].to_pylist(), *new_cells, *shapes],
        "kind": kept["kind"].to_pylist() + ["cell"] * len(new_cells) + ["zone"] * len(shapes),
        "geometry": [*kept["geometry"].to_pylist(), *(cell_geometry(new_cells) if new_cells else ()), *shapes.values()],
    }
    columns["first_day"] = [first_days.get(region) for region in columns["region"]]
    regions = pa.table(columns, schema=stored.schema).sort_by("region")
    if not regions.equals(stored):
        warehouse.overwrite(REGIONS, regions)


def _next_days(warehouse: Warehouse, lost: Mapping[str, date], named: Mapping[date, set[str]]) -> dict[str, date]:
    """The first day, other than those just replaced, that still has each region."""
    found: dict[str, date] = {}
    since = min(lost.values())
    for file in sorted(warehouse.files(REGION_RISK), key=lambda file: str(file.day)):
        if file.day and file.day > since and file.day not in named and len(found) < len(lost):
            regions = warehouse.storage.read(file, ["region"], dictionaries=["region"])["region"].unique().to_pylist()
            found = dict.fromkeys(lost.keys() & regions, file.day) | found
    return found
