//! Gini impurity or entropy of any number of classes.

use std::f64::consts::LOG2_E;

use super::impurity::gain_leaving;
use super::terms::{LEAST_IMPURITY, Terms};
use super::{ClassFormula, Impurity};
use crate::criterion::sum::Sum;
use crate::criterion::summing::{Formula, SummingCursor};
use crate::criterion::weights::{Units, Weight};
use crate::criterion::{LossShape, Predictions, Ratio, Scores};
use crate::runtime::interrupt::checkpoint_if_long;

/// For Gini impurity of more classes, counting them is quicker than summing their contrasts.
const MOST_CONTRASTED: usize = 3;

/// With up to this many classes, dropping the absent ones costs more than it saves.
const MOST_KEPT: usize = 8;

/// Each pair is for the left side and the right.
#[derive(Clone)]
pub struct ManyClasses<W: Weight> {
    impurity: Impurity,
    units: W::Units,
    by_label: Vec<[W::Mass; 2]>,
    /// The labels that the node has, which in a small node are few of all there are.
    present: Vec<u32>,
    /// Set if each side's loss is found from the running sum of its classes' terms.
    terms: Option<Terms>,
    /// Whether to use [`Self::gain_by_divided`].
    skips_undivided: bool,
    term_sums: [i64; 2],
    node_term_sum: i64,
    node_loss: f64,
}

impl<W: Weight> ManyClasses<W> {
    #[inline]
    fn classes(&self) -> impl Iterator<Item = [W::Mass; 2]> + Clone {
        self.present.iter().map(|&label| self.by_label[label as usize])
    }

    #[inline]
    fn total(&self, mass: W::Mass) -> f64 {
        W::total(mass, &self.units)
    }

    #[inline(always)]
    fn sum_terms(&self, masses: impl Iterator<Item = W::Mass>) -> i64 {
        let Some(terms) = &self.terms else { return 0 };
        match self.impurity {
            Impurity::Gini => masses.map(|mass| terms.of_gini::<W>(mass, &self.units)).sum(),
            Impurity::Entropy => masses.map(|mass| terms.of_entropy::<W>(mass, &self.units)).sum(),
        }
    }

    /// The loss of a `side` that is made of these `masses`, whose terms have this sum.
    #[inline(always)]
    fn loss(
        &self,
        side: W::Mass,
        term_sum: i64,
        masses: impl Iterator<Item = W::Mass> + Clone,
    ) -> Ratio {
        match self.terms.as_ref().and_then(|terms| terms.loss::<W>(side, term_sum, &self.units)) {
            Some(loss) => loss,
            None => self.loss_by_class(masses),
        }
    }

    #[inline(never)]
    fn loss_by_class(&self, masses: impl Iterator<Item = W::Mass> + Clone) -> Ratio {
        checkpoint_if_long(self.present.len());
        self.impurity.loss(masses.map(|mass| self.total(mass)))
    }

    #[inline(always)]
    fn side_loss(&self, side: usize, mass: W::Mass) -> Ratio {
        self.loss(mass, self.term_sums[side], self.classes().map(move |pair| pair[side]))
    }

    #[inline(always)]
    fn exact_gain(&self, [left, right]: [W::Mass; 2]) -> Ratio {
        gain_leaving(self.node_loss, self.side_loss(0, left), self.side_loss(1, right))
    }

    /// The gain in entropy, as what it takes to name a row's side, less what that takes once its
    /// class is known. Only the classes that the cut divides cost a logarithm.
    #[inline(never)]
    fn gain_by_divided(&self, sides: [W::Mass; 2]) -> f64 {
        let nats = |pair: [W::Mass; 2]| {
            let [left, right] = pair.map(|mass| self.total(mass));
            left * ((left + right) / left).ln() + right * ((left + right) / right).ln()
        };
        let divided = self.classes().filter(|pair| W::rows(pair[0]).min(W::rows(pair[1])) > 0);
        (nats(sides) - divided.map(nats).sum::<f64>()) * LOG2_E
    }

    #[inline(never)]
    fn ceiling_by_class(&self) -> Ratio {
        checkpoint_if_long(self.present.len());
        let classes = self.classes().map(|pair| pair.map(|mass| self.total(mass)));
        self.impurity.gain_ceiling(self.node_loss, classes)
    }

    /// Replaces each class's pair of masses with `change` of it.
    #[inline]
    fn update(&mut self, change: impl Fn([W::Mass; 2]) -> [W::Mass; 2]) {
        for &label in &self.present {
            let pair = &mut self.by_label[label as usize];
            *pair = change(*pair);
        }
    }
}

#[inline]
fn present_labels<W: Weight>(masses: &[W::Mass]) -> Vec<u32> {
    let (mut present, mut n_present) = (vec![0; masses.len()], 0);
    for (label, &mass) in (0..).zip(masses) {
        present[n_present] = label;
        n_present += usize::from(W::rows(mass) > 0);
    }
    present.truncate(n_present);
    present
}

