//! See `src/projects.rs`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ripple_fuzz::run(ripple_fuzz::projects, input));
