//! Asking whether there is memory before using it, since a failed allocation ends the process.

use std::fmt::Display;

use memmap2::MmapMut;

use super::interrupt::halt;
use crate::error::{Error, Result};

/// Smaller needs are not worth a call to the system.
const SMALL: usize = 1 << 20;
/// Kept free for the small needs that go unchecked, and for the allocators' own blocks.
/// glibc may reserve 64 MB for a thread at any moment.
const HEADROOM: usize = 96 << 20;

/// Whether the system would grant this many more bytes. None is touched.
pub fn has_room(bytes: usize) -> bool {
    // The allocator would touch the block, which makes giving it back ten times as slow.
    bytes < SMALL || MmapMut::map_anon(bytes.saturating_add(HEADROOM)).is_ok()
}

/// Whether a passing need is well within what the last check left free.
pub fn is_in_headroom(bytes: usize) -> bool {
    bytes < HEADROOM / 8
}

/// An error unless there are this many `bytes` for the `purpose`.
pub fn check(bytes: usize, purpose: impl Display) -> Result<()> {
    if has_room(bytes) {
        return Ok(());
    }
    let megabytes = bytes.saturating_add(HEADROOM) >> 20;
    Err(Error::Memory(format!(
        "cartrs could not get the {megabytes} MB that it needs for {purpose}"
    )))
}

/// Adds up things that are kept, each of which may be too small to check.
#[derive(Default)]
pub struct Accrual(usize);

impl Accrual {
    /// Counts these `bytes`. Once they add up, checks that there is room for as much again.
    pub fn add(&mut self, bytes: usize, purpose: impl Display) -> Result<()> {
        self.0 += bytes;
        if self.0 < SMALL { Ok(()) } else { check(std::mem::take(&mut self.0), purpose) }
    }
}

/// [`check`], for code that returns no errors.
#[inline]
pub fn ensure(bytes: usize, purpose: impl Display) {
    if bytes >= SMALL {
        check(bytes, purpose).unwrap_or_else(|error| halt(error));
    }
}
