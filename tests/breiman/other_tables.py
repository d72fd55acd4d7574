"""Finds the cause of each difference between cartrs's pruning and rpart's."""

from itertools import starmap

import numpy as np
import pandas as pd

from disagreements import Cause, close_to
from rpart_trees import coded


def our_table(model):
    return pd.DataFrame(model.pruning_table_).set_index("n_leaves")


def their_table(recording):
    names = {
        "CP": "cp",
        "rel error": "rel_error",
        "xerror": "cv_error",
        "xstd": "cv_std",
    }
    table = pd.DataFrame(recording["table"]).rename(columns=names)
    return table.set_index(table["nsplit"] + 1)


def why_other_table(pair):
    ours, theirs = our_table(pair.model), their_table(pair.recording)
    causes = set(pair.partings.values())
    if causes:
        ours = ours[[is_undisputed(pair, alpha) for alpha in ours["alpha"]]]
        theirs = theirs.loc[: ours.index[-1]]

    # Each cp should be the error that the next tree saves for each leaf that it adds.
    savings = -np.diff(theirs["rel_error"]) / np.diff(theirs.index)
    if savings == close_to(theirs["cp"].to_numpy()[:-1]):
        assert [*ours.index] == [*theirs.index]
        assert [*ours["rel_error"]] == close_to([*theirs["rel_error"]])
        assert savings == close_to(ours["cp"].to_numpy()[:-1])
        return causes
    # Ours must then be no worse at any cp, and as good at the two ends.
    ends = ours.index[[0, -1]]
    assert [*ours["rel_error"][ends]] == close_to([*theirs["rel_error"][ends]])
    for cp in [*ours["cp"], *theirs["cp"]]:
        assert total_costs(ours, cp).min() < total_costs(theirs, cp).min() + 1e-9
    return causes | {Cause.INEXACT_TABLE}


def is_undisputed(pair, alpha):
    """Whether the tree for this alpha stops short of every parting."""
    leaves = pair.model.prune(alpha=alpha).apply(pair.case.X)

    def stops_short(node, cause):
        its_leaves = leaves[pair.reaches[node.number]]
        if cause is Cause.STRANDED_ROWS:
            # The errors that rpart loses there flatter the split above, too.
            return np.isin(leaves, its_leaves).sum() > node.n_rows
        return np.ptp(its_leaves) == 0

    return all(starmap(stops_short, pair.partings.items()))


def total_costs(table, cp):
    return table["rel_error"] + cp * table.index


def why_other_predictions(pair, X, alphas, their_predictions):
    """Why rows are predicted differently; rpart's have a column for each alpha."""
    paths, rows = pair.model.decision_path(X).tolil().rows, coded(X)
    for alpha, expected in zip(alphas, their_predictions.T, strict=True):
        predicted = pair.model.prune(alpha=alpha).predict(X)
        for row in np.flatnonzero(~np.isclose(predicted, expected, rtol=1e-9)):
            causes = (
                pair.why_parted(pair.nodes[node], rows[row]) for node in paths[row]
            )
            yield next(filter(None, causes), None) or why_other_size(pair, alpha)


def why_other_size(pair, alpha):
    ours, theirs = our_table(pair.model), their_table(pair.recording)
    cp = alpha / root_risk(pair.model)
    our_size, their_size = (
        table.index[table["cp"] <= cp][0] for table in (ours, theirs)
    )
    assert total_costs(ours, cp)[our_size] < total_costs(theirs, cp)[their_size] - 1e-9
    return Cause.INEXACT_TABLE


def root_risk(model):
    return model.pruning_table_["alpha"][0] / model.pruning_table_["cp"][0]
