//! The one error type.

/// Why a call was refused. Each message names the cause, for the end user to read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data or a setting is unusable.
    #[error("{0}")]
    Invalid(String),
    /// The job needs more memory than the process can have.
    #[error("{0}")]
    Memory(String),
    /// The caller asked for the work to stop.
    #[error("interrupted")]
    Interrupted,
    /// The operating system would not start the threads.
    #[error("could not start threads (try n_jobs=1): {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
