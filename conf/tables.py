"""Every table of the warehouse, by name."""

from searoom.conf import forecast_tables, input_tables, risk_tables, run_tables

FORMAT_VERSION = 1
"""The stored format. It rises, with a migration, when an older release could no longer read a warehouse."""

MARKER = "searoom.json"
"""The file that makes a folder a warehouse, and gives its format."""
WINDOWS = "windows"
"""The folder of training windows, which can always be made again."""

TABLES = {
    table.name: table for group in (risk_tables, forecast_tables, input_tables, run_tables) for table in group.TABLES
}
