"""How large a report is, and how long it takes to write and to open: medians of three.

    python benchmarks/report_cost.py --warehouse PATH [other options of `searoom report`]

Opening is timed in headless Chromium without a GPU, until every section is built and the first screen is painted.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright


def median_seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(3))


def open_page(browser: Browser, path: Path) -> None:
    with browser.new_context(viewport={"width": 1440, "height": 900}, offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        page.evaluate("new Promise(painted => requestAnimationFrame(() => requestAnimationFrame(painted)))")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        command = [Path(sys.executable).with_name("searoom"), "report", path, *sys.argv[1:]]
        writing_s = median_seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        opening_s = median_seconds(lambda: open_page(browser, path))
        print(f"{path.stat().st_size / 1e6:.1f} MB, written in {writing_s:.1f} s, opened in {opening_s:.1f} s")


if __name__ == "__main__":
    main()
