//! What tokens cost.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Usage;
use crate::Result;
use crate::support::toml_file::TomlFile;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    input: f64,
    output: f64,
    cached: Option<f64>,
    cache_write: Option<f64>,
}

impl Price {
    pub fn validate(&self, file: &TomlFile, key: &str) -> Result<()> {
        let rates = [
            Some(self.input),
            Some(self.output),
            self.cached,
            self.cache_write,
        ];
        let sound = rates
            .into_iter()
            .flatten()
            .all(|rate| rate >= 0.0 && rate.is_finite());
        file.require(
            sound,
            key,
            "a price must be a number, 0 or more",
            "give US dollars for a million tokens",
        )
    }

    pub fn of(&self, usage: Usage) -> f64 {
        let fresh = usage
            .input
            .saturating_sub(usage.cached)
            .saturating_sub(usage.cache_written);
        (fresh as f64 * self.input
            + usage.cached as f64 * self.cached.unwrap_or(self.input)
            + usage.cache_written as f64 * self.cache_write.unwrap_or(self.input)
            + usage.output as f64 * self.output)
            / 1e6
    }
}

/// A dated list of prices by model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prices {
    pub date: String,
    models: BTreeMap<String, Price>,
}

impl Prices {
    pub fn bundled() -> Result<Self> {
        Self::parse(&TomlFile {
            path: "the bundled prices".into(),
            text: include_str!("prices.toml").to_owned(),
        })
    }

    pub fn parse(file: &TomlFile) -> Result<Self> {
        let prices: Self = file.parse()?;
        prices
            .models
            .values()
            .try_for_each(|price| price.validate(file, "models"))?;
        Ok(prices)
    }

    /// The price of `model`, or of the model that it is a dated snapshot of.
    pub fn of(&self, model: &str) -> Option<Price> {
        let is_snapshot = |name: &str| {
            let date = model
                .strip_prefix(name)
                .and_then(|rest| rest.strip_prefix("-20"));
            date.is_some_and(|date| date.chars().all(|c| c.is_ascii_digit() || c == '-'))
        };
        self.models
            .get(model)
            .or_else(|| {
                self.models
                    .iter()
                    .find(|(name, _)| is_snapshot(name))
                    .map(|(_, price)| price)
            })
            .copied()
    }
}
