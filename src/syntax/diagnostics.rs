//! Tells the parser's complaints that stop a file from running from those that do not.

use oxc_parser::ParserReturn;

use super::SyntaxError;

/// TypeScript's codes for rules that only its type checker enforces. Transpilers erase the offending
/// syntax and the code runs, and the tree is complete in all that they keep.
const CHECKER_ONLY: &[&str] = &[
    // Ambient declarations and overloads.
    "1035", "1036", "1038", "1039", "1040", "1147", "1183", "1221", "1222", "1316",
    // Optional, definite and `this` parameters and fields; annotations of accessors and constructors.
    "1015", "1016", "1047", "1051", "1092", "1093", "1094", "1095", "1255", "1263", "1264", "1276", "2730", "2784",
    // Modifiers that are erased.
    "1024", "1028", "1029", "1070", "1071", "1273", "1274", "1277", "18010", // The shapes of types.
    "1019", "1021", "1096", "1176", "1257", "1265", "1266", "1268", "1337", "1354", "2499", "5085", "5086", "5087",
];

/// The first complaint in the text that is a real error.
pub(super) fn first_error(parsed: &ParserReturn, text: &str) -> Option<SyntaxError> {
    let errors = parsed.diagnostics.iter().filter(|diagnostic| {
        let is_typescript = parsed.program.source_type.is_typescript();
        !(is_typescript && diagnostic.code.number.as_deref().is_some_and(|code| CHECKER_ONLY.contains(&code)))
    });
    let located = errors.map(|error| {
        // Of several places, the earlier ones are context: the bracket left open, the first declaration.
        let label = error.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
        (label.map_or(0, |label| label.offset() as usize), &*error.message)
    });
    let first = located.min_by_key(|&(offset, _)| offset);
    let (offset, message) = first.or(parsed.panicked.then_some((0, "the file does not parse")))?;
    Some(SyntaxError::at(text, offset, message))
}
