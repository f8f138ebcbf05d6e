//! What one prompt shows an agent, cut to fit the budget of tokens.

use serde::{Deserialize, Serialize};

use super::Society;
use crate::Result;
use crate::llm::backend::message_tokens;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FeedLine {
    pub name: String,
    pub is_agent: bool,
    pub adopted: bool,
    pub followed: bool,
    pub did: String,
}

/// The values that the society's templates may use.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct View {
    pub round: usize,
    pub you: String,
    pub adopted: bool,
    pub plan: Option<String>,
    pub news: Vec<String>,
    pub memories: Vec<String>,
    pub feed: Vec<FeedLine>,
    pub question: Option<String>,
    pub wants_insights: bool,
    pub wants_plan: bool,
}

impl View {
    /// Gives up the least that it can: memories first, then the end of the feed, then news, then the plan.
    fn shorten(&mut self) -> bool {
        self.memories.pop().is_some()
            || self.feed.pop().is_some()
            || self.news.pop().is_some()
            || self.plan.take().is_some()
    }
}

impl Society {
    /// Renders `view`, and leaves in it just what the prompt shows.
    pub(super) fn render_within_budget(
        &self,
        template: &str,
        system: &str,
        view: &mut View,
    ) -> Result<String> {
        loop {
            let prompt = self.templates.render_value(template, view)?;
            if message_tokens(system) + message_tokens(&prompt) + super::SPARE_TOKENS
                <= self.prompt_tokens
                || !view.shorten()
            {
                return Ok(prompt);
            }
        }
    }

    fn sample_view(&self) -> View {
        let question = self
            .questions
            .iter()
            .map(|own| own.text.clone())
            .max_by_key(String::len);
        View {
            round: self.rounds,
            you: "user-1".to_owned(),
            question,
            wants_insights: true,
            wants_plan: true,
            ..View::default()
        }
    }

    pub(super) fn longest_bare_prompt(&self) -> Result<u64> {
        let tokens = |template| {
            Ok(message_tokens(
                &self.templates.render_value(template, &self.sample_view())?,
            ))
        };
        ["society-turn", "society-reflect", "society-question"]
            .into_iter()
            .map(tokens)
            .try_fold(0, |most, own: Result<u64>| Ok(most.max(own?)))
    }

    /// The system message and a turn's prompt, with a made-up feed.
    pub fn sample(&self) -> Result<(String, String)> {
        let line = |name: &str, adopted, did: &str| FeedLine {
            name: name.to_owned(),
            is_agent: self.arms[0].label_agents,
            adopted,
            followed: true,
            did: did.to_owned(),
        };
        let feed = vec![
            line("user-2", true, "took it up in round 0"),
            line("user-3", false, "has not posted"),
        ];
        let view = View {
            round: 1,
            feed,
            ..self.sample_view()
        };
        Ok((
            self.system(&self.personas[0])?,
            self.templates.render_value("society-turn", &view)?,
        ))
    }
}
