//! Self-checks on a fit, as coded warnings with a remedy.

use super::format::summary::NoneShare;
use super::heterogeneity::Misfit;
use super::posterior::ChainDiagnostics;
use super::{PopulationSummary, Prediction, Warning};
use crate::conjoint::choices::{Choices, design_faults};
use crate::conjoint::experiment::Experiment;
use crate::support::stats::{self, Z_90};

/// With fewer none choices than this share, the prior decides where none stands.
const RARE_NONE_SHARE: f64 = 0.01;
/// The prior also decides it with fewer none choices than this count.
const RARE_NONE_COUNT: f64 = 10.0;
/// Gaps are many when they are more than this share of the tasks.
const MANY_GAPS_SHARE: f64 = 0.1;
/// Two none shares differ only if they are this many standard errors apart.
const NONE_MISFIT_ERRORS: f64 = 4.0;
/// They must also be apart by this fraction of the larger one.
const NONE_MISFIT_FRACTION: f64 = 0.3;
/// A fit beats chance when it does so by this many standard errors.
const CHANCE_ERRORS: f64 = 2.0;
/// The social effect is weak when it may be negative for this share of respondents.
const PUT_OFF_SHARE: f64 = 0.25;
/// Repeats are poor value when they leave more than this share of the noise unchanged.
const MOSTLY_FIXED_NOISE: f64 = 0.5;
/// The response to peers is not a line if it is this far from one, on a scale from 0 to 1.
const OFF_LINE: f64 = 0.08;
/// It must also be this many of its own sds away.
const OFF_LINE_SDS: f64 = 3.0;
/// These warnings say that the fit does not describe the answers at all.
const FAILED_CHECKS: [&str; 2] = ["poor-fit", "not-converged"];

/// Everything that the self-checks look at.
pub(super) struct CheckInputs<'a> {
    pub summary: &'a PopulationSummary,
    /// This is missing for part-worths that were fitted elsewhere.
    pub diagnostics: Option<&'a ChainDiagnostics>,
    pub experiment: &'a Experiment,
    pub fitted: &'a Choices,
    /// The predictions of the fitted choices.
    pub in_sample: &'a [Prediction],
    /// The predictions of the held-out choices.
    pub out_of_sample: &'a [Prediction],
    /// What the check on each respondent's count of none found.
    pub misfit: Option<Misfit>,
}

impl Warning {
    /// Tells whether a warning with this `code` forbids any verdict.
    pub(crate) fn forbids_verdict(code: &str) -> bool {
        FAILED_CHECKS.contains(&code)
    }
}

impl PopulationSummary {
    /// The warning that forbids any verdict on this population, if there is one.
    pub(crate) fn failed_check(&self) -> Option<&Warning> {
        let mut warnings = self.warnings.iter();
        warnings.find(|warning| Warning::forbids_verdict(&warning.code))
    }

    /// Tells whether a warning has this `code`.
    pub(crate) fn has_warning(&self, code: &str) -> bool {
        self.warnings.iter().any(|warning| warning.code == code)
    }
}

/// Runs every check. Each gives a message if it finds its fault.
pub(super) fn warnings(inputs: &CheckInputs) -> Vec<Warning> {
    let findings = [
        ("none-rarely-chosen", none_rarely_chosen(inputs.summary)),
        ("not-converged", not_converged(inputs)),
        ("poor-fit", poor_fit(inputs)),
        ("weak-social-effect", weak_social_effect(inputs.summary)),
        ("non-linear-social", non_linear_social(inputs.summary)),
        ("heterogeneity-misfit", heterogeneity_misfit(inputs)),
        ("many-gaps", many_gaps(inputs.summary)),
        ("collinear", collinear(inputs)),
        ("repeats-alike", repeats_alike(inputs)),
        ("no-posterior", no_posterior(inputs)),
    ];

    let mut warnings = Vec::new();
    for (code, finding) in findings {
        if let Some(message) = finding {
            warnings.push(Warning::new(code, message));
        }
    }
    warnings
}

