//! Gini impurity and entropy, and the bound on a cut inside a bin that they share.

use super::Ratio;
use super::divergence::divergence_ceiling;
use super::fixed::larger;

/// An impurity of class masses (counts or weights).
pub trait Impurity: Sync {
    /// Up to this many classes, their scores bound a column faster than it can be scanned.
    const MOST_SCORED_CLASSES: usize;
    /// Gini's gain equals the bound that its scores give.
    const IS_GINI: bool;

    /// No gain exceeds the fall in squared error of each class's indicator over this,
    /// summed over the classes.
    fn spread(share: f64) -> f64;
    /// The impurity times the total mass. No step subtracts nearly equal numbers, so the
    /// result is precise however nearly pure the masses are.
    fn loss(masses: impl Iterator<Item = f64> + Clone) -> Ratio;

    /// One class's part of a cut's gain, from its mass and the other classes' on each side.
    /// The parts sum to the gain, and each is convex in the masses that are on the left.
    fn class_gain(own: [f64; 2], others: [f64; 2]) -> f64;

    /// At least the gain of a cut with these masses on each side, if that is quicker to find.
    fn gain_ceiling(_classes: impl Iterator<Item = [f64; 2]> + Clone) -> Option<Ratio> {
        None
    }

    /// A function of one class's count, whose sum over the classes gives the loss quickly.
    fn term(&self, count: u32) -> i64;

    /// What one more row adds to the term for `count`.
    #[inline]
    fn step(&self, count: u32) -> i64 {
        self.term(count + 1) - self.term(count)
    }

    /// The loss of `n_rows` rows from their summed [`Self::term`]s, if that is precise.
    fn loss_from_terms(&self, n_rows: u32, terms: i64) -> Option<Ratio>;
}

pub struct Gini;

impl Impurity for Gini {
    const MOST_SCORED_CLASSES: usize = 7;
    const IS_GINI: bool = true;

    fn spread(_: f64) -> f64 {
        1.0
    }
    #[inline]
    fn loss(masses: impl Iterator<Item = f64> + Clone) -> Ratio {
        let (mut total, mut unlike_pairs) = (0.0, 0.0);
        for mass in masses {
            unlike_pairs += mass * total;
            total += mass;
        }
        Ratio(2.0 * unlike_pairs, if total > 0.0 { total } else { 1.0 })
    }

    #[inline]
    fn class_gain(own: [f64; 2], others: [f64; 2]) -> f64 {
        let [left, right] = [own[0] + others[0], own[1] + others[1]];
        let imbalance = own[0] * others[1] - own[1] * others[0];
        imbalance * imbalance / larger(left * right * (left + right), f64::MIN_POSITIVE)
    }

    #[inline]
    fn term(&self, count: u32) -> i64 {
        i64::from(count) * i64::from(count)
    }

    #[inline]
    fn step(&self, count: u32) -> i64 {
        2 * i64::from(count) + 1
    }

    #[inline]
    fn loss_from_terms(&self, n_rows: u32, terms: i64) -> Option<Ratio> {
        Some(Ratio((self.term(n_rows) - terms) as f64, n_rows.into()))
    }
}

/// Entropy in bits, with a table of `count × log2(count)` in fixed point.
pub struct Entropy {
    terms: Vec<i64>,
}

impl Entropy {
    /// Past this count, a term's rounding would show in the loss of a nearly pure node.
    const MAX_COUNT: usize = 1 << 14;
    const UNIT: f64 = (1_u64 << 44) as f64;

    /// Prepares for counts up to `n_rows`.
    pub fn new(n_rows: usize) -> Self {
        let term = |count: f64| (count * count.max(1.0).log2() * Self::UNIT).round() as i64;
        Self { terms: (0..=n_rows.min(Self::MAX_COUNT)).map(|count| term(count as f64)).collect() }
    }
}

impl Impurity for Entropy {
    // The bound is Pearson's chi-squared, which is about twice the gain.
    const MOST_SCORED_CLASSES: usize = 3;
    const IS_GINI: bool = false;

