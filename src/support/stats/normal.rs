//! The standard normal distribution.

use std::f64::consts::{SQRT_2, TAU};

/// Half the width of a normal 90% interval, in standard deviations.
pub(crate) const Z_90: f64 = 1.644_853_626_951_472;

/// Returns the probability that a standard normal draw is below `z`.
pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

/// Inverts [`normal_cdf`].
pub(crate) fn normal_quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);

    // Abramowitz and Stegun's formula 26.2.23 approximates the quantile of the lower tail.
    let t = (-2.0 * libm::log(tail)).sqrt();
    let numerator = 2.515517 + t * (0.802853 + t * 0.010328);
    let denominator = 1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308));
    let mut z = numerator / denominator - t;

    // One step of Halley's method polishes it.
    let newton_step = (normal_cdf(z) - tail) * TAU.sqrt() * libm::exp(z * z / 2.0);
    z -= newton_step / (1.0 + z * newton_step / 2.0);

    if probability > 0.5 { -z } else { z }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_tables() {
        assert!((normal_quantile(0.975) - 1.959_963_985).abs() < 1e-8);
        assert!((normal_quantile(1e-6) + 4.753_424_309).abs() < 1e-8);
    }
}
