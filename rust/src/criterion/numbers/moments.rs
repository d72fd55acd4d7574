//! The mean and variance of a node, and the units in which its targets are summed.

use crate::criterion::fixed::{
    Limbs, SPARE_BITS, WeightScale, exponent_above, larger, power_of_two,
};
use crate::criterion::weights::{Units, Weight};
use crate::criterion::{Passes, Summary};
use crate::runtime::simd::vectorized_if_long;

/// Maps a node's targets to their distances from a centre, between -1 and 1.
///
/// Both factors are powers of two, so neither rounds. The first keeps the subtraction from
/// overflowing, and the second keeps squares from underflowing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Centring {
    pub(in crate::criterion) shrink: f64,
    pub(in crate::criterion) centre: f64,
    pub(in crate::criterion) stretch: f64,
    /// A deviation of one is two to this power, in the target's units.
    pub exponent: i32,
}

impl Centring {
    pub const NONE: Self = Self { shrink: 1.0, centre: 0.0, stretch: 1.0, exponent: 0 };

    #[inline]
    pub fn spanning(lowest: f64, highest: f64) -> Self {
        let size = exponent_above(larger(lowest.abs(), highest.abs()));
        let shrink = power_of_two(-size);
        let spread = exponent_above(highest * shrink - lowest * shrink);
        Self { shrink, centre: 0.0, stretch: power_of_two(-spread), exponent: size + spread }
    }

    #[inline]
    pub fn deviation(&self, target: f64) -> f64 {
        (target * self.shrink - self.centre) * self.stretch
    }

    pub fn centred_on(self, target: f64) -> Self {
        Self { centre: target * self.shrink, ..self }
    }

    /// A deviation of one, as a multiple of the centre.
    pub fn unit_over_centre(&self) -> f64 {
        (self.centre * self.stretch).recip()
    }

    /// The spacing of floats as large as the targets, as a deviation.
    pub fn rounding(&self) -> f64 {
        larger(f64::EPSILON / 2.0, 0.0_f64.next_up() * self.shrink) * self.stretch
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    pub mean: f64,
    pub weights: WeightScale,
    pub centring: Centring,
    /// The mean squared deviation, in the units of `centring`.
    pub variance: f64,
    /// Under Poisson deviance, the impurity over the mean.
    pub relative_deviance: f64,
}

impl Moments {
    /// Reads the rows for their range, then for their mean, and then for their variance.
    #[inline]
    pub fn summarize<W: Weight, L: Limbs, P: Passes<(f64, W), [L; 2]>>(
        rows: &mut P,
    ) -> Result<Summary<Self>, P::Pending> {
        let extent = rows.extent(|(target, weight)| (target, weight.value()))?;
        let (n_rows, [lowest, highest]) = (extent.n_rows, extent.range());
        let weights = WeightScale::new(n_rows, extent.heaviest());
        let mut centring = Centring::spanning(lowest, highest);
        let [weight, sum] = if n_rows == 1 {
            [weights.apply(extent.heaviest()), 0.0]
        } else {
            sum_pairs(rows, &weights, |target, weight| {
                [weight, weight * (target * centring.shrink)]
            })?
        };
        let is_pure = lowest == highest;
        let (mut mean, mut variance) = (lowest + 0.0, 0.0);
        if !is_pure {
            centring.centre =
                (sum / weight).clamp(lowest * centring.shrink, highest * centring.shrink);
            for is_last_try in [false, true] {
                let [first, second] = sum_pairs(rows, &weights, |target, weight| {
                    let deviation = centring.deviation(target);
                    [weight * deviation, weight * deviation * deviation]
                })?;
                let offset = first / weight;
                variance = larger(second / weight - offset * offset, 0.0);
                // The centre is an ulp or so from the mean. That matters only when nearly
                // all the weight is on one value, and then a second try lands on it.
                if offset * offset <= variance || is_last_try {
                    break;
                }
                centring.centre += offset / centring.stretch;
            }
            mean = centring.centre / centring.shrink;
        }
        Ok(Summary {
            n_rows,
            weight: weights.undo(weight),
            impurity: if is_pure { 0.0 } else { libm::scalbn(variance, 2 * centring.exponent) },
            is_pure,
            detail: Self { mean, weights, centring, variance, relative_deviance: 0.0 },
        })
    }

    /// Whether sums in the units of these moments are precise enough for a descendant.
    pub fn suit(&self, node: &Self) -> bool {
        let variance = node.variance_in(self);
        let offset = self.centring.deviation(node.mean);
        let spare = power_of_two(SPARE_BITS);
        self.weights.suits(&node.weights)
            && larger(self.variance, offset * offset) <= spare * variance
    }

    /// This node's variance in the units of an ancestor's deviations.
    pub fn variance_in(&self, ancestor: &Self) -> f64 {
        libm::scalbn(self.variance, 2 * (self.centring.exponent - ancestor.centring.exponent))
    }
}

/// Sums two `terms` of each row's target and scaled weight. Each lies between -1 and 1.
#[inline]
pub fn sum_pairs<W: Weight, L: Limbs, P: Passes<(f64, W), [L; 2]>>(
    rows: &mut P,
    weights: &WeightScale,
    terms: impl Fn(f64, f64) -> [f64; 2] + Sync,
) -> Result<[f64; 2], P::Pending> {
    let add = |a: [L; 2], b: [L; 2]| [a[0] + b[0], a[1] + b[1]];
    let sum_block = |block: &[(f64, W)]| {
        vectorized_if_long(
            block.len(),
            #[inline(always)]
            || {
                let mut sums = [L::default(); 2];
                for &(target, weight) in block {
                    let [first, second] = terms(target, weights.apply(weight.value()));
                    sums = add(
                        sums,
                        [L::encode(first, weights.radix), L::encode(second, weights.radix)],
                    );
                }
                sums
            },
        )
    };
    Ok(rows.totals(sum_block, add)?.map(|sum| sum.decode(weights.radix)))
}
