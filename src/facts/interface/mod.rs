//! What a module takes from others and offers them: ESM, CommonJS, types and pragmas.

mod commonjs;
mod esm;
mod preamble;
mod types;

pub(super) use types::record_types;
