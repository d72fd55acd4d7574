//! Any number of classes without weights. A row moves in constant time.

use super::impurity::{Impurity, bound_by_class, gain_leaving};
use super::{
    Additive, Blocks, Criterion, Cursor, GroupCursor, Predictions, Ratio, Scores, Summary, merged,
};

/// For Gini impurity of more classes, counting them is quicker than summing their contrasts.
const MOST_CONTRASTED: usize = 3;

pub struct Classes<'a, I> {
    pub labels: &'a [u32],
    pub n_classes: usize,
    pub impurity: &'a I,
}

/// The summary of a node with these rows in each class.
pub fn summarize_counts<I: Impurity, D: AsRef<[u32]>>(counts: D) -> Summary<D> {
    let each = counts.as_ref().iter();
    let n_rows: u32 = each.clone().sum();
    let Ratio(loss, divisor) = I::loss(each.clone().map(|&count| count.into()));
    Summary {
        n_rows: n_rows as usize,
        weight: n_rows.into(),
        impurity: loss / (divisor * f64::from(n_rows)),
        is_pure: each.max() == Some(&n_rows),
        detail: counts,
    }
}

pub fn push_shares(node: &Summary<impl AsRef<[u32]>>, values: &mut Vec<f64>) {
    values.extend(node.detail.as_ref().iter().map(|&count| f64::from(count) / node.weight));
}

/// Appends the share of each of a node's classes. Of two, the first's says it all.
pub fn push_class_profile(
    masses: impl Iterator<Item = f64> + Clone,
    profile: &mut Vec<f64>,
) -> bool {
    let (n_classes, total) =
        masses.clone().fold((0, 0.0), |(n, total), mass| (n + 1, total + mass));
    profile
        .extend(masses.take(if n_classes == 2 { 1 } else { n_classes }).map(|mass| mass / total));
    true
}

impl<'a, I: Impurity> Criterion for Classes<'a, I> {
    type Target = u32;
    type Detail = Vec<u32>;
    type Sample = u32;
    type Cursor = ClassCursor<'a, I>;

    fn target(&self, row: usize) -> u32 {
        self.labels[row]
    }

    fn summarize(&self, labels: &impl Blocks<u32>) -> Summary<Vec<u32>> {
        let count = |labels: &[u32]| {
            let mut counts = vec![0; self.n_classes];
            labels.iter().for_each(|&label| self.tally(&mut counts, 0, label));
            counts
        };
        summarize_counts::<I, _>(labels.reduce(count, merged))
    }

    fn n_outcomes(&self) -> usize {
        self.n_classes
    }

    #[inline]
    fn outcomes(
        &self,
        _: &Summary<Vec<u32>>,
        label: u32,
    ) -> impl IntoIterator<Item = (usize, f64)> {
        [(label as usize, 1.0)]
    }

    fn push_value(&self, node: &Summary<Vec<u32>>, values: &mut Vec<f64>) {
        push_shares(node, values);
    }

    #[inline]
    fn measure(
        &self,
        node: &Summary<Self::Detail>,
        targets: &[Self::Target],
        samples: &mut Vec<Self::Sample>,
    ) -> Self::Cursor {
        self.measure_by_sums(node, targets, samples)
    }
}

impl<'a, I: Impurity> Additive for Classes<'a, I> {
    type Scale = ();
    type Cell = u32;

    fn scale(&self, _: &Summary<Vec<u32>>) {}

    fn can_inherit(&self, (): &(), _: &Summary<Vec<u32>>) -> bool {
        true
    }

    fn sample(&self, (): &(), label: u32) -> u32 {
        label
    }

    fn width(&self) -> usize {
        self.n_classes
    }

    #[inline]
    fn tally(&self, cells: &mut [u32], start: usize, label: u32) {
        cells[start + label as usize] += 1;
    }

    fn rows_in(&self, group: &[u32]) -> usize {
        group.iter().sum::<u32>() as usize
    }

    fn cursor(&self, node: &Summary<Vec<u32>>, (): &(), totals: &[u32]) -> ClassCursor<'a, I> {
        let node_terms = totals.iter().map(|&count| self.impurity.term(count)).sum();
        ClassCursor {
            impurity: self.impurity,
            counts: totals.iter().map(|&count| [0, count]).collect(),
            rows: [0, node.n_rows as u32],
            terms: [0, node_terms],
            node_terms,
            node_loss: node.impurity * node.weight,
        }
    }
}

/// Each pair is for the left side and the right.
pub struct ClassCursor<'a, I> {
    impurity: &'a I,
    counts: Vec<[u32; 2]>,
    rows: [u32; 2],
    terms: [i64; 2],
    node_terms: i64,
    node_loss: f64,
}

impl<I> Clone for ClassCursor<'_, I> {
    fn clone(&self) -> Self {
        Self { counts: self.counts.clone(), ..*self }
    }
}

