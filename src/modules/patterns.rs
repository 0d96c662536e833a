//! Loads that name many files at once: globs, `require.context` and partly static paths.

use smallvec::SmallVec;

use super::paths::listed_loads;
use crate::basics::globs::Globs;
use crate::basics::js_regex::JsRegex;
use crate::basics::path;
use crate::facts::{Facts, Format, Pattern, PatternFlags};
use crate::project::Project;
use crate::resolve::Target;
use crate::snapshot::FileId;

type Targets = SmallVec<[Target; 1]>;

/// The repository paths that the start of a specifier may stand for, with any trailing slash kept.
fn starts(project: &Project, from: FileId, folder: &str, text: &str) -> Vec<String> {
    let slash = |joined: String| if text.ends_with('/') && !joined.is_empty() { joined + "/" } else { joined };
    if text.starts_with('.') {
        return path::join(folder, text).map(slash).into_iter().collect();
    }
    if let Some(rooted) = text.strip_prefix('/') {
        let workspace = &project.workspaces().all()[project.workspaces().of(folder).index()].folder;
        return ["", workspace].into_iter().filter_map(|root| path::join(root, rooted)).map(slash).collect();
    }
    // `@/` alone matches no alias, but `@/_` does.
    let expanded = project.expand_alias(from, &format!("{text}_"));
    expanded.iter().filter_map(|it| it.strip_suffix('_')).map(str::to_owned).collect()
}

pub(super) fn glob(project: &Project, from: FileId, facts: &Facts<'_>, patterns: &[Pattern]) -> Targets {
    let snapshot = project.snapshot();
    let Some(first) = patterns.first() else { return Targets::new() };
    let own_folder = path::parent(snapshot.path(from));
    let folder = starts(project, from, own_folder, facts.text(first.base)).into_iter().next().unwrap_or_default();
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for text in patterns.iter().map(|pattern| facts.text(pattern.text)) {
        let (pattern, list) = text.strip_prefix('!').map_or((text, &mut included), |rest| (rest, &mut excluded));
        // Folders may hold glob characters, so only what follows the fixed start is a pattern.
        let fixed = pattern.find(['*', '?', '{', '[', '(']).unwrap_or(pattern.len());
        let (start, rest) = pattern.split_at(pattern[..fixed].rfind('/').map_or(0, |slash| slash + 1));
        let prefixes = if start.is_empty() {
            vec![String::new()]
        } else {
            starts(project, from, folder.trim_end_matches('/'), start)
        };
        list.extend(prefixes.into_iter().map(|prefix| (prefix, Globs::runner(&[rest.to_owned()]).ok())));
    }
    let mut files = Vec::new();
    for (prefix, globs) in &included {
        // A pattern that cannot be read matches all that it might.
        let matches = |file: &FileId| globs.as_ref().is_none_or(|it| it.matches(&snapshot.path(*file)[prefix.len()..]));
        files.extend(snapshot.starting_with(prefix).filter(matches));
    }
    let is_excluded = |file: FileId| {
        let rest = |prefix: &String| snapshot.path(file).strip_prefix(prefix.as_str());
        excluded
            .iter()
            .any(|(prefix, globs)| rest(prefix).zip(globs.as_ref()).is_some_and(|(rest, it)| it.matches(rest)))
    };
    files.retain(|&file| file != from && !is_excluded(file));
    files.sort_unstable();
    files.dedup();
    // A query may still leave a module a module, as `?worker` does.
    let mut targets: Targets = files.iter().copied().map(Target::File).collect();
    if first.flags.contains(PatternFlags::BYTES) {
        targets.extend(files.into_iter().map(Target::Raw));
    }
    targets
}

pub(super) fn context(project: &Project, from: FileId, facts: &Facts<'_>, folder: &str, pattern: &Pattern) -> Targets {
    let snapshot = project.snapshot();
    let is_deep = !pattern.flags.contains(PatternFlags::FLAT);
    let pattern = JsRegex::new(facts.text(pattern.text), facts.text(pattern.regex_flags));
    let mut targets = Targets::new();
    for prefix in
        starts(project, from, path::parent(snapshot.path(from)), &format!("{}/", folder.trim_end_matches('/')))
    {
        let matches = |file: &FileId| {
            let rest = &snapshot.path(*file)[prefix.len()..];
            (is_deep || !rest.contains('/')) && pattern.as_ref().is_none_or(|it| it.is_match(&format!("./{rest}")))
        };
        targets.extend(snapshot.starting_with(&prefix).filter(matches).map(Target::File));
    }
    targets
}

pub(super) fn partial(project: &Project, from: FileId, start: &str, end: &str) -> Targets {
    let snapshot = project.snapshot();
    if let Some(files) = listed_loads(project, from) {
        return files.into_iter().map(Target::File).collect();
    }
    let prefixes = starts(project, from, path::parent(snapshot.path(from)), start);
    if prefixes.is_empty() && !start.starts_with(['.', '/']) {
        return in_package(project, from, start);
    }
    let end = end.split('?').next().unwrap_or_default().trim_end_matches('/');
    let matches = |file: &FileId| has_end(snapshot.path(*file), end);
    prefixes.iter().flat_map(|prefix| snapshot.starting_with(prefix)).filter(matches).map(Target::File).collect()
}

/// Whether a specifier that ends so can load the file, with or without an extension.
pub(super) fn has_end(file: &str, end: &str) -> bool {
    fn stem(text: &str) -> &str {
        text.rsplit_once('.').map_or(text, |(stem, _)| stem)
    }
    let by_extension = stem(file).ends_with(end)
        || stem(file).strip_suffix("/index").is_some_and(|folder| folder.ends_with(end))
        || stem(file).ends_with(stem(end)) && matches!(Format::of_file_name(end), Format::Script(_));
    !end.is_empty() && file.ends_with(end)
        || by_extension
            && matches!(
                Format::of_file_name(path::file_name(file)),
                Format::Script(_) | Format::Json | Format::Component
            )
}

/// Some file of the package that `start` begins with: an npm package, or a whole workspace.
pub(super) fn in_package(project: &Project, from: FileId, start: &str) -> Targets {
    let segments = if start.starts_with('@') { 2 } else { 1 };
    let name = start.split('/').take(segments).collect::<Vec<_>>().join("/");
    let is_whole_name = start.len() > name.len();
    let workspaces = project.workspaces().all().iter().filter(|workspace| {
        workspace.name.as_ref().is_some_and(|own| if is_whole_name { *own == name } else { own.starts_with(&name) })
    });
    let mut targets: Targets = workspaces.map(|workspace| Target::Folder(workspace.folder.as_str().into())).collect();
    if is_whole_name {
        targets.extend(project.resolve(from, &name).into_iter().filter(|target| *target != Target::Missing));
    } else {
        let declared = project.declared_packages(path::parent(project.snapshot().path(from)));
        targets.extend(declared.into_iter().filter(|it| it.starts_with(start)).map(|it| Target::Package(it.into())));
    }
    targets.sort_unstable();
    targets
}
