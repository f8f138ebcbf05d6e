//! Eight respondents side by side, one to a SIMD lane.
//!
//! Only exactly rounded operations are used, so every instruction set gives the same bits.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

/// The number of values that are worked on at once.
pub(crate) const LANES: usize = 8;

/// The number of bits below the exponent of an `f32`.
const MANTISSA_BITS: u32 = 23;

/// One value for each lane. All arithmetic is lane by lane.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

/// Runs `work` compiled for the best instruction set at hand. Only what is inlined into `work`
/// benefits, which is why the kernels are `#[inline(always)]`. This function itself is never
/// inlined, since several fallbacks in one caller are slow to compile.
#[inline(never)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Builds [`Lanes`] from an expression in the lane's index. It uses neither a closure nor an
/// iterator, so there is nothing that the compiler could fail to inline.
///
/// `black_box` costs no instruction. It stops the compiler from vectorising a surrounding loop as
/// well, which it does by taking the lanes apart and shuffling them, at several times the cost.
macro_rules! each_lane {
    ($lane:ident => $value:expr) => {{
        std::hint::black_box(());
        let mut lanes = [0.0; LANES];
        let mut $lane = 0;
        while $lane < LANES {
            lanes[$lane] = $value;
            $lane += 1;
        }
        Lanes(lanes)
    }};
}

/// Implements a binary operator lane by lane.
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
    /// Holds 0 in every lane.
    pub const ZERO: Self = Self([0.0; LANES]);
    /// Holds 1 in every lane.
    pub const ONE: Self = Self([1.0; LANES]);

    /// Puts the same value in every lane.
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    /// Calls `value` for each lane, in order.
    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> f32) -> Self {
        each_lane!(lane => value(lane))
    }

    /// Computes `self + a * b`, rounded once.
    #[inline(always)]
    pub fn add_product(self, a: Self, b: Self) -> Self {
        each_lane!(lane => a.0[lane].mul_add(b.0[lane], self.0[lane]))
    }

    /// The larger value in each lane, or that of `other` if either is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        each_lane!(lane => if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    /// The square root of each lane.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each_lane!(lane => self.0[lane].sqrt())
    }

    /// The sum of the lanes, in a fixed order.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        f64::from(((a + e) + (c + g)) + ((b + f) + (d + h)))
    }

    /// The exponential of values up to 0. Results stop at e⁻⁴⁰, far above the subnormal numbers
    /// that would slow everything downstream.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const LOWEST_ARGUMENT: f32 = -40.0;
        // Adding 1.5 × 2²³ rounds to a whole number, and leaves it in the lowest bits.
        const ROUNDER: Lanes = Lanes([12_582_912.0; LANES]);

        // With x = k ln 2 + r for a whole k and a small r, exp x = 2ᵏ exp r.
        let x = self.max(Self::splat(LOWEST_ARGUMENT));
        let rounded = ROUNDER.add_product(x, Self::splat(LOG2_E));
        let remainder = x.add_product(rounded - ROUNDER, Self::splat(-LN_2));

        // This is the Taylor series of exp r, by Horner's rule.
        let mut series = Self::splat(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = Self::splat(coefficient).add_product(series, remainder);
        }

        // Adding k to the exponent's bits multiplies by 2ᵏ.
        each_lane!(lane => {
            let exponent_bits = rounded.0[lane].to_bits() << MANTISSA_BITS;
            f32::from_bits(series.0[lane].to_bits().wrapping_add(exponent_bits))
        })
    }

    /// The logarithm of positive, normal values.
    #[inline(always)]
    pub fn ln(self) -> Self {
        // With x = 2ᵏ m for a whole k and an m between √½ and √2, ln x = k ln 2 + ln m.
        let exponent = each_lane!(lane => nearest_exponent(self.0[lane]) as f32);
        let mantissa = each_lane!(lane => {
            let exponent_bits = (nearest_exponent(self.0[lane]) << MANTISSA_BITS) as u32;
            f32::from_bits(self.0[lane].to_bits().wrapping_sub(exponent_bits))
        });

        // This is the series of ln m = 2 artanh((m − 1) / (m + 1)), by Horner's rule.
        let ratio = (mantissa - Self::ONE) / (mantissa + Self::ONE);
        let mut series = Self::splat(2.0 / 9.0);
        for coefficient in [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = Self::splat(coefficient).add_product(series, ratio * ratio);
        }
        (series * ratio).add_product(exponent, Self::splat(LN_2))
    }
}

/// The `k` for which `value / 2ᵏ` lies between √½ and √2.
#[inline(always)]
fn nearest_exponent(value: f32) -> i32 {
    (value.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> MANTISSA_BITS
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
                let argument = f64::from(x.0[lane]);
                let exp_error = f64::from(exp.0[lane]) / argument.exp() - 1.0;
                let ln_error = f64::from(ln.0[lane]) - (1.0 - argument).ln();
                assert!(exp_error.abs() < 1e-6, "exp {argument}");
                assert!(ln_error.abs() < 1e-6, "ln {argument}");
            }
        }
    }
}
