//! The part of the library that needs no run: stored results, journals, single cascades and
//! examples.

mod cascade_files;
mod example;
mod journal_folder;
mod stored;

pub use cascade_files::CascadeFiles;
pub use example::Example;
pub use journal_folder::JournalFolder;
pub use stored::{CompareOptions, PopulationComparison, StoredPopulation, StoredResults};
