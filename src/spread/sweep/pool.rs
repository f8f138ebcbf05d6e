//! Respondents to draw from, some more often than others.

use crate::support::seed::{Draw, Stream};

/// The respondents that a node can be given.
pub(super) struct WeightedPool {
    members: Vec<u32>,
    /// The weight of each member and of all before it.
    running_weights: Vec<f64>,
}

impl WeightedPool {
    /// There must be a member, and `weights` has a positive value for every respondent.
    pub fn new(members: Vec<u32>, weights: &[f64]) -> Self {
        let mut running_weights = Vec::with_capacity(members.len());
        let mut total = 0.0;
        for &member in &members {
            total += weights[member as usize];
            running_weights.push(total);
        }
        Self {
            members,
            running_weights,
        }
    }

    /// Draws a member, with a chance in proportion to its weight.
    #[inline]
    pub fn draw(&self, stream: &mut Stream) -> u32 {
        let last = self.members.len() - 1;
        let point = stream.uniform() * self.running_weights[last];
        let index = self.running_weights[..last].partition_point(|&weight| weight <= point);
        self.members[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seed::Seed;

    #[test]
    fn members_are_drawn_by_their_weights() {
        let pool = WeightedPool::new(vec![0, 2], &[1.0, 5.0, 3.0]);
        let mut stream = Seed::new(1).stream();
        let mut counts = [0; 3];
        for _ in 0..4_000 {
            counts[pool.draw(&mut stream) as usize] += 1;
        }
        assert_eq!(counts[1], 0);
        assert!((900..1_100).contains(&counts[0]), "{counts:?}");
    }
}