/// Moves a `group` to the left. Returns its mass, and the new sum of each side's terms.
#[inline(always)]
fn move_left<M: Sum>(
    by_label: &mut [[M; 2]],
    present: &[u32],
    group: &[M],
    term: impl Fn(M) -> i64,
) -> (M, [i64; 2]) {
    let (group, mut taken, mut sums) = (&group[..by_label.len()], M::default(), [0; 2]);
    for &label in present {
        let ([left, right], mass) = (&mut by_label[label as usize], group[label as usize]);
        (*left, *right, taken) = (*left + mass, *right - mass, taken + mass);
        sums = [sums[0] + term(*left), sums[1] + term(*right)];
    }
    (taken, sums)
}

impl<W: Weight> ClassFormula<W> for ManyClasses<W> {
    type Label = u32;
    type Masses = Vec<W::Mass>;
    type Kept = Option<Vec<u32>>;

    fn label(label: u32) -> u32 {
        label
    }

    #[inline]
    fn weigh(n_classes: usize, rows: impl Iterator<Item = Self::Sample>) -> Vec<W::Mass> {
        let mut masses = vec![W::Mass::default(); n_classes];
        rows.for_each(|(label, weight)| masses[label as usize] += W::mass(weight));
        masses
    }

    #[inline]
    fn drop_absent(masses: &mut Vec<W::Mass>) -> Option<Vec<u32>> {
        let present = (masses.len() > MOST_KEPT).then(|| present_labels::<W>(masses))?;
        if present.len() == masses.len() {
            return None;
        }
        present
            .iter()
            .enumerate()
            .for_each(|(place, &label)| masses[place] = masses[label as usize]);
        masses.truncate(present.len());
        Some(present)
    }

    #[inline]
    fn kept_labels(kept: &Self::Kept) -> Option<&[u32]> {
        kept.as_deref()
    }

    fn cursor(
        impurity: Impurity,
        node_impurity: f64,
        units: W::Units,
        masses: &[W::Mass],
    ) -> SummingCursor<Self> {
        let present = present_labels::<W>(masses);
        let n_present = present.len();
        let node = masses.iter().fold(W::Mass::default(), |all, &mass| all + mass);
        let terms = Terms::for_node::<W>(impurity, node_impurity, n_present, node, &units);
        let mut formula = Self {
            impurity,
            units,
            by_label: masses.iter().map(|&mass| [W::Mass::default(), mass]).collect(),
            present,
            terms,
            skips_undivided: terms.is_none()
                && impurity == Impurity::Entropy
                && n_present > 2
                && node_impurity > LEAST_IMPURITY,
            term_sums: [0; 2],
            node_term_sum: 0,
            node_loss: node_impurity * W::total(node, &units),
        };
        formula.node_term_sum = formula.sum_terms(formula.classes().map(|pair| pair[1]));
        formula.term_sums[1] = formula.node_term_sum;
        SummingCursor::new(formula, node)
    }
}

impl<W: Weight> Formula for ManyClasses<W> {
    type Sample = (u32, W::Scaled);
    type Cell = W::Mass;
    type Sums = W::Mass;

    const TAKES_RUNS: bool = true;

    #[inline(always)]
    fn take_row(&mut self, (label, weight): Self::Sample) -> W::Mass {
        let (mass, pair) = (W::mass(weight), &mut self.by_label[label as usize]);
        let ([left, right], units) = (*pair, &self.units);
        *pair = [left + mass, right - mass];
        if let Some(terms) = &self.terms {
            self.term_sums[0] += terms.of::<W>(left + mass, units) - terms.of::<W>(left, units);
            self.term_sums[1] += terms.of::<W>(right - mass, units) - terms.of::<W>(right, units);
        }
        mass
    }

    /// A long run moves sooner if each class's terms are found just once, at its end.
    #[inline]
    fn take_rows(&mut self, samples: impl ExactSizeIterator<Item = Self::Sample>) -> W::Mass {
        if 2 * samples.len() <= self.present.len() {
            return samples.fold(W::Mass::default(), |all, sample| all + self.take_row(sample));
        }
        let mut taken = W::Mass::default();
        for (label, weight) in samples {
            let (mass, [left, right]) = (W::mass(weight), &mut self.by_label[label as usize]);
            (*left, *right, taken) = (*left + mass, *right - mass, taken + mass);
        }
        self.term_sums = [0, 1].map(|side| self.sum_terms(self.classes().map(|pair| pair[side])));
        taken
    }

    #[inline(always)]
    fn take_group(&mut self, group: &[W::Mass]) -> W::Mass {
        let Self { by_label, present, terms, units, .. } = self;
        let (taken, term_sums) = match (terms.as_ref(), self.impurity) {
            (None, _) => move_left(by_label, present, group, |_| 0),
            (Some(terms), Impurity::Gini) => {
                move_left(by_label, present, group, |mass| terms.of_gini::<W>(mass, units))
            }
            (Some(terms), Impurity::Entropy) => {
                move_left(by_label, present, group, |mass| terms.of_entropy::<W>(mass, units))
            }
        };
        self.term_sums = term_sums;
        taken
    }

