//! Keeps in the cache what was worked out from settings, by the files that were consulted for it.
//!
//! Which files those are shows only in the work. So the cache also lists each set of them that a subject has had, and a
//! value is found under what the files of one such set hold now.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::files::{Files, Mark};
use crate::cache::{Key, Record};
use crate::snapshot::FileId;

#[derive(PartialEq, Hash, Serialize, Deserialize)]
pub(crate) struct Consulted {
    /// The files whose text was read, sorted.
    pub(super) read: Vec<FileId>,
    /// The files of which only a [`Mark`] was asked, each with the name of that, sorted.
    pub(super) asked: Vec<(FileId, String)>,
}

impl Consulted {
    /// For a subject that covers the answers to the marks itself.
    pub(crate) fn without_marks(self) -> Self {
        Self { asked: Vec::new(), ..self }
    }
}

impl Files {
    /// The sets that were kept for `subject`, oldest first.
    fn sets(&self, subject: Key) -> impl Iterator<Item = Consulted> {
        (0_usize..).map_while(move |number| self.cache.find_value(Key::of((subject, number))))
    }

    fn key_of_value(&self, subject: Key, consulted: &Consulted, answers: &[bool]) -> Key {
        let blobs: Vec<_> = consulted.read.iter().map(|&file| self.snapshot.blob(file)).collect();
        Key::of((subject, consulted, blobs, answers))
    }

    /// What was kept for `subject` by a run that found the same in all that it consulted. That then counts as consulted
    /// by this run. `marks` are those that it may have asked.
    pub(crate) fn recall(&self, subject: Key, marks: &[Mark]) -> Option<Record> {
        self.sets(subject).find_map(|consulted| {
            let ask = |(file, name): &(FileId, String)| {
                let mark = *marks.iter().find(|mark| mark.0 == name)?;
                Some((mark, self.is_marked(&self.snapshot, *file, mark).ok()?))
            };
            let answered: Vec<_> = consulted.asked.par_iter().with_min_len(256).map(ask).collect::<Option<_>>()?;
            let answers: Vec<_> = answered.iter().map(|&(_, answer)| answer).collect();
            let record = self.cache.get(self.key_of_value(subject, &consulted, &answers))?;
            self.note_read(&consulted.read);
            consulted.asked.iter().zip(answered).for_each(|((file, _), (mark, it))| self.note_mark(*file, mark, it));
            Some(record)
        })
    }

    /// Keeps nothing if a file could not be read.
    pub(crate) fn keep(&self, subject: Key, consulted: &Consulted, value: &impl Serialize) {
        if self.check().is_err() {
            return;
        }
        let sets: Vec<_> = self.sets(subject).collect();
        if !sets.contains(consulted) {
            self.cache.put(Key::of((subject, sets.len())), consulted);
        }
        let answers: Vec<_> = consulted.asked.iter().map(|(file, name)| self.was_marked(*file, name)).collect();
        self.cache.put(self.key_of_value(subject, consulted, &answers), value);
    }
}
