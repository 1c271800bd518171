"""All that a track's parsers found, the doubted lines too, with the rows of each kind of line."""

import numpy as np

from runwatch.core.arrays import Floats, IndexColumn, Indices, differences, raised
from runwatch.core.names.made_up_keys import KIND, spare_key
from runwatch.parsers.batch import Batch
from runwatch.run.store.table import Table


class Evidence(Table):
    def __init__(self) -> None:
        super().__init__()
        # By code, in the order of their first lines. No array is ever changed.
        self.kind_rows: dict[float, Indices] = {}
        self.record_codes: dict[float, None] = {}  # of the kinds that are in no doubt
        self._stores: dict[float, IndexColumn] = {}  # most kinds come in one batch, and need none

    def extend(self, batch: Batch) -> None:
        super().extend(batch)
        first = len(self) - len(batch)
        if batch.withdrawn_records:
            self._withdraw_kinds(first)
        if KIND in batch.columns:
            self._sort_rows(batch.columns[KIND].rows + np.int32(first), batch.columns[KIND].values)

    def spare_values(self, code: float, slot: int, at: slice) -> Floats:
        return self.columns[spare_key(slot)].latest(self.kind_rows[code][at])

    def _withdraw_kinds(self, first: int) -> None:
        for code in [code for code, rows in self.kind_rows.items() if rows.item(-1) >= first]:
            store = self._store_of(code)
            store.truncate(int(store.view().searchsorted(np.int32(first))))
            self.kind_rows[code] = store.view()
            if not store:
                del self.kind_rows[code], self._stores[code]
                self.record_codes.pop(code, None)

    def _sort_rows(self, rows: Indices, codes: Floats) -> None:
        order = codes.argsort(kind="stable")
        rows, codes = rows.take(order), codes.take(order)
        starts = raised(differences(codes, 0) != 0)
        edges = [*starts.tolist(), len(rows)]
        groups = zip(rows[starts].tolist(), codes[starts].tolist(), edges, edges[1:], strict=False)
        for _, code, start, stop in sorted(groups):
            if code in self.kind_rows:
                store = self._store_of(code)
                store.extend(rows[start:stop])
                self.kind_rows[code] = store.view()
            else:
                self.kind_rows[code] = rows[start:stop].copy()
                if code > 0:
                    self.record_codes[code] = None

    def _store_of(self, code: float) -> IndexColumn:
        if code not in self._stores:
            self._stores[code] = IndexColumn()
            self._stores[code].extend(self.kind_rows[code])
        return self._stores[code]
