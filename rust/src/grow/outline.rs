//! Making the splits that the caller has chosen, before any that the search would.

use super::assembly::{Assembly, Part};
use super::{Choice, Grower, OpenNode};
use crate::error::{Error, Result, require};
use crate::runtime::interrupt::checkpoint_if_long;
use crate::search::{Scratch, Searchable};
use crate::tree::{Question, Rule, Side};

/// One node of an *outline*: the top of a tree, in pre-order. An empty outline is a lone `Grow`.
#[derive(Clone, Debug)]
pub enum Planned {
    Leaf,
    /// The node grows as the parameters say.
    Grow,
    Split(GivenSplit),
}

/// A split that is made whatever the stopping rules say. It gets its gain and surrogates as usual.
#[derive(Clone, Debug)]
pub struct GivenSplit {
    pub feature: u32,
    /// By default, the feature's best cut within the limits on a leaf.
    pub question: Option<Question>,
    /// Where rows go that the `question` cannot place. By default they learn a side.
    pub missing: Option<Side>,
    pub is_pinned: bool,
}

impl From<&Rule> for Planned {
    fn from(&Rule { feature, ref question, missing, is_pinned, .. }: &Rule) -> Self {
        let (question, missing) = (Some(question.clone()), Some(missing));
        Self::Split(GivenSplit { feature, question, missing, is_pinned })
    }
}

/// A tree whose outline has been followed.
pub struct Started<C: Searchable> {
    pub assembly: Assembly,
    /// The nodes that are still to grow, from left to right.
    pub open: Vec<OpenNode<C>>,
    pub n_splits: usize,
}

pub fn follow<C: Searchable>(
    grower: &Grower<C>,
    outline: &[Planned],
    root: OpenNode<C>,
    scratch: &mut Scratch<C>,
) -> Result<Started<C>> {
    let (mut assembly, mut open, mut n_splits) = (Assembly::default(), Vec::new(), 0);
    let (mut waiting, mut outline) = (vec![root], outline.iter().enumerate());
    while let Some(mut node) = waiting.pop() {
        let (position, mut part) = (node.position(), Part::default());
        match outline.next() {
            None | Some((_, Planned::Grow)) => {
                open.push(node);
                continue;
            }
            Some((_, Planned::Leaf)) => grower.record_leaf(&node, &mut part),
            Some((id, Planned::Split(given))) => {
                checkpoint_if_long(node.rows.summary.n_rows);
                let choice = adopt(grower, given, &mut node, scratch)
                    .map_err(|cause| Error::Invalid(format!("Cannot split node {id}: {cause}")))?;
                let workers = grower.workers.only_if(grower.is_worth_sharing(&node));
                let [left, right] = grower.split(node, choice, &mut part, workers, scratch)?;
                waiting.extend([right, left]);
                n_splits += 1;
            }
        }
        assembly.add(position, part);
    }
    Ok(Started { assembly, open, n_splits })
}

fn adopt<C: Searchable>(
    grower: &Grower<C>,
    &GivenSplit { feature, ref question, missing, is_pinned }: &GivenSplit,
    node: &mut OpenNode<C>,
    scratch: &mut Scratch<C>,
) -> Result<Choice> {
    let n_features = grower.context.table.n_columns();
    require!((feature as usize) < n_features, "there is no feature {feature} of {n_features}");
    let query = grower.query(&node.lineage, grower.workers.only_if(false));
    let mut found = match question {
        Some(question) => node.rows.score(&query, feature, question, missing)?,
        None => node.rows.best_split_of(Some(feature), &query, scratch).ok_or_else(|| {
            let cause = "its rows all have the same target, or no cut of that feature leaves \
                         enough of them on both sides";
            Error::Invalid(cause.into())
        })?,
    };
    found.rule.is_pinned = is_pinned;
    Ok(Choice { is_given: true, ..grower.choice(found) })
}
