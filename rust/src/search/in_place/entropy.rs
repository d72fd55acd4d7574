//! Entropy in single precision, for sixteen cuts at once.

use fearless_simd::{f32x16, prelude::*};

pub use crate::divergence::LOG_ERROR;
use crate::divergence::log2;

/// The bits that it takes to name a class for `count` rows, where it is `own` of `all`.
/// All three are whole numbers, and `count` is zero if `own` is.
#[inline(always)]
pub fn bits<S: Simd>(count: f32x16<S>, own: f32x16<S>, all: f32x16<S>) -> f32x16<S> {
    count * log2(all.max(1.0) / own.max(1.0))
}
