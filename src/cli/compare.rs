//! `compare`: two populations, from one output folder or two.

use std::process::ExitCode;

use groundswell::{
    CompareOptions, DriftGate, GateOutcome, Interval, StoredPopulation, StoredResults,
};

use super::args::CompareArgs;
use super::failure::CommandFailure;
use super::terminal::{note, say, show};

/// The exit code when `--fail-above` fires.
const DRIFTED: u8 = 3;
/// The exit code when `--strict` meets an inconclusive gate.
const INCONCLUSIVE: u8 = 4;

pub(super) fn run(args: &CompareArgs) -> Result<ExitCode, CommandFailure> {
    let mut options =
        CompareOptions::default().allow_different_wording(args.allow_different_wording);
    if let Some(tolerance) = args.fail_above {
        options = options.fail_above(tolerance);
    }
    let comparison = read(&args.first)?.compare_with(&read(&args.second)?, &options)?;

    if args.json {
        say(&comparison.json)?;
    } else {
        show(&comparison.text)?;
    }

    if let Some(gate) = &comparison.gate
        && let Some(difference) = comparison.mean_threshold_difference
    {
        return Ok(conclude(gate, difference, args.strict));
    }
    Ok(ExitCode::SUCCESS)
}

/// Picks the exit code, and gives the reason for any other than 0.
fn conclude(gate: &DriftGate, difference: Interval, is_strict: bool) -> ExitCode {
    let tolerance = gate.tolerance;
    match gate.outcome {
        GateOutcome::Beyond => {
            note(&format!(
                "the difference in mean threshold, {difference}, lies wholly beyond ±{tolerance}"
            ));
            ExitCode::from(DRIFTED)
        }
        GateOutcome::Inconclusive if is_strict => {
            note(&gate.sentence);
            ExitCode::from(INCONCLUSIVE)
        }
        // Scripts rely on this alarm, which asks less than a verdict on the populations does.
        GateOutcome::Inconclusive if gate.alarm => {
            note(&format!(
                "the gate is inconclusive, but the difference between the fits of the respondents \
                 at hand lies wholly beyond ±{tolerance}; with --strict, the gate alone sets the \
                 exit code"
            ));
            ExitCode::from(DRIFTED)
        }
        GateOutcome::Inconclusive | GateOutcome::Within => ExitCode::SUCCESS,
    }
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
