//! A tree's splits as plain lists of numbers, which is how they are saved.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Levels, Node, Question, Rule, Side, Split, Surrogate, Surrogates};
use crate::error::{Error, Result, require};

/// scikit-learn's mark for a leaf's feature and threshold.
const UNDEFINED: i64 = -2;

/// The names are scikit-learn's where it has one.
#[derive(Debug, Default)]
pub struct Flat<'a> {
    // One entry for each node. A question about levels has a threshold of NaN.
    pub feature: Cow<'a, [i64]>,
    pub threshold: Cow<'a, [f64]>,
    pub missing_go_to_left: Cow<'a, [bool]>,
    pub gain: Cow<'a, [f64]>,
    pub float32_misplaced: Cow<'a, [i64]>,
    pub impurity: Cow<'a, [f64]>,
    pub n_node_samples: Cow<'a, [i64]>,
    pub weighted_n_node_samples: Cow<'a, [f64]>,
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
    pub fn of(nodes: &[Node]) -> Self {
        fn blank<T: Clone>(nodes: &[Node], value: T) -> Vec<T> {
            vec![value; nodes.len()]
        }
        let mut flat = Self::default();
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
            }
        }
        Self {
            feature: feature.into(),
            threshold: threshold.into(),
            missing_go_to_left: goes_left.into(),
            gain: gain.into(),
            float32_misplaced: misplaced.into(),
            impurity: impurity.into(),
            n_node_samples: n_rows.into(),
            weighted_n_node_samples: weight.into(),
            ..flat
        }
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
    pub fn to_nodes(&self) -> Result<Vec<Node>> {
        let mut reader = Reader { flat: self, splits: 0, surrogates: 0, level_sets: 0, levels: 0 };
        let incomplete = |id| {
            Error::Invalid(format!("node {id} of the saved tree is incomplete or out of range"))
        };
        let mut nodes = Vec::with_capacity(self.feature.len());
        for id in 0..self.feature.len() {
            nodes.push(reader.node(id).ok_or_else(|| incomplete(id))?);
        }
        require!(reader.has_read_all(), "the saved tree's lists are longer than its nodes need");
        Ok(nodes)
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
                        is_pinned: false,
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
        let by_node = [
            flat.threshold.len(),
            flat.missing_go_to_left.len(),
            flat.gain.len(),
            flat.float32_misplaced.len(),
            flat.impurity.len(),
            flat.n_node_samples.len(),
            flat.weighted_n_node_samples.len(),
        ];
        let by_surrogate = [
            flat.surrogate_feature.len(),
            flat.surrogate_threshold.len(),
            flat.surrogate_is_reversed.len(),
            flat.surrogate_agreement.len(),
            flat.surrogate_adjusted.len(),
        ];
        by_node == [flat.feature.len(); 7]
            && [flat.present_gain.len(), flat.n_surrogates.len()] == [self.splits; 2]
            && by_surrogate == [self.surrogates; 5]
            && [flat.n_levels.len(), flat.others_side.len()] == [self.level_sets; 2]
            && [flat.level.len(), flat.level_goes_left.len()] == [self.levels; 2]
    }
}

fn next(counter: &mut usize) -> usize {
    std::mem::replace(counter, *counter + 1)
}
