//! Eight respondents side by side, one to a SIMD lane.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bits.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

/// Runs `work` compiled for the best instruction set at hand. Only what is inlined into `work`
/// benefits, which is why the kernels are all `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

macro_rules! each_lane {
    ($lane:ident => $value:expr) => {{
        let mut lanes = [0.0; LANES];
        let mut $lane = 0;
        while $lane < LANES {
            lanes[$lane] = $value;
            $lane += 1;
        }
        Lanes(lanes)
    }};
}

macro_rules! operator {
    ($name:ident, $method:ident, $symbol:tt) => {
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each_lane!(lane => self.0[lane] $symbol other.0[lane])
            }
        }
    };
}

operator!(Add, add, +);
operator!(Sub, sub, -);
operator!(Mul, mul, *);
operator!(Div, div, /);

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        each_lane!(lane => -self.0[lane])
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    pub const ONE: Self = Self([1.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        each_lane!(lane => value(lane))
    }

    /// `self + a * b`, rounded once.
    #[inline(always)]
    pub fn plus(self, a: Self, b: Self) -> Self {
        each_lane!(lane => a.0[lane].mul_add(b.0[lane], self.0[lane]))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        each_lane!(lane => if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each_lane!(lane => self.0[lane].sqrt())
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        f64::from(((a + e) + (c + g)) + ((b + f) + (d + h)))
    }

    /// The exponential of values up to 0. Results stop at e⁻⁴⁰, far above the subnormal numbers
    /// that would slow everything downstream.
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Adding this rounds to a whole number, and leaves it in the lowest bits.
        const ROUNDER: Lanes = Lanes([12_582_912.0; LANES]);
        let x = self.max(Self::splat(-40.0));
        let shifted = ROUNDER.plus(x, Self::splat(std::f32::consts::LOG2_E));
        let rest = x.plus(shifted - ROUNDER, Self::splat(-std::f32::consts::LN_2));
        let mut series = Self::splat(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = Self::splat(coefficient).plus(series, rest);
        }
        each_lane!(lane => f32::from_bits(series.0[lane].to_bits().wrapping_add(shifted.0[lane].to_bits() << 23)))
    }

    /// The logarithm of positive, normal values.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let root_half = std::f32::consts::FRAC_1_SQRT_2.to_bits();
        let power = |lane: usize| (self.0[lane].to_bits().wrapping_sub(root_half) as i32) >> 23;
        let mantissa = each_lane!(lane => f32::from_bits(self.0[lane].to_bits().wrapping_sub((power(lane) << 23) as u32)));
        let ratio = (mantissa - Self::ONE) / (mantissa + Self::ONE);
        let mut series = Self::splat(2.0 / 9.0);
        for coefficient in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = Self::splat(coefficient).plus(series, ratio * ratio);
        }
        (series * ratio).plus(
            each_lane!(lane => power(lane) as f32),
            Self::splat(std::f32::consts::LN_2),
        )
    }
}

#[inline(always)]
pub(super) fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.plus(a, b);
    }
    sum
}

#[inline(always)]
pub(super) fn add_scaled(target: &mut [Lanes], factor: Lanes, source: &[Lanes]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target = target.plus(factor, source);
    }
}

/// A matrix that all lanes share, stored in bands of rows so that a band's sums stay in registers.
pub(super) struct Shared {
    bands: Vec<[f32; BAND]>,
    columns: usize,
}

const BAND: usize = 4;

impl Shared {
    pub fn new(matrix: &crate::support::stats::Matrix) -> Self {
        let mut bands = vec![[0.0; BAND]; matrix.rows.div_ceil(BAND) * matrix.columns];
        for row in 0..matrix.rows {
            for (band, &cell) in bands[row / BAND * matrix.columns..]
                .iter_mut()
                .zip(matrix.row(row))
            {
                band[row % BAND] = cell as f32;
            }
        }
        Self {
            bands,
            columns: matrix.columns,
        }
    }

    #[inline(always)]
    pub fn apply(&self, vector: &[Lanes], product: &mut [Lanes]) {
        for (band, product) in self
            .bands
            .chunks_exact(self.columns)
            .zip(product.chunks_mut(BAND))
        {
            let mut sums = [Lanes::ZERO; BAND];
            for (cells, &value) in band.iter().zip(vector) {
                for row in 0..BAND {
                    sums[row] = sums[row].plus(Lanes::splat(cells[row]), value);
                }
            }
            match <&mut [Lanes; BAND]>::try_from(&mut *product) {
                Ok(whole) => *whole = sums,
                Err(_) => product.copy_from_slice(&sums[..product.len()]),
            }
        }
    }
}

/// The sum over respondents of `left × rightᵀ`, where each holds one vector for every block.
#[inline(always)]
pub(super) fn cross_products(
    left: &[Lanes],
    right: &[Lanes],
    blocks: usize,
) -> crate::support::stats::Matrix {
    /// Blocks summed at a time: few enough to stay in the cache and to keep f32 accurate.
    const RUN: usize = 48;
    let (rows, columns) = (left.len() / blocks, right.len() / blocks);
    let mut total = crate::support::stats::Matrix::zeros(rows, columns);
    for (left, right) in left.chunks(RUN * rows).zip(right.chunks(RUN * columns)) {
        for row in (0..rows).step_by(BAND) {
            for column in (0..columns).step_by(2) {
                let own_rows = [
                    row,
                    (row + 1).min(rows - 1),
                    (row + 2).min(rows - 1),
                    (row + 3).min(rows - 1),
                ];
                let own_columns = [column, (column + 1).min(columns - 1)];
                let mut sums = [[Lanes::ZERO; 2]; BAND];
                for (left, right) in left.chunks_exact(rows).zip(right.chunks_exact(columns)) {
                    for r in 0..BAND {
                        for c in 0..2 {
                            sums[r][c] = sums[r][c].plus(left[own_rows[r]], right[own_columns[c]]);
                        }
                    }
                }
                for r in 0..BAND.min(rows - row) {
                    for c in 0..2.min(columns - column) {
                        total[(row + r, column + c)] += sums[r][c].sum();
                    }
                }
            }
        }
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_are_accurate_and_the_same_on_every_instruction_set() {
        for step in 0..4_000 {
            let x = Lanes::from_fn(|lane| -(step as f32) / 100.0 * (lane + 1) as f32 / 8.0);
            let (exp, ln) = vectorised(
                #[inline(always)]
                || (x.exp(), (Lanes::ONE - x).ln()),
            );
            assert_eq!(exp.0, x.exp().0);
            for lane in 0..LANES {
                let exact = f64::from(x.0[lane]);
                assert!(
                    (f64::from(exp.0[lane]) / exact.exp() - 1.0).abs() < 1e-6,
                    "exp {exact}"
                );
                assert!(
                    (f64::from(ln.0[lane]) - (1.0 - exact).ln()).abs() < 1e-6,
                    "ln {exact}"
                );
            }
        }
    }
}
