//! See `src/files.rs`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ripple_fuzz::run(ripple_fuzz::files, input));
