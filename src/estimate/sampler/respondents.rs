//! Hamiltonian Monte Carlo for each respondent's coefficients, eight respondents at a time.
//!
//! The mass matrix is the current `Σ⁻¹` plus the respondent's average curvature in warm-up, so
//! a few leaps cross the conditional posterior whatever its shape.

use super::lanes::{LANES, Lanes, Shared, add_scaled, dot};
use super::likelihood::packed;
use super::{Model, State, Step, Tuning, acceptance};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// The length of a path: a little over a quarter of a Gaussian orbit.
const TRAVEL: f64 = 2.0;
const TARGET_ACCEPTANCE: f64 = 0.75;
const MAX_LEAPS: f64 = 24.0;

pub(super) struct Move {
    /// A packed lower triangle for each block.
    curvatures: Vec<Lanes>,
    /// The sum of everyone's curvature.
    pub total_curvature: Matrix,
    steps: Vec<[Step; LANES]>,
}

impl Move {
    pub fn new(model: &Model) -> Self {
        Self {
            curvatures: vec![Lanes::ZERO; model.blocks.len() * packed(model.size)],
            total_curvature: Matrix::zeros(model.size, model.size),
            steps: vec![[Step(0.4); LANES]; model.blocks.len()],
        }
    }

    #[inline(always)]
    fn measure(&mut self, model: &Model, state: &State, weight: f64) {
        let size = model.size;
        let (mut rows, mut gradient) = (model.row_buffer(), vec![Lanes::ZERO; size]);
        let mut total = vec![Lanes::ZERO; packed(size)];
        let own = state
            .coefficients
            .chunks_exact(size)
            .zip(self.curvatures.chunks_exact_mut(packed(size)));
        for (block, (coefficients, curvature)) in model.blocks.iter().zip(own) {
            block.gradient(coefficients, &mut rows, &mut gradient);
            for cell in &mut *curvature {
                *cell = *cell * Lanes::splat(1.0 - weight as f32);
            }
            block.add_curvature(&rows, Lanes::splat(weight as f32), curvature);
            add_scaled(&mut total, Lanes::ONE, curvature);
        }
        self.total_curvature =
            Matrix::from_fn(size, size, |a, b| total[packed(a.max(b)) + a.min(b)].sum());
    }

    #[inline(always)]
    pub fn run(
        &mut self,
        model: &Model,
        state: &mut State,
        stream: &mut Stream,
        tuning: Option<Tuning>,
    ) -> Option<()> {
        if let Some(tuning) = tuning.filter(|tuning| tuning.weight > 0.0) {
            self.measure(model, state, tuning.weight);
        }
        let size = model.size;
        let precision = state.covariance.inverse()?.0;
        let triangle: Vec<f32> = (0..size)
            .flat_map(|row| &precision.row(row)[..=row])
            .map(|&cell| cell as f32)
            .collect();
        let (precision, means) = (Shared::new(&precision), Shared::new(&state.means));
        let (mut rows, mut factor) = (model.row_buffer(), vec![Lanes::ZERO; packed(size)]);
        let [
            mut centre,
            mut position,
            mut momentum,
            mut force,
            mut offset,
            mut pull,
        ] = [(); 6].map(|()| vec![Lanes::ZERO; size]);
        for (place, block) in model.blocks.iter().enumerate() {
            let current = &mut state.coefficients[place * size..][..size];
            let (steps, present) = (&mut self.steps[place], model.covariates_of(place)[0]);
            factorise(
                &triangle,
                &self.curvatures[place * packed(size)..],
                size,
                &mut factor,
            );
            means.apply(model.covariates_of(place), &mut centre);
            position.copy_from_slice(current);
            for lanes in &mut momentum {
                *lanes = Lanes::from_fn(|_| stream.normal() as f32);
            }
            let jitter = 0.7 + 0.5 * stream.uniform();
            let step = Lanes::from_fn(|lane| (steps[lane].0 * jitter) as f32);
            let typical = steps.iter().map(|step| step.0).sum::<f64>() / LANES as f64;
            let leaps = (TRAVEL / typical + stream.uniform()).clamp(1.0, MAX_LEAPS) as usize;
            let half = Lanes::splat(0.5);
            let mut log_ratio = half * dot(&momentum, &momentum);
            for leap in 0..=leaps {
                let log_likelihood = block.gradient(&position, &mut rows, &mut force);
                for ((offset, &position), &centre) in offset.iter_mut().zip(&position).zip(&centre)
                {
                    *offset = position - centre;
                }
                precision.apply(&offset, &mut pull);
                add_scaled(&mut force, -Lanes::ONE, &pull);
                solve(&factor, &mut force);
                let at_end = leap == 0 || leap == leaps;
                add_scaled(
                    &mut momentum,
                    if at_end { half * step } else { step },
                    &force,
                );
                if at_end {
                    let log_density = log_likelihood - half * dot(&offset, &pull);
                    log_ratio += if leap == 0 { -log_density } else { log_density };
                }
                if leap < leaps {
                    force.copy_from_slice(&momentum);
                    solve_transposed(&factor, &mut force);
                    add_scaled(&mut position, step, &force);
                }
            }
            log_ratio = log_ratio - half * dot(&momentum, &momentum);
            for lane in (0..LANES).filter(|&lane| present.0[lane] > 0.0) {
                let chance = acceptance(f64::from(log_ratio.0[lane]));
                if stream.chance(chance) {
                    current
                        .iter_mut()
                        .zip(&position)
                        .for_each(|(current, new)| current.0[lane] = new.0[lane]);
                }
                if let Some(tuning) = tuning {
                    steps[lane].tune(chance, TARGET_ACCEPTANCE, tuning.gain, 1.2);
                }
            }
        }
        Some(())
    }
}

/// The Cholesky factor of `shared + own`, packed, with reciprocals on its diagonal.
#[inline(always)]
fn factorise(shared: &[f32], own: &[Lanes], size: usize, factor: &mut [Lanes]) {
    for column in 0..size {
        let (above, below) = factor.split_at_mut(packed(column + 1));
        let (pivot_row, diagonal) = above[packed(column)..].split_at_mut(column);
        let cell = packed(column) + column;
        let whole = Lanes::splat(shared[cell]) + own[cell];
        // Any positive diagonal gives a valid mass matrix, so rounding cannot break the move.
        diagonal[0] = Lanes::ONE
            / (whole - dot(pivot_row, pivot_row))
                .max(whole * Lanes::splat(1e-6))
                .sqrt();
        for row in column + 1..size {
            let (cell, line) = (
                packed(row) + column,
                &mut below[packed(row) - packed(column + 1)..],
            );
            line[column] =
                (Lanes::splat(shared[cell]) + own[cell] - dot(pivot_row, line)) * diagonal[0];
        }
    }
}

#[inline(always)]
fn solve(factor: &[Lanes], vector: &mut [Lanes]) {
    for row in 0..vector.len() {
        let line = &factor[packed(row)..=packed(row) + row];
        vector[row] = (vector[row] - dot(&line[..row], vector)) * line[row];
    }
}

#[inline(always)]
fn solve_transposed(factor: &[Lanes], vector: &mut [Lanes]) {
    for row in (0..vector.len()).rev() {
        let line = &factor[packed(row)..=packed(row) + row];
        let solved = vector[row] * line[row];
        vector[row] = solved;
        add_scaled(&mut vector[..row], -solved, line);
    }
}
