"""The forecast tables."""

from searoom.conf.schema import Table

TABLES: tuple[Table, ...] = ()
