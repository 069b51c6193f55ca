"""Timing a whole command, with the peak memory of all its processes."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
SAMPLE_S = 0.5
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    """The peak proportional set size, which counts each shared page once."""


def _bytes(parent: psutil.Popen, proportional: bool) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if proportional else process.memory_info().rss
    return total


def timed(command: Command, exit_code: int = 0) -> Timing:
    with tempfile.TemporaryFile("w+") as log:
        start, peak, most_resident = time.perf_counter(), 0, 0
        process = psutil.Popen(command, stdout=log, stderr=log)
        while True:
            try:
                ended = process.wait(SAMPLE_S)
                break
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                # Reading the proportional size walks every page and slows the command, so only a new high gets that.
                if (resident := _bytes(process, proportional=False)) > 1.02 * most_resident:
                    most_resident, peak = resident, max(peak, _bytes(process, proportional=True))
        seconds = time.perf_counter() - start
        if ended != exit_code:
            log.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} ended with {ended}:\n{log.read()[-2000:]}")
    return Timing(seconds, peak / 1e9)


def median(timings: Sequence[Timing]) -> Timing:
    return Timing(statistics.median(t.seconds for t in timings), max(t.gigabytes for t in timings))
