//! Trees to save, and a way to damage them.
//!
//! Random lists would almost never pass the audit, so the targets damage those of sound trees.

use std::borrow::Cow;
use std::sync::Arc;

use cartrs::params::PruneOn;
use cartrs::tree::{
    Builder, Figures, Header, Levels, Losses, Measure, Question, Rule, Side, Split, Surrogate,
    Surrogates, Tree,
};

use crate::Draws;

pub const N_FEATURES: usize = 4;

/// The number of outputs, and of values in each. One value makes a regression.
pub fn shape(draws: &mut Draws) -> (usize, usize) {
    (draws.pick(&[1, 1, 2]), 1 + draws.below(3))
}

pub fn tree(draws: &mut Draws, (n_outputs, n_classes): (usize, usize)) -> Option<Tree> {
    let losses = draws.maybe(4, |draws| [0.0, draws.number(), draws.number(), 0.0]);
    let header = Header {
        n_features: N_FEATURES,
        n_outputs,
        shrinkage: draws.pick(&[0.0, 5.0, 1e300]),
        gain_exponent: draws.pick(&[0, 1, -1100, 1100, -8191, 8191]),
        prune_on: draws.pick(&[PruneOn::Impurity, PruneOn::Error]),
        losses: Losses::new(losses.as_ref().map_or(&[], |losses| losses)).ok()?,
    };
    let tree = nodes(draws, n_outputs, n_classes).finish(header).unwrap();
    let measures = [Measure::Variance, Measure::Entropy, Measure::PoissonDeviance];
    match draws.maybe(3, |draws| draws.pick(&measures)) {
        Some(measure) => tree.summed(measure).ok(),
        None => Some(tree),
    }
}

fn nodes(draws: &mut Draws, n_outputs: usize, n_classes: usize) -> Builder {
    let [has_surrogates, has_errors, has_counts] = [(); 3].map(|()| draws.one_in(3));
    let (mut nodes, mut waiting) = (Builder::default(), vec![draws.pick(&[40, u32::MAX])]);
    while let Some(n_rows) = waiting.pop() {
        let (mut values, mut counts) = (vec![0.0; n_classes], vec![0; n_classes]);
        values[draws.below(n_classes)] += 0.5;
        values[draws.below(n_classes)] += if n_classes == 1 { draws.number() } else { 0.5 };
        counts[draws.below(n_classes)] = n_rows;
        let figures = Figures {
            n_rows,
            weight: draws.amount().max(5e-324),
            impurity: draws.amount(),
            values: &values.repeat(n_outputs),
            class_counts: &counts.repeat(if has_counts { n_outputs } else { 0 }),
            raw_shares: &[],
            error: has_errors.then(|| draws.amount()),
        };
        if n_rows > 1 && nodes.shape().len() < 60 && draws.below(3) > 0 {
            let n_left = 1 + draws.below(n_rows as usize - 1) as u32;
            waiting.extend([n_rows - n_left, n_left]);
            let split = Split { rule: rule(draws, has_surrogates), gain: draws.amount() };
            nodes.push_recorded_split(&split, draws.below(2) as u32, &figures);
        } else {
            nodes.push_leaf(&figures);
        }
    }
    nodes
}

fn rule(draws: &mut Draws, has_surrogates: bool) -> Rule {
    let surrogates = has_surrogates.then(|| {
        let count = draws.below(3);
        Arc::new(Surrogates { ranked: draws.list(count, surrogate), present_gain: draws.amount() })
    });
    let (feature, missing) = (draws.below(N_FEATURES) as u32, Side::right_if(draws.any()));
    Rule { feature, question: question(draws), missing, surrogates, is_pinned: draws.one_in(8) }
}

fn surrogate(draws: &mut Draws) -> Surrogate {
    let (feature, is_reversed) = (draws.below(N_FEATURES) as u32, draws.any());
    Surrogate { feature, question: question(draws), is_reversed, agreement: 1.0, adjusted: 0.5 }
}

/// As in a file, a threshold of NaN stands for a question about levels.
fn question(draws: &mut Draws) -> Question {
    let threshold = draws.number();
    if !threshold.is_nan() {
        return Question::AtMost(threshold);
    }
    let levels = [0, 1, 7, draws.pick(&[19, u32::MAX])];
    let listed = levels.map(|level| (level, Side::right_if(draws.any())));
    let others = draws.maybe(2, |draws| Side::right_if(draws.any()));
    Question::Among(Arc::new(Levels::new(listed, others)))
}

pub fn edit_one<T: Clone, const N: usize>(draws: &mut Draws, lists: [&mut Cow<[T]>; N], value: T) {
    let list = lists[draws.below(N)].to_mut();
    let at = draws.below(list.len());
    match draws.below(4) {
        _ if list.is_empty() => list.push(value),
        0 => list.insert(at, value),
        1 => list.truncate(at),
        _ => list[at] = value,
    }
}
