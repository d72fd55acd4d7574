"""Hypothesis strategies for small fitting problems, rich in ties and odd values."""

import warnings
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
from hypothesis import assume, reject
from hypothesis import strategies as st

import cartrs
import reference

REGRESSION = ("squared_error", "absolute_error", "quantile", "poisson")
CRITERIA = ("gini", "entropy", *REGRESSION)
BINNED_CRITERIA = ("gini", "entropy", "squared_error", "poisson")
# Constraints need a single output, so the two options never meet.
VARIANTS = ("plain", "several_outputs", "monotonic")
MAX_ROWS = 28
MAX_COLUMNS = 4


@dataclass(frozen=True)
class Problem:
    """Training data, and the parameters of the estimator to fit to it."""

    X: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None = None
    params: dict = field(default_factory=dict)

    def _repr_pretty_(self, printer, cycle):
        """How Hypothesis shows a failing example; numpy's own repr would round it."""
        arrays = [
            "None" if a is None else f"np.array({a.tolist()}, '{a.dtype}')"
            for a in (self.X, self.y, self.sample_weight)
        ]
        printer.text(f"Problem({', '.join(arrays)}, {self.params})")

    def with_data(self, **arrays):
        return replace(self, **arrays)

    def with_params(self, **params):
        return replace(self, params=self.params | params)

    def with_rows(self, rows):
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return self.with_data(X=self.X[rows], y=self.y[rows], sample_weight=weights)

    @property
    def classifies(self):
        return self.params["criterion"] in reference.CLASSIFICATION

    def estimator(self, library=cartrs, family="DecisionTree"):
        task = "Classifier" if self.classifies else "Regressor"
        return getattr(library, family + task)(**self.params)

    def fit(self, library=cartrs, family="DecisionTree"):
        return self.pass_data_to(self.estimator(library, family).fit)

    def pruning_path(self):
        return self.pass_data_to(self.estimator().cost_complexity_pruning_path)

    def pass_data_to(self, method):
        with warnings.catch_warnings():
            # Nearly as many classes as rows is deliberate here.
            warnings.filterwarnings("ignore", "The number of unique classes")
            # So are columns of nearly as many levels.
            warnings.filterwarnings("ignore", "Column .* was ignored")
            return method(self.X, self.y, self.sample_weight)

    def reference_rows(self):
        data = self.X, self.y, self.sample_weight
        class_weight = self.params.get("class_weight")
        return reference.weighted_rows(*data, self.classifies, class_weight)

    def reference_grower(self, kind=reference.Grower):
        unused = ("class_weight", "splitter", "max_features", "random_state")
        settings = {k: v for k, v in self.params.items() if k not in unused}
        if self.classifies:
            outputs = self.y.reshape(len(self.y), -1).T
            settings["n_classes"] = max(len(np.unique(output)) for output in outputs)
        return kind(self.reference_rows(), **settings)

    def reference_tree(self):
        with rejecting_ambiguity():
            return self.reference_grower().grow()


@contextmanager
def rejecting_ambiguity():
    """Discard the current example if it has more than one right answer."""
    try:
        yield
    except reference.Ambiguous:
        reject()


# A kind of values is a strategy for one element. An array takes all its elements
# from one kind, drawn from a list such as those below.


def arrays(kinds, length):
    return st.sampled_from(kinds).flatmap(
        lambda kind: st.lists(kind, min_size=length, max_size=length).map(np.array)
    )


def steps(count, size=1.0, start=0.0):
    return st.sampled_from([start + size * step for step in range(count)])


def or_missing(kinds):
    missing = st.just(np.nan)
    sparingly = [st.one_of(kind, kind.map(float), missing) for kind in kinds]
    return [*kinds, *sparingly]


def plain_features(dtype):
    """Values that float32 holds exactly, with no narrow gaps."""
    return or_missing([steps(40, 0.25, -5), steps(8), steps(3), steps(2)])


def any_features(dtype):
    info = np.finfo(dtype)
    tiny, huge, eps = float(info.smallest_subnormal), float(info.max), float(info.eps)
    extremes = [0.0, tiny, float(info.tiny), 1.0, huge / 2, huge, np.inf]
    awkward = [
        st.sampled_from([sign * value for value in extremes for sign in (1, -1)]),
        st.sampled_from([0.0, -0.0, tiny, 1.0, np.inf, -np.inf]),
        steps(9, tiny, -4 * tiny),
        steps(8, eps, 1.0),
        steps(8, -huge / 8, huge),
        steps(10, 0.1),
        steps(12, 10.0, 1.7e9),
        st.floats(width=info.bits, allow_nan=False),
    ]
    return plain_features(dtype) + or_missing(awkward)


WHOLE_TARGETS = [steps(30, 1.0, -10), steps(4), steps(2)]
# Their squares neither overflow nor underflow, so they have a pruning path.
SQUARABLE_TARGETS = [
    *WHOLE_TARGETS,
    steps(12, 0.1),
    steps(5, 1.0, 1e8),
    steps(5, 0.125, -1e15),
    steps(4, 2.0**-52, 1.0),
    steps(6, 1e-100),
    steps(6, 1e100, -2e100),
    st.sampled_from([0.0, 1.0, 2.0, 3.0, 1e9, -1e18, 1e-12]),
    st.integers(-(2**53), 2**53).map(lambda number: number / 2**50),
]
ANY_TARGETS = [
    *SQUARABLE_TARGETS,
    steps(6, 5e-324),
    steps(6, 1e-200),
    st.sampled_from([0.0, 1.0, 1e300, -1e300, 1.5e308, -1.5e308]),
]
LABELS = [st.sampled_from(range(count)) for count in (2, 3, 4, 7, 20)]
QUANTILES = st.sampled_from([0.25, 0.5, 0.75, 0.1, 0.9, 1 / 3, 0.001, 0.999, 1e-9])

