//! Rank-normalised R-hat and effective sample sizes, after Vehtari, Gelman, Simpson, Carpenter and
//! Bürkner (2021), "Rank-normalization, folding, and localization".
//!
//! Throughout, `draws` holds chains of `length` draws each, laid end to end.

use super::{dot, mean, normal_quantile, quantile, sorted, variance};

/// Chains that are stuck apart give this R-hat, and not an infinity that JSON cannot hold.
const MAX_RHAT: f64 = 99.0;
/// Autocorrelations at this many of the longest lags rest on too few draws to be summed.
const UNUSED_LAGS: usize = 5;

/// How well several chains agree about one quantity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convergence {
    /// The larger of the R-hats for location and for scale.
    pub rhat: f64,
    /// The effective sample size for the centre of the distribution.
    pub ess_bulk: f64,
    /// The smaller of the effective sample sizes for the 5% and 95% quantiles.
    pub ess_tail: f64,
}

/// Diagnoses `chains` chains of equal length, laid end to end in `draws`.
pub(crate) fn convergence(draws: &[f64], chains: usize) -> Convergence {
    // Each half counts as a chain, so that a chain that drifts disagrees with itself.
    let full_length = draws.len() / chains;
    let length = full_length / 2;
    let mut halves = Vec::with_capacity(draws.len());
    for chain in draws.chunks(full_length) {
        halves.extend_from_slice(&chain[..length]);
        halves.extend_from_slice(&chain[full_length - length..]);
    }

    let ordered = sorted(draws);
    let median = quantile(&ordered, 0.5);
    let folded: Vec<f64> = halves.iter().map(|draw| (draw - median).abs()).collect();
    let scores = normal_scores(&halves);

    let location_rhat = rhat(&scores, length);
    let scale_rhat = rhat(&normal_scores(&folded), length);
    let lower_ess = quantile_ess(&halves, length, quantile(&ordered, 0.05));
    let upper_ess = quantile_ess(&halves, length, quantile(&ordered, 0.95));
    Convergence {
        rhat: location_rhat.max(scale_rhat),
        ess_bulk: ess(&scores, length),
        ess_tail: lower_ess.min(upper_ess),
    }
}

/// Replaces each draw by the normal quantile of its rank. Ties share their mean rank.
fn normal_scores(draws: &[f64]) -> Vec<f64> {
    let mut ranked: Vec<(usize, f64)> = draws.iter().copied().enumerate().collect();
    ranked.sort_unstable_by(|(_, a), (_, b)| a.total_cmp(b));

    let mut scores = vec![0.0; draws.len()];
    let mut below = 0;
    for ties in ranked.chunk_by(|(_, a), (_, b)| a == b) {
        let rank = below as f64 + (ties.len() + 1) as f64 / 2.0;
        // The offsets are Blom's.
        let score = normal_quantile((rank - 0.375) / (draws.len() as f64 + 0.25));
        for &(index, _) in ties {
            scores[index] = score;
        }
        below += ties.len();
    }
    scores
}

/// The two estimates of the posterior's variance that agree once the chains have mixed.
struct ChainVariances {
    /// The mean variance within a chain.
    within: f64,
    /// The estimate that also counts the variance between chains.
    total: f64,
}

impl ChainVariances {
    fn of(draws: &[f64], length: usize) -> Self {
        let variances: Vec<f64> = draws.chunks(length).map(variance).collect();
        let means: Vec<f64> = draws.chunks(length).map(mean).collect();
        let within = mean(&variances);
        let between = variance(&means);
        Self {
            within,
            total: within * (length - 1) as f64 / length as f64 + between,
        }
    }
}

fn is_constant(draws: &[f64]) -> bool {
    draws.iter().all(|&draw| draw == draws[0])
}

fn rhat(draws: &[f64], length: usize) -> f64 {
    if is_constant(draws) {
        return 1.0;
    }
    let variances = ChainVariances::of(draws, length);
    (variances.total / variances.within).sqrt().min(MAX_RHAT)
}

/// Returns the effective sample size for the share of draws up to `cutoff`.
fn quantile_ess(draws: &[f64], length: usize, cutoff: f64) -> f64 {
    let indicators: Vec<f64> = draws
        .iter()
        .map(|&draw| f64::from(draw <= cutoff))
        .collect();
    ess(&indicators, length)
}

/// Returns the effective sample size, summing autocorrelations by Geyer's initial monotone
/// sequence.
fn ess(draws: &[f64], length: usize) -> f64 {
    let count = draws.len() as f64;
    if is_constant(draws) {
        return count;
    }

    let autocorrelation = Autocorrelation::of(draws, length);
    let mut autocorrelation_time = -1.0;
    let mut smallest_pair = f64::INFINITY;
    for lag in (0..length.saturating_sub(1)).step_by(2) {
        let even = autocorrelation.at(lag);
        let pair = even + autocorrelation.at(lag + 1);
        if pair <= 0.0 || lag + UNUSED_LAGS >= length {
            autocorrelation_time += even.max(0.0);
            break;
        }
        smallest_pair = pair.min(smallest_pair);
        autocorrelation_time += 2.0 * smallest_pair;
    }

    // The floor keeps the estimate stable for antithetic chains.
    count / autocorrelation_time.max(1.0 / count.log10())
}

