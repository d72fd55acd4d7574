"""A fitted tree with its schema and task: all that exports and storage read."""

import copy
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from cartrs import _core
from cartrs._caching import cached_property
from cartrs._data._matrix import Matrix, table_shape
from cartrs._data._row_values import warn_of_row_order
from cartrs._data._weights import read_weights
from cartrs._model import _pruning
from cartrs._model._classification import require_classes
from cartrs._model._exposure import as_rates
from cartrs._model._fitted import FittedModel
from cartrs._model._nodes import Nodes, Question, read_node
from cartrs._model._survival import Survival
from cartrs._model._trimming import trim

_Array = TypeVar("_Array", bound=NDArray[Any])


@dataclass(frozen=True, eq=False, repr=False)
class FittedTree(FittedModel):
    """The engine's tree, in the caller's terms. `cartrs.Model` describes the fields."""

    _tree: _core.Tree
    _: KW_ONLY
    cv_table: _pruning.Table | None = None

    @property
    def _engine(self) -> _core.Tree:
        return self._tree

    @property
    def depth(self) -> int:
        """The most splits between the root and a leaf."""
        return self._tree.depth

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return self._tree.n_leaves

    @property
    def shrinkage(self) -> float:
        """The strength that the values are shrunk with."""
        return self._tree.shrinkage

    @property
    def needs_float64(self) -> NDArray[np.bool_]:
        """Whether rounding to float32 would move a training row across each split."""
        return self.float32_misplaced > 0

    @property
    def float32_misplaced(self) -> NDArray[np.int64]:
        """How many training rows rounding to float32 would move across each split."""
        return np.array(self._arrays["float32_misplaced"])

    @property
    def pinned(self) -> NDArray[np.int64]:
        """The nodes whose splits were set by hand, which pruning keeps."""
        return np.array(self._arrays["pinned"])

    @property
    def is_plain(self) -> bool:
        """Whether every split is one threshold, with no levels or surrogates."""
        return self._tree.is_plain

    @property
    def prune_on(self) -> str:
        """What pruning weighs: "impurity" or "error"."""
        return self._tree.prune_on

    @property
    def loss_matrix(self) -> NDArray[np.float64] | None:
        """The cost of each prediction (columns) for each true class (rows), if set."""
        losses = self._tree.losses
        return losses.reshape(-1, *self.task.widths) if len(losses) else None

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        """Every field of the nodes, which the engine builds together."""
        left, right = self._tree.children()
        return self._tree.arrays() | {"children_left": left, "children_right": right}

    @cached_property
    def nodes(self) -> Nodes:
        """The nodes in pre-order, as read-only arrays named as in scikit-learn."""
        return Nodes._make(_read_only(self._arrays[field]) for field in Nodes._fields)

    @cached_property
    def gains(self) -> NDArray[np.float64]:
        """Each split's fall in impurity, times its share of the weight; 0 at leaves."""
        return _read_only(self._tree.gains())

    @cached_property
    def node_classes(self) -> NDArray[np.int64]:
        """The position of the class that each node predicts for each output."""
        return _read_only(self._tree.node_classes().reshape(-1, self.n_outputs))

    @cached_property
    def class_counts(self) -> NDArray[np.int64]:
        """The training rows of each node, output and class, whatever their weights."""
        require_classes(self.task, "class counts")
        nodes, counts = self.nodes, self._arrays["class_counts"]
        if len(counts) == 0:
            counts = np.rint(nodes.value * nodes.n_node_samples[:, None, None])
        return _read_only(np.asarray(counts, np.int64).reshape(nodes.value.shape))

    def questions(self, node: int) -> tuple[Question, ...]:
        """List what a node asks of a row.

        The first question that can place the row decides. If none can, the row goes as
        ``nodes.missing_go_to_left`` says.

        Parameters
        ----------
        node : int
            A position in `nodes`.

        Returns
        -------
        tuple of Question
            The split's own and then its surrogates, best first. A leaf has none.
        """
        return tuple(Question(*fields) for fields in self._tree.questions(node))

    def apply(self, X: Any, *, n_jobs: int | None = None) -> NDArray[np.intp]:
        """Find each row's leaf.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in `nodes`.
        """
        return self._tree.apply(self._read(X, n_jobs), n_jobs)

    def predict_survival(
        self, X: Any, times: Any, *, n_jobs: int | None = None
    ) -> NDArray[np.float64]:
        """Predict the chance of outliving each time, if this is a survival tree.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            The rows.
        times : array-like of shape (n_times,)
            In the unit of the training times, and in any order.
        n_jobs : int, optional
            The number of threads; by default, all that the process may use.

        Returns
        -------
        ndarray of shape (n_samples, n_times)
            The Kaplan-Meier curve of each row's leaf, which is level after its last
            event.
        """
        if not isinstance(self.task, Survival):
            raise TypeError(f"A {self.task.name} tree has no survival curves.")
        return self.task.survival(self.apply(X, n_jobs=n_jobs), times)

    def decision_path(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """Mark the nodes that each row passes through.

        Parameters
        ----------
        X, n_jobs
            As for `predict`.

        Returns
        -------
        scipy.sparse.csr_array of shape (n_samples, n_nodes)
            One where a row meets a node.
        """
        return self._mark_paths(self._read(X, n_jobs), n_jobs)

    def _mark_paths(self, table: Matrix, n_jobs: int | None) -> Any:
        from scipy.sparse import csr_array  # Slow to import, and needed only here.

        marks, nodes, ends = self._tree.paths(table, n_jobs)
        shape = (len(ends) - 1, 2 * self.n_leaves - 1)
        if max(len(nodes), *shape) < 2**31:  # SciPy would otherwise widen a copy.
            return csr_array(
                (marks, nodes.view(np.int32), ends.astype(np.int32)), shape
            )
        return csr_array((marks, nodes, ends), shape)

    @property
    def pruning_table(self) -> _pruning.Table:
        """The best subtrees, smallest first, as a dict of equal-length arrays.

        It has ``alpha``, ``cp``, ``n_leaves`` and ``rel_error``. After cross-validation
        it also has ``cv_error`` and ``cv_std``, and runs up to the unpruned tree.
        """
        if self.cv_table is not None:
            return _pruning.PruningTable(copy.deepcopy(self.cv_table))
        path = self._tree.pruning_path()
        path[0][0] = _pruning.first_alpha(path, self.ccp_alpha)
        return _pruning.PruningTable(_pruning.tabulate(path, self._tree.root_risk))

    def prune(
        self,
        alpha: float | None = None,
        *,
        cp: float | None = None,
        n_leaves: int | None = None,
        nodes: Iterable[int] | None = None,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Make a pruned copy without refitting, chosen in one of five ways.

        A split that was set by hand stays, unless ``nodes`` names it or one above it.

        Parameters
        ----------
        alpha : float, optional
            The cost of a leaf, as ``ccp_alpha``.
        cp : float, optional
            That cost as a share of the root's risk, as in rpart.
        n_leaves : int, optional
            Take the largest tree in the pruning table with at most this many leaves.
        nodes : list of int, optional
            These nodes become leaves. Those that come after them are renumbered.
        X, y : optional
            Held-out rows. Take the smallest subtree with the least loss on them.
        sample_weight : array-like of shape (n_samples,), optional
            The weights of those rows. Class weights and priors apply as in the fit.
        exposure : array-like of shape (n_samples,), optional
            What each count in ``y`` was observed over, if the tree predicts rates.

        Returns
        -------
        Model
            The smaller tree. Branches that were pruned already cannot come back.
        """
        has_rows = any(part is not None for part in (X, y, sample_weight, exposure))
        if sum(way is not None for way in (alpha, cp, n_leaves, nodes)) + has_rows != 1:
            raise ValueError(
                "Give exactly one of alpha, cp, n_leaves, nodes, or X with y."
            )
        if has_rows:
            return self._pruned_by(X, y, sample_weight, exposure)
        if nodes is not None:
            listed = nodes if np.iterable(nodes) else [nodes]
            leaves = {read_node(node, self.n_leaves) for node in listed}
            return self._edited(self._tree.with_leaves(leaves))
        if n_leaves is not None:
            alpha = _pruning.alpha_for_size(self.pruning_table, n_leaves)
            self._require_prunable_to(n_leaves)
        elif cp is not None:
            alpha = _pruning.read_cost(cp, "cp") * (self._tree.root_risk or 1.0)
        alpha = _pruning.read_cost(alpha, "alpha")
        if alpha < self.ccp_alpha:
            current = _pruning.first_alpha(self._tree.pruning_path(), self.ccp_alpha)
            alpha = _pruning.limit_alpha(alpha, current)
        return self._cut_back(self._tree.pruned(alpha), ccp_alpha=alpha)

    def _pruned_by(self, X: Any, y: Any, sample_weight: Any, exposure: Any) -> Self:
        if X is None or y is None:
            raise ValueError("Pruning on held-out rows needs both X and y.")
        warn_of_row_order(X, y=y, sample_weight=sample_weight, exposure=exposure)
        table = self.schema.read(X)
        n_rows, _ = table_shape(table)
        target = self.task.read(y, read_weights(sample_weight, n_rows), n_rows)
        target = as_rates(target, exposure)
        return self._edited(self._tree.pruned_by_validation(table, target))

    def _require_prunable_to(self, n_leaves: int) -> None:
        if len(self.pinned) and n_leaves < (
            fewest := self._tree.pruned(np.inf).n_leaves
        ):
            raise ValueError(
                f"The splits that were set by hand need {fewest} leaves, which is more "
                f"than {n_leaves}. To remove one, name it in prune(nodes=...)."
            )

    def _branch(self, node: int) -> range:
        """List a node and all those below it."""
        last, right = node, self.nodes.children_right
        while right[last] >= 0:
            last = right[last]
        return range(node, last + 1)

    def _shrunk(self, strength: float) -> Self:
        signs = [] if self.monotonic_cst is None else self.monotonic_cst.tolist()
        tree = self._tree.shrunk(strength, self.task.shrinks_by_exposure, signs)
        return replace(self, _tree=tree)

    def _edited(self, tree: _core.Tree) -> Self:
        """Adopt a tree that has left the sequence which cross-validation scored."""
        return self._cut_back(tree, cv_table=None)

    def _cut_back(self, tree: _core.Tree, **changes: Any) -> Self:
        task = self.task.pruned_to(tree)
        return replace(self, _tree=tree, task=task, **changes)._trimmed()

    def _with_leaves_of(self, table: Matrix, n_jobs: int | None) -> Self:
        """Let the task finish learning, now that the training rows have leaves."""
        task = self.task.at_leaves(self._tree, table, n_jobs)
        return self if task is self.task else replace(self, task=task)

    def _trimmed(self) -> Self:
        tree, schema, ranges = trim(self._tree, self.schema, self.feature_ranges)
        if ranges is self.feature_ranges:  # Nothing was unused.
            return self
        if schema.needed is not None:
            schema = replace(schema, needed=tuple(tree.usage()))
        return replace(self, _tree=tree, schema=schema, feature_ranges=ranges)


def _read_only(array: _Array) -> _Array:
    array.flags.writeable = False
    return array
