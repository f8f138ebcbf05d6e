//! A mock's file: its tastes, how they depend on the persona, and its faults.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::social::Manners;
use crate::conjoint::experiment::{AttributeKind, Experiment};
use crate::conjoint::persona::Persona;
use crate::support::error::suggest;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

macro_rules! bundled {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../mocks/", $name, ".toml")))),*] };
}

/// A quantity's mean, and its sd between personas.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spread {
    mean: f64,
    #[serde(default)]
    sd: f64,
}

/// What changes for personas with a trait, or when the prompt holds some text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Effect {
    column: Option<String>,
    values: Vec<String>,
    prompt: Option<String>,
    threshold: f64,
    refusals: f64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct MockProfile {
    /// Fixes the tastes. Mocks with the same seed have the same personas' quirks.
    seed: u64,
    /// The threshold of a product whose part-worths sum to 0.
    threshold: Spread,
    /// The weight of the social signal.
    social: Spread,
    /// The size of part-worths that are not listed, and everyone's sd around them.
    taste: Spread,
    /// For an attribute, the mean part-worth of each level, or a numeric attribute's slope.
    partworths: BTreeMap<String, Vec<f64>>,
    effects: Vec<Effect>,
    pub(super) noise: f64,
    pub(super) position_bias: f64,
    pub(super) label_bias: f64,
    /// Added to the threshold for each earlier task in the conversation, and for each degree above a temperature of 1.
    pub(super) drift: f64,
    pub(super) temperature_effect: f64,
    refusals: f64,
    pub(super) unreadable: f64,
    pub(super) sloppy: f64,
    pub(super) straight_liners: f64,
    pub(super) society: Manners,
    #[serde(skip)]
    fingerprint: String,
}

impl Default for MockProfile {
    fn default() -> Self {
        Self {
            seed: 0,
            threshold: Spread { mean: 0.5, sd: 0.2 },
            social: Spread { mean: 6.0, sd: 1.0 },
            taste: Spread { mean: 0.6, sd: 0.4 },
            partworths: BTreeMap::new(),
            effects: Vec::new(),
            noise: 1.0,
            position_bias: 0.0,
            label_bias: 0.0,
            drift: 0.0,
            temperature_effect: 0.0,
            refusals: 0.0,
            unreadable: 0.0,
            sloppy: 0.0,
            straight_liners: 0.0,
            society: Manners::default(),
            fingerprint: String::new(),
        }
    }
}

/// One persona's true part-worths.
pub(crate) struct Tastes {
    /// For each attribute, a part-worth for each level, or one slope.
    attributes: Vec<Vec<f64>>,
    pub social: f64,
    pub none: f64,
}

impl Tastes {
    /// The utility of a profile or a product, or of none.
    pub fn utility(&self, cells: Option<&[f64]>) -> f64 {
        let Some(cells) = cells else { return self.none };
        let worth = |(own, &cell): (&Vec<f64>, &f64)| {
            if own.len() == 1 {
                own[0] * cell
            } else {
                own[cell as usize]
            }
        };
        self.attributes.iter().zip(cells).map(worth).sum::<f64>()
            + cells
                .get(self.attributes.len())
                .map_or(0.0, |share| self.social * share)
    }
}

impl MockProfile {
    pub const BUNDLED: &[(&str, &str)] =
        bundled!["people", "eager", "cautious", "careless", "townsfolk"];

    /// The mock `name` from `folder`, or else the bundled one.
    pub fn load(name: &str, folder: &Path, experiment: &Experiment) -> Result<Self> {
        let path = folder.join(format!("{name}.toml"));
        let file = match Self::BUNDLED.iter().find(|bundled| bundled.0 == name) {
            _ if path.is_file() => TomlFile::read(&path)?,
            Some((_, text)) => TomlFile {
                path: format!("the bundled {name}.toml").into(),
                text: (*text).to_owned(),
            },
            None => {
                let known = suggest(name, Self::BUNDLED.iter().map(|bundled| bundled.0));
                return Err(Error::input(format!("there is no mock `{name}`"))
                    .remedy(format!("{known} (or write {})", path.display())));
            }
        };
        Self::parse(&file, experiment)
    }

