//! Studies in other languages than English.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::providers::lab::journal_records;
use crate::support::{Scratch, assert_contains, assert_lacks, number, population, study};

const OTHER_LANGUAGES: [&str; 6] = ["de", "fr", "es", "pt", "zh", "ja"];

/// A study with every kind of prompt, whose own words are in no language.
const EVERY_PROMPT: &str = "
[experiment]
language = 'LANGUAGE'
none = 'Xnone.'
tasks = 6
alternatives = 2
social = { name = 'xpeers', levels = [0.125, 0.9] }
attributes = [
  { name = 'xcolour', levels = ['xred', 'xblue'] },
  { name = 'xprice', kind = 'numeric', levels = [1.5, 4] },
]

[personas]
count = 12

[[populations]]
name = 'bot'
model = 'mock/bot'

[[judges]]
name = 'judge'
model = 'mock/people'

[estimate]
max_iterations = 20

[audit]

[society]
network = { generator = 'random', nodes = 20, degree = 4 }
seed_share = 0.3
rounds = 5
feed = 'hot'
feed_size = 10
label_agents = true
planning = true
reflect_after = 10
questions = [{ text = 'Xquestion?', rounds = [5] }]
shocks = [{ round = 2, text = 'Xnews.' }]
";

const TALKATIVE_MOCK: &str = "unreadable = 0.1\n[society]\ntalk = 0.9\nfickle = 0.5";

fn run_every_prompt(language: &str) -> Scratch {
    let scratch = Scratch::with_study(&EVERY_PROMPT.replace("LANGUAGE", language));
    scratch.write("mocks/bot.toml", TALKATIVE_MOCK);
    scratch.run("run study.toml").ok();
    scratch
}

/// All that a run sent, apart from the mock judge's own guesses.
fn prompts(scratch: &Scratch) -> String {
    let mut texts = BTreeSet::new();
    for record in journal_records(scratch, "out") {
        let step = record["step"].as_str().unwrap();
        if step != "thresholds" && !step.starts_with("probe-grade") {
            texts.insert(record["system"].as_str().unwrap_or("").to_owned());
            texts.insert(record["prompt"].as_str().unwrap().to_owned());
        }
    }
    Vec::from_iter(texts).join("\n")
}

fn answers(scratch: &Scratch) -> usize {
    let rows = scratch.rows("out/populations/bot/answers.csv");
    rows.iter().filter(|row| !row["label"].is_empty()).count()
}

#[test]
fn no_english_is_left_in_any_prompt() {
    let english = prompts(&run_every_prompt("en"));
    let english_words = [
        " the ", "You ", " you ", "Reply", "Please", "Which", " of 100", "writes", "in round",
        "has not", "friends", "income", "female", "school", "likes", "People", "I am",
    ];
    for words in english_words {
        assert_contains(&english, words);
    }

    for language in OTHER_LANGUAGES {
        let scratch = run_every_prompt(language);
        let prompts = prompts(&scratch);
        for words in english_words {
            let line = prompts.lines().find(|line| line.contains(words));
            assert_eq!(line, None, "{language}: `{words}`");
        }

        assert!(answers(&scratch) > 60, "{language}");
        let events = scratch.read("out/society/events.jsonl");
        for event in ["adopt", "like", "insight", "answer"] {
            assert_contains(&events, &format!("\"event\":\"{event}\""));
        }
    }
}

#[test]
fn numbers_in_a_prompt_are_written_as_the_language_writes_them() {
    let prompts = prompts(&run_every_prompt("de"));

    assert_contains(&prompts, "xprice: 1,5");
    assert_contains(&prompts, "12,5\u{a0}%");
    assert_lacks(&prompts, "12.5");
}

fn survey_in(language: &str) -> Scratch {
    let rest = population("bot", "mock/people") + "[estimate]\nmax_iterations = 600";
    let setting = format!("[experiment]\nlanguage = '{language}'");
    Scratch::with_study(&study(150, &rest).replace("[experiment]", &setting))
}

fn mean_threshold(language: &str) -> Value {
    let scratch = survey_in(language);
    scratch.run("run study.toml").ok();
    scratch.json("out/summary.json")["populations"]["bot"]["mean_threshold"].take()
}

#[test]
fn the_mock_has_the_same_mean_threshold_in_another_language() {
    let english = mean_threshold("en");
    let interval = number(&english, "/low")..=number(&english, "/high");

    for language in ["de", "ja"] {
        let mean = number(&mean_threshold(language), "/mean");
        assert!(interval.contains(&mean), "{language}: {mean}, {interval:?}");
    }
}

#[test]
fn naming_english_changes_nothing() {
    let scratch = survey_in("en");
    scratch.run("run study.toml").ok();
    let results = scratch.results("out");

    scratch.edit("study.toml", "language = 'en'", "");
    scratch.run("run study.toml --offline").ok();

    assert_eq!(scratch.results("out"), results);
}

#[test]
fn another_language_takes_one_file() {
    let scratch = survey_in("pirate.toml");
    scratch
        .run("check study.toml")
        .fails(2, &["there is no file"]);

    let english = scratch.run("language en").ok();
    scratch.write(
        "pirate.toml",
        english.replace("Which of these", "Which o' these"),
    );
    assert_contains(&scratch.run("check study.toml").ok(), "Which o' these");

    scratch.edit("pirate.toml", "reask = ", "re-ask = ");
    scratch
        .run("check study.toml")
        .fails(2, &["pirate.toml", "reask"]);
}

#[test]
fn a_variable_that_was_translated_is_found_before_any_call() {
    for variable in [
        "{{ memory }}",
        "{{ story }}",
        "{{ hypothesis }}",
        "{{ entry.did }}",
    ] {
        let scratch = Scratch::with_study(&EVERY_PROMPT.replace("LANGUAGE", "mine.toml"));
        scratch.write("mocks/bot.toml", "");
        scratch.write("mine.toml", scratch.run("language de").ok());
        scratch.edit("mine.toml", variable, "{{ wort }}");

        scratch
            .run("run study.toml")
            .fails(2, &["mine.toml, templates.", "wort"]);
        assert!(!scratch.path("out/journal").exists(), "{variable}");
    }
}

#[test]
fn an_unknown_language_says_how_to_add_one() {
    let ended = survey_in("nl").run("check study.toml");
    ended.fails(
        2,
        &["study.toml", "no language `nl`", "groundswell language en"],
    );
}

#[test]
fn the_english_templates_that_init_wrote_give_way_to_the_language() {
    let scratch = Scratch::new();
    scratch.run("init . --templates").ok();
    scratch.edit(
        "study.toml",
        "[experiment]",
        "[experiment]\nlanguage = 'de'",
    );

    assert_lacks(&scratch.run("check study.toml").ok(), "Reply with");
}