impl<I: Impurity> ClassCursor<'_, I> {
    #[inline]
    fn loss(&self, rows: u32, terms: i64, counts: impl Iterator<Item = u32> + Clone) -> Ratio {
        let from_terms = self.impurity.loss_from_terms(rows, terms);
        from_terms.unwrap_or_else(|| I::loss(counts.map(f64::from)))
    }

    #[inline]
    fn side_loss(&self, side: usize) -> Ratio {
        self.loss(self.rows[side], self.terms[side], self.counts.iter().map(|pair| pair[side]))
    }
}

impl<I: Impurity> Cursor for ClassCursor<'_, I> {
    type Sample = u32;

    #[inline]
    fn rewind(&mut self) {
        let back = |[left, right]: [u32; 2]| [0, left + right];
        self.counts.iter_mut().for_each(|pair| *pair = back(*pair));
        self.rows = back(self.rows);
        self.terms = [0, self.node_terms];
    }

    #[inline]
    fn take_row(&mut self, label: u32) {
        let pair = &mut self.counts[label as usize];
        let [left, right] = std::mem::replace(pair, [pair[0] + 1, pair[1] - 1]);
        self.rows = [self.rows[0] + 1, self.rows[1] - 1];
        self.terms = [
            self.terms[0] + self.impurity.step(left),
            self.terms[1] - self.impurity.step(right - 1),
        ];
    }

    #[inline]
    fn rows(&self) -> [usize; 2] {
        self.rows.map(|rows| rows as usize)
    }

    fn add_scores(&self, labels: &[u32], scores: &mut Scores) -> bool {
        let masses = self.counts.iter().map(|[left, right]| f64::from(left + right));
        let classes = masses.enumerate().filter(|&(_, mass)| mass > 0.0);
        let are_few = classes.clone().count() <= I::MOST_SCORED_CLASSES;
        if are_few {
            scores.add_contrasts::<I>(classes, labels.iter().map(|&label| (label, 1.0)));
        }
        are_few
    }

    fn gini_labels<'s>(&self, labels: &'s [u32]) -> Option<(&'s [u32], usize)> {
        let n_present = || self.counts.iter().filter(|&&pair| pair != [0, 0]).count();
        (I::IS_GINI && n_present() > MOST_CONTRASTED).then_some((labels, self.counts.len()))
    }

    fn mirror(&mut self) {
        self.counts.iter_mut().for_each(|pair| pair.reverse());
        self.rows.reverse();
        self.terms.reverse();
    }

    fn remainder(&self) -> Self {
        Self {
            impurity: self.impurity,
            counts: self.counts.iter().map(|&[_, right]| [0, right]).collect(),
            rows: [0, self.rows[1]],
            terms: [0, self.terms[1]],
            node_terms: self.terms[1],
            node_loss: self.side_loss(1).value(),
        }
    }

    fn push_profile(&self, profile: &mut Vec<f64>) -> bool {
        let classes = self.counts.iter().filter(|&&pair| pair != [0, 0]);
        push_class_profile(classes.map(|pair| pair[0].into()), profile)
    }

    fn predictions(&self) -> Predictions {
        Predictions::probabilities(
            [0, 1].map(|side| f64::from(self.counts[1][side]) / f64::from(self.rows[side])),
        )
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    #[inline]
    fn ceiling(&self) -> Ratio {
        gain_leaving(self.node_loss, self.side_loss(0), self.side_loss(1))
    }
}

impl<I: Impurity> GroupCursor for ClassCursor<'_, I> {
    type Cell = u32;

    #[inline]
    fn take_group(&mut self, group: &[u32]) {
        let (mut taken, mut terms) = (0, [0, 0]);
        for (pair, &rows) in self.counts.iter_mut().zip(group) {
            (*pair, taken) = ([pair[0] + rows, pair[1] - rows], taken + rows);
            terms = [0, 1].map(|side| terms[side] + self.impurity.term(pair[side]));
        }
        (self.rows, self.terms) = ([self.rows[0] + taken, self.rows[1] - taken], terms);
    }

    fn bound(&self, bin: &[u32], enough: f64) -> f64 {
        let classes =
            self.counts.iter().zip(bin).map(|(&[left, right], &bin)| [left, bin, right - bin]);
        let after = classes.clone().map(|class| class[2]);
        let terms = after.clone().map(|count| self.impurity.term(count)).sum();
        let losses = [self.side_loss(0), self.loss(after.clone().sum(), terms, after)];
        // No cut inside the bin can leave less loss than the rows outside it have. An empty
        // side's ratio may be 0/0, and `max` turns that into no loss.
        let outside = self.node_loss - losses[0].value().max(0.0) - losses[1].value().max(0.0);
        if outside < enough {
            return outside;
        }
        outside.min(bound_by_class::<I>(classes.map(|class| class.map(f64::from))))
    }
}
