//! Hamiltonian Monte Carlo for `A = [M | L]` with every `zᵢ` held fixed, so that `βᵢ = A [wᵢ; zᵢ]`.
//!
//! `L` moves as a full square matrix, not a triangle. Since `[wᵢ; zᵢ]` is white, every column of
//! `A` then has about the same curvature, and one small mass matrix serves them all. The density of
//! such an `L` is that of `Σ` times `|det L|`.

use super::lanes::Lanes;
use super::linalg::{SharedMatrix, cross_products};
use super::tuning::{
    Adaptation, StepSize, StepTarget, acceptance_probability, leap_count, step_jitter,
};
use super::{ChainState, LogitModel};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// The mass matrix suits the stiffest directions, so it takes over half an orbit to cross the rest.
const FIRST_PATH_LENGTH: f64 = 4.0;
const LONGEST_PATH: f64 = 10.0;
/// Above this many iterations for each effective sample, a longer path pays for itself.
const SLOW_AUTOCORRELATION_TIME: f64 = 3.5;
const MAX_LEAPS: usize = 64;
const FIRST_STEP: StepSize = StepSize(0.1);
const STEP_TARGET: StepTarget = StepTarget {
    acceptance: 0.82,
    largest_step: 1.0,
};

/// The move, with what it has learnt about the posterior.
pub(super) struct JointMove {
    step: StepSize,
    path_length: f64,
    /// The prior's average curvature in `L`, for columns whose scale is 1.
    prior_curvature: Matrix,
}

impl JointMove {
    /// Makes a move that has not been tuned.
    pub fn new(model: &LogitModel) -> Self {
        Self {
            step: FIRST_STEP,
            path_length: FIRST_PATH_LENGTH,
            prior_curvature: Matrix::zeros(model.size, model.size),
        }
    }

    /// Near-deterministic answers leave ridges that are far longer than their curvature suggests.
    /// Short paths cross those by a random walk, so the time falls with the square of their length.
    pub fn lengthen_path(&mut self, autocorrelation_time: f64) {
        let slowness = (autocorrelation_time / SLOW_AUTOCORRELATION_TIME).max(1.0);
        self.path_length = (self.path_length * slowness.sqrt()).min(LONGEST_PATH);
    }

    /// Proposes a new `M` and `Σ`, together with the coefficients that follow from them.
    /// `curvature` is that of the log likelihood, summed over respondents.
    #[inline(always)]
    pub fn run(
        &mut self,
        model: &LogitModel,
        state: &mut ChainState,
        curvature: &Matrix,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) -> Option<()> {
        let prior_scale = model.prior.scale_given(&state.scales);
        if let Some(adaptation) = adaptation
            && let Some(weight) = adaptation.curvature_weight
        {
            self.measure_prior_curvature(state, &prior_scale, weight);
        }

        let mut path = JointPath::new(model, state, prior_scale)?;
        let mass_factor = self.mass_factor(model, state, curvature)?;
        let momentum = mass_factor.times(&Loadings::noise(model, stream)).joined();
        let inverse_mass = mass_factor.inverse_of_square()?;

        let step = self.step.0 * step_jitter(stream);
        let leaps = leap_count(self.path_length, self.step.0, MAX_LEAPS, stream);
        let acceptance = match path.integrate(momentum, &inverse_mass, step, leaps) {
            Some(log_ratio) => acceptance_probability(log_ratio),
            None => 0.0,
        };

        if stream.chance(acceptance) {
            state.means = path.position.means;
            state.covariance = path.position.root.gram();
            state.coefficients = path.coefficients;
        }
        if let Some(adaptation) = adaptation {
            self.step.tune(acceptance, &STEP_TARGET, adaptation);
        }
        Some(())
    }

    /// Gives the prior's curvature at the current `Σ` this `weight` in the running average.
    fn measure_prior_curvature(&mut self, state: &ChainState, prior_scale: &Matrix, weight: f64) {
        let Some(precision) = state.covariance.inverted() else {
            return;
        };
        let size = precision.rows;
        let mut curvature = precision.times(prior_scale).times(&precision);
        curvature.add(precision.inner(prior_scale) / size as f64, &precision);

        for row in 0..size {
            for column in 0..size {
                let unscaled = curvature[(row, column)] * state.scales[row] * state.scales[column];
                let average = &mut self.prior_curvature[(row, column)];
                *average = (1.0 - weight) * *average + weight * unscaled;
            }
        }
    }

