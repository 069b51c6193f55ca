"""A regatta in NOAA's layout: many small boats that tack about within 3 nm of each other for two hours."""

from pathlib import Path

import numpy as np
import pandas as pd

FIRST_MMSI = 338_000_001
RADIUS_M, REPORT_S = 2700, 30


def write_regatta(path: Path, start: str, boats: int = 2000, hours: int = 2) -> None:
    rng, steps = np.random.default_rng(0), []
    place = RADIUS_M * np.sqrt(rng.random(boats)) * np.exp(2j * np.pi * rng.random(boats))  # north + east i
    course, kn = rng.uniform(0, 2 * np.pi, boats), rng.uniform(4, 8, boats)
    phase = rng.integers(0, REPORT_S, boats)
    for second in range(0, hours * 3600, REPORT_S):
        course = np.where(rng.random(boats) < 0.08, course + rng.choice([-1.5, 1.5], boats), course)
        course = np.where(np.abs(place) > RADIUS_M, np.angle(-place) + rng.uniform(-0.5, 0.5, boats), course)
        rows = {
            "MMSI": FIRST_MMSI + np.arange(boats),
            "BaseDateTime": np.datetime64(start, "s") + second + phase,
            "LAT": (30 + place.real / 110_852).round(5),
            "LON": (-60 + place.imag / 96_486).round(5),
            "SOG": kn.round(1),
            "COG": np.degrees(course).round() % 360,
        }
        steps.append(pd.DataFrame(rows))
        place = place + kn * 0.5144 * REPORT_S * np.exp(1j * course)
    pd.concat(steps).assign(VesselType=36, Length=12).to_csv(path, index=False)
