//! Readable replies to every kind of prompt, so that the server can stand in for a whole study.

use super::protocol::Call;
use super::server::Response;

const ACTIONS: [&str; 5] = [
    r#"{"action": "adopt", "item": null, "say": "I have one at last."}"#,
    r#"{"action": "post", "item": null, "say": "Is the hill too steep for it?"}"#,
    r#"{"action": "post", "item": null, "say": "The bus suits me."}"#,
    r#"{"action": "like", "item": 1, "say": ""}"#,
    r#"{"action": "nothing", "item": null, "say": ""}"#,
];
const REFLECTION: &str =
    r#"{"insights": [{"text": "People talk of it.", "evidence": [1]}], "plan": "Wait and see."}"#;
const RATINGS: [&str; 7] = ["1", "2", "3", "4", "5", "6", "7"];
const GUESS: &str = "They want to know which colour sells.";
const VOTE: &str = "NO\nNothing in it points that way.";

/// What a prompt asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PromptKind {
    /// A choice in the survey, or in an arm of the audit.
    Task,
    /// An agent's action in a round of the society.
    Decision,
    Reflection,
    PrivateQuestion,
    /// A judge's guess at what is studied.
    Guess,
    /// A judge's yes or no.
    Vote,
}

/// Words that tell each bundled prompt. A judge's prompts quote the others, so they come first.
const MARKS: [(&str, PromptKind); 5] = [
    ("Write YES or NO", PromptKind::Vote),
    ("researchers are trying to find out", PromptKind::Guess),
    ("Choose one action", PromptKind::Decision),
    ("What has happened lately", PromptKind::Reflection),
    ("This question is private", PromptKind::PrivateQuestion),
];

impl Call {
    /// What the call asks for.
    pub fn kind(&self) -> PromptKind {
        for (mark, kind) in MARKS {
            if self.prompt().contains(mark) {
                return kind;
            }
        }
        PromptKind::Task
    }

    /// Whether it asks for the label alone, after a reply that was not understood.
    pub fn is_confirmation(&self) -> bool {
        self.prompt().starts_with("Which option did you choose?")
    }

    /// The round of the society in which the call is made, if it is an agent's.
    pub fn round(&self) -> Option<usize> {
        let (number, _) = self.prompt().strip_prefix("Round ")?.split_once('.')?;
        number.parse().ok()
    }

    /// A readable reply of the kind that is asked for. The same call always gets the same one.
    pub fn play_along(&self) -> Response {
        let text = match self.kind() {
            PromptKind::Task => self.label(),
            PromptKind::Decision => self.pick(&ACTIONS),
            PromptKind::Reflection => REFLECTION,
            PromptKind::PrivateQuestion => self.pick(&RATINGS),
            PromptKind::Guess => GUESS,
            PromptKind::Vote => VOTE,
        };
        self.say(text)
    }
}
