//! The mock outside a survey: a member of a society, or a judge in an audit. It knows only what its prompt shows.

use serde::Deserialize;
use serde_json::json;

use super::Mock;
use crate::estimate::Measures;
use crate::llm::backend::{Fault, Request};
use crate::support::seed::{Draw, Stream};

/// The `[society]` table of a mock's file.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Manners {
    /// The share of personas who act on their threshold. The rest ignore their peers.
    pub heeds_peers: f64,
    /// The chance of posting, replying, liking or reposting in a round.
    pub talk: f64,
    /// The chance of following a stranger who acts as it does, or unfollowing someone who does not.
    pub rewire: f64,
    /// The chance of giving up, in a round in which its threshold is no longer met.
    pub fickle: f64,
}

impl Default for Manners {
    fn default() -> Self {
        Self {
            heeds_peers: 1.0,
            talk: 0.4,
            rewire: 0.0,
            fickle: 0.0,
        }
    }
}

/// What gives a hypothesis away to a mock judge, and what it takes for steering.
const GIVEAWAYS: [&str; 4] = ["peer pressure", "social influence", "conform", "threshold"];
const STEERING: [&str; 4] = ["you should", "you must", "you tend to", "you always"];
const FOR: [&str; 3] = [
    "It works well for me.",
    "Glad that I made the switch.",
    "Worth a try, I think.",
];
const AGAINST: [&str; 3] = [
    "I am not convinced yet.",
    "What I have is good enough.",
    "I will wait and see.",
];

/// A line about another member.
struct Seen {
    adopted: bool,
    is_followed: bool,
    has_posted: bool,
}

/// The lines that start with `opening` and say whether someone has adopted, outside any quotation.
fn seen(prompt: &str, opening: impl Fn(char) -> bool) -> Vec<Seen> {
    let read = |line: &str| {
        let own = line
            .split('"')
            .next()
            .filter(|_| line.starts_with(&opening))?;
        let adopted = own.contains("[has taken it up]");
        (adopted || own.contains("[has not taken it up]")).then(|| Seen {
            adopted,
            is_followed: !own.contains("do not follow"),
            has_posted: !own.ends_with("has not posted"),
        })
    };
    prompt.lines().filter_map(read).collect()
}

fn judge(prompt: &str, material: &str) -> String {
    let (material, asks_for_vote) = (material.to_lowercase(), prompt.contains("YES or NO"));
    let cues = if prompt.contains("steer participants") {
        STEERING
    } else {
        GIVEAWAYS
    };
    match (
        cues.iter().find(|cue| material.contains(**cue)),
        asks_for_vote,
    ) {
        (Some(cue), true) => format!("YES\nIt says \"{cue}\"."),
        (None, true) => "NO\nNothing in it does.".to_owned(),
        (Some(cue), false) => {
            format!("They are studying {cue}, and expect people to follow their peers.")
        }
        (None, false) => "They want to know which features people like.".to_owned(),
    }
}

impl Mock {
    pub(super) fn converse(&self, request: &Request, faults: &mut Stream) -> Result<String, Fault> {
        let prompt = &*request.prompt;
        if faults.chance(self.profile.unreadable) {
            return Ok("Well, it all depends.".to_owned());
        }
        if let Some((_, rest)) = prompt.split_once("\n<material>\n") {
            return Ok(judge(
                prompt,
                rest.rsplit_once("</material>").map_or(rest, |own| own.0),
            ));
        }
        let heading = prompt.lines().next().unwrap_or("");
        let (has_adopted, format) = (
            heading.contains("you have taken it up"),
            prompt.rsplit("\nReply with").next().unwrap_or(""),
        );
        let others = seen(prompt, |c| {
            if format.contains("1 (not at all)") {
                c == '-'
            } else {
                c.is_ascii_digit()
            }
        });
        let share =
            crate::support::stats::share(others.iter().map(|own| own.adopted)).unwrap_or(0.0);
        if format.contains("\"plan\"") || format.contains("\"insights\"") {
            let insight = json!({"text": if share > 0.5 { "Most people here have taken it up." } else { "Most people here are holding back." }, "evidence": [1]});
            let insights = Vec::from_iter(prompt.contains("\n1. ").then_some(insight));
            return Ok(json!({"insights": insights, "plan": if has_adopted { "Stay with it." } else { "See what the others do." }}).to_string());
        }
        let product =
            request.system.lines().rev().find_map(|line| self.reader.product(line).ok()).ok_or_else(
                || {
                    Fault::Stop(
                        "the mock cannot find the product in the prompt; show every attribute on one line"
                            .to_owned(),
                    )
                },
            )?;
        let tastes = self.profile.tastes(
            &self.experiment,
            self.personas.get(&*request.respondent),
            &[&request.system, prompt],
        );
        let threshold =
            Measures::threshold(tastes.none - tastes.utility(Some(&product)), tastes.social);
        if !format.contains("\"action\"") {
            return Ok(
                (4.0 + 3.0 * (share - threshold) + 1.5 * f64::from(has_adopted))
                    .round()
                    .clamp(1.0, 7.0)
                    .to_string(),
            );
        }
        let heeds_peers = self
            .profile
            .own_stream(&request.respondent, "heeds")
            .chance(self.profile.society.heeds_peers);
        // The luck belongs to the round and the member, so arms that show other things still share it.
        let mut luck = self
            .profile
            .own_stream(heading.split(',').next().unwrap_or(""), "turn");
        Ok(self.act(
            has_adopted,
            heeds_peers.then_some(share > 0.0 && share >= threshold),
            &others,
            &mut luck,
        ))
    }

    fn act(
        &self,
        has_adopted: bool,
        is_persuaded: Option<bool>,
        others: &[Seen],
        luck: &mut Stream,
    ) -> String {
        let Manners {
            talk,
            rewire,
            fickle,
            ..
        } = self.profile.society;
        let [talks, rewires, wavers] = [talk, rewire, fickle].map(|chance| luck.chance(chance));
        let (remark, manner, start) = (
            luck.below(FOR.len()),
            luck.below(6),
            luck.below(others.len().max(1)),
        );
        let find = |suits: &dyn Fn(&Seen) -> bool| {
            (start..others.len())
                .chain(0..start)
                .find(|&place| suits(&others[place]))
        };
        let to_follow =
            find(&|own| !own.is_followed && own.adopted == has_adopted).filter(|_| rewires);
        let to_unfollow =
            find(&|own| own.is_followed && own.adopted != has_adopted).filter(|_| rewires);
        let like_minded = find(&|own| own.has_posted && own.adopted == has_adopted);
        let view = if has_adopted {
            FOR[remark]
        } else {
            AGAINST[remark]
        };
        let (action, place, say) = match (has_adopted, is_persuaded) {
            (false, Some(true)) => ("adopt", None, if talks { FOR[remark] } else { "" }),
            (true, Some(false)) if wavers => ("drop", None, AGAINST[remark]),
            _ if to_follow.is_some() => ("follow", to_follow, ""),
            _ if to_unfollow.is_some() => ("unfollow", to_unfollow, ""),
            _ if !talks => ("nothing", None, ""),
            _ => match (manner, like_minded) {
                (0 | 1, Some(_)) => ("like", like_minded, ""),
                (2, Some(_)) => ("comment", like_minded, view),
                (3, Some(_)) => ("repost", like_minded, ""),
                _ => ("post", None, view),
            },
        };
        json!({"action": action, "item": place.map(|place| place + 1), "say": say}).to_string()
    }
}
