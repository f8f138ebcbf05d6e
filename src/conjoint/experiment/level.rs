//! A level as a study writes it: text, a number, or `{ value, text }`.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// One of the values that an attribute takes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Level {
    /// The level's name in files.
    pub value: String,
    /// What prompts show in place of the value.
    pub(in crate::conjoint) text: Option<String>,
    /// Whether the study writes it as a decimal number, and not in quotation marks.
    pub(in crate::conjoint) is_decimal: bool,
}

impl Level {
    fn plain(value: &str) -> Self {
        Self {
            value: value.trim().to_owned(),
            text: None,
            is_decimal: false,
        }
    }

    /// Returns the level's value as a number, if it is a finite one.
    pub fn number(&self) -> Option<f64> {
        let number: f64 = self.value.parse().ok()?;
        number.is_finite().then_some(number)
    }

    /// Returns the level as prompts show it.
    pub fn text(&self) -> String {
        self.text.as_ref().unwrap_or(&self.value).clone()
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LevelVisitor)
    }
}

/// A level that is written as a table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DescribedLevel {
    value: Level,
    text: Option<String>,
}

struct LevelVisitor;

impl<'de> Visitor<'de> for LevelVisitor {
    type Value = Level;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a level: text, a number, or { value = …, text = \"…\" }")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Level, E> {
        Ok(Level::plain(value))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Level, E> {
        Ok(Level::plain(&value.to_string()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Level, E> {
        Ok(Level::plain(&value.to_string()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Level, E> {
        Ok(Level {
            is_decimal: true,
            ..Level::plain(&value.to_string())
        })
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Level, M::Error> {
        let described = DescribedLevel::deserialize(MapAccessDeserializer::new(map))?;
        Ok(Level {
            text: described.text,
            ..described.value
        })
    }
}
