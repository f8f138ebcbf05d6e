//! The quantities that are recorded from a chain, to be checked for convergence and reported.

use crate::conjoint::experiment::Term;
use crate::estimate::covariates::CovariateEffect;
use crate::estimate::sampler::ChainState;
use crate::estimate::{Measures, SocialCurve};
use crate::support::stats;

/// One number that a trace follows.
#[derive(Clone, Copy)]
pub(super) enum TracedQuantity {
    MeanThreshold,
    /// The importance of the factor with this index.
    Importance(usize),
    /// The parameter with this index in [`Tracer::parameter_names`].
    Parameter(usize),
    /// The curve's value at the knot with this index.
    CurveValue(usize),
}

/// The traced quantities in one iteration.
pub(super) struct TraceRow {
    /// This is NaN if the experiment has no thresholds.
    mean_threshold: f64,
    importances: Vec<f64>,
    parameters: Vec<f64>,
    curve: Vec<f64>,
}

impl TraceRow {
    /// The value of one quantity.
    pub fn get(&self, quantity: TracedQuantity) -> f64 {
        match quantity {
            TracedQuantity::MeanThreshold => self.mean_threshold,
            TracedQuantity::Importance(factor) => self.importances[factor],
            TracedQuantity::Parameter(index) => self.parameters[index],
            TracedQuantity::CurveValue(knot) => self.curve[knot],
        }
    }
}

/// The name of a population-level parameter, such as the `sd` of `colour:red`.
pub(super) struct ParameterName {
    pub parameter: String,
    pub term: String,
}

/// Turns the sampler's state into the quantities that users read, in their own units.
pub(super) struct Tracer<'a> {
    pub measures: &'a Measures,
    pub terms: Vec<Term>,
    /// The sampler sees each column multiplied by its unit, so that all have a similar range.
    pub units: Vec<f64>,
    pub effects: Vec<CovariateEffect>,
    /// The knots of the response to peers. The line has none.
    pub knots: Vec<f64>,
}

impl Tracer<'_> {
    /// The quantities that must converge: the mean threshold and the importances, or without
    /// thresholds the population means; and the curve between its ends.
    pub fn watched(&self) -> Vec<TracedQuantity> {
        let mut quantities = Vec::new();
        if self.measures.has_thresholds() {
            quantities.push(TracedQuantity::MeanThreshold);
            let factors = 0..self.measures.coding.factors.len();
            quantities.extend(factors.map(TracedQuantity::Importance));
        } else {
            quantities.extend((0..self.terms.len()).map(TracedQuantity::Parameter));
        }
        let inner_knots = 1..self.knots.len().saturating_sub(1);
        quantities.extend(inner_knots.map(TracedQuantity::CurveValue));
        quantities
    }

    /// The response to peers in this `state`.
    pub fn curve(&self, state: &ChainState) -> SocialCurve {
        SocialCurve {
            knots: self.knots.clone(),
            values: state.curve.clone(),
        }
    }

    /// Names every term's mean, then every term's sd, then each covariate's effect on every term.
    pub fn parameter_names(&self) -> Vec<ParameterName> {
        let mut parameters = vec!["mean".to_owned(), "sd".to_owned()];
        for effect in &self.effects {
            parameters.push(format!("effect of {}", effect.name));
        }

        let mut names = Vec::new();
        for parameter in &parameters {
            for term in &self.terms {
                names.push(ParameterName {
                    parameter: parameter.clone(),
                    term: term.name.clone(),
                });
            }
        }
        names
    }

    /// Records one iteration, given everyone's `coefficients` in their own units.
    pub fn row(&self, state: &ChainState, coefficients: &[f64]) -> TraceRow {
        let curve = self.curve(state);
        let mean_threshold = if self.measures.has_thresholds() {
            stats::mean(&self.measures.respondent_thresholds(coefficients, &curve))
        } else {
            f64::NAN
        };

        let mut parameters = Vec::with_capacity((2 + self.effects.len()) * self.terms.len());
        // The population mean is the first column of M alone.
        self.push_terms(state, &[1.0], &mut parameters);
        for term in &self.terms {
            parameters.push(self.sd(state, term));
        }
        for effect in &self.effects {
            self.push_terms(state, &effect.weights, &mut parameters);
        }

        TraceRow {
            mean_threshold,
            importances: self.measures.importances(coefficients),
            parameters,
            curve: curve.values,
        }
    }

    /// Appends each term's value in a weighted sum of the first columns of `M`.
    fn push_terms(&self, state: &ChainState, weights: &[f64], parameters: &mut Vec<f64>) {
        let mut coefficients = Vec::with_capacity(self.units.len());
        for (row, unit) in self.units.iter().enumerate() {
            coefficients.push(unit * stats::dot(state.means.row(row), weights));
        }
        for term in &self.terms {
            parameters.push(term.of(&coefficients));
        }
    }

    /// The sd of a term between respondents.
    fn sd(&self, state: &ChainState, term: &Term) -> f64 {
        let mut variance = 0.0;
        for row in term.columns.clone() {
            for column in term.columns.clone() {
                variance += state.covariance[(row, column)] * self.units[row] * self.units[column];
            }
        }
        variance.sqrt()
    }
}
