//! `compare`: two populations, from one output folder or two.

use std::path::Path;
use std::process::ExitCode;

use super::args::CompareArgs;
use super::terminal::{heading, listing, note, paragraph, say};
use crate::compare::Comparison;
use crate::fitted::{Fitted, has_left};
use crate::{Error, Result};

const SUBGROUPS_SHOWN: usize = 10;

fn read(subject: &str) -> Result<(Fitted, &str)> {
    let Some((out, name)) = subject
        .rsplit_once(':')
        .filter(|(out, name)| !out.is_empty() && !name.is_empty())
    else {
        return Err(Error::input(format!(
            "`{subject}` does not name an output folder and a population"
        ))
        .remedy("write OUT:POPULATION, such as out:haiku"));
    };
    let out = Path::new(out);
    let fitted = Fitted::read(out, name)?.with_choices(out)?;
    if has_left(out, name) {
        tracing::warn!(
            "`{subject}` is from an earlier run: the latest study in that folder has no `{name}`"
        );
    }
    Ok((fitted, name))
}

fn describe(comparison: &Comparison, pair: [&Fitted; 2]) -> String {
    let mut text = paragraph(&comparison.sentence) + "\n" + &listing(&comparison.table());
    if !comparison.subgroups.is_empty() {
        let (shown, all) = (
            comparison.subgroups.len().min(SUBGROUPS_SHOWN),
            comparison.subgroups.len(),
        );
        text += &heading(&format!(
            "Subgroups, worst first ({shown} of {all}; --json has them all)"
        ));
        text += &listing(&comparison.subgroup_table(shown));
    }
    text += "\n";
    text.extend(comparison.footnotes().iter().map(|own| paragraph(own)));
    for (party, own) in [&comparison.first, &comparison.second]
        .into_iter()
        .zip(pair)
    {
        text.extend(
            own.summary()
                .warnings
                .iter()
                .map(|warning| super::terminal::warning(&party.name, warning)),
        );
    }
    text
}

pub(super) fn run(args: &CompareArgs) -> Result<ExitCode> {
    if args
        .fail_above
        .is_some_and(|limit| !(0.0..=1.0).contains(&limit))
    {
        return Err(Error::input("--fail-above is out of range")
            .remedy("thresholds run from 0 to 1; try 0.05"));
    }
    let ((first, first_name), (second, second_name)) = (read(&args.first)?, read(&args.second)?);
    let names = if first_name == second_name {
        [&*args.first, &*args.second]
    } else {
        [first_name, second_name]
    };
    let comparison = Comparison::new([&first, &second], names)?.with_adoption([&first, &second])?;
    if args.fail_above.is_some() && comparison.mean_threshold_difference.is_none() {
        return Err(Error::input(
            "--fail-above watches the mean threshold, and this experiment has none",
        )
        .remedy("leave it out"));
    }
    say(&if args.json {
        crate::support::files::pretty_json(&comparison)
    } else {
        describe(&comparison, [&first, &second])
    })?;
    match args.fail_above.zip(comparison.mean_threshold_difference) {
        Some((limit, difference)) if difference.low > limit || difference.high < -limit => {
            note(&format!(
                "the difference in mean threshold, {difference}, lies wholly beyond ±{limit}"
            ));
            Ok(ExitCode::from(3))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
