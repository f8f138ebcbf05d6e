//! The mean thresholds in words.

use super::{joined, share_with_interval};
use crate::fitted::Fitted;
use crate::present::doubts::Doubts;
use crate::present::report::Report;
use crate::present::scope::{Scope, by_scope, headline_threshold};
use crate::support::words::listed;

/// Gives the mean threshold of each population whose fit passed its checks, the baseline's first.
pub(super) fn text(report: &Report) -> Option<String> {
    let mut fits: Vec<&Fitted> = report.fitted.iter().collect();
    fits[..=report.baseline].rotate_right(1);
    fits.retain(|&fit| !Doubts::of([fit]).forbid_verdict());

    let groups = by_scope(fits).into_iter();
    joined(groups.map(|(scope, fits)| sentence(report, scope, &fits)))
}

/// Gives the thresholds of `fits`, whose intervals have the same `scope`.
fn sentence(report: &Report, scope: Scope, fits: &[&Fitted]) -> Option<String> {
    let (first, others) = fits.split_first()?;
    let mut text = format!(
        "It takes {} of peers, on average, to move {}",
        share_with_interval(headline_threshold(first)?),
        report.label(&first.record.name)
    );

    let mut shares = Vec::new();
    for fit in others {
        let threshold = headline_threshold(fit)?;
        shares.push(format!(
            "{:.0}% for {} ({:.0} to {:.0}%)",
            100.0 * threshold.mean,
            fit.record.name,
            100.0 * threshold.low,
            100.0 * threshold.high
        ));
    }
    if shares.is_empty() {
        text += "; the interval is";
    } else {
        text += &format!(", against {}; the intervals are", listed(shares));
    }
    Some(format!("{text} for {}.", scope.whom(fits.iter().copied())))
}
