//! Personas from a demographic table: any columns, code-to-label maps and sampling weights.

mod codes;
mod subgroups;

use std::collections::BTreeMap;
use std::path::Path;

use codes::CodeBook;
use serde::{Deserialize, Serialize};
pub(crate) use subgroups::{Subgroup, subgroups};

use crate::support::files;
use crate::support::seed::{Draw, Seed};
use crate::support::table::{Row, Table, is_missing, natural_order, same_name};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const BUNDLED: &str = include_str!("../../../personas/synthetic-us-adults.csv");
const MAX_PERSONAS: usize = 1_000_000;
/// The names under which a table's column of ids is recognised.
pub(crate) const ID_COLUMNS: [&str; 10] = [
    "respondent",
    "resp.id",
    "id",
    "respondent_id",
    "resp_id",
    "persona_id",
    "sys_RespNum",
    "RespNum",
    "participant",
    "subject",
];

/// A demographic profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Persona {
    pub id: String,
    /// The traits that are known, in the table's order.
    pub traits: Vec<Trait>,
    /// Free text, such as an interview.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trait {
    /// The column's name in lower case.
    pub column: String,
    /// What prompts call it.
    pub name: String,
    pub value: String,
}

impl Persona {
    pub fn get(&self, column: &str) -> Option<&str> {
        self.find(column).map(|own| own.value.as_str())
    }

    /// A trait by its column, or else by what prompts call it.
    fn find(&self, column: &str) -> Option<&Trait> {
        let by_name = || self.traits.iter().find(|own| same_name(&own.name, column));
        self.traits
            .iter()
            .find(|own| same_name(&own.column, column))
            .or_else(by_name)
    }
}

/// The columns that any of `personas` has, in the order met.
pub(crate) fn columns<'p>(personas: impl IntoIterator<Item = &'p Persona>) -> Vec<&'p str> {
    let mut columns = Vec::new();
    for own in personas.into_iter().flat_map(|persona| &persona.traits) {
        if !columns.contains(&own.column.as_str()) {
            columns.push(own.column.as_str());
        }
    }
    columns
}

/// The `[personas]` table of a study.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct PersonaTable {
    pub file: Option<String>,
    count: Option<usize>,
    id: Option<String>,
    weight: Option<String>,
    text: Option<String>,
    columns: Option<Vec<String>>,
    /// A code book with the columns `column`, `code` and `label`.
    codes: Option<String>,
    labels: BTreeMap<String, BTreeMap<String, String>>,
    names: BTreeMap<String, String>,
    missing: Missing,
}

/// What becomes of a persona with an empty or `NA` cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Missing {
    /// The trait is left out of its prompt.
    #[default]
    Omit,
    Drop,
    Error,
}

/// Which column plays which part.
struct Roles {
    id: Option<usize>,
    weight: Option<usize>,
    text: Option<usize>,
    traits: Vec<usize>,
}

impl PersonaTable {
    /// The personas of the study, in the order of their ids.
    pub fn load(&self, study: &TomlFile, seed: u64) -> Result<Vec<Persona>> {
        let table = match &self.file {
            Some(file) => Table::read(&study.file("personas.file", file)?, &ID_COLUMNS)?,
            None => Table::parse(Path::new("the bundled personas"), BUNDLED, &ID_COLUMNS)?,
        };
        let (everyone, weights) = self.read(&table, study)?;
        let count = self.count.unwrap_or(everyone.len());
        let most = if self.weight.is_some() {
            MAX_PERSONAS
        } else {
            everyone.len().min(MAX_PERSONAS)
        };
        study.within("personas.count", count, 1, most)?;
        let weights = self.weight.as_ref().map(|_| &weights[..]);
        let mut personas = sample(everyone, weights, count, Seed::new(seed).named("personas"));
        personas.sort_by(|a, b| natural_order(&a.id, &b.id));
        Ok(personas)
    }

    /// Every row of a demographics file, labelled as the personas are.
    pub fn demographics(&self, study: &TomlFile, path: &Path) -> Result<Vec<Persona>> {
        let table = Table::read(path, &ID_COLUMNS)?;
        let id = self
            .id
            .clone()
            .filter(|id| table.header.find(&[id]).is_some());
        if id.is_none() {
            table.header.require(&ID_COLUMNS)?;
        }
        let shared = |name: &String| table.header.find(&[name]).is_some();
        let mut alike = Self {
            id,
            codes: self.codes.clone(),
            labels: self.labels.clone(),
            ..Self::default()
        };
        alike.labels.retain(|column, _| shared(column));
        Ok(alike.read(&table, study)?.0)
    }

    fn roles(&self, table: &Table, study: &TomlFile) -> Result<Roles> {
        let header = &table.header;
        let find = |key: &str, name: &str| {
            header
                .named(name)
                .map_err(|e| study.blame(&format!("personas.{key}"), e))
        };
        let role = |key: &str, name: &Option<String>| {
            name.as_ref().map(|name| find(key, name)).transpose()
        };
        for name in self.labels.keys() {
            find(&format!("labels.{name}"), name)?;
        }
        for name in self.names.keys() {
            find(&format!("names.{name}"), name)?;
        }
        let id = role("id", &self.id)?.or(header.find(&ID_COLUMNS));
        let weight = role("weight", &self.weight)?;
        let text = role("text", &self.text)?.or(header.find(&["interview", "text"]));
        let traits = match &self.columns {
            Some(names) => names
                .iter()
                .map(|name| find("columns", name))
                .collect::<Result<_>>()?,
            None => (0..header.names.len())
                .filter(|&column| {
                    ![id, weight, text].contains(&Some(column)) && !header.names[column].is_empty()
                })
                .collect(),
        };
        Ok(Roles {
            id,
            weight,
            text,
            traits,
        })
    }

