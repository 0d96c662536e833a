//! Whether a changed file may be what a computed path loads or starts, or be used by that.

use anyhow::Result;

use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::{Difference, Versions, readers_of};
use crate::scope::caveats::every_module;
use crate::snapshot::Change;

/// Settings, prose and pictures that nothing runs. They count if a module of the repository uses them.
const ONLY_DATA: &str = "yml yaml toml properties ini txt png jpg jpeg gif ico svg template";

pub(super) fn may_be_loaded(versions: &Versions<'_>, side: Side, change: &Change) -> Result<bool> {
    let extension = path::extension(&change.path);
    let Some(file) = change.file(side).filter(|_| ONLY_DATA.split(' ').any(|known| known == extension)) else {
        return Ok(true);
    };
    let (files, all) = every_module(versions.modules[side])?;
    let difference = Difference::File(change.path.clone());
    Ok(files.contains(file.index()) || readers_of(versions, side, &all).iter().any(|(.., it)| *it == difference))
}