    /// The Cholesky factor of the mass matrix: the likelihood's curvature plus the prior's.
    fn mass_factor(
        &self,
        model: &LogitModel,
        state: &ChainState,
        curvature: &Matrix,
    ) -> Option<JointMass> {
        let mut for_means = curvature.clone();
        let mut for_root = self.prior_curvature.clone();
        for row in 0..model.size {
            for_means[(row, row)] += model.prior.mean_precision[row];
            for column in 0..model.size {
                for_root[(row, column)] /= state.scales[row] * state.scales[column];
            }
        }
        for_root.add(1.0, curvature);

        Some(JointMass {
            for_means: for_means.cholesky()?,
            for_root: for_root.cholesky()?,
        })
    }
}

/// The two parts of `A`, or of a gradient or a velocity that has its shape.
struct Loadings {
    /// The part for `M`.
    means: Matrix,
    /// The part for `L`.
    root: Matrix,
}

impl Loadings {
    /// Draws every cell from the standard normal distribution.
    fn noise(model: &LogitModel, stream: &mut Stream) -> Self {
        let mut means = Matrix::zeros(model.size, model.predictors);
        let mut root = Matrix::zeros(model.size, model.size);
        for cell in means.cells.iter_mut().chain(&mut root.cells) {
            *cell = stream.normal();
        }
        Self { means, root }
    }

    /// Splits a matrix whose last columns make a square.
    fn split(joined: &Matrix) -> Self {
        let size = joined.rows;
        let predictors = joined.columns - size;
        let mut means = Vec::with_capacity(size * predictors);
        let mut root = Vec::with_capacity(size * size);
        for row in 0..size {
            let (left, right) = joined.row(row).split_at(predictors);
            means.extend_from_slice(left);
            root.extend_from_slice(right);
        }
        Self {
            means: Matrix {
                rows: size,
                columns: predictors,
                cells: means,
            },
            root: Matrix {
                rows: size,
                columns: size,
                cells: root,
            },
        }
    }

    /// Puts the two parts side by side.
    fn joined(&self) -> Matrix {
        let rows = self.root.rows;
        let columns = self.means.columns + self.root.columns;
        let mut cells = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            cells.extend_from_slice(self.means.row(row));
            cells.extend_from_slice(self.root.row(row));
        }
        Matrix {
            rows,
            columns,
            cells,
        }
    }
}

/// A factor or the inverse of the mass matrix, which has one block that serves every column of `M`
/// and one that serves every column of `L`.
struct JointMass {
    for_means: Matrix,
    for_root: Matrix,
}

impl JointMass {
    fn times(&self, loadings: &Loadings) -> Loadings {
        Loadings {
            means: self.for_means.times(&loadings.means),
            root: self.for_root.times(&loadings.root),
        }
    }

    /// Turns a Cholesky factor `C` into `(C Cᵀ)⁻¹`.
    fn inverse_of_square(&self) -> Option<Self> {
        let for_means = self.for_means.inverted()?;
        let for_root = self.for_root.inverted()?;
        Some(Self {
            for_means: for_means.transposed().gram(),
            for_root: for_root.transposed().gram(),
        })
    }
}

fn velocity(inverse_mass: &JointMass, momentum: &Matrix) -> Loadings {
    inverse_mass.times(&Loadings::split(momentum))
}

fn kinetic_energy(inverse_mass: &JointMass, momentum: &Matrix) -> f64 {
    0.5 * velocity(inverse_mass, momentum).joined().inner(momentum)
}

/// A log density at one value of `A`, with its gradient in `A`.
struct LogDensity {
    value: f64,
    gradient: Matrix,
}

/// The leapfrog path of `A`.
struct JointPath<'a> {
    model: &'a LogitModel,
    /// The inverse Wishart's scale matrix, which stays fixed along the path.
    prior_scale: Matrix,
    position: Loadings,
    /// `[wᵢ; zᵢ]` for each block in turn.
    inputs: Vec<Lanes>,
    /// Everyone's `βᵢ` where the density was last evaluated.
    coefficients: Vec<Lanes>,
    /// The gradient of the log likelihood in each of those.
    gradients: Vec<Lanes>,
    probabilities: Vec<Lanes>,
}

