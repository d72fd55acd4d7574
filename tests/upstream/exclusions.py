"""The statements in scikit-learn's tests that do not apply to cartrs, and why.

Each must fail, and in the stated way. What cartrs does instead is then checked, and the
test goes on, so that all of its other assertions count.
"""

import re
from enum import Enum
from typing import NamedTuple

import sklearn
from packaging.version import Version

from pinning import Failure


class Cause(Enum):
    INTERNALS = "depends on scikit-learn's internals"
    RANDOM_STREAM = "depends on scikit-learn's random stream"
    WORDING = "depends on the wording of a message"
    BY_DESIGN = "expects what cartrs rules out"


class Exclusion(NamedTuple):
    cause: Cause
    pattern: str  # a regular expression for the start of a case's name
    reason: str
    failure: Failure
    since: tuple = ()  # the first release of scikit-learn that it holds for

    def covers(self, name):
        is_due = Version(sklearn.__version__).release >= self.since
        return is_due and re.match(self.pattern, name)


def not_raised(arguments="ValueError", instead=""):
    return Failure(f"with pytest.raises({arguments}", "Failed: DID NOT RAISE", instead)


def reworded(message):
    """The error is of the right type, but lacks scikit-learn's words that start so."""
    mismatch = rf"AssertionError: Regex pattern did not match.\s+[^\n]*: .{message}"
    return Failure("with pytest.raises(", mismatch)


TIE = "Two features tie, and it expects the one that its seed picks."


def other_feature(pattern, arguments, renaming=("feature_1", "feature_0")):
    """The text is as expected, but for the name of the feature."""
    statement = f"assert export_text({arguments}) == expected_report"
    failure = Failure(statement, instead=f"{statement}.replace{renaming}")
    return Exclusion(Cause.RANDOM_STREAM, pattern, TIE, failure)


