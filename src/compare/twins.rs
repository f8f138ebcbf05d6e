//! How well a model that plays real respondents tracks them.
//!
//! Nothing here changes an estimate. The saving is what prediction-powered inference (Angelopoulos
//! and others 2023) could take off the variance of people's mean, at its best.

use std::collections::BTreeMap;

use super::respondents::{ids_and_traits, traits_conflict};
use super::sampling::SampledSides;
use crate::conjoint::persona::original_id;
use crate::estimate::{Evidence, persona_count};
use crate::fitted::Fitted;
use crate::support::stats::{self, Interval, Z_90};

/// A correlation among fewer people than this says nothing.
const MIN_PEOPLE: usize = 10;
/// Thresholds that vary less than this differ only by rounding.
const MIN_SD: f64 = 1e-6;

/// The agreement between people and the personas that play them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Twins {
    /// Which side is the model: 0 for the first, and 1 for the second.
    pub model_side: usize,
    /// The number of people who have a twin, n.
    pub people: usize,
    /// The number of different personas that the model played, N.
    pub personas: usize,
    /// The correlation between a person's mean threshold and their twin's, r.
    pub correlation: Interval,
}

impl Twins {
    /// Correlates the sides, if one is a model whose personas are the other's respondents.
    pub(super) fn find(fits: [&Fitted; 2], sampled: &SampledSides) -> Option<Self> {
        let model_side = match fits.map(|fitted| is_model(fitted.record.summary.evidence)) {
            [true, false] => 0,
            [false, true] => 1,
            _ => return None,
        };
        let people_side = 1 - model_side;
        let twins_by_person = match_twins(fits[model_side], fits[people_side]);

        // A few shared ids among many are a coincidence.
        let people = twins_by_person.len();
        let personas = persona_count(&fits[model_side].posterior.respondents);
        let smaller_side = personas.min(fits[people_side].posterior.respondents.len());
        if people < MIN_PEOPLE || 2 * people < smaller_side {
            return None;
        }

        let mut of_people = Vec::new();
        let mut of_twins = Vec::new();
        let model_means = &sampled.sides[model_side].means;
        for (person, twins) in twins_by_person {
            of_people.push(sampled.sides[people_side].means[person]);
            of_twins.push(stats::average(twins.iter().map(|&twin| model_means[twin]))?);
        }
        Some(Self {
            model_side,
            people,
            personas: personas.max(people),
            correlation: correlation(&of_people, &of_twins)?,
        })
    }

    /// The share of the variance of people's mean that these twins could save: r²(1 − n/N).
    pub fn saving(&self) -> f64 {
        self.saving_limit() * (1.0 - self.people as f64 / self.personas as f64)
    }

    /// The same share with any number of twins: r².
    pub fn saving_limit(&self) -> f64 {
        self.correlation.mean.powi(2)
    }

    /// That limit if r lies at the end of its interval that is further from 0.
    pub fn saving_limit_high(&self) -> f64 {
        let Interval { low, high, .. } = self.correlation;
        low.abs().max(high.abs()).powi(2)
    }
}

fn is_model(evidence: Evidence) -> bool {
    matches!(evidence, Evidence::Model | Evidence::Mock)
}

/// Lists the model's respondents by the index of the person whom they play. A persona that was
/// drawn twice gives its person two twins.
fn match_twins(model: &Fitted, people: &Fitted) -> BTreeMap<usize, Vec<usize>> {
    let mut people_by_id = BTreeMap::new();
    for (person, (id, traits)) in ids_and_traits(people).enumerate() {
        people_by_id.insert(id.as_str(), (person, traits));
    }

    let mut twins_by_person: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (twin, (id, twin_traits)) in ids_and_traits(model).enumerate() {
        let found = people_by_id
            .get(original_id(id))
            .or_else(|| people_by_id.get(id.as_str()));
        if let Some(&(person, traits)) = found
            && !traits_conflict(twin_traits, traits)
        {
            twins_by_person.entry(person).or_default().push(twin);
        }
    }
    twins_by_person
}

/// Returns Pearson's r with Fisher's interval, unless one side does not vary.
fn correlation(xs: &[f64], ys: &[f64]) -> Option<Interval> {
    let x_sd = stats::sd(xs);
    let y_sd = stats::sd(ys);
    if x_sd < MIN_SD || y_sd < MIN_SD {
        return None;
    }

    let r = (stats::covariance(xs, ys) / (x_sd * y_sd)).clamp(-1.0, 1.0);
    let margin = Z_90 / (xs.len() as f64 - 3.0).sqrt();
    Some(Interval {
        mean: r,
        low: libm::tanh(libm::atanh(r) - margin),
        high: libm::tanh(libm::atanh(r) + margin),
    })
}
