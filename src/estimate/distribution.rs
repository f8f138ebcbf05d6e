//! How thresholds are distributed over respondents and products.

use super::format::summary::ThresholdDistribution;
use super::{Measures, Posterior, SocialCurve, clipped};
use crate::support::stats::{self, Interval};

/// Thresholds are counted in this many bins between the masses at 0 and 1.
const BINS: usize = 20;

impl ThresholdDistribution {
    /// Counts the thresholds in every joint draw. The experiment must have thresholds.
    pub(super) fn of(posterior: &Posterior, measures: &Measures) -> Self {
        let thresholds_per_draw = (posterior.respondents.len() * measures.product_count) as f64;
        let mut bin_counts = [0.0; BINS];
        let mut first_exposure = Vec::new();
        let mut never = Vec::new();
        let mut put_off_by_peers = Vec::new();
        let mut spread = Vec::new();

        for (draw, curve) in posterior.curved_draws() {
            let counts = DrawCounts::of(draw, curve, measures, &mut bin_counts);
            first_exposure.push(counts.first_exposure / thresholds_per_draw);
            never.push(counts.never / thresholds_per_draw);
            put_off_by_peers.push(counts.put_off_by_peers / posterior.respondents.len() as f64);
            spread.push(stats::sd(&counts.respondent_means));
        }

        let total = thresholds_per_draw * posterior.joint_draws().len() as f64;
        let left_out_of_point = posterior
            .respondent_means()
            .filter(|means| measures.social(means) <= 0.0)
            .count();
        Self {
            first_exposure: Interval::of(&first_exposure),
            never: Interval::of(&never),
            put_off_by_peers: Interval::of(&put_off_by_peers),
            spread: Interval::of(&spread),
            bins: bin_counts.iter().map(|count| count / total).collect(),
            left_out_of_point,
        }
    }

    /// The share of thresholds that are met when `exposure` is the share of peers who have adopted.
    pub fn share_met_by(&self, exposure: f64) -> f64 {
        let mut from_bins = 0.0;
        for (bin, share) in self.bins.iter().enumerate() {
            let part_met = (exposure * BINS as f64 - bin as f64).clamp(0.0, 1.0);
            from_bins += share * part_met;
        }
        if exposure > 0.0 {
            self.first_exposure.mean + from_bins
        } else {
            0.0
        }
    }
}

/// What one joint draw says of the thresholds.
#[derive(Default)]
struct DrawCounts {
    /// The number of thresholds of 0 or less.
    first_exposure: f64,
    /// The number of thresholds above 1.
    never: f64,
    /// The number of respondents whose social weight is 0 or less.
    put_off_by_peers: f64,
    /// Each respondent's clipped threshold, averaged over the products.
    respondent_means: Vec<f64>,
}

impl DrawCounts {
    /// Counts one draw, and adds its thresholds between 0 and 1 to `bin_counts`.
    fn of(
        draw: &[f32],
        curve: &SocialCurve,
        measures: &Measures,
        bin_counts: &mut [f64; BINS],
    ) -> Self {
        let mut counts = Self::default();
        let mut thresholds = vec![0.0; measures.product_count];
        for coefficients in draw.chunks(measures.coding.size) {
            measures.thresholds(coefficients, curve, &mut thresholds);
            for &threshold in &thresholds {
                if threshold <= 0.0 {
                    counts.first_exposure += 1.0;
                } else if threshold <= 1.0 {
                    let bin = (threshold * BINS as f64) as usize;
                    bin_counts[bin.min(BINS - 1)] += 1.0;
                } else {
                    counts.never += 1.0;
                }
            }

            if measures.social(coefficients) <= 0.0 {
                counts.put_off_by_peers += 1.0;
            }
            if let Some(mean) = stats::average(thresholds.iter().copied().map(clipped)) {
                counts.respondent_means.push(mean);
            }
        }
        counts
    }
}
