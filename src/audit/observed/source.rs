//! An `[[audit.observed]]` entry: a file of ties, and a file of people with their times of adoption.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Community, Observed};
use crate::spread::network::{NODE_COLUMNS, ReadOptions, SPLIT_COLUMNS};
use crate::support::table::{Table, is_missing};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const TIME_COLUMNS: [&str; 5] = ["time", "toa", "round", "period", "adopted"];
const MAX_PERIODS: usize = 500;
const MAX_PEOPLE: usize = 200_000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObservedSource {
    name: Option<String>,
    network: String,
    adoption: String,
    #[serde(default)]
    directed: bool,
    #[serde(default)]
    reverse: bool,
    split: Option<String>,
    time: Option<String>,
    /// The time that stands for never; an empty cell always does.
    never: Option<f64>,
}

impl ObservedSource {
    pub fn load(&self, study: &TomlFile, key: &str) -> Result<Observed> {
        let (ties, path) = (
            study.file(&format!("{key}.network"), &self.network)?,
            study.file(&format!("{key}.adoption"), &self.adoption)?,
        );
        study.require(
            self.directed || !self.reverse,
            &format!("{key}.reverse"),
            "only directed ties can be reversed",
            "add `directed = true`",
        )?;
        let reading = ReadOptions {
            directed: self.directed,
            reverse: self.reverse,
            unweighted: true,
            split: self.split.clone(),
            node_file: Some(path.clone()),
            ..ReadOptions::default()
        };
        let (networks, table) = (reading.read(&ties)?, Table::read(&path, &NODE_COLUMNS)?);
        table.refuse_total(table.header.require(&NODE_COLUMNS)?)?;
        let Table { header, rows } = table;
        let column = |name: &Option<String>, usual: &[&str]| {
            name.as_ref()
                .map_or_else(|| header.require(usual), |name| header.require(&[name]))
        };
        let (node, time) = (
            header.require(&NODE_COLUMNS)?,
            column(&self.time, &TIME_COLUMNS)?,
        );
        let split = (!networks[0].0.is_empty())
            .then(|| column(&self.split, &SPLIT_COLUMNS))
            .transpose()?;
        let mut times: HashMap<(&str, &str), Option<f64>> = HashMap::new();
        for row in &rows {
            let own = (!is_missing(row.get(time)))
                .then(|| header.number(row, time))
                .transpose()?;
            let person = (split.map_or("", |column| row.get(column)), row.get(node));
            if times
                .insert(person, own.filter(|&own| Some(own) != self.never))
                .is_some()
            {
                return Err(header.error(
                    row,
                    format!("the id `{}` is doubled", person.1),
                    "give each person one row",
                ));
            }
        }
        let mut periods =
            crate::support::stats::sorted(&times.values().flatten().copied().collect::<Vec<_>>());
        periods.dedup();
        if periods.len() > MAX_PERIODS || rows.len() > MAX_PEOPLE {
            let cause = format!(
                "this table is past the limit of {MAX_PEOPLE} people or {MAX_PERIODS} different times"
            );
            return Err(Error::input(cause)
                .in_file(&path)
                .remedy("round the times to periods, or use some communities"));
        }
        let mut communities = Vec::new();
        for (part, network) in networks {
            let period_of = |node: usize| {
                let label = network.label(node).unwrap_or_default();
                let own = times.get(&(&*part, &*label)).copied().ok_or_else(|| {
                    Error::input(format!(
                        "`{label}` of `{}` has ties but no row here",
                        network.name
                    ))
                    .in_file(&path)
                    .remedy("add the row, with an empty time if they never adopted")
                })?;
                Ok(own.map(|own| periods.partition_point(|&earlier| earlier < own)))
            };
            let times = (0..network.nodes()).map(period_of).collect::<Result<_>>()?;
            let sources = network.sources(|_| true);
            communities.push(Community {
                network,
                sources,
                times,
            });
        }
        let name = self.name.clone().unwrap_or_else(|| {
            ties.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        Ok(Observed {
            name,
            communities,
            periods: periods.len(),
        })
    }
}
