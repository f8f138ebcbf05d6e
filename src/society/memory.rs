//! An agent's stream of memories, retrieved by recency, importance and relevance (after Park et al. 2023).

use std::sync::Arc;

/// Past this many, the faintest memory is forgotten, which keeps the cost of a round flat.
const CAPACITY: usize = 100;
/// The memories that a prompt shows.
pub(super) const RECALLED: usize = 5;
const RECENCY_PER_ROUND: f32 = 0.85;
/// Okapi BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// A line of text, with the hashes of its words in rising order. Everyone who read it shares it.
#[derive(Debug)]
pub(super) struct Passage {
    pub text: String,
    pub words: Vec<u32>,
}

pub(super) fn words_of(text: &str) -> Vec<u32> {
    // FNV-1a, which is the same on every machine.
    let hash = |word: &str| {
        word.chars()
            .flat_map(char::to_lowercase)
            .fold(0x811c_9dc5_u32, |hash, c| {
                (hash ^ u32::from(c)).wrapping_mul(0x0100_0193)
            })
    };
    let mut words: Vec<u32> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2)
        .map(hash)
        .collect();
    words.sort_unstable();
    words
}

impl Passage {
    pub fn new(text: String) -> Arc<Self> {
        Arc::new(Self {
            words: words_of(&text),
            text,
        })
    }
}

/// How much a memory matters, from 1 to 10. It follows from the memory's kind, which costs no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    Talk = 2,
    OthersDecision = 4,
    Interview = 5,
    Insight = 7,
    OwnDecision = 8,
    News = 9,
}

#[derive(Debug)]
pub(super) struct Memory {
    pub id: u32,
    pub passage: Arc<Passage>,
    weight: Weight,
    last_used: usize,
}

#[derive(Debug, Default)]
pub(super) struct Memories {
    /// The oldest first.
    stream: Vec<Memory>,
    added: u32,
    /// The importance of what came since the last reflection.
    pub unreflected: u32,
}

impl Memory {
    fn recency(&self, round: usize) -> f32 {
        libm::powf(RECENCY_PER_ROUND, (round - self.last_used) as f32)
    }
}

/// Scales `scores` to run from 0 to 1.
fn scaled(mut scores: Vec<f32>) -> Vec<f32> {
    let (low, high) = scores
        .iter()
        .fold((f32::MAX, f32::MIN), |(low, high), &own| {
            (low.min(own), high.max(own))
        });
    scores.iter_mut().for_each(|own| {
        *own = if high > low {
            (*own - low) / (high - low)
        } else {
            0.0
        }
    });
    scores
}

impl Memories {
    pub fn add(&mut self, passage: Arc<Passage>, weight: Weight, round: usize) {
        let lasting = self
            .stream
            .iter()
            .take_while(|own| own.weight == Weight::Interview)
            .count();
        if self.stream.len() - lasting >= CAPACITY {
            // A point of importance is worth two rounds of recency. An interview is never forgotten.
            let faintest = (lasting..self.stream.len()).min_by_key(|&place| {
                self.stream[place].last_used + 2 * self.stream[place].weight as usize
            });
            self.stream.remove(faintest.unwrap_or(lasting));
        }
        self.added += 1;
        self.unreflected += if matches!(weight, Weight::Interview | Weight::Insight) {
            0
        } else {
            weight as u32
        };
        self.stream.push(Memory {
            id: self.added,
            passage,
            weight,
            last_used: round,
        });
    }

    pub fn forget_all(&mut self) {
        self.stream.clear();
    }

    /// The newest first.
    pub fn latest(&self) -> impl Iterator<Item = &Memory> {
        self.stream.iter().rev()
    }

    /// Each memory's BM25 score for the distinct words of `query`, which are in rising order.
    fn relevance(&self, query: &[u32]) -> Vec<f32> {
        let (mut hits, mut holders) = (Vec::new(), vec![0.0; query.len()]);
        for (place, own) in self.stream.iter().enumerate() {
            for same in own.passage.words.chunk_by(|a, b| a == b) {
                if let Ok(word) = query.binary_search(&same[0]) {
                    holders[word] += 1.0;
                    hits.push((place, word, same.len() as f32));
                }
            }
        }
        let (count, length) = (self.stream.len() as f32, |own: &Memory| {
            own.passage.words.len() as f32
        });
        let rarities: Vec<f32> = holders
            .iter()
            .map(|held| libm::logf(1.0 + (count - held + 0.5) / (held + 0.5)))
            .collect();
        let (usual, mut scores) = (
            self.stream.iter().map(length).sum::<f32>() / count,
            vec![0.0; self.stream.len()],
        );
        for (place, word, times) in hits {
            let damping = SATURATION
                * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length(&self.stream[place]) / usual);
            scores[place] += rarities[word] * times * (SATURATION + 1.0) / (times + damping);
        }
        scores
    }

    /// The `count` best memories for `query`, the best first. The three criteria weigh the same.
    pub fn recall(&self, mut query: Vec<u32>, round: usize, count: usize) -> Vec<&Memory> {
        query.sort_unstable();
        query.dedup();
        let criteria = [
            self.stream.iter().map(|own| own.recency(round)).collect(),
            self.stream
                .iter()
                .map(|own| f32::from(own.weight as u8))
                .collect(),
            self.relevance(&query),
        ]
        .map(scaled);
        let mut ranked: Vec<(f32, &Memory)> = self
            .stream
            .iter()
            .enumerate()
            .map(|(place, own)| (criteria.iter().map(|scores| scores[place]).sum(), own))
            .collect();
        ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.id.cmp(&a.1.id)));
        ranked.into_iter().take(count).map(|(_, own)| own).collect()
    }

    /// Recalling a memory makes it recent again.
    pub fn refresh(&mut self, ids: &[u32], round: usize) {
        self.stream
            .iter_mut()
            .filter(|own| ids.contains(&own.id))
            .for_each(|own| own.last_used = round);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(memories: &[(&str, Weight, usize)], query: &str) -> String {
        let mut stream = Memories::default();
        memories.iter().for_each(|&(text, weight, round)| {
            stream.add(Passage::new(text.to_owned()), weight, round)
        });
        stream.recall(words_of(query), 500, 1)[0]
            .passage
            .text
            .clone()
    }

    #[test]
    fn each_criterion_can_decide() {
        assert_eq!(
            best(
                &[("fresh", Weight::Talk, 499), ("stale", Weight::Talk, 490)],
                ""
            ),
            "fresh"
        );
        assert_eq!(
            best(
                &[("grave", Weight::News, 499), ("slight", Weight::Talk, 499)],
                ""
            ),
            "grave"
        );
        let alike = ["the battery died", "the price rose", "the price fell"]
            .map(|text| (text, Weight::Talk, 499));
        assert_eq!(
            best(&alike, "The BATTERY and the price"),
            "the battery died",
            "the rarer word counts for more"
        );
    }

    #[test]
    fn the_stream_is_bounded_and_keeps_the_interview() {
        let mut stream = Memories::default();
        stream.add(
            Passage::new("I keep bees.".to_owned()),
            Weight::Interview,
            0,
        );
        (1..1_000).for_each(|round| {
            stream.add(Passage::new(format!("chat {round}")), Weight::Talk, round)
        });
        assert_eq!(stream.latest().count(), CAPACITY + 1);
        assert_eq!(
            stream.recall(words_of("bees"), 1_000, 1)[0].passage.text,
            "I keep bees."
        );
    }
}