    pub fn parse(file: &TomlFile, experiment: &Experiment) -> Result<Self> {
        let mut profile: Self = file.parse()?;
        // Comments and layout do not change answers, so they stay out of the cache key.
        profile.fingerprint = crate::support::files::fingerprint(&file.parse::<toml::Table>()?);
        let Self {
            refusals,
            unreadable,
            sloppy,
            straight_liners,
            threshold,
            social,
            taste,
            society,
            ..
        } = profile;
        for (key, rate) in [
            ("refusals", refusals),
            ("unreadable", unreadable),
            ("sloppy", sloppy),
            ("straight_liners", straight_liners),
            ("society.heeds_peers", society.heeds_peers),
            ("society.talk", society.talk),
            ("society.rewire", society.rewire),
            ("society.fickle", society.fickle),
        ] {
            file.within(key, rate, 0.0, 1.0)?;
        }
        file.within("noise", profile.noise, 0.0, 1e6)?;
        let Self {
            position_bias,
            label_bias,
            drift,
            temperature_effect,
            ..
        } = profile;
        for (key, size) in [
            ("position_bias", position_bias),
            ("label_bias", label_bias),
            ("drift", drift),
            ("temperature_effect", temperature_effect),
        ] {
            file.within(key, size, -1e3, 1e3)?;
        }
        for (key, Spread { mean, sd }) in [
            ("threshold", threshold),
            ("social", social),
            ("taste", taste),
        ] {
            file.within(&format!("{key}.mean"), mean, -1e3, 1e3)?;
            file.within(&format!("{key}.sd"), sd, 0.0, 1e3)?;
        }
        for (name, worths) in &profile.partworths {
            let attribute = experiment
                .attributes
                .iter()
                .find(|attribute| attribute.name == *name);
            let wanted = attribute.map(|own| {
                if own.kind == AttributeKind::Numeric {
                    1
                } else {
                    own.levels.len()
                }
            });
            let cause = format!(
                "the study has no attribute `{name}` with {} part-worth(s)",
                worths.len()
            );
            file.require(
                wanted == Some(worths.len()),
                &format!("partworths.{name}"),
                &cause,
                "list one for each level, or one slope",
            )?;
        }
        Ok(profile)
    }

    pub fn endpoint(&self) -> String {
        format!("mock:{}", &self.fingerprint[..12])
    }

    pub(super) fn own_stream(&self, respondent: &str, purpose: &str) -> Stream {
        Seed::new(self.seed)
            .named("mock")
            .named(purpose)
            .named(respondent)
            .stream()
    }

    fn effects<'e>(
        &'e self,
        persona: Option<&'e Persona>,
        prompt: &'e [&str],
    ) -> impl Iterator<Item = &'e Effect> {
        self.effects.iter().filter(move |effect| {
            let has_trait = |column: &String| {
                persona
                    .and_then(|own| own.get(column))
                    .is_some_and(|value| effect.values.iter().any(|own| own == value))
            };
            effect.column.as_ref().is_none_or(has_trait)
                && effect
                    .prompt
                    .as_ref()
                    .is_none_or(|cue| prompt.iter().any(|text| text.contains(cue)))
        })
    }

    pub(super) fn refusal_rate(&self, persona: Option<&Persona>, prompt: &[&str]) -> f64 {
        self.refusals
            + self
                .effects(persona, prompt)
                .map(|effect| effect.refusals)
                .sum::<f64>()
    }

    /// The part-worths of `persona`, or of the average persona, when shown `prompt`.
    pub fn tastes(
        &self,
        experiment: &Experiment,
        persona: Option<&Persona>,
        prompt: &[&str],
    ) -> Tastes {
        let mut own = persona.map(|persona| self.own_stream(&persona.id, "tastes"));
        let mut quirk = |sd: f64| own.as_mut().map_or(0.0, |stream| sd * stream.normal());
        let social = self.social.mean + quirk(self.social.sd);
        let shift: f64 = self
            .effects(persona, prompt)
            .map(|effect| effect.threshold)
            .sum();
        let mut none = social * (self.threshold.mean + shift + quirk(self.threshold.sd));
        let mut attributes = Vec::new();
        for attribute in &experiment.attributes {
            let listed = self.partworths.get(&attribute.name);
            let cells = crate::support::stats::sorted(&attribute.cells());
            let (low, high) = (
                cells.first().copied().unwrap_or(0.0),
                cells.last().copied().unwrap_or(1.0),
            );
            attributes.push(if attribute.kind == AttributeKind::Numeric {
                let unit = 2.0 / (high - low);
                let slope = listed.map_or(-self.taste.mean * unit, |listed| listed[0])
                    + quirk(self.taste.sd) * unit;
                none += slope * (low + high) / 2.0;
                vec![slope]
            } else {
                // Unless they are listed, part-worths fall evenly from the first level to the last.
                let mean = |cell: f64| {
                    listed.map_or(self.taste.mean * (1.0 - 2.0 * cell / high), |listed| {
                        listed[cell as usize]
                    })
                };
                let quirks: Vec<f64> = cells.iter().map(|_| quirk(self.taste.sd)).collect();
                cells
                    .iter()
                    .zip(&quirks)
                    .map(|(&cell, own)| mean(cell) + own - crate::support::stats::mean(&quirks))
                    .collect()
            });
        }
        Tastes {
            attributes,
            social,
            none,
        }
    }
}
