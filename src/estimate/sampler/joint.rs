//! Hamiltonian Monte Carlo for `A = [M | L]` with every `zᵢ` held fixed, so that `βᵢ = A [wᵢ; zᵢ]`.
//!
//! `L` moves as a full square matrix, not a triangle. Since `[wᵢ; zᵢ]` is white, every column of
//! `A` then has about the same curvature, and one small mass matrix serves them all. The density of
//! such an `L` is that of `Σ` times `|det L|`.

use super::lanes::{Lanes, Shared, cross_products};
use super::{Model, State, Step, Tuning, acceptance};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

const FIRST_TRAVEL: f64 = 2.2;
const LONGEST_TRAVEL: f64 = 10.0;
/// Iterations for each effective sample, above which a longer path pays for itself.
const SLOW: f64 = 3.5;
const TARGET_ACCEPTANCE: f64 = 0.72;
const MAX_LEAPS: f64 = 64.0;

pub(super) struct Move {
    step: Step,
    /// The length of a path.
    travel: f64,
    /// The prior's average curvature in `L`, for columns whose scale is 1.
    prior_curvature: Matrix,
}

fn beside(left: &Matrix, right: &Matrix) -> Matrix {
    let cells = (0..left.rows)
        .flat_map(|row| left.row(row).iter().chain(right.row(row)).copied())
        .collect();
    Matrix {
        rows: left.rows,
        columns: left.columns + right.columns,
        cells,
    }
}

fn apart(both: &Matrix, split: usize) -> (Matrix, Matrix) {
    let part = |columns: std::ops::Range<usize>| {
        let mut cells = Vec::with_capacity(both.rows * columns.len());
        (0..both.rows).for_each(|row| cells.extend_from_slice(&both.row(row)[columns.clone()]));
        Matrix {
            rows: both.rows,
            columns: columns.len(),
            cells,
        }
    };
    (part(0..split), part(split..both.columns))
}

/// The log prior of `M` and `L`, with its gradient.
#[inline(always)]
fn log_prior(
    model: &Model,
    scale: &Matrix,
    means: &Matrix,
    root: &Matrix,
) -> Option<(f64, Matrix)> {
    let (prior, size) = (&model.prior, model.size);
    let (inverse, log_determinant) = root.inverse()?;
    let transposed = inverse.transposed();
    let mut scale = scale.clone();
    prior.add_tied_mean(&mut scale, means);
    let mut whitened = inverse.times(&scale.times(&transposed));
    let power = prior.freedom_with_mean() + size as f64;
    let mut value = -power * log_determinant;
    for row in 0..size {
        value -= 0.5 * whitened[(row, row)];
        whitened[(row, row)] -= power;
    }
    let mut on_means = Matrix::from_fn(size, model.predictors, |row, c| {
        -prior.free_precision(row, c) * means[(row, c)]
    });
    value += 0.5 * on_means.inner(means);
    if prior.tie > 0.0 {
        let pull = transposed.times(&inverse.times(means));
        (0..size).for_each(|row| on_means[(row, 0)] -= prior.tie * pull[(row, 0)]);
    }
    Some((value, beside(&on_means, &transposed.times(&whitened))))
}

impl Move {
    pub fn new(model: &Model) -> Self {
        Self {
            step: Step(0.1),
            travel: FIRST_TRAVEL,
            prior_curvature: Matrix::zeros(model.size, model.size),
        }
    }

    /// Near-deterministic answers leave ridges that are far longer than their curvature suggests.
    /// Short paths cross those by a random walk, so the time falls with the square of their length.
    pub fn lengthen(&mut self, autocorrelation_time: f64) {
        self.travel =
            (self.travel * (autocorrelation_time / SLOW).max(1.0).sqrt()).min(LONGEST_TRAVEL);
    }

    fn measure(&mut self, state: &State, scale: &Matrix, weight: f64) -> Option<()> {
        let (precision, size) = (state.covariance.inverse()?.0, scale.rows);
        let mut curvature = precision.times(scale).times(&precision);
        curvature.add(precision.inner(scale) / size as f64, &precision);
        self.prior_curvature = Matrix::from_fn(size, size, |row, column| {
            let unscaled = curvature[(row, column)] * state.scales[row] * state.scales[column];
            (1.0 - weight) * self.prior_curvature[(row, column)] + weight * unscaled
        });
        Some(())
    }

