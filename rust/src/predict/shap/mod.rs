//! Exact path-dependent TreeSHAP.
//!
//! For a leaf and a feature on its path, let z be the share of the weight that the feature's
//! splits let through, and o be 1 if they let the row through and 0 if not. With
//! f(t) = z (1 - t) + o t, the leaf gives the feature its value times the integral over
//! 0 < t < 1 of (o - z) / f(t) times the product of every feature's f(t).
//!
//! That is a polynomial, so a few points integrate it exactly. The products are built on the
//! way down and summed on the way up, which takes time in proportion to nodes × depth.

mod quadrature;
mod walk;

use std::collections::HashMap;

use walk::{FEW_LANES, LANES, Walk};

use crate::data::Table;
use crate::error::{Result, require};
use crate::predict::check_table;
use crate::runtime::memory;
use crate::runtime::threads::{Jobs, Workers};
use crate::tree::{Rule, Tree};

/// The fewest rows × nodes worth sharing between threads.
const PARALLEL_WORK: usize = 1 << 15;
/// The most working memory for one thread, in bytes.
const MOST_MEMORY: usize = 1 << 31;

/// Adds `scale` times the SHAP values to `output`, which has a number for each row, feature and value.
pub fn add_shap_values(
    tree: &Tree,
    table: &Table,
    scale: f64,
    jobs: Jobs,
    output: &mut [f64],
) -> Result<()> {
    check_table(tree, table)?;
    let used = UsedFeatures::of(tree);
    let (n_rows, longest) = (table.n_rows(), used.most_on_a_path(tree));
    let n_points = longest.div_ceil(2).max(1);
    require!(
        walk::memory(tree, n_points) <= MOST_MEMORY,
        "the tree is too deep for SHAP values, with a depth of {} and {longest} features on one \
         path; prune it or set max_depth",
        tree.depth()
    );
    let points = quadrature::gauss_legendre(n_points);
    let width = table.n_columns() * tree.values_per_node();
    let per_thread = walk::memory(tree, n_points)
        + used.features.len() * tree.values_per_node() * LANES * size_of::<f64>();
    Workers::run(jobs, n_rows * tree.nodes().len() >= PARALLEL_WORK, |workers| {
        memory::ensure(per_thread * workers.threads(), "SHAP values");
        let share = workers.share(n_rows).next_multiple_of(LANES);
        workers.for_each(
            output.chunks_mut(share * width).enumerate(),
            |(part, output)| match output.len() <= FEW_LANES * width {
                true => Walk::<FEW_LANES>::new(tree, &used, &points).explain(
                    table,
                    part * share,
                    scale,
                    output,
                ),
                false => Walk::<LANES>::new(tree, &used, &points).explain(
                    table,
                    part * share,
                    scale,
                    output,
                ),
            },
        );
    })
}

/// The features that a tree splits on, which in a wide table are few.
struct UsedFeatures {
    features: Vec<usize>,
    /// For each node that is a split, its feature's position among those.
    slots: Vec<u32>,
}

impl UsedFeatures {
    fn of(tree: &Tree) -> Self {
        let (mut features, mut slots) = (Vec::new(), HashMap::new());
        let mut slot_of = |rule: &Rule| {
            *slots.entry(rule.feature).or_insert_with(|| {
                features.push(rule.feature as usize);
                features.len() as u32 - 1
            })
        };
        let slots = tree.nodes().iter().map(|node| node.rule().map_or(0, &mut slot_of)).collect();
        Self { features, slots }
    }

    fn most_on_a_path(&self, tree: &Tree) -> usize {
        // A feature is on the path until the end of the highest branch that splits on it.
        let mut held_until = vec![0; self.features.len()];
        let (mut most, mut waiting) = (0, vec![(0, tree.nodes().len(), 0)]);
        while let Some((id, end, mut count)) = waiting.pop() {
            if tree.nodes()[id].split.is_none() {
                continue;
            }
            let held = &mut held_until[self.slots[id] as usize];
            if *held <= id {
                (*held, count) = (end, count + 1);
            }
            most = count.max(most);
            let [left, right] = tree.children(id);
            waiting.extend([(right, end, count), (left, right, count)]);
        }
        most
    }
}
