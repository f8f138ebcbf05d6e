//! One live agent's private state, and what its decisions do to it and to the world.

use std::sync::Arc;

use super::Conditions;
use super::action::{Action, Decision, Reflection};
use super::feed::Entry;
use super::memory::{Memories, Passage, Weight, words_of};
use super::world::{Deed, World, quoted};
use crate::conjoint::persona::Persona;
use crate::support::error::clip;

/// An interview is remembered in passages of about this many bytes, and at most this many of them.
const INTERVIEW_PASSAGE: usize = 200;
const INTERVIEW_PASSAGES: usize = 200;
const MAX_INTERESTS: usize = 200;

pub(super) struct Agent {
    pub node: u32,
    pub persona: usize,
    pub system: Arc<str>,
    pub follows: Vec<u32>,
    pub memories: Memories,
    /// Quoted, like the news that it has not yet read.
    pub plan: Option<String>,
    pub news: Vec<String>,
    /// The words of its profile and of its own posts, in rising order.
    pub interests: Vec<u32>,
    last_turn: usize,
    /// The round in which it first adopted.
    pub adopted_in: Option<usize>,
    /// The share of those it follows who had adopted by then; until then, the highest share that it has
    /// resisted. Missing if it has made no usable decision.
    pub exposure: Option<f64>,
}

/// What every agent with one persona starts from.
pub(super) struct Origins {
    system: Arc<str>,
    interview: Vec<Arc<Passage>>,
    interests: Vec<u32>,
}

impl Origins {
    pub fn new(persona: &Persona, system: String) -> Self {
        let text = persona.text.as_deref().unwrap_or("");
        let mut passages: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            let goes_on = |last: &&mut String| {
                last.len()
                    < INTERVIEW_PASSAGE
                        * if last.ends_with(['.', '?', '!']) {
                            1
                        } else {
                            2
                        }
            };
            match passages.last_mut().filter(goes_on) {
                Some(last) => last.extend([" ", word]),
                None => passages.push(word.to_owned()),
            }
        }
        if passages.len() > INTERVIEW_PASSAGES {
            tracing::warn!(
                "the interview of `{}` is long; only its first {INTERVIEW_PASSAGES} passages are remembered",
                persona.id
            );
        }
        let remembered =
            |passage: &String| Passage::new(format!("You once said: {}", quoted(passage)));
        let profile: Vec<&str> = persona.traits.iter().map(|own| &*own.value).collect();
        let mut interests = words_of(&format!("{} {}", profile.join(" "), clip(text, 1_000)));
        interests.dedup();
        Self {
            system: system.into(),
            interview: passages
                .iter()
                .take(INTERVIEW_PASSAGES)
                .map(remembered)
                .collect(),
            interests,
        }
    }
}

impl Agent {
    pub fn new(
        node: u32,
        persona: usize,
        origins: &Origins,
        follows: Vec<u32>,
        arm: &Conditions,
    ) -> Self {
        let mut memories = Memories::default();
        origins
            .interview
            .iter()
            .filter(|_| arm.memory)
            .for_each(|own| memories.add(own.clone(), Weight::Interview, 0));
        let (system, interests) = (origins.system.clone(), origins.interests.clone());
        Self {
            node,
            persona,
            system,
            follows,
            memories,
            plan: None,
            news: Vec::new(),
            interests,
            last_turn: 0,
            adopted_in: None,
            exposure: None,
        }
    }

    /// Takes in the news and the new items that it was shown, before anything in this round is committed.
    pub fn notice(
        &mut self,
        world: &World,
        arm: &Conditions,
        (feed, news, recalled): (&[Entry], usize, &[u32]),
        round: usize,
    ) {
        if !arm.memory {
            // What it noticed in this turn is kept only for making a plan.
            self.memories.forget_all();
        }
        self.memories.refresh(recalled, round);
        for story in self.news.drain(..news) {
            self.memories.add(
                Passage::new(format!("News in round {round}: {story}")),
                Weight::News,
                round,
            );
        }
        for id in feed
            .iter()
            .filter_map(|entry| entry.item)
            .filter(|&id| world.item(id).round >= self.last_turn)
        {
            self.memories
                .add(world.passage(id).clone(), world.item(id).weight(), round);
        }
        self.last_turn = round;
    }

    /// Carries out a decision, and returns the item that it published, if any.
    pub fn act(
        &mut self,
        world: &mut World,
        decision: &Decision,
        aim: Option<Entry>,
        round: usize,
    ) -> Option<u32> {
        let (had_adopted, aimed_item) = (
            world.adopted[self.node as usize],
            aim.and_then(|entry| entry.item),
        );
        let deed = match (decision.action, aim, aimed_item) {
            (Action::Adopt, ..) if !had_adopted => Some(Deed::Adopted),
            (Action::Drop, ..) if had_adopted => Some(Deed::Dropped),
            (Action::Comment, _, Some(id)) => Some(Deed::Commented(id)),
            (Action::Like | Action::Repost, _, Some(id)) => {
                world.items[id as usize].likes += 1;
                (decision.action == Action::Repost).then_some(Deed::Reposted(id))
            }
            (Action::Follow | Action::Unfollow, Some(entry), _) => {
                self.follows.retain(|&other| other != entry.author);
                self.follows
                    .extend((decision.action == Action::Follow).then_some(entry.author));
                None
            }
            _ => None,
        };
        let deed = deed.or(decision.say.as_ref().map(|_| Deed::Posted))?;
        let is_change = matches!(deed, Deed::Adopted | Deed::Dropped);
        world.adopted[self.node as usize] = had_adopted != is_change;
        if deed == Deed::Adopted {
            self.adopted_in.get_or_insert(round);
        }
        let id = world.publish(round, self.node, deed, decision.say.as_deref());
        let own = Passage::new(format!("You {}", world.describe(world.item(id))));
        self.memories.add(
            own,
            if is_change {
                Weight::OwnDecision
            } else {
                Weight::Talk
            },
            round,
        );
        if let Some(say) = decision
            .say
            .as_ref()
            .filter(|_| self.interests.len() < MAX_INTERESTS)
        {
            self.interests.extend(words_of(say));
            self.interests.sort_unstable();
            self.interests.dedup();
        }
        Some(id)
    }

    pub fn conclude(&mut self, reflection: &Reflection, round: usize) {
        for (text, _) in &reflection.insights {
            self.memories.add(
                Passage::new(format!("You concluded in round {round}: {}", quoted(text))),
                Weight::Insight,
                round,
            );
        }
        self.plan = reflection.plan.as_deref().map(quoted).or(self.plan.take());
    }
}
