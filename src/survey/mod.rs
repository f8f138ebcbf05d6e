//! Persona agents taking the survey: personas side by side, each one's tasks in order.

mod answers;
pub(crate) mod prompt;
pub(crate) mod quality;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use answers::{Answer, Answers, Pick, Sitting};
use minijinja::context;
use minijinja::value::Serde;

use crate::Result;
use crate::conjoint::experiment::{Designer, Experiment, Memory, Task};
use crate::conjoint::persona::Persona;
use crate::llm::client::{Client, Question};
use crate::llm::driver::Script;
use crate::support::seed::Seed;
use crate::survey::prompt::{Card, Presentation, Templates, read_choice};

/// Where each persona's tasks come from.
#[derive(Clone, Debug)]
pub(crate) enum Tasks {
    Designed(Designer),
    /// The tasks that each persona's human counterpart saw.
    Copied(Arc<HashMap<String, Vec<Task>>>),
}

/// Everything that decides what personas are shown.
#[derive(Clone, Debug)]
pub(crate) struct Survey {
    pub experiment: Experiment,
    pub personas: Arc<Vec<Persona>>,
    pub tasks: Tasks,
    pub templates: Templates,
    pub presentation: Presentation,
}

impl Survey {
    pub fn tasks_of(&self, persona: &Persona) -> Vec<Task> {
        match &self.tasks {
            Tasks::Designed(designer) => designer.tasks(&persona.id),
            Tasks::Copied(tasks) => tasks.get(&persona.id).cloned().unwrap_or_default(),
        }
    }

    pub fn system(&self, persona: &Persona) -> Result<String> {
        let persona = if self.presentation.hide_persona {
            String::new()
        } else {
            self.templates.persona(persona)?
        };
        let (scenario, disclosed) = (
            self.experiment.scenario.trim(),
            self.presentation.disclose_randomisation,
        );
        self.templates
            .render("system", context! { persona, scenario, disclosed })
    }

    /// The options as shown, and the prompt that shows them.
    pub fn show(&self, persona: &Persona, task: &Task, json: bool) -> Result<(Card, String)> {
        let seed = Seed::new(self.experiment.seed)
            .named("order")
            .named(&persona.id)
            .named(&task.id);
        let card = Card::new(&self.experiment, task, self.presentation, seed);
        let values = context! { question => Serde(&self.experiment.question), options => Serde(&card.0), task => &*task.id, json };
        let prompt = self.templates.render("task", values)?;
        Ok((card, prompt))
    }

    /// The system message and the first task of the first persona.
    pub fn sample(&self, json: bool) -> Result<(String, String)> {
        let persona = &self.personas[0];
        Ok((
            self.system(persona)?,
            self.show(persona, &self.tasks_of(persona)[0], json)?.1,
        ))
    }

    /// One persona takes the survey once. There is no sitting while any of its tasks is pending.
    async fn sit(&self, client: &Client<'_>, place: usize, repeat: u16) -> Result<Option<Sitting>> {
        let persona = &self.personas[place];
        let opening = client.conversation(&persona.id, repeat, &self.system(persona)?);
        let mut conversation = opening.clone();
        let tasks = self.tasks_of(persona);
        let mut answers = Vec::with_capacity(tasks.len());
        let mut is_pending = false;

        for task in tasks {
            if self.experiment.memory == Memory::None {
                conversation = opening.clone();
            }
            let (card, prompt) = self.show(persona, &task, client.source().settings.json)?;
            let question = Question {
                step: format!("task {}", task.id),
                prompt,
                labels: card.labels(),
                reply_tokens: 2,
                reask: &|prompt| self.templates.reask(prompt),
                is_aside: false,
            };
            let outcome = client
                .ask(&mut conversation, &question, &|reply| {
                    read_choice(reply, &card)
                })
                .await?;
            client.count_progress();

            // Later prompts do not depend on this answer, so they can still be looked up and counted.
            let Some(position) = outcome.settled() else {
                is_pending = true;
                continue;
            };
            let pick = |position: usize| Pick {
                option: card.0[position].option as u8,
                position: position as u8,
                label: card.0[position].label as u8,
            };
            answers.push(Answer {
                task,
                outcome: position.map(pick),
            });
        }

        if is_pending {
            return Ok(None);
        }
        Ok(Some(Sitting {
            persona: place,
            repeat,
            answers,
        }))
    }
}

/// Puts a survey to every persona `repeats` times.
pub(crate) struct SurveyScript<'a> {
    pub survey: &'a Survey,
    pub repeats: u16,
}

impl SurveyScript<'_> {
    /// The number of tasks that it sets.
    pub fn questions(&self) -> usize {
        self.survey.personas.len() * self.survey.experiment.tasks * usize::from(self.repeats)
    }
}

impl Script for SurveyScript<'_> {
    type Output = Answers;

    async fn run(&self, client: &Client<'_>) -> Result<Option<Answers>> {
        let personas = self.survey.personas.clone();
        let sit = async |persona, repeat| self.survey.sit(client, persona, repeat).await;
        let sittings = client.repeated(personas.len(), self.repeats, sit).await?;

        let sittings: Option<Vec<Sitting>> = sittings.into_iter().collect();
        Ok(sittings.map(|sittings| Answers { personas, sittings }))
    }
}
