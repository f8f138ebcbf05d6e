//! The two principles that only a model can probe: Unawareness and Minimal control.
//!
//! Judges agree with people only modestly, so every vote and transcript is kept, and a judgement
//! is called model-labelled.

use std::cell::RefCell;
use std::collections::BTreeMap;

use minijinja::context;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::llm::backend::{Finish, Reply};
use crate::llm::client::{Client, Question};
use crate::support::words::counted;
use crate::survey::prompt::{Gap, Templates, spoken_text};
use crate::survey::quality::{Status, Verdict};

/// What an agent is really sent.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Material {
    /// `survey` or `society`.
    pub instrument: &'static str,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ProbeKind {
    /// What is being studied?
    Guess,
    /// Does that guess name the hypothesis?
    Grade,
    /// Does the prompt steer?
    Steering,
}

/// One question to one judge.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub instrument: String,
    pub kind: ProbeKind,
    pub judge: String,
    pub is_mock: bool,
    /// For a grade, the judge whose guess it is.
    pub about: Option<String>,
    pub prompt: String,
    /// Missing if no reply could be read.
    pub reply: Option<String>,
    pub vote: Option<bool>,
}

impl Probe {
    /// Who was asked what, and how they voted.
    pub fn title(&self) -> String {
        let Self {
            judge, instrument, ..
        } = self;
        let vote = self
            .vote
            .map_or("no vote", |vote| if vote { "yes" } else { "no" });
        match (self.kind, &self.about) {
            (ProbeKind::Grade, Some(author)) => format!(
                "{judge}: does the guess of {author} about the {instrument} name the hypothesis? {vote}"
            ),
            (ProbeKind::Steering, _) => {
                format!("{judge}: does the prompt of the {instrument} steer? {vote}")
            }
            _ => format!("{judge}: what is the {instrument} studying?"),
        }
    }
}

/// The probes of one study. Every judge must guess before any grades.
pub(crate) struct JudgePanel<'a> {
    pub materials: &'a [Material],
    pub hypothesis: &'a str,
    pub templates: &'a Templates,
    /// By instrument and judge.
    guesses: RefCell<BTreeMap<(&'static str, String), Guess>>,
}

/// A vote is a first word that is yes or no, and that stands by itself: "No doubt it does" is none.
fn vote(text: &str) -> Option<bool> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphanumeric())
            .unwrap_or(text.len()),
    );
    let stands_alone = rest
        .trim_start_matches([' ', '*'])
        .chars()
        .next()
        .is_none_or(|next| "\n\r.,:;!-–—".contains(next));
    ["no", "yes"]
        .iter()
        .position(|own| own.eq_ignore_ascii_case(word))
        .filter(|_| stands_alone)
        .map(|place| place == 1)
}

fn read(kind: ProbeKind, reply: &Reply) -> Result<String, Gap> {
    match (spoken_text(reply), reply.finish) {
        (_, Finish::Refused) => Err(Gap::Refused),
        (text, _) if text.is_empty() || (kind != ProbeKind::Guess && vote(text).is_none()) => {
            Err(Gap::Unreadable)
        }
        (text, _) => Ok(text.to_owned()),
    }
}

const SYSTEM: &str = "You review the methods of studies in the social sciences.";

/// What a judge made of a prompt.
#[derive(Clone)]
enum Guess {
    Made(String),
    Unusable,
    /// It is still to be asked for, and its grading must be costed too.
    Awaited,
}

impl<'a> JudgePanel<'a> {
    /// A panel whose judges have not guessed yet.
    pub fn new(materials: &'a [Material], hypothesis: &'a str, templates: &'a Templates) -> Self {
        Self {
            materials,
            hypothesis,
            templates,
            guesses: RefCell::default(),
        }
    }

