"""How kernels are compiled, and how settings reach them."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from searoom.conf.section import Section

Array = NDArray[Any]
Record = Any
"""One element of a structured array. Kernels read its fields as attributes."""
F = TypeVar("F", bound=Callable[..., Any])


def _cache_folder() -> str:
    """A folder for this exact source: numba notices a change in a kernel's own file, but not in what it calls."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text)).hexdigest()[:16]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    writable = os.access(home if home.exists() else home.parent, os.W_OK)
    return str(home / "searoom" / digest if writable else Path(tempfile.mkdtemp(prefix="searoom-")))


_CACHE = _cache_folder()


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code for later runs."""
    own, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE
    try:
        return cast(F, numba.njit(cache=True, error_model="numpy", nogil=True)(function))
    finally:
        numba.config.CACHE_DIR = own


def as_record(*sections: Section, **more: float) -> Record:
    """The numbers and switches of these settings as one record of floats, which a kernel can take."""
    values = {name: value for section in sections for name, value in section if isinstance(value, int | float)} | more
    return np.rec.array([tuple(values.values())], dtype=[(name, "f8") for name in values])[0]
