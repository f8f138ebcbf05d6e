//! Named, portable random streams.
//!
//! A stream depends on its seed and its path of names alone, so one feature's draws never move
//! another's, and neither threads nor the order of replies can change a result.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// BLAKE3's context for the root of the tree. Every draw depends on this text.
const ROOT_CONTEXT: &str = "groundswell seed 1";
/// Opens the bytes of a number. It never occurs in UTF-8, so no number collides with a name.
const NUMBER_TAG: u8 = 0xff;
/// The random bits in a uniform draw. With one more for the added half, they fill an `f64`.
const UNIFORM_BITS: u32 = 52;

/// The generator behind every draw.
pub(crate) type Stream = Xoshiro256PlusPlus;

/// A node in the tree of streams.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed([u8; 32]);

impl Seed {
    /// Returns the root of the tree for a user's seed.
    pub fn new(seed: u64) -> Self {
        Self(blake3::derive_key(ROOT_CONTEXT, &seed.to_le_bytes()))
    }

    /// Returns the child of this node that has `name`.
    pub fn named(self, name: &str) -> Self {
        self.child(name.as_bytes())
    }

    /// Returns the child of this node that has `number`.
    pub fn numbered(self, number: usize) -> Self {
        let mut key = [NUMBER_TAG; 1 + size_of::<u64>()];
        key[1..].copy_from_slice(&(number as u64).to_le_bytes());
        self.child(&key)
    }

    fn child(self, key: &[u8]) -> Self {
        Self(*blake3::keyed_hash(&self.0, key).as_bytes())
    }

    /// Starts this node's stream from its beginning.
    pub fn stream(self) -> Stream {
        Stream::from_seed(self.0)
    }
}

/// Draws whose algorithms are fixed here.
///
/// Designs decide which answers a journal holds, so they must not change with a dependency's
/// version. Only [`Draw::normal`], which no design uses, is left to a dependency.
pub(crate) trait Draw {
    /// Draws uniformly from `0..count`.
    fn below(&mut self, count: usize) -> usize;

    /// Draws uniformly from the open interval between 0 and 1.
    fn uniform(&mut self) -> f64;

    /// Draws from the standard normal distribution.
    fn normal(&mut self) -> f64;

    /// Returns true with this probability.
    fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// Shuffles `items` by Fisher and Yates's method.
    fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// Returns `0..count` in a random order.
    fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.shuffle(&mut order);
        order
    }

    /// Draws an index in proportion to `weights`.
    fn weighted(&mut self, weights: &[f64]) -> usize {
        let mut remaining = self.uniform() * weights.iter().sum::<f64>();
        for (index, weight) in weights.iter().enumerate() {
            remaining -= weight;
            if remaining < 0.0 {
                return index;
            }
        }
        // Rounding can leave a little over.
        weights.len() - 1
    }

    /// Draws from the standard logistic distribution.
    fn logistic(&mut self) -> f64 {
        let probability = self.uniform();
        libm::log(probability / (1.0 - probability))
    }
}

impl Draw for Stream {
    #[inline]
    fn below(&mut self, count: usize) -> usize {
        let scaled = u128::from(self.random::<u64>()) * count as u128;
        (scaled >> u64::BITS) as usize
    }

    #[inline]
    fn uniform(&mut self) -> f64 {
        let bits = self.random::<u64>() >> (u64::BITS - UNIFORM_BITS);
        (bits as f64 + 0.5) / (1u64 << UNIFORM_BITS) as f64
    }

    #[inline]
    fn normal(&mut self) -> f64 {
        self.sample(rand_distr::StandardNormal)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn first_draw(seed: Seed) -> usize {
        seed.stream().below(1 << 40)
    }

    #[test]
    fn streams_depend_on_the_whole_path() {
        let root = Seed::new(1);
        let draw = first_draw(root.named("a"));
        assert_eq!(draw, first_draw(Seed::new(1).named("a")));
        assert_ne!(draw, first_draw(Seed::new(2).named("a")));

        let nested = root.named("a").named("b");
        assert_ne!(first_draw(nested), first_draw(root.named("ab")));
        assert_ne!(first_draw(root.named("1")), first_draw(root.numbered(1)));
    }

    #[test]
    fn every_order_of_three_is_equally_likely() {
        let mut stream = Seed::new(0).stream();
        let mut counts = BTreeMap::new();
        for _ in 0..60_000 {
            *counts.entry(stream.permutation(3)).or_insert(0) += 1;
        }

        assert_eq!(counts.len(), 6);
        for count in counts.values() {
            assert!((9_600..10_400).contains(count), "{counts:?}");
        }
    }
}
