//! What a tree asks of each feature, so that a model can forget the labels that it never needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Levels, Question, Splits, Stored, Tree};
use crate::error::{Result, require};

/// The questions about one feature, by splits or their surrogates.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Whether any is a split's own.
    pub is_split_on: bool,
    /// Whether any has a side for the labels that it does not list.
    pub is_pooled: bool,
    /// The levels that they list, if any is about levels.
    pub levels: Option<BTreeSet<u32>>,
    /// Their lowest and highest threshold, if any has one. The infinity that sets missing values
    /// apart counts only where there is no other.
    pub thresholds: Option<[f64; 2]>,
}

impl Usage {
    /// For each feature that any of the trees asks about.
    pub fn by_feature(trees: &[Tree]) -> BTreeMap<usize, Self> {
        let n_features = trees.iter().map(|tree| tree.header().n_features).max().unwrap_or(0);
        let mut found = Found { positions: vec![0; n_features], usages: Vec::new() };
        for tree in trees {
            if tree.is_plain() {
                for split in tree.splits().packed() {
                    let question = Question::AtMost(f64::from_bits(split.question));
                    found.of(split.feature()).add(&question, true);
                }
                continue;
            }
            for rule in tree.splits().all_rules() {
                found.of(rule.feature as usize).add(&rule.question, true);
                for surrogate in rule.surrogates() {
                    found.of(surrogate.feature as usize).add(&surrogate.question, false);
                }
            }
        }
        found.usages.into_iter().collect()
    }

    #[inline(always)]
    fn add(&mut self, question: &Question, is_own: bool) {
        self.is_split_on |= is_own;
        match *question {
            Question::Among(ref levels) => {
                self.is_pooled |= levels.others().is_some();
                let listed = levels.listed().iter().map(|&(level, _)| level);
                self.levels.get_or_insert_default().extend(listed);
            }
            Question::AtMost(threshold) => match &mut self.thresholds {
                None | Some([f64::INFINITY, _]) => self.thresholds = Some([threshold; 2]),
                Some(_) if threshold == f64::INFINITY => {}
                Some([low, high]) => (*low, *high) = (low.min(threshold), high.max(threshold)),
            },
        }
    }
}

/// The usage of each feature that has been met.
struct Found {
    /// By feature, and counted from one, so that zero can mean a feature not yet met.
    positions: Vec<u32>,
    usages: Vec<(usize, Usage)>,
}

impl Found {
    #[inline(always)]
    fn of(&mut self, feature: usize) -> &mut Usage {
        let position = &mut self.positions[feature];
        if *position == 0 {
            self.usages.push((feature, Usage::default()));
            *position = self.usages.len() as u32;
        }
        &mut self.usages[*position as usize - 1].1
    }
}

impl Tree {
    /// The same tree, for columns that have only these of their levels, in increasing order.
    pub fn with_levels(&self, kept: &BTreeMap<u32, Vec<u32>>) -> Result<Self> {
        self.renumbered(kept, |kept, level| Some(kept.binary_search(&level).ok()? as u32))
    }

    /// The same tree, where each feature that has a list gives its levels the numbers that
    /// `new_level` finds from that list.
    pub fn renumbered(
        &self,
        lists: &BTreeMap<u32, Vec<u32>>,
        new_level: impl Fn(&[u32], u32) -> Option<u32>,
    ) -> Result<Self> {
        let mut lacks_level = false;
        let mut renumber = |feature: u32, question: &mut Question| {
            if let (Question::Among(levels), Some(list)) = (question, lists.get(&feature)) {
                let listed = levels
                    .listed()
                    .iter()
                    .filter_map(|&(level, side)| Some((new_level(list, level)?, side)));
                let mut listed = Vec::from_iter(listed);
                listed.sort_unstable();
                let renumbered = Levels::new(listed, levels.others());
                lacks_level |= renumbered.listed().len() < levels.listed().len();
                *levels = Arc::new(renumbered);
            }
        };
        let mut splits = Splits::default();
        splits.packed.reserve_exact(self.n_leaves() - 1);
        for (mut rule, packed) in self.splits().all_rules().zip(&self.splits().packed) {
            renumber(rule.feature, &mut rule.question);
            let surrogates =
                rule.surrogates.iter_mut().flat_map(|all| &mut Arc::make_mut(all).ranked);
            surrogates.for_each(|surrogate| renumber(surrogate.feature, &mut surrogate.question));
            splits.push(&rule, packed.needs_float64());
        }
        require!(!lacks_level, "a level that the tree lists cannot be dropped");
        splits.link(&Vec::from_iter(self.splits().shape()))?;
        Self::new(Stored { splits, ..Stored::clone(&self.stored) })
    }
}
