//! Dense matrices of a few dozen rows. Plain loops keep results the same on every processor.

use std::ops::{Index, IndexMut};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// Row after row.
    pub cells: Vec<f64>,
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.cells[row * self.columns + column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.cells[row * self.columns + column]
    }
}

#[inline(always)]
fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target
        .iter_mut()
        .zip(source)
        .for_each(|(target, source)| *target += factor * source);
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self {
            rows,
            columns,
            cells: vec![0.0; rows * columns],
        }
    }

    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f64) -> Self {
        let mut cells = Vec::with_capacity(rows * columns);
        (0..rows).for_each(|row| cells.extend((0..columns).map(|column| cell(row, column))));
        Self {
            rows,
            columns,
            cells,
        }
    }

    pub fn identity(size: usize) -> Self {
        Self::from_fn(size, size, |row, column| f64::from(row == column))
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.columns..][..self.columns]
    }

    #[inline]
    fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.cells[row * self.columns..][..self.columns]
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.cells.iter_mut().for_each(|cell| *cell *= factor);
        self
    }

    /// Adds `factor` times `other`.
    pub fn add(&mut self, factor: f64, other: &Self) {
        add_scaled(&mut self.cells, factor, &other.cells);
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.rows, other.columns);
        for row in 0..self.rows {
            let target = product.row_mut(row);
            for (inner, &factor) in self.row(row).iter().enumerate() {
                if factor != 0.0 {
                    add_scaled(target, factor, other.row(inner));
                }
            }
        }
        product
    }

    /// This matrix times its own transpose.
    pub fn gram(&self) -> Self {
        self.times(&self.transposed())
    }

    /// The sum of the products of matching cells.
    pub fn inner(&self, other: &Self) -> f64 {
        super::dot(&self.cells, &other.cells)
    }

    /// The lower-triangular `L` with `L Lᵀ = self`, if this is positive definite.
    pub fn cholesky(&self) -> Option<Self> {
        let mut lower = Self::zeros(self.rows, self.rows);
        for row in 0..self.rows {
            for column in 0..=row {
                let rest = self[(row, column)]
                    - super::dot(&lower.row(row)[..column], &lower.row(column)[..column]);
                lower[(row, column)] = if column < row {
                    rest / lower[(column, column)]
                } else if rest > 0.0 && rest.is_finite() {
                    rest.sqrt()
                } else {
                    return None;
                };
            }
        }
        Some(lower)
    }

    /// The inverse and the log of the absolute determinant, by Gauss-Jordan with row pivoting.
    pub fn inverse(&self) -> Option<(Self, f64)> {
        let size = self.rows;
        let mut work = self.clone();
        let (mut log_determinant, mut swaps) = (0.0, Vec::with_capacity(size));
        let mut pivot_row = vec![0.0; size];
        for step in 0..size {
            let largest =
                |&a: &usize, &b: &usize| work[(a, step)].abs().total_cmp(&work[(b, step)].abs());
            let best = (step..size).max_by(largest)?;
            swaps.push(best);
            if best != step {
                (0..size)
                    .for_each(|column| work.cells.swap(step * size + column, best * size + column));
            }
            let pivot = std::mem::replace(&mut work[(step, step)], 1.0);
            if !pivot.is_normal() {
                return None;
            }
            log_determinant += libm::log(pivot.abs());
            work.row_mut(step)
                .iter_mut()
                .for_each(|cell| *cell *= pivot.recip());
            pivot_row.copy_from_slice(work.row(step));
            pivot_row[step] += 1.0;
            for row in (0..size).filter(|&row| row != step) {
                // The extra 1 in `pivot_row` clears this column as the inverse takes its place.
                let factor = work[(row, step)];
                if factor != 0.0 {
                    add_scaled(work.row_mut(row), -factor, &pivot_row);
                }
            }
        }
        for (step, &other) in swaps.iter().enumerate().rev() {
            (0..size).for_each(|row| work.cells.swap(row * size + step, row * size + other));
        }
        Some((work, log_determinant))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverse_and_cholesky_undo_their_products() {
        let matrix = Matrix {
            rows: 3,
            columns: 3,
            cells: vec![0., 2., 1., 3., 1., 0., 1., 0., 4.],
        };
        let distance = |mut a: Matrix, b: &Matrix| {
            a.add(-1.0, b);
            a.inner(&a)
        };
        let (inverse, log_determinant) = matrix.inverse().unwrap();
        assert!(distance(matrix.times(&inverse), &Matrix::identity(3)) < 1e-24);
        assert!((log_determinant - 25f64.ln()).abs() < 1e-12);
        assert!(distance(matrix.gram().cholesky().unwrap().gram(), &matrix.gram()) < 1e-24);
        assert!(matrix.cholesky().is_none());
        assert!(Matrix::zeros(2, 2).inverse().is_none());
    }
}
