"""Learning one schema for all partitions, from a few values of each column.

The local rules decide what a column holds. They are shown every distinct label, but
only as many numbers and times as settle the column's type and origin.
"""

from typing import Any, NamedTuple

import numpy as np
from dask.distributed import Client, Future
from numpy.typing import NDArray

from cartrs._data._cells import Cells, Labels, Numbers, representatives
from cartrs._data._conversion import Conversion
from cartrs._data._declared import Declared, read_declared
from cartrs._data._libraries import open_table
from cartrs._data._names import Header, match_columns, read_header
from cartrs._model._schema import Schema, dtype_name, learn_schema
from cartrs.distributed._graph import Graph
from cartrs.distributed._partitions import concatenate
from cartrs.distributed._refusals import count_columns


class _Sample(NamedTuple):
    """Some of a column's rows, in an array or series of its own type."""

    values: Any
    is_all_missing: bool
    has_every_value: bool


class _Sampler(NamedTuple):
    """How each column is sampled. ``meta`` is the table with no rows."""

    meta: Any
    header: Header
    n_features: int
    in_full: set[int]

    def sample_columns(self, part: Any) -> list[_Sample]:
        """Sample each column of one partition."""
        table, library = open_table(part, has_labels=True)
        header = read_header(library.names(table))
        order = match_columns(header, self.header, table.shape[1], self.n_features)
        is_array = isinstance(table, np.ndarray)
        sources = list(table.T) if is_array else [series for _, series in table.items()]
        return self._subsample([sources[i] for i in order] if order else sources)

    def merge_samples(self, *parts: list[_Sample]) -> list[_Sample]:
        """Join several partitions' samples, and drop what they repeat."""
        by_column = list(zip(*parts, strict=True))

        def join(feature: int) -> Any:
            # A reader can only guess the type of a column that has no values.
            known = [s.values for s in by_column[feature] if not s.is_all_missing]
            return concatenate(known) if known else _longest(by_column[feature])

        joined = self.conversion([s.values for s in parts[0]]).map_columns(join)
        return [
            merged._replace(has_every_value=all(s.has_every_value for s in samples))
            for merged, samples in zip(self._subsample(joined), by_column, strict=True)
        ]

    def conversion(self, sources: list[Any]) -> Conversion:
        """Prepare to read columns, which need not be of one length."""
        _, library = open_table(self.meta, has_labels=True)
        return Conversion(
            library, dict(enumerate(sources)), self.header.names, n_jobs=1
        )

    def _subsample(self, sources: list[Any]) -> list[_Sample]:
        conversion = self.conversion(sources)

        def subsample(feature: int) -> _Sample:
            source = sources[feature]
            if len(source):
                cells = conversion.read_cells(feature, feature in self.in_full)
                if len(rows := _decisive_rows(cells)):
                    return _Sample(source.take(rows), False, isinstance(cells, Labels))
            return _Sample(source.take(np.arange(min(len(source), 1))), True, True)

        return conversion.map_columns(subsample)


def learn_common_schema(
    client: Client, X: Any, parts: list[Future], categorical_features: Any
) -> Schema:
    """Describe the columns as `learn_schema` would, given all the rows."""
    meta, library = open_table(X._meta, has_labels=True)
    labels, n_features = library.names(meta), count_columns(X)
    header = read_header(labels)
    listed, others = read_declared(categorical_features, labels, n_features)
    is_array = isinstance(meta, np.ndarray)
    if is_array and not listed and library.matrix(meta) is not None:
        return learn_schema(np.zeros((1, n_features), X.dtype), categorical_features)[1]

    sampler = _Sampler(meta, header, n_features, listed)
    samples = _sample(client, sampler, parts)
    # Numbers in one partition turn out to be labels if another partition has text.
    if mixed := {
        feature
        for feature, (values, _, has_every_value) in enumerate(samples)
        if not has_every_value and isinstance(library.read(values, False), Labels)
    }:
        samples = _sample(client, sampler._replace(in_full=listed | mixed), parts)
    _, columns = sampler.conversion([sample.values for sample in samples]).learn(
        [Declared.CATEGORICAL if i in listed else others for i in range(n_features)]
    )
    dtype = dtype_name(meta) if is_array else None
    return Schema(header.names, tuple(columns), dtype, header.has_nontext_labels)


def _sample(client: Client, sampler: _Sampler, parts: list[Future]) -> list[_Sample]:
    graph = Graph(client)
    samples = [graph.add(sampler.sample_columns, part, priority=1) for part in parts]
    (merged,) = graph.compute([graph.reduce(sampler.merge_samples, samples)])
    return list(merged)


def _longest(samples: tuple[_Sample, ...]) -> Any:
    return max((sample.values for sample in samples), key=len)


def _decisive_rows(cells: Cells) -> NDArray[np.intp]:
    """Find a few rows, none missing, from which a column is learned as from all.

    Labels need one row each. Times need their extremes, and any with nanoseconds.
    """
    if isinstance(cells, Labels):
        present = np.flatnonzero(cells.codes >= 0)
        rows = present[representatives(cells.codes[present], len(cells.labels))]
        return np.sort(rows[np.array([x is not None for x in cells.labels], bool)])
    is_missing = np.isnan(cells.values)
    if is_missing.all():
        return np.empty(0, np.intp)
    if isinstance(cells, Numbers):
        return np.array([is_missing.argmin()])
    present = np.flatnonzero(~is_missing)
    ticks = cells.values[present].astype(np.int64)
    return present[[ticks.argmin(), ticks.argmax(), (ticks % 1000).argmax()]]
