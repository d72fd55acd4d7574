"""From a matrix of the engine's floats to each row's leaf, counted among the leaves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cartrs._data._levels import UNSEEN
from cartrs._model._tree import FittedTree
from cartrs.export._branches import Interval, LevelSet
from cartrs.export._onnx._graph import ML, ROWS, Graph
from cartrs.export._portable import Splits

# onnxruntime loads a tree operator by recursion, and gives its result in float32.
_MAX_OPERATOR_DEPTH = 500
_MAX_OPERATOR_LEAVES = 2**24


def find_leaves(
    graph: Graph,
    model: FittedTree,
    splits: Splits,
    table: str,
    features: list[int],
) -> str:
    """Route the rows of `table`, whose columns are `features`."""
    places = np.zeros(model.n_features, np.int64)
    places[features] = np.arange(len(features))
    fits_operator = (
        model.depth <= _MAX_OPERATOR_DEPTH
        and model.n_leaves <= _MAX_OPERATOR_LEAVES
        and all(
            isinstance(split.own.left, Interval) and not split.surrogates
            for split in splits.values()
        )
    )
    if fits_operator:
        leaves = _by_tree_operator(graph, model, table, places)
    else:
        leaves = _by_loop(graph, model, splits, table, places)
    return graph.add("Squeeze", leaves, graph.constant([1]))


def first_leaf(graph: Graph, rows: str, shape: Sequence[int] = ()) -> str:
    """Make a zero, or zeros of `shape`, for each row of `rows`."""
    sizes = [graph.add("Shape", rows, end=1), *(graph.constant([n]) for n in shape)]
    full_shape = graph.add("Concat", *sizes, axis=0)
    return graph.add("ConstantOfShape", full_shape, value=np.zeros(1, np.int64))


def _by_tree_operator(
    graph: Graph, model: FittedTree, table: str, places: NDArray[np.int64]
) -> str:
    """Use ONNX's own tree, which is quickest but knows only thresholds."""
    nodes = model.nodes
    is_leaf = nodes.children_left < 0
    n_nodes, n_leaves = len(is_leaf), model.n_leaves
    ranks = graph.add(
        "TreeEnsembleRegressor",
        table,
        domain=ML,
        n_targets=1,
        nodes_treeids=[0] * n_nodes,
        nodes_nodeids=list(range(n_nodes)),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=places[nodes.feature.clip(0)].tolist(),
        nodes_values_as_tensor=np.where(is_leaf, 0.0, nodes.threshold),
        nodes_truenodeids=nodes.children_left.clip(0).tolist(),
        nodes_falsenodeids=nodes.children_right.clip(0).tolist(),
        nodes_missing_value_tracks_true=nodes.missing_go_to_left.astype(int).tolist(),
        target_treeids=[0] * n_leaves,
        target_nodeids=np.flatnonzero(is_leaf).tolist(),
        target_ids=[0] * n_leaves,
        target_weights_as_tensor=np.arange(n_leaves, dtype=np.float64),
    )
    return graph.cast(ranks, np.int64)


class _Steps:
    """The routing rule as a state machine, with a step for each question and leaf.

    Every move is to a later step, but for a leaf's, which stays where it is.
    """

    def __init__(self, model: FittedTree, splits: Splits) -> None:
        nodes = model.nodes
        counts = np.ones(len(nodes.feature), np.int64)
        counts[list(splits)] = [len(split.asked) for split in splits.values()]
        starts = [0, *counts.cumsum().tolist()]
        n_steps = starts[-1]
        self.features = np.zeros(n_steps, np.int64)
        self.thresholds = np.full(n_steps, np.nan)
        # Where to go if the value is at most the threshold, above it, or neither.
        self.moves = np.tile(np.arange(n_steps, dtype=np.int64), (3, 1))
        # Where to go with a label that the question does not list.
        self.other_moves = np.arange(n_steps, dtype=np.int64)
        # A level's key is its position plus its step's offset.
        self.offsets = np.full(n_steps, np.nan)
        self.level_moves: dict[int, int] = {}
        self.ranks = np.zeros(n_steps, np.int64)
        leaves = np.flatnonzero(nodes.children_left < 0)
        self.ranks[np.take(starts, leaves)] = np.arange(len(leaves))

        offset = 0
        for node, split in splits.items():
            left = starts[nodes.children_left[node]]
            right = starts[nodes.children_right[node]]
            default = left if split.default_is_left else right
            for step, sides in enumerate(split.asked, starts[node]):
                unplaced = step + 1 if step + 1 < starts[node + 1] else default
                move = {True: left, False: right, None: unplaced}
                self.features[step] = sides.feature
                self.moves[:, step] = self.other_moves[step] = unplaced
                _, lefts, rights = sides
                if isinstance(lefts, LevelSet) and isinstance(rights, LevelSet):
                    self.other_moves[step] = move[sides.side_of(UNSEEN)]
                    self.offsets[step] = offset
                    for level in sorted(lefts.listed | rights.listed):
                        self.level_moves[offset + level] = move[sides.side_of(level)]
                    # One more, since an unknown label's position is -1.
                    offset += len(model.schema.columns[sides.feature].levels) + 1
                else:
                    self.thresholds[step] = sides.question.threshold
                    low = sides.side_of(-np.inf)
                    self.moves[:2, step] = move[low], move[not low]


def _by_loop(
    graph: Graph,
    model: FittedTree,
    splits: Splits,
    table: str,
    places: NDArray[np.int64],
) -> str:
    """Move every row one step at a time, until none moves."""
    steps = _Steps(model, splits)
    body = graph.inner()
    turn, is_running, step = map(body.name, ["turn", "is_running", "step"])

    place = body.take(places[steps.features], step)
    value = body.add("GatherElements", table, place, axis=1)
    threshold = body.take(steps.thresholds, step)
    low, high, moved = (body.take(moves, step) for moves in steps.moves)
    if (steps.other_moves != steps.moves[-1]).any():
        is_present = body.add("Equal", value, value)
        moved = body.add("Where", is_present, body.take(steps.other_moves, step), moved)
    if steps.level_moves:
        key = body.add("Add", body.take(steps.offsets, step), value)
        keys = np.fromiter(steps.level_moves, np.float64)
        moves = np.fromiter(steps.level_moves.values(), np.int64)
        placed = body.look_up(key, keys, moves, 0)
        moved = body.add("Where", body.cast(placed, bool), placed, moved)
    moved = body.add("Where", body.add("Greater", value, threshold), high, moved)
    moved = body.add("Where", body.add("LessOrEqual", value, threshold), low, moved)
    distance = body.add("ReduceSum", body.add("Sub", moved, step), keepdims=0)
    has_moved = body.cast(distance, bool)

    inputs = [
        body.port(turn, np.int64, []),
        body.port(is_running, bool, []),
        body.port(step, np.int64, [ROWS, 1]),
    ]
    outputs = [body.port(has_moved, bool, []), body.port(moved, np.int64, [ROWS, 1])]
    last = graph.add(
        "Loop",
        graph.constant(len(steps.ranks)),
        graph.constant(True),
        first_leaf(graph, table, [1]),
        body=body.to_graph("step", inputs, outputs),
    )
    return graph.take(steps.ranks, last)
