//! The keys of a language's file. `prompts/languages/en.toml` explains each.
//!
//! Users keep files of this form, so a key that is added must be optional.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::pattern::Pattern;
use super::tokens::tokens;
use crate::Result;
use crate::support::toml_file::TomlFile;
use crate::support::words::listed;

/// The number of peers who speak when the social signal is given as messages.
pub(crate) const PEERS: usize = 10;

/// A language as its file gives it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LanguageWording {
    pub numbers: NumberWording,
    pub survey: SurveyWording,
    pub society: SocietyWording,
    pub audit: AuditWording,
    pub(super) replies: ReplyWording,
    pub mock: MockWording,
    /// The names and values of the bundled personas' traits, by their English words.
    #[serde(default)]
    pub(super) personas: BTreeMap<String, String>,
    /// The text of each prompt template. The English ones are files of their own.
    #[serde(default)]
    pub templates: BTreeMap<String, String>,
}

/// How numbers are written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NumberWording {
    pub decimal_mark: char,
    pub percent: Pattern,
    pub count: Pattern,
}

/// The words of a task's options.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SurveyWording {
    pub feature: Pattern,
    pub between_features: String,
    pub social_label: Pattern,
    pub peers: [String; PEERS],
    pub peer_has_adopted: Pattern,
    pub peer_has_not_adopted: Pattern,
    pub between_peers: String,
}

/// The words of a society's feeds and memories.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SocietyWording {
    pub you_have_adopted: String,
    pub you_have_not_adopted: String,
    pub has_adopted: String,
    pub has_not_adopted: String,
    pub not_followed: String,
    pub has_not_posted: String,
    pub adopted: Pattern,
    pub dropped: Pattern,
    pub posted: Pattern,
    pub replied: Pattern,
    pub reposted: Pattern,
    pub with_text: Pattern,
    pub with_likes: Pattern,
    pub own_deed: Pattern,
    pub interview: Pattern,
    pub news: Pattern,
    pub insight: Pattern,
    /// Whether spaces part the words.
    pub has_spaces: bool,
}

/// What an audit's judges are told, apart from their templates.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AuditWording {
    /// A judge's system message.
    pub judge: String,
    /// The hypothesis of a study that states none.
    pub hypothesis: String,
}

/// The set phrases of replies.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReplyWording {
    pub names: Vec<Pattern>,
    pub choices: Vec<Pattern>,
    pub none: Vec<String>,
    pub ratings: Vec<Pattern>,
    pub refusals: Vec<String>,
    pub apologies: Vec<String>,
    pub signs_of_refusal: Vec<String>,
}

/// What a mock says in a society.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MockWording {
    pub remarks_for: [String; 3],
    pub remarks_against: [String; 3],
    pub most_have_adopted: String,
    pub most_have_not_adopted: String,
    pub plan_to_stay: String,
    pub plan_to_wait: String,
}

impl LanguageWording {
    /// Reads `file`, and checks that every pattern has its places.
    pub(super) fn parse(file: &TomlFile) -> Result<Self> {
        let wording: Self = file.parse()?;
        wording.check_prompts(file)?;
        wording.replies.check(file)?;
        Ok(wording)
    }

    fn check_prompts(&self, file: &TomlFile) -> Result<()> {
        let Self {
            numbers,
            survey,
            society,
            ..
        } = self;
        let require = |key, pattern, names: &[&str]| require_places(file, key, pattern, names);

        require("numbers.percent", &numbers.percent, &["number"])?;
        require("numbers.count", &numbers.count, &["number"])?;

        require("survey.feature", &survey.feature, &["name", "value"])?;
        for (key, pattern) in [
            ("survey.social_label", &survey.social_label),
            ("survey.peer_has_adopted", &survey.peer_has_adopted),
            ("survey.peer_has_not_adopted", &survey.peer_has_not_adopted),
        ] {
            require(key, pattern, &["name"])?;
        }

        require("society.adopted", &society.adopted, &["round"])?;
        require("society.dropped", &society.dropped, &["round"])?;
        require("society.posted", &society.posted, &["round"])?;
        require("society.replied", &society.replied, &["original", "round"])?;
        require(
            "society.reposted",
            &society.reposted,
            &["original", "round"],
        )?;
        require("society.with_text", &society.with_text, &["deed", "text"])?;
        require(
            "society.with_likes",
            &society.with_likes,
            &["deed", "likes"],
        )?;
        require("society.own_deed", &society.own_deed, &["deed"])?;
        require("society.interview", &society.interview, &["text"])?;
        require("society.news", &society.news, &["round", "text"])?;
        require("society.insight", &society.insight, &["round", "text"])
    }
}

impl ReplyWording {
    fn check(&self, file: &TomlFile) -> Result<()> {
        for (list, patterns, name) in [
            ("names", &self.names, "label"),
            ("choices", &self.choices, "option"),
            ("ratings", &self.ratings, "number"),
        ] {
            for (index, pattern) in patterns.iter().enumerate() {
                let key = format!("replies.{list}.{index}");
                require_places(file, &key, pattern, &[name])?;
                if list != "ratings" {
                    let (before, after) = pattern.ends();
                    require_more_than_a_label(file, &key, &format!("{before} {after}"))?;
                }
            }
        }

        for (list, phrases) in [
            ("none", &self.none),
            ("refusals", &self.refusals),
            ("signs_of_refusal", &self.signs_of_refusal),
        ] {
            for (index, phrase) in phrases.iter().enumerate() {
                require_more_than_a_label(file, &format!("replies.{list}.{index}"), phrase)?;
            }
        }
        Ok(())
    }
}

fn require_places(file: &TomlFile, key: &str, pattern: &Pattern, names: &[&str]) -> Result<()> {
    if pattern.has_just(names) {
        return Ok(());
    }
    let places = listed(names.iter().map(|name| format!("{{{name}}}")));
    let cause = format!("this text needs {places}, and no other braces");
    file.require(false, key, &cause, "leave the names in braces untranslated")
}

/// With a phrase such as `a {label}`, the reply "A, B" would be read as a choice of B.
fn require_more_than_a_label(file: &TomlFile, key: &str, words: &str) -> Result<()> {
    file.require(
        tokens(words).iter().any(|token| token.len() > 1),
        key,
        "this phrase has no word that could not be a label",
        "lengthen it, or remove it",
    )
}
