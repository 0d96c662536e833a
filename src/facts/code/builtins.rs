//! What is known of the language's own functions. Anything not listed here may do anything.

use std::ops::Range;

use crate::facts::{Name, name_is};

/// What a built-in function does with its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    /// Reads them, and gives a primitive or an object that holds nothing of theirs.
    Computes,
    /// Gives a new object that holds them, or what they hold, after calling those that are functions.
    Collects,
    /// Gives its first argument, unchanged.
    Passes,
    /// Copies the others into the first.
    Assigns,
    /// Defines properties of the first.
    Defines,
    /// Runs its argument, and then only what waits for it.
    Promises,
}

/// A global that is the language's own, and the same in every test.
pub(crate) fn is_standard(global: Name) -> bool {
    is_computing_object(global)
        || is_computing_function(global)
        || is_collection(global)
        || name_is!(global, "Object" | "Reflect" | "Promise" | "Function" | "undefined" | "NaN" | "Infinity")
}

/// A global that calls no method of what it is given, but for those that come with every class.
pub(crate) fn only_reads_data(global: Name) -> bool {
    is_standard(global)
        || name_is!(global, "setTimeout" | "setInterval" | "setImmediate" | "clearTimeout" | "clearInterval")
        || name_is!(global, "queueMicrotask" | "Proxy" | "Request" | "Response" | "Headers" | "Blob" | "FormData")
        || name_is!(global, "document" | "localStorage" | "sessionStorage")
}

/// A class whose instances keep a copy of the text or the bytes that they are given, and nothing else.
pub(crate) fn copies_data(global: Name) -> bool {
    name_is!(global, "Response" | "Headers" | "Blob" | "URL" | "URLSearchParams" | "Date" | "RegExp")
}

/// All its methods only compute.
fn is_computing_object(global: Name) -> bool {
    name_is!(global, "Math" | "JSON" | "Number" | "String" | "Symbol" | "BigInt" | "Date" | "Intl" | "console")
        || name_is!(global, "Buffer" | "ArrayBuffer" | "URL")
}

fn is_computing_function(global: Name) -> bool {
    name_is!(
        global,
        "Number" | "String" | "Boolean" | "Symbol" | "BigInt" | "Date" | "RegExp" | "URL" | "atob" | "btoa"
    ) || name_is!(global, "parseInt" | "parseFloat" | "isNaN" | "isFinite" | "encodeURI" | "encodeURIComponent")
        || name_is!(global, "decodeURI" | "decodeURIComponent" | "TextEncoder" | "TextDecoder" | "URLSearchParams")
        || name_is!(global, "Error" | "TypeError" | "RangeError" | "SyntaxError" | "ArrayBuffer")
        || name_is!(global, "ReferenceError" | "EvalError" | "URIError")
        || is_view(global)
}

/// A typed array or a `DataView`, which may share its bytes with its argument.
pub(crate) fn is_view(global: Name) -> bool {
    name_is!(global, "Uint8Array" | "Uint16Array" | "Uint32Array" | "Int8Array" | "Int16Array" | "Int32Array")
        || name_is!(global, "Uint8ClampedArray" | "Float32Array" | "Float64Array" | "BigInt64Array" | "BigUint64Array")
        || name_is!(global, "DataView")
}

pub(crate) fn is_collection(global: Name) -> bool {
    name_is!(global, "Array" | "Map" | "Set" | "WeakMap" | "WeakSet" | "WeakRef" | "structuredClone")
}

