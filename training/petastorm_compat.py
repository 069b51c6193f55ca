"""Petastorm's batch reader, on a pyarrow that Spark accepts.

Petastorm 0.12.1 is written against pyarrow's legacy Parquet dataset API. This supplies the small part of it that
`make_batch_reader` uses on a list of files. pyarrow.parquet itself is not modified.
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSystem, LocalFileSystem


@dataclass(frozen=True)
class _Piece:
    path: str
    open_file_func: Callable[[str], pa.NativeFile]
    row_group: int | None = None
    partition_keys: Sequence[Any] = ()

    def get_metadata(self) -> pq.FileMetaData:
        with self.open_file_func(self.path) as file:
            return pq.read_metadata(file)

    def read(self, columns: set[str], partitions: None = None) -> pa.Table:
        with self.open_file_func(self.path) as file:
            return pq.ParquetFile(file).read_row_group(self.row_group, columns=sorted(columns), use_threads=False)


class _Dataset:
    metadata = common_metadata = partitions = None

    def __init__(self, paths: list[str], filesystem: Any, **_legacy: Any) -> None:
        self.fs, self.paths = filesystem, paths
        self.pieces = [_Piece(path, filesystem.open) for path in paths]


def _supply_legacy_api() -> Callable[..., Any]:
    removed = {"filesystem": {"LocalFileSystem": LocalFileSystem}, "hdfs": {"HadoopFileSystem": type("Unused", (), {})}}
    for name, contents in removed.items():
        sys.modules[f"pyarrow.{name}"] = module = ModuleType(f"pyarrow.{name}")
        vars(module).update(contents)
    vars(np).update(unicode_=np.str_, string_=np.bytes_)
    legacy = SimpleNamespace(ParquetDataset=_Dataset, ParquetDatasetPiece=_Piece)
    for name in ("reader", "arrow_reader_worker", "etl.dataset_metadata"):
        vars(import_module(f"petastorm.{name}"))["pq"] = legacy
    make: Callable[..., Any] = import_module("petastorm").make_batch_reader
    return make


_make_batch_reader = _supply_legacy_api()


def batch_reader(filesystem: FileSystem, folder: str, names: Sequence[str], **options: Any) -> Any:
    """A reader of these files, through Arrow's file system, so that it reaches storage as everything else does."""
    opener = SimpleNamespace(open=lambda path: filesystem.open_input_file(f"{folder}{path}"))
    return _make_batch_reader([f"file:///{name}" for name in names], filesystem=opener, **options)
