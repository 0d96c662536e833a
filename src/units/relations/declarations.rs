//! The declarations that fragments touch, each known as one across the two sides of its file.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::basics::sides::{Side, Sides};
use crate::units::outline::{Element, Kind, Outline};
use crate::units::{ChangedFile, Fragment};

/// An element of one side of a changed file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site {
    pub file: usize,
    pub side: Side,
    pub element: usize,
}

impl Site {
    pub(super) fn at(self, element: usize) -> Self {
        Self { element, ..self }
    }
}

#[derive(Default)]
pub(super) struct Changed {
    /// Both in order, and never empty.
    pub fragments: Vec<usize>,
    pub sites: Vec<Site>,
}

pub(super) struct Declarations<'a> {
    pub files: &'a [ChangedFile],
    pub fragments: &'a [Fragment],
    /// By file, side and element: a number that is the same for the same declaration of that file.
    identities: Vec<Sides<Vec<usize>>>,
    /// By file and identity. Imports are not among them.
    changed: BTreeMap<(usize, usize), Changed>,
}

impl<'a> Declarations<'a> {
    pub(super) fn of(files: &'a [ChangedFile], fragments: &'a [Fragment], kept: &[usize]) -> Self {
        let by_file = fragments.chunk_by(|a, b| a.file == b.file);
        let identities = files.iter().zip(by_file).map(|(file, fragments)| identify(file, fragments)).collect();
        let mut this = Self { files, fragments, identities, changed: BTreeMap::new() };
        for &index in kept {
            let file = fragments[index].file;
            for site in fragments[index].each_element().map(|(side, element)| Site { file, side, element }) {
                if this.element(site).kind == Kind::Import {
                    continue;
                }
                let changed = this.changed.entry(this.key(site)).or_default();
                changed.fragments.extend((changed.fragments.last() != Some(&index)).then_some(index));
                if !changed.sites.contains(&site) {
                    changed.sites.push(site);
                }
            }
        }
        this
    }

    fn key(&self, site: Site) -> (usize, usize) {
        (site.file, self.identities[site.file][site.side][site.element])
    }

    pub(super) fn changed(&self) -> impl Iterator<Item = &Changed> {
        self.changed.values()
    }

    pub(super) fn changed_in(&self, file: usize) -> impl Iterator<Item = &Changed> {
        self.changed.range((file, 0)..(file + 1, 0)).map(|(_, changed)| changed)
    }

    /// The first fragment that touches the element's declaration, on either side.
    pub(super) fn fragment_of(&self, site: Site) -> Option<usize> {
        self.changed.get(&self.key(site)).map(|changed| changed.fragments[0])
    }

    /// The fragment of `changed` that holds a line, if one does.
    pub(super) fn fragment_at(&self, changed: &Changed, side: Side, line: u32) -> Option<usize> {
        let next = changed.fragments.partition_point(|&index| self.fragments[index].lines[side].end <= line);
        changed.fragments.get(next).copied().filter(|&index| self.fragments[index].lines[side].contains(&line))
    }

    pub(super) fn outline(&self, site: Site) -> &'a Outline {
        &self.files[site.file].outlines[site.side]
    }

    pub(super) fn element(&self, site: Site) -> &'a Element {
        &self.outline(site).elements[site.element]
    }

    pub(super) fn label(&self, site: Site) -> String {
        self.outline(site).label(site.element)
    }

    /// The code that runs as part of an element: its own, and for a test the setup in the suites around it.
    pub(super) fn code_of(&self, site: Site) -> impl Iterator<Item = &'a Element> + use<'a> {
        let outline = self.outline(site);
        let is_test = matches!(self.element(site).kind, Kind::Test | Kind::Suite);
        let around = outline.lineage(site.element).skip(1).map(|index| &outline.elements[index]);
        [self.element(site)].into_iter().chain(around.filter(move |outer| is_test && outer.kind == Kind::Suite))
    }
}

/// Declarations are the same by their names. What has none is the same only if its first line was kept.
fn identify(file: &ChangedFile, fragments: &[Fragment]) -> Sides<Vec<usize>> {
    let mut numbers = FxHashMap::default();
    let mut number = |side: Side| {
        let mut identities: Vec<usize> = Vec::new();
        for element in &file.outlines[side].elements {
            let place = match side {
                _ if element.kind.is_named() => None,
                Side::Head => Some(Ok(element.header)),
                Side::Base => Some(line_in_head(fragments, element.header).ok_or(element.header)),
            };
            let (key, next) = ((element.parent.map(|it| identities[it]), element.name.as_str(), place), numbers.len());
            identities.push(*numbers.entry(key).or_insert(next));
        }
        identities
    };
    Sides { head: number(Side::Head), base: number(Side::Base) }
}

/// Where a line of the base is now, unless it was removed.
fn line_in_head(fragments: &[Fragment], line: u32) -> Option<u32> {
    let next = fragments.partition_point(|fragment| fragment.lines.base.end <= line);
    if fragments.get(next).is_some_and(|fragment| fragment.lines.base.contains(&line)) {
        return None;
    }
    Some(fragments[..next].last().map_or(line, |before| line - before.lines.base.end + before.lines.head.end))
}