/// `global(...)`, `new global(...)` or, with a `member`, `global.member(...)`.
pub(crate) fn function(global: Name, member: Name) -> Option<Builtin> {
    let is_object = name_is!(global, "Object");
    Some(match member {
        Name::NONE if is_computing_function(global) => Builtin::Computes,
        Name::NONE if is_collection(global) => Builtin::Collects,
        Name::NONE if is_object => Builtin::Passes,
        Name::NONE if name_is!(global, "Promise") => Builtin::Promises,
        Name::NONE => return None,
        _ if is_computing_object(global) || name_is!(member, "isArray") && is_collection(global) => Builtin::Computes,
        _ if name_is!(member, "from" | "of") && (is_collection(global) || is_computing_function(global)) => {
            Builtin::Collects
        }
        _ if name_is!(global, "Promise") && name_is!(member, "resolve") => Builtin::Collects,
        _ if name_is!(global, "performance") && name_is!(member, "now") => Builtin::Computes,
        _ if name_is!(global, "Error") && name_is!(member, "captureStackTrace") => Builtin::Computes,
        _ if !is_object && !name_is!(global, "Reflect") => return None,
        _ if name_is!(member, "keys" | "is" | "hasOwn" | "has" | "ownKeys" | "isFrozen" | "getOwnPropertyNames") => {
            Builtin::Computes
        }
        _ if name_is!(member, "values" | "entries" | "fromEntries" | "create" | "groupBy") => Builtin::Collects,
        _ if name_is!(member, "assign" | "freeze" | "seal" | "preventExtensions") => Builtin::Assigns,
        _ if name_is!(member, "defineProperty" | "defineProperties" | "setPrototypeOf") => Builtin::Defines,
        _ => return None,
    })
}

/// What a method of a built-in value does to its receiver.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// Gives a primitive.
    Tests,
    /// Gives one of its elements, or a collection of them or of what its callback returns.
    Reads,
    /// Stores its arguments, which it does not call.
    Stores,
    /// Removes or reorders.
    Changes,
}

pub(crate) fn method(name: Name) -> Option<Method> {
    let tests = name_is!(name, "has" | "includes" | "indexOf" | "lastIndexOf" | "join" | "test" | "exec" | "toString")
        || name_is!(name, "startsWith" | "endsWith" | "charAt" | "charCodeAt" | "codePointAt" | "substring" | "substr")
        || name_is!(name, "toLowerCase" | "toUpperCase" | "toLocaleLowerCase" | "toLocaleUpperCase" | "localeCompare")
        || name_is!(name, "trim" | "trimStart" | "trimEnd" | "padStart" | "padEnd" | "repeat" | "split" | "search")
        || name_is!(
            name,
            "match" | "matchAll" | "toFixed" | "hasOwnProperty" | "getTime" | "toISOString" | "normalize"
        );
    let reads = name_is!(name, "get" | "at" | "map" | "flatMap" | "flat" | "filter" | "forEach" | "some" | "every")
        || name_is!(name, "find" | "findLast" | "findIndex" | "findLastIndex" | "reduce" | "reduceRight" | "slice")
        || name_is!(name, "concat" | "keys" | "values" | "entries" | "toSorted" | "toReversed" | "toSpliced" | "with")
        || name_is!(name, "replace" | "replaceAll" | "valueOf" | "deref");
    match name {
        _ if tests => Some(Method::Tests),
        _ if reads => Some(Method::Reads),
        _ if name_is!(name, "push" | "unshift" | "set" | "add" | "splice" | "fill") => Some(Method::Stores),
        _ if name_is!(name, "pop" | "shift" | "delete" | "clear" | "sort" | "reverse") => Some(Method::Changes),
        _ => None,
    }
}

/// How many of the values that it holds a list or a promise gives to the first argument of this method, in one call.
pub(crate) fn values_given_to_callback(method: Name) -> u8 {
    match method {
        _ if name_is!(method, "sort" | "toSorted" | "reduce" | "reduceRight") => 2,
        _ if name_is!(method, "map" | "flatMap" | "filter" | "forEach" | "some" | "every" | "then") => 1,
        _ => name_is!(method, "find" | "findLast" | "findIndex" | "findLastIndex").into(),
    }
}

/// Which argument `global(...)` or `global.member(...)` calls, and the others that it gives to that one.
pub(crate) fn called_argument(global: Name, member: Name) -> Option<(usize, Range<usize>)> {
    match member {
        Name::NONE if name_is!(global, "setTimeout" | "setInterval") => Some((0, 2..usize::MAX)),
        Name::NONE if name_is!(global, "setImmediate") => Some((0, 1..usize::MAX)),
        _ if name_is!(global, "Reflect") && name_is!(member, "apply" | "construct") => Some((0, 1..3)),
        _ if name_is!(global, "Proxy") || name_is!(member, "from" | "fromAsync" | "groupBy" | "stringify") => {
            Some((1, 0..1))
        }
        _ => None,
    }
}
