//! `compare`: two populations, from one output folder or two.

use std::process::ExitCode;

use groundswell::{StoredPopulation, StoredResults};

use super::args::CompareArgs;
use super::failure::CommandFailure;
use super::terminal::{note, say, show};

/// The exit code when `--fail-above` fires.
const DRIFTED: u8 = 3;

pub(super) fn run(args: &CompareArgs) -> Result<ExitCode, CommandFailure> {
    if args
        .fail_above
        .is_some_and(|limit| !(0.0..=1.0).contains(&limit))
    {
        return Err(CommandFailure::input(
            "--fail-above is out of range",
            "thresholds run from 0 to 1; try 0.05",
        ));
    }

    let comparison = read(&args.first)?.compare(&read(&args.second)?)?;
    if args.fail_above.is_some() && comparison.mean_threshold_difference.is_none() {
        return Err(CommandFailure::input(
            "--fail-above watches the mean threshold, and this experiment has none",
            "leave it out",
        ));
    }

    if args.json {
        say(&comparison.json)?;
    } else {
        show(&comparison.text)?;
    }

    if let Some(limit) = args.fail_above
        && let Some(difference) = comparison.mean_threshold_difference
        && (difference.low > limit || difference.high < -limit)
    {
        note(&format!(
            "the difference in mean threshold, {difference}, lies wholly beyond ±{limit}"
        ));
        return Ok(ExitCode::from(DRIFTED));
    }
    Ok(ExitCode::SUCCESS)
}

/// Reads the population that an argument of the form `OUT:POPULATION` names.
fn read(argument: &str) -> Result<StoredPopulation, CommandFailure> {
    let (out, name) = argument.rsplit_once(':').unwrap_or_default();
    if out.is_empty() || name.is_empty() {
        return Err(CommandFailure::input(
            format!("`{argument}` does not name an output folder and a population"),
            "write OUT:POPULATION, such as out:haiku",
        ));
    }
    Ok(StoredResults::open(out)?.population(name)?)
}
