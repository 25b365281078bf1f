"""The site of a call whose options are columns or subqueries."""

import weakref
from dataclasses import replace
from functools import partial

from ordmap_polars._compiler.language import allocate_span
from ordmap_polars._core.key_cache import KeyResolver
from ordmap_polars._core.workspace import describe_column
from ordmap_polars._duckdb.kernels.records import ThreadState, VectorPath
from ordmap_polars._duckdb.planning import Arguments, plan_site
from ordmap_polars._duckdb.sites import CallSite, PlannedSite, get_argument_vector
from ordmap_polars._duckdb.values import read_cell
from ordmap_polars._kernels import codes
from ordmap_polars._kernels.records import ColumnView
from ordmap_polars.exceptions import ArgumentError

#: How many distinct combinations of varying options each thread keeps a site for.
_MAX_CACHED_SITES = 256


class VaryingSite(CallSite):
    """Plans a site for each distinct combination of values."""

    def __init__(self, arguments: Arguments, varying: list[str]) -> None:
        self._arguments, names = arguments, list(arguments.types)
        self._indices = {name: names.index(name) for name in varying}
        self._types = [arguments.types[name] for name in varying]
        paths = [VectorPath(-1, index) for index in self._indices.values()]
        for parent, column_type in enumerate(self._types):  # which grows as children are found
            if not column_type.children and column_type.storage == codes.ANY_STORAGE:
                raise ArgumentError(t"none of the options {varying} takes a {column_type}")
            path = paths[parent]
            path.first_child, path.child_count = len(paths), len(column_type.children)
            path.array_size = column_type.array_size or 0
            paths += [VectorPath(parent, index) for index in range(path.child_count)]
            self._types += column_type.children
        super().__init__(paths, len(names))
        self.record.varying_count = len(varying)
        self._finalizers: dict[int, PlannedSite] = {}

    def reset(self) -> None:
        self._drop_workers()  # whose cached sites point to the finalizers
        self._finalizers.clear()

    def _complete_worker(self, worker: ThreadState) -> None:
        columns = allocate_span(ColumnView, len(self._types))
        for column, column_type in zip(columns.owner, self._types, strict=True):
            describe_column(column, column_type)
        # Through weak references, so that the site's memory is freed without a garbage collection.
        find_site = partial(VaryingSite._find_site, weakref.proxy(self), weakref.proxy(worker))
        worker.resolver = KeyResolver(find_site, _MAX_CACHED_SITES)
        worker.attach(columns=columns, site_cache=worker.resolver.cache)

    def _find_site(self, worker: ThreadState, *_: object) -> tuple[int, object]:
        types = self._arguments.types
        values = {
            name: read_cell(get_argument_vector(worker, index), worker.key_row, types[name])
            for name, index in self._indices.items()
        }
        site = plan_site(replace(self._arguments, constants=self._arguments.constants | values))
        if site.finalizer:  # states point to it, so it must outlive the thread's cache
            options_hash = site.finalizer.record.options_hash
            site.finalizer = self._finalizers.setdefault(options_hash, site.finalizer)
            site.record.finalizer = site.finalizer.address
        return site.address, site

    def _create_error(self, worker: ThreadState) -> BaseException:
        resolver: KeyResolver = worker.resolver
        return resolver.take_error()