    fn spread(share: f64) -> f64 {
        share * std::f64::consts::LN_2
    }
    #[inline]
    fn loss(masses: impl Iterator<Item = f64> + Clone) -> Ratio {
        let (heaviest, rest) = masses.clone().fold((0.0, 0.0), |(heaviest, rest), mass| {
            if mass > heaviest { (mass, rest + heaviest) } else { (heaviest, rest + mass) }
        });
        let total = heaviest + rest;
        let surprise = |mass: f64| {
            // The logarithm of a ratio near one would lose the light classes.
            let is_dominant = mass == heaviest && rest < heaviest / 16.0;
            if is_dominant { (rest / heaviest).ln_1p() } else { (total / mass).ln() }
        };
        let nats: f64 = masses.filter(|&mass| mass > 0.0).map(|mass| mass * surprise(mass)).sum();
        Ratio(nats * std::f64::consts::LOG2_E + 0.0, 1.0)
    }

    #[inline]
    fn class_gain(own: [f64; 2], others: [f64; 2]) -> f64 {
        let total = own[0] + own[1] + others[0] + others[1];
        let share = (own[0] + own[1]) / total;
        let divergence = |side: usize| {
            let (found, expected) = (own[side], share * (own[side] + others[side]));
            // The linear part cancels over the classes, and keeps each one's part small.
            expected - found + if found > 0.0 { found * (found / expected).ln() } else { 0.0 }
        };
        (divergence(0) + divergence(1)) * std::f64::consts::LOG2_E + total * ROUNDING
    }

    #[inline]
    fn gain_ceiling(classes: impl Iterator<Item = [f64; 2]> + Clone) -> Option<Ratio> {
        let sides =
            classes.clone().fold([0.0; 2], |sum, class| [sum[0] + class[0], sum[1] + class[1]]);
        let inverse = (sides[0] + sides[1]).recip();
        let shares = sides.map(|side| side * inverse);
        let of_class = |[left, right]: [f64; 2]| {
            let (total, excess) = (left + right, left * shares[1] - right * shares[0]);
            divergence_ceiling(total * shares[0], excess)
                + divergence_ceiling(total * shares[1], -excess)
        };
        let present = classes.filter(|&class| class != [0.0; 2]);
        Some(Ratio(present.map(of_class).sum(), std::f64::consts::LN_2))
    }

    #[inline]
    fn term(&self, count: u32) -> i64 {
        self.terms.get(count as usize).copied().unwrap_or(0)
    }

    #[inline]
    fn loss_from_terms(&self, n_rows: u32, terms: i64) -> Option<Ratio> {
        let whole = self.terms.get(n_rows as usize)?;
        Some(Ratio((whole - terms) as f64 / Self::UNIT, 1.0))
    }
}

/// A generous allowance for rounding, as a share of the numbers rounded.
pub const ROUNDING: f64 = 1e-14;

/// The gain of a cut that leaves these two losses.
#[inline]
pub fn gain_leaving(node_loss: f64, Ratio(a, b): Ratio, Ratio(c, d): Ratio) -> Ratio {
    Ratio(node_loss * (b * d) - (a * d + c * b), b * d)
}

/// Bounds the gain of a cut inside a bin, from each class's mass `[before, in, after]` it.
///
/// What a class contributes depends on how much of it, and of all the others, the cut takes
/// from the bin. Being convex, it is greatest when each of those is everything or nothing.
pub fn bound_by_class<I: Impurity>(classes: impl Iterator<Item = [f64; 3]> + Clone) -> f64 {
    let sum = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
    let extremes = |[before, bin, after]: [f64; 3]| [[before, bin + after], [before + bin, after]];
    let all = classes.clone().fold([0.0; 3], sum);
    let mut bound = 0.0;
    for (class, own) in classes.clone().enumerate().filter(|(_, own)| *own != [0.0; 3]) {
        let others = if (0..3).any(|part| own[part] > 0.999 * all[part]) {
            let others = classes.clone().enumerate().filter(|(other, _)| *other != class);
            others.map(|(_, masses)| masses).fold([0.0; 3], sum)
        } else {
            [all[0] - own[0], all[1] - own[1], all[2] - own[2]]
        };
        let corners =
            extremes(own).map(|own| extremes(others).map(|rest| I::class_gain(own, rest)));
        bound += corners.as_flattened().iter().copied().fold(0.0, larger);
    }
    bound
}
