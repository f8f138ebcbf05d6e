//! A discrete-time hazard of adoption, with or without an effect of exposure.
//!
//! Both models have a rate for each period, and an effect of the share that has adopted in the
//! whole community. Without that share, exposure would stand in for it, and even made-up ties would
//! predict.

use crate::support::seed::{Draw, Seed};
use crate::support::stats::dot;

const FOLDS: usize = 10;
const NEWTON_STEPS: usize = 30;

/// A weak pull towards 0 keeps the intercept finite for a period in which no one adopted.
const RIDGE: f64 = 0.05;

/// A vector with an entry for each of the two slopes: of prevalence, and of exposure.
type SlopeVector = [f64; 2];

/// One person in one period before or at adoption.
#[derive(Clone, Copy)]
pub(super) struct PersonPeriod {
    pub period: usize,
    /// The share of the community who adopted earlier.
    pub prevalence: f64,
    /// The share of the person's own sources who did.
    pub exposure: f64,
    pub adopted: bool,
}

/// Returns what exposure adds to each person's log likelihood, when that person is left out of the
/// fit. Exposure enters the model as its `response`.
pub(super) fn held_out_gains(
    histories: &[Vec<PersonPeriod>],
    periods: usize,
    response: &dyn Fn(f64) -> f64,
    seed: Seed,
) -> Vec<f64> {
    let mut histories = histories.to_vec();
    for row in histories.iter_mut().flatten() {
        row.exposure = response(row.exposure);
    }
    let ranks = seed.stream().permutation(histories.len());

    let mut gains = Vec::with_capacity(histories.len());
    for fold in 0..FOLDS {
        let mut held_out = Vec::new();
        let mut training = Vec::new();
        for (history, rank) in histories.iter().zip(&ranks) {
            if rank % FOLDS == fold {
                held_out.push(history);
            } else {
                training.extend_from_slice(history);
            }
        }

        let without = Hazard::fit(&training, periods, HazardModel::WithoutExposure);
        let with = Hazard::fit(&training, periods, HazardModel::WithExposure);
        for history in held_out {
            gains.push(with.log_likelihood(history) - without.log_likelihood(history));
        }
    }
    gains
}

/// Whether a hazard knows of the network.
#[derive(Clone, Copy)]
enum HazardModel {
    WithExposure,
    /// The slope of exposure stays at 0.
    WithoutExposure,
}

/// A logistic model of adopting in a period, for someone who has not adopted yet.
struct Hazard {
    /// The log odds in each period, before the slopes.
    intercepts: Vec<f64>,
    slopes: SlopeVector,
}

impl Hazard {
    fn fit(rows: &[PersonPeriod], periods: usize, model: HazardModel) -> Self {
        let mut hazard = Self {
            intercepts: vec![0.0; periods],
            slopes: [0.0; 2],
        };
        for _ in 0..NEWTON_STEPS {
            hazard.newton_step(rows, model);
        }
        hazard
    }

    fn chance_of_adopting(&self, row: &PersonPeriod) -> f64 {
        let effect = self.slopes[0] * row.prevalence + self.slopes[1] * row.exposure;
        1.0 / (1.0 + libm::exp(-self.intercepts[row.period] - effect))
    }

    fn chance_of_outcome(&self, row: &PersonPeriod) -> f64 {
        let chance = self.chance_of_adopting(row);
        if row.adopted { chance } else { 1.0 - chance }
    }

    fn log_likelihood(&self, rows: &[PersonPeriod]) -> f64 {
        rows.iter()
            .map(|row| libm::log(self.chance_of_outcome(row)))
            .sum()
    }

    /// Takes one step of Newton's method.
    ///
    /// Periods touch each other only through the slopes. So the intercepts are eliminated, the
    /// slopes are solved for, and each intercept then follows by itself.
    fn newton_step(&mut self, rows: &[PersonPeriod], model: HazardModel) {
        let mut slopes = SlopeEquations::from_prior(self.slopes);
        let mut periods = Vec::with_capacity(self.intercepts.len());
        for &intercept in &self.intercepts {
            periods.push(InterceptEquation::from_prior(intercept));
        }

        for row in rows {
            let chance = self.chance_of_adopting(row);
            let residual = f64::from(row.adopted) - chance;
            let weight = chance * (1.0 - chance);
            let predictors = match model {
                HazardModel::WithExposure => [row.prevalence, row.exposure],
                HazardModel::WithoutExposure => [row.prevalence, 0.0],
            };
            periods[row.period].add(residual, weight, predictors);
            slopes.add(residual, weight, predictors);
        }

        for period in &periods {
            slopes.eliminate(period);
        }
        let slope_steps = slopes.solve();

        for (slope, step) in self.slopes.iter_mut().zip(slope_steps) {
            *slope += step;
        }
        for (intercept, period) in self.intercepts.iter_mut().zip(&periods) {
            *intercept += period.solve(slope_steps);
        }
    }
}

/// The row of Newton's equations that belongs to one period's intercept.
struct InterceptEquation {
    gradient: f64,
    curvature: f64,
    /// The curvature that the intercept shares with each slope.
    cross_curvature: SlopeVector,
}

impl InterceptEquation {
    fn from_prior(intercept: f64) -> Self {
        Self {
            gradient: -RIDGE * intercept,
            curvature: RIDGE,
            cross_curvature: [0.0; 2],
        }
    }

    fn add(&mut self, residual: f64, weight: f64, predictors: SlopeVector) {
        self.gradient += residual;
        self.curvature += weight;
        for (sum, predictor) in self.cross_curvature.iter_mut().zip(predictors) {
            *sum += weight * predictor;
        }
    }

    /// Returns the intercept's step, given those of the slopes.
    fn solve(&self, slope_steps: SlopeVector) -> f64 {
        (self.gradient - dot(&self.cross_curvature, &slope_steps)) / self.curvature
    }
}

/// The two rows of Newton's equations that belong to the slopes.
struct SlopeEquations {
    gradient: SlopeVector,
    curvature: [SlopeVector; 2],
}

impl SlopeEquations {
    fn from_prior(slopes: SlopeVector) -> Self {
        Self {
            gradient: [-RIDGE * slopes[0], -RIDGE * slopes[1]],
            curvature: [[RIDGE, 0.0], [0.0, RIDGE]],
        }
    }

    fn add(&mut self, residual: f64, weight: f64, predictors: SlopeVector) {
        for row in 0..2 {
            self.gradient[row] += residual * predictors[row];
            for column in 0..2 {
                self.curvature[row][column] += weight * predictors[row] * predictors[column];
            }
        }
    }

    /// Takes one intercept out of these equations, which leaves their Schur complement.
    fn eliminate(&mut self, period: &InterceptEquation) {
        self.add(
            -period.gradient / period.curvature,
            -period.curvature.recip(),
            period.cross_curvature,
        );
    }

    /// Returns the slopes' steps, by Cramer's rule for a symmetric matrix.
    fn solve(&self) -> SlopeVector {
        let [[a, b], [_, d]] = self.curvature;
        let determinant = a * d - b * b;
        [
            (d * self.gradient[0] - b * self.gradient[1]) / determinant,
            (a * self.gradient[1] - b * self.gradient[0]) / determinant,
        ]
    }
}
