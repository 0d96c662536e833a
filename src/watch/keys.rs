//! Reads single keys from stdin, which may be a terminal or a pipe.

use std::io::Read;

/// As in Vitest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    All,
    Failed,
    Help,
    Quit,
}

impl Key {
    fn of(byte: u8) -> Option<Self> {
        match byte {
            b'a' | b'\n' | b'\r' => Some(Self::All),
            b'f' => Some(Self::Failed),
            b'h' => Some(Self::Help),
            b'q' => Some(Self::Quit),
            _ => None,
        }
    }
}

/// Gives each key to `press`, on a thread of its own. The end of stdin is no reason to stop watching.
pub(super) fn listen(press: impl Fn(Key) + Send + 'static) {
    std::thread::spawn(move || {
        let mut is_after_key = false;
        for byte in std::io::stdin().lock().bytes().map_while(Result::ok) {
            // Where input comes in lines, the end of one belongs to the key on it.
            let ends_line = matches!(byte, b'\n' | b'\r') && is_after_key;
            is_after_key = byte != b'\n' && !terminal::gives_keys();
            Key::of(byte).filter(|_| !ends_line).into_iter().for_each(&press);
        }
    });
}

pub(super) use terminal::Unbuffered;

#[cfg(unix)]
mod terminal {
    use std::io::{IsTerminal, stdin};

    use rustix::process::getpgrp;
    use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcgetpgrp, tcsetattr};

    /// While this lives, the terminal gives keys as they are pressed and does not show them. Ctrl-C stays a signal.
    pub(in crate::watch) struct Unbuffered(Option<Termios>);

    impl Unbuffered {
        /// `None` in the background, where to touch the terminal would suspend the process.
        pub(in crate::watch) fn start() -> Option<Self> {
            if tcgetpgrp(stdin()).is_ok_and(|foreground| foreground != getpgrp()) {
                return None;
            }
            let before = tcgetattr(stdin()).ok();
            if let Some(mut modes) = before.clone() {
                modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
                modes.special_codes[SpecialCodeIndex::VMIN] = 1;
                _ = tcsetattr(stdin(), OptionalActions::Now, &modes);
            }
            Some(Self(before))
        }
    }

    impl Drop for Unbuffered {
        fn drop(&mut self) {
            self.0.iter().for_each(|before| _ = tcsetattr(stdin(), OptionalActions::Now, before));
        }
    }

    pub(super) fn gives_keys() -> bool {
        stdin().is_terminal()
    }
}

#[cfg(not(unix))]
mod terminal {
    pub(in crate::watch) struct Unbuffered;

    impl Unbuffered {
        pub(in crate::watch) fn start() -> Option<Self> {
            Some(Self)
        }
    }

    pub(super) fn gives_keys() -> bool {
        false
    }
}
