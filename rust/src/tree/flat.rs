//! A tree as a plain list for each field of its nodes: the form of `tree_` and of the JSON file.

use std::borrow::Cow;
use std::sync::Arc;

use super::audit::audit_rule;
use super::{
    Builder, Figures, Header, Levels, Losses, Node, Nodes, Question, Rule, Side, Split, Surrogate,
    Surrogates, Tree,
};
use crate::error::{Error, Result, require};
use crate::params::PruneOn;
use crate::runtime::memory;

/// scikit-learn's mark for a leaf's feature and threshold.
const UNDEFINED: i64 = -2;

/// The names are scikit-learn's where it has one.
#[derive(Debug, Default)]
pub struct Flat<'a> {
    pub n_outputs: usize,
    pub gain_exponent: i32,
    pub prune_on: PruneOn,
    pub shrinkage: f64,
    pub losses: Cow<'a, [f64]>,
    // One entry for each node. A question about levels has a threshold of NaN.
    pub feature: Cow<'a, [i64]>,
    pub threshold: Cow<'a, [f64]>,
    pub missing_go_to_left: Cow<'a, [bool]>,
    pub gain: Cow<'a, [f64]>,
    pub float32_misplaced: Cow<'a, [i64]>,
    pub impurity: Cow<'a, [f64]>,
    pub n_node_samples: Cow<'a, [i64]>,
    pub weighted_n_node_samples: Cow<'a, [f64]>,
    /// Empty unless pruning weighs errors.
    pub error: Cow<'a, [f64]>,
    // One for each node, output and class. The counts and the raw shares may be empty.
    pub value: Cow<'a, [f64]>,
    pub class_counts: Cow<'a, [i64]>,
    pub raw_shares: Cow<'a, [f64]>,
    /// The splits that were set by hand, in increasing order.
    pub pinned: Cow<'a, [i64]>,
    // One for each split, if the tree was fitted with surrogates.
    pub present_gain: Cow<'a, [f64]>,
    pub n_surrogates: Cow<'a, [i64]>,
    // One for each surrogate.
    pub surrogate_feature: Cow<'a, [i64]>,
    pub surrogate_threshold: Cow<'a, [f64]>,
    pub surrogate_is_reversed: Cow<'a, [bool]>,
    pub surrogate_agreement: Cow<'a, [f64]>,
    pub surrogate_adjusted: Cow<'a, [f64]>,
    // One for each question about levels. A split's own comes before its surrogates'.
    pub n_levels: Cow<'a, [i64]>,
    /// Where labels that are not listed go: -1 left, 1 right, or 0 as missing values do.
    pub others_side: Cow<'a, [i64]>,
    // One for each level that those questions list.
    pub level: Cow<'a, [i64]>,
    pub level_goes_left: Cow<'a, [bool]>,
}

