//! Named, portable random streams.
//!
//! A stream depends on its seed and its path of names alone, so one feature's draws never move
//! another's, and neither threads nor the order of replies can change a result.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The generator behind every draw.
pub(crate) type Stream = Xoshiro256PlusPlus;

/// A node in the tree of streams.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed([u8; 32]);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(blake3::derive_key(
            "groundswell seed 1",
            &seed.to_le_bytes(),
        ))
    }

    pub fn named(self, name: &str) -> Self {
        Self(*blake3::keyed_hash(&self.0, name.as_bytes()).as_bytes())
    }

    pub fn numbered(self, number: usize) -> Self {
        // 0xff is never UTF-8, so no number collides with a name.
        let mut bytes = [0xff; 9];
        bytes[1..].copy_from_slice(&(number as u64).to_le_bytes());
        Self(*blake3::keyed_hash(&self.0, &bytes).as_bytes())
    }

    pub fn stream(self) -> Stream {
        Stream::from_seed(self.0)
    }
}

/// Draws whose algorithms are fixed here: designs decide which answers a journal holds, so they
/// must not change with a dependency's version.
pub(crate) trait Draw {
    /// Uniform on `0..count`.
    fn below(&mut self, count: usize) -> usize;
    /// Uniform on the open interval from 0 to 1.
    fn uniform(&mut self) -> f64;
    fn normal(&mut self) -> f64;

    fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.shuffle(&mut order);
        order
    }

    /// An index drawn in proportion to `weights`.
    fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut rest = self.uniform() * weights.iter().sum::<f64>();
        let crossing = weights.iter().position(|weight| {
            rest -= weight;
            rest < 0.0
        });
        crossing.unwrap_or(weights.len() - 1)
    }

    fn logistic(&mut self) -> f64 {
        let u = self.uniform();
        libm::log(u / (1.0 - u))
    }
}

impl Draw for Stream {
    #[inline]
    fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.random::<u64>()) * count as u128) >> 64) as usize
    }

    #[inline]
    fn uniform(&mut self) -> f64 {
        ((self.random::<u64>() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    #[inline]
    fn normal(&mut self) -> f64 {
        self.sample(rand_distr::StandardNormal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_depend_on_the_whole_path() {
        let first = |seed: Seed| seed.stream().below(1 << 40);
        let root = Seed::new(1);
        assert_eq!(first(root.named("a")), first(Seed::new(1).named("a")));
        assert_ne!(first(root.named("a").named("b")), first(root.named("ab")));
        assert_ne!(first(root.named("1")), first(root.numbered(1)));
        assert_ne!(first(root.named("a")), first(Seed::new(2).named("a")));
    }

    #[test]
    fn every_order_of_three_is_equally_likely() {
        let mut stream = Seed::new(0).stream();
        let mut counts = std::collections::BTreeMap::new();
        for _ in 0..60_000 {
            *counts.entry(stream.permutation(3)).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 6);
        assert!(
            counts.values().all(|count| (9_600..10_400).contains(count)),
            "{counts:?}"
        );
    }
}
