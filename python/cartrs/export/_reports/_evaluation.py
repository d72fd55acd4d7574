"""How each leaf does on other rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import Weights, read_weights
from cartrs._model._evaluation import (
    Figures,
    Outcomes,
    Routed,
    Tally,
    event_ratios,
    population_stability,
)
from cartrs._model._exposure import as_rates
from cartrs._model._population import population
from cartrs._model._pruning import TOLERANCE
from cartrs._model._task import Target
from cartrs._model._tree import FittedTree
from cartrs._report import Report, TextColumn
from cartrs.export._reports._rules import export_rules
from cartrs.export._subject import choose_target, node_rows
from cartrs.export._wording._names import one_line
from cartrs.export._wording._outcomes import Record, median_text, rate_writer

_ESTIMATES = ("value", "low", "high")
_FORMATS = {"lift": ".2f", "cumulative_rows": ".1%", "cumulative_target": ".1%"}


class Evaluation(Report):
    """The records of `evaluate`. ``drift`` is the population stability index."""

    drift: float
    _legible: Mapping[str, str]  # each rule, as it is printed
    _are_rates: bool
    _weights: Weights  # in proportion to each record's weight, or its exposure

    def columns(self) -> list[TextColumn]:
        written = {each.heading: each for each in super().columns() if any(each.cells)}
        if self._are_rates:
            keys = [key for key in ("train_value", *_ESTIMATES) if key in written]
            write = rate_writer(np.nan_to_num([self.field(key) for key in keys[:2]]))
            for key in keys:
                cells = ["" if np.isnan(v) else write(v) for v in self.field(key)]
                written[key] = TextColumn(key, cells)
        if "median_survival" in self[0]:
            medians = write_medians(self)
            written["median_survival"] = TextColumn("median_survival", medians)
        del written["rule"]
        rules = [self._legible[rule] for rule in self.field("rule")]
        return [*written.values(), TextColumn("rule", rules, is_words=True)]


def write_medians(records: Iterable[Record | None]) -> list[str]:
    """Print the median survival in each record of a leaf that some rows reached."""
    return [
        median_text(each["median_survival"]) if each and each["rows"] else ""
        for each in records
    ]


def evaluate(
    model: FittedTree,
    X: Any,
    y: Any = None,
    target_class: object = None,
    sample_weight: Any = None,
    n_jobs: int | None = None,
    exposure: Any = None,
) -> Evaluation:
    """Do the work of `Model.evaluate`."""
    if model.n_outputs > 1:
        raise ValueError(
            f"evaluate needs a tree with one output, but this has {model.n_outputs}."
        )
    rules = export_rules(model, target_class=target_class)
    task, target = model.task, choose_target(model, target_class)
    warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
    reached = model.apply(X, n_jobs=n_jobs)
    weights = given = read_weights(sample_weight, len(reached))
    rates = None
    if exposure is not None or (task.has_exposure and y is not None):
        # Without y, the exposure still weighs the rows.
        counts = np.zeros(len(reached)) if y is None else y
        rates = as_rates(task.read(counts, weights, len(reached)), exposure)
        y, weights = None if y is None else rates.by_output.T, rates.weights
    rows = Routed(2 * model.n_leaves - 1, reached, _relative(weights))
    if y is None:
        tally = Tally.of(Outcomes(*rows, np.full(len(reached), np.nan)))
        figures = dict.fromkeys(_ESTIMATES, tally.mean)
    else:
        tally, figures = task.evaluate(model, rows, y, target)
        if rates is not None:
            figures |= _poisson_intervals(rows._replace(weights=given), rates)

    train_values = task.as_trained(model, target)
    leaves = np.array(rules.field("leaf"))
    order = np.argsort(-train_values[leaves], kind="stable")
    leaves = leaves[order]
    weight = tally.weight[leaves]
    amount = np.where(weight > 0, weight * tally.mean[leaves], 0)
    # A total that is zero but for rounding, as of centred values, has no shares.
    total = amount.sum()
    total = total if abs(total) > TOLERANCE * abs(amount).sum() else np.nan
    fields: dict[str, NDArray[Any]] = {
        "leaf": leaves,
        "rule": np.array(rules.field("rule"), object)[order],
        "train_rows": node_rows(model, leaves.tolist()),
        "train_value": train_values[leaves],
        "rows": tally.rows[leaves].astype(np.int64),
        **{key: figures.pop(key)[leaves] for key in _ESTIMATES},
        "lift": tally.mean[leaves] / (total / weight.sum()),
        "cumulative_rows": weight.cumsum() / weight.cumsum()[-1],
        "cumulative_target": amount.cumsum() / total,
        **{key: by_node[leaves] for key, by_node in figures.items()},
    }
    records = zip(*(field.tolist() for field in fields.values()), strict=True)
    report = Evaluation(
        (dict(zip(fields, record, strict=True)) for record in records), formats=_FORMATS
    )
    n_rows = fields["train_rows"].sum(), fields["rows"].sum()
    before, after = population(model)[leaves], weight
    if task.has_exposure and exposure is None:
        # Its training weights are exposures, which cannot be compared with rows.
        before, after = fields["train_rows"], fields["rows"]
    report.drift = population_stability(before, after, n_rows)
    report._legible, report._are_rates = rules._legible, bool(task.classes)
    report._weights = weight
    report.note = (
        f"Values are {one_line((rates.task if rates else task).name_values(target))}. "
        f"Drift (population stability index): {report.drift:.4f}"
    )
    return report


def _poisson_intervals(rows: Routed, rates: Target) -> Figures:
    """Bound each leaf's rate by its count of events, which may be none."""
    assert rates.weights is not None
    given = np.ones(len(rows.leaves)) if rows.weights is None else rows.weights
    counted = rows._replace(weights=_relative(given * (rates.weights > 0)))
    exposures = rates.weights / given[rates.weights > 0].max()
    events, exposed = (
        np.bincount(rows.leaves, each, rows.n_nodes).astype(np.float64)
        for each in (exposures * rates.values, exposures)
    )
    tally = Tally.of(Outcomes(*counted, np.zeros(len(rows.leaves))))
    return event_ratios(tally, events, exposed)


def _relative(weights: Weights | None) -> Weights | None:
    """Make the heaviest one, so that their squares neither overflow nor vanish."""
    if weights is None:
        return None
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return np.asarray(weights / weights.max())
