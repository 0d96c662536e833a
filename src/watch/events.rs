//! Joins what the file system, the keyboard and signals report into one stream, with a burst of writes as one save.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::folders::Folders;
use super::keys::{self, Key, Unbuffered};
use crate::basics::path;
use crate::snapshot::{LiveTree, Repository, Snapshot};

/// A save has ended when nothing has been written for this long.
const DEBOUNCE: Duration = Duration::from_millis(25);
/// For a program that never stops writing, and for git while it switches branches.
const LONGEST_BURST: Duration = Duration::from_secs(1);
const LONGEST_GIT_COMMAND: Duration = Duration::from_secs(10);

pub(crate) enum Event {
    /// Files may differ now. If the tree could not be read, [`Events::snapshot`] says why.
    Saved {
        /// It came while ripple was busy, so a test may have written it.
        was_waiting: bool,
    },
    Key(Key),
    Signal(i32),
}

enum Message {
    Files(notify::Result<notify::Event>),
    Other(Event),
}

/// What has happened on disk since the tree was last brought up to date.
#[derive(Default)]
struct Burst {
    paths: FxHashSet<String>,
    /// Folders in which anything may differ: they have come, gone or moved, they ignore other files, or events were lost.
    folders: Vec<PathBuf>,
    /// The index or the configuration was written.
    is_outside: bool,
}

pub(crate) struct Events<'r> {
    root: &'r Path,
    tree: LiveTree<'r>,
    folders: Folders,
    /// The index, and the file of `--config`.
    outside: Vec<PathBuf>,
    burst: Burst,
    messages: Receiver<Message>,
    postponed: VecDeque<Event>,
    _terminal: Option<Unbuffered>,
}

impl<'r> Events<'r> {
    pub(crate) fn start(
        repository: &'r Repository,
        root: &'r Path,
        near: &Snapshot,
        config: Option<&Path>,
    ) -> Result<Self> {
        let (sender, messages) = mpsc::channel();
        let tree = LiveTree::scan(repository, root, near)?;
        let files = sender.clone();
        let mut folders = Folders::new(root, move |event| _ = files.send(Message::Files(event)))?;
        let outside: Vec<_> = [tree.index_file()].into_iter().chain(config).flat_map(dunce::canonicalize).collect();
        outside.iter().try_for_each(|file| folders.add_folder_of(file))?;
        signals::forward(sender.clone())?;
        let terminal = Unbuffered::start();
        if terminal.is_some() {
            keys::listen(move |key| press(&sender, key));
        }
        // The first snapshot is taken once the folders are watched.
        let (burst, postponed) = (Burst { folders: vec![root.to_owned()], ..Burst::default() }, VecDeque::new());
        Ok(Self { root, tree, folders, outside, burst, messages, postponed, _terminal: terminal })
    }

    /// The files that were written since the last snapshot, whether or not they differ.
    pub(crate) fn written(&self) -> FxHashSet<String> {
        self.burst.paths.clone()
    }

    /// The working tree, with every save so far. After an error, the next call tries again.
    pub(crate) fn snapshot(&mut self) -> Result<Arc<Snapshot>> {
        let Burst { paths, folders, is_outside } = &self.burst;
        if *is_outside || !folders.is_empty() {
            self.folders.renew(&self.tree, folders)?;
            self.tree.rescan()?;
            // A file that git has begun to track may lie in an ignored folder.
            if *is_outside {
                self.folders.renew(&self.tree, &[])?;
            }
        } else if !paths.is_empty() {
            self.tree.update(paths)?;
        }
        self.burst = Burst::default();
        Ok(self.tree.snapshot().clone())
    }

    /// Sleeps until something happens. A wish to end comes before all else.
    pub(crate) fn next(&mut self) -> Event {
        let mut was_waiting = false;
        while let Ok(message) = self.messages.try_recv() {
            was_waiting |= self.take(message);
        }
        let mut is_saved = was_waiting;
        while !is_saved && self.postponed.is_empty() {
            is_saved = self.messages.recv().is_ok_and(|message| self.take(message));
        }
        if is_saved {
            self.await_quiet();
            self.postponed.push_back(Event::Saved { was_waiting });
        }
        self.postponed.remove(self.ending().unwrap_or(0)).unwrap_or(Event::Key(Key::Quit))
    }

    fn ending(&self) -> Option<usize> {
        self.postponed.iter().position(|it| matches!(it, Event::Key(Key::Quit) | Event::Signal(_)))
    }

    fn await_quiet(&mut self) {
        let (began, git_lock) = (Instant::now(), self.tree.index_file().with_extension("lock"));
        let mut last = began;
        // An older lock was left behind.
        let age = || git_lock.metadata().ok()?.modified().ok()?.elapsed().ok();
        while self.ending().is_none() {
            let is_git_busy = || age().is_some_and(|age| age < LONGEST_GIT_COMMAND);
            let left = DEBOUNCE.saturating_sub(last.elapsed());
            if (left.is_zero() || began.elapsed() > LONGEST_BURST) && !is_git_busy() {
                return;
            }
            let message = self.messages.recv_timeout(if left.is_zero() { DEBOUNCE } else { left });
            if message.is_ok_and(|message| self.take(message)) {
                last = Instant::now();
            }
        }
    }

    /// Whether the message may be of a save.
    fn take(&mut self, message: Message) -> bool {
        match message {
            Message::Files(Ok(event)) if !event.need_rescan() => {
                event.paths.into_iter().filter(|file| self.note(file)).count() > 0
            }
            Message::Files(_) => {
                self.burst.folders.push(self.root.to_owned());
                true
            }
            Message::Other(event) => {
                self.postponed.push_back(event);
                false
            }
        }
    }

    fn note(&mut self, file: &Path) -> bool {
        let inside = file.strip_prefix(self.root).ok().filter(|_| file.parent().is_some_and(|it| self.folders.has(it)));
        let Some(at) = inside.map(path::of_relative).filter(|at| !is_scratch(path::file_name(at))) else {
            let is_outside = self.outside.iter().any(|it| it == file);
            self.burst.is_outside |= is_outside;
            return is_outside;
        };
        if self.folders.has(file) || file.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            self.burst.folders.push(file.to_owned());
        }
        self.burst.folders.extend(file.parent().filter(|_| file.ends_with(".gitignore")).map(Path::to_owned));
        self.burst.paths.insert(at);
        true
    }
}

/// What editors and git keep beside the files that are being edited.
fn is_scratch(name: &str) -> bool {
    let endings = [".swp", ".swo", ".swx", "~", "___jb_tmp___", "___jb_old___", ".kate-swp"];
    name == ".git" || name.starts_with(".#") || endings.iter().any(|ending| name.ends_with(ending))
}

fn press(sender: &Sender<Message>, key: Key) {
    _ = sender.send(Message::Other(Event::Key(key)));
    if key == Key::Quit {
        signals::interrupt();
    }
}

#[cfg(unix)]
mod signals {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;

    use super::{Event, Message, Sender};

    pub(super) fn forward(sender: Sender<Message>) -> std::io::Result<()> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        std::thread::spawn(move || signals.forever().for_each(|it| _ = sender.send(Message::Other(Event::Signal(it)))));
        Ok(())
    }

    /// Stops the tests that are running, as Ctrl-C does.
    pub(super) fn interrupt() {
        _ = signal_hook::low_level::raise(SIGINT);
    }
}

#[cfg(not(unix))]
mod signals {
    pub(super) fn forward(_: super::Sender<super::Message>) -> std::io::Result<()> {
        Ok(())
    }

    pub(super) fn interrupt() {}
}
