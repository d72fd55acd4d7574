"""The questions that best imitate a split, for rows that it cannot place."""

from fractions import Fraction
from itertools import pairwise

from .pooling import Evidence
from .questions import Question, Surrogate
from .rows import votes_of
from .splits import LevelColumn, having, midpoint, values_met
from .tolerances import gain_reaches, outweighs, reaches

FEWEST_ROWS_A_SIDE = 2
# The share of all votes by which a surrogate must beat the majority.
LEAST_LEAD = Fraction(1, 2**31)


def with_surrogates(split, rows, columns, max_surrogates):
    """The split with its surrogates, and its heavier side as the last resort."""
    ballot = Ballot(split, rows)
    others = [column for column in columns if column.feature != split.feature]
    imitations = filter(None, map(ballot.best_imitation, others))
    useful = list(filter(ballot.beats_the_majority, imitations))
    ranked = []
    while useful and len(ranked) < max_surrogates:
        ranked.append(ballot.first_of_the_best(useful))
        useful.remove(ranked[-1])
    surrogates = tuple(map(ballot.scored, ranked))
    return split._replace(missing_left=ballot.left_is_heavier, surrogates=surrogates)


class Ballot:
    """Each row that has the split's feature votes for the side that it is sent to."""

    def __init__(self, split, rows):
        self.rows = rows
        self.voters = having(rows, split.feature)
        self.left, self.right = split.divide(self.voters)
        self.total = votes_of(self.voters)
        self.left_is_heavier = outweighs(votes_of(self.left), votes_of(self.right))
        self.majority = max(votes_of(self.left), votes_of(self.right))

    def votes_for(self, question):
        return sum(
            votes_of(row for row in side if question.sends_left(row.x) is is_left)
            for side, is_left in [(self.left, True), (self.right, False)]
        )

    def beats_the_majority(self, question):
        goal = self.majority + LEAST_LEAD * self.total
        return reaches(self.votes_for(question), goal, 0, self.total)

    def scored(self, question):
        votes = self.votes_for(question)
        adjusted = (votes - self.majority) / (self.total - self.majority)
        return Surrogate(question, votes / self.total, adjusted)

    def first_of_the_best(self, questions):
        votes = {question: self.votes_for(question) for question in questions}
        most = max(votes.values(), default=0)
        tied = (q for q in votes if gain_reaches(votes[q], most, self.total))
        return next(tied, None)

    def best_imitation(self, column):
        if isinstance(column, LevelColumn):
            return self.subsets(column)
        return self.first_of_the_best(self.thresholds(column.feature))

    def subsets(self, column):
        """Each group of levels that has votes goes where most of them do."""
        votes = dict.fromkeys(map(id, self.left), 1)
        votes |= dict.fromkeys(map(id, self.right), -1)
        evidence = Evidence(self.rows, [lambda row: votes.get(id(row), 0)], {})
        groups, goes_left = [], []
        for group in column.groups(evidence):
            left, right = (
                votes_of(row for row in side if row.x[column.feature] in group)
                for side in (self.left, self.right)
            )
            if left or right:
                is_tied = not (outweighs(left, right) or outweighs(right, left))
                groups.append(group)
                goes_left.append(self.left_is_heavier if is_tied else left > right)
        return column.question(groups, goes_left)

    def thresholds(self, feature):
        """Rows without a vote still decide where a threshold can lie."""
        voters = having(self.voters, feature)
        for low, high in pairwise(values_met(self.rows, feature)):
            n_below = sum(row.x[feature] <= low for row in voters)
            if min(n_below, len(voters) - n_below) >= FEWEST_ROWS_A_SIDE:
                yield Question(feature, midpoint(low, high))
                yield Question(feature, midpoint(low, high), is_reversed=True)
