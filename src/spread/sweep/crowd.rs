//! A fitted population as the sweep sees it: respondents to draw, and their thresholds.

use super::ThresholdKind;
use crate::conjoint::persona::Persona;
use crate::estimate::{Measures, Posterior};
use crate::spread::network::Network;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Crowd<'a> {
    pub name: &'a str,
    pub posterior: &'a Posterior,
    /// Each respondent's traits, where they are known.
    pub traits: &'a [Option<Persona>],
}

/// Everyone's coefficients in one replicate, reduced to what a cascade needs.
pub(crate) struct Leanings {
    /// By how much none beats each product, respondent after respondent.
    shortfalls: Vec<f64>,
    socials: Vec<f64>,
    products: usize,
}

impl Leanings {
    /// A respondent's threshold, with `error` added to the product's utility.
    #[inline]
    pub fn threshold(&self, respondent: usize, product: usize, error: f64) -> f64 {
        Measures::threshold(
            self.shortfalls[respondent * self.products + product] - error,
            self.socials[respondent],
        )
    }
}

impl Crowd<'_> {
    pub fn leanings(&self, measures: &Measures, kind: ThresholdKind, replicate: usize) -> Leanings {
        let Posterior { size, means, .. } = self.posterior;
        let draw: Vec<f64> = match kind {
            ThresholdKind::Point => means.clone(),
            ThresholdKind::Draws => {
                let mut draws = self.posterior.joint_draws();
                draws
                    .nth(replicate % draws.len())
                    .into_iter()
                    .flatten()
                    .map(|&value| value.into())
                    .collect()
            }
        };
        let products = measures.products;
        let mut shortfalls = vec![0.0; draw.len() / size * products];
        draw.chunks(*size)
            .zip(shortfalls.chunks_mut(products))
            .for_each(|(own, cells)| measures.shortfalls(own, cells));
        Leanings {
            shortfalls,
            socials: draw.chunks(*size).map(|own| measures.social(own)).collect(),
            products,
        }
    }

    /// The respondents that a node can draw: one list for each of the network's blocks, or just one.
    pub fn pools(
        &self,
        measures: &Measures,
        kind: ThresholdKind,
        network: &Network,
    ) -> Result<Vec<Vec<u32>>> {
        let means = self.posterior.means.chunks(self.posterior.size);
        let has_threshold =
            |(own, _): &(&[f64], u32)| kind == ThresholdKind::Draws || measures.social(own) > 0.0;
        let everyone: Vec<u32> = means
            .zip(0..)
            .filter(has_threshold)
            .map(|(_, who)| who)
            .collect();
        if everyone.is_empty() {
            let cause = format!(
                "peers attract no respondent of `{}`, so none has a point threshold",
                self.name
            );
            return Err(Error::input(cause).remedy("use `thresholds = \"draws\"`"));
        }
        let Some(groups) = &network.groups else {
            return Ok(vec![everyone]);
        };
        let members = |value: &String| {
            let has_value = |&who: &u32| {
                self.traits[who as usize]
                    .as_ref()
                    .and_then(|own| own.get(&groups.column))
                    == Some(value)
            };
            Some(everyone.iter().copied().filter(has_value).collect::<Vec<_>>()).filter(|pool| !pool.is_empty()).ok_or_else(|| {
                Error::input(format!("`{}` has no respondent whose `{}` is `{value}`, as `{}` needs", self.name, groups.column, network.name))
                    .remedy("give the population `demographics` with the personas' labels, or form the blocks by another column")
            })
        };
        groups.values.iter().map(members).collect()
    }
}
