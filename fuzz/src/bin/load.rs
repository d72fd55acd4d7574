//! A saved tree is either refused or safe to use.
//!
//! Random lists would almost never pass the audit, so this damages those of a sound tree.

#![no_main]

use std::borrow::Cow;
use std::sync::Arc;

use cartrs::error::Result;
use cartrs::params::PruneOn;
use cartrs::tree::{
    Flat, Header, Levels, Losses, Node, Nodes, Question, Rule, Side, Split, Surrogate, Surrogates,
    Tree,
};
use cartrs_fuzz::{Draws, use_tree};

const N_FEATURES: usize = 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let draws = &mut Draws::new(bytes);
    let mut flat = Flat::of(&nodes(draws));
    for _ in 0..draws.below(3) {
        damage(draws, &mut flat);
    }
    if let Ok(tree) = load(draws, &flat) {
        use_tree(tree, &draws.list(9 * N_FEATURES, Draws::number));
    }
});

fn load(draws: &mut Draws, flat: &Flat) -> Result<Tree> {
    let nodes = flat.to_nodes()?;
    let (n_outputs, n_classes) = (draws.pick(&[1, 1, 2, 0]), 1 + draws.below(3));
    let n_values = nodes.len() * n_outputs * n_classes + usize::from(draws.one_in(32));
    let losses = draws.maybe(4, |draws| [0.0, draws.number(), draws.number(), 0.0]);
    let header = Header {
        n_features: N_FEATURES,
        n_outputs,
        gain_exponent: draws.pick(&[0, 1, -1100, 1100, -8191, 8191, i32::MIN]),
        prune_on: draws.pick(&[PruneOn::Impurity, PruneOn::Error]),
        losses: Losses::new(losses.as_ref().map_or(&[], |losses| losses))?,
    };
    let (n_counts, n_errors) =
        (draws.pick(&[0, 0, n_values, 1]), draws.pick(&[0, nodes.len(), nodes.len(), 1]));
    let contents = Nodes {
        nodes,
        values: draws.list(n_values, |draws| draws.amount() * draws.pick(&[1.0, -1.0])),
        class_counts: draws.list(n_counts, Draws::any),
        errors: draws.list(n_errors, Draws::amount),
    };
    let tree = Tree::new(header, contents)?;
    tree.audit().map(|()| tree)
}

fn nodes(draws: &mut Draws) -> Vec<Node> {
    let (has_surrogates, mut nodes) = (draws.one_in(3), Vec::new());
    let mut waiting = vec![draws.pick(&[40, u32::MAX])];
    while let Some(n_rows) = waiting.pop() {
        let split = (n_rows > 1 && nodes.len() < 60 && draws.below(3) > 0).then(|| {
            let n_left = 1 + draws.below(n_rows as usize - 1) as u32;
            waiting.extend([n_rows - n_left, n_left]);
            Split { rule: rule(draws, has_surrogates), gain: draws.amount() }
        });
        let (weight, impurity) = (draws.amount().max(5e-324), draws.amount());
        nodes.push(Node { split, float32_misplaced: 0, n_rows, weight, impurity });
    }
    nodes
}

fn rule(draws: &mut Draws, has_surrogates: bool) -> Rule {
    let surrogates = has_surrogates.then(|| {
        let count = draws.below(3);
        Arc::new(Surrogates {
            surrogates: draws.list(count, surrogate),
            present_gain: draws.amount(),
        })
    });
    let (feature, missing) = (draws.below(N_FEATURES) as u32, Side::right_if(draws.any()));
    Rule { feature, question: question(draws), missing, surrogates }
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

fn damage(draws: &mut Draws, flat: &mut Flat) {
    let integers = [
        &mut flat.feature,
        &mut flat.n_node_samples,
        &mut flat.n_surrogates,
        &mut flat.surrogate_feature,
        &mut flat.float32_misplaced,
        &mut flat.n_levels,
        &mut flat.others_side,
        &mut flat.level,
    ];
    let floats = [
        &mut flat.threshold,
        &mut flat.gain,
        &mut flat.impurity,
        &mut flat.weighted_n_node_samples,
        &mut flat.present_gain,
        &mut flat.surrogate_threshold,
        &mut flat.surrogate_agreement,
        &mut flat.surrogate_adjusted,
    ];
    let flags =
        [&mut flat.missing_go_to_left, &mut flat.surrogate_is_reversed, &mut flat.level_goes_left];
    let number = draws.number();
    match draws.below(3) {
        0 => edit_one(draws, integers, (number - 2.0) as i64),
        1 => edit_one(draws, floats, number),
        _ => edit_one(draws, flags, number > 9.0),
    }
}

fn edit_one<T: Clone, const N: usize>(draws: &mut Draws, lists: [&mut Cow<[T]>; N], value: T) {
    let list = lists[draws.below(N)].to_mut();
    let at = draws.below(list.len());
    match draws.below(4) {
        _ if list.is_empty() => list.push(value),
        0 => list.insert(at, value),
        1 => list.truncate(at),
        _ => list[at] = value,
    }
}
