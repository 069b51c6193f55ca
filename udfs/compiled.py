"""How kernels are compiled, and how settings reach them."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import UserProvidedCacheLocator

from searoom.conf.section import Section

Record = Any
"""One element of a structured array. Kernels read its fields as attributes."""
F = TypeVar("F", bound=Callable[..., Any])
_IMPORT = re.compile(rb"^from searoom\.udfs\.(\w+) import", re.MULTILINE)


class AnyInstall(UserProvidedCacheLocator):  # type: ignore[misc]
    """The digest identifies the code, wherever and whenever it was unpacked: executors get a new copy with each job."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""

    def get_source_stamp(self) -> int:
        return 0


@cache
def _digest(path: Path) -> str:
    """Of a module and all that it imports from here: numba notices a change in a kernel's own file, but no other."""
    text = path.read_bytes()
    imported = [_digest(Path(__file__).with_name(f"{name.decode()}.py")) for name in _IMPORT.findall(text)]
    return hashlib.sha256(text + "".join(imported).encode()).hexdigest()[:16]


@cache
def _cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    if os.access(home if home.exists() else home.parent, os.W_OK):
        return home / "searoom"
    folder = tempfile.mkdtemp(prefix="searoom-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def cache_of(module: Path) -> Path:
    return _cache_folder() / _digest(module)


def _compile(function: F, **options: bool) -> F:
    config, folder = numba.config, cache_of(Path(function.__code__.co_filename))
    own = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}.{AnyInstall.__name__}"
    try:
        return cast(F, numba.njit(cache=True, error_model="numpy", nogil=True, **options)(function))
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = own


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code for later runs."""
    return _compile(function, _nrt=True)


def formula(function: F) -> F:
    """A kernel that neither makes nor returns an array. It counts no references, so calling it costs nothing."""
    return _compile(function, _nrt=False)


def as_record(*sections: Section, **more: float) -> Record:
    """The numbers and switches of these settings as one record of floats, which a kernel can take."""
    values = {name: value for section in sections for name, value in section if isinstance(value, int | float)} | more
    return np.rec.array([tuple(values.values())], dtype=[(name, "f8") for name in values])[0]
