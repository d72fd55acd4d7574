//! Checks on a tree that comes from a file, and so may hold anything.

use super::{Question, Side, Tree};
use crate::error::{Result, require};

impl Tree {
    /// Refuses numbers that no fit could have produced.
    pub fn audit(&self) -> Result<()> {
        let (all, header) = (self.contents(), self.header());
        require!(
            [0, all.values.len()].contains(&all.class_counts.len())
                && [0, all.nodes.len()].contains(&all.errors.len())
                && header.losses.suits(self.values_per_output(), header.n_outputs),
            "the tree's class counts, errors or losses do not match its values"
        );
        require!(header.gain_exponent.unsigned_abs() < 1 << 13, "the gains' unit is out of range");
        require!(all.values.iter().all(|value| value.is_finite()), "a node's value is not finite");
        require!(all.errors.iter().copied().all(is_amount), "a node's error is out of range");
        for (id, node) in all.nodes.iter().enumerate() {
            require!(
                node.n_rows > 0 && node.weight > 0.0 && is_amount(node.weight),
                "node {id} has no rows, or a weight that is out of range"
            );
            require!(node.impurity >= 0.0, "node {id} has an impurity of {}", node.impurity);
            require!(
                node.float32_misplaced <= node.n_rows,
                "node {id} misplaces more rows than it has"
            );
            let Some(split) = &node.split else { continue };
            let rows_in = |side| u64::from(all.nodes[self.child(id, side)].n_rows);
            require!(
                rows_in(Side::Left) + rows_in(Side::Right) == u64::from(node.n_rows),
                "the rows of node {id} are not those of its children"
            );
            require!(
                is_amount(split.gain) && is_amount(split.credit()),
                "node {id} has a gain that is out of range"
            );
            self.audit_question(id, split.rule.feature, &split.rule.question)?;
            for surrogate in split.rule.surrogates() {
                self.audit_question(id, surrogate.feature, &surrogate.question)?;
                require!(
                    [surrogate.agreement, surrogate.adjusted]
                        .iter()
                        .all(|x| (0.0..=1.0).contains(x)),
                    "a surrogate of node {id} has an agreement that is out of range"
                );
            }
        }
        Ok(())
    }

    fn audit_question(&self, id: usize, feature: u32, question: &Question) -> Result<()> {
        let n_features = self.header().n_features;
        require!(
            (feature as usize) < n_features,
            "node {id} asks about feature {feature} of {n_features}"
        );
        if let Question::Among(levels) = question {
            let listed = levels.listed();
            require!(
                (!listed.is_empty() || levels.others().is_some())
                    && listed.is_sorted_by(|a, b| a.0 < b.0),
                "the levels of node {id} are absent, repeated or out of order"
            );
        }
        Ok(())
    }
}

fn is_amount(number: f64) -> bool {
    (0.0..=f64::MAX).contains(&number)
}
