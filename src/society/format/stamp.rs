//! What is hashed to tell whether a saved society or audit still follows from its study.

use serde::{Serialize, Serializer};

use crate::conjoint::format::PersonaV1;
use crate::society::Society;
use crate::society::settings::{Conditions, Feed, PrivateQuestion, Shock};
use crate::survey::prompt::Templates;

/// The hashed form of a [`Society`].
pub(crate) struct SocietyV1<'a> {
    scenario: &'a str,
    product_text: &'a str,
    templates: Vec<&'a str>,
    prompt_tokens: u64,
    population: &'a str,
    baseline: &'a str,
    personas: Vec<PersonaV1>,
    ranks: &'a [u32],
    seeds: &'a [u32],
    network_fingerprint: String,
    arms: Vec<ConditionsV1>,
    rounds: usize,
    questions: Vec<PrivateQuestionV1>,
    reflect_after: u32,
}

impl<'a> From<&'a Society> for SocietyV1<'a> {
    fn from(society: &'a Society) -> Self {
        let questions = society.questions.iter().map(PrivateQuestionV1::from);
        Self {
            scenario: &society.scenario,
            product_text: &society.product_text,
            templates: society.templates.texts(&Templates::SOCIETY),
            prompt_tokens: society.prompt_tokens,
            population: &society.population,
            baseline: &society.baseline,
            personas: society.personas.iter().map(PersonaV1::from).collect(),
            ranks: &society.ranks,
            seeds: &society.seeds,
            network_fingerprint: society.network.fingerprint(),
            arms: society.arms.iter().map(ConditionsV1::from).collect(),
            rounds: society.rounds,
            questions: questions.collect(),
            reflect_after: society.reflect_after,
        }
    }
}

/// The JSON is nested arrays, without the names of the fields.
impl Serialize for SocietyV1<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let prompts = (
            self.scenario,
            self.product_text,
            &self.templates,
            self.prompt_tokens,
        );
        let members = (
            self.population,
            self.baseline,
            &self.personas,
            self.ranks,
            self.seeds,
            &self.network_fingerprint,
        );
        let fields = (
            prompts,
            members,
            &self.arms,
            self.rounds,
            &self.questions,
            self.reflect_after,
        );
        fields.serialize(serializer)
    }
}

/// The hashed form of [`Conditions`].
#[derive(Serialize)]
pub(crate) struct ConditionsV1 {
    name: String,
    live_share: f64,
    activity: f64,
    feed: FeedV1,
    feed_size: usize,
    label_agents: bool,
    memory: bool,
    reflection: bool,
    planning: bool,
    shocks: Vec<ShockV1>,
}

impl From<&Conditions> for ConditionsV1 {
    fn from(arm: &Conditions) -> Self {
        Self {
            name: arm.name.clone(),
            live_share: arm.live_share,
            activity: arm.activity,
            feed: FeedV1::from(&arm.feed),
            feed_size: arm.feed_size,
            label_agents: arm.label_agents,
            memory: arm.memory,
            reflection: arm.reflection,
            planning: arm.planning,
            shocks: arm.shocks.iter().map(ShockV1::from).collect(),
        }
    }
}

/// The hashed form of a [`Feed`].
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum FeedV1 {
    Chronological,
    Hot,
    Interest,
}

impl From<&Feed> for FeedV1 {
    fn from(feed: &Feed) -> Self {
        match feed {
            Feed::Chronological => Self::Chronological,
            Feed::Hot => Self::Hot,
            Feed::Interest => Self::Interest,
        }
    }
}

/// The hashed form of a [`Shock`].
#[derive(Serialize)]
struct ShockV1 {
    round: usize,
    text: String,
    column: Option<String>,
    values: Vec<String>,
    threshold_shift: f64,
}

impl From<&Shock> for ShockV1 {
    fn from(shock: &Shock) -> Self {
        Self {
            round: shock.round,
            text: shock.text.clone(),
            column: shock.column.clone(),
            values: shock.values.clone(),
            threshold_shift: shock.threshold_shift,
        }
    }
}

/// The hashed form of a [`PrivateQuestion`].
#[derive(Serialize)]
struct PrivateQuestionV1 {
    text: String,
    rounds: Vec<usize>,
}

impl From<&PrivateQuestion> for PrivateQuestionV1 {
    fn from(question: &PrivateQuestion) -> Self {
        Self {
            text: question.text.clone(),
            rounds: question.rounds.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::files::json;

    #[test]
    fn the_hashed_json_of_an_arm_is_frozen() {
        let arm = Conditions {
            name: "news".to_owned(),
            live_share: 0.5,
            activity: 1.0,
            feed: Feed::Hot,
            feed_size: 10,
            label_agents: false,
            memory: true,
            reflection: false,
            planning: true,
            shocks: vec![Shock {
                round: 3,
                text: "A leak.".to_owned(),
                column: Some("age".to_owned()),
                values: vec!["old".to_owned()],
                threshold_shift: 0.0,
            }],
        };

        let expected = concat!(
            r#"{"name":"news","live_share":0.5,"activity":1.0,"feed":"hot","feed_size":10,"#,
            r#""label_agents":false,"memory":true,"reflection":false,"planning":true,"#,
            r#""shocks":[{"round":3,"text":"A leak.","column":"age","values":["old"],"#,
            r#""threshold_shift":0.0}]}"#,
        );
        assert_eq!(json(&ConditionsV1::from(&arm)), expected);

        let other_feeds = [&Feed::Chronological, &Feed::Interest].map(FeedV1::from);
        assert_eq!(json(&other_feeds), r#"["chronological","interest"]"#);
    }

    #[test]
    fn the_hashed_json_of_a_society_is_frozen() {
        let question = PrivateQuestion {
            text: "Why?".to_owned(),
            rounds: vec![0, 4],
        };
        let society = SocietyV1 {
            scenario: "A town.",
            product_text: "price: free",
            templates: vec!["system", "turn"],
            prompt_tokens: 2_000,
            population: "live",
            baseline: "people",
            personas: Vec::new(),
            ranks: &[1, 0],
            seeds: &[1],
            network_fingerprint: "abc".to_owned(),
            arms: Vec::new(),
            rounds: 4,
            questions: vec![PrivateQuestionV1::from(&question)],
            reflect_after: 150,
        };

        let expected = concat!(
            r#"[["A town.","price: free",["system","turn"],2000],"#,
            r#"["live","people",[],[1,0],[1],"abc"],[],4,[{"text":"Why?","rounds":[0,4]}],150]"#,
        );
        assert_eq!(json(&society), expected);
    }
}
