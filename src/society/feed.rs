//! What an agent is shown of the others: one entry a member, with the newest thing they published.

use super::agent::Agent;
use super::platform::Platform;
use super::ranking::{ScoredId, sort_best_first};
use super::settings::{Conditions, Feed};
use crate::support::seed::{Draw, Stream};

/// Items this many rounds old can still be recommended to strangers.
const FRESH_ROUNDS: usize = 2;
/// In a hot feed, ten times the likes make up for being this many rounds older.
const ROUNDS_PER_TENFOLD: f64 = 2.0;
/// Recommendations are the best of this many fresh items, so their cost does not grow with the
/// society.
const CANDIDATES: usize = 30;
/// What an item of the last round gains in an interest feed. Older items gain less.
const NOVELTY_BONUS: f64 = 0.1;
/// Members who have published nothing rank below every item.
const SILENT_SCORE: f64 = -1.0;

/// One member in an agent's feed.
#[derive(Clone, Copy)]
pub(super) struct FeedEntry {
    pub author: u32,
    /// The id of the member's newest item, if they have published any.
    pub item: Option<u32>,
    pub is_followed: bool,
}

/// Composes the feeds of one round.
pub(super) struct FeedComposer<'a> {
    platform: &'a Platform<'a>,
    arm: &'a Conditions,
    round: usize,
    /// The items that can be recommended, the hottest first.
    fresh_items: Vec<ScoredId>,
}

impl<'a> FeedComposer<'a> {
    /// Finds what can be recommended: each member's newest item, if it is fresh and has words.
    pub fn new(platform: &'a Platform<'a>, arm: &'a Conditions, round: usize) -> Self {
        let mut fresh_items = Vec::new();
        for id in (0..platform.item_count()).rev() {
            let item = platform.item(id);
            if item.round + FRESH_ROUNDS < round {
                break;
            }
            if item.text.is_some() && platform.latest_item(item.author) == Some(id) {
                let score = heat(platform, id);
                fresh_items.push(ScoredId { id, score });
            }
        }
        sort_best_first(&mut fresh_items);

        Self {
            platform,
            arm,
            round,
            fresh_items,
        }
    }

    /// An agent's feed: those whom it follows, and then any strangers who are recommended to it.
    pub fn compose(&self, agent: &Agent, stream: &mut Stream) -> Vec<FeedEntry> {
        let size = self.arm.feed_size;
        let followed = self.rank_followed(agent, stream);

        // Strangers get up to a fifth of a hot feed, and two fifths of an interest feed.
        let strangers = match self.arm.feed {
            Feed::Chronological => Vec::new(),
            Feed::Hot => self.strangers(agent, &self.fresh_items, size / 5),
            Feed::Interest => {
                let candidates = self.rank_by_appeal(agent, stream);
                self.strangers(agent, &candidates, 2 * size / 5)
            }
        };

        let followed_shown = followed.len().min(size - strangers.len());
        let mut feed = Vec::with_capacity(followed_shown + strangers.len());
        for member in &followed[..followed_shown] {
            feed.push(FeedEntry {
                author: member.id,
                item: self.platform.latest_item(member.id),
                is_followed: true,
            });
        }
        feed.extend(strangers);
        feed
    }

    /// The members whom `agent` follows, ranked by their newest items, with ties in random order.
    fn rank_followed(&self, agent: &Agent, stream: &mut Stream) -> Vec<ScoredId> {
        let mut members = Vec::with_capacity(agent.follows.len());
        for &member in &agent.follows {
            let score = match (self.platform.latest_item(member), self.arm.feed) {
                (None, _) => SILENT_SCORE,
                (Some(item), Feed::Hot) => heat(self.platform, item),
                (Some(item), _) => self.platform.item(item).round as f64,
            };
            members.push(ScoredId { id: member, score });
        }

        stream.shuffle(&mut members);
        sort_best_first(&mut members);
        members
    }

    /// A random sample of the fresh items, ranked by their appeal to `agent` and then by recency.
    fn rank_by_appeal(&self, agent: &Agent, stream: &mut Stream) -> Vec<ScoredId> {
        let fresh_count = self.fresh_items.len();
        let draws = CANDIDATES.min(2 * fresh_count);
        let mut sample = Vec::with_capacity(draws);
        for _ in 0..draws {
            sample.push(self.fresh_items[stream.below(fresh_count)].id);
        }
        sample.sort_unstable();
        sample.dedup();

        let mut candidates = Vec::with_capacity(sample.len());
        for &id in sample.iter().rev() {
            let score = self.appeal(agent, id);
            candidates.push(ScoredId { id, score });
        }
        sort_best_first(&mut candidates);
        candidates
    }

    /// The cosine between an item's words and the agent's interests, plus a little for being new.
    fn appeal(&self, agent: &Agent, id: u32) -> f64 {
        let words = &self.platform.passage(id).words;
        let interests = &agent.interests;
        let shared = words
            .iter()
            .filter(|word| interests.binary_search(word).is_ok())
            .count();
        let cosine = shared as f64 / ((words.len() * interests.len()).max(1) as f64).sqrt();

        let age = self.round - self.platform.item(id).round;
        cosine + NOVELTY_BONUS / age as f64
    }

    /// Up to `limit` entries for the best `candidates` whose authors `agent` does not follow.
    fn strangers(&self, agent: &Agent, candidates: &[ScoredId], limit: usize) -> Vec<FeedEntry> {
        let mut entries = Vec::new();
        for candidate in candidates.iter().take(CANDIDATES) {
            if entries.len() == limit {
                break;
            }
            let author = self.platform.item(candidate.id).author;
            if author != agent.node && !agent.follows.contains(&author) {
                entries.push(FeedEntry {
                    author,
                    item: Some(candidate.id),
                    is_followed: false,
                });
            }
        }
        entries
    }
}

/// An item's score in a hot feed: the logarithm of its likes, plus its recency.
fn heat(platform: &Platform, id: u32) -> f64 {
    let item = platform.item(id);
    libm::log10(f64::from(item.likes + 1)) + item.round as f64 / ROUNDS_PER_TENFOLD
}
