//! A number for each of a node's rows, and its running sums in the order of each column.

use fearless_simd::{prelude::*, u32x16};

use super::order::{ByMember, Entry, RANK_STEP};
use crate::runtime::simd::{nearest_integer, running_sums};

/// The numbers are integers, whose sums may wrap.
#[derive(Default)]
pub struct Series {
    pub terms: ByMember,
    pub total: u32,
    /// Set if all members before this have one term and the rest another, as two classes do.
    step: Option<u32>,
}

impl Series {
    /// Takes the scaled values, rounded towards zero. Whole ones stay as they are.
    #[inline(always)]
    pub fn set(&mut self, values: &[f64], scale: f64) {
        let terms = &mut self.terms.as_mut_slice()[..values.len()];
        let write = |(term, value): (&mut u32, &f64)| {
            *term = nearest_integer(value * scale - 0.499_999_9_f64.copysign(*value)) as u32;
            *term
        };
        self.total = terms.iter_mut().zip(values).map(write).fold(0, u32::wrapping_add);
        let count =
            |terms: &[u32], wanted: u32| terms.iter().map(|&term| u32::from(term == wanted)).sum();
        let n_before: u32 = count(terms, terms[0]);
        let after = &terms[n_before as usize..];
        let is_step = after
            .last()
            .is_some_and(|&last| last != terms[0] && count(after, last) as usize == after.len());
        self.step = is_step.then_some(n_before);
    }

    /// Writes the sum up to each of the `entries`.
    #[inline(always)]
    pub fn write_running_sums<S: Simd>(&self, simd: S, entries: &[Entry], sums: &mut [u32]) {
        let Some(step) = self.step else { return self.look_up(0, entries, sums) };
        // A vector of terms then takes one comparison, where each term would take a load.
        let (before, after) =
            (u32x16::splat(simd, self.terms.get(0)), u32x16::splat(simd, self.terms.get(step)));
        let ((vectors, rest), mut total) = (entries.as_chunks::<16>(), 0_u32);
        for (entries, sums) in vectors.iter().zip(sums.as_chunks_mut().0) {
            let members = u32x16::load_array_ref(simd, entries) & (RANK_STEP - 1);
            let own = running_sums(members.simd_lt(step).select(before, after));
            (own + total).store_array(sums);
            total = total.wrapping_add(own[15]);
        }
        self.look_up(total, rest, &mut sums[entries.len() - rest.len()..]);
    }

    #[inline(never)]
    fn look_up(&self, mut total: u32, entries: &[Entry], sums: &mut [u32]) {
        let mut add = |(sum, &entry): (&mut u32, &Entry)| {
            total = total.wrapping_add(self.terms.get(entry));
            *sum = total;
        };
        // Eight at a time, the loop's own work is negligible.
        let (eights, rest) = entries.as_chunks::<8>();
        let (by_eight, last) = sums[..entries.len()].as_chunks_mut::<8>();
        for (sums, &eight) in by_eight.iter_mut().zip(eights) {
            sums.iter_mut().zip(&eight).for_each(&mut add);
        }
        last.iter_mut().zip(rest).for_each(add);
    }
}
