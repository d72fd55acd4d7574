//! A second opinion on a tree, from a small forest.
//!
//! A forest predicts better than any one tree, so a tree that agrees with it on new rows is likely
//! to predict well too. As for Breiman and Shang's born-again trees, the new rows are made up:
//! each *probe* is a training row with some of its values taken from other rows.

use super::loss::{Forecast, Loss};
use super::rollouts::Rollouts;
use crate::data::Table;
use crate::error::Result;
use crate::learn::Setup;
use crate::params::Params;
use crate::random::Random;
use crate::runtime::interrupt::{aside, checkpoint};
use crate::runtime::memory;
use crate::runtime::threads::Workers;

/// The most rows that a tree of the forest draws.
const MOST_DRAWS: usize = 4096;
const MOST_PROBES: usize = 8192;
const PROBES_PER_ROW: usize = 4;
/// A probe takes one value in this many from another row.
const BORROWS_ONE_IN: usize = 3;
/// A teacher whose say would be less than this is not worth its time.
const LEAST_SAY: f64 = 1.0 / 16.0;

pub struct Teacher<'a> {
    table: Table<'a>,
    rows: &'a [u32],
    /// The row that each probe is made from, and the mass that it stands for.
    probes: Vec<(u32, f64)>,
    /// The forest's values for each probe, end to end.
    opinions: Vec<f64>,
    width: usize,
}

/// The shape of the forest.
pub struct Forest {
    pub n_trees: usize,
    pub depth: usize,
    /// The number of values of a node.
    pub width: usize,
}

impl<'a> Teacher<'a> {
    /// How many rows each tree draws from a sample of `n_rows`, and how many probes are made.
    pub fn size(n_rows: usize) -> (usize, usize) {
        let n_draws = n_rows.min(MOST_DRAWS);
        if (n_draws as f64) < LEAST_SAY * n_rows as f64 {
            return (0, 0);
        }
        (n_draws, (PROBES_PER_ROW * n_rows).min(MOST_PROBES))
    }

    /// The `rows` are the whole sample's, in any order.
    pub fn new(
        setup: &'a Setup,
        engine: &dyn Rollouts,
        loss: &Loss,
        rows: &'a [u32],
        Forest { n_trees, depth, width }: Forest,
        workers: Workers,
    ) -> Result<Self> {
        let (table, (n_draws, n_probes)) = (setup.prepared.table, Self::size(rows.len()));
        // The probes together weigh as much as the rows that one tree of the forest draws.
        let probe = |number| {
            let row = rows[number * rows.len() / n_probes];
            (row, loss.mass_of_row(row) * n_draws as f64 / n_probes as f64)
        };
        memory::check(n_probes * width * size_of::<f64>(), "looking ahead")?;
        let probes = (0..n_probes).map(probe).collect();
        let mut teacher = Self { table, rows, probes, opinions: Vec::new(), width };

        let seeds = 0..if n_probes > 0 { n_trees as u64 } else { 0 };
        let trees = workers.map(seeds, |seed| {
            let mut random = Random::new(seed);
            let mut drawn = Vec::from_iter((0..n_draws).map(|_| rows[random.below(rows.len())]));
            drawn.sort_unstable();
            drawn.dedup();
            // Breiman's usual settings for a regression forest.
            let params = Params {
                max_depth: Some(depth),
                min_samples_split: 5,
                max_features: Some(table.n_columns().div_ceil(3)),
                draws_varying_features: true,
                breaks_ties_at_random: true,
                seed,
                ..Params::default()
            };
            setup.tree(aside(|| engine.grow(drawn, &[], &params, Workers::SERIAL))?)
        });
        let trees = trees.into_iter().collect::<Result<Vec<_>>>()?;

        let (mut opinions, block) = (vec![0.0; n_probes * width], workers.share(n_probes));
        workers.for_each(opinions.chunks_mut(block * width).enumerate(), |(number, opinions)| {
            for tree in &trees {
                checkpoint();
                for (probe, sums) in (number * block..).zip(opinions.chunks_mut(width)) {
                    let leaf = tree.leaf(|feature| teacher.value(probe as u32, feature)).leaf;
                    let values = tree.leaf_values().of(leaf as usize);
                    sums.iter_mut().zip(values).for_each(|(sum, it)| *sum += it / n_trees as f64);
                }
            }
        });
        teacher.opinions = opinions;
        Ok(teacher)
    }

    pub fn probes(&self) -> Vec<u32> {
        (0..self.probes.len() as u32).collect()
    }

    /// Probes are not stored, since the table may be very wide.
    #[inline]
    pub fn value(&self, probe: u32, feature: usize) -> f64 {
        let mut random = Random::new(u64::from(probe) << 32 | feature as u64);
        let other = self.rows.get(random.below(BORROWS_ONE_IN * self.rows.len()));
        self.table.value(*other.unwrap_or(&self.probes[probe as usize].0) as usize, feature)
    }

    /// What the `forecast` loses on a probe, if the forest is right.
    #[inline]
    pub fn loss(&self, loss: &Loss, forecast: &Forecast, probe: u32) -> f64 {
        let opinion = &self.opinions[probe as usize * self.width..][..self.width];
        self.probes[probe as usize].1 * loss.against(forecast, opinion)
    }
}
