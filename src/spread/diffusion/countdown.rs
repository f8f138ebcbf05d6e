//! The fast kernel: each node counts down the adopting neighbours that it still needs.
//!
//! Walking one short list of neighbours after another mispredicts a branch at the end of each, and on
//! a large network waits for memory at the start of each. So a batch of lists is first copied end to
//! end, by loads that do not depend on one another, and then walked as one.

use super::Cascade;
use crate::spread::network::Network;

/// More than any node's neighbours.
const NEVER: u32 = u32::MAX >> 1;
/// The adopters whose lists are copied together.
const BATCH: usize = 64;
/// This many places are copied whatever a list's length. A longer list is walked where it lies.
const SHORT: usize = 16;
/// The visits that are unrolled.
const GROUP: usize = 8;

/// The fewest adopting neighbours `k ≥ 1` for which `k / degree ≥ threshold`, compared as written in f64.
#[inline]
pub(crate) fn needed(threshold: f64, degree: u32) -> u32 {
    // Adding this rounds to a whole number and leaves it in the lowest bits. Unlike a cast, it vectorises.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let (degree, threshold) = (
        f64::from(degree as i32),
        if threshold > 2.0 { 2.0 } else { threshold },
    );
    let product = threshold * degree;
    // The product may round either way, but the answer is the nearest number or the next.
    let nearest = if product > 1.0 { product } else { 1.0 } + ROUNDER;
    if (nearest - ROUNDER) / degree < threshold {
        nearest + 1.0
    } else {
        nearest
    }
    .to_bits() as u32
}

#[derive(Default)]
pub(crate) struct Countdown {
    remaining: Vec<u32>,
}

/// Counts one more adopting neighbour for each of `nodes`, queues those who adopt, and returns the new tail.
#[inline(always)]
fn expose(nodes: &[u32], remaining: &mut [u32], queue: &mut [u32], mut tail: usize) -> usize {
    let (groups, rest) = nodes.as_chunks::<GROUP>();
    for &group in groups {
        // One check of the queue's bounds serves the whole group.
        tail += count_down(&group, remaining, &mut queue[tail..][..GROUP]);
    }
    tail + count_down(rest, remaining, &mut queue[tail..])
}

/// Writes those of `nodes` who adopt to `places`, and returns how many they are.
#[inline(always)]
fn count_down(nodes: &[u32], remaining: &mut [u32], places: &mut [u32]) -> usize {
    let mut queued = 0;
    for &node in nodes {
        // An adopter's count wraps round, and never reaches 0 again.
        let count = &mut remaining[node as usize];
        *count = count.wrapping_sub(1);
        places[queued] = node;
        queued += usize::from(*count == 0);
    }
    queued
}

impl Countdown {
    /// `needs` yields [`needed`] for each node, and `seeds` are all different.
    pub fn run(
        &mut self,
        network: &Network,
        needs: impl Iterator<Item = u32>,
        seeds: &[u32],
        cascade: &mut Cascade,
    ) {
        self.remaining.resize(network.nodes(), 0);
        // Compiled for the widest vectors at hand, which speed the divisions and the copies.
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for (count, need) in self.remaining.iter_mut().zip(needs) {
                    *count = need;
                }
                self.spread(network, seeds, cascade);
            },
        );
    }

    #[inline(always)]
    fn spread(&mut self, network: &Network, seeds: &[u32], cascade: &mut Cascade) {
        cascade.round_ends.clear();
        // Spare places let every visit write to the queue, so that the loop has no branch to mispredict.
        cascade.queue.resize(network.nodes() + GROUP, 0);
        let (remaining, queue) = (&mut self.remaining[..], &mut cascade.queue[..]);
        queue[..seeds.len()].copy_from_slice(seeds);
        seeds
            .iter()
            .for_each(|&seed| remaining[seed as usize] = NEVER);
        let (audiences, mut spans, mut joined) = (
            network.audiences(),
            [const { 0..0 }; BATCH],
            [0; BATCH * SHORT],
        );
        let (mut start, mut end) = (0, seeds.len());
        while start < end {
            cascade.round_ends.push(end as u32);
            let mut tail = end;
            for first in (start..end).step_by(BATCH) {
                if tail == remaining.len() {
                    break;
                }
                let (spans, mut length) = (&mut spans[..BATCH.min(end - first)], 0);
                for (span, &adopter) in spans.iter_mut().zip(&queue[first..]) {
                    *span = network.span(adopter as usize);
                }
                for span in &*spans {
                    match audiences[span.start..].first_chunk::<SHORT>() {
                        Some(places) if span.end - span.start <= SHORT => {
                            joined[length..][..SHORT].copy_from_slice(places);
                            length += span.end - span.start;
                        }
                        _ => tail = expose(&audiences[span.clone()], remaining, queue, tail),
                    }
                }
                tail = expose(&joined[..length], remaining, queue, tail);
            }
            (start, end) = (end, tail);
        }
    }
}
