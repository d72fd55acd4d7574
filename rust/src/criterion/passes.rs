//! Reading a node's targets in passes, each of which measures some rows and merges the results.

use std::borrow::Cow;
use std::convert::Infallible;

use serde::{Deserialize, Serialize};

use crate::runtime::simd::vectorized_if_long;

/// A node's targets in this process, perhaps in several blocks that threads can share.
pub trait Blocks<T> {
    /// Merges the results of `measure` on each block, in order.
    fn reduce<A: Send>(
        &self,
        measure: impl Fn(&[T]) -> A + Sync,
        merge: impl Fn(A, A) -> A + Sync,
    ) -> A;

    /// `convert` of every target, in one list.
    fn collect<A: Send>(&self, convert: impl Fn(&T) -> A + Sync) -> Vec<A> {
        let join = |mut all: Vec<A>, more| {
            all.extend(more);
            all
        };
        self.reduce(|block| block.iter().map(&convert).collect(), join)
    }

    /// Every target, in one list.
    fn joined(&self) -> Cow<'_, [T]>
    where
        T: Copy + Send,
    {
        self.collect(|&target| target).into()
    }
}

impl<T> Blocks<T> for Vec<T> {
    #[inline]
    fn reduce<A: Send>(&self, measure: impl Fn(&[T]) -> A + Sync, _: impl Fn(A, A) -> A) -> A {
        measure(self)
    }

    #[inline]
    fn joined(&self) -> Cow<'_, [T]>
    where
        T: Copy,
    {
        self.into()
    }
}

impl<T, const N: usize> Blocks<T> for [T; N] {
    #[inline(always)]
    fn reduce<A: Send>(&self, measure: impl Fn(&[T]) -> A + Sync, _: impl Fn(A, A) -> A) -> A {
        measure(self)
    }
}

/// A node's targets wherever they are, for a criterion whose passes each find an [`Extent`] or
/// some `Totals`. If they are on other machines, a pass may not have been made yet.
pub trait Passes<T, Totals> {
    /// Stands for the result of a pass that has yet to be made.
    type Pending;

    /// `unpack` gives a row's target and weight.
    fn extent(&mut self, unpack: impl Fn(T) -> (f64, f64) + Sync) -> Result<Extent, Self::Pending>;

    fn totals(
        &mut self,
        measure: impl Fn(&[T]) -> Totals + Sync,
        merge: impl Fn(Totals, Totals) -> Totals + Sync,
    ) -> Result<Totals, Self::Pending>;
}

/// Passes over blocks in this process, which never have to wait.
pub struct AtHand<'a, B>(pub &'a B);

impl<T: Copy, Totals: Send, B: Blocks<T>> Passes<T, Totals> for AtHand<'_, B> {
    type Pending = Infallible;

    #[inline]
    fn extent(&mut self, unpack: impl Fn(T) -> (f64, f64) + Sync) -> Result<Extent, Infallible> {
        Ok(self.0.reduce(|block| Extent::of(block, &unpack), Extent::merge))
    }

    #[inline]
    fn totals(
        &mut self,
        measure: impl Fn(&[T]) -> Totals + Sync,
        merge: impl Fn(Totals, Totals) -> Totals + Sync,
    ) -> Result<Totals, Infallible> {
        Ok(self.0.reduce(measure, merge))
    }
}

/// The range of some rows' targets and weights, from which units for their sums are chosen.
#[derive(Serialize, Deserialize)]
pub struct Extent {
    pub n_rows: usize,
    // These floats are held as integers in the same order, whose extremes vectorise.
    lowest: i64,
    highest: i64,
    heaviest: i64,
}

impl Extent {
    #[inline]
    pub fn of<T: Copy>(rows: &[T], unpack: impl Fn(T) -> (f64, f64)) -> Self {
        let extents = rows.iter().map(|&row| unpack(row)).map(|(target, weight)| {
            let target = in_order(target);
            Self { n_rows: 1, lowest: target, highest: target, heaviest: in_order(weight) }
        });
        let empty = Self { n_rows: 0, lowest: i64::MAX, highest: i64::MIN, heaviest: 0 };
        vectorized_if_long(
            rows.len(),
            #[inline(always)]
            || extents.fold(empty, Self::merge),
        )
    }

    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self {
            n_rows: self.n_rows + other.n_rows,
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            heaviest: self.heaviest.max(other.heaviest),
        }
    }

    /// The lowest target and the highest.
    #[inline]
    pub fn range(&self) -> [f64; 2] {
        [self.lowest, self.highest].map(|bits| f64::from_bits(flip_negative(bits) as u64))
    }

    #[inline]
    pub fn heaviest(&self) -> f64 {
        f64::from_bits(self.heaviest as u64)
    }
}

/// An integer that sorts as the `value` does.
#[inline]
pub fn in_order(value: f64) -> i64 {
    flip_negative(value.to_bits() as i64)
}

/// Turns a float's bits into an integer that sorts as the float does, or back again.
#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}
