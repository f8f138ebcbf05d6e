//! The true part-worths that a mock gives each persona.

use super::MockProfile;
use crate::conjoint::experiment::{Attribute, Experiment};
use crate::conjoint::persona::Persona;
use crate::estimate::Measures;
use crate::support::seed::{Draw, Stream};
use crate::support::stats::{mean, sorted};

/// One persona's true part-worths.
pub(crate) struct Tastes {
    attributes: Vec<AttributeTaste>,
    /// The weight of the social signal.
    pub social: f64,
    /// The power to which the share of peers is raised.
    social_power: f64,
    /// The utility of the none option.
    pub none: f64,
}

/// What one attribute is worth to a persona.
enum AttributeTaste {
    Slope(f64),
    /// Each level has a part-worth.
    Levels(Vec<f64>),
}

impl AttributeTaste {
    fn utility(&self, cell: f64) -> f64 {
        match self {
            Self::Slope(slope) => slope * cell,
            Self::Levels(partworths) => partworths[cell as usize],
        }
    }
}

impl Tastes {
    /// Returns the utility of a profile or a product, or of the none option if there are no cells.
    pub fn utility(&self, cells: Option<&[f64]>) -> f64 {
        let Some(cells) = cells else {
            return self.none;
        };

        let tastes = self.attributes.iter().zip(cells);
        let product: f64 = tastes.map(|(taste, &cell)| taste.utility(cell)).sum();
        let social = match cells.get(self.attributes.len()) {
            Some(share) => self.social * libm::pow(*share, self.social_power),
            None => 0.0,
        };
        product + social
    }

    /// Returns the unclipped share of peers at which `product` is as good as the none option.
    pub fn threshold(&self, product: &[f64]) -> f64 {
        let shortfall = self.none - self.utility(Some(product));
        let on_line = Measures::threshold(shortfall, self.social);
        if on_line > 0.0 {
            libm::pow(on_line, self.social_power.recip())
        } else {
            on_line
        }
    }
}

/// Draws how a persona differs from the average. The average persona has no stream.
struct Deviations(Option<Stream>);

impl Deviations {
    fn draw(&mut self, sd: f64) -> f64 {
        match &mut self.0 {
            Some(stream) => sd * stream.normal(),
            None => 0.0,
        }
    }
}

impl MockProfile {
    /// Returns the part-worths of `persona`, or of the average persona, when it is shown `texts`.
    pub fn tastes(
        &self,
        experiment: &Experiment,
        persona: Option<&Persona>,
        texts: &[&str],
    ) -> Tastes {
        let mut deviations = Deviations(persona.map(|persona| self.stream("tastes", &persona.id)));

        let social = self.social.mean + deviations.draw(self.social.sd);
        let shift = self.threshold_effect(persona, texts);
        let threshold = self.threshold.mean + shift + deviations.draw(self.threshold.sd);
        let mut none = social * threshold;

        let mut attributes = Vec::new();
        for attribute in &experiment.attributes {
            if attribute.is_numeric() {
                let cells = sorted(&attribute.cells());
                let low = cells.first().copied().unwrap_or(0.0);
                let high = cells.last().copied().unwrap_or(1.0);
                let slope = self.draw_slope(attribute, high - low, &mut deviations);
                attributes.push(AttributeTaste::Slope(slope));

                // This makes the threshold that of a product in the middle of the range.
                none += slope * (low + high) / 2.0;
            } else {
                let partworths = self.draw_partworths(attribute, &mut deviations);
                attributes.push(AttributeTaste::Levels(partworths));
            }
        }

        Tastes {
            attributes,
            social,
            social_power: self.social_power,
            none,
        }
    }

    /// Unless a slope is listed, utility falls as far over the attribute's `range` as it does from
    /// the first level of a categorical attribute to the last.
    fn draw_slope(&self, attribute: &Attribute, range: f64, deviations: &mut Deviations) -> f64 {
        let unit = 2.0 / range;
        let mean_slope = match self.partworths.get(&attribute.name) {
            Some(listed) => listed[0],
            None => -self.taste.mean * unit,
        };
        mean_slope + deviations.draw(self.taste.sd) * unit
    }

    /// Unless they are listed, mean part-worths fall evenly from the first level to the last. A
    /// persona's deviations from them sum to zero.
    fn draw_partworths(&self, attribute: &Attribute, deviations: &mut Deviations) -> Vec<f64> {
        let count = attribute.levels.len();
        let drawn: Vec<f64> = (0..count).map(|_| deviations.draw(self.taste.sd)).collect();
        let mean_deviation = mean(&drawn);

        let listed = self.partworths.get(&attribute.name);
        let mut partworths = Vec::with_capacity(count);
        for (level, deviation) in drawn.into_iter().enumerate() {
            let mean_partworth = match listed {
                Some(listed) => listed[level],
                None => self.taste.mean * (1.0 - 2.0 * level as f64 / (count - 1) as f64),
            };
            partworths.push(mean_partworth + deviation - mean_deviation);
        }
        partworths
    }
}
