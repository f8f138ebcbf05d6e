//! The mock as a member of a society: it takes its turn, reflects, or rates the product in private.

use serde_json::json;

use super::Mock;
use super::profile::Manners;
use crate::language::{MockWording, SocietyWording};
use crate::llm::backend::{Fault, Request};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::share;

/// The ways of talking. One is drawn evenly from this list, so those listed twice are likelier.
const TALK_KINDS: [TalkKind; 6] = [
    TalkKind::Like,
    TalkKind::Like,
    TalkKind::Comment,
    TalkKind::Repost,
    TalkKind::Post,
    TalkKind::Post,
];

// The scale of a private rating, and how the mock places itself on it.
const LOWEST_RATING: f64 = 1.0;
const NEUTRAL_RATING: f64 = 4.0;
const HIGHEST_RATING: f64 = 7.0;
const RATING_PER_SHARE: f64 = 3.0;
const RATING_FOR_ADOPTING: f64 = 1.5;

impl Mock {
    /// Gives the kind of reply that the prompt's closing instruction asks for.
    pub(super) fn answer_in_society(&self, request: &Request) -> Result<String, Fault> {
        let wording = &self.language.wording;
        let prompt = SocietyPrompt::read(&request.prompt, &wording.society, &wording.mock);
        if prompt.asks_for_key("plan") || prompt.asks_for_key("insights") {
            return Ok(prompt.reflection());
        }

        let threshold = self.threshold(request)?;
        if !prompt.asks_for_key("action") {
            return Ok(prompt.rating(threshold).to_string());
        }

        let manners = &self.profile.society;
        let mut disposition = self.profile.stream("heeds", &request.respondent);
        let heeds_peers = disposition.chance(manners.heeds_peers);

        // The draws belong to the round and the member, so every arm gets the same ones.
        let mut stream = self.profile.stream("turn", prompt.round_and_member());
        let draws = TurnDraws::new(manners, &prompt, &mut stream);

        if heeds_peers && let Some(action) = prompt.change_of_mind(threshold, &draws) {
            return Ok(action);
        }
        if let Some(action) = prompt.change_of_ties(&draws) {
            return Ok(action);
        }
        Ok(prompt.talk(&draws))
    }

    /// Returns the member's true threshold for the product that the system prompt describes.
    fn threshold(&self, request: &Request) -> Result<f64, Fault> {
        let mut lines = request.system.lines().rev();
        let Some(product) = lines.find_map(|line| self.reader.product(line).ok()) else {
            let cause =
                "the mock cannot find the product in the prompt; show every attribute on one line";
            return Err(Fault::Stop(cause.to_owned()));
        };

        let texts = [&*request.system, &*request.prompt];
        let tastes = self
            .profile
            .tastes(&self.experiment, self.persona(request), &texts);
        Ok(tastes.threshold(&product))
    }
}

#[derive(Clone, Copy)]
enum TalkKind {
    Like,
    Comment,
    Repost,
    Post,
}

/// Everything that chance decides in a turn. All of it is drawn, whether or not it is needed, so
/// that no draw depends on what the member sees.
struct TurnDraws {
    talks: bool,
    rewires: bool,
    wavers: bool,
    /// The index of the remark to make, for or against.
    remark: usize,
    talk_kind: TalkKind,
    /// The index at which a search among the other members starts.
    search_start: usize,
}

impl TurnDraws {
    fn new(manners: &Manners, prompt: &SocietyPrompt, stream: &mut Stream) -> Self {
        Self {
            talks: stream.chance(manners.talk),
            rewires: stream.chance(manners.rewire),
            wavers: stream.chance(manners.fickle),
            remark: stream.below(prompt.sayings.remarks_for.len()),
            talk_kind: TALK_KINDS[stream.below(TALK_KINDS.len())],
            search_start: stream.below(prompt.others.len().max(1)),
        }
    }
}

/// What a line of the prompt says about another member.
struct OtherMember {
    has_adopted: bool,
    is_followed: bool,
    has_posted: bool,
}

impl OtherMember {
    /// Reads a line that says whether someone has adopted. What they posted is quoted, and could
    /// say anything, so only the text before it counts.
    fn read(line: &str, words: &SocietyWording) -> Option<Self> {
        let unquoted = line.split('"').next()?;
        let has_adopted = is_bracketed(unquoted, &words.has_adopted);
        if !has_adopted && !is_bracketed(unquoted, &words.has_not_adopted) {
            return None;
        }
        Some(Self {
            has_adopted,
            is_followed: !unquoted.contains(&words.not_followed)
                && !unquoted.contains("do not follow"),
            has_posted: !unquoted.ends_with(&words.has_not_posted),
        })
    }
}

/// Whether `line` holds `words` in square brackets.
fn is_bracketed(line: &str, words: &str) -> bool {
    line.split('[').skip(1).any(|rest| {
        rest.strip_prefix(words)
            .is_some_and(|end| end.starts_with(']'))
    })
}

/// What the mock makes of a prompt to a member of a society.
struct SocietyPrompt<'a> {
    text: &'a str,
    /// The first line, which names the round and the member.
    heading: &'a str,
    /// The closing instruction, which says how to reply.
    instruction: &'a str,
    has_adopted: bool,
    others: Vec<OtherMember>,
    sayings: &'a MockWording,
}

