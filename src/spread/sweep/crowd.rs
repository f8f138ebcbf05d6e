//! A fitted population as a sweep sees it: respondents to draw, and their thresholds.

use super::ThresholdKind;
use crate::conjoint::persona::Persona;
use crate::estimate::{Measures, Posterior};
use crate::spread::network::Network;
use crate::{Error, Result};

/// A fitted population from which the nodes of a network are drawn.
#[derive(Clone, Copy)]
pub(crate) struct Crowd<'a> {
    pub name: &'a str,
    pub posterior: &'a Posterior,
    /// Each respondent's traits, where they are known.
    pub traits: &'a [Option<Persona>],
}

/// Everyone's coefficients in one replicate, reduced to what a cascade needs.
pub(crate) struct Leanings {
    /// By how much the none option beats each product, respondent after respondent.
    shortfalls: Vec<f64>,
    /// The utility that each respondent gets from the adoption of peers.
    social_coefficients: Vec<f64>,
    products: usize,
}

impl Leanings {
    /// Returns a respondent's threshold, with `error` added to the product's utility.
    #[inline]
    pub fn threshold(&self, respondent: usize, product: usize, error: f64) -> f64 {
        let shortfall = self.shortfalls[respondent * self.products + product];
        Measures::threshold(shortfall - error, self.social_coefficients[respondent])
    }
}

impl Crowd<'_> {
    /// Works out what every respondent's thresholds are made of in one replicate.
    pub fn leanings(&self, measures: &Measures, kind: ThresholdKind, replicate: usize) -> Leanings {
        let coefficients = self.coefficients(kind, replicate);
        let by_respondent = coefficients.chunks(self.posterior.size);
        let products = measures.product_count;

        let mut shortfalls = vec![0.0; by_respondent.len() * products];
        let mut social_coefficients = Vec::with_capacity(by_respondent.len());
        for (coefficients, row) in by_respondent.zip(shortfalls.chunks_mut(products)) {
            measures.shortfalls(coefficients, row);
            social_coefficients.push(measures.social(coefficients));
        }
        Leanings {
            shortfalls,
            social_coefficients,
            products,
        }
    }

    /// Returns everyone's coefficients in one replicate, respondent after respondent.
    fn coefficients(&self, kind: ThresholdKind, replicate: usize) -> Vec<f64> {
        match kind {
            ThresholdKind::Point => self.posterior.means.clone(),
            ThresholdKind::Draws => {
                let mut draws = self.posterior.joint_draws();
                let draw = draws.nth(replicate % draws.len()).unwrap_or_default();
                draw.iter().copied().map(f64::from).collect()
            }
        }
    }

    /// Lists the respondents that a node can draw, for each of the network's blocks.
    ///
    /// A network without blocks has just one list.
    pub fn pools(
        &self,
        measures: &Measures,
        kind: ThresholdKind,
        network: &Network,
    ) -> Result<Vec<Vec<u32>>> {
        let respondents = self.respondents_with_thresholds(measures, kind)?;
        let Some(groups) = &network.groups else {
            return Ok(vec![respondents]);
        };

        let mut pools = Vec::new();
        for value in &groups.values {
            let mut pool = respondents.clone();
            pool.retain(|&respondent| self.has_trait(respondent, &groups.column, value));
            if pool.is_empty() {
                let cause = format!(
                    "`{}` has no respondent whose `{}` is `{value}`, as `{}` needs",
                    self.name, groups.column, network.name
                );
                return Err(Error::input(cause).remedy(
                    "give the population `demographics` with the personas' labels, or form the \
                     blocks by another column",
                ));
            }
            pools.push(pool);
        }
        Ok(pools)
    }

    /// Lists everyone, except that a point threshold needs a respondent whom peers attract.
    fn respondents_with_thresholds(
        &self,
        measures: &Measures,
        kind: ThresholdKind,
    ) -> Result<Vec<u32>> {
        let mut respondents = Vec::new();
        for (respondent, means) in self.posterior.means.chunks(self.posterior.size).enumerate() {
            if kind == ThresholdKind::Draws || measures.social(means) > 0.0 {
                respondents.push(respondent as u32);
            }
        }

        if respondents.is_empty() {
            let cause = format!(
                "peers attract no respondent of `{}`, so none has a point threshold",
                self.name
            );
            return Err(Error::input(cause).remedy("use `thresholds = \"draws\"`"));
        }
        Ok(respondents)
    }

    fn has_trait(&self, respondent: u32, column: &str, value: &str) -> bool {
        match &self.traits[respondent as usize] {
            Some(persona) => persona.get(column) == Some(value),
            None => false,
        }
    }
}
