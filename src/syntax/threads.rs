//! How many threads may parse at once: each reserves a deep stack, and may hold a large tree.

use std::num::NonZero;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

use super::limits::THREAD_STACK_BYTES;

/// Unless `RAYON_NUM_THREADS` asks for more. It bounds the memory that the trees take together.
const MAX_DEFAULT_THREADS: usize = 16;

/// Its stacks, its tree, and what the allocators reserve for it.
const ADDRESS_BYTES_PER_THREAD: u64 = 1 << 30;

/// Starts rayon's global pool.
pub(crate) fn start_threads() -> Result<(), ThreadPoolBuildError> {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse::<NonZero<usize>>().ok());
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let wanted = asked.map_or_else(|| cores().min(MAX_DEFAULT_THREADS), NonZero::get);
    let fitting = usize::try_from(address_limit() / ADDRESS_BYTES_PER_THREAD).unwrap_or(usize::MAX);
    ThreadPoolBuilder::new().num_threads(wanted.min(fitting.max(1))).stack_size(THREAD_STACK_BYTES).build_global()
}

/// What `ulimit -v` allows.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "std has no call for a limit")]
fn address_limit() -> u64 {
    let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
    // SAFETY: the call writes only to `limit`, and leaves it alone if it fails.
    unsafe { libc::getrlimit64(libc::RLIMIT_AS, &raw mut limit) };
    limit.rlim_cur
}

#[cfg(not(target_os = "linux"))]
fn address_limit() -> u64 {
    u64::MAX
}
