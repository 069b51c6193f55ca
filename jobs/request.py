"""What `searoom run` was asked for, checked before anything is written."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from searoom.conf.errors import UserError
from searoom.conf.input_tables import REGISTER, ZONES
from searoom.conf.settings import Settings
from searoom.jobs.arguments import within
from searoom.jobs.forgotten import Forgotten
from searoom.jobs.ingest import Plan, Stray, plan_source
from searoom.jobs.ledger import Ledger
from searoom.jobs.plan import Basis, days_touched, source_fingerprint, why_due
from searoom.jobs.sources import Source, find_sources
from searoom.jobs.warehouse import Warehouse
from searoom.jobs.wording import count, list_days


@dataclass(frozen=True)
class Work:
    """A request, set against the warehouse as it stands."""

    ledger: Ledger
    forgotten: Forgotten
    basis: Basis
    reasons: dict[Source, str]
    """Why each file that must be read is due."""
    plans: dict[Source, Plan]
    unreadable: dict[Source, str]
    unchanged: list[Source]
    barred: list[Source]
    """Files that were forgotten."""
    skipped: list[str]
    """Files that are not data."""
    redo: list[date]
    """Stored days to compute again whatever the files bring."""


class Request:
    def __init__(self, args: argparse.Namespace, settings: Settings) -> None:
        self._args, self._settings = args, settings
        found = find_sources(args.inputs) if args.inputs else None
        self.sources = found.sources if found else []
        self._skipped = found.skipped if found else []
        if (args.no_zones and args.zones is not None) or (args.no_register and args.register is not None):
            raise UserError("Zones or a register can be given or dropped, but not both.")
        self.zones: pa.Table | None = ZONES.schema.empty_table() if args.no_zones else None
        self.register: pa.Table | None = REGISTER.schema.empty_table() if args.no_register else None
        if args.zones is not None:
            from searoom.udfs.readers.zones import read_zones

            self.zones = read_zones(args.zones)
        if args.register is not None:
            from searoom.udfs.readers.register import read_register

            self.register = read_register(args.register, settings.reading)
        self._plans: dict[Source, Plan | UserError] = {}

    def against(self, warehouse: Warehouse) -> Work:
        """Raises UserError if the request is a mistake. A file's header is read once, however often this is called."""
        if not self.sources:
            self._require_warehouse(warehouse)
        warehouse.exists()
        ledger, forgotten = Ledger(warehouse), Forgotten(warehouse)
        zones = warehouse.read(ZONES) if self.zones is None else self.zones
        register = warehouse.read(REGISTER) if self.register is None else forgotten.without(self.register)
        basis = Basis(self._settings, zones, register)

        barred, unchanged, reasons = [], [], {}
        for source in self.sources:
            stored = ledger.sources.get(source.source_id)
            if forgotten.has_source(source.uri):
                barred.append(source)
            elif reason := why_due(stored, source_fingerprint(source.fingerprint, self._settings)):
                reasons[source] = reason
            else:
                unchanged.append(source)
        plans, unreadable, strays = self._read_headers(list(reasons), ledger)
        for source, problem in (unreadable | strays).items():
            if source.named or not (plans or unchanged or barred):
                raise UserError(problem)
        return Work(
            ledger=ledger,
            forgotten=forgotten,
            basis=basis,
            reasons={source: reason for source, reason in reasons.items() if source not in strays},
            plans=plans,
            unreadable=unreadable,
            unchanged=unchanged,
            barred=barred,
            skipped=sorted([*self._skipped, *(source.uri for source in strays)]),
            redo=self._redo(ledger, basis),
        )

    def _require_warehouse(self, warehouse: Warehouse) -> None:
        if not (self._args.first or self._args.last or warehouse.exists()):
            raise UserError("Name the AIS files, folders or globs to read (see `searoom run --help`).")
        warehouse.require()

    def _read_headers(
        self, sources: list[Source], ledger: Ledger
    ) -> tuple[dict[Source, Plan], dict[Source, str], dict[Source, str]]:
        """The files that can be read, those that cannot, and those that were never meant as AIS data."""

        def plan(source: Source) -> Plan | UserError:
            try:
                return self._plans.get(source) or plan_source(source, self._settings)
            except UserError as error:
                return error

        with ThreadPoolExecutor(8) as threads:  # on S3 each header is a round trip
            self._plans = dict(zip(sources, threads.map(plan, sources), strict=True))
        plans, unreadable, strays = {}, {}, {}
        for source, result in self._plans.items():
            if isinstance(result, Plan):
                plans[source] = result
            elif isinstance(result, Stray) and source.source_id not in ledger.sources:
                strays[source] = str(result)
            else:
                unreadable[source] = str(result)
        return plans, unreadable, strays

    def _redo(self, ledger: Ledger, basis: Basis) -> list[date]:
        first, last = self._args.first, self._args.last
        days = set(within(ledger.days, first, last) if first or last else ())
        if (first or last) and not (days or self.sources):
            held = f"{count(len(ledger.days), 'day')}: {list_days(ledger.days)}" if ledger.days else "no days"
            raise UserError(f"No stored day lies in that period; the warehouse has {held}.")
        # Whoever names files together with zones or a register wants those files' days to have them.
        given = [part for part, table in (("zones", self.zones), ("register", self.register)) if table is not None]
        stale = basis.stale_days(ledger.days, given)
        for source in self.sources if stale else ():
            if stored := ledger.sources.get(source.source_id):
                days |= days_touched(stored.spans, ()) & stale.keys()
        return sorted(days)
