//! Linear algebra on [`Lanes`], where each lane holds one respondent's vector or matrix.
//!
//! A symmetric or lower-triangular matrix is packed: its lower triangle is stored row after row.

use super::lanes::Lanes;
use crate::support::stats::Matrix;

/// Products are computed this many rows at a time, so that the sums stay in registers.
const TILE_ROWS: usize = 4;
/// [`cross_products`] computes this many columns at a time.
const TILE_COLUMNS: usize = 2;
/// It sums this many blocks at a time: few enough to stay in the cache and to keep f32 accurate.
const BLOCKS_PER_SUM: usize = 48;

/// The dot product, as far as the shorter vector goes.
#[inline(always)]
pub(super) fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.add_product(a, b);
    }
    sum
}

/// Adds `factor` times `source` to `target`, as far as the shorter vector goes.
#[inline(always)]
pub(super) fn add_scaled(target: &mut [Lanes], factor: Lanes, source: &[Lanes]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target = target.add_product(factor, source);
    }
}

/// Multiplies every cell of `target` by `factor`.
#[inline(always)]
pub(super) fn scale(target: &mut [Lanes], factor: Lanes) {
    for cell in target {
        *cell = *cell * factor;
    }
}

/// A matrix that is the same in all lanes.
pub(super) struct SharedMatrix {
    /// The rows in bands of [`TILE_ROWS`], each band column by column.
    bands: Vec<[f32; TILE_ROWS]>,
    columns: usize,
}

impl SharedMatrix {
    /// Rounds `matrix` to single precision.
    pub fn new(matrix: &Matrix) -> Self {
        let columns = matrix.columns;
        let mut bands = vec![[0.0; TILE_ROWS]; matrix.rows.div_ceil(TILE_ROWS) * columns];
        for row in 0..matrix.rows {
            let band = &mut bands[row / TILE_ROWS * columns..];
            for (column, &cell) in band.iter_mut().zip(matrix.row(row)) {
                column[row % TILE_ROWS] = cell as f32;
            }
        }
        Self { bands, columns }
    }

    /// Sets `product` to this matrix times `vector`.
    #[inline(always)]
    pub fn apply(&self, vector: &[Lanes], product: &mut [Lanes]) {
        let bands = self.bands.chunks_exact(self.columns);
        for (band, product) in bands.zip(product.chunks_mut(TILE_ROWS)) {
            let mut sums = [Lanes::ZERO; TILE_ROWS];
            for (column, &value) in band.iter().zip(vector) {
                for row in 0..TILE_ROWS {
                    sums[row] = sums[row].add_product(Lanes::splat(column[row]), value);
                }
            }

            // A copy of known length needs no call to `memcpy`.
            match <&mut [Lanes; TILE_ROWS]>::try_from(&mut *product) {
                Ok(whole_band) => *whole_band = sums,
                Err(_) => product.copy_from_slice(&sums[..product.len()]),
            }
        }
    }
}

/// The sum over respondents of `left × rightᵀ`, where each holds one vector for every block.
#[inline(always)]
pub(super) fn cross_products(left: &[Lanes], right: &[Lanes], blocks: usize) -> Matrix {
    let rows = left.len() / blocks;
    let columns = right.len() / blocks;
    let mut total = Matrix::zeros(rows, columns);

    let left_parts = left.chunks(BLOCKS_PER_SUM * rows);
    let right_parts = right.chunks(BLOCKS_PER_SUM * columns);
    for (left, right) in left_parts.zip(right_parts) {
        for first_row in (0..rows).step_by(TILE_ROWS) {
            for first_column in (0..columns).step_by(TILE_COLUMNS) {
                add_tile(&mut total, first_row, first_column, left, right);
            }
        }
    }
    total
}

