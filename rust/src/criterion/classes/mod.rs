//! Classification by Gini impurity or entropy, under any kind of weight.

mod impurity;
mod many;
mod terms;
mod two;

use std::marker::PhantomData;

pub use impurity::Impurity;
pub use many::ManyClasses;
pub use terms::counted_entropy;
pub use two::TwoClasses;

use super::summing::{Formula, SummingCursor};
use super::weights::{Units, Weight};
use super::{Additive, Blocks, Criterion, Passes, Ratio, Summary, merged};

/// Labels run from 0 to `n_classes - 1`. `F` is [`TwoClasses`] or [`ManyClasses`].
pub struct Classes<'a, W, F> {
    labels: &'a [u32],
    weights: Option<&'a [f64]>,
    n_classes: usize,
    impurity: Impurity,
    formula: PhantomData<(W, F)>,
}

/// A formula whose groups of rows are summed as one mass for each class.
pub trait ClassFormula<W: Weight>:
    Formula<Sample = (Self::Label, W::Scaled), Cell = W::Mass>
{
    type Label: Copy + Send + Sync + Into<u32>;
    /// A list with a mass for each class.
    type Masses: AsRef<[W::Mass]> + AsMut<[W::Mass]> + Send + Sync;

    /// The labels of the classes that [`Self::drop_absent`] kept.
    type Kept: Send + Sync;

    /// The number of classes, if the formula fixes it.
    const N_CLASSES: Option<usize> = None;

    fn label(label: u32) -> Self::Label;

    fn weigh(n_classes: usize, rows: impl Iterator<Item = Self::Sample>) -> Self::Masses;

    /// May drop the classes that have no rows, which in a small node are most of them.
    fn drop_absent(masses: &mut Self::Masses) -> Self::Kept;

    /// `None` if no class was dropped.
    fn kept_labels(kept: &Self::Kept) -> Option<&[u32]>;

    /// For a node with these `masses`, whose impurity is `node_impurity`.
    fn cursor(
        impurity: Impurity,
        node_impurity: f64,
        units: W::Units,
        masses: &[W::Mass],
    ) -> SummingCursor<Self>;
}

pub struct ClassMasses<U, M, K> {
    units: U,
    /// One for each class that was `kept`.
    masses: M,
    kept: K,
    /// The node's weight, in `units`.
    total: f64,
}

impl<'a, W, F> Classes<'a, W, F> {
    pub fn new(
        labels: &'a [u32],
        weights: Option<&'a [f64]>,
        n_classes: usize,
        impurity: Impurity,
    ) -> Self {
        Self { labels, weights, n_classes, impurity, formula: PhantomData }
    }
}

impl<W: Weight, F: ClassFormula<W>> Classes<'_, W, F> {
    /// Appends a number for every class, which is zero for those that the node dropped.
    #[inline]
    fn push_by_class<T: Copy + Default>(
        &self,
        node: &Summary<<Self as Criterion>::Detail>,
        list: &mut Vec<T>,
        of_mass: impl Fn(W::Mass) -> T,
    ) {
        let (start, numbers) =
            (list.len(), node.detail.masses.as_ref().iter().map(|&mass| of_mass(mass)));
        let Some(labels) = F::kept_labels(&node.detail.kept) else { return list.extend(numbers) };
        list.resize(start + self.n_classes, T::default());
        labels
            .iter()
            .zip(numbers)
            .for_each(|(&label, number)| list[start + label as usize] = number);
    }
}

