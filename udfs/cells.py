"""H3 cells: which one holds a point, and their names and outlines."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from searoom.udfs.columns import Array


def cells_of(lat: Array, lon: Array, resolution: int) -> NDArray[np.int64]:
    from h3ronpy.vector import coordinates_to_cells

    if not len(lat):
        return np.empty(0, np.int64)
    cells = coordinates_to_cells(np.ascontiguousarray(lat), np.ascontiguousarray(lon), resolution)
    return np.asarray(pa.array(cells).to_numpy().astype(np.int64))


def cell_names(cells: NDArray[np.int64]) -> pa.Array:
    distinct, places = np.unique(cells, return_inverse=True)
    return pa.array([f"{cell:x}" for cell in distinct.tolist()], pa.string()).take(places)


def cell_geometry(names: Sequence[str]) -> list[bytes]:
    """Each cell's outline as WKB, split where it crosses the antimeridian."""
    import h3
    import shapely

    outlines = []
    for name in names:
        lat, lon = np.array(h3.cell_to_boundary(name)).T
        lat, lon = np.append(lat, lat[0]), np.unwrap(np.append(lon, lon[0]), period=360)
        if abs(lon[-1] - lon[0]) > 180:  # it goes round a pole
            lat, lon = np.append(lat, [np.sign(lat[0]) * 90] * 2), np.append(lon, [lon[-1], lon[0]])
        outline = shapely.polygons(np.column_stack([lon, lat]))
        if np.abs(lon).max() > 180:
            turns = (shapely.polygons(np.column_stack([lon + shift, lat])) for shift in (-360, 0, 360))
            outline = shapely.union_all([shapely.clip_by_rect(turn, -180, -90, 180, 90) for turn in turns])
        outlines.append(outline)
    return list(shapely.to_wkb(outlines))
