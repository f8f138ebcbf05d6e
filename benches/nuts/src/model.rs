//! The log posterior and its gradient.
//!
//! A position holds `μ`; the lower triangle of `L`, with logarithms on its diagonal; and then, in
//! blocks of eight respondents, each `βᵢ` if centred, or else each `zᵢ` of `βᵢ = μ + L zᵢ`.

use std::collections::HashMap;

use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError};

use crate::choices::ChoiceData;
use crate::lanes::{LANES, Lanes, vectorised};
use crate::likelihood::RespondentBlock;
use crate::linalg::{SharedMatrix, cross_products, packed_index, packed_len};
use crate::matrix::Matrix;

/// Under bayesm's prior, `μ | Σ ~ N(0, Σ / MEAN_WEIGHT)`.
const MEAN_WEIGHT: f64 = 0.01;

/// What a position holds for each respondent.
#[derive(Clone, Copy, PartialEq)]
pub enum Parameterisation {
    /// It holds `βᵢ`.
    Centred,
    /// It holds `zᵢ`.
    NonCentred,
}

/// The hierarchical logit as one density, which is how NUTS needs it.
pub struct NutsModel {
    blocks: Vec<RespondentBlock>,
    /// This is 1 in each lane that holds a respondent. The other lanes are standard normal, and
    /// touch nothing.
    occupied: Vec<Lanes>,
    respondents: usize,
    /// The length of `βᵢ`.
    size: usize,
    parameterisation: Parameterisation,
}

/// The population's parameters at one position.
struct PopulationPoint {
    /// `μ`, as a column.
    mean: Matrix,
    /// `L`.
    root: Matrix,
    /// `L⁻ᵀ`.
    inverse_transposed: Matrix,
    /// `Σ⁻¹`.
    precision: Matrix,
}

impl PopulationPoint {
    fn at(position: &[f64], size: usize) -> Option<Self> {
        let (mean, triangle) = position.split_at(size);
        let mut root = Matrix::zeros(size, size);
        for row in 0..size {
            for column in 0..row {
                root[(row, column)] = triangle[packed_index(row, column)];
            }
            root[(row, row)] = triangle[packed_index(row, row)].exp();
        }

        let inverse_transposed = root.inverted()?.transposed();
        Some(Self {
            mean: Matrix::from_fn(size, 1, |row, _| mean[row]),
            root,
            precision: inverse_transposed.gram(),
            inverse_transposed,
        })
    }
}

/// What the respondents pass on to the population's part of the density.
struct RespondentTerms {
    /// The log likelihood, plus the log density of the coordinates that are standard normal.
    log_density: f64,
    /// For each block in turn, `βᵢ − μ` if centred, or else `zᵢ`.
    deviations: Vec<Lanes>,
    /// Each respondent's part of the gradient in `μ`, in the same layout.
    mean_gradients: Vec<Lanes>,
}

impl NutsModel {
    /// Lays the choices out in blocks.
    pub fn new(data: &ChoiceData, parameterisation: Parameterisation) -> Self {
        let rivals_per_task = data.respondents[0][0].len() / data.size;
        let mut blocks = Vec::new();
        let mut occupied = Vec::new();
        for members in data.respondents.chunks(LANES) {
            blocks.push(RespondentBlock::new(members, data.size, rivals_per_task));
            occupied.push(Lanes::from_fn(|lane| f32::from(lane < members.len())));
        }
        Self {
            blocks,
            occupied,
            respondents: data.respondents.len(),
            size: data.size,
            parameterisation,
        }
    }

    /// The number of coordinates that `μ` and `L` take.
    fn population_len(&self) -> usize {
        self.size + packed_len(self.size)
    }