/// The autocorrelation of several chains together, worked out for one lag at a time.
struct Autocorrelation {
    /// Each draw less the mean of its chain.
    centred: Vec<f64>,
    length: usize,
    variances: ChainVariances,
}

impl Autocorrelation {
    fn of(draws: &[f64], length: usize) -> Self {
        let mut centred = Vec::with_capacity(draws.len());
        for chain in draws.chunks(length) {
            let centre = mean(chain);
            centred.extend(chain.iter().map(|draw| draw - centre));
        }
        Self {
            centred,
            length,
            variances: ChainVariances::of(draws, length),
        }
    }

    fn at(&self, lag: usize) -> f64 {
        if lag == 0 {
            return 1.0;
        }
        let chains = self.centred.chunks(self.length);
        let products: f64 = chains.map(|chain| dot(chain, &chain[lag..])).sum();
        let autocovariance = products / self.centred.len() as f64;
        1.0 - (self.variances.within - autocovariance) / self.variances.total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHAINS: usize = 4;

    /// Autoregressive chains. The noise is Park and Miller's generator from 1, which R can repeat
    /// exactly.
    struct Autoregression {
        length: usize,
        correlation: f64,
        /// How far each chain lies above the one before.
        shift: f64,
        /// How much wider each chain is than the one before.
        widening: f64,
    }

    impl Autoregression {
        fn new(length: usize, correlation: f64) -> Self {
            Self {
                length,
                correlation,
                shift: 0.0,
                widening: 0.0,
            }
        }

        fn shifted(self, shift: f64) -> Self {
            Self { shift, ..self }
        }

        fn widened(self, widening: f64) -> Self {
            Self { widening, ..self }
        }

        fn draws(&self) -> Vec<f64> {
            const MULTIPLIER: u64 = 16_807;
            const MODULUS: u64 = 2_147_483_647;

            let mut state = 1;
            let mut draws = Vec::new();
            for chain in 0..CHAINS {
                let scale = 1.0 + self.widening * chain as f64;
                let location = self.shift * chain as f64;
                let mut value = 0.0;
                for _ in 0..self.length {
                    state = state * MULTIPLIER % MODULUS;
                    value = self.correlation * value + (state as f64 / MODULUS as f64 - 0.5);
                    draws.push(value * scale + location);
                }
            }
            draws
        }
    }

    #[track_caller]
    fn assert_diagnostics(draws: &[f64], rhat: f64, ess_bulk: f64, ess_tail: f64) {
        let found = convergence(draws, CHAINS);
        assert!((found.rhat / rhat - 1.0).abs() < 1e-6, "{found:?}");
        assert!((found.ess_bulk / ess_bulk - 1.0).abs() < 1e-6, "{found:?}");
        assert!((found.ess_tail / ess_tail - 1.0).abs() < 1e-6, "{found:?}");
    }

    /// The references are `rhat`, `ess_bulk` and `ess_tail` from the R package posterior 1.4.0.
    #[test]
    fn diagnostics_match_the_posterior_package() {
        let independent = Autoregression::new(500, 0.0).draws();
        assert_diagnostics(&independent, 1.00026534757, 1924.84971769, 1929.88200975);

        let odd_length = Autoregression::new(501, 0.9).draws();
        assert_diagnostics(&odd_length, 1.03607495522, 113.348159206, 216.850299992);

        let antithetic = Autoregression::new(300, -0.6).draws();
        assert_diagnostics(&antithetic, 1.00166318234, 3695.01749526, 1149.59823014);

        let shifted = Autoregression::new(200, 0.5).shifted(0.2).draws();
        assert_diagnostics(&shifted, 1.21035375537, 14.6127652261, 99.8640446609);

        let widened = Autoregression::new(400, 0.3).widened(1.0).draws();
        assert_diagnostics(&widened, 1.22521403039, 986.640534977, 52.5372599003);

        let short = Autoregression::new(20, 0.95).shifted(1.0).draws();
        assert_diagnostics(&short, 2.72066043627, 7.6258610162, 30.332103321);

        let smooth = Autoregression::new(400, 0.8).draws();
        let tied: Vec<f64> = smooth.iter().map(|draw| (3.0 * draw).floor()).collect();
        assert_diagnostics(&tied, 1.01414603822, 195.4270725, 458.967025338);
    }

    #[test]
    fn chains_stuck_apart_have_not_converged() {
        let draws = [[1.0; 50], [2.0; 50], [3.0; 50], [4.0; 50]].concat();
        let stuck = convergence(&draws, CHAINS);
        assert!(stuck.rhat > 10.0 && stuck.rhat.is_finite(), "{stuck:?}");
        assert!(stuck.ess_bulk < 20.0, "{stuck:?}");
    }
}