    /// The Cholesky factors of the mass matrices for the columns of `M` and of `L`.
    fn masses(&self, model: &Model, state: &State, curvature: &Matrix) -> Option<[Matrix; 2]> {
        let (size, scales) = (model.size, &state.scales);
        let mut for_means = curvature.clone();
        (0..size).for_each(|row| for_means[(row, row)] += model.prior.mean_precision[row]);
        let mut for_root = Matrix::from_fn(size, size, |a, b| {
            self.prior_curvature[(a, b)] / (scales[a] * scales[b])
        });
        for_root.add(1.0, curvature);
        Some([for_means.cholesky()?, for_root.cholesky()?])
    }

    #[inline(always)]
    pub fn run(
        &mut self,
        model: &Model,
        state: &mut State,
        curvature: &Matrix,
        stream: &mut Stream,
        tuning: Option<Tuning>,
    ) -> Option<()> {
        let (size, predictors, blocks) = (model.size, model.predictors, model.blocks.len());
        let scale = model.prior.scale_given(&state.scales);
        if let Some(tuning) = tuning.filter(|tuning| tuning.weight > 0.0) {
            self.measure(state, &scale, tuning.weight);
        }
        let (mut means, mut root) = (state.means.clone(), state.covariance.cholesky()?);
        let width = predictors + size;
        let mut inputs = vec![Lanes::ZERO; blocks * width];
        let (whiten, deviations) = (Shared::new(&root.inverse()?.0), model.deviations(state));
        for (block, own) in inputs.chunks_exact_mut(width).enumerate() {
            own[..predictors].copy_from_slice(model.covariates_of(block));
            whiten.apply(&deviations[block * size..][..size], &mut own[predictors..]);
        }

        let [for_means, for_root] = self.masses(model, state, curvature)?;
        let mut noise = |columns| Matrix::from_fn(size, columns, |_, _| stream.normal());
        let mut momentum = beside(
            &for_means.times(&noise(predictors)),
            &for_root.times(&noise(size)),
        );
        let mobility = [
            for_means.inverse()?.0.transposed().gram(),
            for_root.inverse()?.0.transposed().gram(),
        ];
        let velocity = |momentum: &Matrix| {
            let (of_means, of_root) = apart(momentum, predictors);
            (mobility[0].times(&of_means), mobility[1].times(&of_root))
        };
        let kinetic = |momentum: &Matrix| {
            let (of_means, of_root) = velocity(momentum);
            0.5 * beside(&of_means, &of_root).inner(momentum)
        };

        let step = self.step.0 * (0.7 + 0.5 * stream.uniform());
        let leaps = (self.travel / self.step.0 + stream.uniform()).clamp(1.0, MAX_LEAPS) as usize;
        let (mut rows, mut slopes, mut moved) =
            (model.row_buffer(), deviations, state.coefficients.clone());
        let mut log_ratio = kinetic(&momentum);
        for leap in 0..=leaps {
            let Some((mut log_density, mut force)) = log_prior(model, &scale, &means, &root) else {
                log_ratio = f64::NAN;
                break;
            };
            let map = Shared::new(&beside(&means, &root));
            let own = moved
                .chunks_exact_mut(size)
                .zip(slopes.chunks_exact_mut(size))
                .zip(inputs.chunks_exact(width));
            for (block, ((coefficients, slope), input)) in model.blocks.iter().zip(own) {
                map.apply(input, coefficients);
                log_density += block.gradient(coefficients, &mut rows, slope).sum();
            }
            force.add(1.0, &cross_products(&slopes, &inputs, blocks));
            momentum.add(
                if leap == 0 || leap == leaps {
                    step / 2.0
                } else {
                    step
                },
                &force,
            );
            if leap == leaps {
                log_ratio += log_density - kinetic(&momentum);
            } else {
                log_ratio -= if leap == 0 { log_density } else { 0.0 };
                let (of_means, of_root) = velocity(&momentum);
                means.add(step, &of_means);
                root.add(step, &of_root);
            }
        }
        let chance = acceptance(log_ratio);
        if stream.chance(chance) {
            (state.means, state.covariance, state.coefficients) = (means, root.gram(), moved);
        }
        if let Some(tuning) = tuning {
            self.step.tune(chance, TARGET_ACCEPTANCE, tuning.gain, 1.0);
        }
        Some(())
    }
}
