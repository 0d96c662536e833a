//! Reads the ways in which settings name a package: `a`, `@s/a@1.0.0`, `parent>a`, `**/a`, `@s/*`.

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Selector {
    pub name: String,
    pub version: Option<String>,
}

impl Selector {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), version: None }
    }

    /// The last package of a chain is the one meant.
    pub(super) fn parse(text: &str) -> Self {
        // A `>` that opens a range is no separator: `a@>=1`, `a@1 || >2`.
        let mut separators = text.rmatch_indices('>').filter(|(at, _)| !text[..*at].ends_with([' ', '|', '@', ':']));
        let mut last = separators.next().map_or(text, |(at, _)| &text[at + 1..]);
        while let Some((parent, rest)) = split_first_package(last) {
            // Past a protocol other than `npm:`, slashes belong to an address.
            if parent.replace("@npm:", "@").contains(':') {
                break;
            }
            last = rest;
        }
        // LavaMoat writes `name#version`.
        let (name, version) = last.split_once('#').filter(|_| !last.contains(':')).unwrap_or_else(|| split_name(last));
        let version = version.trim_start_matches("npm:");
        Self { name: name.to_owned(), version: (!version.is_empty()).then(|| version.to_owned()) }
    }

    pub(super) fn matches_name(&self, name: &str) -> bool {
        match (self.name.split_once('*'), self.name.rsplit_once('*')) {
            (Some((start, _)), Some((_, end))) => name.starts_with(start) && name.ends_with(end),
            _ => name == self.name,
        }
    }
}

/// Splits `name@rest`, where the name may have a scope.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    let at = text.match_indices('@').find(|(at, _)| *at > 0);
    at.map_or((text, ""), |(at, _)| (&text[..at], &text[at + 1..]))
}

/// Splits `name/rest`, where the name may have a scope.
pub(super) fn split_first_package(text: &str) -> Option<(&str, &str)> {
    let (at, _) = text.match_indices('/').nth(usize::from(text.starts_with('@')))?;
    Some((&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_package_of_a_chain_is_meant() {
        for (text, name, version) in [
            ("a", "a", None),
            ("@s/a@1.0.0", "@s/a", Some("1.0.0")),
            ("p@^1>@s/a", "@s/a", None),
            ("a@>=1 <2 || >3", "a", Some(">=1 <2 || >3")),
            ("**/@s/a", "@s/a", None),
            ("@s/p@npm:1.0.0/a@npm:2.0.0", "a", Some("2.0.0")),
            ("a@https://registry.example.test/a.tgz", "a", Some("https://registry.example.test/a.tgz")),
            ("p>a#1.0.0", "a", Some("1.0.0")),
        ] {
            let selector = Selector::parse(text);
            assert_eq!((selector.name.as_str(), selector.version.as_deref()), (name, version), "{text}");
        }
    }
}
