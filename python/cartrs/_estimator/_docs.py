"""Docstring text that the estimators share."""

from collections.abc import Callable
from inspect import cleandoc
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_PARAMETERS = """\
splitter : {"best", "random", "lookahead", "optimal"}, default="best"
    "best" tries every threshold of a feature, and "random" one drawn evenly from its
    range. The other two seek a whole tree with less risk, as ``prune_on`` names it,
    plus ``ccp_alpha`` for each leaf. "lookahead" chooses each split by the tree that
    can follow it, and needs ``max_depth`` or ``max_leaf_nodes``. "optimal" finds the
    least within ``max_depth``; of tied trees, the one with fewest leaves. It suits
    depths of 2 to 4.
max_depth : int, optional
    The most splits between the root and a leaf.
min_samples_split : int or float, default=2
    The fewest rows that a node needs to be split, or that fraction of all rows.
min_samples_leaf : int or float, default=1
    The fewest rows in a leaf, or that fraction of all rows.
min_weight_fraction_leaf : float, default=0.0
    The least share of the total weight in a leaf.
max_features : int, float, "sqrt" or "log2", optional
    How many features each node draws at random: a count, a fraction, or a function of
    their number. If all are constant in the node, more are drawn until one is not.
random_state : int or numpy.random.RandomState, optional
    Seeds ``max_features``, the random splitter and the folds. Nothing else is random.
max_leaf_nodes : int, optional
    Grow best first, and stop at this many leaves.
min_impurity_decrease : float, default=0.0
    The least that a split must lower the impurity by, weighted by the node's share of
    the total weight.
ccp_alpha : float, "cv" or "cv-1se", default=0.0
    The cost of a leaf in cost-complexity pruning. "cv" takes the tree with the least
    cross-validated error, and "cv-1se" the smallest within a standard error of that.
shrinkage : float or "cv", default=0.0
    Pulls each node's value towards its ancestors': a split's effect is divided by
    ``1 + shrinkage / rows``. Those are the parent's rows, or with an exposure the
    node's own exposure over that of a mean row. "cv" takes the strength with the least
    cross-validated error, jointly with ``ccp_alpha`` if that is cross-validated too.
cv : int, splitter or list of index pairs, default=10
    The folds for both. A count shuffles the rows, and spreads each class evenly.
prune_on : {"impurity", "error"}, default="impurity"
    What pruning weighs against size. Under "error", the cost of misclassification, even
    an alpha of zero removes splits that change no prediction.
categorical_features : "from_dtype", array-like or None, default="from_dtype"
    The columns to split by subsets of their levels, as names, positions or a mask. By
    default, those of a frame that hold text or categories.
min_level_count : int or "auto", default="auto"
    Levels with fewer rows are pooled; 1 pools none. "auto" touches only columns with
    many levels, and in each node pools those that do not differ by more than chance.
missing : {"learn", "surrogate"}, default="learn"
    Whether missing values go to the side that fits best, or are placed by Breiman's
    surrogate splits on other features.
max_surrogates : int, default=5
    The most surrogates that a split keeps.
monotonic_cst : array-like of shape (n_features,) or dict, optional
    1 where the prediction must not fall as the feature rises, -1 where it must not
    rise, and 0 elsewhere. It needs one output, and at most two classes, of which it
    constrains the second's probability. A dict names the columns that it constrains.
feature_costs : array-like of shape (n_features,) or dict, optional
    A positive number for each column. A split's gain is divided by it when columns
    compete, so a cheap column beats a dear one that is only a little better. A dict
    names the columns whose cost is not 1.
time_limit : float, optional
    The seconds after which ``splitter="optimal"`` returns its best tree so far.
n_jobs : int, optional
    The number of threads; -2 leaves one core free. By default, all that the process may
    use. It never changes the tree.
verbose : bool, default=False
    Whether to show a progress bar while fitting."""

_ATTRIBUTES = """\
model_ : Model
    The fitted tree.
tree_ : sklearn.tree._tree.Tree
    Its nodes in pre-order, read-only.
ccp_alpha_ : float
    The alpha that the tree is pruned at.
is_optimal_ : bool
    Whether ``splitter="optimal"`` proved that no tree is better. It is false after
    ``time_limit``, if a column has more than 12 levels, and in a pruned or edited copy.
shrinkage_ : float
    The strength that the values are shrunk with.
pruning_table_ : dict of ndarray
    The best subtrees, smallest first: ``alpha``, ``cp``, ``n_leaves``, ``rel_error``,
    and after cross-validation ``cv_error`` and ``cv_std``.
expected_value_ : float or ndarray
    The mean prediction, from which `shap_values` start.
is_categorical_ : ndarray of bool, or None
    Which columns hold levels, if any do.
feature_importances_ : ndarray of shape (n_features,)
    Each feature's share of the total decrease in impurity.
feature_names_in_ : ndarray of shape (n_features,)
    The names of the fitted columns. Set only if all their labels were text.
n_features_in_ : int
    The number of fitted columns.
n_outputs_ : int
    The number of outputs.
max_features_ : int
    The number of features that each node draws."""


def filling_in(parameters: str, attributes: str) -> Callable[[_Class], _Class]:
    """Make a decorator that fills in ``{parameters}`` and ``{attributes}``."""

    def fill_in(estimator: _Class) -> _Class:
        docstring = cleandoc(estimator.__doc__ or "")
        docstring = docstring.replace("{parameters}", parameters)
        estimator.__doc__ = docstring.replace("{attributes}", attributes)
        return estimator

    return fill_in


with_shared_docs = filling_in(_PARAMETERS, _ATTRIBUTES)
