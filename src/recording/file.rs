//! A recording as bytes: its version, its name, a checksum, and the data in postcard's wire format.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Recording;
use crate::basics::draft;

const VERSION: u8 = 1;
const NAME: &[u8] = b"ripple recording\n";
/// Far more than the tests of any repository take.
const MAX_BYTES: u64 = 64 << 20;

/// Why a recording drops nothing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fault {
    Unreadable(String),
    Oversized {
        most_mebibytes: u64,
    },
    /// It is some other kind of file.
    Foreign,
    /// A later release wrote it, in this version of the format.
    Newer(u8),
    Damaged,
    /// The clone lacks this commit, or the recording is another repository's.
    MissingCommit(String),
}

impl Recording {
    pub(crate) fn read(path: &Path) -> Result<Self, Fault> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        match read.map_err(|error| Fault::Unreadable(error.to_string()))? as u64 > MAX_BYTES {
            true => Err(Fault::Oversized { most_mebibytes: MAX_BYTES >> 20 }),
            false => Self::decode(&bytes),
        }
    }

    /// The file appears whole, or not at all.
    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        let partial = draft::beside(path, &self.encode()?)?;
        partial.as_file().sync_all()?;
        Ok(partial.persist(path).map(drop)?)
    }

    fn encode(&self) -> io::Result<Vec<u8>> {
        let data = postcard::to_allocvec(self).map_err(io::Error::other)?;
        Ok([&[VERSION], NAME, blake3::hash(&data).as_bytes(), &data].concat())
    }

    fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let (&version, rest) = bytes.split_first().ok_or(Fault::Foreign)?;
        let rest = rest.strip_prefix(NAME).ok_or(Fault::Foreign)?;
        if version > VERSION {
            return Err(Fault::Newer(version));
        }
        let (checksum, data) = rest.split_first_chunk::<32>().ok_or(Fault::Damaged)?;
        if version != VERSION || blake3::hash(data) != *checksum {
            return Err(Fault::Damaged);
        }
        postcard::from_bytes(data).ok().filter(Self::is_consistent).ok_or(Fault::Damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::Position;
    use crate::recording::{Flaw, RecordedFile, RecordedTest};

    /// As users have it. Every later release must open it.
    const FORMAT_1: &[u8] = include_bytes!("format-1.recording");

    fn sample() -> Recording {
        let functions = vec![Position { line: 1, column: 19 }, Position { line: 300, column: 2 }];
        let data = RecordedFile { path: "data".into(), ..RecordedFile::default() };
        let module = RecordedFile { path: "src/cart.ts".into(), functions, executions: vec![vec![0b01], vec![0b11]] };
        let test = |path: &str, way, flaws| RecordedTest {
            path: path.into(),
            suites: vec!["test".into()],
            milliseconds: 1500,
            flaws,
            loaded: vec![(1, way)],
            read: vec![1],
            listed: vec![0],
            sought: vec![0, 1],
        };
        use Flaw::*;
        let flaws = vec![Failed, CutShort, Filtered, Shared, Unfollowed, Unmapped, Altered];
        let tests = vec![test("src/a.test.ts", 0, Vec::new()), test("src/b.test.ts", 1, flaws)];
        Recording { commit: "ab".repeat(20), files: vec![data, module], tests }
    }

    #[test]
    fn the_first_format_opens_whole_and_is_what_is_written() {
        assert_eq!(Recording::decode(FORMAT_1), Ok(sample()));
        assert_eq!(sample().encode().unwrap(), FORMAT_1);
    }

    fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
        let at = random.usize(..bytes.len());
        match random.u8(..4) {
            0 => bytes[at] ^= random.u8(1..),
            1 => bytes.truncate(at),
            2 => bytes.insert(at, random.u8(..)),
            _ => _ = bytes.remove(at),
        }
    }

    #[test]
    fn any_damage_is_a_fault() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut bytes = FORMAT_1.to_vec();
            damage(&mut bytes, &mut random);
            assert!(Recording::decode(&bytes).is_err(), "{bytes:?}");
        }
    }

    #[test]
    fn data_that_is_wrong_under_a_right_checksum_is_a_fault_or_safe_to_use() {
        let (mut random, mut faults) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..20_000 {
            let mut data = postcard::to_allocvec(&sample()).unwrap();
            damage(&mut data, &mut random);
            let Ok(read) = Recording::decode(&[&[VERSION], NAME, blake3::hash(&data).as_bytes(), &data].concat())
            else {
                faults += 1;
                continue;
            };
            for test in &read.tests {
                for &(file, _) in &test.loaded {
                    let ran = read.execution(test, file).unwrap().ran_within(0, u32::MAX);
                    assert_eq!(ran.is_some(), !read.files[file as usize].functions.is_empty());
                }
                assert!(test.read.iter().all(|&file| read.file(read.path(file)) == Some(file)));
            }
        }
        assert!((1..20_000).contains(&faults));
    }
}
