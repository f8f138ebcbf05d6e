//! Whole societies of mock agents, played through the pipeline.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::format::SocietyOutcomeV1;
use super::{ArmOutcome, SocietyOutcome};
use crate::llm::backend::message_tokens;
use crate::present::doubts::Doubts;
use crate::present::society::SocietyFinding;
use crate::support::files::saved_json;
use crate::testing::Trial;
use crate::{Backend, Fault, Network, Reply, Request, Run, Study};

const NODES: usize = 120;

/// The start of every `[society]` table here.
const SOCIETY_TABLE: &str = "[society]
network = { generator = 'clustered', nodes = 120, degree = 6 }
product = 'green/small'
";

/// The mock's thresholds are low enough for adoption to spread.
const EAGER: &str = "threshold = { mean = 0.38, sd = 0.15 }\n";
const IGNORES_PEERS: &str = "society.heeds_peers = 0";

/// A society that has been played, and the folder of its results.
struct PlayedSociety {
    trial: Trial,
    outcome: SocietyOutcome,
}

/// What a model was sent, as the journal has it.
struct JournalledPrompt {
    system: String,
    prompt: String,
}

impl PlayedSociety {
    /// Plays a society with more `settings` in its table.
    fn new(settings: &str) -> Self {
        Self::with_mock("", settings)
    }

    /// The same, with more `dials` in the mock's file.
    fn with_mock(dials: &str, settings: &str) -> Self {
        let personas = 60;
        let study = format!("reasks = 0\n{SOCIETY_TABLE}{settings}");
        let trial = Trial::new(personas, "", &format!("{EAGER}{dials}"), &study);

        let outcome = trial.run_society();
        Self { trial, outcome }
    }

    fn main_arm(&self) -> &ArmOutcome {
        &self.outcome.arms[0]
    }

    fn sentence(&self) -> String {
        let finding = SocietyFinding {
            outcome: &self.outcome,
            doubts: Doubts::default(),
        };
        finding.sentence()
    }

    fn report(&self) -> String {
        fs::read_to_string(output_path(&self.trial, "report.html")).unwrap()
    }

    /// The events in the log that has this file stem.
    fn events(&self, stem: &str) -> Vec<Value> {
        read_json_lines(output_path(&self.trial, &format!("society/{stem}.jsonl")))
    }

    /// The messages of each call whose step starts with `step`.
    fn prompts(&self, step: &str) -> Vec<JournalledPrompt> {
        let mut records = Vec::new();
        for entry in output_path(&self.trial, "journal").read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.extension() == Some("jsonl".as_ref()) {
                records.extend(read_json_lines(path));
            }
        }

        let mut prompts = Vec::new();
        for record in records {
            if record["step"].as_str().unwrap().starts_with(step) {
                prompts.push(JournalledPrompt {
                    system: record["system"].as_str().unwrap().to_owned(),
                    prompt: record["prompt"].as_str().unwrap().to_owned(),
                });
            }
        }
        prompts
    }

    /// The messages of each turn whose prompt has `phrase` in it.
    fn turns_showing(&self, phrase: &str) -> Vec<JournalledPrompt> {
        let mut turns = self.prompts("round");
        turns.retain(|turn| turn.prompt.contains(phrase));
        turns
    }

    fn some_turn_shows(&self, phrase: &str) -> bool {
        !self.turns_showing(phrase).is_empty()
    }
}

fn output_path(trial: &Trial, name: &str) -> PathBuf {
    trial.folder.path().join("out").join(name)
}

fn read_json_lines(path: PathBuf) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn agents_true_to_their_thresholds_repeat_the_cascade_engine_round_for_round() {
    let played =
        PlayedSociety::new("rounds = 25\nfeed_size = 120\nprompt_tokens = 9000\nseed_share = 0.08");
    let society = played.trial.study.society.as_ref().unwrap();

    let true_thresholds = played.trial.true_thresholds();
    let thresholds: Vec<f64> = (0..NODES)
        .map(|node| true_thresholds[society.persona_of(node)][society.product])
        .collect();
    let seeds: Vec<usize> = society.seeds.iter().map(|&seed| seed as usize).collect();
    let cascade = crate::cascade(&society.network, &thresholds, &seeds).unwrap();
    assert!(
        (4..=25).contains(&cascade.rounds()) && cascade.size() > 40,
        "the case is too easy: {cascade:?}"
    );

    let mut adoption_rounds = BTreeMap::new();
    for (node, agent) in played.main_arm().agents.iter().enumerate() {
        if let Some(round) = agent.adopted_in {
            adoption_rounds.insert(node, round);
        }
    }
    assert_eq!(adoption_rounds, cascade.adopters().collect());
    assert!(played.report().contains("The threshold forecast held"));
}

#[test]
fn agents_who_ignore_their_peers_spread_nothing_and_the_forecast_fails() {
    let played = PlayedSociety::with_mock(IGNORES_PEERS, "seed_share = 0.1");

    for adopters in &played.main_arm().adoption {
        assert_eq!(adopters.all, 12);
        assert_eq!(adopters.live, 12);
    }
    assert!(played.report().contains("The threshold forecast failed"));
}