fn none_rarely_chosen(summary: &PopulationSummary) -> Option<String> {
    // Only thresholds depend on where none stands.
    summary.mean_threshold?;
    let share = summary.none_share?.observed;
    let tasks = summary.choices;
    let count = (share * tasks as f64).round();
    if share >= RARE_NONE_SHARE && count >= RARE_NONE_COUNT {
        return None;
    }
    Some(format!(
        "None was chosen in {count} of {tasks} tasks, so the thresholds rest on the prior more \
         than on the answers. Add less attractive levels, or show fewer alternatives in a task."
    ))
}

fn not_converged(inputs: &CheckInputs) -> Option<String> {
    let diagnostics = inputs.diagnostics?;
    if diagnostics.converged {
        return None;
    }
    Some(format!(
        "The chains still disagreed after {} iterations each (R-hat {:.3}, effective sample size \
         {:.0}), so the figures may move. Raise `max_iterations` under [estimate].",
        diagnostics.iterations, diagnostics.max_rhat, diagnostics.min_ess
    ))
}

fn poor_fit(inputs: &CheckInputs) -> Option<String> {
    none_share_missed(inputs.summary).or_else(|| no_better_than_chance(inputs))
}

fn none_share_missed(summary: &PopulationSummary) -> Option<String> {
    let NoneShare {
        observed,
        predicted,
    } = summary.none_share?;
    let difference = (observed - predicted).abs();
    let pooled = (observed + predicted) / 2.0;
    let standard_error = (pooled * (1.0 - pooled) / summary.choices as f64).sqrt();

    let is_significant = difference > NONE_MISFIT_ERRORS * standard_error;
    let is_large = difference > NONE_MISFIT_FRACTION * observed.max(predicted);
    if !is_significant || !is_large {
        return None;
    }
    Some(format!(
        "None was chosen in {:.1}% of tasks, but these part-worths predict {:.1}%, so their \
         thresholds do not describe these answers. Check how none is coded, and that part-worths \
         and choices belong together.",
        100.0 * observed,
        100.0 * predicted
    ))
}

/// Even random answers fit in sample, so this looks at tasks that the fit did not see. Part-worths
/// from elsewhere have no draws to leave a task out of, and can only be tried on all of them.
fn no_better_than_chance(inputs: &CheckInputs) -> Option<String> {
    let has_holdout = !inputs.out_of_sample.is_empty();
    let none_share = guessed_none_share(inputs);
    let gains = if has_holdout {
        gains_over_chance(inputs.out_of_sample, none_share, |task| task.log_density)
    } else {
        gains_over_chance(inputs.in_sample, none_share, |task| {
            task.left_out_log_density
        })
    };
    let gain = stats::average(gains.iter().copied())?;
    let is_like_guessing = gain <= CHANCE_ERRORS * stats::standard_error(&gains);
    if !is_like_guessing {
        return None;
    }

    let kind = if has_holdout {
        "held-out"
    } else if inputs.diagnostics.is_some() {
        "cross-validated"
    } else {
        "the given"
    };
    Some(format!(
        "On {kind} tasks the fit is not clearly better than guessing (a gain of {gain:.3} in log \
         density a task), so the answers may not depend on the attributes. Read some transcripts, \
         or ask more respondents."
    ))
}

/// How often a guess is none, if that is an option. Against even guesses, the none constant alone
/// would pass answers that ignore every attribute.
fn guessed_none_share(inputs: &CheckInputs) -> Option<f64> {
    inputs.summary.none_share?;
    let tasks = inputs.in_sample;
    let nones = tasks.iter().filter(|task| task.chose_none).count();

    // Half a count on each side keeps the share off 0 and 1.
    Some((nones as f64 + 0.5) / (tasks.len() as f64 + 1.0))
}

/// Each respondent's mean gain in log density over guessing. One respondent's tasks are not
/// independent, so respondents are the unit.
fn gains_over_chance(
    predictions: &[Prediction],
    none_share: Option<f64>,
    log_density: fn(&Prediction) -> f64,
) -> Vec<f64> {
    let mut gains = Vec::new();
    for tasks in predictions.chunk_by(|a, b| a.respondent == b.respondent) {
        let task_gains = tasks
            .iter()
            .map(|task| log_density(task) - task.log_density_of_guess(none_share));
        if let Some(gain) = stats::average(task_gains) {
            gains.push(gain);
        }
    }
    gains
}