impl<'a> SocietyPrompt<'a> {
    fn read(text: &'a str, words: &SocietyWording, sayings: &'a MockWording) -> Self {
        let heading = text.lines().next().unwrap_or("");
        let instruction = text.rsplit("\nReply with").next().unwrap_or("");

        // A request for a rating lists the others with dashes. The other prompts number them, and
        // ask for JSON.
        let asks_for_rating = !instruction.contains("JSON") && !instruction.contains('{');
        let mut others = Vec::new();
        for line in text.lines() {
            let is_listed = if asks_for_rating {
                line.starts_with('-')
            } else {
                line.starts_with(|c: char| c.is_ascii_digit())
            };
            if is_listed && let Some(other) = OtherMember::read(line, words) {
                others.push(other);
            }
        }

        Self {
            text,
            heading,
            instruction,
            has_adopted: heading.contains(&words.you_have_adopted),
            others,
            sayings,
        }
    }

    fn asks_for_key(&self, key: &str) -> bool {
        self.instruction.contains(&format!("\"{key}\""))
    }

    /// Returns the part of the heading that is the same in every arm.
    fn round_and_member(&self) -> &str {
        self.heading.split([',', '，', '、']).next().unwrap_or("")
    }

    fn adopted_share(&self) -> f64 {
        share(self.others.iter().map(|other| other.has_adopted)).unwrap_or(0.0)
    }

    fn reflection(&self) -> String {
        let mut insights = Vec::new();
        let has_evidence = self.text.contains("\n1. ");
        if has_evidence {
            let text = if self.adopted_share() > 0.5 {
                &self.sayings.most_have_adopted
            } else {
                &self.sayings.most_have_not_adopted
            };
            insights.push(json!({"text": text, "evidence": [1]}));
        }

        let plan = if self.has_adopted {
            &self.sayings.plan_to_stay
        } else {
            &self.sayings.plan_to_wait
        };
        json!({"insights": insights, "plan": plan}).to_string()
    }

    fn rating(&self, threshold: f64) -> f64 {
        let mut rating = NEUTRAL_RATING + RATING_PER_SHARE * (self.adopted_share() - threshold);
        if self.has_adopted {
            rating += RATING_FOR_ADOPTING;
        }
        rating.round().clamp(LOWEST_RATING, HIGHEST_RATING)
    }

    /// Adopts if the threshold is met, or perhaps gives up if it no longer is.
    fn change_of_mind(&self, threshold: f64, draws: &TurnDraws) -> Option<String> {
        let share = self.adopted_share();
        let is_persuaded = share > 0.0 && share >= threshold;

        if !self.has_adopted && is_persuaded {
            let remark = if draws.talks {
                &self.sayings.remarks_for[draws.remark]
            } else {
                ""
            };
            return Some(action("adopt", None, remark));
        }
        if self.has_adopted && !is_persuaded && draws.wavers {
            return Some(action(
                "drop",
                None,
                &self.sayings.remarks_against[draws.remark],
            ));
        }
        None
    }

    /// Perhaps follows a stranger who acts alike, or else unfollows someone who does not.
    fn change_of_ties(&self, draws: &TurnDraws) -> Option<String> {
        if !draws.rewires {
            return None;
        }
        let stranger =
            self.find_other(draws, &|other| !other.is_followed && self.acts_alike(other));
        if stranger.is_some() {
            return Some(action("follow", stranger, ""));
        }
        let dissenter =
            self.find_other(draws, &|other| other.is_followed && !self.acts_alike(other))?;
        Some(action("unfollow", Some(dissenter), ""))
    }

    /// Perhaps responds to the post of someone who acts alike, or else posts its own view.
    fn talk(&self, draws: &TurnDraws) -> String {
        if !draws.talks {
            return action("nothing", None, "");
        }
        let view = if self.has_adopted {
            &self.sayings.remarks_for[draws.remark]
        } else {
            &self.sayings.remarks_against[draws.remark]
        };

        let author = self.find_other(draws, &|other| other.has_posted && self.acts_alike(other));
        if author.is_none() {
            return action("post", None, view);
        }
        match draws.talk_kind {
            TalkKind::Like => action("like", author, ""),
            TalkKind::Comment => action("comment", author, view),
            TalkKind::Repost => action("repost", author, ""),
            TalkKind::Post => action("post", None, view),
        }
    }

    /// Whether `other` has made the same decision about adopting.
    fn acts_alike(&self, other: &OtherMember) -> bool {
        other.has_adopted == self.has_adopted
    }

    /// Returns the index of a member who suits, searching from a random start and wrapping round.
    fn find_other(&self, draws: &TurnDraws, suits: &dyn Fn(&OtherMember) -> bool) -> Option<usize> {
        for offset in 0..self.others.len() {
            let index = (draws.search_start + offset) % self.others.len();
            if suits(&self.others[index]) {
                return Some(index);
            }
        }
        None
    }
}

/// Writes an action as JSON. The prompt numbers its items from 1, and `target` counts from 0.
fn action(name: &str, target: Option<usize>, remark: &str) -> String {
    let item = target.map(|index| index + 1);
    json!({"action": name, "item": item, "say": remark}).to_string()
}