#[test]
fn a_band_that_allows_no_spread_does_not_pass_agents_who_ignore_their_peers() {
    let played = PlayedSociety::with_mock(IGNORES_PEERS, "seed_share = 0.01\nrounds = 1");

    let finding = played.sentence();
    assert_eq!(played.main_arm().forecast_held, None, "{finding}");
}

#[test]
fn other_nodes_do_not_hide_a_few_agents_who_ignore_their_peers() {
    let settings = "seed_share = 0.1\nlive_share = 0.08\nrounds = 6";
    let played = PlayedSociety::with_mock(IGNORES_PEERS, settings);

    let finding = played.sentence();
    assert_eq!(played.main_arm().rounds_in_band, 6, "{finding}");
    assert_eq!(played.main_arm().forecast_held, Some(false), "{finding}");
}

/// The adopters who are not live agents, after each round.
fn background_adopters(arm: &ArmOutcome) -> Vec<usize> {
    let rounds = arm.adoption.iter();
    rounds
        .map(|adopters| adopters.all - adopters.live)
        .collect()
}

#[test]
fn nodes_that_are_not_live_follow_thresholds_show_in_feeds_and_feel_a_shock() {
    let played = PlayedSociety::new(
        "live_share = 0.25
        seed_share = 0.1
        label_agents = true

        [[society.arms]]
        name = 'scared'
        shocks = [{ round = 1, text = 'Trouble.', threshold_shift = 2 }]",
    );
    assert_eq!(played.main_arm().live_agents, 30);

    let calm = background_adopters(played.main_arm());
    let scared = background_adopters(&played.outcome.arms[1]);
    assert!(calm[10] > calm[0] + 10, "{calm:?}");
    assert_eq!(scared[10], scared[0]);

    let mut labelled = 0;
    let mut unlabelled = 0;
    for turn in played.prompts("round") {
        for first_entry in turn.prompt.lines().filter(|line| line.starts_with("1. ")) {
            if first_entry.contains(", an AI agent,") {
                labelled += 1;
            } else {
                unlabelled += 1;
            }
        }
    }
    assert!(labelled > 0, "live agents are labelled");
    assert!(unlabelled > 0, "other nodes are not labelled");
}

/// The events before `round`, without the name of their arm.
fn events_before(round: u64, mut events: Vec<Value>) -> Vec<Value> {
    events.retain(|event| event["round"].as_u64().unwrap() < round);
    for event in &mut events {
        event["arm"] = Value::Null;
    }
    events
}

#[test]
fn a_shock_reaches_just_its_subgroup_and_arms_share_their_past() {
    let played = PlayedSociety::new(
        "rounds = 5
        activity = 0.7

        [[society.arms]]
        name = 'news'
        shocks = [{ round = 4, text = 'A leak.', column = 'gender', values = 'female' }]",
    );

    let told = played.turns_showing("A leak.");
    assert!(told.len() > 30);
    for turn in told {
        assert!(turn.system.contains("gender is female"));
    }

    let past = events_before(4, played.events("events"));
    assert_eq!(past, events_before(4, played.events("events-1")));
    assert!(
        (220..290).contains(&past.len()),
        "about seven in ten take each turn"
    );
}

#[test]
fn each_module_of_the_mind_can_be_switched_off() {
    let memory = "You remember:";
    let insight = "You concluded in";
    let plan = "Your plan:";
    let cases = [
        ("", vec![memory, insight, plan]),
        ("reflection = false", vec![memory, plan]),
        ("planning = false", vec![memory, insight]),
        ("memory = false", vec![plan]),
    ];

    for (switch, expected) in cases {
        let played = PlayedSociety::new(&format!("rounds = 6\nreflect_after = 15\n{switch}"));

        let mut shown = vec![memory, insight, plan];
        shown.retain(|phrase| played.some_turn_shows(phrase));
        assert_eq!(shown, expected, "{switch}");

        for event in played.events("events") {
            if event["event"] == "insight" {
                assert!(event["evidence"][0].is_string(), "{event}");
            }
        }
    }
}

#[test]
fn private_questions_change_nothing_and_prompts_keep_to_their_budget() {
    let settings = "rounds = 20\nprompt_tokens = 450\nreflect_after = 20\nfeed = 'hot'\n";
    let questions = "questions = [{ text = 'Do you trust it?', rounds = [0, 3] }]";
    let unasked = PlayedSociety::new(settings);
    let asked = PlayedSociety::new(&format!("{settings}{questions}"));

    let mut public_events = asked.events("events");
    public_events.retain(|event| event["event"] != "answer");
    assert_eq!(public_events, unasked.events("events"));
    assert!(!asked.some_turn_shows("Do you trust it?"));

    assert_eq!(asked.main_arm().opinions.len(), 2);
    for opinions in &asked.main_arm().opinions {
        assert_eq!(opinions.counts.iter().sum::<usize>(), NODES);
    }

    let mut longest = 0;
    for step in ["round", "reflection", "question"] {
        for call in asked.prompts(step) {
            longest = longest.max(message_tokens(&(call.system + &call.prompt)));
        }
    }
    assert!((400..=450).contains(&longest), "{longest}");
}

