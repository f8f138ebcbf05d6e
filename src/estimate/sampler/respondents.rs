//! Hamiltonian Monte Carlo for each respondent's coefficients, eight respondents at a time.
//!
//! The mass matrix is the current `Σ⁻¹` plus the respondent's average curvature in warm-up, so
//! a few leapfrog steps cross the conditional posterior whatever its shape.

use super::lanes::{LANES, Lanes};
use super::likelihood::RespondentBlock;
use super::linalg::{MassFactor, SharedMatrix, add_scaled, dot, packed_index, packed_len, scale};
use super::tuning::{
    Adaptation, StepSize, StepTarget, acceptance_probability, leap_count, step_jitter,
};
use super::{ChainState, LogitModel};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// A path is nearer a half than a quarter of a Gaussian orbit, so it tends to end on the far side
/// of the mean. That lets the population's parameters move further than a fresh draw would.
const PATH_LENGTH: f64 = 2.5;
const MAX_LEAPS: usize = 24;
const FIRST_STEP: StepSize = StepSize(0.4);
const STEP_TARGET: StepTarget = StepTarget {
    acceptance: 0.75,
    largest_step: 1.2,
};

/// The move, with what warm-up has learnt about each respondent.
pub(super) struct RespondentMove {
    /// The average curvature of the log likelihood, as a packed matrix for each block.
    curvatures: Vec<Lanes>,
    /// The sum of everyone's curvature.
    pub total_curvature: Matrix,
    /// The sum of everyone's none constant times the curvature in it, averaged in the same way.
    none_moment: f64,
    /// Each block's step sizes.
    steps: Vec<[StepSize; LANES]>,
}

impl RespondentMove {
    /// Makes a move that has not been tuned.
    pub fn new(model: &LogitModel) -> Self {
        let blocks = model.blocks.len();
        Self {
            curvatures: vec![Lanes::ZERO; blocks * packed_len(model.size)],
            total_curvature: Matrix::zeros(model.size, model.size),
            none_moment: 0.0,
            steps: vec![[FIRST_STEP; LANES]; blocks],
        }
    }

    /// Proposes new coefficients for everyone, and accepts or rejects each respondent's apart.
    #[inline(always)]
    pub fn run(
        &mut self,
        model: &LogitModel,
        state: &mut ChainState,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) -> Option<()> {
        if let Some(adaptation) = adaptation
            && let Some(weight) = adaptation.curvature_weight
        {
            self.measure_curvature(model, state, weight);
        }

        let size = model.size;
        let precision = state.covariance.inverted()?;
        let packed_precision = packed(&precision);
        let precision = SharedMatrix::new(&precision);
        let means = SharedMatrix::new(&state.means);
        let mut path = RespondentPath::new(model);

        for (index, block) in model.blocks.iter().enumerate() {
            let current = &mut state.coefficients[index * size..][..size];
            let curvature = &self.curvatures[index * packed_len(size)..];
            path.mass.factorise(&packed_precision, curvature);
            means.apply(model.covariates_of(index), &mut path.prior_mean);
            path.start(current, stream);

            // Each lane has its own step size, but all must take the same number of steps.
            let steps = &mut self.steps[index];
            let jitter = step_jitter(stream);
            let step = Lanes::from_fn(|lane| (steps[lane].0 * jitter) as f32);
            let mean_step = steps.iter().map(|step| step.0).sum::<f64>() / LANES as f64;
            let leaps = leap_count(PATH_LENGTH, mean_step, MAX_LEAPS, stream);
            let log_ratio = path.integrate(block, &precision, step, leaps);

            let occupied = model.occupied_lanes(index);
            for (lane, step) in steps.iter_mut().enumerate() {
                if occupied.0[lane] == 0.0 {
                    continue;
                }
                let acceptance = acceptance_probability(f64::from(log_ratio.0[lane]));
                if stream.chance(acceptance) {
                    for (current, proposed) in current.iter_mut().zip(&path.position) {
                        current.0[lane] = proposed.0[lane];
                    }
                }
                if let Some(adaptation) = adaptation {
                    step.tune(acceptance, &STEP_TARGET, adaptation);
                }
            }
        }
        Some(())
    }

    /// The value of the none constant at which the answers hold it most firmly: its mean over
    /// respondents, weighted by their curvature. It shrinks to 0 if they say little.
    pub fn none_pivot(&self, model: &LogitModel) -> f64 {
        match model.none {
            Some(none) => self.none_moment / (1.0 + self.total_curvature[(none, none)]),
            None => 0.0,
        }
    }

