//! The thread pools. Each call borrows one for itself, so that it never queues behind another
//! call's work. A pool that is given back is kept for the next call, and ends if none comes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory;
use super::mutex::lock;
use crate::error::Result;

/// Beside a pause this long, starting the threads again costs next to nothing.
const IDLE_LIFETIME: Duration = Duration::from_secs(1);
/// A stack, and the allocators' first blocks.
const BYTES_PER_THREAD: usize = 4 << 20;

/// A pool that one call has to itself, until this is dropped.
pub struct Lease(Option<Pool>);

impl Lease {
    /// Borrows a pool of as many threads as `size` gives for the number of pools already lent.
    /// One thread needs no pool.
    pub fn new(size: impl FnOnce(usize) -> usize) -> Result<Option<Self>> {
        let mut pools = lock(Pools::of_this_process());
        let n_threads = size(pools.n_lent);
        if n_threads <= 1 {
            return Ok(None);
        }
        pools.n_lent += 1;
        let mut lease = Self(pools.take_idle(n_threads));
        if lease.0.is_none() {
            // Pools of other sizes must not pile up. The latest stays, as two sizes often alternate.
            let n_stale = pools.idle.len().saturating_sub(1);
            let stale: Vec<_> = pools.idle.drain(..n_stale).collect();
            drop(pools);
            drop(stale);
            lease.0 = Some(Pool::start(n_threads)?);
        }
        Ok(Some(lease))
    }

    pub fn pool(&self) -> &ThreadPool {
        &self.0.as_ref().expect("a lease is handed out with its pool").rayon
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut pools = lock(Pools::of_this_process());
        pools.n_lent -= 1;
        // A pool that nothing would end later ends now.
        if let Some(pool) = self.0.take()
            && pools.start_reaper().is_ok()
        {
            pools.idle.push((Instant::now(), pool));
        }
    }
}

/// Ends every thread that no call is using, and waits for them.
///
/// Call this before a fork. A thread that is ending may hold one of the allocator's locks,
/// which nothing in the child would ever release.
pub fn end_idle_threads() {
    let reaper = lock(Pools::of_this_process()).reaper.take();
    drop(reaper);
}

/// Fields are dropped in order: the first tells the threads to end, and the second waits.
struct Pool {
    rayon: ThreadPool,
    _threads: Vec<Joined>,
}

impl Pool {
    fn start(n_threads: usize) -> Result<Self> {
        memory::check(n_threads * BYTES_PER_THREAD, "its threads")?;
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(n_threads).spawn_handler(|worker| {
            threads.push(Joined::spawn(format!("cartrs-{}", worker.index()), || worker.run())?);
            Ok(())
        });
        Ok(Self { rayon: builder.build()?, _threads: threads })
    }
}

/// A thread that is waited for when this is dropped.
struct Joined(Option<JoinHandle<()>>);

impl Joined {
    fn spawn(name: String, run: impl FnOnce() + Send + 'static) -> std::io::Result<Self> {
        Ok(Self(Some(thread::Builder::new().name(name).spawn(run)?)))
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(JoinHandle::join);
    }
}

/// The thread that ends idle pools. Dropping this has it end them all at once.
struct Reaper {
    _hang_up: Sender<()>,
    _thread: Joined,
    has_retired: Arc<AtomicBool>,
}

#[derive(Default)]
struct Pools {
    /// With the time that each was given back, earliest first.
    idle: Vec<(Instant, Pool)>,
    n_lent: usize,
    reaper: Option<Reaper>,
}

impl Pools {
    /// A forked child inherits its parent's pools but none of their threads, and perhaps a lock
    /// that is held. So it leaves those alone, and adds its own to a chain of generations.
    /// That is also why rayon's global pool is never used.
    fn of_this_process() -> &'static Mutex<Self> {
        struct Generation {
            process: u32,
            pools: Mutex<Pools>,
            next: OnceLock<Box<Generation>>,
        }
        static FIRST: OnceLock<Box<Generation>> = OnceLock::new();

        let (process, mut link) = (std::process::id(), &FIRST);
        loop {
            let generation = link.get_or_init(|| {
                Box::new(Generation { process, pools: Mutex::default(), next: OnceLock::new() })
            });
            // An ancestor that has ended may have had this process's id.
            if generation.process == process && generation.next.get().is_none() {
                return &generation.pools;
            }
            link = &generation.next;
        }
    }

    fn take_idle(&mut self, n_threads: usize) -> Option<Pool> {
        let fits = |(_, pool): &(_, Pool)| pool.rayon.current_num_threads() == n_threads;
        self.idle.iter().rposition(fits).map(|position| self.idle.remove(position).1)
    }

    /// Does nothing if one is at work already.
    fn start_reaper(&mut self) -> std::io::Result<()> {
        if self.reaper.as_ref().is_none_or(|reaper| reaper.has_retired.load(Relaxed)) {
            let (sender, receiver) = channel();
            let has_retired = Arc::new(AtomicBool::new(false));
            let flag = Arc::clone(&has_retired);
            let thread = Joined::spawn("cartrs reaper".into(), move || reap(&receiver, &flag))?;
            self.reaper = Some(Reaper { _hang_up: sender, _thread: thread, has_retired });
        }
        Ok(())
    }
}

/// Ends each pool that stays idle, until none is left. If the `line` is hung up, it ends them all.
fn reap(line: &Receiver<()>, has_retired: &AtomicBool) {
    while !has_retired.load(Relaxed) {
        let is_hung_up = line.recv_timeout(IDLE_LIFETIME / 4) != Err(RecvTimeoutError::Timeout);
        let mut pools = lock(Pools::of_this_process());
        let n_expired =
            pools.idle.partition_point(|(since, _)| is_hung_up || since.elapsed() >= IDLE_LIFETIME);
        let expired: Vec<_> = pools.idle.drain(..n_expired).collect();
        // Set under the lock, so that whoever gives back the next pool sees it.
        has_retired.store(pools.idle.is_empty(), Relaxed);
        drop(pools);
        drop(expired);
    }
}
