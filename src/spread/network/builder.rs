//! From a list of ties, in any order and with any faults, to a [`Network`].

use super::labels::{Interner, Labels};
use super::{MAX_NODES, MAX_TIES, Network, ReadOptions, Tidied};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Builder {
    interner: Interner,
    ties: Vec<[u32; 2]>,
    /// Empty until a weight other than 1 is met.
    weights: Vec<f64>,
    lone: Vec<u32>,
    self_loops: usize,
    /// A matrix lists an undirected tie from both ends, which is no fault.
    pub is_matrix: bool,
}

fn too_large() -> Error {
    Error::input(format!(
        "this network is past the limit of {MAX_NODES} nodes or {MAX_TIES} ties"
    ))
    .remedy("use a part of it")
}

impl Builder {
    pub fn node(&mut self, label: &str) {
        self.lone.push(self.interner.id(label));
    }

    /// A weight of 0 is no tie.
    pub fn tie(&mut self, from: &str, to: &str, weight: f64) -> Result<()> {
        if !(0.0..1e100).contains(&weight) {
            return Err(
                Error::input(format!("a tie cannot have the weight {weight}"))
                    .remedy("use a weight of 0 or more"),
            );
        }
        if self.ties.len() == MAX_TIES {
            return Err(too_large());
        }
        let ends = [self.interner.id(from), self.interner.id(to)];
        if ends[0] == ends[1] || weight == 0.0 {
            self.self_loops += usize::from(weight > 0.0);
            self.lone.extend(ends);
            return Ok(());
        }
        if weight != 1.0 || !self.weights.is_empty() {
            self.weights.resize(self.ties.len(), 1.0);
            self.weights.push(weight);
        }
        self.ties.push(ends);
        Ok(())
    }

    /// Adds a tie, and if `both_ways` its reverse, as a file's undirected tie needs in a directed network.
    pub fn link(&mut self, from: &str, to: &str, weight: f64, both_ways: bool) -> Result<()> {
        self.tie(from, to, weight)?;
        if both_ways && from != to {
            self.tie(to, from, weight)
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self, name: &str, reading: &ReadOptions) -> Result<Network> {
        if self.ties.is_empty() {
            return Err(Error::input(format!("the network `{name}` has no ties"))
                .remedy("give it at least two nodes and one tie"));
        }
        let labels = self
            .interner
            .finish(self.ties.as_flattened_mut(), &self.lone);
        if labels.len() > MAX_NODES {
            return Err(too_large());
        }
        if reading.reverse {
            self.ties.iter_mut().for_each(|tie| tie.reverse());
        }
        let weights =
            Some(&self.weights[..]).filter(|weights| !weights.is_empty() && !reading.unweighted);
        let mut network = Network::assemble(
            name,
            labels,
            self.ties.iter().copied(),
            weights,
            reading.directed,
        );
        network.tidied.self_loops = self.self_loops;
        if self.is_matrix && !reading.directed {
            let mirrored = std::mem::take(&mut network.tidied.duplicates);
            network.tidied.one_way = self.ties.len().saturating_sub(2 * mirrored);
        }
        Ok(network)
    }
}

impl Network {
    /// Of a doubled tie, the heaviest is kept.
    pub(super) fn assemble(
        name: &str,
        labels: Labels,
        ties: impl Iterator<Item = [u32; 2]> + Clone,
        weights: Option<&[f64]>,
        directed: bool,
    ) -> Self {
        let (nodes, ways) = (labels.len(), if directed { 1 } else { 2 });
        let mut starts = vec![0u32; nodes + 1];
        ties.clone().for_each(|tie| {
            tie[..ways]
                .iter()
                .for_each(|&from| starts[from as usize + 1] += 1)
        });
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let listed = starts[nodes] as usize;
        let (mut audience, mut placed) = (vec![0u32; listed], weights.map(|_| vec![0.0; listed]));
        let mut next = starts.clone();
        for (place, tie) in ties.enumerate() {
            for way in 0..ways {
                let slot = &mut next[tie[way] as usize];
                audience[*slot as usize] = tie[1 - way];
                placed
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(placed, weights)| placed[*slot as usize] = weights[place]);
                *slot += 1;
            }
        }
        let (mut kept, mut own) = (0, Vec::new());
        for node in 0..nodes {
            let span =
                std::mem::replace(&mut starts[node], kept as u32) as usize..next[node] as usize;
            own.clear();
            own.extend(span.map(|slot| {
                (
                    audience[slot],
                    placed.as_ref().map_or(1.0, |placed| placed[slot]),
                )
            }));
            own.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            own.dedup_by_key(|tie| tie.0);
            for &(to, weight) in &own {
                audience[kept] = to;
                placed.iter_mut().for_each(|placed| placed[kept] = weight);
                kept += 1;
            }
        }
        starts[nodes] = kept as u32;
        audience.truncate(kept);
        placed.iter_mut().for_each(|placed| placed.truncate(kept));
        let mut degrees: Vec<u32> = starts
            .windows(2)
            .map(|span| if directed { 0 } else { span[1] - span[0] })
            .collect();
        if directed {
            audience.iter().for_each(|&to| degrees[to as usize] += 1);
        }
        Self {
            name: name.to_owned(),
            weights: placed.filter(|weights| weights.iter().any(|&weight| weight != weights[0])),
            tidied: Tidied {
                duplicates: (listed - kept) / ways,
                ..Tidied::default()
            },
            groups: None,
            labels,
            starts,
            audience,
            degrees,
            directed,
        }
    }
}
