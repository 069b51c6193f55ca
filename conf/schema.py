"""How a warehouse table is declared."""

from dataclasses import dataclass

import pyarrow as pa

TIME = pa.timestamp("us", "UTC")
DAY = pa.date32()
TEXT = pa.string()
FLAG = pa.bool_()
INT = pa.int32()
LONG = pa.int64()
FLOAT = pa.float32()
DOUBLE = pa.float64()
WKB = pa.binary()


@dataclass(frozen=True)
class Table:
    name: str
    row: str
    """What one row stands for."""
    columns: tuple[tuple[str, pa.DataType, str], ...]
    """Each column's name, type and meaning."""
    key: tuple[str, ...] = ()
    partition_by: tuple[str, ...] = ()

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(pa.field(name, kind, metadata={"comment": meaning}) for name, kind, meaning in self.columns)

    @property
    def file_schema(self) -> pa.Schema:
        """The columns inside a data file: Delta keeps partition values in its log."""
        return pa.schema((name, kind) for name, kind, _ in self.columns if name not in self.partition_by)
