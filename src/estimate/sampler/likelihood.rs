//! The logit likelihood of eight respondents at once.
//!
//! Each option that was passed over is a row: its columns minus the chosen option's. A task that a
//! respondent lacks is rows of zeros, which add a constant and so change nothing.

use std::ops::Range;

use super::lanes::{LANES, Lanes, add_scaled};

/// Rows are stored in groups, column by column, so that a group's sums stay in registers.
const GROUP: usize = 6;
/// Tasks whose normalisers are multiplied before one logarithm is taken; 26¹⁶ fits in an f32.
const TASKS_PER_LOG: usize = 16;

/// One respondent's tasks: for each, the rows of the options passed over, end to end.
pub(crate) type Rivals = Vec<Vec<f64>>;

pub(super) struct Block {
    groups: Vec<[Lanes; GROUP]>,
    size: usize,
    /// The rows of each task.
    rivals: usize,
    tasks: usize,
}

impl Block {
    pub fn new(respondents: &[Rivals], size: usize, rivals: usize) -> Self {
        let tasks = respondents.iter().map(Vec::len).max().unwrap_or(0);
        let mut groups = vec![[Lanes::ZERO; GROUP]; (tasks * rivals).div_ceil(GROUP) * size];
        for (lane, own) in respondents.iter().enumerate().take(LANES) {
            for (row, cells) in own.iter().flat_map(|task| task.chunks(size)).enumerate() {
                for (column, &cell) in cells.iter().enumerate() {
                    groups[row / GROUP * size + column][row % GROUP].0[lane] = cell as f32;
                }
            }
        }
        Self {
            groups,
            size,
            rivals,
            tasks,
        }
    }

    /// The length of a buffer with a place for each row.
    pub fn rows(&self) -> usize {
        self.groups.len() / self.size * GROUP
    }

    /// Each row's utility from the coefficients in `columns` alone.
    #[inline(always)]
    pub fn utilities(
        &self,
        coefficients: &[Lanes],
        columns: Range<usize>,
        utilities: &mut [Lanes],
    ) {
        let coefficients = &coefficients[columns.clone()];
        for (group, own) in self
            .groups
            .chunks_exact(self.size)
            .zip(utilities.as_chunks_mut::<GROUP>().0)
        {
            let mut sums = [Lanes::ZERO; GROUP];
            for (cells, &coefficient) in group[columns.start..].iter().zip(coefficients) {
                for row in 0..GROUP {
                    sums[row] = sums[row].plus(cells[row], coefficient);
                }
            }
            *own = sums;
        }
    }

    /// Turns utilities into each rival's probability, and returns the log likelihood.
    #[inline(always)]
    pub fn normalise(&self, utilities: &mut [Lanes]) -> Lanes {
        // A length known at compile time unrolls the loops of the usual designs.
        match self.rivals {
            2 => self.normalise_with(2, utilities),
            3 => self.normalise_with(3, utilities),
            4 => self.normalise_with(4, utilities),
            rivals => self.normalise_with(rivals, utilities),
        }
    }

    #[inline(always)]
    fn normalise_with(&self, rivals: usize, utilities: &mut [Lanes]) -> Lanes {
        let mut loss = Lanes::ZERO;
        for run in utilities[..self.tasks * rivals].chunks_mut(TASKS_PER_LOG * rivals) {
            let mut product = Lanes::ONE;
            for task in run.chunks_exact_mut(rivals) {
                let mut top = Lanes::ZERO;
                for &utility in &*task {
                    top = top.max(utility);
                }
                let mut total = (-top).exp();
                for utility in &mut *task {
                    *utility = (*utility - top).exp();
                    total += *utility;
                }
                let share = Lanes::ONE / total;
                for weight in task {
                    *weight = *weight * share;
                }
                product = product * total;
                loss += top;
            }
            loss += product.ln();
        }
        -loss
    }

