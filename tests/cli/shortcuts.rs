//! What only the command-line tests ask of a repository and of an output.

use std::fs;

use crate::support::{Output, Repo};

impl Repo {
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Replaces the first `old` in a file, which must have it.
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, text.replacen(old, new, 1));
    }
}

impl Output {
    /// The answer of a command that must have succeeded.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        assert_eq!(self.status, Some(0), "{self}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// No answer, an error that mentions `cause`, and a remedy.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str) {
        assert_eq!((self.status, &*self.stdout), (Some(2), ""), "{self}");
        assert!(self.stderr.contains(cause) && self.stderr.contains("\nhint: "), "{self}");
    }
}
