use std::collections::BTreeMap;

use serde_json::Value;

use super::SocietyOutcome;
use crate::testing::Trial;

const NETWORK: &str = "[society]\nnetwork = { generator = 'clustered', nodes = 120, degree = 6 }\nproduct = 'green/small'\n";
const EAGER: &str = "threshold = { mean = 0.38, sd = 0.15 }\n";

struct Lived {
    trial: Trial,
    outcome: SocietyOutcome,
}

impl Lived {
    fn new(dials: &str, society: &str) -> Self {
        let trial = Trial::new(
            60,
            "",
            &format!("{EAGER}{dials}"),
            &format!("reasks = 0\n[estimate]\nmax_iterations = 200\n{NETWORK}{society}"),
        );
        let outcome = trial.run_society();
        Self { trial, outcome }
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.trial.folder.path().join("out").join(name)).unwrap()
    }

    fn events(&self, name: &str) -> Vec<Value> {
        self.read(&format!("society/{name}.jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The system message and prompt of each call whose step starts with `step`.
    fn prompts(&self, step: &str) -> Vec<(String, String)> {
        let paths = self
            .trial
            .folder
            .path()
            .join("out/journal")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let text: String = paths
            .filter(|path| path.extension().is_some_and(|own| own == "jsonl"))
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect();
        let records = text
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let text_of = |record: &Value, key: &str| record[key].as_str().unwrap().to_owned();
        records
            .filter(|own| text_of(own, "step").starts_with(step))
            .map(|own| (text_of(&own, "system"), text_of(&own, "prompt")))
            .collect()
    }

    fn count_prompts(&self, phrase: &str) -> usize {
        self.prompts("round")
            .iter()
            .filter(|(_, prompt)| prompt.contains(phrase))
            .count()
    }
}

#[test]
fn agents_true_to_their_thresholds_repeat_the_cascade_engine_round_for_round() {
    let lived = Lived::new(
        "",
        "rounds = 25\nfeed_size = 120\nprompt_tokens = 9000\nseed_share = 0.08",
    );
    let (society, truths) = (
        lived.trial.study.society.as_ref().unwrap(),
        lived.trial.true_thresholds(),
    );
    let thresholds: Vec<f64> = (0..120)
        .map(|node| truths[society.persona_of(node)][society.product])
        .collect();
    let seeds: Vec<usize> = society.seeds.iter().map(|&seed| seed as usize).collect();
    let cascade = crate::cascade(&society.network, &thresholds, &seeds).unwrap();
    assert!(
        (4..=25).contains(&cascade.rounds()) && cascade.size() > 40,
        "the case is too easy: {cascade:?}"
    );
    let live = lived.outcome.arms[0]
        .agents
        .iter()
        .enumerate()
        .filter_map(|(node, own)| Some((node, own.adopted_in?)));
    assert_eq!(
        live.collect::<BTreeMap<_, _>>(),
        cascade.adopters().collect()
    );
    assert!(
        lived
            .read("report.html")
            .contains("The threshold forecast held")
    );
}

#[test]
fn agents_who_ignore_their_peers_spread_nothing_and_the_forecast_fails() {
    let lived = Lived::new("society.heeds_peers = 0", "seed_share = 0.1");
    assert!(
        lived.outcome.arms[0]
            .adopters
            .iter()
            .all(|&counts| counts == [12, 12])
    );
    assert!(
        lived
            .read("report.html")
            .contains("The threshold forecast failed")
    );
}

#[test]
fn a_band_that_allows_no_spread_does_not_pass_agents_who_ignore_their_peers() {
    let lived = Lived::new("society.heeds_peers = 0", "seed_share = 0.01\nrounds = 1");
    assert_eq!(
        lived.outcome.arms[0].forecast_held,
        None,
        "{}",
        lived.outcome.sentence()
    );
}

#[test]
fn other_nodes_do_not_hide_a_few_agents_who_ignore_their_peers() {
    let lived = Lived::new(
        "society.heeds_peers = 0",
        "seed_share = 0.1\nlive_share = 0.08\nrounds = 6",
    );
    let arm = &lived.outcome.arms[0];
    assert_eq!(
        (arm.rounds_in_band, arm.forecast_held),
        (6, Some(false)),
        "{}",
        lived.outcome.sentence()
    );
}

#[test]
fn nodes_that_are_not_live_follow_thresholds_show_in_feeds_and_feel_a_shock() {
    let arms = "[[society.arms]]\nname = 'scared'\nshocks = [{ round = 1, text = 'Trouble.', threshold_shift = 2 }]";
    let lived = Lived::new(
        "",
        &format!("live_share = 0.25\nseed_share = 0.1\nlabel_agents = true\n{arms}"),
    );
    let background = |arm: usize| {
        lived.outcome.arms[arm]
            .adopters
            .iter()
            .map(|[all, live]| all - live)
            .collect::<Vec<_>>()
    };
    assert_eq!(lived.outcome.arms[0].live_agents, 30);
    assert!(
        background(0)[10] > background(0)[0] + 10,
        "{:?}",
        background(0)
    );
    assert_eq!(background(1)[10], background(1)[0]);
    let lines: Vec<String> = lived
        .prompts("round")
        .iter()
        .flat_map(|own| own.1.lines().map(str::to_owned))
        .filter(|line| line.starts_with("1. "))
        .collect();
    let labelled = lines
        .iter()
        .filter(|line| line.contains(", an AI agent,"))
        .count();
    assert!(
        labelled > 0 && labelled < lines.len(),
        "only live agents are labelled"
    );
}

#[test]
fn a_shock_reaches_just_its_subgroup_and_arms_share_their_past() {
    let arms = "[[society.arms]]\nname = 'news'\nshocks = [{ round = 4, text = 'A leak.', column = 'gender', values = 'female' }]";
    let lived = Lived::new("", &format!("rounds = 5\nactivity = 0.7\n{arms}"));
    let told: Vec<_> = lived
        .prompts("round")
        .into_iter()
        .filter(|own| own.1.contains("A leak."))
        .collect();
    assert!(
        told.len() > 30
            && told
                .iter()
                .all(|(system, _)| system.contains("gender is female"))
    );
    let past = |name: &str| {
        let early = lived
            .events(name)
            .into_iter()
            .filter(|own| own["round"].as_u64() < Some(4));
        early
            .map(|own| [&own["node"], &own["event"], &own["feed"]].map(Value::clone))
            .collect::<Vec<_>>()
    };
    assert_eq!(past("events"), past("events-1"));
    assert!(
        (220..290).contains(&past("events").len()),
        "about seven in ten take each turn"
    );
}

#[test]
fn each_module_of_the_mind_can_be_switched_off() {
    let traces = |switches: &str| {
        let lived = Lived::new("", &format!("rounds = 6\nreflect_after = 15\n{switches}"));
        let cited = lived
            .events("events")
            .iter()
            .filter(|own| own["event"] == "insight")
            .all(|own| own["evidence"][0].is_string());
        assert!(cited);
        ["You remember:", "You concluded in", "Your plan:"]
            .map(|phrase| lived.count_prompts(phrase) > 0)
    };
    assert_eq!(traces(""), [true, true, true]);
    assert_eq!(traces("reflection = false"), [true, false, true]);
    assert_eq!(traces("planning = false"), [true, true, false]);
    assert_eq!(traces("memory = false"), [false, false, true]);
}

#[test]
fn private_questions_change_nothing_and_prompts_keep_to_their_budget() {
    let society = "rounds = 20\nprompt_tokens = 450\nreflect_after = 20\nfeed = 'hot'\n";
    let asked = Lived::new(
        "",
        &format!("{society}questions = [{{ text = 'Do you trust it?', rounds = [0, 3] }}]"),
    );
    let public: Vec<Value> = asked
        .events("events")
        .into_iter()
        .filter(|own| own["event"] != "answer")
        .collect();
    assert_eq!(public, Lived::new("", society).events("events"));
    assert_eq!(asked.count_prompts("Do you trust it?"), 0);
    assert_eq!(
        asked.outcome.arms[0]
            .opinions
            .iter()
            .map(|own| own.counts.iter().sum::<usize>())
            .collect::<Vec<_>>(),
        [120, 120]
    );
    let calls = ["round", "reflection", "question"]
        .map(|step| asked.prompts(step))
        .concat();
    let longest = calls
        .iter()
        .map(|(system, prompt)| crate::llm::backend::message_tokens(&format!("{system}{prompt}")))
        .max();
    assert!((400..=450).contains(&longest.unwrap()), "{longest:?}");
}

#[test]
fn an_unreadable_action_is_a_counted_no_op_that_no_one_remembers() {
    let lived = Lived::new("unreadable = 0.2", "rounds = 5");
    let unread: Vec<Value> = lived
        .events("events")
        .into_iter()
        .filter(|own| own["gap"] == "unreadable" && own["event"] != "reflection")
        .collect();
    assert!(
        unread.len() > 80
            && unread
                .iter()
                .all(|own| own["event"] == "nothing" && own["item"].is_null())
    );
    assert_eq!(lived.outcome.arms[0].gaps["unreadable"], unread.len());
    assert_eq!(lived.count_prompts("it all depends"), 0);
    assert!(lived.read("report.html").contains(&format!(
        "Of 600 decisions, {} could not be used",
        unread.len()
    )));
}

#[test]
fn only_recommending_feeds_show_strangers_who_can_then_be_followed() {
    for (feed, shows_strangers) in [("chronological", false), ("hot", true), ("interest", true)] {
        let lived = Lived::new(
            "society = { rewire = 0.3, fickle = 0.5, talk = 0.9 }",
            &format!("rounds = 6\nfeed = '{feed}'\nseed_share = 0.1"),
        );
        let actions = &lived.outcome.arms[0].actions;
        assert_eq!(
            lived.count_prompts("you do not follow them") > 0,
            shows_strangers
        );
        assert_eq!(
            actions.len(),
            8 + usize::from(shows_strangers),
            "{actions:?}"
        );
    }
}

#[test]
fn a_forecast_that_nothing_tried_is_not_tested_and_cut_feeds_are_told() {
    for society in ["live_share = 0", "seed_share = 0"] {
        assert_eq!(
            Lived::new("", &format!("rounds = 2\n{society}"))
                .outcome
                .arms[0]
                .forecast_held,
            None
        );
    }
    let cramped = Lived::new("", "rounds = 2\nprompt_tokens = 330").outcome;
    assert!(
        cramped.arms[0].cut_feeds > 100 && cramped.sentence().contains("the feed was cut"),
        "{}",
        cramped.sentence()
    );
}

/// Turns one decision of round 1 away, until it is told to stop.
struct Choosy(bool);

#[async_trait::async_trait]
impl crate::Backend for Choosy {
    fn endpoint(&self) -> String {
        "choosy".to_owned()
    }

    async fn complete(&self, request: &crate::Request) -> Result<crate::Reply, crate::Fault> {
        match () {
            () if !request.labels.is_empty() => Ok(crate::Reply::new("A")),
            () if self.0 && request.prompt.starts_with("Round 1. You are user-3,") => {
                Err(crate::Fault::Skip("too long".into()))
            }
            () if self.0 && request.prompt.starts_with("Round 4.") => {
                Err(crate::Fault::Stop("out of credit".into()))
            }
            () => Ok(crate::Reply::new(r#"{"action": "post", "say": "Hello."}"#)),
        }
    }
}

#[test]
fn a_failed_call_that_later_rounds_built_on_is_not_tried_again() {
    let mut trial = Trial::new(
        9,
        "",
        "",
        &format!("[estimate]\nmax_iterations = 20\n{NETWORK}rounds = 5"),
    );
    trial.study = crate::Study::parse(
        &trial.study.file.text.replace("mock/own", "custom/own"),
        &trial.study.file.path,
    )
    .unwrap();
    let run = |is_choosy| {
        crate::Run::new(&trial.study)
            .backend("own", Choosy(is_choosy))
            .all()
    };
    assert!(run(true).is_err());
    run(false).unwrap();
    let outcome: SocietyOutcome =
        crate::support::files::saved_json(&trial.folder.path().join("out/society/society.json"))
            .unwrap();
    assert_eq!(outcome.arms[0].gaps["failed"], 1);
    assert_eq!(Lived { trial, outcome }.prompts("round").len(), 5 * 120);
}
