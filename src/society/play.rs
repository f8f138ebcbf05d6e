//! One arm of a society, round by round.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::action::{Action, Decision, read_decision};
use super::agent::{Agent, Origins};
use super::cost::REPLY_TOKENS;
use super::events::{Event, EventLog};
use super::feed::{Entry, Fresh, compose};
use super::followers::{Background, Followers};
use super::memory::{RECALLED, words_of};
use super::outcome::{Opinions, Sketch, Turn};
use super::view::{FeedLine, View};
use super::world::{Deed, World, quoted};
use super::{Conditions, Society};
use crate::Result;
use crate::llm::backend::Reply;
use crate::llm::client::{Client, Question};
use crate::llm::driver::Script;
use crate::survey::prompt::Gap;

/// The report can browse this many agents through this many rounds.
const DIARIES: usize = 8;
const DIARY_ROUNDS: usize = 30;

/// An arm's history so far.
pub(crate) struct ArmHistory<'a> {
    pub(super) society: &'a Society,
    pub(super) arm: &'a Conditions,
    pub(super) world: World<'a>,
    pub(super) agents: Vec<Agent>,
    followers: Followers<'a>,
    pub events: EventLog,
    /// The turns whose feed was cut to fit the budget of tokens.
    pub(super) cut_feeds: usize,
    /// After each round, from 0: all who have adopted, and the live agents among them.
    pub(super) adopters: Vec<[usize; 2]>,
    /// How often each action was taken, and each kind of gap met in a decision.
    pub(super) actions: BTreeMap<&'static str, usize>,
    pub(super) gaps: BTreeMap<&'static str, usize>,
    /// Reflections and private questions: those asked, and those whose reply was of no use.
    pub(super) asides: [usize; 2],
    pub(super) opinions: Vec<Opinions>,
    pub(super) diaries: Vec<Vec<Turn>>,
    pub(super) sketch: Sketch,
}

/// One agent's turn, waiting to be committed.
struct Taken {
    feed: Vec<Entry>,
    is_cut: bool,
    news: usize,
    recalled: Vec<u32>,
    decision: Result<Decision, Gap>,
    /// Kept only for a diary.
    view: Option<View>,
}

/// Plays one arm of a society.
pub(crate) struct ArmScript<'a> {
    pub society: &'a Society,
    pub arm: &'a Conditions,
    /// Needed unless every node is live.
    pub background: Option<&'a Background<'a>>,
    /// Where the events go, if they are to be kept.
    pub events_path: Option<PathBuf>,
}

/// Whether every question of a step has an answer or is a gap.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(super) enum StepStatus {
    Settled,
    /// Nothing of the step was committed, and the arm cannot go on.
    Pending,
}

impl<'a> Script for ArmScript<'a> {
    type Output = ArmHistory<'a>;

    /// Later prompts follow from earlier replies, so a replay stops at the first step with a pending
    /// question, and tells `client` about what the rest would take.
    async fn run(&self, client: &Client<'_>) -> Result<Option<ArmHistory<'a>>> {
        let Self {
            society,
            arm,
            background,
            ..
        } = *self;
        let events = match &self.events_path {
            Some(path) => EventLog::create(path)?,
            None => EventLog::default(),
        };
        let mut played = ArmHistory::start(society, arm, background, events)?;

        for round in 0..=society.rounds {
            let mut status = StepStatus::Settled;
            if round > 0 {
                played.deliver_shocks(round, background)?;
                status = played.take_turns(round, client).await?;
                if status == StepStatus::Settled {
                    status = played.reflect(round, client).await?;
                }
            }
            let mut first_uncounted_questions = round;
            if status == StepStatus::Settled {
                status = played.ask_privately(round, client).await?;
                first_uncounted_questions += 1;
            }
            client.end_round();

            if status == StepStatus::Pending {
                client.expect(society.expected_from(arm, round + 1, first_uncounted_questions));
                return Ok(None);
            }
            let live = played
                .agents
                .iter()
                .filter(|agent| played.world.adopted[agent.node as usize])
                .count();
            played.adopters.push([
                played.world.adopted.iter().filter(|&&own| own).count(),
                live,
            ]);
            played.sketch.add_frame(&played.world.adopted);
            tracing::debug!(round, "the round is over");
        }
        Ok(Some(played))
    }
}

impl<'a> ArmHistory<'a> {
    fn start(
        society: &'a Society,
        arm: &'a Conditions,
        background: Option<&Background>,
        events: EventLog,
    ) -> Result<Self> {
        let (network, is_live) = (&society.network, |node: usize| society.is_live(arm, node));
        let origins: Vec<Origins> = society
            .personas
            .iter()
            .map(|own| Ok(Origins::new(own, society.system(own)?)))
            .collect::<Result<_>>()?;
        let agent = |(node, follows): (usize, Vec<u32>)| {
            let persona = society.persona_of(node);
            Agent::new(node as u32, persona, &origins[persona], follows, arm)
        };
        let threshold = |node| {
            background
                .filter(|_| !is_live(node))
                .map_or(f64::INFINITY, |background| background.threshold(node))
        };
        let agents: Vec<Agent> = network
            .sources(is_live)
            .into_iter()
            .enumerate()
            .filter(|(node, _)| is_live(*node))
            .map(agent)
            .collect();
        let mut played = Self {
            world: World::new(society),
            followers: Followers::new(network, (0..network.nodes()).map(threshold)),
            diaries: vec![Vec::new(); agents.len().min(DIARIES)],
            sketch: Sketch::new(society, arm),
            adopters: Vec::new(),
            actions: BTreeMap::new(),
            gaps: BTreeMap::new(),
            asides: [0; 2],
            cut_feeds: 0,
            opinions: Vec::new(),
            society,
            arm,
            agents,
            events,
        };
        society
            .seeds
            .iter()
            .try_for_each(|&node| played.adopt_unasked(0, node, "seed"))?;
        for agent in played
            .agents
            .iter_mut()
            .filter(|agent| played.world.adopted[agent.node as usize])
        {
            agent.adopted_in = Some(0);
        }
        Ok(played)
    }

