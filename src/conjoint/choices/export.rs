//! Writing choices in long form, with a row for each option. The file imports again.

use std::path::Path;

use super::Choices;
use crate::Result;
use crate::conjoint::experiment::Experiment;
use crate::support::table::CsvFile;

impl Choices {
    /// Writes the choices to `path`. There is a `repeat` column only if the survey was repeated.
    pub fn write(&self, path: &Path, experiment: &Experiment) -> Result<()> {
        let is_repeated = self.repeats() > 1;
        let mut header = vec!["respondent", "task", "alternative", "chosen", "none"];
        header.extend(experiment.names());
        if is_repeated {
            header.push("repeat");
        }

        let mut file = CsvFile::create(path, header)?;
        for respondent in &self.respondents {
            for choice in &respondent.choices {
                let mut profiles = experiment.profiles(&choice.task);
                for option in 0..experiment.options(&choice.task) {
                    let profile = profiles.next();
                    file.cell(&respondent.id);
                    file.cell(&*choice.task.id);
                    file.cell(option + 1);
                    file.cell(option == usize::from(choice.chosen));
                    file.cell(profile.is_none());
                    write_profile(&mut file, experiment, profile);
                    if is_repeated {
                        file.cell(usize::from(choice.repeat));
                    }
                    file.end_row()?;
                }
            }
        }
        file.finish()
    }
}

/// Writes the cells of a profile, or as many empty cells for the none option.
fn write_profile(file: &mut CsvFile, experiment: &Experiment, profile: Option<&[f64]>) {
    let Some(cells) = profile else {
        for _ in 0..experiment.width() {
            file.cell("");
        }
        return;
    };

    for (attribute, &cell) in experiment.attributes.iter().zip(cells) {
        file.cell(attribute.value(cell));
    }
    if let Some(&share) = cells.get(experiment.attributes.len()) {
        file.cell(share);
    }
}
