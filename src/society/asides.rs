//! What agents are asked between turns: reflections, and private questions.

use super::action::{SCALE_POINTS, read_opinion, read_reflection};
use super::events::Event;
use super::memory::{RECALLED, words_of};
use super::outcome::Opinions;
use super::play::{ArmHistory, StepStatus};
use super::view::View;
use crate::Result;
use crate::llm::Gap;
use crate::llm::backend::Reply;
use crate::llm::client::Client;

const REFLECTED_ON: usize = 20;

impl ArmHistory<'_> {
    /// Agents to whom enough has happened draw conclusions and revise their plans, in one call.
    pub(super) async fn reflect(
        &mut self,
        round: usize,
        client: &Client<'_>,
    ) -> Result<StepStatus> {
        let (wants_insights, wants_plan) =
            (self.arm.memory && self.arm.reflection, self.arm.planning);
        let is_due = |place: &usize| {
            (wants_insights || wants_plan)
                && self.agents[*place].memories.unreflected >= self.society.reflect_after
        };
        let due: Vec<usize> = (0..self.agents.len()).filter(is_due).collect();
        let reflect = async |number: usize| {
            let agent = &self.agents[due[number]];
            let memories = agent
                .memories
                .latest()
                .take(REFLECTED_ON)
                .map(|own| own.passage.text.clone())
                .collect();
            let mut view = View {
                memories,
                wants_insights,
                wants_plan,
                ..self.view(agent, round)
            };
            let prompt =
                self.society
                    .render_within_budget("society-reflect", &agent.system, &mut view)?;
            let read = |reply: &Reply| {
                read_reflection(reply, view.memories.len(), wants_insights, wants_plan)
            };
            let step = format!("reflection in round {round}");
            let reflection = self.ask(client, agent, step, prompt, false, &read).await?;
            Ok(reflection.map(|reflection| (reflection, view.memories)))
        };
        let reflections = client.side_by_side(due.len(), reflect).await?;
        let Some(reflections) = reflections.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(StepStatus::Pending);
        };
        for (place, (reflection, shown)) in due.into_iter().zip(reflections) {
            let node = self.agents[place].node;
            self.agents[place].memories.unreflected = 0;
            self.asides = [
                self.asides[0] + 1,
                self.asides[1] + usize::from(reflection.is_err()),
            ];
            let Ok(reflection) = reflection else {
                self.events.add(&Event {
                    gap: reflection.err().map(Gap::name),
                    ..self.event(round, "reflection", node)
                })?;
                continue;
            };
            self.agents[place].conclude(&reflection, round);
            for (text, cited) in &reflection.insights {
                let evidence = cited.iter().map(|&place| &*shown[place]).collect();
                self.events.add(&Event {
                    text: Some(text),
                    evidence,
                    ..self.event(round, "insight", node)
                })?;
            }
            if let Some(plan) = &reflection.plan {
                self.events.add(&Event {
                    text: Some(plan),
                    ..self.event(round, "plan", node)
                })?;
            }
        }
        Ok(StepStatus::Settled)
    }

    /// Nothing here changes an agent, so asking cannot change what happens.
    pub(super) async fn ask_privately(
        &mut self,
        round: usize,
        client: &Client<'_>,
    ) -> Result<StepStatus> {
        let society = self.society;
        let mut status = StepStatus::Settled;
        for question in society
            .questions
            .iter()
            .filter(|own| own.rounds.contains(&round))
        {
            let ask = async |place: usize| {
                let agent = &self.agents[place];
                let recalled = agent.memories.recall(
                    words_of(&question.text),
                    round,
                    RECALLED * usize::from(self.arm.memory),
                );
                let memories = recalled
                    .iter()
                    .map(|own| own.passage.text.clone())
                    .collect();
                let mut view = View {
                    memories,
                    question: Some(question.text.clone()),
                    ..self.view(agent, round)
                };
                let prompt =
                    society.render_within_budget("society-question", &agent.system, &mut view)?;
                self.ask(
                    client,
                    agent,
                    format!("question in round {round}"),
                    prompt,
                    true,
                    &read_opinion,
                )
                .await
            };
            let (answers, mut counts) = (
                client.side_by_side(self.agents.len(), ask).await?,
                [0; SCALE_POINTS],
            );
            let Some(answers) = answers.into_iter().collect::<Option<Vec<_>>>() else {
                status = StepStatus::Pending;
                continue;
            };
            for (place, answer) in answers.into_iter().enumerate() {
                answer.iter().for_each(|point| counts[point - 1] += 1);
                self.asides = [
                    self.asides[0] + 1,
                    self.asides[1] + usize::from(answer.is_err()),
                ];
                let event = self.event(round, "answer", self.agents[place].node);
                self.events.add(&Event {
                    text: Some(&question.text),
                    value: answer.ok(),
                    gap: answer.err().map(Gap::name),
                    ..event
                })?;
            }
            self.opinions
                .push(Opinions::new(&question.text, round, counts));
        }
        Ok(status)
    }
}
