//! How many threads a call gets, and the ways of sharing work among them.

use std::cell::Cell;
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::interrupt::{PERIOD, Watch, checkpoint};
use super::mutex::lock;
use super::pools::Lease;
use crate::error::{Result, require};

/// How many threads to use, as joblib's `n_jobs` says it. The default is all that may be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jobs(Option<i64>);

impl Jobs {
    /// Threads beyond this, unless there are cores for them, would only use up memory.
    const MOST: usize = 256;

    pub fn new(n_jobs: Option<i64>) -> Result<Self> {
        require!(n_jobs != Some(0), "n_jobs must be None or a whole number other than 0");
        Ok(Self(n_jobs))
    }

    pub fn threads(self) -> usize {
        let asked = match self.0.unwrap_or(-1) {
            n_jobs @ ..0 => available().saturating_add_signed(n_jobs as isize + 1).max(1),
            n_jobs if n_jobs as usize <= Self::MOST => n_jobs as usize,
            n_jobs => (n_jobs as usize).min(available().max(Self::MOST)),
        };
        thread_limit().map_or(asked, |limit| asked.min(limit.get()))
    }

    /// A pool of the size that `share` gives for the threads asked for and the number of other
    /// calls that have a pool. `None` unless the work is `large`, and is to have several threads.
    fn lease_if(self, large: bool, share: fn(usize, usize) -> usize) -> Result<Option<Lease>> {
        match if large { self.threads() } else { 1 } {
            1 => Ok(None),
            asked => Lease::new(|n_others| share(asked, n_others)),
        }
    }
}

/// The threads for a call that starts while `n_others` are running. Many calls at once divide the
/// cores, or their threads would multiply. One other call is overlooked, as it may end at once.
fn fair_share(asked: usize, n_others: usize) -> usize {
    if n_others <= 1 { asked } else { asked.min(available().max(asked).div_ceil(n_others)) }
}

/// Zero stands for no limit.
static THREAD_LIMIT: AtomicUsize = AtomicUsize::new(0);

/// The most threads that any call in this process may use, whatever its `n_jobs`.
pub fn thread_limit() -> Option<NonZero<usize>> {
    NonZero::new(THREAD_LIMIT.load(Relaxed))
}

pub fn set_thread_limit(limit: Option<NonZero<usize>>) {
    THREAD_LIMIT.store(limit.map_or(0, NonZero::get), Relaxed);
}

/// The cores within this process's affinity and cgroup, and within any limit set in the
/// environment. joblib limits its workers through `OMP_NUM_THREADS`.
fn available() -> usize {
    let limit = |name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok();
    let limits = ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"].into_iter().filter_map(limit);
    limits.map(NonZero::get).fold(n_cores(), usize::min)
}

/// Asking the system reads several files, which takes as long as predicting a few thousand rows.
/// So an answer is kept for a moment.
fn n_cores() -> usize {
    const KEPT_FOR: Duration = Duration::from_millis(2);
    thread_local!(static LAST: Cell<Option<(Instant, usize)>> = const { Cell::new(None) });
    let recent = LAST.get().filter(|(asked, _)| asked.elapsed() < KEPT_FOR);
    let (asked, n_cores) = recent.unwrap_or_else(|| {
        (Instant::now(), std::thread::available_parallelism().map_or(1, NonZero::get))
    });
    LAST.set(Some((asked, n_cores)));
    n_cores
}

/// The threads that a piece of work may use. With one, rayon is never touched.
#[derive(Clone, Copy, Debug)]
pub struct Workers {
    threads: usize,
}

impl Default for Workers {
    fn default() -> Self {
        Self::SERIAL
    }
}

impl Workers {
    pub const SERIAL: Self = Self { threads: 1 };

    /// Runs `job` with the threads that `jobs` asks for if it is `large`, or else with one.
    pub fn run<R: Send>(jobs: Jobs, large: bool, job: impl FnOnce(Self) -> R + Send) -> Result<R> {
        Ok(Self::run_in(jobs.lease_if(large, fair_share)?, job))
    }

    /// The same for a job so brief that, while another call has the cores, threads would not pay.
    pub fn run_brief<R: Send>(
        jobs: Jobs,
        large: bool,
        job: impl FnOnce(Self) -> R + Send,
    ) -> Result<R> {
        let all_or_one = |asked, n_others| if n_others == 0 { asked } else { 1 };
        Ok(Self::run_in(jobs.lease_if(large, all_or_one)?, job))
    }