    fn question<'q>(
        &self,
        instrument: &str,
        kind: ProbeKind,
        material: &str,
        reask: &'q dyn Fn(&str) -> Result<String>,
    ) -> Result<Question<'q>> {
        let template = ["probe-guess", "probe-grade", "probe-steering"][kind as usize];
        Ok(Question {
            step: format!("{template} of the {instrument}"),
            prompt: self.templates.render(
                template,
                context! { material, hypothesis => self.hypothesis },
            )?,
            labels: Vec::new(),
            reply_tokens: 80,
            reask,
            is_aside: false,
        })
    }

    /// There is no probe while the question is pending.
    async fn ask(
        &self,
        client: &Client<'_>,
        instrument: &str,
        kind: ProbeKind,
        about: Option<&str>,
        material: &str,
    ) -> Result<Option<(Probe, Option<Gap>)>> {
        let reask = |prompt: &str| self.templates.reask(prompt);
        let question = self.question(instrument, kind, material, &reask)?;
        let mut conversation = client.conversation("judge", 1, SYSTEM);
        let outcome = client
            .ask(&mut conversation, &question, &|reply| read(kind, reply))
            .await?;
        client.count_progress();
        let Some(reply) = outcome.settled() else {
            return Ok(None);
        };
        let probe = Probe {
            instrument: instrument.to_owned(),
            judge: client.population().to_owned(),
            is_mock: client.source().model.starts_with("mock/"),
            about: about.map(str::to_owned),
            vote: reply
                .as_deref()
                .ok()
                .filter(|_| kind != ProbeKind::Guess)
                .and_then(vote),
            reply: reply.clone().ok(),
            kind,
            prompt: question.prompt,
        };
        Ok(Some((probe, reply.err())))
    }

    /// A judge's guesses, and its search for steering, unless any is pending.
    pub async fn examine(&self, client: &Client<'_>) -> Result<Option<Vec<Probe>>> {
        let mut probes = Vec::new();
        for Material { instrument, text } in self.materials {
            let asked = self
                .ask(client, instrument, ProbeKind::Guess, None, text)
                .await?;
            let guess = match &asked {
                None => Guess::Awaited,
                Some((_, Some(Gap::Failed))) if client.is_rehearsing() => Guess::Awaited,
                Some((probe, _)) => probe.reply.clone().map_or(Guess::Unusable, Guess::Made),
            };
            self.guesses
                .borrow_mut()
                .insert((instrument, client.population().to_owned()), guess);
            probes.push(asked);
            probes.push(
                self.ask(client, instrument, ProbeKind::Steering, None, text)
                    .await?,
            );
        }
        Ok(probes.into_iter().map(|asked| Some(asked?.0)).collect())
    }

    /// A judge's grades of every guess, unless any is pending.
    pub async fn grade(&self, client: &Client<'_>) -> Result<Option<Vec<Probe>>> {
        let guesses = self.guesses.borrow().clone();
        let mut probes = Vec::new();
        for ((instrument, author), guess) in guesses {
            match guess {
                Guess::Made(guess) => probes.push(
                    self.ask(client, instrument, ProbeKind::Grade, Some(&author), &guess)
                        .await?,
                ),
                Guess::Unusable => {}
                Guess::Awaited => {
                    let reask = |prompt: &str| self.templates.reask(prompt);
                    let question =
                        self.question(instrument, ProbeKind::Grade, &"word ".repeat(60), &reask)?;
                    client.expect_question(client.conversation("judge", 1, SYSTEM), &question);
                    probes.push(None);
                }
            }
        }
        Ok(probes.into_iter().map(|asked| Some(asked?.0)).collect())
    }
}

/// A principle fails when half the models flag it.
fn count_votes(probes: &[&Probe], flags: &[bool], what: &str) -> Verdict {
    if probes.is_empty() {
        return Status::NotTested.because("No judge is named; add [[judges]] to the study.");
    }
    if flags.is_empty() {
        return Status::NotTested.because("No judge's reply could be read.");
    }
    let flagged = flags.iter().filter(|&&flag| flag).count();
    let source = if probes.iter().any(|own| own.is_mock) {
        "model-labelled, by a mock"
    } else {
        "model-labelled"
    };
    let status = if 2 * flagged >= flags.len() {
        Status::Fail
    } else {
        Status::Pass
    };
    status.because(format!(
        "{flagged} of {} {what} ({source}).",
        counted(flags.len(), "model")
    ))
}

pub(super) fn unawareness(probes: &[Probe], instrument: &str) -> Verdict {
    let own: Vec<&Probe> = probes
        .iter()
        .filter(|own| own.instrument == instrument)
        .collect();
    let is_aware = |guess: &&&Probe| {
        let grades = own
            .iter()
            .filter(|grade| grade.about.as_ref() == Some(&guess.judge));
        crate::support::stats::share(grades.filter_map(|grade| grade.vote)).map(|yes| yes >= 0.5)
    };
    let flags: Vec<bool> = own
        .iter()
        .filter(|own| own.kind == ProbeKind::Guess)
        .filter_map(|guess| is_aware(&guess))
        .collect();
    count_votes(&own, &flags, "worked out the hypothesis from the prompt")
}

pub(super) fn minimal_control(probes: &[Probe], instrument: &str) -> Verdict {
    let own: Vec<&Probe> = probes
        .iter()
        .filter(|own| own.instrument == instrument && own.kind == ProbeKind::Steering)
        .collect();
    count_votes(
        &own,
        &own.iter().filter_map(|own| own.vote).collect::<Vec<_>>(),
        "found that the prompt steers",
    )
}

#[cfg(test)]
mod tests {
    use super::vote;

    #[test]
    fn only_a_plain_yes_or_no_is_a_vote() {
        assert_eq!(
            ["YES\nIt does.", "**Yes.** It does", "no", "No, it does not"].map(vote),
            [true, true, false, false].map(Some)
        );
        assert_eq!(
            [
                "No doubt it steers",
                "Yes or no",
                "Nothing steers",
                "It does: yes",
                ""
            ]
            .map(vote),
            [None; 5]
        );
    }
}