impl<'a> JointPath<'a> {
    /// Starts at `state`, and fixes each `zᵢ` at `L⁻¹ (βᵢ − M wᵢ)`.
    #[inline(always)]
    fn new(model: &'a LogitModel, state: &ChainState, prior_scale: Matrix) -> Option<Self> {
        let size = model.size;
        let root = state.covariance.cholesky()?;
        let inverse_root = SharedMatrix::new(&root.inverted()?);
        let deviations = model.deviations(state);

        let width = model.predictors + size;
        let mut inputs = vec![Lanes::ZERO; model.blocks.len() * width];
        for (block, input) in inputs.chunks_exact_mut(width).enumerate() {
            let (covariates, standardised) = input.split_at_mut(model.predictors);
            covariates.copy_from_slice(model.covariates_of(block));
            inverse_root.apply(&deviations[block * size..][..size], standardised);
        }

        Some(Self {
            model,
            prior_scale,
            position: Loadings {
                means: state.means.clone(),
                root,
            },
            inputs,
            coefficients: state.coefficients.clone(),
            // Only the buffer is wanted, since each evaluation overwrites it.
            gradients: deviations,
            probabilities: model.row_buffer(),
        })
    }

    /// Takes `leaps` leapfrog steps, and returns the log of the Metropolis ratio of their end. It
    /// gives up if `L` becomes singular.
    ///
    /// The half steps at both ends are inside the loop, so that the likelihood is inlined once.
    #[inline(always)]
    fn integrate(
        &mut self,
        mut momentum: Matrix,
        inverse_mass: &JointMass,
        step: f64,
        leaps: usize,
    ) -> Option<f64> {
        let mut log_ratio = kinetic_energy(inverse_mass, &momentum);
        for leap in 0..=leaps {
            let density = self.log_posterior()?;
            let is_at_end = leap == 0 || leap == leaps;
            let momentum_step = if is_at_end { step / 2.0 } else { step };
            momentum.add(momentum_step, &density.gradient);

            if leap == 0 {
                log_ratio -= density.value;
            }
            if leap == leaps {
                log_ratio += density.value - kinetic_energy(inverse_mass, &momentum);
            } else {
                let velocity = velocity(inverse_mass, &momentum);
                self.position.means.add(step, &velocity.means);
                self.position.root.add(step, &velocity.root);
            }
        }
        Some(log_ratio)
    }

    /// Moves everyone's coefficients to the current position, and evaluates the posterior there.
    #[inline(always)]
    fn log_posterior(&mut self) -> Option<LogDensity> {
        let model = self.model;
        let size = model.size;
        let width = model.predictors + size;
        let mut density = self.log_prior()?;

        let loadings = SharedMatrix::new(&self.position.joined());
        for (index, block) in model.blocks.iter().enumerate() {
            let coefficients = &mut self.coefficients[index * size..][..size];
            let gradient = &mut self.gradients[index * size..][..size];
            loadings.apply(&self.inputs[index * width..][..width], coefficients);
            let log_likelihood = block.gradient(coefficients, &mut self.probabilities, gradient);
            density.value += log_likelihood.sum();
        }

        let likelihood_gradient = cross_products(&self.gradients, &self.inputs, model.blocks.len());
        density.gradient.add(1.0, &likelihood_gradient);
        Some(density)
    }

    #[inline(always)]
    fn log_prior(&self) -> Option<LogDensity> {
        let prior = &self.model.prior;
        let size = self.model.size;
        let Loadings { means, root } = &self.position;
        let (inverse, log_determinant) = root.inverted_with_log_determinant()?;
        let inverse_transposed = inverse.transposed();

        // For a scale matrix S, L has the log density −power · ln |det L| − tr(L⁻¹ S L⁻ᵀ) / 2,
        // whose gradient is L⁻ᵀ (L⁻¹ S L⁻ᵀ − power · I).
        let mut scale = self.prior_scale.clone();
        prior.add_tied_mean(&mut scale, means);
        let mut whitened = inverse.times(&scale.times(&inverse_transposed));
        let power = prior.freedom_with_mean() + size as f64;
        let mut value = -power * log_determinant;
        for row in 0..size {
            value -= 0.5 * whitened[(row, row)];
            whitened[(row, row)] -= power;
        }
        let mut gradient = Loadings {
            means: means.clone(),
            root: inverse_transposed.times(&whitened),
        };

        // The cells of M that do not depend on Σ are independent normals.
        for row in 0..size {
            for predictor in 0..means.columns {
                gradient.means[(row, predictor)] *= -prior.free_precision(row, predictor);
            }
        }
        value += 0.5 * gradient.means.inner(means);

        // A tied mean's density is already counted in S, but its gradient in M is not.
        if prior.has_tied_mean() {
            let shrinkage = inverse_transposed.times(&inverse.times(means));
            for row in 0..size {
                gradient.means[(row, 0)] -= prior.mean_weight * shrinkage[(row, 0)];
            }
        }
        Some(LogDensity {
            value,
            gradient: gradient.joined(),
        })
    }
}