#[test]
fn an_unreadable_action_is_a_counted_no_op_that_no_one_remembers() {
    let played = PlayedSociety::with_mock("unreadable = 0.2", "rounds = 5");

    let mut unreadable = played.events("events");
    unreadable.retain(|event| event["gap"] == "unreadable" && event["event"] != "reflection");
    for event in &unreadable {
        assert_eq!(event["event"], "nothing");
        assert!(event["item"].is_null());
    }
    assert!(!played.some_turn_shows("it all depends"));

    let count = unreadable.len();
    assert!(count > 80);
    assert_eq!(played.main_arm().gaps["unreadable"], count);
    let caveat = format!("Of 600 decisions, {count} could not be used");
    assert!(played.report().contains(&caveat));
}

#[test]
fn only_recommending_feeds_show_strangers_who_can_then_be_followed() {
    for feed in ["chronological", "hot", "interest"] {
        let played = PlayedSociety::with_mock(
            "society = { rewire = 0.3, fickle = 0.5, talk = 0.9 }",
            &format!("rounds = 6\nfeed = '{feed}'\nseed_share = 0.1"),
        );

        let recommends = feed != "chronological";
        assert_eq!(played.some_turn_shows("you do not follow them"), recommends);

        // Every action is taken, except that only a stranger can be followed.
        let actions = &played.main_arm().actions;
        assert_eq!(actions.len(), if recommends { 9 } else { 8 }, "{actions:?}");
    }
}

#[test]
fn a_forecast_that_nothing_tried_is_not_tested() {
    for setting in ["live_share = 0", "seed_share = 0"] {
        let played = PlayedSociety::new(&format!("rounds = 2\n{setting}"));
        assert_eq!(played.main_arm().forecast_held, None, "{setting}");
    }
}

#[test]
fn cut_feeds_are_counted_and_told() {
    let played = PlayedSociety::new("rounds = 2\nprompt_tokens = 330");

    let finding = played.sentence();
    assert!(played.main_arm().cut_feeds > 100, "{finding}");
    assert!(finding.contains("the feed was cut"), "{finding}");
}

#[test]
fn an_outcome_reads_back_and_knows_when_its_labels_are_gone() {
    let played = PlayedSociety::new("rounds = 2\nquestions = [{ text = 'Well?', rounds = 1 }]");

    let text = fs::read_to_string(output_path(&played.trial, "society/society.json")).unwrap();
    let stored: SocietyOutcomeV1 = serde_json::from_str(&text).unwrap();
    let outcome = SocietyOutcome::from(stored);
    let rewritten = serde_json::to_string(&SocietyOutcomeV1::from(&outcome)).unwrap();
    assert_eq!(rewritten, text.trim_end());

    let society = played.trial.study.society.as_ref().unwrap();
    assert!(outcome.has_labels_of(&society.network));
    assert!(!outcome.has_labels_of(&Network::from_ties([("0", "1")]).unwrap()));
}

/// A model whose agents always post.
enum Poster {
    Reliable,
    /// It turns one decision of round 1 away, and stops the run in round 4.
    Unreliable,
}

#[async_trait::async_trait]
impl Backend for Poster {
    fn endpoint(&self) -> String {
        "poster".to_owned()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        let is_survey_task = !request.labels.is_empty();
        if is_survey_task {
            return Ok(Reply::new("A"));
        }

        if matches!(self, Self::Unreliable) {
            if request.prompt.starts_with("Round 1. You are user-3,") {
                return Err(Fault::Skip("too long".into()));
            }
            if request.prompt.starts_with("Round 4.") {
                return Err(Fault::Stop("out of credit".into()));
            }
        }
        Ok(Reply::new(r#"{"action": "post", "say": "Hello."}"#))
    }
}

#[test]
fn a_failed_call_that_later_rounds_built_on_is_not_tried_again() {
    let personas = 9;
    let settings = format!("[estimate]\nmax_iterations = 20\n{SOCIETY_TABLE}rounds = 5");
    let mut trial = Trial::new(personas, "", "", &settings);
    let text = trial.study.file.text.replace("mock/own", "custom/own");
    trial.study = Study::parse(&text, &trial.study.file.path).unwrap();

    let run_with = |poster| Run::new(&trial.study).backend("own", poster).all();
    assert!(run_with(Poster::Unreliable).is_err());
    run_with(Poster::Reliable).unwrap();

    let stored: SocietyOutcomeV1 =
        saved_json(&output_path(&trial, "society/society.json")).unwrap();
    let outcome = SocietyOutcome::from(stored);
    let played = PlayedSociety { trial, outcome };
    assert_eq!(played.main_arm().gaps["failed"], 1);
    assert_eq!(played.prompts("round").len(), 5 * NODES);
}
