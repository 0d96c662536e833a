//! Gives working files the ids that git would, and serves their bytes.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::{CrlfRoundTripCheck, Options};
use gix::index::fs::Metadata;
use gix::objs::{Find, Kind};
use gix::worktree::stack::state::attributes::Source;
use rustc_hash::FxHashMap;

use super::files::{BlobId, Blobs};
use super::objects::{MAX_OBJECT_BYTES, Objects, too_large};
use crate::basics::error::problem;

/// A larger file is hashed as it is, in a stream. At worst it counts as changed.
const MAX_CONVERTED_BYTES: u64 = 32 << 20;

/// The bytes of a working file that git does not hold.
#[derive(Clone)]
pub(super) enum Content {
    /// A link's target, text whose line ends or encoding git would convert, or a file that may be edited again.
    Held(Arc<[u8]>),
    OnDisk {
        file: PathBuf,
        size: u64,
    },
}

pub(super) struct Hasher<'a> {
    git: &'a gix::Repository,
    index: &'a gix::index::State,
    /// Keep the bytes, for a snapshot that outlives them on disk.
    holds: bool,
    /// Made on first use: most batches of files have nothing to hash.
    conversion: Option<(Pipeline, gix::worktree::Stack)>,
}

impl<'a> Hasher<'a> {
    pub(super) fn new(git: &'a gix::Repository, index: &'a gix::index::State, holds: bool) -> Self {
        Self { git, index, holds, conversion: None }
    }

    pub(super) fn hash(&mut self, file: &Path, relative: &Path, metadata: &Metadata) -> Result<(BlobId, Content)> {
        let hash = self.git.object_hash();
        let on_disk = |size| Content::OnDisk { file: file.to_owned(), size };
        if metadata.is_symlink() {
            let target = gix::path::to_unix_separators_on_windows(gix::path::into_bstr(fs::read_link(file)?)?).to_vec();
            return Ok((blob_id(hash, &target)?, Content::Held(target.into())));
        }
        if metadata.len() > MAX_CONVERTED_BYTES {
            let (size, progress, stop) = (metadata.len(), &mut gix::progress::Discard, &AtomicBool::new(false));
            let id = gix::objs::compute_stream_hash(hash, Kind::Blob, &mut File::open(file)?, size, progress, stop)?;
            return Ok((BlobId::of(&id), on_disk(size)));
        }
        let raw = fs::read(file)?;
        let bytes = self.convert(&raw, relative)?;
        let is_held = self.holds || bytes != raw;
        Ok((blob_id(hash, &bytes)?, if is_held { Content::Held(bytes.into()) } else { on_disk(raw.len() as u64) }))
    }

    /// Applies git's built-in conversions. Filter drivers are programs, so they are left out.
    fn convert(&mut self, raw: &[u8], relative: &Path) -> Result<Vec<u8>> {
        let (git, index) = (self.git, self.index);
        let (pipeline, attributes) = match &mut self.conversion {
            Some(conversion) => conversion,
            unmade => {
                let configured = gix::filter::Pipeline::options(git)?;
                let options =
                    Options { drivers: Vec::new(), crlf_roundtrip_check: CrlfRoundTripCheck::Skip, ..configured };
                let attributes = git.attributes_only(index, Source::WorktreeThenIdMapping)?.detach();
                unmade.insert((Pipeline::new(Default::default(), git.object_hash(), options), attributes))
            }
        };
        let attributes = attributes.at_path(relative, None, &git.objects)?;
        let path = gix::path::to_unix_separators_on_windows(gix::path::into_bstr(relative)?);
        let mut converted = pipeline.convert_to_git(
            raw,
            relative,
            &mut |_, matches| {
                attributes.matching_attributes(matches);
            },
            &mut |buffer| match index.entry_by_path(&path) {
                Some(entry) => Ok(git.objects.try_find(&entry.id, buffer)?.map(drop)),
                None => Ok(None),
            },
        )?;
        let mut bytes = Vec::with_capacity(raw.len());
        converted.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The working tree's bytes: git's own for files that match the index.
#[derive(Clone)]
pub(super) struct WorkingBlobs {
    pub objects: Arc<Objects>,
    pub contents: FxHashMap<Arc<str>, Content>,
}

impl Blobs for WorkingBlobs {
    fn read(&self, path: &str, blob: BlobId) -> Result<Vec<u8>> {
        match self.contents.get(path) {
            None => self.objects.read(path, blob),
            Some(Content::Held(bytes)) => Ok(bytes.to_vec()),
            Some(Content::OnDisk { size, .. }) if *size > MAX_OBJECT_BYTES => Err(too_large(path)),
            Some(Content::OnDisk { file, .. }) => {
                let bytes = fs::read(file).map_err(|error| unreadable(file, &error.into()))?;
                // What is learned from these bytes is cached under the id.
                if blob_id(self.objects.hash, &bytes)? != blob {
                    return Err(problem(format!("{path:?} changed while ripple was reading it"), "run ripple again"));
                }
                Ok(bytes)
            }
        }
    }

    fn size(&self, path: &str, blob: BlobId) -> Result<u64> {
        match self.contents.get(path) {
            None => self.objects.size(path, blob),
            Some(Content::Held(bytes)) => Ok(bytes.len() as u64),
            Some(Content::OnDisk { size, .. }) => Ok(*size),
        }
    }
}

fn blob_id(hash: gix::hash::Kind, bytes: &[u8]) -> Result<BlobId> {
    Ok(BlobId::of(&gix::objs::compute_hash(hash, Kind::Blob, bytes)?))
}

pub(super) fn unreadable(file: &Path, error: &anyhow::Error) -> anyhow::Error {
    problem(
        format!("cannot read {file:?}: {error:#}"),
        "make the file readable or ignore it, or compare commits with `--head HEAD`",
    )
}