EXCLUSIONS = [
    *(
        Exclusion(
            Cause.INTERNALS,
            "test_huge_allocations",
            "It expects room for max_leaf_nodes to be allocated in advance.",
            not_raised(error, instead="assert clf.score(X, y) == 1"),
        )
        for error in ("Exception", "MemoryError")
    ),
    Exclusion(
        Cause.INTERNALS,
        "test_fit_categorical_raw_labels_are_reencoded",
        "It reads a private encoder.",
        Failure(
            "assert_array_equal(est._categorical_encoder",
            "AttributeError: .*'_categorical_encoder'",
        ),
    ),
    Exclusion(
        Cause.INTERNALS,
        r"test_random_splitter_(high_cardinality_)?categorical\[",
        "It expects a random subset to be stored as the seed of a hash.",
        Failure(
            "assert tree.split_kind[0] == SPLIT_CATEGORICAL_HASH",
            instead="assert est.model_.questions(0)[0].left_levels",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_random_categorical_split_unbiased_public_api",
        "The first level always goes left.",
        Failure(
            "np.testing.assert_allclose(child_indices.mean(axis=1)",
            instead="assert (child_indices[0] == 1).all()\n"
            "np.testing.assert_allclose(child_indices[1:].mean(axis=1), 1.5, atol=0.1)",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_(fit_categorical_with_absolute_error|.*_rejects_categorical_limits)",
        "Levels can be split under every criterion, for any classes and outputs.",
        not_raised(),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_error$",
        "There is no cap on levels.",
        not_raised("ValueError, match='Values for categorical features"),
        since=(1, 10),
    ),
    Exclusion(
        Cause.RANDOM_STREAM,
        r"test_random_splitter_categorical\[clf-multiclass",
        "It expects the lucky subset that its seed draws.",
        Failure(
            "assert est.score(X, y) > 0.55", instead="assert est.score(X, y) > 1 / 3"
        ),
    ),
    *(
        other_feature("test_export_text$", arguments)
        for arguments in (
            "clf",
            "clf, max_depth=10",
            "clf, show_weights=True",
            "clf, spacing=1",
            "reg, decimals=1",
            "reg, decimals=1, show_weights=True",
        )
    ),
    Exclusion(
        Cause.RANDOM_STREAM,
        "test_export_text$",
        f"{TIE} In its second tree, that also decides which branch is cut short.",
        Failure(
            "assert export_text(clf, max_depth=0) == expected_report",
            instead="report = export_text(clf, max_depth=0)\n"
            "assert report.startswith('|--- feature_0 <= 0.00')\n"
            "cut = 'truncated branch of depth 2'\n"
            "assert report.count(cut) == expected_report.count(cut)",
        ),
    ),
    other_feature(
        "test_export_text_feature_class_names",
        "clf, feature_names=constructor(['a', 'b'])",
        renaming=(" b ", " a "),
    ),
    other_feature(
        "test_export_text_feature_class_names",
        "clf, class_names=constructor(['cat', 'dog'])",
    ),
    *(
        Exclusion(Cause.WORDING, pattern, "It is said in other words.", reworded(words))
        for pattern, words in [
            ("test_graphviz_errors", "Length of feature_names"),
            ("test_graphviz_errors", "All feature names must be strings"),
            ("test_graphviz_errors", "is not an estimator instance"),
            ("test_graphviz_fill_colors_length_mismatch_error", "fill_colors has"),
            ("test_export_text_errors", "feature_names must contain"),
            ("test_export_text_errors", "When `class_names` is an array"),
            ("test_sample_weight_invalid", "Input"),
            ("test_error$", "y is not positive"),
            ("test_error$", "Some"),
            ("test_poisson_y_positive_check", "Some value"),
            ("test_poisson_y_positive_check", "Sum of y"),
            ("test_max_samples_bootstrap", "`max_sample` cannot"),
        ]
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_almost_constant_feature",
        "Values are compared as given, with no minimum gap.",
        Failure(
            "assert est.feature_importances_[0] == 0",
            instead="assert est.score(X, y) == 1",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_categorical_preprocessor_preserves_feature_order",
        "A model keeps no levels of a column that no split asks about.",
        Failure(
            "assert_array_equal(est.tree_._n_categories, [-1, 1])",
            instead="assert_array_equal(est.is_categorical_, [False, True])",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_big_input",
        "Values are compared as given, with no float32 limit.",
        not_raised(instead="assert clf.get_n_leaves() == 1"),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_missing_value_errors",
        "NaN is missing in a sparse matrix, as in a dense one.",
        not_raised(
            instead="assert_array_equal(tree.apply(X), tree.apply(X.toarray()))"
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_predict_sparse_int64_indices_raises",
        "Sparse indices may have 64 bits.",
        not_raised(instead="assert_array_equal(est.predict(X_sparse), y)"),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        r"test_min_weight_fraction_leaf_on_"
        r"(dense_input\[ExtraTreeClassifier|sparse_input.*DecisionTree)",
        "Rounding does not decide a limit: 9 rows of 30 meet 0.30000000000000004.",
        Failure(
            "assert np.min(leaf_weights) >=",
            r"AssertionError: .*=0\.30000000000000004",
            instead="assert 10 * np.min(leaf_weights) == 3 * total_weight",
            within="check_min_weight_fraction_leaf",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_1d_opposite_monotonicity_cst_data",
        "Sums are exact. Its targets' mean is -9e-17, and is 0 only through rounding.",
        Failure(
            "assert clf.tree_.value[0] == 0.0",
            instead="assert abs(clf.tree_.value[0]) < 1e-16",
        ),
    ),
    *(
        Exclusion(
            Cause.BY_DESIGN,
            r"test_random_splitter_missing_values_uses_non_missing_min_max\[single",
            "Present against missing has the threshold inf.",
            Failure(statement, instead="assert threshold == np.inf"),
        )
        for statement in (
            "assert np.isfinite(threshold)",
            "assert non_missing.min() <=",
        )
    ),
]

# Those of test_forest alone.
EXCLUSIONS += [
    *(
        Exclusion(
            Cause.RANDOM_STREAM,
            r"test_importances\[RandomForestRegressor-absolute_error",
            "The third importance is 0.096 by this seed, and 0.12 on average.",
            Failure(
                statement,
                instead="assert importances[:3].min() > 0.09 > importances[3:].max()",
            ),
        )
        for statement in ("assert n_important == 3", "assert np.all(importances[:3]")
    ),
    Exclusion(
        Cause.RANDOM_STREAM,
        "test_forest_multioutput_integral_regression_target",
        "It draws each tree's rows again with scikit-learn's generator.",
        Failure(
            "assert_allclose(oob_pred,",
            instead="pairs = zip(estimator, estimator.estimators_samples_)\n"
            "unseen = [t.predict(X[:1])[0] for t, drawn in pairs if 0 not in drawn]\n"
            "assert_allclose(np.mean(unseen, axis=0), estimator.oob_prediction_[0])",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_estimators_samples",
        "A forest's trees break ties by the whole table, so a lone refit differs.",
        Failure(
            "assert_allclose(orig_tree_values, new_tree_values)",
            instead="roots = orig_tree_values[0], new_tree_values[0]\n"
            "assert_allclose(*roots, atol=1e-12)",
        ),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_backend_respected",
        "The threads are the engine's own, and not joblib's.",
        Failure("assert ba.count > 0", instead="assert len(clf) == 10"),
    ),
    Exclusion(
        Cause.INTERNALS,
        "test_mse_criterion_object_segfault_smoke_test",
        "It passes a private, compiled criterion.",
        Failure("est.fit(", "InvalidParameterError: The 'criterion' parameter"),
    ),
    Exclusion(
        Cause.INTERNALS,
        "test_oob_not_computed_twice",
        "It counts the calls of a private method.",
        Failure(
            "mock_set_oob_score_and_attributes.assert_called_once()",
            instead="errors = est.oob_errors_\n"
            "assert ignore_warnings(est.fit)(X, y).oob_errors_ is errors",
        ),
    ),
    *(
        Exclusion(
            Cause.INTERNALS,
            pattern,
            "It reads a private encoder.",
            Failure(statement, "AttributeError: .*'_preprocessor'"),
        )
        for pattern, statement in [
            (
                r"test_fit_categorical_raw_labels_are_reencoded\[(Random|ExtraTrees)",
                "assert est.estimators_[0]._preprocessor",
            ),
            ("test_categorical_from_dtype_propagated", "assert tree._preprocessor"),
        ]
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_categorical_absolute_error_unsupported",
        "Levels can be split under every criterion.",
        not_raised(),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_extratrees_high_cardinality_categorical",
        "There is no cap on levels.",
        not_raised(),
    ),
    Exclusion(
        Cause.BY_DESIGN,
        "test_warm_start_with_categorical_features_raises",
        "The earlier trees' levels are matched by label, so warm_start works.",
        not_raised(instead="assert len(est) == est.n_estimators"),
    ),
]
