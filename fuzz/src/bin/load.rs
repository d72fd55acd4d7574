//! A tree's JSON file is either refused or safe to use.

#![no_main]

use cartrs::tree::Flat;
use cartrs_fuzz::saved::{N_FEATURES, edit_one, shape, tree};
use cartrs_fuzz::{Draws, use_tree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let draws = &mut Draws::new(bytes);
    let shape = shape(draws);
    let Some(tree) = tree(draws, shape) else { return };
    let mut flat = Flat::of(&tree).unwrap();
    for _ in 0..draws.below(3) {
        damage(draws, &mut flat);
    }
    if let Ok(tree) = flat.to_tree(N_FEATURES) {
        use_tree(tree, &draws.list(9 * N_FEATURES, Draws::number));
    }
});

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
