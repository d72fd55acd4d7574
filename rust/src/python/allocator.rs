//! The extension's memory allocator.
//!
//! A deep tree makes millions of tiny allocations, and mimalloc serves those so much faster
//! that such a fit takes a fifth less time. But it keeps large freed blocks, which would
//! add half again to a fit's peak memory, so those come from the system. The largest
//! are given huge pages, as NumPy's are, which takes a tenth off a fit that builds a big tree.

use std::alloc::{GlobalAlloc, Layout, System};
use std::thread::sleep;
use std::time::Duration;

use mimalloc::MiMalloc;

const MOST_SMALL_BYTES: usize = 8192;

struct BySize;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

fn is_small(size: usize) -> bool {
    size <= MOST_SMALL_BYTES
}

/// Asks for huge pages if the block, which may be null, is large enough to hold some.
#[inline]
fn with_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if size >= 4 << 20 && !block.is_null() {
        // The whole of the block's mapping is advised, since a divided one cannot be resized.
        let offset = block.addr() % 4096;
        // SAFETY: this advice changes no byte of memory, and a refusal is harmless.
        unsafe {
            libc::madvise(block.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE)
        };
    }
    let _ = size;
    block
}

/// Asks a few more times if the answer is null. One thread checks that there is memory by taking
/// it for an instant, and so may leave another with none.
#[inline]
fn patiently(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    #[cold]
    fn again(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
        let mut blocks = [1, 4, 16, 64].into_iter().map(|milliseconds| {
            sleep(Duration::from_millis(milliseconds));
            allocate()
        });
        blocks.find(|block| !block.is_null()).unwrap_or(std::ptr::null_mut())
    }
    let block = allocate();
    if block.is_null() { again(&allocate) } else { block }
}

// SAFETY: a block is freed with the layout that it was last given, so its size always
// selects the allocator that made it. Each call passes on its caller's guarantees, and one
// that fails changes nothing, so it can be repeated.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        patiently(|| unsafe {
            if is_small(layout.size()) {
                MiMalloc.alloc(layout)
            } else {
                with_huge_pages(System.alloc(layout), layout.size())
            }
        })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        patiently(|| unsafe {
            if is_small(layout.size()) {
                MiMalloc.alloc_zeroed(layout)
            } else {
                with_huge_pages(System.alloc_zeroed(layout), layout.size())
            }
        })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe {
            if is_small(layout.size()) {
                MiMalloc.dealloc(block, layout)
            } else {
                System.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        patiently(|| unsafe {
            if !is_small(layout.size().min(new_size)) {
                return with_huge_pages(System.realloc(block, layout, new_size), new_size);
            }
            if is_small(layout.size().max(new_size)) {
                return MiMalloc.realloc(block, layout, new_size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        })
    }
}