impl<W: Weight, F: ClassFormula<W>> Criterion for Classes<'_, W, F> {
    type Target = (F::Label, W);
    type Detail = ClassMasses<W::Units, F::Masses, F::Kept>;
    type Sample = F::Sample;
    type Cursor = SummingCursor<F>;

    #[inline]
    fn target(&self, row: usize) -> Self::Target {
        (F::label(self.labels[row]), W::of_row(self.weights, row))
    }

    #[inline]
    fn summarize(&self, targets: &impl Blocks<Self::Target>) -> Summary<Self::Detail> {
        self.summarize_at_hand(targets)
    }

    /// Many classes have scores only if their weights can be counted.
    fn has_exact_scores(&self) -> bool {
        let are_counted = W::count(W::Mass::default()).is_some();
        self.impurity == Impurity::Gini && (are_counted || self.n_classes <= 3)
    }

    fn n_outcomes(&self) -> usize {
        self.width()
    }

    #[inline]
    fn outcomes(
        &self,
        _: &Summary<Self::Detail>,
        (label, _): Self::Target,
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(label.into() as usize, 1.0)]
    }

    #[inline]
    fn class(&self, (label, _): Self::Target) -> Option<u32> {
        Some(label.into())
    }

    fn push_value(&self, node: &Summary<Self::Detail>, values: &mut Vec<f64>) {
        let ClassMasses { units, total, .. } = &node.detail;
        self.push_by_class(node, values, |mass| W::total(mass, units) / total);
    }

    fn push_class_counts(&self, node: &Summary<Self::Detail>, counts: &mut Vec<u32>) {
        if !W::IS_ONE {
            self.push_by_class(node, counts, W::rows);
        }
    }

    #[inline]
    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor {
        self.sample_all(&node.detail.units, targets, samples);
        // The cursor knows only the classes that were kept, and numbers them from zero.
        if let Some(labels) = F::kept_labels(&node.detail.kept) {
            let mut places = vec![0; self.n_classes];
            (0..).zip(labels).for_each(|(place, &label)| places[label as usize] = place);
            for (label, _) in samples {
                *label = F::label(places[(*label).into() as usize]);
            }
        }
        self.cursor(node, &node.detail.units, node.detail.masses.as_ref())
    }
}

impl<W: Weight, F: ClassFormula<W>> Additive for Classes<'_, W, F> {
    type Totals = F::Masses;
    type Scale = W::Units;
    type Cell = W::Mass;

    #[inline]
    fn summarize_in_passes<P: Passes<Self::Target, F::Masses>>(
        &self,
        rows: &mut P,
    ) -> Result<Summary<Self::Detail>, P::Pending> {
        let units = W::units(|| rows.extent(|(_, weight)| (0.0, weight.value())))?;
        let weigh = |block: &[Self::Target]| {
            F::weigh(self.n_classes, block.iter().map(|&target| self.sample(&units, target)))
        };
        let mut masses = rows.totals(weigh, merged)?;
        let kept = F::drop_absent(&mut masses);
        let each = masses.as_ref().iter().copied();
        let all = each.clone().fold(W::Mass::default(), |all, mass| all + mass);
        let total = W::total(all, &units);
        let Ratio(loss, divisor) =
            self.impurity.loss(each.clone().map(|mass| W::total(mass, &units)));
        Ok(Summary {
            n_rows: W::rows(all) as usize,
            weight: units.undo(total),
            impurity: loss / (divisor * total),
            is_pure: each.map(W::rows).max() == Some(W::rows(all)),
            detail: ClassMasses { units, masses, kept, total },
        })
    }

    fn scale(&self, node: &Summary<Self::Detail>) -> W::Units {
        node.detail.units
    }

    fn can_inherit(&self, units: &W::Units, node: &Summary<Self::Detail>) -> bool {
        units.suits(&node.detail.units)
    }

    #[inline]
    fn sample(&self, units: &W::Units, (label, weight): Self::Target) -> Self::Sample {
        (label, weight.scaled(units))
    }

    #[inline]
    fn width(&self) -> usize {
        F::N_CLASSES.unwrap_or(self.n_classes)
    }

    #[inline]
    fn tally(&self, cells: &mut [W::Mass], start: usize, (label, weight): Self::Sample) {
        cells[start + label.into() as usize] += W::mass(weight);
    }

    #[inline]
    fn rows_in(&self, group: &[W::Mass]) -> usize {
        group[..self.width()].iter().map(|&mass| W::rows(mass)).sum::<u32>() as usize
    }

    #[inline]
    fn cursor(
        &self,
        node: &Summary<Self::Detail>,
        units: &W::Units,
        totals: &[W::Mass],
    ) -> Self::Cursor {
        F::cursor(self.impurity, node.impurity, *units, totals)
    }
}