    /// Returns the log posterior, unless it overflows, and finds its gradient.
    #[inline(always)]
    fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let population = PopulationPoint::at(position, self.size)?;
        let split = self.population_len();
        let terms = self.respondent_terms(&population, &position[split..], &mut gradient[split..]);
        let log_density = self.add_population_terms(&population, &terms, position, gradient);
        log_density.is_finite().then_some(log_density)
    }

    /// Evaluates the respondents' part of a position, and finds the same part of the gradient.
    #[inline(always)]
    fn respondent_terms(
        &self,
        population: &PopulationPoint,
        position: &[f64],
        gradient: &mut [f64],
    ) -> RespondentTerms {
        let size = self.size;
        let (position, _) = position.as_chunks::<LANES>();
        let (gradient, _) = gradient.as_chunks_mut::<LANES>();
        let precision = SharedMatrix::new(&population.precision);
        let root = SharedMatrix::new(&population.root);
        let root_transposed = SharedMatrix::new(&population.root.transposed());
        let mean = &population.mean.cells;

        let most_rows = self.blocks.iter().map(RespondentBlock::rows).max();
        let mut probabilities = vec![Lanes::ZERO; most_rows.unwrap_or(0)];
        let mut coordinates = vec![Lanes::ZERO; size];
        let mut coefficients = vec![Lanes::ZERO; size];
        let mut slopes = vec![Lanes::ZERO; size];
        let mut terms = RespondentTerms {
            log_density: 0.0,
            deviations: vec![Lanes::ZERO; position.len()],
            mean_gradients: vec![Lanes::ZERO; position.len()],
        };

        for (index, block) in self.blocks.iter().enumerate() {
            let first = index * size;
            let occupied = self.occupied[index];
            let deviations = &mut terms.deviations[first..][..size];
            let mean_gradient = &mut terms.mean_gradients[first..][..size];
            for (coordinate, cells) in coordinates.iter_mut().zip(&position[first..]) {
                *coordinate = Lanes::from_fn(|lane| cells[lane] as f32);
            }

            let log_likelihood;
            let standard_lanes;
            if self.parameterisation == Parameterisation::Centred {
                for (row, deviation) in deviations.iter_mut().enumerate() {
                    *deviation = (coordinates[row] - Lanes::splat(mean[row] as f32)) * occupied;
                }
                precision.apply(deviations, mean_gradient);
                log_likelihood = block.gradient(&coordinates, &mut probabilities, &mut slopes);
                for (slope, &shrinkage) in slopes.iter_mut().zip(&*mean_gradient) {
                    *slope = *slope - shrinkage;
                }
                standard_lanes = Lanes::ONE - occupied;
            } else {
                deviations.copy_from_slice(&coordinates);
                root.apply(deviations, &mut coefficients);
                for (coefficient, &mean) in coefficients.iter_mut().zip(mean) {
                    *coefficient += Lanes::splat(mean as f32);
                }
                log_likelihood = block.gradient(&coefficients, &mut probabilities, mean_gradient);
                root_transposed.apply(mean_gradient, &mut slopes);
                standard_lanes = Lanes::ONE;
            }

            let mut squares = Lanes::ZERO;
            for (row, cells) in gradient[first..][..size].iter_mut().enumerate() {
                let standard = coordinates[row] * standard_lanes;
                squares = squares.add_product(standard, standard);
                *cells = (slopes[row] - standard).0.map(f64::from);
            }
            terms.log_density += log_likelihood.sum();
            terms.log_density -= 0.5 * squares.sum();
        }
        terms
    }

    /// Returns the whole log density, and finds its gradient in `μ` and `L`.
    #[inline(always)]
    fn add_population_terms(
        &self,
        population: &PopulationPoint,
        terms: &RespondentTerms,
        position: &[f64],
        gradient: &mut [f64],
    ) -> f64 {
        let size = self.size;
        let blocks = self.blocks.len();
        let precision = &population.precision;

        // The density of Σ is |det L|^−power · exp(−tr(Σ⁻¹ scatter) / 2).
        let freedom = size as f64 + 3.0;
        let mut power = freedom + size as f64 + 2.0;
        let mut scatter = Matrix::identity(size).scaled(freedom);
        scatter.add(MEAN_WEIGHT, &population.mean.gram());
        let mut root_gradient = if self.parameterisation == Parameterisation::Centred {
            let deviations = &terms.deviations;
            scatter.add(1.0, &cross_products(deviations, deviations, blocks));
            power += self.respondents as f64;
            Matrix::zeros(size, size)
        } else {
            cross_products(&terms.mean_gradients, &terms.deviations, blocks)
        };
        let mut log_density = terms.log_density - 0.5 * precision.inner(&scatter);
        let weighted_scatter = precision.times(&scatter);
        root_gradient.add(1.0, &weighted_scatter.times(&population.inverse_transposed));

        let mut mean_gradient = cross_products(&terms.mean_gradients, &self.occupied, blocks);
        mean_gradient.add(-MEAN_WEIGHT, &precision.times(&population.mean));
        gradient[..size].copy_from_slice(&mean_gradient.cells);

        for row in 0..size {
            let first = size + packed_index(row, 0);
            let diagonal = first + row;
            gradient[first..diagonal].copy_from_slice(&root_gradient.row(row)[..row]);

            // The Jacobian of `Σ = L Lᵀ` and of the logarithm, less the power of the determinant.
            let exponent = (size - row + 1) as f64 - power;
            log_density += exponent * position[diagonal];
            gradient[diagonal] = root_gradient[(row, row)] * population.root[(row, row)] + exponent;
        }
        log_density
    }
}

/// The density is not finite at a position, which NUTS counts as a divergence.
#[derive(Debug)]
pub struct Overflow;

impl std::fmt::Display for Overflow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the density overflowed")
    }
}

impl std::error::Error for Overflow {}

impl LogpError for Overflow {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for NutsModel {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".to_owned(), self.dim() as u64)].into()
    }
}

impl CpuLogpFunc for NutsModel {
    type LogpError = Overflow;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.population_len() + self.blocks.len() * self.size * LANES
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Overflow> {
        let log_density = vectorised(
            #[inline(always)]
            || self.evaluate(position, gradient),
        );
        log_density.ok_or(Overflow)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