/// Adds one tile of the cross products to `total`.
#[inline(always)]
fn add_tile(
    total: &mut Matrix,
    first_row: usize,
    first_column: usize,
    left: &[Lanes],
    right: &[Lanes],
) {
    let Matrix { rows, columns, .. } = *total;

    // A tile that overhangs the edge repeats the last row or column, so that the loops below
    // have fixed lengths.
    let tile_rows: [usize; TILE_ROWS] = [
        first_row,
        (first_row + 1).min(rows - 1),
        (first_row + 2).min(rows - 1),
        (first_row + 3).min(rows - 1),
    ];
    let tile_columns: [usize; TILE_COLUMNS] = [first_column, (first_column + 1).min(columns - 1)];

    let mut sums = [[Lanes::ZERO; TILE_COLUMNS]; TILE_ROWS];
    for (left, right) in left.chunks_exact(rows).zip(right.chunks_exact(columns)) {
        for i in 0..TILE_ROWS {
            for j in 0..TILE_COLUMNS {
                sums[i][j] = sums[i][j].add_product(left[tile_rows[i]], right[tile_columns[j]]);
            }
        }
    }

    for i in 0..TILE_ROWS.min(rows - first_row) {
        for j in 0..TILE_COLUMNS.min(columns - first_column) {
            total[(first_row + i, first_column + j)] += sums[i][j].sum();
        }
    }
}

/// The number of cells in a packed matrix of this many rows.
#[inline(always)]
pub(super) fn packed_len(rows: usize) -> usize {
    rows * (rows + 1) / 2
}

/// The position of a cell in a packed matrix. The column must not be past the diagonal.
#[inline(always)]
pub(super) fn packed_index(row: usize, column: usize) -> usize {
    packed_len(row) + column
}

/// Adds `weight × vector × vectorᵀ` to a packed matrix.
#[inline(always)]
pub(super) fn add_outer_product(packed: &mut [Lanes], weight: Lanes, vector: &[Lanes]) {
    for (row, &value) in vector.iter().enumerate() {
        let cells = &mut packed[packed_index(row, 0)..=packed_index(row, row)];
        add_scaled(cells, weight * value, vector);
    }
}

/// The lower-triangular Cholesky factor `C` of each lane's mass matrix.
pub(super) struct MassFactor {
    /// The packed factor, with reciprocals on its diagonal.
    cells: Vec<Lanes>,
    size: usize,
}

impl MassFactor {
    /// Makes room for a factor of `size` rows.
    pub fn new(size: usize) -> Self {
        Self {
            cells: vec![Lanes::ZERO; packed_len(size)],
            size,
        }
    }

    /// Becomes the factor of `shared + individual`, which are both packed.
    #[inline(always)]
    pub fn factorise(&mut self, shared: &[f32], individual: &[Lanes]) {
        // Any positive diagonal gives a valid mass matrix, so with this floor on a pivot's share
        // of its cell, rounding cannot break the move.
        const SMALLEST_PIVOT: f32 = 1e-6;

        for column in 0..self.size {
            let cells_above = packed_len(column + 1);
            let (above, below) = self.cells.split_at_mut(cells_above);
            let (pivot_row, diagonal) = above[packed_index(column, 0)..].split_at_mut(column);

            let index = packed_index(column, column);
            let cell = Lanes::splat(shared[index]) + individual[index];
            let pivot = (cell - dot(pivot_row, pivot_row)).max(cell * Lanes::splat(SMALLEST_PIVOT));
            let reciprocal = Lanes::ONE / pivot.sqrt();
            diagonal[0] = reciprocal;

            for row in column + 1..self.size {
                let index = packed_index(row, column);
                let cell = Lanes::splat(shared[index]) + individual[index];
                let factor_row = &mut below[packed_index(row, 0) - cells_above..];
                factor_row[column] = (cell - dot(pivot_row, factor_row)) * reciprocal;
            }
        }
    }

    /// Multiplies `vector` by `C⁻¹`, by forward substitution.
    #[inline(always)]
    pub fn solve(&self, vector: &mut [Lanes]) {
        let packed = self.cells.as_slice();
        for row in 0..vector.len() {
            let cells = &packed[packed_index(row, 0)..=packed_index(row, row)];
            vector[row] = (vector[row] - dot(&cells[..row], vector)) * cells[row];
        }
    }

    /// Multiplies `vector` by `C⁻ᵀ`, by back substitution.
    #[inline(always)]
    pub fn solve_transposed(&self, vector: &mut [Lanes]) {
        let packed = self.cells.as_slice();
        for row in (0..vector.len()).rev() {
            let cells = &packed[packed_index(row, 0)..=packed_index(row, row)];
            let solved = vector[row] * cells[row];
            vector[row] = solved;
            add_scaled(&mut vector[..row], -solved, cells);
        }
    }
}
