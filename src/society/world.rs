//! What everyone can see: who has adopted, and what they last published.

use std::cell::OnceCell;
use std::sync::Arc;

use super::Society;
use super::memory::{Passage, Weight};
use crate::support::error::clip;

/// What is repeated of an item when another refers to it.
const EXCERPT: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deed {
    Adopted,
    Dropped,
    Posted,
    /// On the item with this id.
    Commented(u32),
    Reposted(u32),
}

#[derive(Debug)]
pub(super) struct Item {
    pub round: usize,
    pub author: u32,
    pub deed: Deed,
    pub text: Option<Box<str>>,
    /// Likes and reposts.
    pub likes: u32,
    had_adopted: bool,
    memory: OnceCell<Arc<Passage>>,
}

pub(super) struct World<'a> {
    society: &'a Society,
    pub adopted: Vec<bool>,
    /// Each node's newest item.
    pub latest: Vec<Option<u32>>,
    pub items: Vec<Item>,
}

/// Someone's words as data: on one line, in quotation marks that they cannot close.
pub(super) fn quoted(text: &str) -> String {
    crate::support::files::json(&text.replace(['\u{2028}', '\u{2029}', '\u{85}'], " "))
}

impl Item {
    pub fn weight(&self) -> Weight {
        if matches!(self.deed, Deed::Adopted | Deed::Dropped) {
            Weight::OthersDecision
        } else {
            Weight::Talk
        }
    }
}

impl<'a> World<'a> {
    pub fn new(society: &'a Society) -> Self {
        let nodes = society.network.nodes();
        Self {
            society,
            adopted: vec![false; nodes],
            latest: vec![None; nodes],
            items: Vec::new(),
        }
    }

    /// What members call a node. A label can hold anything, so only a plain one is shown.
    pub fn name(&self, node: u32) -> String {
        let label = self.society.label(node);
        let is_plain = label.len() <= 20 && label.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_plain {
            format!("user-{label}")
        } else {
            format!("member-{node}")
        }
    }

    pub fn item(&self, id: u32) -> &Item {
        &self.items[id as usize]
    }

    pub fn publish(&mut self, round: usize, author: u32, deed: Deed, text: Option<&str>) -> u32 {
        let (id, had_adopted) = (self.items.len() as u32, self.adopted[author as usize]);
        self.items.push(Item {
            round,
            author,
            deed,
            text: text.map(Box::from),
            likes: 0,
            had_adopted,
            memory: OnceCell::new(),
        });
        self.latest[author as usize] = Some(id);
        id
    }

    /// What an item's author did, as in `posted in round 3: "Hello"`.
    pub fn describe(&self, item: &Item) -> String {
        let about = |id: u32| {
            let original = self.item(id);
            let excerpt = original
                .text
                .as_ref()
                .map(|text| format!(" {}", quoted(&clip(text, EXCERPT))));
            format!(
                "{}{}",
                self.name(original.author),
                excerpt.unwrap_or_default()
            )
        };
        let deed = match item.deed {
            Deed::Adopted => "took it up".to_owned(),
            Deed::Dropped => "gave it up".to_owned(),
            Deed::Posted => "posted".to_owned(),
            Deed::Commented(id) => format!("replied to {}", about(id)),
            Deed::Reposted(id) => format!("reposted {}", about(id)),
        };
        let words = item.text.as_ref().map(|text| format!(": {}", quoted(text)));
        format!(
            "{deed} in round {}{}",
            item.round,
            words.unwrap_or_default()
        )
    }

    /// An item as its readers remember it.
    pub fn passage(&self, id: u32) -> &Arc<Passage> {
        let item = self.item(id);
        let state = if item.had_adopted { "has" } else { "has not" };
        item.memory.get_or_init(|| {
            Passage::new(format!(
                "{} [{state} taken it up] {}",
                self.name(item.author),
                self.describe(item)
            ))
        })
    }

    /// The share of `nodes` who have adopted.
    pub fn exposure(&self, nodes: &[u32]) -> f64 {
        crate::support::stats::share(nodes.iter().map(|&node| self.adopted[node as usize]))
            .unwrap_or(0.0)
    }
}
