//! A population whose answers are read from files.

use std::collections::HashSet;
use std::path::PathBuf;

use super::Origin;
use super::file::PopulationTable;
use super::population::Surroundings;
use crate::conjoint::choices::{ChoiceReader, Choices};
use crate::conjoint::experiment::Coding;
use crate::estimate::read_partworths;
use crate::support::error::suggest;
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

/// Reads the files that the table at `key` names, and checks that their respondents agree.
pub(super) fn load(
    table: &PopulationTable,
    surroundings: &Surroundings,
    key: &str,
) -> Result<Origin> {
    let file = surroundings.file;
    let choices = read_choices(table, surroundings, key)?;
    let mut respondents: HashSet<&str> = choices.ids().collect();

    let partworths_key = format!("{key}.partworths");
    let mut partworths = None;
    if let Some(path) = named_file(file, &partworths_key, &table.partworths)? {
        let coding = Coding::new(surroundings.experiment);
        let everyone = partworths.insert(read_partworths(&path, &coding)?);
        respondents = everyone.iter().map(|imported| &*imported.id).collect();
    }
    if let Some(id) = choices.ids().find(|id| !respondents.contains(id)) {
        let cause = format!("the respondent `{id}` has choices but no part-worths");
        let error = Error::input(cause).remedy("use the same ids in both files");
        return Err(file.blame(&partworths_key, error));
    }

    let demographics_key = format!("{key}.demographics");
    let mut demographics = Vec::new();
    if let Some(path) = named_file(file, &demographics_key, &table.demographics)? {
        demographics = surroundings.personas.demographics(file, &path)?;
        file.require(
            demographics
                .iter()
                .any(|persona| respondents.contains(&*persona.id)),
            &demographics_key,
            "no id in this file is a respondent's",
            "use the same ids in both files",
        )?;
    }

    Ok(Origin::Read {
        choices,
        partworths,
        demographics,
    })
}

/// The file that `key` names, if the key is set.
fn named_file(file: &TomlFile, key: &str, value: &Option<String>) -> Result<Option<PathBuf>> {
    match value {
        Some(relative) => Ok(Some(file.file(key, relative)?)),
        None => Ok(None),
    }
}

/// The table's choices. A population of part-worths alone has none.
fn read_choices(
    table: &PopulationTable,
    surroundings: &Surroundings,
    key: &str,
) -> Result<Choices> {
    let Surroundings {
        file, experiment, ..
    } = surroundings;
    let columns = table.columns.clone().unwrap_or_default();
    let roles = ChoiceReader::roles(experiment);
    if let Some(role) = columns.keys().find(|role| !roles.contains(&role.as_str())) {
        let error = Error::input(format!("unknown key `{role}`")).remedy(suggest(role, roles));
        return Err(file.blame(&format!("{key}.columns.{role}"), error));
    }

    let choices_key = format!("{key}.choices");
    let Some(path) = named_file(file, &choices_key, &table.choices)? else {
        return Ok(Choices::default());
    };
    let reader = ChoiceReader {
        experiment,
        columns: &columns,
        unchosen: table.unchosen,
    };
    let choices = match named_file(file, &format!("{key}.design"), &table.design)? {
        Some(design) => reader.read_sawtooth(&path, &design)?,
        None => reader.read(&path)?,
    };

    file.require(
        choices.all().next().is_some(),
        &choices_key,
        "no task in this file has a choice",
        "check its column of choices",
    )?;
    Ok(choices)
}
