"""Sedona's indexed join of points to the user's zones."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD, SparkContext

from searoom.conf.errors import UserError
from searoom.jobs.session import sql_session

Points = tuple[NDArray[Any], NDArray[Any]]
"""Longitudes and latitudes."""
Hits = tuple[NDArray[Any], NDArray[Any]]
"""Places in an array of points, and for each a row of `zones` that holds it."""
POINTS_PER_ROW = 65_536


def zone_hits(context: SparkContext, points: "RDD[tuple[int, Points]]", zones: pa.Table) -> "RDD[tuple[int, Hits]]":
    """Which points lie in which zones, borders included. A key's hits come in any number of parts, in any order."""
    import shapely
    from pyspark.sql import functions as sql

    session = sedona_session(context)
    shapes = zones["geometry"].to_pylist()
    bounds = tuple(shapely.total_bounds(shapely.from_wkb(shapes)))
    outlines = session.createDataFrame(pa.table({"zone": np.arange(len(shapes), dtype=np.int32), "wkb": shapes}))
    outlines = outlines.selectExpr("zone", "ST_GeomFromWKB(wkb) as outline")
    # Points cross into the JVM as Arrow batches: row by row, that would take longer than the join.
    packed = session.createDataFrame(
        points.flatMap(partial(_pack, bounds)), "key long, points binary", verifySchema=False
    )
    located = packed.mapInArrow(_unpack, "key long, row long, lon double, lat double")
    located = located.selectExpr("key", "row", "ST_Point(lon, lat) as point")
    hits = located.join(sql.broadcast(outlines), sql.expr("ST_Intersects(outline, point)")).select("key", "row", "zone")
    rows: RDD[Any] = hits.mapInArrow(_repack, "key long, hits binary").rdd
    return rows.map(lambda row: (row.key, pickle.loads(row.hits)))


def sedona_session(context: SparkContext) -> Any:
    from sedona.spark import SedonaContext

    if "Sedona" in context.getConf().get("spark.kryo.registrator", ""):
        raise UserError("Sedona's Kryo registrator breaks its indexed join on Spark 4.1: unset spark.kryo.registrator.")
    session = sql_session(context)
    if not session.conf.get("searoom.sedona", None):
        jvm: Any = context._jvm
        jvm.System.setProperty("SCARF_NO_ANALYTICS", "true")  # or Sedona reports its use
        SedonaContext.create(session)
        session.conf.set("searoom.sedona", "true")
    return session


def _pack(bounds: tuple[float, ...], item: tuple[int, Points]) -> Iterator[tuple[int, bytes]]:
    key, (lon, lat) = item
    west, south, east, north = bounds
    near = np.flatnonzero((lon >= west) & (lon <= east) & (lat >= south) & (lat <= north))
    for start in range(0, len(near), POINTS_PER_ROW):
        rows = near[start : start + POINTS_PER_ROW]
        yield key, pickle.dumps((rows, lon[rows], lat[rows]))


def _unpack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for key, points in zip(batch["key"], batch["points"], strict=True):
            rows, lon, lat = pickle.loads(points.as_py())
            yield pa.record_batch({"key": np.full(len(rows), key.as_py()), "row": rows, "lon": lon, "lat": lat})


def _repack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        keys, rows, zones = (column.to_numpy() for column in batch.columns)
        distinct = np.unique(keys)
        hits = [pickle.dumps((rows[keys == key], zones[keys == key])) for key in distinct]
        yield pa.record_batch({"key": distinct, "hits": pa.array(hits, pa.binary())})
