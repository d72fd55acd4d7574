"""The best of all trees within a depth, found by trying every one."""

from functools import cache


def least_risks(grower):
    """For each number of leaves, the least risk of any tree that the limits allow."""
    position = {id(row): index for index, row in enumerate(grower.rows)}
    fewest_to_split = grower.row_count(grower.min_samples_split)

    @cache
    def leaf(members):
        return grower.leaf([grower.rows[index] for index in members])

    @cache
    def divisions(members):
        node = leaf(members)
        return {
            tuple(tuple(position[id(row)] for row in side) for side in sides)
            for split in grower.every_split(node)
            if all(map(grower.may_be_leaf, sides := split.divide(node.rows)))
        }

    @cache
    def by_leaves(members, depth):
        least = {1: leaf(members).cost}
        if depth == 0 or len(members) < fewest_to_split:
            return least
        for left, right in divisions(members):
            for n_left, left_risk in by_leaves(left, depth - 1).items():
                for n_right, right_risk in by_leaves(right, depth - 1).items():
                    n_leaves, risk = n_left + n_right, left_risk + right_risk
                    least[n_leaves] = min(risk, least.get(n_leaves, risk))
        return least

    return by_leaves(tuple(range(len(grower.rows))), grower.max_depth)


def risk_of_leaves(grower, leaf_of_each_row):
    """The risk of a tree that groups the rows in this way, if the limits allow it."""
    leaves = {}
    for row, leaf in zip(grower.rows, leaf_of_each_row, strict=True):
        leaves.setdefault(leaf, []).append(row)
    assert len(leaves) == 1 or all(map(grower.may_be_leaf, leaves.values()))
    return sum(map(grower.cost, leaves.values()))