    /// The log likelihood and its gradient. `rows` is left holding the rivals' probabilities.
    #[inline(always)]
    pub fn gradient(
        &self,
        coefficients: &[Lanes],
        rows: &mut [Lanes],
        gradient: &mut [Lanes],
    ) -> Lanes {
        self.utilities(coefficients, 0..self.size, rows);
        let log_likelihood = self.normalise(rows);
        gradient.fill(Lanes::ZERO);
        for (group, &weights) in self
            .groups
            .chunks_exact(self.size)
            .zip(rows.as_chunks::<GROUP>().0)
        {
            for (cells, slope) in group.iter().zip(&mut *gradient) {
                let mut sum = cells[0] * weights[0];
                for row in 1..GROUP {
                    sum = sum.plus(cells[row], weights[row]);
                }
                *slope = *slope - sum;
            }
        }
        log_likelihood
    }

    /// Adds `weight` times the negative Hessian to a packed lower triangle, given the rivals' probabilities.
    #[inline(always)]
    pub fn add_curvature(&self, probabilities: &[Lanes], weight: Lanes, triangle: &mut [Lanes]) {
        let (mut row_cells, mut centre) =
            (vec![Lanes::ZERO; self.size], vec![Lanes::ZERO; self.size]);
        for task in 0..self.tasks {
            centre.fill(Lanes::ZERO);
            for (row, &probability) in probabilities
                .iter()
                .enumerate()
                .skip(task * self.rivals)
                .take(self.rivals)
            {
                for (cell, stored) in row_cells
                    .iter_mut()
                    .zip(&self.groups[row / GROUP * self.size..])
                {
                    *cell = stored[row % GROUP];
                }
                add_scaled(&mut centre, probability, &row_cells);
                add_square(triangle, weight * probability, &row_cells);
            }
            add_square(triangle, -weight, &centre);
        }
    }
}

/// Where `row` starts in a packed lower triangle.
#[inline(always)]
pub(super) fn packed(row: usize) -> usize {
    row * (row + 1) / 2
}

#[inline(always)]
fn add_square(triangle: &mut [Lanes], weight: Lanes, vector: &[Lanes]) {
    for (row, &value) in vector.iter().enumerate() {
        add_scaled(
            &mut triangle[packed(row)..=packed(row) + row],
            weight * value,
            vector,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seed::{Draw, Seed};

    #[test]
    fn the_kernel_matches_a_plain_logit_and_its_finite_differences() {
        let mut stream = Seed::new(1).stream();
        for (rivals, tasks) in [(1, 3), (3, 20), (7, 5)] {
            let own: Rivals = (0..tasks)
                .map(|_| (0..3 * rivals).map(|_| stream.normal()).collect())
                .collect();
            let plain = |beta: &[f64]| -> f64 {
                let loss = |task: &Vec<f64>| {
                    task.chunks(3)
                        .map(|row| crate::support::stats::dot(row, beta).exp())
                        .sum::<f64>()
                        .ln_1p()
                };
                -own.iter().map(loss).sum::<f64>()
            };
            let beta = [0.5, -2.0, 1.25];
            let block = Block::new(std::slice::from_ref(&own), 3, rivals);
            let (mut rows, mut gradient) = (vec![Lanes::ZERO; block.rows()], [Lanes::ZERO; 3]);
            let value = block.gradient(
                &beta.map(|b| Lanes::splat(b as f32)),
                &mut rows,
                &mut gradient,
            );
            assert!((f64::from(value.0[0]) - plain(&beta)).abs() < 1e-4);
            let mut curvature = [Lanes::ZERO; 6];
            block.add_curvature(&rows, Lanes::ONE, &mut curvature);
            for column in 0..3 {
                let at = |step: f64| {
                    plain(&std::array::from_fn::<_, 3, _>(|c| {
                        beta[c] + if c == column { step } else { 0.0 }
                    }))
                };
                assert!(
                    (f64::from(gradient[column].0[0]) - (at(1e-4) - at(-1e-4)) / 2e-4).abs() < 1e-3
                );
                let second = (at(1e-3) - 2.0 * at(0.0) + at(-1e-3)) / 1e-6;
                assert!((f64::from(curvature[packed(column) + column].0[0]) + second).abs() < 1e-3);
            }
        }
    }
}