fn weak_social_effect(summary: &PopulationSummary) -> Option<String> {
    let put_off = summary.thresholds.as_ref()?.put_off_by_peers;
    if put_off.high <= PUT_OFF_SHARE {
        return None;
    }
    Some(format!(
        "Peers do not make a product more attractive to {:.0}% of respondents ({:.0} to {:.0}%), \
         and a threshold divides by that effect, so many are just 0 or never. Widen the social \
         levels, or make the signal plainer.",
        100.0 * put_off.mean,
        100.0 * put_off.low,
        100.0 * put_off.high
    ))
}

fn many_gaps(summary: &PopulationSummary) -> Option<String> {
    let gaps = summary.gaps;
    let asked = gaps + summary.choices;
    if gaps as f64 <= MANY_GAPS_SHARE * asked as f64 {
        return None;
    }
    Some(format!(
        "{gaps} of {asked} tasks brought no choice, and the rest may not be typical. See \
         answers.csv for why; raise `reasks` or `max_tokens`, or set `answer_format = \"json\"`."
    ))
}

fn collinear(inputs: &CheckInputs) -> Option<String> {
    if inputs.fitted.respondents.is_empty() {
        return None;
    }
    let tasks = inputs.fitted.all().map(|choice| &choice.task);
    let faults = design_faults(inputs.experiment, tasks);
    if faults.is_empty() {
        return None;
    }
    Some(format!(
        "The tasks cannot tell every effect apart: {}. Those part-worths rest on the prior. Drop \
         or merge the attributes or levels concerned.",
        faults.join("; ")
    ))
}

fn repeats_alike(inputs: &CheckInputs) -> Option<String> {
    let repeats = inputs.summary.repeat_weight?;
    let agreement = inputs.fitted.agreement_between_repeats()?;
    if repeats.fixed_noise <= MOSTLY_FIXED_NOISE {
        return None;
    }
    Some(format!(
        "Repeats made the same choice in {:.0}% of tasks, far more often than independent answers \
         would, so each counts as {:.2} of an answer. More personas or tasks would add more \
         evidence for the money than repeats do.",
        100.0 * agreement,
        repeats.weight
    ))
}

fn non_linear_social(summary: &PopulationSummary) -> Option<String> {
    let curve = summary.social_curve.as_ref()?;
    if curve.is_fitted {
        return None;
    }

    let line = curve.line();
    let departure = |knot: usize| (curve.response[knot].mean - line[knot]).abs();
    let is_off_line = |&knot: &usize| {
        let response = curve.response[knot];
        let sd = (response.high - response.low) / (2.0 * Z_90);
        departure(knot) >= OFF_LINE && departure(knot) >= OFF_LINE_SDS * sd
    };
    let furthest = (0..line.len())
        .filter(is_off_line)
        .max_by(|&a, &b| departure(a).total_cmp(&departure(b)))?;

    let response = curve.response[furthest];
    Some(format!(
        "The response to peers is not a straight line. At a share of {:.0}% it has made {:.0}% of \
         its rise ({:.0} to {:.0}%), where a line makes {:.0}%. Thresholds follow the line, so \
         cascades may start too late or too soon. Set `social_response = \"monotone\"` under \
         [estimate], which buys no survey answer again.",
        100.0 * curve.shares[furthest],
        100.0 * response.mean,
        100.0 * response.low,
        100.0 * response.high,
        100.0 * line[furthest]
    ))
}

fn heterogeneity_misfit(inputs: &CheckInputs) -> Option<String> {
    let misfit = inputs.misfit.as_ref()?;
    // A poor fit puts every figure in doubt already.
    if poor_fit(inputs).is_some() {
        return None;
    }
    Some(format!(
        "{} respondents chose none {}, where the fit predicts {:.0} to {:.0}. So they are not one \
         normal population, and may be of several kinds. That puts in doubt how thresholds are \
         distributed and how far a product spreads, and the mean threshold less so. If a trait \
         tells the kinds apart, add it to `covariates` under [estimate].",
        misfit.observed, misfit.habit, misfit.predicted.low, misfit.predicted.high
    ))
}

fn no_posterior(inputs: &CheckInputs) -> Option<String> {
    if inputs.diagnostics.is_some() {
        return None;
    }
    let message = "These part-worths were fitted elsewhere, so their own uncertainty is unknown. \
                   The intervals for means only resample respondents, and the others have no \
                   width. Fit the choices here for full intervals.";
    Some(message.to_owned())
}
