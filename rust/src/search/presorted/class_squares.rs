//! The screen's squares for many classes, at a cost that does not grow with their number.
//!
//! The node weighs n, and k of that goes left. A class has N of the n and L of the k, and its
//! score sums there to D = L − k N / n. Then Σ D² needs only Σ L² and Σ L N, and each row adds one
//! term to each. Weights are whole numbers.

use super::order::{ByMember, Entry};
use crate::criterion::Scores;

/// Columns that are counted in turns, so that none waits for its own last count.
pub const TOGETHER: usize = 2;
/// More than is lost in combining the sums, as a share of Σ N².
const ROUNDING: f64 = 1e-14;

/// Σ L N in the high half and Σ L² in the low half, or what a row adds to them.
type Sums = u64;
const _: () = assert!(Scores::MOST_LABELLED_WEIGHT < 1 << 16, "each half must hold n²");

#[derive(Default)]
pub struct ClassSquares {
    /// A row's class in the low half, and its weight, if it has one, in the high half. Classes
    /// are numbered as they are met, so that absent ones cost nothing.
    of_member: ByMember,
    /// One more than each label's class, and zero between nodes.
    by_label: Vec<u32>,
    class_weights: Vec<u32>,
    n_rows: usize,
    weight: u32,
}

/// Buffers for one thread.
#[derive(Default)]
pub struct Buffers {
    /// What the next row of each class would add if it weighed one, in each column.
    terms: Vec<[Sums; TOGETHER]>,
    sums: Vec<Sums>,
}

impl ClassSquares {
    pub fn prepare(&mut self, scores: &Scores) {
        let &Scores { ref labels, n_labels, ref weights, .. } = scores;
        self.by_label.resize(n_labels, 0);
        self.class_weights.clear();
        self.class_weights.resize(n_labels.min(labels.len()), 0);
        let (by_label, class_weights, mut n_classes) =
            (&mut *self.by_label, &mut *self.class_weights, 0);
        let of_member = &mut self.of_member.as_mut_slice()[..labels.len()];
        for (class, &label) in of_member.iter_mut().zip(labels) {
            let number = &mut by_label[label as usize];
            let is_new = u32::from(*number == 0);
            n_classes += is_new;
            *number += is_new * n_classes;
            *class = *number - 1;
            class_weights[*class as usize] += u32::from(weights.is_empty());
        }
        for (class, &weight) in of_member.iter_mut().zip(weights) {
            class_weights[*class as usize] += weight as u32;
            *class |= (weight as u32) << 16;
        }
        labels.iter().for_each(|&label| by_label[label as usize] = 0);
        self.class_weights.truncate(n_classes as usize);
        (self.n_rows, self.weight) = (labels.len(), self.class_weights.iter().sum());
    }

    /// Writes at least Σ D² for the cut after each of the `entries` of whole columns.
    /// `running_weights` are summed over those entries, without restarting at each column.
    #[inline(always)]
    pub fn write(
        &self,
        entries: &[Entry],
        running_weights: Option<&[u32]>,
        Buffers { terms, sums }: &mut Buffers,
        squares: &mut [f32],
    ) {
        let (n_rows, run) = (self.n_rows, TOGETHER * self.n_rows);
        sums.resize(sums.len().max(entries.len()), 0);
        for (entries, sums) in entries.chunks(run).zip(sums.chunks_mut(run)) {
            terms.clear();
            terms.extend(
                self.class_weights.iter().map(|&all| [Sums::from(all) << 32 | 1; TOGETHER]),
            );
            match (entries.len() == run, running_weights.is_some()) {
                (true, false) => self.sum::<TOGETHER, false>(entries, terms, sums),
                (true, true) => self.sum::<TOGETHER, true>(entries, terms, sums),
                (false, false) => self.sum::<1, false>(entries, terms, sums),
                (false, true) => self.sum::<1, true>(entries, terms, sums),
            }
        }
        let halves = |sums: Sums| [sums as u32, (sums >> 32) as u32].map(f64::from);
        let ([all, _], inverse) = (halves(sums[n_rows - 1]), f64::from(self.weight).recip());
        let square = |sums: Sums, left_weight: u32| {
            let ([own, crossed], share) = (halves(sums), f64::from(left_weight) * inverse);
            (own + share * (share * all - 2.0 * crossed) + all * ROUNDING) as f32
        };
        let columns = squares.chunks_mut(n_rows).zip(sums.chunks(n_rows));
        for (column, (squares, sums)) in columns.enumerate() {
            let cuts = squares.iter_mut().zip(sums);
            if let Some(running) = running_weights {
                let before = self.weight.wrapping_mul(column as u32);
                for ((slot, &sums), &running) in cuts.zip(&running[column * n_rows..]) {
                    *slot = square(sums, running.wrapping_sub(before));
                }
            } else {
                for (place, (slot, &sums)) in cuts.enumerate() {
                    *slot = square(sums, place as u32 + 1);
                }
            }
        }
    }

    #[inline(never)]
    fn sum<const N: usize, const IS_WEIGHTED: bool>(
        &self,
        entries: &[Entry],
        terms: &mut [[Sums; TOGETHER]],
        mut sums: &mut [Sums],
    ) {
        let (n_rows, mut totals) = (self.n_rows, [0; N]);
        let mut columns: [_; N] = std::array::from_fn(|column| {
            let own = sums.split_off_mut(..n_rows).unwrap_or_default();
            (&entries[column * n_rows..][..n_rows], &mut own[..n_rows])
        });
        for place in 0..n_rows {
            for (column, (order, sums)) in columns.iter_mut().enumerate() {
                let row = self.of_member.get(order[place]);
                let (class, weight) =
                    if IS_WEIGHTED { (row & 0xFFFF, Sums::from(row >> 16)) } else { (row, 1) };
                // A weight of w adds w N to Σ L N, and (L + w)² − L² = w (2 L + w) to Σ L².
                let term = &mut terms[class as usize][column];
                totals[column] += weight * (*term + weight - 1);
                *term += 2 * weight;
                sums[place] = totals[column];
            }
        }
    }
}
