//! The screen's squares for many classes, at a cost that does not grow with their number.
//!
//! Of n rows, k go left. A class has N of the n and L of the k, and its score sums there to
//! D = L − k N / n. Then Σ D² needs only Σ L² and Σ L N, and each row adds one term to each.

use super::order::{ByMember, Entry, MAX_ROWS};

/// Columns that are counted in turns, so that none waits for its own last count.
pub const TOGETHER: usize = 2;
/// More than is lost in combining the sums, as a share of Σ N².
const ROUNDING: f64 = 1e-14;

/// Σ L N in the high half and Σ L² in the low half, or what a row adds to them.
type Sums = u64;
const _: () = assert!(MAX_ROWS <= u16::MAX as usize, "each half must hold the rows squared");

#[derive(Default)]
pub struct ClassSquares {
    /// Classes are numbered as they are met, so that absent ones cost nothing.
    class_of_member: ByMember,
    /// One more than each label's class, and zero between nodes.
    by_label: Vec<u32>,
    class_rows: Vec<u32>,
    n_rows: usize,
}

/// Buffers for one thread.
#[derive(Default)]
pub struct Buffers {
    /// What the next row of each class adds, in each column.
    terms: Vec<[Sums; TOGETHER]>,
    sums: Vec<Sums>,
}

impl ClassSquares {
    pub fn prepare(&mut self, labels: &[u32], n_labels: usize) {
        self.by_label.resize(n_labels, 0);
        self.class_rows.clear();
        self.class_rows.resize(n_labels.min(labels.len()), 0);
        let (by_label, class_rows, mut n_classes) = (&mut *self.by_label, &mut *self.class_rows, 0);
        for (class, &label) in self.class_of_member.as_mut_slice().iter_mut().zip(labels) {
            let number = &mut by_label[label as usize];
            let is_new = u32::from(*number == 0);
            n_classes += is_new;
            *number += is_new * n_classes;
            *class = *number - 1;
            class_rows[*class as usize] += 1;
        }
        labels.iter().for_each(|&label| by_label[label as usize] = 0);
        self.class_rows.truncate(n_classes as usize);
        self.n_rows = labels.len();
    }

    /// Writes at least Σ D² for the cut after each of the `entries` of whole columns.
    #[inline(always)]
    pub fn write(
        &self,
        entries: &[Entry],
        Buffers { terms, sums }: &mut Buffers,
        squares: &mut [f32],
    ) {
        let (n_rows, run) = (self.n_rows, TOGETHER * self.n_rows);
        sums.resize(sums.len().max(entries.len()), 0);
        for (entries, sums) in entries.chunks(run).zip(sums.chunks_mut(run)) {
            terms.clear();
            terms
                .extend(self.class_rows.iter().map(|&rows| [Sums::from(rows) << 32 | 1; TOGETHER]));
            if entries.len() == run {
                self.sum::<TOGETHER>(entries, terms, sums);
            } else {
                self.sum::<1>(entries, terms, sums);
            }
        }
        let halves = |sums: Sums| [sums as u32, (sums >> 32) as u32].map(f64::from);
        let ([all, _], inverse) = (halves(sums[n_rows - 1]), (n_rows as f64).recip());
        for (squares, sums) in squares.chunks_mut(n_rows).zip(sums.chunks(n_rows)) {
            for (place, (square, &sums)) in squares.iter_mut().zip(sums).enumerate() {
                let ([own, crossed], share) = (halves(sums), f64::from(place as u32 + 1) * inverse);
                *square = (own + share * (share * all - 2.0 * crossed) + all * ROUNDING) as f32;
            }
        }
    }

    #[inline(never)]
    fn sum<const N: usize>(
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
                let term = &mut terms[self.class_of_member.get(order[place]) as usize][column];
                totals[column] += *term;
                *term += 2;
                sums[place] = totals[column];
            }
        }
    }
}
