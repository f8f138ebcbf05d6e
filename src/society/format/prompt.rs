//! The variables that the templates of turns, reflections and private questions are given.

use serde::Serialize;

use crate::society::view::{FeedLine, View};

/// A [`View`], as a template sees it. It borrows, because one is made for every prompt.
#[derive(Serialize)]
pub(crate) struct ViewVariablesV1<'a> {
    round: usize,
    you: &'a str,
    adopted: bool,
    plan: Option<&'a str>,
    news: &'a [String],
    memories: &'a [String],
    feed: Vec<FeedLineVariablesV1<'a>>,
    question: Option<&'a str>,
    wants_insights: bool,
    wants_plan: bool,
}

impl<'a> From<&'a View> for ViewVariablesV1<'a> {
    fn from(view: &'a View) -> Self {
        Self {
            round: view.round,
            you: &view.name,
            adopted: view.has_adopted,
            plan: view.plan.as_deref(),
            news: &view.news,
            memories: &view.memories,
            feed: view.feed.iter().map(FeedLineVariablesV1::from).collect(),
            question: view.question.as_deref(),
            wants_insights: view.wants_insights,
            wants_plan: view.wants_plan,
        }
    }
}

/// A [`FeedLine`], as a template sees it.
#[derive(Serialize)]
struct FeedLineVariablesV1<'a> {
    name: &'a str,
    is_agent: bool,
    adopted: bool,
    followed: bool,
    did: &'a str,
}

impl<'a> From<&'a FeedLine> for FeedLineVariablesV1<'a> {
    fn from(line: &'a FeedLine) -> Self {
        Self {
            name: &line.name,
            is_agent: line.is_labelled_as_agent,
            adopted: line.has_adopted,
            followed: line.is_followed,
            did: &line.description,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::files::json;

    #[test]
    fn the_variables_of_a_prompt_are_frozen() {
        let view = View {
            round: 2,
            name: "user-1".to_owned(),
            has_adopted: true,
            plan: Some("Wait.".to_owned()),
            news: vec!["A leak.".to_owned()],
            memories: vec!["You posted.".to_owned()],
            feed: vec![FeedLine {
                name: "user-2".to_owned(),
                is_labelled_as_agent: true,
                has_adopted: false,
                is_followed: true,
                description: "has not posted".to_owned(),
            }],
            question: None,
            wants_insights: false,
            wants_plan: true,
        };

        let expected = concat!(
            r#"{"round":2,"you":"user-1","adopted":true,"plan":"Wait.","news":["A leak."],"#,
            r#""memories":["You posted."],"feed":[{"name":"user-2","is_agent":true,"#,
            r#""adopted":false,"followed":true,"did":"has not posted"}],"question":null,"#,
            r#""wants_insights":false,"wants_plan":true}"#,
        );
        assert_eq!(json(&ViewVariablesV1::from(&view)), expected);
    }
}
