"""Docstring text that the forests share."""

from cartrs._estimator._docs import filling_in

_PARAMETERS = """\
n_estimators : int, default=100
    The number of trees.
bootstrap : bool, default=True
    Whether each tree draws its rows with replacement, or has them all.
max_samples : int or float, optional
    How many rows each tree draws: a count, or a multiple of the total weight. By
    default, as many as there are rows.
oob_score : bool or callable, default=False
    Whether to predict each training row by the trees that never drew it. A function of
    the true and the predicted values, with classes as positions, replaces the score.
    With an exposure, it is given the observed and the expected counts.
warm_start : bool, default=False
    Whether `fit` keeps the trees that there are, and adds up to ``n_estimators``.
random_state : int or numpy.random.RandomState, optional
    Seeds every draw. With the data, it alone decides the forest.
max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
    As for `DecisionTreeClassifier`. A row that was drawn twice is one row of weight 2.
max_leaf_nodes, min_impurity_decrease, monotonic_cst, feature_costs
    As for `DecisionTreeClassifier`.
categorical_features, min_level_count, missing, max_surrogates
    As for `DecisionTreeClassifier`.
ccp_alpha : float, default=0.0
    The cost of a leaf in the cost-complexity pruning of each tree.
n_jobs : int, optional
    The number of threads; -2 leaves one core free. By default, all that the process may
    use. It never changes the forest.
verbose : int, default=0
    If it is not zero, a progress bar is shown while fitting."""

_ATTRIBUTES = """\
model_ : ForestModel
    The fitted forest.
oob_score_ : float
    With ``oob_score``, the accuracy or R² over the rows that have an out-of-bag
    prediction.
oob_errors_ : ndarray of shape (n_estimators,)
    With ``oob_score``, their mean loss after each tree: the cost of misclassification,
    or a regressor's criterion. Rows are weighted as in the fit.
is_categorical_, feature_names_in_, n_features_in_, n_outputs_
    As for `DecisionTreeClassifier`."""

with_forest_docs = filling_in(_PARAMETERS, _ATTRIBUTES)
