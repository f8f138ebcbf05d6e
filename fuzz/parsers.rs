//! Hands each input to the parser that its first line names. `run.sh` drives it.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder =
        std::env::var_os("GROUNDSWELL_FUZZ_FOLDER").expect("run.sh names a scratch folder");
    groundswell::fuzzing::parse(input, folder.as_ref());
});
