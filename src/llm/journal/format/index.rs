//! The stored forms of a journal's index. A later run trusts them without reading the segments.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::SourceV1;
use crate::llm::journal::Tally;
use crate::llm::journal::locations::Location;

/// What a clean close leaves beside the index. One that cannot be read costs only a rebuild.
#[derive(Serialize, Deserialize)]
pub(crate) struct SealV1 {
    /// A hash of the index's files, and of the name, size and time of each segment.
    pub files: String,
    pub tallies: Vec<TallyV1>,
    /// The number of damaged lines in the segments.
    pub damaged: usize,
}

/// The stored form of a [`Tally`].
#[derive(Serialize, Deserialize)]
pub(crate) struct TallyV1 {
    population: Arc<str>,
    source: SourceV1,
    replies: u64,
    failures: u64,
    input_tokens: u64,
    output_tokens: u64,
    cost_usd: f64,
    unpriced: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    confirmations: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    losses: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    lost_usd: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    dearest_usd: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    longest_output: u64,
}

fn is_zero<T: Default + PartialEq>(number: &T) -> bool {
    *number == T::default()
}

impl From<&Tally> for TallyV1 {
    fn from(tally: &Tally) -> Self {
        Self {
            population: tally.population.clone(),
            source: SourceV1::from(&*tally.source),
            replies: tally.replies,
            failures: tally.failures,
            input_tokens: tally.input_tokens,
            output_tokens: tally.output_tokens,
            cost_usd: tally.cost_usd,
            unpriced: tally.unpriced,
            confirmations: tally.confirmations,
            losses: tally.losses,
            lost_usd: tally.lost_usd,
            dearest_usd: tally.dearest_usd,
            longest_output: tally.longest_output,
        }
    }
}

impl From<TallyV1> for Tally {
    fn from(tally: TallyV1) -> Self {
        Self {
            population: tally.population,
            source: Arc::new(tally.source.into()),
            replies: tally.replies,
            failures: tally.failures,
            input_tokens: tally.input_tokens,
            output_tokens: tally.output_tokens,
            cost_usd: tally.cost_usd,
            unpriced: tally.unpriced,
            confirmations: tally.confirmations,
            losses: tally.losses,
            lost_usd: tally.lost_usd,
            dearest_usd: tally.dearest_usd,
            longest_output: tally.longest_output,
        }
    }
}

/// The value that sled holds under a key: the big-endian fields of a [`Location`].
#[derive(Clone, Copy)]
pub(crate) struct LocationV1(pub [u8; LocationV1::BYTES]);

impl LocationV1 {
    const SEGMENT: Range<usize> = 0..4;
    const OFFSET: Range<usize> = 4..12;
    const LENGTH: Range<usize> = 12..16;
    const IS_REPLY: usize = 16;
    const BYTES: usize = 17;

    fn number(&self, field: Range<usize>) -> u64 {
        let mut number = 0;
        for &byte in &self.0[field] {
            number = (number << 8) | u64::from(byte);
        }
        number
    }
}

impl From<Location> for LocationV1 {
    fn from(location: Location) -> Self {
        let mut bytes = [0; Self::BYTES];
        bytes[Self::SEGMENT].copy_from_slice(&(location.segment as u32).to_be_bytes());
        bytes[Self::OFFSET].copy_from_slice(&location.offset.to_be_bytes());
        bytes[Self::LENGTH].copy_from_slice(&(location.length as u32).to_be_bytes());
        bytes[Self::IS_REPLY] = location.is_reply.into();
        Self(bytes)
    }
}

impl From<LocationV1> for Location {
    fn from(stored: LocationV1) -> Self {
        Self {
            segment: stored.number(LocationV1::SEGMENT) as usize,
            offset: stored.number(LocationV1::OFFSET),
            length: stored.number(LocationV1::LENGTH) as usize,
            is_reply: stored.0[LocationV1::IS_REPLY] == 1,
        }
    }
}
