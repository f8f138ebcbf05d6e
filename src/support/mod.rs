//! What every other module stands on: errors, files, seeds, statistics and tables.

pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod progress;
pub(crate) mod seed;
pub(crate) mod stats;
pub(crate) mod table;
pub(crate) mod toml_file;
pub(crate) mod words;
