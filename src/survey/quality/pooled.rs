//! One logit for everybody: what the attributes alone explain.

use super::Sheets;
use crate::conjoint::experiment::{Coding, Task};
use crate::support::stats::{Matrix, dot, softmax};

const NEWTON_STEPS: usize = 25;
/// Keeps the fit finite when the attributes explain every choice.
const RIDGE: f64 = 1e-3;

pub(super) struct Pooled {
    coding: Coding,
    coefficients: Vec<f64>,
}

impl Pooled {
    pub fn fit(sheets: &Sheets) -> Self {
        let coding = Coding::new(sheets.experiment);
        let size = coding.size;
        let mut pooled = Self {
            coefficients: vec![0.0; size],
            coding,
        };
        for _ in 0..NEWTON_STEPS {
            let mut gradient: Vec<f64> =
                pooled.coefficients.iter().map(|own| -RIDGE * own).collect();
            let mut curvature = Matrix::identity(size).scaled(RIDGE);
            for (task, pick) in sheets.picks() {
                let (chances, surprises) = pooled.surprises(task);
                gradient
                    .iter_mut()
                    .zip(&surprises[usize::from(pick.option)])
                    .for_each(|(sum, own)| *sum += own);
                chances
                    .iter()
                    .zip(&surprises)
                    .for_each(|(&chance, own)| add_square(&mut curvature, chance, own));
            }
            let Some((inverse, _)) = curvature.inverse() else {
                break;
            };
            let step: Vec<f64> = (0..size)
                .map(|row| dot(inverse.row(row), &gradient))
                .collect();
            pooled
                .coefficients
                .iter_mut()
                .zip(&step)
                .for_each(|(own, step)| *own += step);
            if dot(&step, &gradient) < 1e-3 {
                break;
            }
        }
        pooled
    }

    pub fn size(&self) -> usize {
        self.coding.size
    }

    /// Each option's chance, and its row less the expected row: the score, were it chosen.
    pub fn surprises(&self, task: &Task) -> (Vec<f64>, Vec<Vec<f64>>) {
        let mut rows = self.coding.rows(task);
        let mut chances: Vec<f64> = rows
            .iter()
            .map(|row| dot(row, &self.coefficients))
            .collect();
        softmax(&mut chances);
        for column in 0..self.size() {
            let expected: f64 = rows
                .iter()
                .zip(&chances)
                .map(|(row, chance)| row[column] * chance)
                .sum();
            rows.iter_mut().for_each(|row| row[column] -= expected);
        }
        (chances, rows)
    }
}

pub(super) fn add_square(sum: &mut Matrix, weight: f64, vector: &[f64]) {
    for (row, a) in vector.iter().enumerate() {
        vector
            .iter()
            .enumerate()
            .for_each(|(column, b)| sum[(row, column)] += weight * a * b);
    }
}
