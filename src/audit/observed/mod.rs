//! Real networks with observed times of adoption: does the network help to predict them?

mod hazard;
mod source;

use hazard::{Risk, held_out_gains};
use serde::{Deserialize, Serialize};
pub(super) use source::ObservedSource;

use crate::spread::network::{Network, NetworkStatistics};
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval, permutation_p};
use crate::survey::quality::{ERROR_RATE, Status, Verdict, p_value};

const SHUFFLES: usize = 999;
/// Adoptions after the first period that a test needs.
const FEWEST_ADOPTIONS: usize = 30;

/// Some communities, and the period, from 0, in which each of their members adopted.
#[derive(Clone, Debug)]
pub(crate) struct Observed {
    pub name: String,
    pub(super) communities: Vec<Community>,
    periods: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Community {
    pub network: Network,
    /// Those who influence each node.
    sources: Vec<Vec<u32>>,
    pub times: Vec<Option<usize>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObservedResult {
    pub name: String,
    pub people: usize,
    pub adopters: usize,
    pub networks: Vec<NetworkStatistics>,
    /// The held-out log likelihood that exposure adds for each person, over a hazard that knows no ties.
    pub network_gain: Option<Interval>,
    /// The same when exposure acts through each population's thresholds.
    pub threshold_gains: Vec<ThresholdGain>,
    pub network_predicts: Verdict,
    /// Adopters' mean exposure when they adopted, and its range with times shuffled within communities.
    pub exposure_threshold: Option<f64>,
    pub shuffled_threshold: Option<Interval>,
    pub thresholds_beat_chance: Verdict,
}

/// The held-out gain when exposure acts through one population's thresholds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "(String, Interval)", from = "(String, Interval)")]
pub(crate) struct ThresholdGain {
    pub population: String,
    pub gain: Interval,
}

impl From<ThresholdGain> for (String, Interval) {
    fn from(gain: ThresholdGain) -> Self {
        (gain.population, gain.gain)
    }
}

impl From<(String, Interval)> for ThresholdGain {
    fn from((population, gain): (String, Interval)) -> Self {
        Self { population, gain }
    }
}

impl Community {
    /// For each person, the periods in which they could have adopted.
    fn risks(&self, periods: usize) -> impl Iterator<Item = Vec<Risk>> {
        let (times, others) = (&self.times, (self.times.len() - 1) as f64);
        let earlier = |period| {
            times
                .iter()
                .flatten()
                .filter(|&&time| time < period)
                .count()
        };
        let prevalence: Vec<f64> = (0..periods)
            .map(|period| earlier(period) as f64 / others)
            .collect();
        (0..times.len()).map(move |node| {
            let risk = |period| Risk {
                period,
                prevalence: prevalence[period],
                exposure: self.exposure(times, node, period).unwrap_or(0.0),
                adopted: times[node] == Some(period),
            };
            (0..times[node].map_or(periods, |time| time + 1))
                .map(risk)
                .collect()
        })
    }

    /// The share of a node's sources who adopted before `period`.
    fn exposure(&self, times: &[Option<usize>], node: usize, period: usize) -> Option<f64> {
        stats::share(
            self.sources[node]
                .iter()
                .map(|&other| times[other as usize].is_some_and(|time| time < period)),
        )
    }
}

impl Observed {
    pub fn fingerprint(&self) -> String {
        super::format::observed_hash(self)
    }

    fn risks(&self) -> Vec<Vec<Risk>> {
        self.communities
            .iter()
            .flat_map(|own| own.risks(self.periods))
            .collect()
    }

    fn mean_threshold(&self, times: &[Vec<Option<usize>>]) -> Option<f64> {
        stats::average(self.communities.iter().zip(times).flat_map(|(own, times)| {
            (0..times.len()).filter_map(move |node| own.exposure(times, node, times[node]?))
        }))
    }

    /// `populations` gives, for each, the share whose threshold an exposure would meet.
    pub fn score(&self, populations: &[(&str, &dyn Fn(f64) -> f64)], seed: Seed) -> ObservedResult {
        let mut times: Vec<_> = self
            .communities
            .iter()
            .map(|own| own.times.clone())
            .collect();
        let later = times
            .iter()
            .flatten()
            .flatten()
            .filter(|&&time| time > 0)
            .count();
        let too_few = Status::NotTested.because(format!(
            "It needs {FEWEST_ADOPTIONS} adoptions after the first period, by people with ties, and there are {later} at most."
        ));
        let mut scored = ObservedResult {
            name: self.name.clone(),
            people: times.iter().map(Vec::len).sum(),
            adopters: times.iter().flatten().flatten().count(),
            networks: self
                .communities
                .iter()
                .map(|own| own.network.describe())
                .collect(),
            network_gain: None,
            threshold_gains: Vec::new(),
            network_predicts: too_few.clone(),
            exposure_threshold: self.mean_threshold(&times),
            shuffled_threshold: None,
            thresholds_beat_chance: too_few,
        };
        let Some(threshold) = scored
            .exposure_threshold
            .filter(|_| later >= FEWEST_ADOPTIONS)
        else {
            return scored;
        };

        let risks = self.risks();
        let gains = |effect: &dyn Fn(f64) -> f64| {
            held_out_gains(&risks, self.periods, effect, seed.named("folds"))
        };
        let own = gains(&|exposure| exposure);
        let (gain, p) = (
            Interval::of_mean(&own),
            stats::normal_cdf(-stats::mean(&own) / stats::standard_error(&own)),
        );
        let (status, verb) = if p < ERROR_RATE {
            (Status::Pass, "predicts")
        } else {
            (Status::Fail, "does not clearly predict")
        };
        scored.network_predicts = status.because(format!(
            "Exposure {verb} the time of adoption better than the calendar and the community's own adoption: held-out log likelihood changes by {gain:.4} a person."
        ));
        scored.network_gain = Some(gain);
        scored.threshold_gains = populations
            .iter()
            .map(|(name, effect)| ThresholdGain {
                population: (*name).to_owned(),
                gain: Interval::of_mean(&gains(effect)),
            })
            .collect();

        let mut stream = seed.named("shuffles").stream();
        let shuffle = |_| {
            times.iter_mut().for_each(|own| stream.shuffle(own));
            self.mean_threshold(&times)
        };
        let shuffled: Vec<f64> = (0..SHUFFLES).filter_map(shuffle).collect();
        let (null, p) = (Interval::of(&shuffled), permutation_p(threshold, &shuffled));
        let (status, verb) = if p <= ERROR_RATE {
            (Status::Pass, "exceeds")
        } else {
            (Status::Fail, "does not clearly exceed")
        };
        scored.thresholds_beat_chance = status.because(format!(
            "Adopters' mean exposure, {threshold:.3}, {verb} {null} with times shuffled within communities ({}).",
            p_value(p)
        ));
        ObservedResult {
            shuffled_threshold: Some(null),
            ..scored
        }
    }
}
