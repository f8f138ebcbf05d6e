//! The fast kernel: each node counts down the adopting neighbours that it still needs.

use super::Cascade;
use crate::network::Network;

/// More than any node's neighbours.
const NEVER: u32 = u32::MAX >> 1;

/// The fewest adopting neighbours `k ≥ 1` for which `k / degree ≥ threshold`, compared as written in f64.
#[inline]
pub(crate) fn needed(threshold: f64, degree: u32) -> u32 {
    let degree = f64::from(degree);
    // The product may round either way, but the answer is its floor or the next number.
    let floor = (threshold.min(2.0) * degree) as i32;
    let count = floor + i32::from(f64::from(floor) / degree < threshold);
    count.max(1) as u32
}

#[derive(Default)]
pub(crate) struct Countdown {
    remaining: Vec<u32>,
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
        self.remaining.clear();
        self.remaining.extend(needs);
        cascade.round_ends.clear();
        // One spare place lets every visit write to the queue, so that the loop has no branch to mispredict.
        cascade.queue.resize(network.nodes() + 1, 0);
        let (remaining, queue) = (&mut self.remaining[..], &mut cascade.queue[..]);
        queue[..seeds.len()].copy_from_slice(seeds);
        seeds.iter().for_each(|&seed| remaining[seed as usize] = NEVER);
        let (mut start, mut end) = (0, seeds.len());
        while start < end {
            cascade.round_ends.push(end as u32);
            let mut tail = end;
            for place in start..end {
                for &neighbour in network.audience(queue[place] as usize) {
                    // An adopter's count wraps round, and never reaches 0 again.
                    let count = &mut remaining[neighbour as usize];
                    *count = count.wrapping_sub(1);
                    queue[tail] = neighbour;
                    tail += usize::from(*count == 0);
                }
            }
            (start, end) = (end, tail);
        }
    }
}