impl Flat<'_> {
    pub fn of(tree: &Tree) -> Result<Self> {
        fn blank<T: Clone>(nodes: &[Node], value: T) -> Vec<T> {
            vec![value; nodes.len()]
        }
        let (header, mut flat) = (tree.header(), Self::default());
        let all = Nodes::of(tree)?;
        let nodes = all.nodes.as_slice();
        memory::check(nodes.len() * 64 + all.class_counts.len() * 8, "the tree's arrays")?;
        let (mut feature, mut threshold) =
            (blank(nodes, UNDEFINED), blank(nodes, UNDEFINED as f64));
        let (mut goes_left, mut misplaced) = (blank(nodes, false), blank(nodes, 0));
        let [mut gain, mut impurity, mut weight] = [(); 3].map(|()| blank(nodes, 0.0));
        let mut n_rows = blank(nodes, 0);
        for (id, node) in nodes.iter().enumerate() {
            (impurity[id], n_rows[id], weight[id]) =
                (node.impurity, node.n_rows.into(), node.weight);
            misplaced[id] = node.float32_misplaced.into();
            if let Some(split @ Split { rule, .. }) = &node.split {
                (feature[id], threshold[id]) = (rule.feature.into(), flat.push_rule(rule));
                (goes_left[id], gain[id]) = (rule.missing == Side::Left, split.gain);
                flat.pinned.to_mut().extend(rule.is_pinned.then_some(id as i64));
            }
        }
        Ok(Self {
            n_outputs: header.n_outputs,
            gain_exponent: header.gain_exponent,
            prune_on: header.prune_on,
            shrinkage: header.shrinkage,
            losses: header.losses.matrix().to_vec().into(),
            error: all.errors.into(),
            value: all.values.into(),
            raw_shares: all.raw_shares.into(),
            class_counts: all.class_counts.into_iter().map(i64::from).collect(),
            feature: feature.into(),
            threshold: threshold.into(),
            missing_go_to_left: goes_left.into(),
            gain: gain.into(),
            float32_misplaced: misplaced.into(),
            impurity: impurity.into(),
            n_node_samples: n_rows.into(),
            weighted_n_node_samples: weight.into(),
            ..flat
        })
    }

    /// Appends the rule's levels and surrogates, and returns its threshold.
    #[inline]
    fn push_rule(&mut self, rule: &Rule) -> f64 {
        let threshold = self.push_question(&rule.question);
        if let Some(surrogates) = &rule.surrogates {
            self.present_gain.to_mut().push(surrogates.present_gain);
            self.n_surrogates.to_mut().push(surrogates.ranked.len() as i64);
        }
        for surrogate in rule.surrogates() {
            let threshold = self.push_question(&surrogate.question);
            self.surrogate_feature.to_mut().push(surrogate.feature.into());
            self.surrogate_threshold.to_mut().push(threshold);
            self.surrogate_is_reversed.to_mut().push(surrogate.is_reversed);
            self.surrogate_agreement.to_mut().push(surrogate.agreement);
            self.surrogate_adjusted.to_mut().push(surrogate.adjusted);
        }
        threshold
    }

    #[inline]
    fn push_question(&mut self, question: &Question) -> f64 {
        let (listed, others) = match question {
            Question::AtMost(threshold) => return *threshold,
            Question::Among(levels) => (levels.listed(), levels.others()),
        };
        self.others_side.to_mut().push(others.map_or(0, |side| 2 * side as i64 - 1));
        self.n_levels.to_mut().push(listed.len() as i64);
        self.level.to_mut().extend(listed.iter().map(|&(level, _)| i64::from(level)));
        self.level_goes_left.to_mut().extend(listed.iter().map(|&(_, side)| side == Side::Left));
        f64::NAN
    }

    /// The lists may hold anything.
    pub fn to_tree(&self, n_features: usize) -> Result<Tree> {
        let width = self.checked_width()?;
        let mut reader = Reader { flat: self, splits: 0, surrogates: 0, level_sets: 0, levels: 0 };
        let (mut nodes, mut class_counts) = (Builder::default(), Vec::new());
        for id in 0..self.feature.len() {
            let incomplete = || {
                Error::Invalid(format!("node {id} of the saved tree is incomplete or out of range"))
            };
            let Node { split, float32_misplaced, n_rows, weight, impurity } =
                reader.node(id).ok_or_else(incomplete)?;
            require!(float32_misplaced <= n_rows, "node {id} misplaces more rows than it has");
            class_counts.clear();
            for &count in self.class_counts.chunks(width).nth(id).unwrap_or_default() {
                class_counts.push(count.try_into().map_err(|_| incomplete())?);
            }
            let (values, error) = (&self.value[id * width..][..width], self.error.get(id).copied());
            let (class_counts, raw_shares) =
                (&class_counts, self.raw_shares.chunks(width).nth(id).unwrap_or_default());
            let figures =
                Figures { n_rows, weight, impurity, values, class_counts, raw_shares, error };
            match split {
                None => nodes.push_leaf(&figures),
                Some(split) => {
                    audit_rule(id, &split.rule, n_features)?;
                    nodes.push_recorded_split(&split, float32_misplaced, &figures);
                }
            }
        }
        require!(reader.has_read_all(), "the saved tree's lists are longer than its nodes need");
        let is_split = |&id: &i64| self.feature.get(id as usize).is_some_and(|&it| it != UNDEFINED);
        require!(
            self.pinned.is_sorted_by(|a, b| a < b) && self.pinned.iter().all(is_split),
            "tree.pinned must list splits, in increasing order"
        );
        let Self { n_outputs, gain_exponent, prune_on, shrinkage, .. } = *self;
        let losses = Losses::new(&self.losses)?;
        let tree = nodes.finish(Header {
            n_features,
            n_outputs,
            gain_exponent,
            prune_on,
            losses,
            shrinkage,
        })?;
        tree.audit()?;
        self.check_sums(&tree, width).map(|()| tree)
    }

    /// The number of values of each node, if the lists that go by node agree on their lengths.
    fn checked_width(&self) -> Result<usize> {
        let n_nodes = self.feature.len();
        require!(n_nodes > 0, "a tree cannot have 0 nodes");
        let width = (self.value.len() / n_nodes).max(1);
        let or_empty = |length: usize, full: usize| (length, if length == 0 { 0 } else { full });
        for (name, (length, expected)) in [
            ("threshold", (self.threshold.len(), n_nodes)),
            ("missing_go_to_left", (self.missing_go_to_left.len(), n_nodes)),
            ("gain", (self.gain.len(), n_nodes)),
            ("float32_misplaced", (self.float32_misplaced.len(), n_nodes)),
            ("impurity", (self.impurity.len(), n_nodes)),
            ("n_node_samples", (self.n_node_samples.len(), n_nodes)),
            ("weighted_n_node_samples", (self.weighted_n_node_samples.len(), n_nodes)),
            ("error", or_empty(self.error.len(), n_nodes)),
            ("value", (self.value.len(), n_nodes * width)),
            ("class_counts", or_empty(self.class_counts.len(), n_nodes * width)),
            ("raw_shares", or_empty(self.raw_shares.len(), self.class_counts.len())),
        ] {
            require!(length == expected, "tree.{name} must have {expected} items, not {length}");
        }
        Ok(width)
    }

    /// A tree counts rows at its leaves alone, so the counts given for its splits must be the sums.
    fn check_sums(&self, tree: &Tree, width: usize) -> Result<()> {
        let splits = (0..self.feature.len()).filter(|&id| self.feature[id] != UNDEFINED);
        for (id, split) in splits.zip(&tree.splits().packed) {
            let (left, right) = (id + 1, id + 2 * split.left_leaves() as usize);
            let is_sum = |counts: &[i64], width: usize| {
                let of = |node: usize, at: usize| counts[node * width + at];
                counts.is_empty() || (0..width).all(|at| of(id, at) == of(left, at) + of(right, at))
            };
            require!(
                is_sum(&self.n_node_samples, 1),
                "the rows of node {id} are not those of its children"
            );
            require!(
                is_sum(&self.class_counts, width),
                "the class counts of node {id} are not those of its children"
            );
        }
        Ok(())
    }
}

