//! What an agent is shown of the others: one entry a member, with the newest thing they published.

use super::Conditions;
use super::agent::Agent;
use super::settings::Feed;
use super::world::World;
use crate::support::seed::{Draw, Stream};

/// Items this many rounds old can still be recommended to strangers.
const FRESH_ROUNDS: usize = 2;
/// In a hot feed, ten times the likes make up for being this many rounds older.
const ROUNDS_PER_TENFOLD: f64 = 2.0;
/// Recommendations are the best of this many fresh items, so their cost does not grow with the society.
const CANDIDATES: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Entry {
    pub author: u32,
    pub item: Option<u32>,
    pub is_followed: bool,
}

/// What can be recommended in one round: fresh items with words in them, the hottest first.
pub(super) struct Fresh(Vec<u32>);

fn heat(world: &World, id: u32) -> f64 {
    let item = world.item(id);
    libm::log10(f64::from(item.likes + 1)) + item.round as f64 / ROUNDS_PER_TENFOLD
}

impl Fresh {
    pub fn new(world: &World, round: usize) -> Self {
        let recent = (0..world.items.len() as u32)
            .rev()
            .take_while(|&id| world.item(id).round + FRESH_ROUNDS >= round);
        let is_shown = |&id: &u32| {
            world.item(id).text.is_some()
                && world.latest[world.item(id).author as usize] == Some(id)
        };
        let mut ids: Vec<u32> = recent.filter(is_shown).collect();
        ids.sort_by(|&a, &b| heat(world, b).total_cmp(&heat(world, a)));
        Self(ids)
    }
}

/// The cosine between an item's words and the agent's interests, plus a little for being new.
fn appeal(world: &World, agent: &Agent, id: u32, round: usize) -> f64 {
    let words = &world.passage(id).words;
    let shared = words
        .iter()
        .filter(|word| agent.interests.binary_search(word).is_ok())
        .count();
    shared as f64 / ((words.len() * agent.interests.len()).max(1) as f64).sqrt()
        + 0.1 / (round - world.item(id).round) as f64
}

pub(super) fn compose(
    world: &World,
    fresh: &Fresh,
    arm: &Conditions,
    agent: &Agent,
    round: usize,
    luck: &mut Stream,
) -> Vec<Entry> {
    let entry = |author: u32, is_followed| Entry {
        author,
        item: world.latest[author as usize],
        is_followed,
    };
    let mut followed: Vec<Entry> = agent
        .follows
        .iter()
        .map(|&author| entry(author, true))
        .collect();
    // The sort is stable, so ties stay in this random order.
    luck.shuffle(&mut followed);
    let rank = |own: &Entry| {
        own.item.map_or(-1.0, |id| {
            if arm.feed == Feed::Hot {
                heat(world, id)
            } else {
                world.item(id).round as f64
            }
        })
    };
    followed.sort_by(|a, b| rank(b).total_cmp(&rank(a)));

    let (places, candidates): (usize, Vec<u32>) = match arm.feed {
        Feed::Chronological => (0, Vec::new()),
        Feed::Hot => (
            arm.feed_size / 5,
            fresh.0.iter().take(CANDIDATES).copied().collect(),
        ),
        Feed::Interest => {
            let sample =
                (0..CANDIDATES.min(2 * fresh.0.len())).map(|_| fresh.0[luck.below(fresh.0.len())]);
            let mut scored: Vec<(f64, u32)> = sample
                .map(|id| (appeal(world, agent, id, round), id))
                .collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            scored.dedup();
            (
                2 * arm.feed_size / 5,
                scored.into_iter().map(|(_, id)| id).collect(),
            )
        }
    };
    let authors = candidates.into_iter().map(|id| world.item(id).author);
    let strangers: Vec<Entry> = authors
        .filter(|&author| author != agent.node && !agent.follows.contains(&author))
        .take(places)
        .map(|author| entry(author, false))
        .collect();
    followed.truncate(arm.feed_size - strangers.len());
    followed.extend(strangers);
    followed
}
