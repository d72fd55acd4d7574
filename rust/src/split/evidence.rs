//! Which of a node's levels differ from the rest by more than chance.
//!
//! The best subset of k levels gains about as much from noise alone as k columns would, so an
//! identifier would beat every real feature. In a column of many levels, a level therefore stands
//! alone only on evidence, and the rest are pooled. The evidence is in the rows' *outcomes*: an
//! indicator for each class, or the target's distance from the node's prediction. Weights play
//! no part, since a heavy row is still only one observation.

use serde::{Deserialize, Serialize};

use crate::criterion::{Criterion, Fixed, Radix, Summary, add_cells};
use crate::runtime::memory;

/// The most chance that any level of a column of pure noise is surprising in a node.
const FALSE_ALARMS: f64 = 0.05;
/// Levels differ across the board if their likeness is this many standard errors above zero.
const STANDARD_ERRORS: f64 = 4.0;
/// A level is credible if real differences are this many times the noise in its mean, as variances.
/// `./dev bench rare_levels` measures what these three are worth.
const SIGNAL_OVER_NOISE: f64 = 3.0;
/// One row cannot show that its level, and not its luck, set it apart.
pub const FEWEST_ROWS: u32 = 2;

/// Sums of outcomes over groups of a node's rows. They are integers, so the verdict is the same
/// for any order of rows, and the evidence from several machines can be merged.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    /// For each group and outcome: the sum, and the sum of squares.
    sums: Vec<Fixed<1>>,
    /// Each outcome's lowest and highest value, or zero if that is further out.
    ranges: Vec<[f64; 2]>,
    node_rows: usize,
}

/// How one outcome is spread over some rows.
#[derive(Clone, Copy)]
struct Spread {
    n_rows: f64,
    mean: f64,
    variance: f64,
}

impl Evidence {
    /// Makes `n_groups` empty groups.
    pub fn reset<C: Criterion>(
        &mut self,
        criterion: &C,
        node: &Summary<C::Detail>,
        n_groups: usize,
    ) {
        let n_outcomes = criterion.n_outcomes();
        memory::ensure(n_groups * n_outcomes * size_of::<[Fixed<1>; 2]>(), "the levels' sums");
        self.sums.clear();
        self.sums.resize(n_groups * n_outcomes * 2, Fixed::default());
        self.ranges.clear();
        self.ranges.resize(n_outcomes, [0.0; 2]);
        self.node_rows = node.n_rows;
    }

    /// Adds rows of the node, each given by its group and its target.
    #[inline]
    pub fn add<C: Criterion>(
        &mut self,
        criterion: &C,
        node: &Summary<C::Detail>,
        rows: impl Iterator<Item = (usize, C::Target)>,
    ) {
        let (radix, n_outcomes) = (Radix::for_terms(self.node_rows), self.ranges.len());
        let (sums, ranges) = (self.sums.as_chunks_mut::<2>().0, self.ranges.as_mut_slice());
        rows.for_each(|(group, target)| {
            for (outcome, value) in criterion.outcomes(node, target) {
                let [sum, squares] = &mut sums[group * n_outcomes + outcome];
                *sum += radix.encode(value);
                *squares += radix.encode(value * value);
                let [lowest, highest] = &mut ranges[outcome];
                (*lowest, *highest) = (lowest.min(value), highest.max(value));
            }
        });
    }

    pub fn merge(&mut self, other: &Self) {
        add_cells(&mut self.sums, &other.sums);
        for (range, more) in self.ranges.iter_mut().zip(&other.ranges) {
            *range = [range[0].min(more[0]), range[1].max(more[1])];
        }
    }

