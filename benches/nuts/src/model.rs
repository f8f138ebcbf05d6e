//! The log posterior and its gradient.
//!
//! A position holds `μ`; the lower triangle of `L`, with logarithms on its diagonal; and then, in
//! blocks of eight respondents, each `βᵢ` if centred, or else each `zᵢ` of `βᵢ = μ + L zᵢ`.

use std::collections::HashMap;

use nuts_rs::{CpuLogpFunc, CpuMathError, HasDims, LogpError};

use crate::lanes::{LANES, Lanes, Shared, cross_products, vectorised};
use crate::likelihood::{Block, Rivals, packed};
use crate::matrix::Matrix;

/// `μ | Σ ~ N(0, Σ / TIE)`.
const TIE: f64 = 0.01;

pub struct Model {
    blocks: Vec<Block>,
    /// 1 in each lane that holds a respondent. The other lanes are standard normal, and touch nothing.
    present: Vec<Lanes>,
    respondents: usize,
    size: usize,
    is_centred: bool,
}

impl Model {
    pub fn new(respondents: &[Rivals], size: usize, is_centred: bool) -> Self {
        let (blocks, rivals) = (respondents.chunks(LANES), respondents[0][0].len() / size);
        Self {
            present: blocks
                .clone()
                .map(|own| Lanes::from_fn(|lane| f32::from(lane < own.len())))
                .collect(),
            blocks: blocks.map(|own| Block::new(own, size, rivals)).collect(),
            respondents: respondents.len(),
            size,
            is_centred,
        }
    }

    #[inline(always)]
    fn evaluate(&self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let (size, blocks, shared) = (self.size, self.blocks.len(), self.size + packed(self.size));
        let mean = Matrix::from_fn(size, 1, |row, _| position[row]);
        let root = Matrix::from_fn(size, size, |row, column| match row.cmp(&column) {
            std::cmp::Ordering::Greater => position[size + packed(row) + column],
            std::cmp::Ordering::Equal => position[size + packed(row) + column].exp(),
            std::cmp::Ordering::Less => 0.0,
        });
        let inverse = root.inverse()?.0;
        let precision = inverse.transposed().gram();
        let map = Shared::new(if self.is_centred { &precision } else { &root });
        let back = Shared::new(&root.transposed());

        let mut own = vec![Lanes::ZERO; blocks * size];
        // The slope of the log density in `μ`, respondent by respondent.
        let mut pulls = own.clone();
        let [mut given, mut coefficients, mut slope] = [(); 3].map(|()| vec![Lanes::ZERO; size]);
        let mut rows = vec![Lanes::ZERO; self.blocks.iter().map(Block::rows).max()?];
        let mut value = 0.0;
        for (place, (block, &present)) in self.blocks.iter().zip(&self.present).enumerate() {
            let (own, pulls) = (
                &mut own[place * size..][..size],
                &mut pulls[place * size..][..size],
            );
            let first = shared + place * size * LANES;
            for (given, cells) in given
                .iter_mut()
                .zip(position[first..].as_chunks::<LANES>().0)
            {
                *given = Lanes::from_fn(|lane| cells[lane] as f32);
            }
            let centre = |row: usize| Lanes::splat(position[row] as f32);
            if self.is_centred {
                (0..size).for_each(|row| own[row] = (given[row] - centre(row)) * present);
                map.apply(own, pulls);
                value += block.gradient(&given, &mut rows, &mut slope).sum();
                (0..size).for_each(|row| slope[row] = slope[row] - pulls[row]);
            } else {
                own.copy_from_slice(&given);
                map.apply(own, &mut coefficients);
                (0..size).for_each(|row| coefficients[row] += centre(row));
                value += block.gradient(&coefficients, &mut rows, pulls).sum();
                back.apply(pulls, &mut slope);
            }
            let is_standard = if self.is_centred {
                Lanes::ONE - present
            } else {
                Lanes::ONE
            };
            let mut squares = Lanes::ZERO;
            for (row, cells) in gradient[first..].as_chunks_mut::<LANES>().0[..size]
                .iter_mut()
                .enumerate()
            {
                let standard = given[row] * is_standard;
                squares = squares.plus(standard, standard);
                *cells = (slope[row] - standard).0.map(f64::from);
            }
            value -= 0.5 * squares.sum();
        }

        let freedom = size as f64 + 3.0;
        let (mut scatter, mut power) = (
            Matrix::identity(size).scaled(freedom),
            freedom + size as f64 + 2.0,
        );
        scatter.add(TIE, &mean.gram());
        let mut on_root = if self.is_centred {
            scatter.add(1.0, &cross_products(&own, &own, blocks));
            power += self.respondents as f64;
            Matrix::zeros(size, size)
        } else {
            cross_products(&pulls, &own, blocks)
        };
        value -= 0.5 * precision.inner(&scatter);
        on_root.add(1.0, &precision.times(&scatter).times(&inverse.transposed()));
        let mut on_mean = cross_products(&pulls, &self.present, blocks);
        on_mean.add(-TIE, &precision.times(&mean));
        gradient[..size].copy_from_slice(&on_mean.cells);
        for row in 0..size {
            let first = size + packed(row);
            gradient[first..first + row].copy_from_slice(&on_root.row(row)[..row]);
            // The Jacobian of `Σ = L Lᵀ` and of the logarithm, less the power of the determinant.
            let exponent = (size - row + 1) as f64 - power;
            value += exponent * position[first + row];
            gradient[first + row] = on_root[(row, row)] * root[(row, row)] + exponent;
        }
        value.is_finite().then_some(value)
    }
}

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

impl HasDims for Model {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".to_owned(), self.dim() as u64)].into()
    }
}

impl CpuLogpFunc for Model {
    type LogpError = Overflow;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.size + packed(self.size) + self.blocks.len() * self.size * LANES
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Overflow> {
        vectorised(
            #[inline(always)]
            || self.evaluate(position, gradient),
        )
        .ok_or(Overflow)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
