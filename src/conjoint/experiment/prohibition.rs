//! Sets of levels that never appear together.

use super::Experiment;
use crate::support::error::suggest;
use crate::support::table::{Notation, same_name};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

/// A set of levels that no profile may hold all at once.
#[derive(Clone, Debug)]
pub(crate) struct Prohibition {
    levels: Vec<LevelIndex>,
}

/// Where a level is listed. The social signal counts as the last attribute.
#[derive(Clone, Debug)]
struct LevelIndex {
    attribute: usize,
    level: usize,
}

impl Prohibition {
    /// Returns whether a profile, given as the index of each attribute's level, holds the whole
    /// set. The profile may be partial, and then lacks the levels of its later attributes.
    pub(super) fn forbids(&self, profile: &[usize]) -> bool {
        self.levels
            .iter()
            .all(|index| profile.get(index.attribute) == Some(&index.level))
    }
}

impl Experiment {
    /// Looks up the attributes and levels that `prohibited` names.
    pub fn prohibitions(&self, file: &TomlFile) -> Result<Vec<Prohibition>> {
        let mut prohibitions = Vec::new();
        for (index, rule) in self.prohibited.iter().enumerate() {
            let key = format!("experiment.prohibited.{index}");
            file.require(
                rule.len() >= 2,
                &key,
                "a prohibition needs two attributes or more",
                "name two levels, such as { price = 0, adverts = \"no\" }",
            )?;

            let mut levels = Vec::new();
            for (name, level) in rule {
                let found = self.find_level(name, &level.value);
                levels.push(found.map_err(|error| file.blame(&key, error))?);
            }
            prohibitions.push(Prohibition { levels });
        }
        Ok(prohibitions)
    }

    fn find_level(&self, name: &str, value: &str) -> Result<LevelIndex> {
        let names = self.names();
        let Some(attribute) = names.iter().position(|known| same_name(known, name)) else {
            let error = Error::input(format!("there is no attribute `{name}`"));
            return Err(error.remedy(suggest(name, names)));
        };

        let wanted = match self.attributes.get(attribute) {
            Some(attribute) => attribute.cell_of(value, Notation::Point),
            None => Notation::Point.read(value).ok(),
        };
        let cells = &self.listed_cells()[attribute];
        if let Some(level) = cells.iter().position(|&cell| Some(cell) == wanted) {
            return Ok(LevelIndex { attribute, level });
        }

        let known = match self.attributes.get(attribute) {
            Some(attribute) => attribute.level_values(),
            None => cells.iter().map(f64::to_string).collect(),
        };
        let error = Error::input(format!("`{name}` has no level `{value}`"));
        Err(error.remedy(suggest(value, known)))
    }
}
