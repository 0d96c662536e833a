//! The floor: inflating, parsing and binding every module, with oxc as it comes and no limits.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use gix::ObjectId;
use oxc_allocator::Allocator;
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use rayon::prelude::*;

use crate::measure::{self, Sample};
use crate::scratch::Scratch;

const LIST: &str = "modules.txt";

/// Lists the modules for [`measure`].
pub fn prepare(scratch: &Scratch) -> Result<()> {
    let modules = scratch.modules()?;
    std::fs::write(
        scratch.path(LIST),
        modules.iter().map(|file| format!("{} {}\n", file.id, file.path)).collect::<String>(),
    )?;
    Ok(())
}

/// Its output says how much was parsed.
pub fn measure(scratch: &Scratch) -> Result<Sample> {
    let sample = measure::once(Command::new(std::env::current_exe()?).arg("--floor-of").arg(scratch.path("")))?;
    let (seconds, amount) = sample.stdout.split_once(' ').unwrap_or_default();
    let time = Duration::from_secs_f64(seconds.parse()?);
    Ok(Sample { time, floor: time, stdout: amount.trim().to_owned(), ..sample })
}

/// The work itself, in the folder of a [`Scratch`].
pub fn print(folder: &Path) -> Result<()> {
    let list = std::fs::read_to_string(folder.join(LIST))?;
    let modules: Vec<_> = list.lines().filter_map(|line| line.split_once(' ')).collect();
    rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build_global()?;
    let start = Instant::now();
    let shared = gix::open(folder.join("repo"))?.into_sync();
    // One handle and one arena for each thread, which takes the next module until none is left.
    let queue = std::sync::Mutex::new(modules.iter());
    let threads = (0..rayon::current_num_threads()).into_par_iter().map(|_| {
        let (git, mut arena, mut bytes) = (shared.to_thread_local(), Allocator::default(), 0);
        while let Some((id, path)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let blob = git.find_blob(ObjectId::from_hex(id.as_bytes())?)?;
            bytes += blob.data.len();
            analyze(&arena, &blob.data, SourceType::from_path(path)?);
            arena.reset();
        }
        Ok(bytes)
    });
    let bytes = threads.sum::<Result<usize>>()?;
    let (seconds, threads) = (start.elapsed().as_secs_f64(), rayon::current_num_threads());
    println!("{seconds} {} modules, {:.1} MB, {threads} threads", modules.len(), bytes as f64 / 1e6);
    Ok(())
}

fn analyze(arena: &Allocator, bytes: &[u8], source_type: SourceType) {
    // Checking first is much faster than the lossy conversion alone.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into);
    let source_type = if source_type.is_javascript() { source_type.with_jsx(true) } else { source_type };
    let program = Parser::new(arena, &text, source_type).parse().program;
    std::hint::black_box(SemanticBuilder::new().build(&program));
}
