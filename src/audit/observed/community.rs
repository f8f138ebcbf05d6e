//! One observed network, and how exposed each of its members was over time.

use super::hazard::PersonPeriod;
use crate::spread::network::Network;
use crate::support::stats;

/// A network whose members' times of adoption are known.
pub(in crate::audit) struct Community {
    pub network: Network,
    /// The period, from 0, in which each node adopted, if it ever did.
    pub times: Vec<Option<usize>>,
    /// The nodes that influence each node.
    sources: Vec<Vec<u32>>,
}

impl Community {
    /// Pairs a network with the `times` of its nodes.
    pub(super) fn new(network: Network, times: Vec<Option<usize>>) -> Self {
        Self {
            sources: network.sources(|_| true),
            network,
            times,
        }
    }

    /// Iterates over the period of every adoption.
    pub(super) fn adoption_times(&self) -> impl Iterator<Item = usize> {
        self.times.iter().flatten().copied()
    }

    /// Returns the share of the sources of `node` who adopted before `period`, if it has any.
    ///
    /// The `times` are the community's own, or a shuffle of them.
    pub(super) fn exposure(
        &self,
        times: &[Option<usize>],
        node: usize,
        period: usize,
    ) -> Option<f64> {
        let has_adopted = |&source: &u32| times[source as usize].is_some_and(|time| time < period);
        stats::share(self.sources[node].iter().map(has_adopted))
    }

    /// Returns, for each member, those of the `periods` in which they could have adopted.
    pub(super) fn histories(&self, periods: usize) -> Vec<Vec<PersonPeriod>> {
        let other_members = (self.times.len() - 1) as f64;
        let mut prevalence = Vec::with_capacity(periods);
        for period in 0..periods {
            let earlier = self.adoption_times().filter(|&time| time < period).count();
            prevalence.push(earlier as f64 / other_members);
        }

        let mut histories = Vec::with_capacity(self.times.len());
        for (node, &time) in self.times.iter().enumerate() {
            let periods_at_risk = match time {
                Some(period) => period + 1,
                None => periods,
            };
            let mut history = Vec::with_capacity(periods_at_risk);
            for (period, &prevalence) in prevalence[..periods_at_risk].iter().enumerate() {
                history.push(PersonPeriod {
                    period,
                    prevalence,
                    exposure: self.exposure(&self.times, node, period).unwrap_or(0.0),
                    adopted: time == Some(period),
                });
            }
            histories.push(history);
        }
        histories
    }
}
