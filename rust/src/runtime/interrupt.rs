//! Reporting a long call's progress, and stopping it part way.
//!
//! Work stops by unwinding, as in rust-analyzer, so no loop needs a way to return an error.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::mutex::lock;
use crate::error::{Error, Result};

/// How often the calling thread reports.
pub const PERIOD: Duration = Duration::from_millis(100);
/// Progress is an integer, so that threads can add to it at once. This much is one whole tree.
const WHOLE_TREE: f64 = (1_u64 << 32) as f64;

/// Is told how many trees have been grown, and returns whether to go on.
pub type Report = Box<dyn Fn(f64) -> bool + Send + Sync>;

/// What all the threads of one call share.
struct Shared {
    report: Report,
    progress: AtomicU64,
    is_stopped: AtomicBool,
    /// Why the first thread to stop did so. The others only follow it.
    cause: Mutex<Option<Box<dyn Any + Send>>>,
}

/// One thread's link to the call that it works for: where it adds progress, and learns to stop.
#[derive(Clone, Default)]
pub struct Watch {
    shared: Option<Arc<Shared>>,
    /// Set only on the calling thread, since Python handles signals on no other.
    next_report: Option<Instant>,
    /// Whether the progress of the current work is left out.
    is_aside: bool,
}

thread_local! {
    static CURRENT: RefCell<Watch> = const { RefCell::new(Watch { shared: None, next_report: None, is_aside: false }) };
}

impl Watch {
    /// The current call's watch, for another thread to work under.
    pub fn for_helper() -> Self {
        CURRENT.with_borrow(|watch| Self { next_report: None, ..watch.clone() })
    }

    /// Runs `job` under this watch. If it unwinds, the call's other threads stop too.
    pub fn over<R>(self, job: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self);
        let outcome = catch_unwind(AssertUnwindSafe(job));
        let own = CURRENT.replace(outer);
        outcome.unwrap_or_else(|cause| {
            let Some(shared) = own.shared else { resume_unwind(cause) };
            lock(&shared.cause).get_or_insert(cause);
            shared.is_stopped.store(true, Relaxed);
            halt(Error::Interrupted)
        })
    }
}

/// Runs `job`, calling `report` now and then, and returns the error of any [`halt`].
pub fn watched<R>(report: Report, job: impl FnOnce() -> Result<R>) -> Result<R> {
    let (progress, is_stopped, cause) = Default::default();
    let shared = Arc::new(Shared { report, progress, is_stopped, cause });
    let watch = Watch {
        shared: Some(Arc::clone(&shared)),
        next_report: Some(Instant::now() + PERIOD),
        is_aside: false,
    };
    catch_unwind(AssertUnwindSafe(|| watch.over(job))).unwrap_or_else(|last| {
        let first = lock(&shared.cause).take().unwrap_or(last);
        Err(*first.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Ends the call with an error, from any depth and any thread.
#[cold]
pub fn halt(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Stops here if the call is to stop. Long work calls this at least every few milliseconds.
#[inline(never)]
pub fn checkpoint() {
    let (is_stopped, due) = CURRENT.with_borrow_mut(|Watch { shared, next_report, .. }| {
        let is_due = next_report.is_some_and(|time| Instant::now() >= time);
        if is_due {
            *next_report = Some(Instant::now() + PERIOD);
        }
        let shared = shared.as_ref();
        (
            shared.is_some_and(|shared| shared.is_stopped.load(Relaxed)),
            shared.filter(|_| is_due).cloned(),
        )
    });
    let is_refused =
        |shared: Arc<Shared>| !(shared.report)(shared.progress.load(Relaxed) as f64 / WHOLE_TREE);
    if is_stopped || due.is_some_and(is_refused) {
        // Tell the other threads now, since unwinding may first wait for them to finish.
        CURRENT.with_borrow(|watch| {
            watch.shared.iter().for_each(|shared| shared.is_stopped.store(true, Relaxed))
        });
        halt(Error::Interrupted);
    }
}

/// A [`checkpoint`] at one in many steps of a tight loop.
#[inline]
pub fn checkpoint_at(step: usize) {
    if step % (1 << 14) == (1 << 14) - 1 {
        checkpoint();
    }
}

/// A [`checkpoint`] before a pass over `n_items`, unless there are too few to matter.
#[inline]
pub fn checkpoint_if_long(n_items: usize) {
    if n_items >= 256 {
        checkpoint();
    }
}

/// Runs a `job` whose trees are only a means to another, and so are no progress.
pub fn aside<R>(job: impl FnOnce() -> R) -> R {
    let was_aside = CURRENT.with_borrow_mut(|watch| std::mem::replace(&mut watch.is_aside, true));
    let result = job();
    CURRENT.with_borrow_mut(|watch| watch.is_aside = was_aside);
    result
}

/// Records that this share of a tree has been grown.
pub fn add_progress(share: f64) {
    CURRENT.with_borrow(|watch| {
        watch
            .shared
            .as_ref()
            .filter(|_| !watch.is_aside)
            .map(|shared| shared.progress.fetch_add((share * WHOLE_TREE) as u64, Relaxed))
    });
}
