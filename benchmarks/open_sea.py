"""A day in NOAA's layout that is unlike the tiled harbour: ships all over the seas, each with its own name."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

MIDNIGHT = np.datetime64("2024-06-01", "s")


def write_open_sea(path: Path, ships: int = 12_000) -> None:
    """Each is heard every two minutes or so. Half lie in 300 ports, and the others wander out of them."""
    rng = np.random.default_rng(0)
    ports = rng.uniform((20, -160), (58, -60), (300, 2))
    lat, lon = (ports[rng.integers(len(ports), size=ships)] + rng.normal(0, 0.02, (ships, 2))).T
    sog, cog = rng.uniform(4, 20, ships) * (rng.random(ships) < 0.5), rng.uniform(0, 360, ships)
    lat, lon = (place + rng.normal(0, 1, ships) * (sog > 0) for place in (lat, lon))
    mmsi, unknown = 201_000_000 + rng.choice(570_000_000, ships, replace=False), pa.nulls(ships)
    particulars = {
        "VesselName": pa.array([f"VESSEL {name:X}" for name in rng.integers(2**40, size=ships)]),
        "IMO": pa.array([f"IMO{number}" for number in rng.integers(10**6, 10**7, ships)]),
        "CallSign": unknown,
        "VesselType": rng.choice([30, 37, 52, 60, 70, 80], ships),
        "Status": np.where(sog > 0, 0, 5),
        "Length": rng.integers(10, 300, ships),
        **dict.fromkeys(("Width", "Draft", "Cargo"), unknown),
        "TransceiverClass": pa.repeat("A", ships),
    }
    with path.open("wb") as out:
        for step in range(720):
            cog = (cog + rng.normal(0, 2, ships)) % 360
            lat = lat + sog / 1800 * np.cos(np.radians(cog))
            lon = lon + sog / 1800 * np.sin(np.radians(cog)) / np.cos(np.radians(lat))
            motion = {
                "MMSI": mmsi,
                "BaseDateTime": np.datetime_as_string(MIDNIGHT + step * 120 + rng.integers(10, size=ships)),
                "LAT": (lat + rng.normal(0, 3e-5, ships)).round(5),
                "LON": (lon + rng.normal(0, 3e-5, ships)).round(5),
                "SOG": sog.round(1),
                "COG": cog.round(1),
                "Heading": cog.round() % 360,
            }
            options = csv.WriteOptions(include_header=step == 0, quoting_style="none", quoting_header="none")
            csv.write_csv(pa.table(motion | particulars), out, options)