    fn run_in<R: Send>(lease: Option<Lease>, job: impl FnOnce(Self) -> R + Send) -> R {
        let Some(lease) = lease else { return job(Self::SERIAL) };
        let (threads, mut result) = (lease.pool().current_num_threads(), None);
        run_and_wait(lease.pool(), Box::new(|| result = Some(job(Self { threads }))));
        result.expect("a job that does not finish unwinds")
    }

    pub fn threads(self) -> usize {
        self.threads
    }

    pub fn is_serial(self) -> bool {
        self.threads == 1
    }

    /// These workers if the work is `large`, or else the current thread alone.
    pub fn only_if(self, large: bool) -> Self {
        if large { self } else { Self::SERIAL }
    }

    /// How many of `n_items` to put in a task, leaving spare tasks to even out the load.
    pub fn share(self, n_items: usize) -> usize {
        let n_tasks = if self.is_serial() { 1 } else { 4 * self.threads };
        n_items.div_ceil(n_tasks).max(1)
    }

    /// Applies `task` to each item, and returns the results in order.
    pub fn map<T: Send, R: Send>(
        self,
        items: impl IntoIterator<Item = T>,
        task: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let task: &(dyn Fn(T) -> R + Sync) = &task;
        let run = |(item, result): (T, &mut Option<R>)| *result = Some(task(item));
        let workers = self.only_if(items.len() > 1);
        workers.for_each(items.into_iter().zip(&mut results), run);
        results.into_iter().flatten().collect()
    }

    /// Runs `task` on `n_threads` threads, which each take the next of the `items` when they are
    /// free, and so finish together. There is one result for each thread, not for each item.
    pub fn deal<T, R: Send>(
        self,
        n_threads: usize,
        items: impl ExactSizeIterator<Item = T> + Send,
        task: impl Fn(&mut dyn Iterator<Item = T>) -> R + Sync,
    ) -> Vec<R> {
        let (n_threads, items) = (n_threads.min(items.len()).max(1), Mutex::new(items));
        self.map(0..n_threads, |_| task(&mut std::iter::from_fn(|| lock(&items).next())))
    }

    /// Applies a quick function to each of very many items.
    pub fn convert<T: Sync, R: Send>(
        self,
        items: &[T],
        convert: impl Fn(&T) -> R + Send + Sync,
    ) -> Vec<R> {
        if self.is_serial() {
            return items.iter().map(convert).collect();
        }
        items.par_iter().with_min_len(1 << 14).map(convert).collect()
    }

    /// Runs `task` until no run is owed. Each run returns how many further runs it calls for.
    pub fn until_done(self, task: &(dyn Fn() -> usize + Sync)) {
        fn spawning<'s>(task: &'s (dyn Fn() -> usize + Sync), scope: &rayon::Scope<'s>) {
            for _ in 0..task() {
                let watch = Watch::for_helper();
                scope.spawn(move |scope| watch.over(|| spawning(task, scope)));
            }
        }
        if !self.is_serial() {
            return rayon::in_place_scope(|scope| spawning(task, scope));
        }
        let mut owed = 1;
        while owed > 0 {
            owed = owed - 1 + task();
        }
    }

    /// Runs `task` on each item.
    pub fn for_each<T: Send>(self, items: impl IntoIterator<Item = T>, task: impl Fn(T) + Sync) {
        let checked = |item| {
            checkpoint();
            task(item);
        };
        if self.is_serial() {
            // A checkpoint reads the clock, which is too slow for the many calls with one item.
            let mut items = items.into_iter();
            items.by_ref().take(1).for_each(&task);
            return items.for_each(checked);
        }
        let task = &checked;
        share_out(&mut items.into_iter().map(|item| Box::new(move || task(item)) as Task));
    }
}

type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Tasks are boxed so that rayon's machinery is compiled once, not for each of them.
fn share_out(tasks: &mut dyn Iterator<Item = Task>) {
    rayon::in_place_scope(|scope| {
        for task in tasks {
            let watch = Watch::for_helper();
            scope.spawn(|_| watch.over(task));
        }
    });
}

/// The calling thread stays out of the work, so that it is free to report progress and hear Ctrl-C.
fn run_and_wait(pool: &ThreadPool, task: Task) {
    let (watch, (running, finished)) = (Watch::for_helper(), channel::<()>());
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| {
            watch.over(task);
            drop(running);
        });
        while finished.recv_timeout(PERIOD / 4) == Err(RecvTimeoutError::Timeout) {
            checkpoint();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_calls_at_once_divide_the_threads() {
        let asked = 12 * available();
        let shares = [0, 1, 2, 3, 4, asked].map(|n_others| fair_share(asked, n_others));
        assert_eq!(shares, [asked, asked, asked / 2, asked / 3, asked / 4, 1]);
    }
}
