//! A saved tree is either refused or safe to use.
//!
//! Random lists would almost never pass the audit, so this damages those of a sound tree.

#![no_main]

use std::borrow::Cow;
use std::sync::Arc;

use cartrs::params::PruneOn;
use cartrs::runtime::threads::{Jobs, Workers};
use cartrs::tree::{
    Builder, Figures, Flat, Header, Levels, Losses, Measure, Packed, Question, Rule, Side, Split,
    Surrogate, Surrogates, Tree,
};
use cartrs_fuzz::{Draws, use_tree};

const N_FEATURES: usize = 4;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let draws = &mut Draws::new(bytes);
    let Some(tree) = tree(draws) else { return };
    let loaded = if draws.any() { through_flat(draws, &tree) } else { through_packed(draws, tree) };
    if let Some(tree) = loaded {
        use_tree(tree, &draws.list(9 * N_FEATURES, Draws::number));
    }
});

/// As in a JSON file.
fn through_flat(draws: &mut Draws, tree: &Tree) -> Option<Tree> {
    let mut flat = Flat::of(tree).unwrap();
    for _ in 0..draws.below(3) {
        damage(draws, &mut flat);
    }
    flat.to_tree(N_FEATURES).ok()
}

/// As in a pickle or a forest's file.
fn through_packed(draws: &mut Draws, tree: Tree) -> Option<Tree> {
    let n_classes = match tree.values_per_output() {
        1 => Vec::new(),
        n_classes => vec![n_classes; tree.header().n_outputs],
    };
    let mut packed = Packed::of(&[tree]).unwrap();
    for _ in 0..draws.below(3) {
        let (number, byte) = (draws.number(), draws.any());
        match draws.below(5) {
            0 => edit_one(draws, [&mut packed.trees], (number - 2.0) as i64),
            1 => edit_one(draws, [&mut packed.value_starts], number as u32),
            2 => edit_one(draws, [&mut packed.values, &mut packed.losses], number),
            3 => edit_one(
                draws,
                [&mut packed.level_sides, &mut packed.rules, &mut packed.figures],
                byte,
            ),
            _ => {
                let at = draws.below(packed.splits.len());
                packed
                    .splits
                    .to_mut()
                    .get_mut(at)
                    .into_iter()
                    .for_each(|word| *word ^= 1 << (byte % 64));
            }
        }
    }
    let load = |workers| packed.to_trees(N_FEATURES, &n_classes, workers);
    Workers::run(Jobs::default(), false, load).unwrap().ok()?.pop()
}

fn tree(draws: &mut Draws) -> Option<Tree> {
    let (n_outputs, n_classes) = (draws.pick(&[1, 1, 2]), 1 + draws.below(3));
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
        &mut flat.class_counts,
    ];
    let floats = [
        &mut flat.threshold,
        &mut flat.gain,
        &mut flat.value,
        &mut flat.error,
        &mut flat.losses,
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
