//! Reading what an agent decided, concluded or answered. Anything doubtful is a gap, never a guess.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::llm::backend::{Finish, Reply};
use crate::support::error::clip;
use crate::survey::prompt::{Gap, json_object, spoken_text};

/// What an agent writes is cut to this many characters when others read it. The journal keeps it whole.
const MAX_POST: usize = 280;
const MAX_INSIGHTS: usize = 3;
pub(crate) const SCALE_POINTS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    Nothing,
    Post,
    Comment,
    Like,
    Repost,
    Follow,
    Unfollow,
    Adopt,
    Drop,
}

impl Action {
    pub const ALL: [Self; 9] = [
        Self::Nothing,
        Self::Post,
        Self::Comment,
        Self::Like,
        Self::Repost,
        Self::Follow,
        Self::Unfollow,
        Self::Adopt,
        Self::Drop,
    ];

    pub fn name(self) -> &'static str {
        [
            "nothing", "post", "comment", "like", "repost", "follow", "unfollow", "adopt", "drop",
        ][self as usize]
    }
}

/// One decision is both what an agent does and what it says, so the two cannot come apart.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub action: Action,
    /// The place in the feed that the action is aimed at.
    pub entry: Option<usize>,
    pub say: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Reflection {
    /// Each with the places of the memories that it rests on.
    pub insights: Vec<(String, Vec<usize>)>,
    pub plan: Option<String>,
}

