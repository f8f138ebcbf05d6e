//! What tokens cost.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Usage;
use crate::Result;
use crate::support::toml_file::TomlFile;

/// The number of tokens that a rate is quoted for.
const TOKENS_PER_RATE: f64 = 1e6;

/// One model's rates, in US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    input: f64,
    output: f64,
    /// The rate for input that is read from the vendor's cache, if it differs from `input`.
    cached: Option<f64>,
    /// The rate for input that is written to that cache, if it differs from `input`.
    cache_write: Option<f64>,
}

impl Price {
    /// Checks the rates, which stand under `key` in `file`.
    pub fn validate(&self, file: &TomlFile, key: &str) -> Result<()> {
        file.require(
            self.rates()
                .iter()
                .all(|rate| *rate >= 0.0 && rate.is_finite()),
            key,
            "a price must be a number, 0 or more",
            "give US dollars for a million tokens",
        )
    }

    /// The cost of `usage` in US dollars.
    pub fn cost(&self, usage: Usage) -> f64 {
        let uncached = usage
            .input
            .saturating_sub(usage.cached)
            .saturating_sub(usage.cache_written);
        let total = uncached as f64 * self.input
            + usage.cached as f64 * self.cached_rate()
            + usage.cache_written as f64 * self.cache_write_rate()
            + usage.output as f64 * self.output;
        total / TOKENS_PER_RATE
    }

    /// Whether every token is free.
    pub fn is_free(&self) -> bool {
        self.rates().iter().all(|&rate| rate == 0.0)
    }

    fn rates(&self) -> [f64; 4] {
        [
            self.input,
            self.output,
            self.cached_rate(),
            self.cache_write_rate(),
        ]
    }

    fn cached_rate(&self) -> f64 {
        self.cached.unwrap_or(self.input)
    }

    fn cache_write_rate(&self) -> f64 {
        self.cache_write.unwrap_or(self.input)
    }
}

/// A dated list of prices by model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prices {
    /// The day on which the prices held.
    pub date: String,
    models: BTreeMap<String, Price>,
}

impl Prices {
    /// The list that is built into the program.
    pub fn bundled() -> Result<Self> {
        Self::parse(&TomlFile {
            path: "the bundled prices".into(),
            text: include_str!("prices.toml").to_owned(),
        })
    }

    /// Reads a list and checks its rates.
    pub fn parse(file: &TomlFile) -> Result<Self> {
        let prices: Self = file.parse()?;
        for price in prices.models.values() {
            price.validate(file, "models")?;
        }
        Ok(prices)
    }

    /// The price of `model`, or of the model that it is a dated snapshot of.
    pub fn of(&self, model: &str) -> Option<Price> {
        if let Some(price) = self.models.get(model) {
            return Some(*price);
        }
        for (listed, price) in &self.models {
            if is_snapshot_of(model, listed) {
                return Some(*price);
            }
        }
        None
    }
}

/// Whether `model` is `listed` followed by a date, such as `-20251001` or `-2024-07-18`.
fn is_snapshot_of(model: &str, listed: &str) -> bool {
    let Some(suffix) = model.strip_prefix(listed) else {
        return false;
    };
    suffix.starts_with("-20")
        && suffix
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::backend::testing::USAGE;

    #[test]
    fn a_dated_snapshot_has_the_price_of_its_model() {
        let prices = Prices::bundled().unwrap();
        let price = prices.of("anthropic/claude-haiku-4-5-20251001").unwrap();
        assert!((price.cost(USAGE) - 91e-6).abs() < 1e-12);
    }

    #[test]
    fn any_other_suffix_makes_another_model() {
        let prices = Prices::bundled().unwrap();
        assert_eq!(prices.of("openai/gpt-4o-mini-audio"), None);
    }
}
