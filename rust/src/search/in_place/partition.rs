//! Dividing a node's rows in place.

use fearless_simd::{Level, dispatch, prelude::*};

use super::Counted;
use crate::runtime::simd::MOST_LANES;

/// Moves the `rows` whose key `goes_left` to the front, without a branch, and counts them.
#[inline]
pub fn partition<K: Copy>(
    rows: &mut [Counted],
    right_rows: &mut Vec<Counted>,
    keys: &[K],
    goes_left: impl Fn(K) -> bool + Copy,
) -> usize {
    right_rows.resize(right_rows.len().max(rows.len()), Counted::default());
    let (right_rows, keys) = (&mut right_rows[..rows.len()], &keys[..rows.len()]);
    let (mut done, mut n_left) = (0, 0);
    if rows.len() >= 32 {
        // The dispatch borrows what it is given, so copies let the originals stay in registers.
        let given = (&mut *rows, &mut *right_rows, keys, goes_left);
        (done, n_left) = dispatch!(Level::new(), simd => by_vectors(simd, given));
    }
    // A processor may hold back each load until it knows where all earlier stores go, so a batch
    // of keys is read before any of its rows is moved.
    for keys in keys[done..].chunks(u64::BITS as usize) {
        let mut lefts = keys.iter().rfold(0, |later, &key| later << 1 | u64::from(goes_left(key)));
        for position in done..done + keys.len() {
            (rows[n_left], right_rows[position - n_left]) = (rows[position], rows[position]);
            (n_left, lefts) = (n_left + (lefts & 1) as usize, lefts >> 1);
        }
        done += keys.len();
    }
    let n_right = rows.len() - n_left;
    rows[n_left..].copy_from_slice(&right_rows[..n_right]);
    n_left
}

/// Does whole vectors, and returns how many rows it read and how many of those went left.
#[inline(always)]
fn by_vectors<S: Simd, K: Copy>(
    simd: S,
    (rows, right_rows, keys, goes_left): (&mut [Counted], &mut [Counted], &[K], impl Fn(K) -> bool),
) -> (usize, usize) {
    let (lanes, mut done, mut n_left) = (S::u64s::LEN, 0, 0);
    // Narrower vectors have no instruction to compress them.
    for keys in keys.chunks_exact(lanes).take_while(|_| lanes == MOST_LANES) {
        let own = &rows[done..done + lanes];
        let own = S::u64s::from_fn(
            simd,
            #[inline(always)]
            |lane| own[lane].to_bits(),
        );
        let is_left = S::u64s::from_fn(
            simd,
            #[inline(always)]
            |lane| goes_left(keys[lane]).into(),
        )
        .simd_gt(0);
        let sides = [(&mut rows[n_left..], is_left), (&mut right_rows[done - n_left..], !is_left)];
        for (rows, is_wanted) in sides {
            let wanted = own.compress(is_wanted);
            rows[..lanes]
                .iter_mut()
                .zip(wanted.as_slice())
                .for_each(|(row, &bits)| *row = Counted::from_bits(bits));
        }
        (done, n_left) = (done + lanes, n_left + is_left.to_bitmask().count_ones() as usize);
    }
    (done, n_left)
}

impl Counted {
    #[inline(always)]
    fn to_bits(self) -> u64 {
        u64::from(self.row) | u64::from(self.count) << 32 | u64::from(self.label) << 48
    }

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self { row: bits as u32, count: (bits >> 32) as u16, label: (bits >> 48) as u16 }
    }
}
