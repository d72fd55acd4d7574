//! Which fits are [grown in place](crate::grow::InPlaceGrower).

use std::ops::Range;

use super::{ClassLoss, Dataset, NumberLoss, Setup, Target};
use crate::grow::{Grown, InPlaceGrower, PlainSample, PlainTarget};
use crate::params::{Params, Splitter};
use crate::runtime::threads::Workers;
use crate::search::in_place::Loss;

/// The sizes of table for which a lone tree's ranks can pay. Beyond these, they outgrow the cache.
const RANKED_ROWS: Range<usize> = 1 << 11..1 << 16;

/// These `rows` of the data, if its target is of a kind that can be grown in place.
pub fn plain_sample<'a>(
    data: &Dataset<'a>,
    rows: &[u32],
    params: &Params,
) -> Option<PlainSample<'a>> {
    let target = match data.target {
        _ if data.priors.is_some() || data.losses.is_some() || data.n_outputs() > 1 => return None,
        Target::Classes { labels, n_classes, loss } => {
            let loss = match loss {
                ClassLoss::Gini => Loss::SquaredError,
                ClassLoss::Entropy => Loss::Entropy,
            };
            (PlainTarget::Classes { labels, n_classes }, loss)
        }
        Target::Numbers { values, loss } => {
            let loss = match loss {
                NumberLoss::SquaredError => Loss::SquaredError,
                NumberLoss::Poisson => Loss::Poisson,
                NumberLoss::AbsoluteError | NumberLoss::Quantile(_) => return None,
            };
            (PlainTarget::Numbers(values), loss)
        }
    };
    PlainSample::new(target, rows, data.weights, params.allows_zero_rates)
}

/// Grows a lone tree in place, if that is possible and will be quicker.
pub fn grow(setup: &Setup, workers: Workers) -> Option<Grown> {
    let &Setup { prepared, ref sample, params, tuning, outline, ref level_columns } = setup;
    (outline.is_empty() && (params.splitter == Splitter::Random || repays_ranks(setup)))
        .then_some(())?;
    let sample = || plain_sample(&sample.data, &sample.rows, params);
    let grower =
        InPlaceGrower::new((prepared, level_columns), sample, true, params, tuning, workers)?;
    // A root that lacks a cut is only tried again if its levels were pooled, as they never are here.
    Some(Grown { nodes: grower.grow_alone(workers)?, gain_exponent: 0, root_lacks_cut: false })
}

/// Whether the best cuts will be found sooner from the ranks of every column. They will if nodes
/// draw from an eighth to a third of them, and the tree is sure to be deep, as a full regression
/// tree is.
fn repays_ranks(Setup { prepared, sample, params, level_columns, .. }: &Setup) -> bool {
    let n_columns = prepared.table.n_columns();
    let is_full =
        params.max_depth.is_none() && params.min_samples_leaf.max(params.min_samples_split) <= 4;
    params.max_features.is_some_and(|n_drawn| (3 * n_drawn..=8 * n_drawn).contains(&n_columns))
        && matches!(sample.data.target, Target::Numbers { .. })
        && is_full
        && RANKED_ROWS.contains(&prepared.table.n_rows())
        && sample.held_out.is_none()
        // Rounded deviations could change the order of levels whose means are equal.
        && level_columns.iter().all(Option::is_none)
}