    #[inline]
    fn rewind(&mut self) {
        self.update(|[left, right]| [W::Mass::default(), left + right]);
        self.term_sums = [0, self.node_term_sum];
    }

    fn mirror(&mut self) {
        self.update(|[left, right]| [right, left]);
        self.term_sums.reverse();
    }

    fn remainder(&self, right: W::Mass) -> Self {
        let mut rest = Self {
            term_sums: [0, self.term_sums[1]],
            node_term_sum: self.term_sums[1],
            node_loss: self.side_loss(1, right).value(),
            ..self.clone()
        };
        rest.update(|[_, right]| [W::Mass::default(), right]);
        rest.present.retain(|&label| W::rows(self.by_label[label as usize][1]) > 0);
        rest
    }

    fn rows(side: W::Mass) -> u32 {
        W::rows(side)
    }

    fn weight(&self, side: W::Mass) -> f64 {
        self.units.undo(self.total(side))
    }

    fn node_loss(&self) -> f64 {
        self.node_loss
    }

    fn exponent(&self) -> i32 {
        self.units.exponent()
    }

    #[inline(always)]
    fn ceiling(&self, sides: [W::Mass; 2]) -> Ratio {
        if self.terms.is_some() { self.exact_gain(sides) } else { self.ceiling_by_class() }
    }

    #[inline]
    fn gain(&self, sides: [W::Mass; 2]) -> f64 {
        if self.skips_undivided {
            self.gain_by_divided(sides)
        } else {
            self.exact_gain(sides).value()
        }
    }

    fn bound(&self, [left, _]: [W::Mass; 2], bin: &[W::Mass], enough: f64) -> f64 {
        let (by_label, bin) = (self.by_label.as_slice(), &bin[..self.by_label.len()]);
        let classes = self.present.iter().map(|&label| {
            let ([left, right], inside) = (by_label[label as usize], bin[label as usize]);
            [left, inside, right - inside]
        });
        let masses_after = classes.clone().map(|class| class[2]);
        let after = masses_after.clone().fold(W::Mass::default(), |sum, mass| sum + mass);
        let term_sum = self.sum_terms(masses_after.clone());
        let losses = [self.side_loss(0, left), self.loss(after, term_sum, masses_after)];
        // No cut inside the bin can leave less loss than the rows outside it have. An empty
        // side's ratio may be 0/0, and `max` turns that into no loss.
        let outside = self.node_loss - losses[0].value().max(0.0) - losses[1].value().max(0.0);
        if outside < enough {
            return outside;
        }
        let weights = classes.map(|class| class.map(|mass| self.total(mass)));
        outside.min(self.impurity.bound_by_class(weights))
    }

    fn predictions(&self, sides: [W::Mass; 2]) -> Predictions {
        let share = |side: usize| self.total(self.by_label[1][side]) / self.total(sides[side]);
        Predictions::probabilities([0, 1].map(share))
    }

    fn has_squared_loss(&self) -> bool {
        self.impurity == Impurity::Gini
    }

    /// The share of each class. Of two, the first's says it all.
    fn push_profile(&self, [left, _]: [W::Mass; 2], profile: &mut Vec<f64>) {
        let shares = self.classes().map(|pair| self.total(pair[0]) / self.total(left));
        profile.extend(shares.take(if self.present.len() == 2 { 1 } else { usize::MAX }));
    }

    fn push_point(&self, left: W::Mass, point: &mut Vec<f64>) -> Option<LossShape> {
        let (divisor, shape) = match self.impurity {
            Impurity::Gini => (self.total(left), LossShape::Squares),
            Impurity::Entropy => (1.0, LossShape::Entropy),
        };
        point.extend(self.classes().map(|pair| self.total(pair[0]) / divisor));
        Some(shape)
    }

    fn add_scores(&self, node: W::Mass, samples: &[Self::Sample], scores: &mut Scores) -> bool {
        // Weights in fixed point make the cursor slower, so scores then pay for more classes.
        let allowance = if W::count(node).is_some() { 0 } else { 4 };
        let are_few = self.present.len() <= self.impurity.most_scored_classes() + allowance;
        if are_few {
            let weights = self.classes().map(|[left, right]| self.total(left + right));
            let classes = self.present.iter().map(|&label| label as usize).zip(weights);
            let rows = samples.iter().map(|&(label, weight)| (label, self.total(W::mass(weight))));
            scores.set_weights::<W>(rows.clone().map(|row| row.1));
            scores.add_contrasts(self.impurity, classes, rows);
        }
        are_few
    }

    fn add_labels(&self, node: W::Mass, samples: &[Self::Sample], scores: &mut Scores) -> bool {
        let can_count = self.impurity == Impurity::Gini
            && self.present.len() > MOST_CONTRASTED
            && W::count(node).is_some_and(|count| count <= Scores::MOST_LABELLED_WEIGHT);
        if can_count {
            scores.labels.extend(samples.iter().map(|sample| sample.0));
            scores.n_labels = self.by_label.len();
            scores.set_weights::<W>(samples.iter().map(|sample| self.total(W::mass(sample.1))));
        }
        can_count
    }
}