    pub(super) fn event(&self, round: usize, event: &'a str, node: u32) -> Event<'a> {
        let society = self.society;
        let persona = society
            .is_live(self.arm, node as usize)
            .then(|| &*society.personas[society.persona_of(node as usize)].id);
        Event {
            arm: &self.arm.name,
            round,
            event,
            node: Some(society.label(node)),
            persona,
            ..Event::default()
        }
    }

    fn adopt_unasked(&mut self, round: usize, node: u32, event: &'a str) -> Result<()> {
        self.world.adopted[node as usize] = true;
        self.followers.announce(node, true);
        let item = Some(self.world.publish(round, node, Deed::Adopted, None));
        self.events.add(&Event {
            item,
            ..self.event(round, event, node)
        })
    }

    fn deliver_shocks(&mut self, round: usize, background: Option<&Background>) -> Result<()> {
        let (society, arm) = (self.society, self.arm);
        for shock in arm.shocks.iter().filter(|shock| shock.round == round) {
            for agent in self
                .agents
                .iter_mut()
                .filter(|agent| shock.reaches(Some(&society.personas[agent.persona])))
            {
                agent.news.push(quoted(shock.text.trim()));
            }
            self.events.add(&Event {
                arm: &arm.name,
                round,
                event: "shock",
                text: Some(&shock.text),
                ..Event::default()
            })?;
        }
        if let Some(background) = background.filter(|_| {
            arm.shocks
                .iter()
                .any(|own| own.round == round && own.threshold_shift != 0.0)
        }) {
            for node in (0..society.network.nodes()).filter(|&node| !society.is_live(arm, node)) {
                let felt = arm
                    .shocks
                    .iter()
                    .filter(|shock| shock.round <= round && background.is_reached(node, shock));
                self.followers.set_threshold(
                    node,
                    background.threshold(node)
                        + felt.map(|shock| shock.threshold_shift).sum::<f64>(),
                );
            }
        }
        Ok(())
    }

    pub(super) fn view(&self, agent: &Agent, round: usize) -> View {
        let (you, adopted) = (
            self.world.name(agent.node),
            self.world.adopted[agent.node as usize],
        );
        View {
            round,
            you,
            adopted,
            plan: agent.plan.clone(),
            ..View::default()
        }
    }

    /// Every call stands alone: what an agent knows of its past is only what the prompt shows.
    pub(super) async fn ask<T>(
        &self,
        client: &Client<'_>,
        agent: &Agent,
        step: String,
        prompt: String,
        is_aside: bool,
        read: &dyn Fn(&Reply) -> Result<T, Gap>,
    ) -> Result<Option<Result<T, Gap>>> {
        let step = format!("{step}, node {}", self.society.label(agent.node));
        let question = Question {
            step,
            prompt,
            labels: Vec::new(),
            reply_tokens: REPLY_TOKENS,
            reask: &|prompt| self.society.templates.reask(prompt),
            is_aside,
        };
        let mut conversation =
            client.conversation(&self.society.personas[agent.persona].id, 1, &agent.system);
        Ok(client
            .ask(&mut conversation, &question, read)
            .await?
            .settled())
    }

    async fn take_turn(
        &self,
        client: &Client<'_>,
        place: usize,
        round: usize,
        fresh: &Fresh,
    ) -> Result<Option<Taken>> {
        let (society, world, agent) = (self.society, &self.world, &self.agents[place]);
        let mut luck = society
            .seed
            .named("feed")
            .numbered(round)
            .numbered(agent.node as usize)
            .stream();
        let mut feed = compose(world, fresh, self.arm, agent, round, &mut luck);
        let seen = feed
            .iter()
            .filter_map(|entry| entry.item)
            .flat_map(|id| world.passage(id).words.iter().copied());
        let query = seen
            .chain(
                agent
                    .news
                    .iter()
                    .chain(&agent.plan)
                    .flat_map(|text| words_of(text)),
            )
            .collect();
        let recalled = if self.arm.memory {
            agent.memories.recall(query, round, RECALLED)
        } else {
            Vec::new()
        };
        let line = |entry: &Entry| FeedLine {
            name: world.name(entry.author),
            is_agent: self.arm.label_agents && society.is_live(self.arm, entry.author as usize),
            adopted: world.adopted[entry.author as usize],
            followed: entry.is_followed,
            did: entry
                .item
                .map(|id| world.item(id))
                .map_or("has not posted".to_owned(), |item| match item.likes {
                    0 => world.describe(item),
                    likes => format!("{} (likes: {likes})", world.describe(item)),
                }),
        };
        let memories = recalled
            .iter()
            .map(|own| own.passage.text.clone())
            .collect();
        let mut view = View {
            news: agent.news.clone(),
            memories,
            feed: feed.iter().map(line).collect(),
            ..self.view(agent, round)
        };
        let prompt = society.render_within_budget("society-turn", &agent.system, &mut view)?;
        let is_cut = view.feed.len() < feed.len();
        feed.truncate(view.feed.len());
        let has_item: Vec<bool> = feed.iter().map(|entry| entry.item.is_some()).collect();
        let decision = self
            .ask(
                client,
                agent,
                format!("round {round}"),
                prompt,
                false,
                &|reply| read_decision(reply, &has_item),
            )
            .await?;
        client.count_progress();
        let Some(decision) = decision else {
            return Ok(None);
        };
        let recalled = recalled
            .iter()
            .take(view.memories.len())
            .map(|own| own.id)
            .collect();
        Ok(Some(Taken {
            feed,
            is_cut,
            news: view.news.len(),
            recalled,
            decision,
            view: (place < DIARIES && round <= DIARY_ROUNDS).then_some(view),
        }))
    }

    async fn take_turns(&mut self, round: usize, client: &Client<'_>) -> Result<StepStatus> {
        let is_active = |place: &usize| {
            self.society
                .is_active(self.arm, round, self.agents[*place].node as usize)
        };
        let (active, fresh): (Vec<usize>, _) = (
            (0..self.agents.len()).filter(is_active).collect(),
            Fresh::new(&self.world, round),
        );
        let turn =
            async |number: usize| self.take_turn(client, active[number], round, &fresh).await;
        let turns = client.side_by_side(active.len(), turn).await?;
        let Some(turns) = turns.into_iter().collect::<Option<Vec<Taken>>>() else {
            return Ok(StepStatus::Pending);
        };
        let ready = self.followers.ready(&self.world.adopted);
        self.cut_feeds += turns.iter().filter(|taken| taken.is_cut).count();
        for (&place, taken) in active.iter().zip(&turns) {
            let agent = &mut self.agents[place];
            agent.notice(
                &self.world,
                self.arm,
                (&taken.feed, taken.news, &taken.recalled),
                round,
            );
            if agent.adopted_in.is_none()
                && let Ok(decision) = &taken.decision
            {
                let exposure = self.world.exposure(&agent.follows);
                let resisted = agent.exposure.filter(|_| decision.action != Action::Adopt);
                agent.exposure = Some(exposure.max(resisted.unwrap_or(0.0)));
            }
        }
        active
            .into_iter()
            .zip(turns)
            .try_for_each(|(place, taken)| self.commit(place, taken, round))?;
        ready
            .into_iter()
            .try_for_each(|node| self.adopt_unasked(round, node, "adopt"))?;
        Ok(StepStatus::Settled)
    }

    fn commit(
        &mut self,
        place: usize,
        Taken {
            feed,
            decision,
            view,
            ..
        }: Taken,
        round: usize,
    ) -> Result<()> {
        let (node, gap) = (self.agents[place].node, decision.as_ref().err().copied());
        let decision = decision.unwrap_or(Decision {
            action: Action::Nothing,
            entry: None,
            say: None,
        });
        match gap {
            Some(gap) => *self.gaps.entry(gap.name()).or_default() += 1,
            None => *self.actions.entry(decision.action.name()).or_default() += 1,
        }
        let (aim, had_adopted) = (
            decision.entry.map(|entry| feed[entry]),
            self.world.adopted[node as usize],
        );
        let item = self.agents[place].act(&mut self.world, &decision, aim, round);
        if self.world.adopted[node as usize] != had_adopted {
            self.followers.announce(node, !had_adopted);
        }
        if let (Action::Follow | Action::Unfollow, Some(entry)) = (decision.action, aim) {
            self.sketch.change_tie(
                [node, entry.author],
                decision.action == Action::Follow,
                round,
            );
        }
        if let Some(view) = view {
            let (action, target) = (
                gap.map_or(decision.action.name(), Gap::name).to_owned(),
                aim.map(|entry| self.world.name(entry.author)),
            );
            self.diaries[place].push(Turn {
                view,
                action,
                target,
                say: decision.say.clone(),
            });
        }
        self.events.add(&Event {
            gap: gap.map(Gap::name),
            item,
            target: aim.map(|entry| self.society.label(entry.author)),
            target_item: aim.and_then(|entry| entry.item),
            text: decision.say.as_deref(),
            feed: feed
                .iter()
                .map(|entry| self.society.label(entry.author))
                .collect(),
            ..self.event(round, decision.action.name(), node)
        })
    }
}
