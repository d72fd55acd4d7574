"""The cases of scikit-learn's tests that do not apply to cartrs, and why.

Each still runs. One excluded for its wording must pass with any message, one excluded
for its rare levels must pass with ``min_level_count=1``, and any other must fail.
"""

import re
from enum import Enum
from typing import NamedTuple

import sklearn
from packaging.version import Version


class Cause(Enum):
    INTERNALS = "depends on scikit-learn's internals"
    RANDOM_STREAM = "depends on scikit-learn's random stream"
    WORDING = "depends on the wording of a message"
    RARE_LEVELS = "expects splits on an identifier by default"
    BY_DESIGN = "expects what cartrs rules out"


class Exclusion(NamedTuple):
    cause: Cause
    pattern: str  # a regular expression for the start of a case's name
    reason: str
    since: tuple = ()  # the first release of scikit-learn that it holds for

    def covers(self, name):
        is_due = Version(sklearn.__version__).release >= self.since
        return is_due and re.match(self.pattern, name)


EXCLUSIONS = [
    Exclusion(
        Cause.INTERNALS,
        "test_huge_allocations",
        "It expects room for max_leaf_nodes to be allocated in advance.",
    ),
    Exclusion(
        Cause.INTERNALS,
        "test_fit_categorical_raw_labels_are_reencoded",
        "It reads a private encoder.",
    ),
    Exclusion(
        Cause.INTERNALS,
        r"test_random_splitter_(high_cardinality_)?categorical\[",
        "It expects a random subset to be stored as the seed of a hash.",
    ),
    Exclusion(
        Cause.RARE_LEVELS,
        "test_random_splitter_categorical_no_empty_child_underfitting",
        "Each of 1,000 levels has one row.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_random_categorical_split_unbiased_public_api",
        "The first level always goes left, and each of these has only one row.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_(fit_categorical_with_absolute_error|.*_rejects_categorical_limits)",
        "Levels can be split under every criterion, for any classes and outputs.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_error$",
        "There is no cap on levels.",
        since=(1, 10),
    ),
    Exclusion(
        Cause.RANDOM_STREAM,
        "test_export_text($|_feature_class_names)",
        "Two features tie, and it expects the one that its seed picks.",
    ),
    Exclusion(
        Cause.WORDING,
        "test_(graphviz|export_text).*_errors?$",
        "Names or colours of the wrong number.",
    ),
    Exclusion(
        Cause.WORDING,
        "test_(bad_monotonic_cst_raises|sample_weight_invalid|error$)",
        "Constraints, weights or targets of the wrong shape.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_(almost_constant_feature|big_input)",
        "Values are compared as given, with no minimum gap and no float32 limit.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_(missing_value_errors|predict_sparse_int64_indices_raises)",
        "A sparse matrix gives the same tree as a dense one, whatever it holds.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        r"test_min_weight_fraction_leaf_on_"
        r"(dense_input\[ExtraTreeClassifier|sparse_input.*DecisionTree)",
        "Rounding does not decide a limit: 9 rows of 30 meet 0.30000000000000004.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_1d_opposite_monotonicity_cst_data",
        "Sums are exact. Its targets' mean is -9e-17, and is 0 only through rounding.",
    ),
    Exclusion(
        Cause.BY_DESIGN,
        r"test_random_splitter_missing_values_uses_non_missing_min_max\[single",
        "Present against missing has the threshold inf.",
    ),
]
