//! The rows, targets and weights that a tree can be [grown in place](super::in_place) on.

use crate::criterion::{exponent_above, power_of_two};
use crate::search::in_place::{Counted, Loss};

/// Single precision holds every sum of counts up to this.
const MOST_WEIGHT: u64 = 1 << 24;
/// The most that all rows may outweigh the lightest. A mean is found from the least target, so it
/// would lose precision if that were far out and lighter still.
const MOST_MASS: f64 = 1e13;

/// One output.
#[derive(Clone, Copy)]
pub enum PlainTarget<'a> {
    Classes { labels: &'a [u32], n_classes: usize },
    Numbers(&'a [f64]),
}

pub struct PlainSample<'a> {
    pub target: PlainTarget<'a>,
    pub loss: Loss,
    /// In order of label.
    pub(super) rows: Vec<Counted>,
    /// Each of the table's rows' weight in these units, in which none is below one. There are
    /// none if the rows' counts are their weights.
    pub(super) real_weights: Vec<f64>,
    pub(super) unit_weight: f64,
}

impl<'a> PlainSample<'a> {
    /// `None` if the targets or the weights are too extreme. The `rows` have positive weight.
    pub fn new(
        (target, loss): (PlainTarget<'a>, Loss),
        rows: &[u32],
        weights: Option<&[f64]>,
        allows_zero_rates: bool,
    ) -> Option<Self> {
        // Squares of such numbers, and of their differences, neither overflow nor underflow.
        let is_moderate =
            |value: f64| (value == 0.0) | (value.abs() >= 1e-100) & (value.abs() < 1e100);
        let mut rows = match target {
            PlainTarget::Classes { labels, n_classes } if n_classes <= 1 << u16::BITS => {
                by_label(rows, n_classes, |row| labels[row] as u16)
            }
            PlainTarget::Numbers(values)
                if values.iter().fold(true, |all, &y| all & is_moderate(y)) =>
            {
                match loss == Loss::Poisson && !allows_zero_rates {
                    true => by_label(rows, 2, |row| (values[row] == 0.0).into()),
                    false => rows.iter().map(|&row| Counted { row, count: 1, label: 0 }).collect(),
                }
            }
            _ => return None,
        };
        let (mut real_weights, mut unit_weight) = (Vec::new(), 1.0);
        if let Some(weights) = weights {
            let own = || rows.iter().map(|row| weights[row.row as usize]);
            let (lightest, total) = (own().fold(f64::MAX, f64::min), own().sum::<f64>());
            if total <= MOST_WEIGHT as f64 && own().all(|weight| f64::from(weight as u16) == weight)
            {
                rows.iter_mut().for_each(|row| row.count = weights[row.row as usize] as u16);
            } else if is_moderate(lightest) && total <= lightest * MOST_MASS {
                unit_weight = power_of_two(exponent_above(lightest) - 1);
                real_weights.extend(weights.iter().map(|weight| weight / unit_weight));
            } else {
                return None;
            }
        }
        let sample = Self { target, loss, rows, real_weights, unit_weight };
        (sample.rows.len() as u64 <= MOST_WEIGHT).then_some(sample)
    }

    /// Replaces `drawn` with the rows as they count in a bootstrap sample, unless that is too often.
    pub(super) fn draw(&self, counts: &[u32], drawn: &mut Vec<Counted>) -> Option<()> {
        drawn.resize(self.rows.len(), Counted::default());
        let (mut n_drawn, mut weight, mut most) = (0, 0, 0);
        for &row in &self.rows {
            let count = counts[row.row as usize];
            drawn[n_drawn] = Counted { count: count as u16, ..row };
            (n_drawn, weight, most) =
                (n_drawn + usize::from(count > 0), weight + u64::from(count), count.max(most));
        }
        drawn.truncate(n_drawn);
        (weight <= MOST_WEIGHT && most <= u16::MAX.into()).then_some(())
    }
}

/// A counting sort, which keeps the order within each label.
fn by_label(rows: &[u32], n_labels: usize, label_of: impl Fn(usize) -> u16) -> Vec<Counted> {
    let mut places = vec![0_u32; n_labels];
    rows.iter().for_each(|&row| places[usize::from(label_of(row as usize))] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut sorted = vec![Counted::default(); rows.len()];
    for &row in rows {
        let label = label_of(row as usize);
        let place = &mut places[usize::from(label)];
        sorted[*place as usize] = Counted { row, count: 1, label };
        *place += 1;
    }
    sorted
}
