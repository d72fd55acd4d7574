//! A tree's splits as they are stored, and the step that prediction takes at each.

use std::hint::select_unpredictable;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Levels, Question, Rule, Side};
use crate::error::{Error, Result, require};

/// A split's feature shares 32 bits with six flags.
pub const MAX_FEATURES: usize = 1 << (32 - N_FLAGS);
pub(super) const N_FLAGS: u32 = 6;
pub(super) const LEFT_IS_SPLIT: u32 = 1;
pub(super) const RIGHT_IS_SPLIT: u32 = 1 << 1;
pub(super) const MISSING_GOES_RIGHT: u32 = 1 << 2;
pub(super) const ASKS_LEVELS: u32 = 1 << 3;
/// The split does not fit the packed form, so [`Splits::rules`] has it in full.
pub(super) const HAS_FULL_RULE: u32 = 1 << 4;
/// The tree's figures include a count of the rows that float32 would misplace here.
const NEEDS_FLOAT64: u32 = 1 << 5;

/// The two bits that a level has in [`Splits::level_sides`].
pub(super) const LEVEL_GOES_RIGHT: u32 = 1;
pub(super) const LEVEL_IS_LISTED: u32 = 2;
pub(super) const LEVELS_PER_BYTE: usize = 4;

/// A node, known by how many splits and how many leaves come before it in pre-order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    pub split: u32,
    pub leaf: u32,
}