    fn read(&self, table: &Table, study: &TomlFile) -> Result<(Vec<Persona>, Vec<f64>)> {
        let (header, roles) = (&table.header, self.roles(table, study)?);
        let book = CodeBook::new(self, study)?;
        let ids = roles.id.map(|column| table.ids(column)).transpose()?;
        let (mut personas, mut weights, mut gaps) = (Vec::new(), Vec::new(), 0);
        let (mut alike, mut gappy) = (
            BTreeMap::<String, usize>::new(),
            std::collections::BTreeSet::new(),
        );
        if ids.is_none() {
            tracing::info!(
                "{}: no column of ids is known, so they are made up; name one with `id` under [personas]",
                header.path.display()
            );
        }
        for (place, row) in table.rows.iter().enumerate() {
            let mut traits = Vec::new();
            for &column in &roles.traits {
                match book.read(header, row, column)? {
                    Some(known) => traits.push(known),
                    None if self.missing == Missing::Error => {
                        let cause = format!("`{}` is missing", header.names[column]);
                        return Err(header.error(
                            row,
                            cause,
                            "fill it in, or set `missing` to \"omit\" or \"drop\"",
                        ));
                    }
                    None => _ = gappy.insert(&*header.names[column]),
                }
            }
            let incomplete = traits.len() < roles.traits.len();
            gaps += usize::from(incomplete);
            if incomplete && self.missing == Missing::Drop {
                continue;
            }
            let text = roles
                .text
                .map(|column| row.get(column))
                .filter(|text| !is_missing(text))
                .map(str::to_owned);
            let id = match &ids {
                Some(ids) => ids[place].to_owned(),
                // An id made from the row's own cells survives sorting the file and adding to it.
                None => {
                    let cells: Vec<&str> = traits.iter().map(|own| own.value.as_str()).collect();
                    let id = format!("p{}", &files::fingerprint(&(cells, &text))[..8]);
                    let seen = alike.entry(id.clone()).or_default();
                    *seen += 1;
                    if *seen == 1 {
                        id
                    } else {
                        format!("{id}-{seen}")
                    }
                }
            };
            weights.push(
                roles
                    .weight
                    .map_or(Ok(1.0), |column| weight(table, row, column))?,
            );
            personas.push(Persona { id, traits, text });
        }
        if gaps > 0 {
            let fate = if self.missing == Missing::Drop {
                "those rows are"
            } else {
                "each missing trait is"
            };
            let (path, rows) = (header.path.display(), table.rows.len());
            tracing::info!(
                "{path}: {gaps} of {rows} rows have an empty or NA cell, in {}; {fate} left out",
                crate::support::words::listed(gappy)
            );
        }
        if !weights.iter().any(|&weight| weight > 0.0) {
            let error = Error::input("no row is left to draw personas from").in_file(&header.path);
            return Err(error.remedy("check the weights, and `missing` under [personas]"));
        }
        Ok((personas, weights))
    }
}

fn weight(table: &Table, row: &Row, column: usize) -> Result<f64> {
    match table
        .header
        .number(row, column)
        .map_err(|error| error.remedy("give every row a weight; 0 leaves it out"))?
    {
        weight if weight >= 0.0 => Ok(weight),
        weight => Err(table.header.error(
            row,
            format!("the weight {weight} is negative"),
            "use 0 or more",
        )),
    }
}

/// Draws `count` personas: with replacement if there are weights, and without if not.
///
/// Each persona arrives at the times of its own Poisson process, and the first arrivals are taken.
/// So a larger `count` keeps the earlier personas, and the order of rows does not matter.
fn sample(
    everyone: Vec<Persona>,
    weights: Option<&[f64]>,
    count: usize,
    seed: Seed,
) -> Vec<Persona> {
    if weights.is_none() && count == everyone.len() {
        return everyone;
    }
    let mut streams: Vec<_> = everyone
        .iter()
        .map(|persona| seed.named(&persona.id).stream())
        .collect();
    let mut wait = |who: usize| {
        -libm::log(streams[who].uniform()) / weights.map_or(1.0, |weights| weights[who])
    };
    // Positive floats order as their bits do.
    let arrival =
        |time: f64, who: usize, visit: usize| std::cmp::Reverse((time.abs().to_bits(), who, visit));
    let mut queue: std::collections::BinaryHeap<_> = (0..everyone.len())
        .map(|who| arrival(wait(who), who, 1))
        .collect();
    let mut drawn = Vec::with_capacity(count);
    while let Some(std::cmp::Reverse((time, who, visit))) =
        queue.pop().filter(|_| drawn.len() < count)
    {
        let mut persona = everyone[who].clone();
        if visit > 1 {
            persona.id = format!("{}#{visit}", persona.id);
        }
        drawn.push(persona);
        if weights.is_some() {
            queue.push(arrival(f64::from_bits(time) + wait(who), who, visit + 1));
        }
    }
    drawn
}

#[cfg(test)]
mod tests;
