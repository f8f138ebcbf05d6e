//! A discrete-time hazard of adoption, with or without an effect of exposure.
//!
//! Both models have a rate for each period, and an effect of the share that has adopted in the whole
//! community. Without that share, exposure would stand in for it, and even made-up ties would predict.

use crate::support::seed::{Draw, Seed};

const FOLDS: usize = 10;
const NEWTON_STEPS: usize = 30;
/// A weak pull towards 0 keeps a period in which no one adopted finite.
const RIDGE: f64 = 0.05;

/// One person in one period before or at adoption.
#[derive(Clone, Copy)]
pub(super) struct Risk {
    pub period: usize,
    /// The share of the community who adopted earlier.
    pub prevalence: f64,
    /// The share of the person's own sources who did.
    pub exposure: f64,
    pub adopted: bool,
}

struct Hazard {
    rates: Vec<f64>,
    /// Of prevalence and of exposure.
    slopes: [f64; 2],
}

/// One period's gradient, its curvature, and the curvature that it shares with each slope.
#[derive(Clone, Copy)]
struct Period {
    gradient: f64,
    curvature: f64,
    shared: [f64; 2],
}

impl Hazard {
    fn chance(&self, risk: &Risk) -> f64 {
        let pull = self.slopes[0] * risk.prevalence + self.slopes[1] * risk.exposure;
        1.0 / (1.0 + libm::exp(-self.rates[risk.period] - pull))
    }

    fn log_likelihood(&self, risks: &[Risk]) -> f64 {
        risks
            .iter()
            .map(|risk| {
                libm::log(if risk.adopted {
                    self.chance(risk)
                } else {
                    1.0 - self.chance(risk)
                })
            })
            .sum()
    }

    fn fit(risks: &[Risk], periods: usize, with_network: bool) -> Self {
        let mut hazard = Self {
            rates: vec![0.0; periods],
            slopes: [0.0; 2],
        };
        (0..NEWTON_STEPS).for_each(|_| hazard.step(risks, with_network));
        hazard
    }

    /// A step of Newton's method. Periods touch each other only through the slopes, so those are solved for first.
    fn step(&mut self, risks: &[Risk], with_network: bool) {
        let start = |rate: &f64| Period {
            gradient: -RIDGE * rate,
            curvature: RIDGE,
            shared: [0.0; 2],
        };
        let mut periods: Vec<Period> = self.rates.iter().map(start).collect();
        let mut gradient = self.slopes.map(|slope| -RIDGE * slope);
        let mut curvature = [[RIDGE, 0.0], [0.0, RIDGE]];
        let mut add = |error: f64, weight: f64, terms: [f64; 2]| {
            for (row, term) in terms.into_iter().enumerate() {
                gradient[row] += error * term;
                curvature[row] =
                    [0, 1].map(|column| curvature[row][column] + weight * term * terms[column]);
            }
        };
        for risk in risks {
            let (chance, own) = (self.chance(risk), &mut periods[risk.period]);
            let (error, weight) = (f64::from(risk.adopted) - chance, chance * (1.0 - chance));
            let terms = [
                risk.prevalence,
                if with_network { risk.exposure } else { 0.0 },
            ];
            own.gradient += error;
            own.curvature += weight;
            own.shared = [0, 1].map(|place| own.shared[place] + weight * terms[place]);
            add(error, weight, terms);
        }
        periods.iter().for_each(|own| {
            add(
                -own.gradient / own.curvature,
                -own.curvature.recip(),
                own.shared,
            )
        });
        let [[a, b], [_, d]] = curvature;
        let steps = [
            d * gradient[0] - b * gradient[1],
            a * gradient[1] - b * gradient[0],
        ]
        .map(|step| step / (a * d - b * b));
        self.slopes = [0, 1].map(|place| self.slopes[place] + steps[place]);
        for (rate, own) in self.rates.iter_mut().zip(&periods) {
            *rate +=
                (own.gradient - crate::support::stats::dot(&own.shared, &steps)) / own.curvature;
        }
    }
}

/// What the `effect` of exposure adds to each person's log likelihood, when that person is left out of the fit.
pub(super) fn held_out_gains(
    people: &[Vec<Risk>],
    periods: usize,
    effect: &dyn Fn(f64) -> f64,
    seed: Seed,
) -> Vec<f64> {
    let felt = |own: &Vec<Risk>| {
        own.iter()
            .map(|&risk| Risk {
                exposure: effect(risk.exposure),
                ..risk
            })
            .collect()
    };
    let (people, ranks): (Vec<Vec<Risk>>, _) = (
        people.iter().map(felt).collect(),
        seed.stream().permutation(people.len()),
    );
    let mut gains = Vec::new();
    for fold in 0..FOLDS {
        let (held, kept): (Vec<_>, Vec<_>) = people
            .iter()
            .zip(&ranks)
            .partition(|(_, rank)| *rank % FOLDS == fold);
        let kept: Vec<Risk> = kept.into_iter().flat_map(|(own, _)| own).copied().collect();
        let [without, with] =
            [false, true].map(|with_network| Hazard::fit(&kept, periods, with_network));
        gains.extend(
            held.into_iter()
                .map(|(own, _)| with.log_likelihood(own) - without.log_likelihood(own)),
        );
    }
    gains
}
