//! Lets working types be serialised through their frozen forms, for callers that do not convert.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ConditionsV1, SocietyOutcomeV1, TurnV1};
use crate::society::{Conditions, SocietyOutcome, Turn};

impl Serialize for Conditions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ConditionsV1::from(self).serialize(serializer)
    }
}

impl Serialize for Turn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TurnV1::from(self).serialize(serializer)
    }
}

impl Serialize for SocietyOutcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SocietyOutcomeV1::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SocietyOutcome {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SocietyOutcomeV1::deserialize(deserializer).map(Self::from)
    }
}