    /// Finds whether each of the `levels` stands alone. Each is a group with at least
    /// [`FEWEST_ROWS`], given by its number and its rows. All groups together have `n_rows`.
    ///
    /// A level with `credible_rows` needs no other evidence. This node may lower that number.
    pub fn verdicts(
        &self,
        levels: &[(usize, u32)],
        n_rows: u32,
        credible_rows: &mut u32,
        verdicts: &mut Vec<bool>,
    ) {
        let (sums, n_outcomes) = (self.sums.as_chunks::<2>().0, self.ranges.len());
        let radix = Radix::for_terms(self.node_rows);
        let spread = |sums: [Fixed<1>; 2], n_rows: u32| {
            let [mean, squares] = sums.map(|sum| radix.decode(sum) / f64::from(n_rows));
            Spread { n_rows: n_rows.into(), mean, variance: squares - mean * mean }
        };
        let too_surprising = ((levels.len() * n_outcomes) as f64 / FALSE_ALARMS).ln();
        verdicts.clear();
        verdicts.resize(levels.len(), false);
        for (outcome, &range) in self.ranges.iter().enumerate().filter(|(_, r)| **r != [0.0; 2]) {
            let of_groups = sums[outcome..].iter().step_by(n_outcomes).copied();
            let total = of_groups.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
            let all = spread(total.unwrap_or_default(), n_rows);
            if all.variance <= 0.0 {
                continue;
            }
            let levels = levels
                .iter()
                .map(|&(group, rows)| spread(sums[group * n_outcomes + outcome], rows));
            *credible_rows = all.credible_rows(levels.clone()).min(*credible_rows);
            for (level, verdict) in levels.zip(&mut *verdicts) {
                *verdict = *verdict || all.is_surprised_by(level, range, too_surprising);
            }
        }
        for (&(_, rows), verdict) in levels.iter().zip(verdicts) {
            *verdict |= rows >= *credible_rows;
        }
    }
}

/// The rows that make a level credible, for each column that an ancestor was split on.
///
/// A split sorts levels by their means, so those on one side look more alike than they are. The
/// evidence that they differ is therefore handed down rather than sought again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CredibleRows(Vec<(u32, u32)>);

impl CredibleRows {
    /// No number of rows is enough.
    pub const NEVER: u32 = u32::MAX;

    pub fn of(&self, feature: u32) -> u32 {
        self.0.iter().find(|entry| entry.0 == feature).map_or(Self::NEVER, |entry| entry.1)
    }

    #[inline]
    pub fn set(&mut self, feature: u32, n_rows: u32) {
        if n_rows != Self::NEVER {
            self.0.retain(|entry| entry.0 != feature);
            self.0.push((feature, n_rows));
        }
    }
}

impl Spread {
    /// Whether a random draw of the `level`'s size has under `exp(-limit)` chance of a mean so
    /// far from this one. Hoeffding's bound from the variance and the `range` holds for any
    /// distribution, so rare classes and heavy tails raise no false alarms.
    #[inline]
    fn is_surprised_by(self, level: Self, [lowest, highest]: [f64; 2], limit: f64) -> bool {
        let gap = level.mean - self.mean;
        // Pearson's chi-squared is never less than the bound's exponent, and needs no logarithm.
        if level.n_rows * gap * gap <= limit * self.variance {
            return false;
        }
        // The worst case has two values, one at the end of the range. This is that one's share.
        let reach = if gap > 0.0 { highest } else { lowest } - self.mean;
        let share = |gap: f64| (self.variance + gap * reach) / (self.variance + reach * reach);
        let (expected, found) = (share(0.0), share(gap));
        let term = |found: f64, expected: f64| {
            if found > 0.0 && expected > 0.0 { found * (found / expected).ln() } else { 0.0 }
        };
        level.n_rows * (term(found, expected) + term(1.0 - found, 1.0 - expected)) > limit
    }

    /// The rows that a level needs for real differences between levels to outweigh the noise in
    /// its mean, if the `levels` clearly do differ.
    ///
    /// They do if pairs of rows in the same level deviate alike. The usual analysis of variance
    /// also pairs each row with itself, so one outlier would sway it. The level that differs most
    /// is left out, or it would vouch for all the others.
    fn credible_rows(self, levels: impl Iterator<Item = Self> + Clone) -> u32 {
        let squared_gap = |level: Self| (level.mean - self.mean).powi(2);
        let likeness_in = |level: Self| (level.n_rows - 1.0) * squared_gap(level) - level.variance;
        let numbered = levels.enumerate();
        let most = numbered.clone().max_by(|a, b| likeness_in(a.1).total_cmp(&likeness_in(b.1)));
        let (mut likeness, mut chance_variance, mut n_pairs) = (0.0, 0.0, 0.0);
        for (_, level) in numbered.filter(|level| most.is_some_and(|most| most.0 != level.0)) {
            likeness += likeness_in(level);
            chance_variance += 2.0 * (level.variance + squared_gap(level)).powi(2);
            n_pairs += level.n_rows - 1.0;
        }
        if likeness <= STANDARD_ERRORS * chance_variance.sqrt() {
            return CredibleRows::NEVER;
        }
        let between = likeness / n_pairs;
        (SIGNAL_OVER_NOISE * (self.variance - between) / between).ceil() as u32
    }
}
