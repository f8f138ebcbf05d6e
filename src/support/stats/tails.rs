//! The chance of a result at least as extreme as the one seen.

/// A shuffled statistic this close to the observed one is the same but for rounding.
const TIE_TOLERANCE: f64 = 1e-9;

/// Returns P(X ≥ `statistic`) for a chi-square variable, by the closed form for whole degrees of
/// freedom.
pub(crate) fn chi_square_tail(statistic: f64, degrees_of_freedom: usize) -> f64 {
    let half = statistic / 2.0;
    if half <= 0.0 {
        return 1.0;
    }

    // Odd degrees add the tail for one degree to a series in half-integer powers.
    let is_odd = degrees_of_freedom % 2 == 1;
    let base = if is_odd { libm::erfc(half.sqrt()) } else { 0.0 };
    let first_power = if is_odd { 0.5 } else { 0.0 };
    let series: f64 = (0..degrees_of_freedom / 2)
        .map(|term| poisson_term(term as f64 + first_power, half))
        .sum();
    (base + series).min(1.0)
}

/// Returns `rate^power e^-rate / power!`, where `power` need not be whole.
fn poisson_term(power: f64, rate: f64) -> f64 {
    libm::exp(power * libm::log(rate) - rate - libm::lgamma(power + 1.0))
}

/// Returns P(X ≥ `least`) for the successes in `trials` with this `chance` each.
pub(crate) fn binomial_tail(least: usize, trials: usize, chance: f64) -> f64 {
    if least == 0 || chance >= 1.0 {
        return 1.0;
    }
    let tail: f64 = (least..=trials)
        .map(|successes| binomial_probability(successes, trials, chance))
        .sum();
    tail.min(1.0)
}

fn binomial_probability(successes: usize, trials: usize, chance: f64) -> f64 {
    let failures = trials - successes;
    let log_ways = log_factorial(trials) - log_factorial(successes) - log_factorial(failures);
    let log_successes = successes as f64 * libm::log(chance);
    let log_failures = failures as f64 * libm::log1p(-chance);
    libm::exp(log_ways + log_successes + log_failures)
}

fn log_factorial(number: usize) -> f64 {
    libm::lgamma(number as f64 + 1.0)
}

/// Returns the share of shuffled data sets whose statistic reaches `observed`, counting the real
/// one among them.
pub(crate) fn permutation_p(observed: f64, shuffled: &[f64]) -> f64 {
    let cutoff = observed - TIE_TOLERANCE;
    let reaching = shuffled.iter().filter(|&&statistic| statistic >= cutoff);
    (reaching.count() + 1) as f64 / (shuffled.len() + 1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chi_square_tails_match_tables() {
        let one_per_cent_points = [
            (1, 6.634_897),
            (2, 9.210_340),
            (3, 11.344_867),
            (10, 23.209_251),
        ];
        for (degrees, statistic) in one_per_cent_points {
            let tail = chi_square_tail(statistic, degrees);
            assert!((tail - 0.01).abs() < 1e-7, "{degrees} degrees: {tail}");
        }
    }

    #[test]
    fn binomial_tails_match_cases_worked_by_hand() {
        assert!((binomial_tail(9, 10, 0.5) - 11.0 / 1024.0).abs() < 1e-12);
        assert_eq!(binomial_tail(1, 10, 0.0), 0.0);
    }

    #[test]
    fn a_permutation_test_counts_ties_and_the_real_data() {
        assert_eq!(permutation_p(2.0, &[1.0, 2.0, 0.0]), 0.5);
    }
}
