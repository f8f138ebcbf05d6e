//! A level as a study writes it: text, a number, or `{ value, text }`.

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Level {
    /// The level's name in files.
    pub value: String,
    pub(in crate::conjoint) text: Option<String>,
}

impl Level {
    pub fn number(&self) -> Option<f64> {
        self.value
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    /// The level as prompts show it.
    pub fn text(&self) -> String {
        self.text.clone().unwrap_or_else(|| self.value.clone())
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LevelVisitor)
    }
}

struct LevelVisitor;

fn plain<E>(value: impl ToString) -> Result<Level, E> {
    Ok(Level {
        value: value.to_string().trim().to_owned(),
        text: None,
    })
}

impl<'de> Visitor<'de> for LevelVisitor {
    type Value = Level;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a level: text, a number, or { value = …, text = \"…\" }")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Level, E> {
        plain(value)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Level, E> {
        plain(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Level, E> {
        plain(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Level, E> {
        plain(value)
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Level, M::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Described {
            value: Level,
            text: Option<String>,
        }
        let described = Described::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Ok(Level {
            value: described.value.value,
            text: described.text,
        })
    }
}
