//! The frozen forms of the store's own files, in results format 1.
//!
//! Users keep these files, and the audit's stamp hashes [`FitRecordV1`]. Never change a name or the
//! order of fields here.

mod fit;
mod summary;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use fit::FitRecordV1;
pub(super) use fit::PosteriorHeaderV1;
pub(super) use summary::StudySummaryV1;

const FORMAT: u64 = 1;

/// The members that the record of every stage has.
#[derive(Deserialize)]
pub(super) struct RecordHeaderV1 {
    format: u64,
    pub stamp: String,
}

impl RecordHeaderV1 {
    pub fn is_understood(&self) -> bool {
        self.format == FORMAT
    }
}

/// `.manifest.json`.
#[derive(Serialize, Deserialize)]
pub(super) struct ManifestV1 {
    format: u64,
    /// By the name of each result's record.
    pub results: BTreeMap<String, ManifestEntryV1>,
}

impl ManifestV1 {
    pub fn is_understood(&self) -> bool {
        self.format == FORMAT
    }
}

impl Default for ManifestV1 {
    fn default() -> Self {
        Self {
            format: FORMAT,
            results: BTreeMap::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ManifestEntryV1 {
    pub stamp: String,
    pub facts: BTreeMap<String, String>,
    /// The hash of each file, by its name.
    pub files: BTreeMap<String, String>,
}
