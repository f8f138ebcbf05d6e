//! Rank-normalised R-hat and effective sample sizes, after Vehtari, Gelman, Simpson, Carpenter and
//! Bürkner (2021), "Rank-normalization, folding, and localization".

use super::{mean, normal_quantile, quantile, sorted, variance};

/// How well several chains agree about one quantity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convergence {
    pub rhat: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
}

/// Diagnoses `chains` chains of equal length, laid end to end in `draws`.
pub(crate) fn convergence(draws: &[f64], chains: usize) -> Convergence {
    let length = draws.len() / chains;
    let half = length / 2;
    let halves: Vec<f64> = (draws.chunks(length))
        .flat_map(|chain| chain[..half].iter().chain(&chain[length - half..]).copied())
        .collect();
    let ordered = sorted(draws);
    let median = quantile(&ordered, 0.5);
    let folded: Vec<f64> = halves.iter().map(|draw| (draw - median).abs()).collect();
    let scores = normal_scores(&halves);
    let tail = |probability| {
        let cut = quantile(&ordered, probability);
        ess(
            &halves
                .iter()
                .map(|&draw| f64::from(draw <= cut))
                .collect::<Vec<_>>(),
            half,
        )
    };
    Convergence {
        rhat: rhat(&scores, half).max(rhat(&normal_scores(&folded), half)),
        ess_bulk: ess(&scores, half),
        ess_tail: tail(0.05).min(tail(0.95)),
    }
}

/// Replaces each draw by the normal quantile of its rank; ties share their mean rank.
fn normal_scores(draws: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = draws.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut scores = vec![0.0; draws.len()];
    let mut below = 0;
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (ties.len() + 1) as f64 / 2.0;
        let score = normal_quantile((rank - 0.375) / (draws.len() as f64 + 0.25));
        ties.iter().for_each(|&(_, place)| scores[place] = score);
        below += ties.len();
    }
    scores
}

/// The mean variance within chains, and the estimate of the whole posterior's variance.
fn variances(draws: &[f64], length: usize) -> (f64, f64) {
    let within = mean(&draws.chunks(length).map(variance).collect::<Vec<_>>());
    let between = variance(&draws.chunks(length).map(mean).collect::<Vec<_>>());
    (
        within,
        within * (length - 1) as f64 / length as f64 + between,
    )
}

fn is_constant(draws: &[f64]) -> bool {
    draws.iter().all(|&draw| draw == draws[0])
}

fn rhat(draws: &[f64], length: usize) -> f64 {
    let (within, whole) = variances(draws, length);
    // Chains stuck apart give a large number, not an infinity that JSON cannot hold.
    if is_constant(draws) {
        1.0
    } else {
        (whole / within).sqrt().min(99.0)
    }
}

/// Sums autocorrelations by Geyer's initial monotone sequence.
fn ess(draws: &[f64], length: usize) -> f64 {
    let count = draws.len() as f64;
    if is_constant(draws) {
        return count;
    }
    let (within, whole) = variances(draws, length);
    let centred: Vec<f64> = (draws.chunks(length))
        .flat_map(|chain| {
            let centre = mean(chain);
            chain.iter().map(move |draw| draw - centre)
        })
        .collect();
    let correlation = |lag: usize| {
        let sum: f64 = centred
            .chunks(length)
            .map(|chain| super::dot(chain, &chain[lag..]))
            .sum();
        if lag == 0 {
            1.0
        } else {
            1.0 - (within - sum / count) / whole
        }
    };
    let (mut time, mut previous) = (-1.0, f64::INFINITY);
    for lag in (0..length.saturating_sub(1)).step_by(2) {
        let even = correlation(lag);
        let pair = even + correlation(lag + 1);
        if pair <= 0.0 || lag + 5 >= length {
            time += even.max(0.0);
            break;
        }
        previous = pair.min(previous);
        time += 2.0 * previous;
    }
    count / time.max(1.0 / count.log10())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four autoregressive chains, each `shift` above and `widen` wider than the one before. The noise
    /// is Park and Miller's generator from 1, which R can repeat exactly.
    fn chains(length: usize, memory: f64, shift: f64, widen: f64) -> Vec<f64> {
        let (mut state, mut draws) = (1u64, Vec::new());
        for chain in [0.0, 1.0, 2.0, 3.0] {
            let mut value = 0.0;
            for _ in 0..length {
                state = state * 16_807 % 2_147_483_647;
                value = memory * value + (state as f64 / 2_147_483_647.0 - 0.5);
                draws.push(value * (1.0 + widen * chain) + shift * chain);
            }
        }
        draws
    }

    /// The references are `rhat`, `ess_bulk` and `ess_tail` from the R package posterior 1.4.0.
    #[test]
    fn diagnostics_match_the_posterior_package() {
        let tied = chains(400, 0.8, 0.0, 0.0)
            .iter()
            .map(|draw| (3.0 * draw).floor())
            .collect();
        for (draws, expected) in [
            (
                chains(500, 0.0, 0.0, 0.0),
                [1.00026534757, 1924.84971769, 1929.88200975],
            ),
            (
                chains(501, 0.9, 0.0, 0.0),
                [1.03607495522, 113.348159206, 216.850299992],
            ),
            (
                chains(300, -0.6, 0.0, 0.0),
                [1.00166318234, 3695.01749526, 1149.59823014],
            ),
            (
                chains(200, 0.5, 0.2, 0.0),
                [1.21035375537, 14.6127652261, 99.8640446609],
            ),
            (
                chains(400, 0.3, 0.0, 1.0),
                [1.22521403039, 986.640534977, 52.5372599003],
            ),
            (
                chains(20, 0.95, 1.0, 0.0),
                [2.72066043627, 7.6258610162, 30.332103321],
            ),
            (tied, [1.01414603822, 195.4270725, 458.967025338]),
        ] {
            let Convergence {
                rhat,
                ess_bulk,
                ess_tail,
            } = convergence(&draws, 4);
            let found = [rhat, ess_bulk, ess_tail];
            assert!(
                (0..3).all(|own| (found[own] / expected[own] - 1.0).abs() < 1e-6),
                "{found:?} {expected:?}"
            );
        }
    }

    #[test]
    fn chains_stuck_apart_have_not_converged() {
        let stuck = convergence(&[[1.0; 50], [2.0; 50], [3.0; 50], [4.0; 50]].concat(), 4);
        assert!(
            stuck.rhat > 10.0 && stuck.rhat.is_finite() && stuck.ess_bulk < 20.0,
            "{stuck:?}"
        );
    }
}