/// Counts what has been read of the lists that do not go by node.
struct Reader<'a> {
    flat: &'a Flat<'a>,
    splits: usize,
    surrogates: usize,
    level_sets: usize,
    levels: usize,
}

impl Reader<'_> {
    #[inline(always)]
    fn node(&mut self, id: usize) -> Option<Node> {
        let flat = self.flat;
        let (threshold, goes_left, gain) =
            (*flat.threshold.get(id)?, *flat.missing_go_to_left.get(id)?, *flat.gain.get(id)?);
        let split = match flat.feature[id] {
            UNDEFINED => None,
            feature => {
                let (feature, question) = (feature.try_into().ok()?, self.question(threshold)?);
                let surrogates = if flat.n_surrogates.is_empty() {
                    None
                } else {
                    Some(Arc::new(self.surrogates()?))
                };
                Some(Split {
                    rule: Rule {
                        feature,
                        question,
                        missing: Side::right_if(!goes_left),
                        surrogates,
                        is_pinned: flat.pinned.binary_search(&(id as i64)).is_ok(),
                    },
                    gain,
                })
            }
        };
        Some(Node {
            split,
            float32_misplaced: (*flat.float32_misplaced.get(id)?).try_into().ok()?,
            n_rows: (*flat.n_node_samples.get(id)?).try_into().ok()?,
            weight: *flat.weighted_n_node_samples.get(id)?,
            impurity: *flat.impurity.get(id)?,
        })
    }

    fn surrogates(&mut self) -> Option<Surrogates> {
        let (flat, split) = (self.flat, next(&mut self.splits));
        let count = usize::try_from(*flat.n_surrogates.get(split)?).ok()?;
        let surrogates = (0..count).map(|_| self.surrogate()).collect::<Option<_>>()?;
        Some(Surrogates { ranked: surrogates, present_gain: *flat.present_gain.get(split)? })
    }

    fn surrogate(&mut self) -> Option<Surrogate> {
        let (flat, at) = (self.flat, next(&mut self.surrogates));
        Some(Surrogate {
            feature: (*flat.surrogate_feature.get(at)?).try_into().ok()?,
            question: self.question(*flat.surrogate_threshold.get(at)?)?,
            is_reversed: *flat.surrogate_is_reversed.get(at)?,
            agreement: *flat.surrogate_agreement.get(at)?,
            adjusted: *flat.surrogate_adjusted.get(at)?,
        })
    }

    #[inline]
    fn question(&mut self, threshold: f64) -> Option<Question> {
        Some(if threshold.is_nan() {
            Question::Among(self.levels()?)
        } else {
            Question::AtMost(threshold)
        })
    }

    fn levels(&mut self) -> Option<Arc<Levels>> {
        let (flat, set) = (self.flat, next(&mut self.level_sets));
        let count = usize::try_from(*flat.n_levels.get(set)?).ok()?;
        let others = match *flat.others_side.get(set)? {
            0 => None,
            sign @ (-1 | 1) => Some(Side::right_if(sign == 1)),
            _ => return None,
        };
        let level = |_| {
            let at = next(&mut self.levels);
            Some((
                (*flat.level.get(at)?).try_into().ok()?,
                Side::right_if(!*flat.level_goes_left.get(at)?),
            ))
        };
        let listed: Vec<_> = (0..count).map(level).collect::<Option<_>>()?;
        Some(Arc::new(Levels::new(listed, others)))
    }

    fn has_read_all(&self) -> bool {
        let flat = self.flat;
        let by_surrogate = [
            flat.surrogate_feature.len(),
            flat.surrogate_threshold.len(),
            flat.surrogate_is_reversed.len(),
            flat.surrogate_agreement.len(),
            flat.surrogate_adjusted.len(),
        ];
        [flat.present_gain.len(), flat.n_surrogates.len()] == [self.splits; 2]
            && by_surrogate == [self.surrogates; 5]
            && [flat.n_levels.len(), flat.others_side.len()] == [self.level_sets; 2]
            && [flat.level.len(), flat.level_goes_left.len()] == [self.levels; 2]
    }
}

fn next(counter: &mut usize) -> usize {
    std::mem::replace(counter, *counter + 1)
}