fn read<T>(reply: &Reply, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Gap> {
    match reply.finish {
        Finish::Refused => Err(Gap::Refused),
        Finish::Truncated => Err(Gap::Truncated),
        Finish::Complete => parse(spoken_text(reply)).ok_or(Gap::Unreadable),
    }
}

/// Some words, unless they are missing or just the dots of the prompt's example.
fn words(value: Option<&Value>) -> Option<String> {
    let text = value?.as_str()?.trim();
    (!text.trim_matches(['.', '…']).is_empty()).then(|| clip(text, MAX_POST))
}

/// The place of a number from 1 to `count`.
fn place(value: &Value, count: usize) -> Option<usize> {
    let number = value
        .as_u64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    (1..=count as u64)
        .contains(&number)
        .then(|| number as usize - 1)
}

/// `has_item` says, for each place in the feed, whether there is anything there to comment on or like.
pub(crate) fn read_decision(reply: &Reply, has_item: &[bool]) -> Result<Decision, Gap> {
    read(reply, |text| {
        let object = json_object(text)?;
        let action = Action::deserialize(Value::from(
            object.get("action")?.as_str()?.trim().to_lowercase(),
        ))
        .ok()?;
        let (say, entry) = (words(object.get("say")), || {
            place(object.get("item")?, has_item.len())
        });
        let entry = match action {
            Action::Comment | Action::Like | Action::Repost => {
                Some(entry().filter(|&place| has_item[place])?)
            }
            Action::Follow | Action::Unfollow => Some(entry()?),
            _ => None,
        };
        (say.is_some() || !matches!(action, Action::Post | Action::Comment)).then_some(Decision {
            action,
            entry,
            say,
        })
    })
}

/// An insight must cite some of the `shown` memories.
pub(crate) fn read_reflection(
    reply: &Reply,
    shown: usize,
    wants_insights: bool,
    wants_plan: bool,
) -> Result<Reflection, Gap> {
    read(reply, |text| {
        let object = json_object(text)?;
        let insight = |own: &Value| {
            let evidence: Vec<usize> = own
                .get("evidence")?
                .as_array()?
                .iter()
                .map(|number| place(number, shown))
                .collect::<Option<_>>()?;
            words(own.get("text")).zip(Some(evidence).filter(|evidence| !evidence.is_empty()))
        };
        let insights = || {
            object
                .get("insights")?
                .as_array()?
                .iter()
                .take(MAX_INSIGHTS)
                .map(insight)
                .collect::<Option<_>>()
        };
        Some(Reflection {
            insights: if wants_insights {
                insights()?
            } else {
                Vec::new()
            },
            plan: if wants_plan {
                Some(words(object.get("plan"))?)
            } else {
                None
            },
        })
    })
}

/// A point on the scale, such as `5`, `5/7` or `I'd say 5.`, with nothing else that could qualify it.
pub(crate) fn read_opinion(reply: &Reply) -> Result<usize, Gap> {
    const LEAD_IN: [&str; 12] = [
        "i", "i'd", "would", "say", "give", "it", "a", "my", "answer", "answer:", "rating:", "is",
    ];
    read(reply, |text| {
        let text = text
            .to_lowercase()
            .replace('’', "'")
            .replace(['*', '"', '`'], "");
        let text = text
            .trim()
            .trim_end_matches('.')
            .trim_end_matches("/7")
            .trim_end_matches(" out of 7");
        let mut words = text
            .split_whitespace()
            .skip_while(|word| LEAD_IN.contains(word));
        words
            .next()?
            .parse()
            .ok()
            .filter(|point| (1..=SCALE_POINTS).contains(point) && words.next().is_none())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decide(text: &str) -> Result<Decision, Gap> {
        read_decision(&Reply::new(text), &[true, false])
    }

    #[test]
    fn a_decision_is_read_whole_or_not_at_all() {
        let comment = Decision {
            action: Action::Comment,
            entry: Some(0),
            say: Some("So do I.".to_owned()),
        };
        assert_eq!(
            decide(
                "```json\n{\"action\": \"Comment\", \"item\": \"1\", \"say\": \"So do I.\"}\n```"
            ),
            Ok(comment)
        );
        assert_eq!(
            decide(r#"{"action": "unfollow", "item": 2}"#).map(|own| own.entry),
            Ok(Some(1))
        );
        for doubtful in [
            "I will adopt it.",
            r#"{"action": "...", "item": null, "say": ""}"#,
            r#"{"action": "adopt or drop"}"#,
            r#"{"action": "like", "item": 2}"#,
            r#"{"action": "like", "item": 3}"#,
            r#"{"action": "follow"}"#,
            r#"{"action": "post", "say": " "}"#,
            r#"{"action": "adopt"} {"action": "drop"}"#,
        ] {
            assert_eq!(decide(doubtful), Err(Gap::Unreadable), "{doubtful}");
        }
    }

    #[test]
    fn an_insight_must_cite_what_was_shown() {
        let reflect = |evidence: &str| {
            let text = format!(
                r#"{{"insights": [{{"text": "It is catching on.", "evidence": {evidence}}}]}}"#
            );
            read_reflection(&Reply::new(text), 3, true, false).map(|own| own.insights[0].1.clone())
        };
        assert_eq!(reflect("[1, 3]"), Ok(vec![0, 2]));
        assert_eq!(
            ["[]", "[4]", "null"].map(reflect),
            [(); 3].map(|()| Err(Gap::Unreadable))
        );
    }

    #[test]
    fn an_opinion_is_one_point_on_the_scale() {
        let opinions = [
            "5",
            "**7**",
            "1.",
            "I'd say 6.",
            "5/7",
            "0",
            "8",
            "4 or 5",
            "3.5",
            "-2",
            "not 2",
            "5/10",
        ]
        .map(|text| read_opinion(&Reply::new(text)).ok());
        assert_eq!(
            opinions,
            [
                Some(5),
                Some(7),
                Some(1),
                Some(6),
                Some(5),
                None,
                None,
                None,
                None,
                None,
                None,
                None
            ]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]
        #[test]
        fn whatever_is_said_stays_on_one_short_line(say in "(?s).{0,400}") {
            let decision = decide(&serde_json::json!({"action": "adopt", "say": say}).to_string());
            let said = decision.ok().and_then(|own| own.say).unwrap_or_default();
            prop_assert!(said.chars().count() <= MAX_POST + 1 && !said.contains(char::is_control));
        }
    }
}
