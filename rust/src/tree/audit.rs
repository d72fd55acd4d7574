//! Checks on a tree that comes from a file, and so may hold anything.

use super::figures::Record;
use super::{Figures, Question, Rule, Tree};
use crate::error::{Result, require};

/// How far a node's probabilities may be from summing to one.
const ROUNDING: f64 = 1e-9;

impl Tree {
    /// Refuses numbers that no fit could have produced, and returns the number of rows.
    pub fn audit(&self) -> Result<u32> {
        let header = self.header();
        require!(
            header.losses.suits(self.values_per_output(), header.n_outputs),
            "the tree's losses do not match its values"
        );
        require!(header.gain_exponent.unsigned_abs() < 1 << 13, "the gains' unit is out of range");
        require!(is_amount(header.shrinkage), "the tree's shrinkage is out of range");
        let (n_rows, weight) = self.check_nodes(
            #[inline(always)]
            |(n_rows, weight): &mut (u64, f64), id, record| {
                let Record { split, figures, .. } = record;
                if let Some((position, gain)) = split {
                    // `Tree::new` has checked the features, so a threshold need only be a number.
                    if self.splits().packed[position].threshold().is_none_or(f64::is_nan) {
                        audit_rule(id, &self.splits().rule(position), header.n_features)?;
                    }
                    require!(is_amount(gain), "node {id} has a gain that is out of range");
                } else {
                    // A refit can leave a leaf without rows, and so without weight.
                    require!(figures.n_rows > 0 || figures.weight == 0.0, "node {id} has no rows");
                    require!(
                        figures.n_rows == 0 || figures.weight != 0.0,
                        "node {id} has a weight that is out of range"
                    );
                    *n_rows += u64::from(figures.n_rows);
                    *weight += figures.weight;
                }
                if self.has_figures(split.is_some()) { audit_figures(id, &figures) } else { Ok(()) }
            },
        )?;
        require!((1..=u32::MAX.into()).contains(&n_rows), "a tree cannot have {n_rows} rows");
        require!(
            self.stored.summed_by.is_none() || is_amount(weight),
            "the leaves' weights sum to more than a float64 can hold"
        );
        Ok(n_rows as u32)
    }

    /// Checks the tree against the number of classes of each output. A regression has none.
    pub fn audit_classes(&self, n_classes: &[usize]) -> Result<()> {
        let (n_outputs, width) = (self.header().n_outputs, self.values_per_output());
        let Some(&most) = n_classes.iter().max() else {
            let has_losses = !self.header().losses.matrix().is_empty();
            require!(
                width == 1 && !has_losses && !self.stored.figures.has_class_counts,
                "the tree has probabilities, class_counts or losses, but the model has no classes"
            );
            return Ok(());
        };
        require!(
            (n_classes.len(), most) == (n_outputs, width),
            "the tree has {n_outputs} outputs of {width} values, but classes has {} of up to {most}",
            n_classes.len()
        );
        self.check_nodes(
            #[inline(always)]
            |(), id, Record { split, figures, .. }| {
                if !self.has_figures(split.is_some()) {
                    return Ok(());
                }
                audit_shares(id, figures.values, width, n_classes)?;
                if !figures.raw_shares.is_empty() {
                    audit_shares(id, figures.raw_shares, width, n_classes)?;
                }
                for (counts, &n_classes) in figures.class_counts.chunks(width).zip(n_classes) {
                    require!(
                        counts[n_classes..].iter().all(|&rows| rows == 0),
                        "node {id} has a count for a class that does not exist"
                    );
                    require!(
                        counts.iter().copied().map(u64::from).sum::<u64>()
                            == u64::from(figures.n_rows),
                        "node {id} has class counts that do not sum to its rows"
                    );
                }
                Ok(())
            },
        )
    }

    fn has_figures(&self, is_split: bool) -> bool {
        !is_split || self.stored.summed_by.is_none()
    }
}

#[inline(always)]
fn audit_figures(id: usize, figures: &Figures) -> Result<()> {
    let Figures { weight, impurity, values, error, .. } = *figures;
    require!(
        is_amount(weight) && (weight > 0.0 || id > 0),
        "node {id} has a weight that is out of range"
    );
    require!(impurity >= 0.0, "node {id} has an impurity of {impurity}");
    require!(values.iter().all(|x| x.is_finite()), "node {id} has a value that is not finite");
    require!(error.is_none_or(is_amount), "node {id} has an error that is out of range");
    Ok(())
}

/// Each output has `width` shares, of which those beyond its `n_classes` are padding.
#[inline(always)]
fn audit_shares(id: usize, shares: &[f64], width: usize, n_classes: &[usize]) -> Result<()> {
    for (shares, &n_classes) in shares.chunks(width).zip(n_classes) {
        let (shares, padding) = shares.split_at(n_classes);
        require!(
            shares.iter().all(|share| (0.0..=1.0 + ROUNDING).contains(share))
                && padding.iter().all(|&share| share == 0.0),
            "node {id} has a value that is not a probability"
        );
        require!(
            (shares.iter().sum::<f64>() - 1.0).abs() <= ROUNDING,
            "node {id} has probabilities that do not sum to 1"
        );
    }
    Ok(())
}

#[inline]
pub(super) fn audit_rule(id: usize, rule: &Rule, n_features: usize) -> Result<()> {
    audit_question(id, rule.feature, &rule.question, n_features)?;
    require!(
        rule.surrogates.as_ref().is_none_or(|surrogates| is_amount(surrogates.present_gain)),
        "node {id} has a gain that is out of range"
    );
    for surrogate in rule.surrogates() {
        audit_question(id, surrogate.feature, &surrogate.question, n_features)?;
        require!(
            [surrogate.agreement, surrogate.adjusted].iter().all(|x| (0.0..=1.0).contains(x)),
            "a surrogate of node {id} has an agreement that is out of range"
        );
    }
    Ok(())
}

#[inline]
fn audit_question(id: usize, feature: u32, question: &Question, n_features: usize) -> Result<()> {
    require!(
        (feature as usize) < n_features,
        "node {id} asks about feature {feature} of {n_features}"
    );
    match question {
        Question::AtMost(threshold) => {
            require!(!threshold.is_nan(), "node {id} has a threshold of NaN");
        }
        Question::Among(levels) => {
            let listed = levels.listed();
            require!(
                (!listed.is_empty() || levels.others().is_some())
                    && listed.is_sorted_by(|a, b| a.0 < b.0),
                "the levels of node {id} are absent, repeated or out of order"
            );
        }
    }
    Ok(())
}

fn is_amount(number: f64) -> bool {
    (0.0..=f64::MAX).contains(&number)
}