WHOLE_WEIGHTS = [steps(4, 1.0, 1.0), steps(4)]
PLAIN_WEIGHTS = [*WHOLE_WEIGHTS, steps(16, 0.125)]
ANY_WEIGHTS = [
    *PLAIN_WEIGHTS,
    st.just(0.3),
    steps(8, 0.1),
    st.floats(0.01, 100),
    steps(3, 1e-100, 1e-100),
    steps(3, 1e100, 1e100),
    # Both span 30 orders of magnitude, in powers of two: powers of ten would land on
    # the edges of the tolerances.
    st.sampled_from([2.0**-50, 1.0, 3.0, 2.0**50]),
    st.builds(lambda a, b: a * 2.0**b, st.floats(1, 2), st.integers(-50, 50)),
]

ROW_LIMITS = {
    "min_samples_split": st.integers(2, 10) | st.sampled_from([0.1, 0.3, 0.5, 1.0]),
    "min_samples_leaf": st.integers(1, 5) | st.sampled_from([0.05, 0.1, 0.25]),
}
SHAPE_LIMITS = {
    "max_depth": st.integers(1, 5),
    "max_leaf_nodes": st.integers(2, 10),
    "min_weight_fraction_leaf": st.sampled_from([0.05, 0.1, 0.2, 0.25, 1 / 3, 0.5]),
}
GAIN_LIMITS = {"min_impurity_decrease": st.sampled_from([5e-324, 0.01, 1 / 16, 0.5])}
ANY_LIMITS = ROW_LIMITS | SHAPE_LIMITS | GAIN_LIMITS


@st.composite
def tables(draw, n_rows, features):
    dtype = draw(st.sampled_from([np.float64, np.float32]))
    columns = []
    for _ in range(draw(st.integers(1, MAX_COLUMNS))):
        if columns and draw(st.integers(0, 4)) == 4:
            # A column and its mirror image tie on every gain and every margin.
            columns.append(-draw(st.sampled_from(columns)))
        else:
            columns.append(draw(arrays(features(dtype), n_rows)))
    return np.column_stack(columns).astype(dtype)


@st.composite
def target_columns(draw, criterion, variant, n_rows, targets):
    kinds = targets
    if criterion in reference.CLASSIFICATION:
        kinds = LABELS[:1] if variant == "monotonic" else LABELS
    # Each output is of its own kind, so their scales and class counts differ.
    n_outputs = draw(st.integers(2, 3)) if variant == "several_outputs" else 1
    outputs = [draw(arrays(kinds, n_rows)) for _ in range(n_outputs)]
    y = np.column_stack(outputs) if n_outputs > 1 else outputs[0]
    return np.abs(y) if criterion == "poisson" else y


def class_weights(y):
    def by_label(labels):
        factors = st.sampled_from([3, 0.1, 0.7, 1, 1e6, 0])
        return st.fixed_dictionaries(dict.fromkeys(np.unique(labels).tolist(), factors))

    given = by_label(y) if y.ndim == 1 else st.tuples(*map(by_label, y.T)).map(list)
    return st.just("balanced") | given


def can_be_fitted(problem):
    rows = problem.reference_rows()
    return rows and problem.reference_grower().has_a_value(rows)


@st.composite
def problems(
    draw,
    criteria=CRITERIA,
    variants=VARIANTS,
    features=any_features,
    targets=ANY_TARGETS,
    weights=ANY_WEIGHTS,
    limits=ANY_LIMITS,
    always_weighted=False,
    weigh_classes=True,
):
    """A problem whose parts come from the given kinds of values."""
    criterion = draw(st.sampled_from(criteria))
    variant = draw(st.sampled_from(variants))
    # Leans towards many rows, yet a failure can still shrink to few.
    n_rows = draw(st.integers(MAX_ROWS // 2, MAX_ROWS) | st.integers(1, MAX_ROWS))
    X = draw(tables(n_rows, features))
    y = draw(target_columns(criterion, variant, n_rows, targets))
    weighted = always_weighted or draw(st.booleans())
    sample_weight = draw(arrays(weights, n_rows)) if weighted else None

    # With many limits at once, most trees would be stumps.
    optional = st.lists(st.sampled_from(list(limits)), max_size=2, unique=True)
    names = draw(optional) if limits else []
    params = {"criterion": criterion} | {name: draw(limits[name]) for name in names}
    if criterion == "quantile":
        params["quantile"] = draw(QUANTILES)
    if variant == "monotonic":
        params["monotonic_cst"] = [draw(st.sampled_from([1, -1, 0])) for _ in X.T]
    problem = Problem(X, y, sample_weight, params)
    if problem.classifies and weigh_classes and draw(st.integers(0, 3)) == 3:
        problem = problem.with_params(class_weight=draw(class_weights(y)))
    assume(can_be_fitted(problem))
    return problem


seeds = st.integers(0, 2**32 - 1)
feature_sampling = st.fixed_dictionaries(
    {"random_state": seeds},
    optional={"max_features": st.sampled_from([1, "sqrt", 0.7])},
)


@st.composite
def seeded_problems(draw, splitters=("best", "random"), **parts):
    """A problem whose tree may also depend on its seed."""
    splitter = draw(st.sampled_from(splitters))
    sampling = draw(feature_sampling)
    return draw(problems(**parts)).with_params(splitter=splitter, **sampling)
