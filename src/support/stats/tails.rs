//! The chance of a result at least as extreme as the one seen.

/// P(X ≥ `statistic`) for a chi-square with `freedom` degrees, by the closed form for whole degrees.
pub(crate) fn chi_square_tail(statistic: f64, freedom: usize) -> f64 {
    let half = statistic / 2.0;
    if half <= 0.0 {
        return 1.0;
    }
    let (start, offset) = if freedom % 2 == 1 {
        (libm::erfc(half.sqrt()), 0.5)
    } else {
        (0.0, 0.0)
    };
    let term = |step: usize| {
        let power = step as f64 + offset;
        libm::exp(power * libm::log(half) - half - libm::lgamma(power + 1.0))
    };
    (start + (0..freedom / 2).map(term).sum::<f64>()).min(1.0)
}

/// P(X ≥ `least`) for the successes in `trials` with this `chance` each.
pub(crate) fn binomial_tail(least: usize, trials: usize, chance: f64) -> f64 {
    if least == 0 || chance >= 1.0 {
        return 1.0;
    }
    let log_factorial = |number: usize| libm::lgamma(number as f64 + 1.0);
    let term = |hits: usize| {
        let ways = log_factorial(trials) - log_factorial(hits) - log_factorial(trials - hits);
        libm::exp(
            ways + hits as f64 * libm::log(chance) + (trials - hits) as f64 * libm::log1p(-chance),
        )
    };
    (least..=trials).map(term).sum::<f64>().min(1.0)
}

/// The share of shuffled data sets whose statistic reaches `observed`, counting the real one among them.
pub(crate) fn permutation_p(observed: f64, shuffled: &[f64]) -> f64 {
    let reached = shuffled
        .iter()
        .filter(|&&statistic| statistic >= observed - 1e-9)
        .count();
    (reached + 1) as f64 / (shuffled.len() + 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_tables() {
        for (statistic, freedom) in [
            (6.634_897, 1),
            (9.210_340, 2),
            (11.344_867, 3),
            (23.209_251, 10),
        ] {
            assert!(
                (chi_square_tail(statistic, freedom) - 0.01).abs() < 1e-7,
                "{freedom}"
            );
        }
        assert!((binomial_tail(9, 10, 0.5) - 11.0 / 1024.0).abs() < 1e-12);
        assert_eq!(binomial_tail(1, 10, 0.0), 0.0);
        assert_eq!(permutation_p(2.0, &[1.0, 2.0, 0.0]), 0.5);
    }
}
