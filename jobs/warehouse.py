"""The Delta tables of a warehouse: creating, committing and reading them, with no Spark."""

import json
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from functools import reduce
from operator import and_
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
from deltalake import DeltaTable
from deltalake.exceptions import TableNotFoundError
from deltalake.transaction import AddAction
from pyarrow.fs import FileType

from searoom.conf.errors import UserError
from searoom.conf.schema import Table
from searoom.conf.tables import FORMAT_VERSION
from searoom.jobs.storage import DataFile, Storage, locate, normalise

MARKER = "searoom.json"
Values = Collection[date] | Collection[str]


class Warehouse:
    """A table that was never written reads as empty. Tasks are given `storage`, never this object."""

    def __init__(self, location: str | Path) -> None:
        self.root = normalise(location)
        self.storage = Storage(self.root)
        self.before_commit: Callable[[], None] = lambda: None

    def exists(self) -> bool:
        """Whether there is a warehouse here. One in a newer format is refused."""
        filesystem, root = locate(self.root)
        if filesystem.get_file_info(f"{root}/{MARKER}").type != FileType.File:
            return False
        with filesystem.open_input_stream(f"{root}/{MARKER}") as marker:
            version = json.loads(marker.read())["format"]
        if version > FORMAT_VERSION:
            raise UserError(
                f"The warehouse {self.root} has format {version}, and this release reads up to {FORMAT_VERSION}: "
                "upgrade searoom."
            )
        return True

    def require(self) -> None:
        if not self.exists():
            raise UserError(f"There is no warehouse at {self.root}: check --warehouse, or start with `searoom run`.")

    def create(self) -> None:
        if self.exists():
            return
        filesystem, root = locate(self.root)
        filesystem.create_dir(root)
        with filesystem.open_output_stream(f"{root}/{MARKER}.new") as marker:
            marker.write(json.dumps({"format": FORMAT_VERSION}).encode())
        filesystem.move(f"{root}/{MARKER}.new", f"{root}/{MARKER}")

    def url(self, table: Table) -> str:
        return f"{self.root if '://' in self.root else Path(self.root).as_uri()}/{table.name}"

    def open(self, table: Table) -> DeltaTable | None:
        filesystem, root = locate(self.root)
        if filesystem.get_file_info(f"{root}/{table.name}/_delta_log").type == FileType.NotFound:
            return None
        try:
            return DeltaTable(self.url(table))
        except TableNotFoundError:  # its creation was cut short
            return None

    def open_or_create(self, table: Table) -> DeltaTable:
        return self.open(table) or DeltaTable.create(
            self.url(table),
            table.schema,
            mode="ignore",
            partition_by=list(table.partition_by),
            name=table.name,
            description=f"One row per {table.row}",
        )

    def files(self, table: Table, **where: Values) -> list[DataFile]:
        """The committed files, in the partitions whose values are among those given."""
        delta = self.open(table)
        if delta is None:
            return []
        actions = pa.table(delta.get_add_actions(flatten=True))
        for name, values in where.items():
            kind = table.schema.field(name).type
            actions = actions.filter(ds.field(f"partition.{name}").isin(pa.array(list(values), kind)))
        names = ["path", "num_records", "size_bytes", *(f"partition.{name}" for name in table.partition_by)]
        return [
            DataFile(table.name, unquote(path), dict(zip(table.partition_by, values, strict=True)), rows, size)
            for path, rows, size, *values in sorted(zip(*actions.select(names).to_pydict().values(), strict=True))
        ]

    def dataset(self, table: Table, files: Sequence[DataFile]) -> ds.Dataset:
        """These files as one dataset, with their partition columns."""
        filesystem, root = locate(self.root)
        schema = pa.schema(field.remove_metadata() for field in table.schema)

        def holds(name: str, value: object) -> ds.Expression:
            return ds.field(name).is_null() if value is None else ds.field(name) == value

        return ds.FileSystemDataset.from_paths(
            [f"{root}/{table.name}/{file.path}" for file in files],
            schema=schema,
            format=ds.ParquetFileFormat(),
            filesystem=filesystem,
            partitions=[reduce(and_, (holds(*item) for item in f.partition.items()), ds.scalar(True)) for f in files],
        )

    def read(self, table: Table, columns: Sequence[str] | None = None, **where: Values) -> pa.Table:
        return self.dataset(table, self.files(table, **where)).to_table(columns=columns and list(columns))

    def replace(self, table: Table, files: Iterable[DataFile], **where: Values) -> int:
        """Make these files the whole content of the given partitions, atomically. Returns the table's version."""
        return self._commit(table, list(files), "overwrite", where)

    def overwrite(self, table: Table, data: pa.Table) -> int:
        """Replace the whole of a table that has no partitions."""
        return self.replace(table, [self.storage.write(table, data, {})] if len(data) else [])

    def append(self, table: Table, data: pa.Table) -> int:
        """Add rows to a table that has no partitions."""
        return self._commit(table, [self.storage.write(table, data, {})], "append", {})

    def _commit(self, table: Table, files: list[DataFile], mode: str, where: dict[str, Values]) -> int:
        self._check(table, files, where)
        delta = self.open_or_create(table)
        if not all(where.values()):
            return delta.version()
        now_ms = int(time.time() * 1000)
        actions = [
            AddAction(
                file.path,
                file.size,
                {name: None if value is None else str(value) for name, value in file.partition.items()},
                now_ms,
                True,
                json.dumps({"numRecords": file.rows}),  # other statistics would keep MMSIs in the log for good
            )
            for file in files
        ]
        filters = [(name, "in", [str(value) for value in values]) for name, values in where.items()]
        self.before_commit()
        delta.create_write_transaction(actions, mode, delta.schema(), list(table.partition_by), filters or None)
        delta.update_incremental()
        return delta.version()

    def _check(self, table: Table, files: list[DataFile], where: dict[str, Values]) -> None:
        """Delta commits a missing file, or one outside the replaced partitions, without complaint."""
        filesystem, root = locate(self.root)
        found = filesystem.get_file_info([f"{root}/{table.name}/{file.path}" for file in files])
        for file, info in zip(files, found, strict=True):
            if info.size != file.size:
                raise OSError(f"{info.path} is not as its task wrote it: do the executors share the warehouse?")
            if any(file.partition[name] not in values for name, values in where.items()):
                raise ValueError(f"{info.path} lies outside the partitions being replaced")