    /// Gives the curvature at the current coefficients this `weight` in the running averages.
    #[inline(always)]
    fn measure_curvature(&mut self, model: &LogitModel, state: &ChainState, weight: f64) {
        let size = model.size;
        let cells = packed_len(size);
        let mut probabilities = model.row_buffer();
        let mut gradient = vec![Lanes::ZERO; size];
        let mut latest = vec![Lanes::ZERO; cells];
        let mut total = vec![Lanes::ZERO; cells];

        self.none_moment *= 1.0 - weight;
        for (index, block) in model.blocks.iter().enumerate() {
            let coefficients = &state.coefficients[index * size..][..size];
            let curvature = &mut self.curvatures[index * cells..][..cells];
            block.gradient(coefficients, &mut probabilities, &mut gradient);
            latest.fill(Lanes::ZERO);
            block.add_curvature(&probabilities, Lanes::splat(weight as f32), &mut latest);

            scale(curvature, Lanes::splat(1.0 - weight as f32));
            add_scaled(curvature, Lanes::ONE, &latest);
            add_scaled(&mut total, Lanes::ONE, curvature);
            if let Some(none) = model.none {
                self.none_moment += (latest[packed_index(none, none)] * coefficients[none]).sum();
            }
        }

        for row in 0..size {
            for column in 0..=row {
                let sum = total[packed_index(row, column)].sum();
                self.total_curvature[(row, column)] = sum;
                self.total_curvature[(column, row)] = sum;
            }
        }
    }
}

/// The lower triangle of a symmetric matrix, row after row.
fn packed(matrix: &Matrix) -> Vec<f32> {
    let mut cells = Vec::with_capacity(packed_len(matrix.rows));
    for row in 0..matrix.rows {
        for &cell in &matrix.row(row)[..=row] {
            cells.push(cell as f32);
        }
    }
    cells
}

/// The leapfrog path of one block. Its buffers serve one block after another.
struct RespondentPath {
    mass: MassFactor,
    /// `M wᵢ`, the mean of the coefficients before any choice is seen.
    prior_mean: Vec<Lanes>,
    /// The coefficients at the current point of the path.
    position: Vec<Lanes>,
    /// The momentum, whitened by the mass matrix's factor so that it starts as standard normal.
    momentum: Vec<Lanes>,
    velocity: Vec<Lanes>,
    /// The gradient of the log density, whitened like the momentum.
    force: Vec<Lanes>,
    /// `βᵢ − M wᵢ`.
    deviation: Vec<Lanes>,
    /// `Σ⁻¹ (βᵢ − M wᵢ)`, which is minus the gradient of the log prior.
    shrinkage: Vec<Lanes>,
    probabilities: Vec<Lanes>,
}

impl RespondentPath {
    #[inline(always)]
    fn new(model: &LogitModel) -> Self {
        let zeros = vec![Lanes::ZERO; model.size];
        Self {
            mass: MassFactor::new(model.size),
            prior_mean: zeros.clone(),
            position: zeros.clone(),
            momentum: zeros.clone(),
            velocity: zeros.clone(),
            force: zeros.clone(),
            deviation: zeros.clone(),
            shrinkage: zeros,
            probabilities: model.row_buffer(),
        }
    }

    /// Starts at `coefficients`, with a fresh momentum.
    #[inline(always)]
    fn start(&mut self, coefficients: &[Lanes], stream: &mut Stream) {
        self.position.copy_from_slice(coefficients);
        for momentum in &mut self.momentum {
            *momentum = Lanes::from_fn(|_| stream.normal() as f32);
        }
    }

    /// Takes `leaps` leapfrog steps, and returns the log of the Metropolis ratio of their end.
    ///
    /// The half steps at both ends are inside the loop, so that the likelihood is inlined once.
    #[inline(always)]
    fn integrate(
        &mut self,
        block: &RespondentBlock,
        precision: &SharedMatrix,
        step: Lanes,
        leaps: usize,
    ) -> Lanes {
        let half = Lanes::splat(0.5);
        let mut log_ratio = self.kinetic_energy();
        for leap in 0..=leaps {
            let log_likelihood = self.update_force(block, precision);
            if leap == 0 || leap == leaps {
                add_scaled(&mut self.momentum, half * step, &self.force);
                let log_density = log_likelihood - half * dot(&self.deviation, &self.shrinkage);
                log_ratio += if leap == 0 { -log_density } else { log_density };
            } else {
                add_scaled(&mut self.momentum, step, &self.force);
            }

            if leap < leaps {
                self.velocity.copy_from_slice(&self.momentum);
                self.mass.solve_transposed(&mut self.velocity);
                add_scaled(&mut self.position, step, &self.velocity);
            }
        }
        log_ratio - self.kinetic_energy()
    }

    /// Finds the force at the current position, and returns the log likelihood there.
    #[inline(always)]
    fn update_force(&mut self, block: &RespondentBlock, precision: &SharedMatrix) -> Lanes {
        let log_likelihood =
            block.gradient(&self.position, &mut self.probabilities, &mut self.force);

        let ends = self.position.iter().zip(&self.prior_mean);
        for (deviation, (&position, &mean)) in self.deviation.iter_mut().zip(ends) {
            *deviation = position - mean;
        }
        precision.apply(&self.deviation, &mut self.shrinkage);
        add_scaled(&mut self.force, -Lanes::ONE, &self.shrinkage);

        self.mass.solve(&mut self.force);
        log_likelihood
    }

    #[inline(always)]
    fn kinetic_energy(&self) -> Lanes {
        Lanes::splat(0.5) * dot(&self.momentum, &self.momentum)
    }
}
