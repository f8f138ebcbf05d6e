//! A part of the network that is small enough to draw, round by round.

use super::{Conditions, Society};

/// A larger network is drawn as the neighbourhood of one seed.
const MAX_NODES: usize = 150;

/// Some nodes, the ties among them, and who had adopted after each round.
pub(crate) struct Sketch {
    pub labels: Vec<String>,
    pub is_live: Vec<bool>,
    pub ties: Vec<TieSpan>,
    /// For each round, a `1` for each node that has adopted and a `0` for each that has not.
    pub frames: Vec<String>,
}

/// A tie in a [`Sketch`], and the rounds for which it lasts.
pub(crate) struct TieSpan {
    /// The indices of its two nodes among the sketch's.
    pub ends: [usize; 2],
    /// The round in which it appears, which is 0 for the network's own ties.
    pub made_in: usize,
    /// The round in which it is gone.
    pub broken_in: Option<usize>,
}

/// Keeps track of the sketched nodes while an arm is played.
pub(super) struct SketchRecorder {
    nodes: Vec<u32>,
    ties: Vec<TieSpan>,
    frames: Vec<String>,
}

impl SketchRecorder {
    /// Takes the whole of a small network, or else searches breadth first from the first seed.
    pub fn new(society: &Society) -> Self {
        let network = &society.network;
        let nodes = if network.nodes() <= MAX_NODES {
            (0..network.nodes() as u32).collect()
        } else {
            vec![society.seeds.first().copied().unwrap_or(0)]
        };
        let mut recorder = Self {
            nodes,
            ties: Vec::new(),
            frames: Vec::new(),
        };

        let mut from = 0;
        while from < recorder.nodes.len() {
            for &neighbour in network.audience(recorder.nodes[from] as usize) {
                if recorder.nodes.len() < MAX_NODES && !recorder.nodes.contains(&neighbour) {
                    recorder.nodes.push(neighbour);
                }
                // An undirected tie is met from both of its ends, and is drawn once.
                if let Some(to) = recorder.index_of(neighbour)
                    && (network.directed || from < to)
                {
                    recorder.add_tie([from, to], 0);
                }
            }
            from += 1;
        }
        recorder
    }

    /// Notes who has adopted at the end of a round.
    pub fn add_frame(&mut self, adopted: &[bool]) {
        let mut frame = String::new();
        for &node in &self.nodes {
            frame.push(if adopted[node as usize] { '1' } else { '0' });
        }
        self.frames.push(frame);
    }

    /// Draws a tie from `round` on, if both nodes are sketched and are not tied already.
    pub fn follow(&mut self, follower: u32, followed: u32, round: usize) {
        if let Some(ends) = self.ends(follower, followed)
            && self.unbroken_tie(ends).is_none()
        {
            self.add_tie(ends, round);
        }
    }

    /// Ends the tie between two nodes in `round`, if one is drawn.
    pub fn unfollow(&mut self, follower: u32, followed: u32, round: usize) {
        if let Some(ends) = self.ends(follower, followed)
            && let Some(tie) = self.unbroken_tie(ends)
        {
            tie.broken_in = Some(round);
        }
    }

    /// The sketch of the rounds so far.
    pub fn finish(self, society: &Society, arm: &Conditions) -> Sketch {
        let mut labels = Vec::new();
        let mut is_live = Vec::new();
        for node in self.nodes {
            labels.push(society.label(node));
            is_live.push(society.is_live(arm, node as usize));
        }

        Sketch {
            labels,
            is_live,
            ties: self.ties,
            frames: self.frames,
        }
    }

    fn index_of(&self, node: u32) -> Option<usize> {
        self.nodes.iter().position(|&sketched| sketched == node)
    }

    /// The indices of two nodes, if both are sketched.
    fn ends(&self, from: u32, to: u32) -> Option<[usize; 2]> {
        Some([self.index_of(from)?, self.index_of(to)?])
    }

    /// The tie that joins `ends` at present, in either direction.
    fn unbroken_tie(&mut self, ends: [usize; 2]) -> Option<&mut TieSpan> {
        let reversed = [ends[1], ends[0]];
        self.ties
            .iter_mut()
            .find(|tie| tie.broken_in.is_none() && (tie.ends == ends || tie.ends == reversed))
    }

    fn add_tie(&mut self, ends: [usize; 2], round: usize) {
        self.ties.push(TieSpan {
            ends,
            made_in: round,
            broken_in: None,
        });
    }
}
