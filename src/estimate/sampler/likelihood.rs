//! The logit likelihood of eight respondents at once.
//!
//! An option that was passed over is a rival of the chosen one. Each rival is a row: its columns
//! minus the chosen option's. A task that a respondent lacks is rows of zeros, which add a constant
//! and so change nothing.

use std::ops::Range;

use super::lanes::{LANES, Lanes, vectorised};
use super::linalg::{add_outer_product, add_scaled, scale};

/// Rows are stored in groups of this many, so that a group's sums stay in registers.
const GROUP_ROWS: usize = 6;
/// The normalisers of this many tasks are multiplied before one logarithm is taken. Each is at
/// most the number of options, and 26¹⁶ fits in an f32.
const TASKS_PER_LOG: usize = 16;

/// One respondent's tasks: for each, the rows of its rivals, end to end.
pub(crate) type Rivals = Vec<Vec<f64>>;

/// The choices of up to eight respondents, one to a lane.
#[derive(Clone)]
pub(super) struct RespondentBlock {
    /// The rows in groups, each group column by column.
    groups: Vec<[Lanes; GROUP_ROWS]>,
    /// The number of coefficients.
    size: usize,
    rivals_per_task: usize,
    /// The most tasks that any of the respondents has.
    tasks: usize,
    /// The factor on each respondent's log likelihood.
    pub weights: Lanes,
}

impl RespondentBlock {
    /// Lays out the rows of respondents who have `size` coefficients each.
    pub fn new(respondents: &[Rivals], size: usize, rivals_per_task: usize) -> Self {
        let tasks = respondents.iter().map(Vec::len).max().unwrap_or(0);
        let group_count = (tasks * rivals_per_task).div_ceil(GROUP_ROWS);
        let mut groups = vec![[Lanes::ZERO; GROUP_ROWS]; group_count * size];

        for (lane, rivals) in respondents.iter().enumerate().take(LANES) {
            let rows = rivals.iter().flat_map(|task| task.chunks(size));
            for (row, cells) in rows.enumerate() {
                let group = &mut groups[row / GROUP_ROWS * size..];
                for (column, &cell) in cells.iter().enumerate() {
                    group[column][row % GROUP_ROWS].0[lane] = cell as f32;
                }
            }
        }
        Self {
            groups,
            size,
            rivals_per_task,
            tasks,
            weights: Lanes::ONE,
        }
    }

    /// Replaces one column with `cells`, which holds a value for each row.
    #[inline(always)]
    pub fn set_column(&mut self, column: usize, cells: &[Lanes]) {
        let (cell_groups, _) = cells.as_chunks::<GROUP_ROWS>();
        for (group, cells) in self.groups.chunks_exact_mut(self.size).zip(cell_groups) {
            group[column] = *cells;
        }
    }

    /// The length of a buffer that holds a value for each row, the last group's padding included.
    pub fn rows(&self) -> usize {
        self.groups.len() / self.size * GROUP_ROWS
    }

    /// Finds each row's utility from the coefficients in `columns` alone.
    #[inline(always)]
    pub fn utilities(
        &self,
        coefficients: &[Lanes],
        columns: Range<usize>,
        utilities: &mut [Lanes],
    ) {
        let coefficients = &coefficients[columns.clone()];
        let (utility_groups, _) = utilities.as_chunks_mut::<GROUP_ROWS>();
        for (group, utilities) in self.groups.chunks_exact(self.size).zip(utility_groups) {
            let mut sums = [Lanes::ZERO; GROUP_ROWS];
            for (column, &coefficient) in group[columns.start..].iter().zip(coefficients) {
                for row in 0..GROUP_ROWS {
                    sums[row] = sums[row].add_product(column[row], coefficient);
                }
            }
            *utilities = sums;
        }
    }

    /// Turns utilities into each rival's probability, and returns the log likelihood.
    ///
    /// This is the longest kernel and every move needs it, so it is compiled once and not inlined.
    #[inline(never)]
    pub fn normalise(&self, utilities: &mut [Lanes]) -> Lanes {
        vectorised(
            // A length known at compile time unrolls the loops of the usual designs.
            #[inline(always)]
            || match self.rivals_per_task {
                2 => self.normalise_with(2, utilities),
                3 => self.normalise_with(3, utilities),
                4 => self.normalise_with(4, utilities),
                rivals => self.normalise_with(rivals, utilities),
            },
        )
    }

    #[inline(always)]
    fn normalise_with(&self, rivals: usize, utilities: &mut [Lanes]) -> Lanes {
        let mut loss = Lanes::ZERO;
        for tasks in utilities[..self.tasks * rivals].chunks_mut(TASKS_PER_LOG * rivals) {
            let mut normalisers = Lanes::ONE;
            for task in tasks.chunks_exact_mut(rivals) {
                // The chosen option's utility is 0. Subtracting the highest prevents overflow.
                let mut highest = Lanes::ZERO;
                for &utility in &*task {
                    highest = highest.max(utility);
                }

                let mut normaliser = (-highest).exp();
                for utility in &mut *task {
                    *utility = (*utility - highest).exp();
                    normaliser += *utility;
                }
                scale(task, Lanes::ONE / normaliser);

                normalisers = normalisers * normaliser;
                loss += highest;
            }
            loss += normalisers.ln();
        }
        -loss * self.weights
    }

