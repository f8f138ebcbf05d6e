//! Self-checks on a fit, as coded warnings with a remedy.

use super::predict::Prediction;
use super::{PopulationSummary, Posterior, Warning};
use crate::support::stats;

/// With fewer none choices than this share or this count, the prior decides where none stands.
const RARE_NONE_SHARE: f64 = 0.01;
const RARE_NONE_COUNT: f64 = 10.0;
const MANY_GAPS: f64 = 0.1;
/// None shares differ when the gap is this many standard errors, and this part of the larger share.
const NONE_GAP_ERRORS: f64 = 4.0;
const NONE_GAP_PART: f64 = 0.3;
/// A fit beats chance when it does so by this many standard errors.
const CHANCE_ERRORS: f64 = 2.0;
/// The social effect is weak when it may be negative for this share of respondents.
const PUT_OFF_SHARE: f64 = 0.25;
/// Repeats are too alike when they agree this much more often than independent answers would.
const EXCESS_AGREEMENT: f64 = 0.1;

pub(super) fn run(
    summary: &PopulationSummary,
    posterior: &Posterior,
    fitted: &[Prediction],
    held_out: &[Prediction],
    design_faults: &[String],
    agreement_between_repeats: Option<f64>,
) -> Vec<Warning> {
    let findings = [
        ("none-rarely-chosen", none_rarely_chosen(summary)),
        ("not-converged", not_converged(posterior)),
        (
            "poor-fit",
            none_share_missed(summary)
                .or_else(|| no_better_than_chance(posterior, fitted, held_out)),
        ),
        ("weak-social-effect", weak_social_effect(summary)),
        ("many-gaps", many_gaps(summary)),
        ("collinear", collinear(design_faults)),
        (
            "repeats-alike",
            posterior
                .sampling
                .as_ref()
                .and_then(|_| repeats_alike(agreement_between_repeats?, fitted)),
        ),
        (
            "no-posterior",
            posterior
                .sampling
                .is_none()
                .then(|| NO_POSTERIOR.to_owned()),
        ),
    ];
    findings
        .into_iter()
        .filter_map(|(code, message)| Some(Warning::new(code, message?)))
        .collect()
}

const NO_POSTERIOR: &str = "These part-worths were fitted elsewhere, so their own uncertainty is unknown. The intervals \
    for means only resample respondents, and the others have no width. Fit the choices here for full intervals.";

fn none_rarely_chosen(summary: &PopulationSummary) -> Option<String> {
    let share = summary
        .none_share
        .filter(|_| summary.mean_threshold.is_some())?
        .observed;
    let count = (share * summary.choices as f64).round();
    (share < RARE_NONE_SHARE || count < RARE_NONE_COUNT).then(|| {
        format!(
            "None was chosen in {count} of {} tasks, so the thresholds rest on the prior more than on the answers. \
             Add less attractive levels, or show fewer alternatives in a task.",
            summary.choices
        )
    })
}

fn not_converged(posterior: &Posterior) -> Option<String> {
    let sampling = posterior
        .sampling
        .as_ref()
        .filter(|sampling| !sampling.converged)?;
    Some(format!(
        "The chains still disagreed after {} iterations each (R-hat {:.3}, effective sample size {:.0}), so the \
         figures may move. Raise `max_iterations` under [estimate].",
        sampling.iterations, sampling.max_rhat, sampling.min_ess
    ))
}

fn none_share_missed(summary: &PopulationSummary) -> Option<String> {
    let share = summary.none_share?;
    let (gap, middle) = (
        (share.observed - share.predicted).abs(),
        (share.observed + share.predicted) / 2.0,
    );
    let error = (middle * (1.0 - middle) / summary.choices as f64).sqrt();
    (gap > NONE_GAP_ERRORS * error && gap > NONE_GAP_PART * share.observed.max(share.predicted)).then(|| {
        format!(
            "None was chosen in {:.1}% of tasks, but these part-worths predict {:.1}%, so their thresholds do not \
             describe these answers. Check how none is coded, and that part-worths and choices belong together.",
            100.0 * share.observed,
            100.0 * share.predicted
        )
    })
}

/// Even random answers fit in sample, so this looks at tasks that the fit did not see. Part-worths
/// from elsewhere have no draws to leave a task out of, and can only be tried on all of them.
fn no_better_than_chance(
    posterior: &Posterior,
    fitted: &[Prediction],
    held_out: &[Prediction],
) -> Option<String> {
    let (predictions, kind) = match (held_out, &posterior.sampling) {
        ([], None) => (fitted, "the given"),
        ([], Some(_)) => (fitted, "cross-validated"),
        _ => (held_out, "held-out"),
    };
    let gain = |own: &Prediction| {
        (if held_out.is_empty() {
            own.left_out_log_density
        } else {
            own.log_density
        }) - own.log_chance
    };
    // One respondent's tasks are not independent, so respondents are the unit.
    let gains: Vec<f64> = (predictions.chunk_by(|a, b| a.respondent == b.respondent))
        .filter_map(|own| stats::average(own.iter().map(gain)))
        .collect();
    let mean = stats::average(gains.iter().copied())?;
    (mean <= CHANCE_ERRORS * stats::standard_error(&gains)).then(|| {
        format!(
            "On {kind} tasks the fit is not clearly better than guessing (a gain of {mean:.3} in log density a task), \
             so the answers may not depend on the attributes. Read some transcripts, or ask more respondents."
        )
    })
}

fn weak_social_effect(summary: &PopulationSummary) -> Option<String> {
    let put_off = summary.thresholds.as_ref()?.put_off_by_peers;
    (put_off.high > PUT_OFF_SHARE).then(|| {
        format!(
            "Peers do not make a product more attractive to {:.0}% of respondents ({:.0} to {:.0}%), and a threshold \
             divides by that effect, so many are just 0 or never. Widen the social levels, or make the signal plainer.",
            100.0 * put_off.mean,
            100.0 * put_off.low,
            100.0 * put_off.high
        )
    })
}

fn many_gaps(summary: &PopulationSummary) -> Option<String> {
    let asked = summary.gaps + summary.choices;
    (summary.gaps as f64 > MANY_GAPS * asked as f64).then(|| {
        format!(
            "{} of {asked} tasks brought no choice, and the rest may not be typical. See answers.csv for why; raise \
             `reasks` or `max_tokens`, or set `answer_format = \"json\"`.",
            summary.gaps
        )
    })
}

fn repeats_alike(agreement: f64, fitted: &[Prediction]) -> Option<String> {
    // An independent repeat makes the same choice with the chance that the fit gives that choice.
    let expected = stats::average(fitted.iter().map(|own| libm::exp(own.log_density)))?;
    (agreement > expected + EXCESS_AGREEMENT).then(|| {
        format!(
            "Repeats made the same choice in {:.0}% of tasks, where the fit expects {:.0}%. It counts each as fresh \
             evidence, so its intervals are too narrow. Take them from a run with `repeats = 1`, which buys nothing again.",
            100.0 * agreement,
            100.0 * expected
        )
    })
}

fn collinear(faults: &[String]) -> Option<String> {
    (!faults.is_empty()).then(|| {
        format!(
            "The tasks cannot tell every effect apart: {}. Those part-worths rest on the prior. Drop or merge the \
             attributes or levels concerned.",
            faults.join("; ")
        )
    })
}