impl Place {
    /// The node's number among all nodes.
    #[inline]
    pub fn id(self) -> usize {
        self.split as usize + self.leaf as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PackedSplit {
    /// The bits of the threshold. For a question about levels, its first entry in
    /// [`Splits::level_sides`] and, in the upper half, how many more it has.
    pub(super) question: u64,
    /// From the lowest bit: the flags, the feature, and in the upper half [`Self::left_leaves`].
    pub(super) details: u64,
}

impl PackedSplit {
    #[inline(always)]
    pub fn feature(self) -> usize {
        (self.details as u32 >> N_FLAGS) as usize
    }

    /// The leaves of the left branch. That branch has one split fewer, so the right child comes
    /// this many splits and this many leaves later.
    #[inline(always)]
    pub(super) fn left_leaves(self) -> u32 {
        (self.details >> 32) as u32
    }

    #[inline(always)]
    fn has(self, flag: u32) -> bool {
        self.details as u32 & flag != 0
    }

    pub(super) fn needs_float64(self) -> bool {
        self.has(NEEDS_FLOAT64)
    }

    /// The threshold, if that is the whole rule.
    #[inline(always)]
    pub(super) fn threshold(self) -> Option<f64> {
        (!self.has(ASKS_LEVELS | HAS_FULL_RULE)).then_some(f64::from_bits(self.question))
    }

    /// Whether the left child is a split, and whether the right is.
    fn children_are_splits(self) -> [bool; 2] {
        [self.has(LEFT_IS_SPLIT), self.has(RIGHT_IS_SPLIT)]
    }

    /// Whether a value goes right, if the whole rule is a threshold.
    #[inline(always)]
    pub fn is_above_threshold(self, value: f64) -> bool {
        (value > f64::from_bits(self.question)) | (value.is_nan() & self.has(MISSING_GOES_RIGHT))
    }

    /// The child of this split, which is at `place`, and whether that is a split too.
    #[inline(always)]
    pub fn child(self, place: Place, goes_right: bool) -> (Place, bool) {
        let split = place.split + select_unpredictable(goes_right, self.left_leaves(), 1);
        let leaf = place.leaf + select_unpredictable(goes_right, self.left_leaves(), 0);
        let flag = select_unpredictable(goes_right, RIGHT_IS_SPLIT, LEFT_IS_SPLIT);
        (Place { split, leaf }, self.has(flag))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Splits {
    /// In pre-order.
    pub(super) packed: Vec<PackedSplit>,
    /// Each question about levels has an entry for unknown labels, one for each level up to the
    /// last that it lists, and one for all later levels. The first counts as listed if the
    /// question has a side for the labels that it does not list.
    pub(super) level_sides: Vec<u8>,
    /// By increasing position: rules that are pinned, have surrogates, or list a few of very
    /// many levels.
    pub(super) rules: Vec<(u32, Rule)>,
}

impl Splits {
    #[inline]
    pub(super) fn push(&mut self, rule: &Rule, needs_float64: bool) {
        let (question, asks_levels, fits) = match &rule.question {
            Question::AtMost(threshold) => (threshold.to_bits(), false, true),
            Question::Among(levels) => {
                (self.push_levels(levels, rule.missing), true, levels.by_level().is_some())
            }
        };
        let has_full_rule = rule.surrogates.is_some() || rule.is_pinned || !fits;
        if has_full_rule {
            self.rules.push((self.packed.len() as u32, rule.clone()));
        }
        let feature_and_flags = rule.feature << N_FLAGS
            | flag(rule.missing == Side::Right, MISSING_GOES_RIGHT)
            | flag(asks_levels, ASKS_LEVELS)
            | flag(has_full_rule, HAS_FULL_RULE)
            | flag(needs_float64, NEEDS_FLOAT64);
        self.packed.push(PackedSplit { question, details: feature_and_flags.into() });
    }

    /// Returns the split's [`PackedSplit::question`].
    fn push_levels(&mut self, levels: &Levels, missing: Side) -> u64 {
        let listed = if levels.by_level().is_some() { levels.listed() } else { &[] };
        let last = listed.last().map_or(1, |&(level, _)| level as usize + 2);
        let (start, unlisted) = (self.level_sides.len(), levels.others().unwrap_or(missing));
        self.level_sides.resize(start + last / LEVELS_PER_BYTE + 1, unlisted as u8 * 0b0101_0101);
        let entries = listed.iter().map(|&(level, side)| (level as usize + 1, side));
        for (entry, side) in entries.chain(levels.others().map(|side| (0, side))) {
            let byte = &mut self.level_sides[start + entry / LEVELS_PER_BYTE];
            let shift = 2 * (entry % LEVELS_PER_BYTE);
            *byte = *byte & !(0b11 << shift) | (LEVEL_IS_LISTED as u8 | side as u8) << shift;
        }
        (last as u64) << 32 | (start * LEVELS_PER_BYTE) as u64
    }

    /// The byte of [`Self::level_sides`] that holds an entry, or zero if there is none.
    #[inline(always)]
    pub fn level_byte(&self, entry: u32) -> u32 {
        self.level_sides.get(entry as usize / LEVELS_PER_BYTE).map_or(0, |&byte| byte.into())
    }

    #[inline(always)]
    pub fn packed(&self) -> &[PackedSplit] {
        &self.packed
    }

    pub(super) fn append(&mut self, later: Self) {
        let (n_splits, n_entries) = (self.packed.len() as u32, self.n_entries() as u64);
        self.packed.extend(later.packed.into_iter().map(|mut split| {
            split.question += if split.has(ASKS_LEVELS) { n_entries } else { 0 };
            split
        }));
        self.level_sides.extend(later.level_sides);
        self.rules.extend(later.rules.into_iter().map(|(at, rule)| (n_splits + at, rule)));
    }

    /// Tells each split about its children, given whether each node `is_split`. Returns the depth.
    pub(super) fn link(&mut self, is_split: &[bool]) -> Result<usize> {
        let n_nodes = is_split.len();
        require!(n_nodes <= u32::MAX as usize, "a tree cannot have {n_nodes} nodes");
        require!(self.n_entries() <= u32::MAX as usize, "the tree lists too many levels");
        // Going backwards, a split's two branches are the last two that were completed.
        let (mut branches, mut splits) = (Vec::<(u32, u32)>::new(), self.packed.iter_mut().rev());
        for &is_split in is_split.iter().rev() {
            let (mut n_leaves, mut depth) = (1, 0);
            if is_split {
                let (Some(left), Some(right), Some(split)) =
                    (branches.pop(), branches.pop(), splits.next())
                else {
                    return Err(Error::Invalid("the tree has a split without two children".into()));
                };
                let flags = flag(left.0 > 1, LEFT_IS_SPLIT) | flag(right.0 > 1, RIGHT_IS_SPLIT);
                let rest = split.details as u32 & !(LEFT_IS_SPLIT | RIGHT_IS_SPLIT);
                split.details = u64::from(left.0) << 32 | u64::from(rest | flags);
                (n_leaves, depth) = (left.0 + right.0, left.1.max(right.1) + 1);
            }
            branches.push((n_leaves, depth));
        }
        let Some((n_leaves, depth)) = branches.pop() else {
            return Err(Error::Invalid("a tree cannot have 0 nodes".into()));
        };
        require!(
            branches.is_empty() && splits.next().is_none(),
            "the tree is complete at node {}, but more follow",
            2 * (n_leaves - 1)
        );
        Ok(depth as usize)
    }

    /// The rule of the split at this position among the splits.
    #[inline]
    pub fn rule(&self, position: usize) -> Rule {
        let split = self.packed[position];
        if split.has(HAS_FULL_RULE) {
            return self.full_rule(position).clone();
        }
        let question = if split.has(ASKS_LEVELS) {
            Question::Among(Arc::new(self.levels(split.question)))
        } else {
            Question::AtMost(f64::from_bits(split.question))
        };
        let missing = Side::right_if(split.has(MISSING_GOES_RIGHT));
        Rule::new(split.feature() as u32, question, missing)
    }

    /// Every split's rule, in pre-order.
    pub fn all_rules(&self) -> impl Iterator<Item = Rule> {
        (0..self.packed.len()).map(|position| self.rule(position))
    }

    fn levels(&self, question: u64) -> Levels {
        let side = |offset| {
            let entry = question as u32 + offset;
            let bits = level_bits(entry, self.level_byte(entry));
            (bits & LEVEL_IS_LISTED != 0).then_some(Side::right_if(bits & LEVEL_GOES_RIGHT != 0))
        };
        let listed = (1..(question >> 32) as u32).filter_map(|at| Some((at - 1, side(at)?)));
        Levels::new(listed, side(0))
    }

    /// The rule of a split that has a full one.
    #[inline]
    pub fn full_rule(&self, position: usize) -> &Rule {
        // In a tree with surrogates every split has one, so there is no need to search.
        if self.rules.len() == self.packed.len() {
            return &self.rules[position].1;
        }
        &self.rules[self.rules.partition_point(|&(at, _)| (at as usize) < position)].1
    }

    /// The features that the splits and their surrogates ask about, with repeats.
    pub fn features<'a>(&'a self) -> impl Iterator<Item = usize> {
        let asked_by = |(_, rule): &'a (u32, Rule)| {
            rule.surrogates().iter().map(|surrogate| surrogate.feature).chain([rule.feature])
        };
        let own = self.packed.iter().map(|split| split.feature());
        own.chain(self.rules.iter().flat_map(asked_by).map(|feature| feature as usize))
    }

    /// Whether each node is a split, in pre-order.
    pub(super) fn shape(&self) -> impl Iterator<Item = bool> {
        let (mut splits, mut right_children) = (self.packed.iter(), Vec::new());
        let mut next = Some(!self.is_empty());
        std::iter::from_fn(move || {
            let is_split = next?;
            next = if is_split {
                let [left, right] = splits.next()?.children_are_splits();
                right_children.push(right);
                Some(left)
            } else {
                right_children.pop()
            };
            Some(is_split)
        })
    }

    fn n_entries(&self) -> usize {
        self.level_sides.len() * LEVELS_PER_BYTE
    }

    pub(super) fn n_bytes(&self) -> usize {
        size_of_val(&*self.packed) + self.level_sides.len() + size_of_val(&*self.rules)
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    /// Whether there are only thresholds, and no levels or surrogates.
    pub(super) fn are_plain(&self) -> bool {
        self.level_sides.is_empty()
            && self.rules.iter().all(|(_, rule)| rule.surrogates().is_empty())
    }

    /// Which way a row goes at the split in this position.
    #[inline]
    pub fn goes_right(&self, position: usize, value_of: impl Fn(usize) -> f64) -> bool {
        let split = self.packed[position];
        if split.has(HAS_FULL_RULE) {
            return self.full_rule(position).side(value_of) == Side::Right;
        }
        let value = value_of(split.feature());
        if !split.has(ASKS_LEVELS) || value.is_nan() {
            return split.is_above_threshold(value);
        }
        // Unknown labels are negative, and take the first entry.
        let offset = if value >= 0.0 { (value + 1.0) as u32 } else { 0 };
        let entry = split.question as u32 + offset.min((split.question >> 32) as u32);
        level_bits(entry, self.level_byte(entry)) & LEVEL_GOES_RIGHT != 0
    }

    /// The tree's depth, unless these splits, which come from a file, contradict each other.
    pub(super) fn checked_depth(&self) -> Option<usize> {
        // Each split that has yet to come, with its depth and the leaves that it must have.
        let mut waiting = vec![(0, 0); self.packed.len() + 2];
        waiting[0] = (0, u32::try_from(2 * self.packed.len() + 1).ok()?.div_ceil(2));
        let (mut deepest, mut n_bytes, mut rules) = (0, 0, self.rules.iter());
        let mut n_waiting = 1_usize;
        for (position, &split) in self.packed.iter().enumerate() {
            n_waiting = n_waiting.checked_sub(1)?;
            let (depth, n_leaves): (usize, u32) = waiting[n_waiting];
            let leaves = [split.left_leaves(), n_leaves.checked_sub(split.left_leaves())?];
            if leaves.contains(&0) || leaves.map(|count| count > 1) != split.children_are_splits() {
                return None;
            }
            // A leaf is written too, and then overwritten, which costs less than a wrong guess.
            for count in [leaves[1], leaves[0]] {
                waiting[n_waiting] = (depth + 1, count);
                n_waiting += usize::from(count > 1);
            }
            deepest = deepest.max(depth + 1);
            if split.has(ASKS_LEVELS) {
                (split.question as u32 as usize == n_bytes * LEVELS_PER_BYTE).then_some(())?;
                n_bytes += (split.question >> 32) as usize / LEVELS_PER_BYTE + 1;
            }
            if split.has(HAS_FULL_RULE) {
                let (at, rule) = rules.next()?;
                (*at as usize == position && self.agrees(split, rule)).then_some(())?;
            }
        }
        let has_levels = n_bytes == self.level_sides.len() && self.n_entries() <= u32::MAX as usize;
        (has_levels && rules.next().is_none()).then_some(deepest)
    }

    /// Whether a split is the packed form of this rule, so that both send rows the same way.
    fn agrees(&self, split: PackedSplit, rule: &Rule) -> bool {
        if let Question::Among(levels) = &rule.question
            && !levels.listed().is_sorted_by(|a, b| a.0 < b.0)
        {
            return false;
        }
        let (mut alone, links) = (Self::default(), LEFT_IS_SPLIT | RIGHT_IS_SPLIT);
        alone.push(rule, split.needs_float64());
        let start = if split.has(ASKS_LEVELS) { split.question as u32 } else { 0 };
        let sides = self.level_sides.get(start as usize / LEVELS_PER_BYTE..).unwrap_or_default();
        alone.packed[0].details as u32 == split.details as u32 & !links
            && alone.packed[0].question == split.question - u64::from(start)
            && sides.starts_with(&alone.level_sides)
    }
}

/// An entry's two bits, from the byte that holds them.
#[inline(always)]
fn level_bits(entry: u32, byte: u32) -> u32 {
    byte >> (2 * (entry % LEVELS_PER_BYTE as u32)) & 0b11
}

#[inline(always)]
fn flag(is_set: bool, flag: u32) -> u32 {
    u32::from(is_set) * flag
}
