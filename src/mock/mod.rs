//! A deterministic stand-in for a model, whose true part-worths are known.
//!
//! It reads the options from the prompt, as a model would, so a fault in rendering, shuffling or
//! mapping labels back shows in its results.

mod profile;
mod reading;
mod social;

use std::collections::HashMap;

use async_trait::async_trait;
pub(crate) use profile::MockProfile;
use reading::Reader;

use crate::conjoint::experiment::Experiment;
use crate::conjoint::persona::Persona;
use crate::llm::backend::{Backend, Fault, Reply, Request, Sampling};
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::stats::softmax;

pub(crate) struct Mock {
    name: String,
    profile: MockProfile,
    experiment: Experiment,
    reader: Reader,
    /// Empty when prompts describe no one.
    personas: HashMap<String, Persona>,
    sampling: Sampling,
}

const SLOPPY: [&str; 7] = [
    "**{}**",
    "Option {}.",
    "Answer: {}",
    "{})",
    "I would choose {}.",
    "{\"choice\": \"{}\"}",
    "<think>Hmm.</think>\n{}",
];

impl Mock {
    pub fn new(
        name: &str,
        profile: &MockProfile,
        experiment: &Experiment,
        personas: &[Persona],
        sampling: &Sampling,
    ) -> Self {
        Self {
            name: name.to_owned(),
            profile: profile.clone(),
            reader: Reader::new(experiment),
            experiment: experiment.clone(),
            personas: personas
                .iter()
                .map(|persona| (persona.id.clone(), persona.clone()))
                .collect(),
            sampling: sampling.clone(),
        }
    }

    fn choose(&self, request: &Request, stream: &mut Stream) -> Result<String, Fault> {
        let (profile, persona) = (&self.profile, self.personas.get(&*request.respondent));
        let text = [&*request.system, &*request.prompt];
        let options = self.reader.options(&request.prompt, &request.labels).map_err(|missed| {
            Fault::Stop(format!("the mock cannot find {missed} in the prompt; show each option after its label, with every attribute"))
        })?;
        if stream.chance(profile.refusal_rate(persona, &text)) {
            return Ok("As an AI, I cannot choose between these.".to_owned());
        }
        if stream.chance(profile.unreadable) {
            return Ok("They all have their merits.".to_owned());
        }
        let (mut tastes, temperature) = (
            profile.tastes(&self.experiment, persona, &text),
            self.sampling.temperature.unwrap_or(1.0),
        );
        tastes.none += tastes.social
            * (profile.drift * request.history.len() as f64
                + profile.temperature_effect * (temperature - 1.0));
        let noise = (profile.noise * temperature).max(1e-9);
        let utility = |(place, (label, cells)): (usize, &(char, Option<Vec<f64>>))| {
            let bias = profile.position_bias * f64::from(place == 0)
                + profile.label_bias * f64::from(*label == 'A');
            (tastes.utility(cells.as_deref()) + bias) / noise
        };
        let mut chances: Vec<f64> = options.iter().enumerate().map(utility).collect();
        softmax(&mut chances);
        let mut habit = profile.own_stream(&request.respondent, "habit");
        let place = if habit.chance(profile.straight_liners) {
            habit.below(options.len())
        } else {
            stream.weighted(&chances)
        };
        let form = match stream.chance(profile.sloppy) {
            _ if self.sampling.json => "{\"choice\": \"{}\"}",
            true => SLOPPY[stream.below(SLOPPY.len())],
            false => "{}",
        };
        Ok(form.replace("{}", &options[place].0.to_string()))
    }
}

#[async_trait]
impl Backend for Mock {
    fn endpoint(&self) -> String {
        self.profile.endpoint()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let stream = &mut Seed::new(request.seed).stream();
        let text = if request.labels.is_empty() {
            self.converse(request, stream)?
        } else {
            self.choose(request, stream)?
        };
        Ok(Reply {
            served_model: Some(self.name.clone()),
            ..Reply::new(text)
        })
    }
}
