//! Keeping a side's loss up to date at a cost that does not grow with the classes.
//!
//! A side of weight M, whose classes weigh m each, has a Gini loss of (M² − Σ m²) / M and an
//! entropy of M log M − Σ m log m. Moving a row changes one *term* of that sum. Terms are rounded
//! to integers, so the running sum never drifts, and does not depend on the order of the moves.

use std::sync::LazyLock;

use super::Impurity;
use crate::criterion::Ratio;
use crate::criterion::fixed::{exponent_above, power_of_two};
use crate::criterion::weights::Weight;

/// Up to this count, rounding a term does not show even in the loss of a nearly pure node.
const MOST_TABLED: u32 = 1 << 14;
/// Bits after the point in [`ENTROPY_TERMS`].
const TABLE_BITS: i32 = 44;
static ENTROPY_TERMS: LazyLock<Vec<i64>> = LazyLock::new(|| {
    let term = |count: f64| (count * count.max(1.0).log2() * power_of_two(TABLE_BITS)).round();
    (0..=MOST_TABLED).map(|count| term(count.into()) as i64).collect()
});

/// The entropy in bits, times the total weight, of classes with these whole-number weights.
#[inline]
pub fn counted_entropy(counts: impl Iterator<Item = u32> + Clone) -> f64 {
    let (total, table) = (counts.clone().sum::<u32>(), ENTROPY_TERMS.as_slice());
    if total > MOST_TABLED {
        return Impurity::Entropy.loss(counts.map(f64::from)).value();
    }
    let terms: i64 = counts.map(|count| table[count as usize]).sum();
    (table[total as usize] - terms) as f64 * power_of_two(-TABLE_BITS)
}

/// In a purer node than this, subtracting rounded terms would lose too much of the loss.
pub const LEAST_IMPURITY: f64 = 1.0 / 128.0;
/// Nor can Gini's rounded terms be divided by less than this share of the node's weight.
const LEAST_SHARE: f64 = 1.0 / 16384.0;

#[derive(Clone, Copy)]
pub struct Terms {
    impurity: Impurity,
    table: &'static [i64],
    /// The bits that the table's terms must lose, to be in this node's unit.
    shift: u32,
    /// What a term is multiplied by before rounding, so that any sum of terms fits in an `i64`.
    factor: f64,
    inverse: f64,
    /// The least weight of a side whose loss can be found from terms.
    lightest: f64,
}

impl Terms {
    /// `None` if going through the node's `n_classes` for each cut is quicker or more precise.
    #[inline]
    pub fn for_node<W: Weight>(
        impurity: Impurity,
        node_impurity: f64,
        n_classes: usize,
        node: W::Mass,
        units: &W::Units,
    ) -> Option<Self> {
        let (weight, count) = (W::total(node, units), W::count(node));
        let (is_always_precise, most_visited, bits) = match (impurity, count) {
            (Impurity::Gini, Some(_)) => (true, 0, 0),
            (Impurity::Gini, None) => (false, 4, 62 - 2 * exponent_above(weight)),
            // No sum of m log₂ m exceeds 64 times the weight in size.
            (Impurity::Entropy, Some(count)) => {
                (count <= MOST_TABLED, 4, TABLE_BITS.min(56 - exponent_above(weight)))
            }
            (Impurity::Entropy, None) => (false, 10, 56 - exponent_above(weight)),
        };
        let pays = is_always_precise || n_classes > most_visited && node_impurity > LEAST_IMPURITY;
        let is_tabled = impurity == Impurity::Entropy && count.is_some();
        pays.then(|| Self {
            impurity,
            table: if is_tabled { &ENTROPY_TERMS } else { &[] },
            shift: (TABLE_BITS - bits).max(0) as u32,
            factor: power_of_two(bits),
            inverse: power_of_two(-bits),
            lightest: weight * LEAST_SHARE,
        })
    }

    #[inline(always)]
    pub fn of<W: Weight>(&self, mass: W::Mass, units: &W::Units) -> i64 {
        match self.impurity {
            Impurity::Gini => self.of_gini::<W>(mass, units),
            Impurity::Entropy => self.of_entropy::<W>(mass, units),
        }
    }

    #[inline(always)]
    pub fn of_gini<W: Weight>(&self, mass: W::Mass, units: &W::Units) -> i64 {
        match W::count(mass) {
            Some(count) => i64::from(count).pow(2),
            None => (W::total(mass, units).powi(2) * self.factor) as i64,
        }
    }

    #[inline(always)]
    pub fn of_entropy<W: Weight>(&self, mass: W::Mass, units: &W::Units) -> i64 {
        match W::count(mass).and_then(|count| self.table.get(count as usize)) {
            Some(term) => term >> self.shift,
            None => self.entropy_term(W::total(mass, units)),
        }
    }

    #[cold]
    #[inline(never)]
    fn entropy_term(&self, weight: f64) -> i64 {
        if weight > 0.0 { (weight * weight.log2() * self.factor) as i64 } else { 0 }
    }

    /// The loss of a `side` whose classes' terms have this `sum`, if that would be precise.
    #[inline(always)]
    pub fn loss<W: Weight>(&self, side: W::Mass, sum: i64, units: &W::Units) -> Option<Ratio> {
        let (excess, weight) = ((self.of::<W>(side, units) - sum) as f64, W::total(side, units));
        match (self.impurity, W::count(side)) {
            (Impurity::Gini, Some(_)) => Some(Ratio(excess, weight)),
            (Impurity::Gini, None) => {
                (weight >= self.lightest).then_some(Ratio(excess * self.inverse, weight))
            }
            (Impurity::Entropy, _) => Some(Ratio(excess * self.inverse, 1.0)),
        }
    }
}
