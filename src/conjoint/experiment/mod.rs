//! The experiment: attributes, the social signal, and the tasks made from them.

mod coding;
mod design;
mod level;
mod products;
mod validate;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use coding::{Coding, Factor, Term};
pub(crate) use design::Designer;
pub(crate) use level::Level;
pub(crate) use products::Product;
use serde::{Deserialize, Serialize};

use crate::support::table::{Notation, same_name};

/// The `[experiment]` table of a study.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Experiment {
    #[serde(default)]
    pub scenario: String,
    pub question: Option<String>,
    /// The text of the none option. Without it the choice is forced, and there are no thresholds.
    pub none: Option<String>,
    pub tasks: usize,
    pub alternatives: usize,
    #[serde(default)]
    pub seed: u64,
    #[serde(default)]
    pub order: Order,
    #[serde(default)]
    pub memory: Memory,
    pub social: Option<Social>,
    pub attributes: Vec<Attribute>,
    /// Sets of levels, by attribute name, that never appear together.
    #[serde(default)]
    pub prohibited: Vec<BTreeMap<String, Level>>,
    /// A population or a choices file whose tasks the personas see in place of a fresh design.
    pub tasks_from: Option<String>,
    /// A table of the products that matter. Without it, every combination of levels counts.
    pub products: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Order {
    #[default]
    Shuffled,
    Fixed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Memory {
    #[default]
    Conversation,
    None,
}

/// The share of peers shown beside each alternative.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Social {
    pub name: String,
    pub label: Option<String>,
    pub levels: Vec<f64>,
}

impl Social {
    pub fn label(&self) -> String {
        self.label
            .clone()
            .unwrap_or_else(|| format!("{} among your friends", self.name.replace('_', " ")))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attribute {
    pub name: String,
    pub label: Option<String>,
    #[serde(default)]
    pub kind: AttributeKind,
    #[serde(default)]
    pub levels: Vec<Level>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum AttributeKind {
    #[default]
    Categorical,
    Numeric,
}

/// An attribute's *cell* is its level's place in the list, or its value if it is numeric.
impl Attribute {
    pub fn label(&self) -> String {
        self.label
            .clone()
            .unwrap_or_else(|| self.name.replace('_', " "))
    }

    /// The cell of each listed level.
    pub fn cells(&self) -> Vec<f64> {
        let cell = |(place, level): (usize, &Level)| match self.kind {
            AttributeKind::Categorical => place as f64,
            AttributeKind::Numeric => level.number().unwrap_or(f64::NAN),
        };
        self.levels.iter().enumerate().map(cell).collect()
    }

    /// The cell that `text` in a user's file stands for.
    pub fn cell_of(&self, text: &str, notation: Notation) -> Option<f64> {
        if self.kind == AttributeKind::Numeric {
            return notation.read(text).ok();
        }
        let only = |matches: &dyn Fn(&Level) -> bool| {
            let mut found = self
                .levels
                .iter()
                .enumerate()
                .filter(|(_, level)| matches(level));
            found
                .next()
                .filter(|_| found.next().is_none())
                .map(|(place, _)| place as f64)
        };
        (only(&|level| level.value == text))
            .or_else(|| only(&|level| same_name(&level.value, text)))
            .or_else(|| only(&|level| same_name(&level.text(), text)))
            .or_else(|| {
                notation
                    .read(text)
                    .ok()
                    .and_then(|n| only(&|level| level.number() == Some(n)))
            })
    }

    fn level_of(&self, cell: f64) -> Option<&Level> {
        match self.kind {
            AttributeKind::Categorical => self.levels.get(cell as usize),
            AttributeKind::Numeric => self
                .levels
                .iter()
                .find(|level| level.number() == Some(cell)),
        }
    }

    /// The cell as files write it.
    pub fn value(&self, cell: f64) -> String {
        self.level_of(cell)
            .map_or_else(|| cell.to_string(), |level| level.value.clone())
    }

    /// The cell as prompts show it.
    pub fn text(&self, cell: f64) -> String {
        self.level_of(cell)
            .map_or_else(|| cell.to_string(), Level::text)
    }
}

impl Experiment {
    /// The cells in a profile: one for each attribute, then the social signal.
    pub fn width(&self) -> usize {
        self.attributes.len() + usize::from(self.social.is_some())
    }

    /// The names of a profile's cells.
    pub fn names(&self) -> Vec<&str> {
        let social = self.social.iter().map(|social| social.name.as_str());
        self.attributes
            .iter()
            .map(|attribute| attribute.name.as_str())
            .chain(social)
            .collect()
    }

    pub fn has_thresholds(&self) -> bool {
        self.social.is_some() && self.none.is_some()
    }

    /// The alternatives of `task`, without the none option.
    pub fn profiles<'t>(&self, task: &'t Task) -> std::slice::Chunks<'t, f64> {
        task.cells.chunks(self.width())
    }

    /// The number of options in `task`. The none option, if there is one, is the last.
    pub fn options(&self, task: &Task) -> usize {
        self.profiles(task).len() + usize::from(self.none.is_some())
    }

    pub fn is_none(&self, task: &Task, option: usize) -> bool {
        option == self.profiles(task).len()
    }
}

/// One question: some profiles, laid end to end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Task {
    pub id: Arc<str>,
    pub cells: Box<[f64]>,
}

/// A share as a per cent, without the noise of binary fractions.
pub(crate) fn percent(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}
