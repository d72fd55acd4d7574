//! Using the widest vector instructions that the running processor has.

/// Compiles a block once for each instruction set, and runs the best that is supported.
/// Only what is inlined into the block benefits. The results are the same for all.
macro_rules! vectorized {
    ($block:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => $block)
    };
}
pub(crate) use vectorized;

/// Runs a loop over `n_items` as [`vectorized!`] does, unless it is too short to gain.
#[inline(always)]
pub fn vectorized_if_long<R>(n_items: usize, run: impl FnOnce() -> R) -> R {
    if n_items < 32 { run() } else { vectorized!(run()) }
}
