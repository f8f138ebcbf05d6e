//! The library, used from outside as another program would use it.

/// The command line's own source. It compiles here only if it uses nothing but the public API.
#[path = "../../src/cli/mod.rs"]
#[allow(dead_code, reason = "it is only compiled")]
mod cli;
mod first_release;
mod runs;
