//! What a headline speaks of: whom its interval covers, and which products it averages.

use crate::conjoint::experiment::Product;
use crate::estimate::persona_count;
use crate::fitted::Fitted;
use crate::support::stats::Interval;
use crate::support::words::{counted, listed};

/// Products are named if there are no more than this.
const MAX_PRODUCTS_NAMED: usize = 5;
/// With fewer different personas than this, the allowance for who was sampled is too small.
const AMPLE_PERSONAS: usize = 20;

/// Whom an interval speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The population that the respondents were drawn from.
    Population,
    /// Only those who answered.
    Respondents,
}

impl Scope {
    /// Returns the scope of an interval that does or does not allow for who was sampled.
    pub fn new(with_sampling: bool) -> Self {
        if with_sampling {
            Self::Population
        } else {
            Self::Respondents
        }
    }

    /// Returns the scope of a fit's [`headline_threshold`].
    pub fn of_threshold(fit: &Fitted) -> Self {
        let has_allowance = fit.record.summary.mean_threshold_with_sampling.is_some();
        // The interval of imported part-worths has always come from resampling respondents.
        Self::new(has_allowance || fit.posterior.diagnostics.is_none())
    }

    /// Names whom the intervals of these `fits` speak of, as in "the interval is for …".
    pub fn whom<'a>(self, fits: impl IntoIterator<Item = &'a Fitted>) -> String {
        let mut asked = 0;
        let mut read = 0;
        for fit in fits {
            if fit.record.collection.model.is_some() {
                asked += 1;
            } else {
                read += 1;
            }
        }

        let respondents = match (read, asked) {
            (_, 0) => "respondents",
            (0, _) => "personas",
            _ => "respondents and personas",
        };
        match self {
            Self::Respondents => format!("these {respondents} only"),
            Self::Population if asked + read == 1 => {
                format!("the population that the {respondents} were drawn from")
            }
            Self::Population => format!("the populations that the {respondents} were drawn from"),
        }
    }
}

/// The mean threshold that headlines a population. It allows for who was sampled, unless the fit
/// was stored by the first release.
pub(crate) fn headline_threshold(fit: &Fitted) -> Option<Interval> {
    let summary = &fit.record.summary;
    let of_respondents = summary.mean_threshold.map(|estimate| estimate.interval);
    summary.mean_threshold_with_sampling.or(of_respondents)
}

/// Splits `fits` by the scope of their headline thresholds, and leaves out an empty part.
pub(crate) fn by_scope<'a>(
    fits: impl IntoIterator<Item = &'a Fitted>,
) -> Vec<(Scope, Vec<&'a Fitted>)> {
    let mut groups: Vec<(Scope, Vec<&Fitted>)> = Vec::new();
    for fit in fits {
        let scope = Scope::of_threshold(fit);
        match groups.iter_mut().find(|(other, _)| *other == scope) {
            Some((_, members)) => members.push(fit),
            None => groups.push((scope, vec![fit])),
        }
    }
    groups
}

/// Says whom the intervals of the headline thresholds speak of.
pub(crate) fn of_thresholds(fitted: &[Fitted]) -> String {
    let groups = by_scope(fitted);
    let mut clauses = Vec::new();
    for (scope, fits) in &groups {
        let mut clause = format!("for {}", scope.whom(fits.iter().copied()));
        if groups.len() > 1 {
            let names = fits.iter().map(|fit| &fit.record.name);
            clause += &format!(" ({})", listed(names));
        }
        clauses.push(clause);
    }

    let subject = if fitted.len() == 1 {
        "The interval of the mean threshold is"
    } else {
        "The intervals of the mean thresholds are"
    };
    format!("{subject} {}.", clauses.join(", and "))
}

/// Names the populations that have too few respondents for their intervals, if there are any.
pub(crate) fn few_respondents(fitted: &[Fitted]) -> Option<String> {
    let mut names = Vec::new();
    for fit in fitted {
        let is_few = persona_count(&fit.posterior.respondents) < AMPLE_PERSONAS;
        if is_few && Scope::of_threshold(fit) == Scope::Population {
            names.push(&fit.record.name);
        }
    }

    if names.is_empty() {
        return None;
    }
    Some(format!(
        "Fewer than {AMPLE_PERSONAS} different respondents stand for {}, which makes the \
         allowance for who was sampled too small.",
        listed(names)
    ))
}

/// Says whom the intervals of importances speak of.
pub(crate) fn of_importances(fitted: &[Fitted]) -> String {
    let mut sentence = format!(
        "Intervals of importance are for {}",
        Scope::Respondents.whom(fitted)
    );
    if fitted.iter().any(|fit| fit.posterior.diagnostics.is_none()) {
        sentence += ", except that those of imported part-worths resample respondents";
    }
    sentence + "."
}

/// Says what a mean threshold averages. `file` names the table of `products`, if there is one.
pub(crate) fn of_products(products: &[Product], file: Option<&str>) -> String {
    let count = counted(products.len(), "product");
    let mut which = match file {
        Some(file) => format!("only the {count} listed in {file}"),
        None => format!("all {count} that the design's levels allow"),
    };
    if file.is_some() && products.len() <= MAX_PRODUCTS_NAMED {
        let names = products.iter().map(|product| &product.name);
        which += &format!(" ({})", listed(names));
    }

    format!(
        "The mean threshold averages {which}. A threshold of \"never\" counts as 1, or 100% of \
         peers, and \"at once\" counts as 0."
    )
}