    /// Returns the log likelihood, and finds its gradient and the rivals' probabilities.
    #[inline(always)]
    pub fn gradient(
        &self,
        coefficients: &[Lanes],
        probabilities: &mut [Lanes],
        gradient: &mut [Lanes],
    ) -> Lanes {
        self.utilities(coefficients, 0..self.size, probabilities);
        let log_likelihood = self.normalise(probabilities);

        // The gradient is minus the sum of the rows, each weighted by its probability. The last
        // rows come first, since those are still in the nearest cache.
        gradient.fill(Lanes::ZERO);
        let (weight_groups, _) = probabilities.as_chunks::<GROUP_ROWS>();
        for (group, &weights) in self.groups.chunks_exact(self.size).zip(weight_groups).rev() {
            for (column, slope) in group.iter().zip(&mut *gradient) {
                let mut sum = column[0] * weights[0];
                for row in 1..GROUP_ROWS {
                    sum = sum.add_product(column[row], weights[row]);
                }
                *slope = *slope - sum;
            }
        }
        scale(gradient, self.weights);
        log_likelihood
    }

    /// Adds `weight` times the negative Hessian to a packed matrix, given the rivals'
    /// probabilities. A task's part of it is the covariance of its rows under those probabilities.
    #[inline(always)]
    pub fn add_curvature(&self, probabilities: &[Lanes], weight: Lanes, curvature: &mut [Lanes]) {
        let weight = weight * self.weights;
        let mut cells = vec![Lanes::ZERO; self.size];
        let mut mean_row = vec![Lanes::ZERO; self.size];
        for task in 0..self.tasks {
            let first_row = task * self.rivals_per_task;
            let task_probabilities = &probabilities[first_row..][..self.rivals_per_task];

            mean_row.fill(Lanes::ZERO);
            for (rival, &probability) in task_probabilities.iter().enumerate() {
                self.copy_row(first_row + rival, &mut cells);
                add_scaled(&mut mean_row, probability, &cells);
                add_outer_product(curvature, weight * probability, &cells);
            }
            add_outer_product(curvature, -weight, &mean_row);
        }
    }

    #[inline(always)]
    fn copy_row(&self, row: usize, cells: &mut [Lanes]) {
        let group = &self.groups[row / GROUP_ROWS * self.size..];
        for (cell, column) in cells.iter_mut().zip(group) {
            *cell = column[row % GROUP_ROWS];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::linalg::{packed_index, packed_len};
    use super::*;
    use crate::support::seed::{Draw, Seed, Stream};
    use crate::support::stats;

    const SIZE: usize = 3;
    const COEFFICIENTS: [f64; SIZE] = [0.5, -2.0, 1.25];

    fn random_rivals(tasks: usize, rivals_per_task: usize, stream: &mut Stream) -> Rivals {
        let mut rivals = Rivals::new();
        for _ in 0..tasks {
            let cells = (0..SIZE * rivals_per_task).map(|_| stream.normal());
            rivals.push(cells.collect());
        }
        rivals
    }

    /// The log likelihood by the textbook's formula, with one coefficient moved by `shift`.
    fn plain_logit(rivals: &Rivals, column: usize, shift: f64) -> f64 {
        let mut coefficients = COEFFICIENTS;
        coefficients[column] += shift;

        let mut log_likelihood = 0.0;
        for task in rivals {
            let rows = task.chunks(SIZE);
            let odds: f64 = rows.map(|row| stats::dot(row, &coefficients).exp()).sum();
            log_likelihood -= odds.ln_1p();
        }
        log_likelihood
    }

    #[test]
    fn the_kernel_matches_a_plain_logit_and_its_finite_differences() {
        let mut stream = Seed::new(1).stream();
        for (rivals_per_task, tasks) in [(1, 3), (3, 20), (7, 5)] {
            let rivals = random_rivals(tasks, rivals_per_task, &mut stream);
            let block = RespondentBlock::new(std::slice::from_ref(&rivals), SIZE, rivals_per_task);

            let coefficients = COEFFICIENTS.map(|value| Lanes::splat(value as f32));
            let mut probabilities = vec![Lanes::ZERO; block.rows()];
            let mut gradient = [Lanes::ZERO; SIZE];
            let mut curvature = vec![Lanes::ZERO; packed_len(SIZE)];
            let log_likelihood = block.gradient(&coefficients, &mut probabilities, &mut gradient);
            block.add_curvature(&probabilities, Lanes::ONE, &mut curvature);

            let expected = plain_logit(&rivals, 0, 0.0);
            assert!((f64::from(log_likelihood.0[0]) - expected).abs() < 1e-4);
            for column in 0..SIZE {
                let at = |shift| plain_logit(&rivals, column, shift);
                let first_derivative = (at(1e-4) - at(-1e-4)) / 2e-4;
                let second_derivative = (at(1e-3) - 2.0 * at(0.0) + at(-1e-3)) / 1e-6;
                let diagonal = curvature[packed_index(column, column)];
                assert!((f64::from(gradient[column].0[0]) - first_derivative).abs() < 1e-3);
                assert!((f64::from(diagonal.0[0]) + second_derivative).abs() < 1e-3);
            }
        }
    }
}
