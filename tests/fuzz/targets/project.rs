//! See `src/projects.rs`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| ripple::fuzzing::on_worker(|| ripple_fuzz::projects(input)));
