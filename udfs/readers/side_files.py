"""Small inputs that are read whole, wherever they are kept."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pyarrow.fs import FileSelector, FileSystem, FileType, copy_files

from searoom.conf.errors import UserError
from searoom.udfs.readers.rows import BadFile

_store = cache(FileSystem.from_uri)


def in_store(url: str) -> tuple[FileSystem, str]:
    """One client for each bucket. The key is taken as written: as part of a URL, a space or a # would break it."""
    scheme, _, rest = url.partition("://")
    bucket, slash, key = rest.partition("/")
    filesystem, root = _store(f"{scheme}://{bucket}")
    return filesystem, f"{root}{slash}{key}"


@contextmanager
def local_copy(location: str | Path) -> Iterator[Path]:
    """The file on this machine, with those that share its stem, as a Shapefile's do."""
    location = re.sub("^s3a://", "s3://", str(location).removeprefix("file://"))
    if "://" not in location:
        if not location or not Path(location).expanduser().exists():
            raise BadFile("does not exist")
        yield Path(location).expanduser().resolve()
        return
    if re.match(r"https?://|\w+://[^/@]*:.*@|.*\?\w+=", location):
        raise UserError("Give zones and registers as a path or an s3:// URL, with any credentials in the environment.")
    filesystem, path = in_store(location)
    if filesystem.get_file_info(path).type != FileType.File:
        raise BadFile("does not exist")
    paths = [path]
    if path.lower().endswith(".shp"):
        beside = filesystem.get_file_info(FileSelector(path.rpartition("/")[0]))
        paths = [each.path for each in beside if each.is_file and Path(each.path).stem == Path(path).stem]
    with tempfile.TemporaryDirectory() as folder:
        for each in paths:
            copy_files(each, str(Path(folder, Path(each).name)), source_filesystem=filesystem)
        yield Path(folder, Path(path).name)
