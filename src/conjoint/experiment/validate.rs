//! What makes an `[experiment]` table sound.

use super::{Attribute, AttributeKind, Experiment};
use crate::Result;
use crate::support::table::same_name;
use crate::support::toml_file::TomlFile;

const MAX_ATTRIBUTES: usize = 50;
const MAX_LEVELS: usize = 50;
const MAX_COEFFICIENTS: usize = 120;
const MAX_TASKS: usize = 1_000;
/// With the none option, this uses up the alphabet.
const MAX_ALTERNATIVES: usize = 25;
/// Columns of `choices.csv`, which no attribute can share.
const RESERVED: [&str; 6] = [
    "respondent",
    "repeat",
    "task",
    "alternative",
    "chosen",
    "none",
];

impl Experiment {
    pub fn validate(&self, file: &TomlFile) -> Result<()> {
        file.within("experiment.tasks", self.tasks, 1, MAX_TASKS)?;
        let fewest = if self.none.is_some() { 1 } else { 2 };
        file.within(
            "experiment.alternatives",
            self.alternatives,
            fewest,
            MAX_ALTERNATIVES,
        )?;
        file.require(
            (1..=MAX_ATTRIBUTES).contains(&self.attributes.len()),
            "experiment.attributes",
            &format!("there are {} attributes", self.attributes.len()),
            &format!("list from 1 to {MAX_ATTRIBUTES}"),
        )?;
        let names = self.names();
        for (place, name) in names.iter().enumerate() {
            let key = match self.attributes.get(place) {
                Some(_) => format!("experiment.attributes.{place}.name"),
                None => "experiment.social.name".to_owned(),
            };
            let taken = names[..place]
                .iter()
                .chain(&RESERVED)
                .chain(&[""])
                .any(|other| same_name(name, other));
            let remedy = format!(
                "give each attribute a name of its own, other than {}",
                RESERVED.join(", ")
            );
            file.require(
                !taken,
                &key,
                &format!("the name `{name}` is empty or taken"),
                &remedy,
            )?;
        }
        for (place, attribute) in self.attributes.iter().enumerate() {
            attribute.validate(file, &format!("experiment.attributes.{place}.levels"))?;
        }
        if let Some(social) = &self.social {
            let (key, levels) = ("experiment.social.levels", &social.levels);
            file.require(
                levels.iter().all(|share| (0.0..=1.0).contains(share)),
                key,
                "the social signal's levels must be shares from 0 to 1",
                "write 45% as 0.45",
            )?;
            file.require(
                (2..=MAX_LEVELS).contains(&levels.len())
                    && levels
                        .iter()
                        .enumerate()
                        .all(|(place, share)| !levels[..place].contains(share)),
                key,
                "the social signal's levels are too few, too many or doubled",
                &format!("list from 2 to {MAX_LEVELS} different shares"),
            )?;
        }
        let coefficients = super::Coding::new(self).size;
        file.require(
            coefficients <= MAX_COEFFICIENTS,
            "experiment.attributes",
            &format!(
                "these attributes need {coefficients} coefficients, past the limit of {MAX_COEFFICIENTS}"
            ),
            "drop some levels, or make an attribute numeric",
        )
    }
}

impl Attribute {
    fn validate(&self, file: &TomlFile, key: &str) -> Result<()> {
        let (name, count) = (&self.name, self.levels.len());
        file.require(
            (2..=MAX_LEVELS).contains(&count)
                || (count == 0 && self.kind == AttributeKind::Numeric),
            key,
            &format!("`{name}` has {count} level(s)"),
            &format!("list from 2 to {MAX_LEVELS} in `levels`"),
        )?;
        for (place, level) in self.levels.iter().enumerate() {
            let (key, value) = (format!("{key}.{place}"), &level.value);
            let doubled = self.levels[..place].iter().any(|other| {
                other.value == *value
                    || other.text() == level.text()
                    || (self.kind == AttributeKind::Numeric && other.number() == level.number())
            });
            file.require(
                self.kind == AttributeKind::Categorical || level.number().is_some(),
                &key,
                &format!("`{name}` is numeric, but its level `{value}` is not a number"),
                "write it as { value = 4, text = \"$4 a month\" }",
            )?;
            let cause = format!("the level `{value}` of `{name}` is empty or doubled");
            file.require(
                !doubled && !value.is_empty(),
                &key,
                &cause,
                "give each level its own value and text",
            )?;
        }
        Ok(())
    }
}
