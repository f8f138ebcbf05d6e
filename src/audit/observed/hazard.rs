//! A discrete-time hazard of adoption: a rate for each period, with or without an effect of exposure.

use crate::seed::{Draw, Seed};

const FOLDS: usize = 10;
const NEWTON_STEPS: usize = 30;
/// A weak pull towards 0 keeps a period in which no one adopted finite.
const RIDGE: f64 = 0.05;

/// One person in one period before or at adoption.
#[derive(Clone, Copy)]
pub(super) struct Risk {
    pub period: usize,
    pub exposure: f64,
    pub adopted: bool,
}

struct Hazard {
    rates: Vec<f64>,
    slope: f64,
}

impl Hazard {
    fn chance(&self, risk: &Risk) -> f64 {
        1.0 / (1.0 + libm::exp(-self.rates[risk.period] - self.slope * risk.exposure))
    }

    fn log_likelihood(&self, risks: &[Risk]) -> f64 {
        risks
            .iter()
            .map(|risk| libm::log(if risk.adopted { self.chance(risk) } else { 1.0 - self.chance(risk) }))
            .sum()
    }

    /// Newton's method. Periods touch each other only through the slope, so it is solved for first.
    fn fit(risks: &[Risk], periods: usize, with_network: bool) -> Self {
        let mut hazard = Self { rates: vec![0.0; periods], slope: 0.0 };
        for _ in 0..NEWTON_STEPS {
            // For each period: the gradient, the curvature, and the curvature shared with the slope.
            let mut sums: Vec<[f64; 3]> =
                hazard.rates.iter().map(|rate| [-RIDGE * rate, RIDGE, 0.0]).collect();
            let (mut gradient, mut curvature) = (-RIDGE * hazard.slope, RIDGE);
            for risk in risks {
                let (chance, exposure) =
                    (hazard.chance(risk), if with_network { risk.exposure } else { 0.0 });
                let (error, weight, own) =
                    (f64::from(risk.adopted) - chance, chance * (1.0 - chance), &mut sums[risk.period]);
                *own = [own[0] + error, own[1] + weight, own[2] + weight * exposure];
                (gradient, curvature) =
                    (gradient + error * exposure, curvature + weight * exposure * exposure);
            }
            let step = (gradient - sums.iter().map(|own| own[0] * own[2] / own[1]).sum::<f64>())
                / (curvature - sums.iter().map(|own| own[2] * own[2] / own[1]).sum::<f64>());
            hazard.slope += step;
            hazard
                .rates
                .iter_mut()
                .zip(&sums)
                .for_each(|(rate, own)| *rate += (own[0] - own[2] * step) / own[1]);
        }
        hazard
    }
}

/// What the `effect` of exposure adds to each person's log likelihood, when that person is left out of the fit.
pub(super) fn held_out_gains(
    people: &[Vec<Risk>],
    periods: usize,
    effect: &dyn Fn(f64) -> f64,
    seed: Seed,
) -> Vec<f64> {
    let felt =
        |own: &Vec<Risk>| own.iter().map(|&risk| Risk { exposure: effect(risk.exposure), ..risk }).collect();
    let (people, ranks): (Vec<Vec<Risk>>, _) =
        (people.iter().map(felt).collect(), seed.stream().permutation(people.len()));
    let mut gains = Vec::new();
    for fold in 0..FOLDS {
        let (held, kept): (Vec<_>, Vec<_>) =
            people.iter().zip(&ranks).partition(|(_, rank)| *rank % FOLDS == fold);
        let kept: Vec<Risk> = kept.into_iter().flat_map(|(own, _)| own).copied().collect();
        let [without, with] = [false, true].map(|with_network| Hazard::fit(&kept, periods, with_network));
        gains.extend(held.into_iter().map(|(own, _)| with.log_likelihood(own) - without.log_likelihood(own)));
    }
    gains
}
