//! What is asked again, and what is not.

use std::collections::BTreeSet;

use super::lab::{Lab, TASKS, people};
use super::server::Server;
use crate::support::population;

#[test]
fn equal_personas_with_equal_tasks_each_keep_their_own_answer() {
    let lab = Lab::new("openai", 0, "temperature = 1.0");
    let rows = |row: fn(usize) -> String| (1..=40).map(row).collect::<String>();
    lab.scratch.write(
        "people.csv",
        "id,name\n".to_owned() + &rows(|id| format!("{id},Twin\n")),
    );
    let task = |id| {
        format!("{id},1,1,1,red,small,0.2\n{id},1,2,0,blue,large,0.5\n{id},1,3,0,green,small,1\n")
    };
    lab.scratch.write(
        "seen.csv",
        "respondent,task,alternative,chosen,colour,size,riders\n".to_owned() + &rows(task),
    );
    lab.edit(
        "tasks = 12",
        "tasks = 1\ntasks_from = 'seen.csv'\norder = 'fixed'",
    );
    lab.server.behave(|call| {
        call.say(["A", "B", "C"][usize::from(call.number >= 17) + usize::from(call.number >= 28)])
    });
    assert_eq!(lab.calls_to_finish(), 40);
    assert_eq!(
        BTreeSet::from_iter(lab.server.calls().iter().map(|call| call.body.to_string())).len(),
        1
    );
    let answers = lab.answers();
    assert_eq!(
        [",A,", ",B,", ",C,"].map(|label| answers.matches(label).count()),
        [17, 11, 12]
    );
    assert_eq!((lab.calls_to_finish(), lab.answers()), (0, answers));
}

#[test]
fn the_same_model_at_a_second_server_is_asked_afresh() {
    let (lab, second) = (Lab::new("openai", 2, ""), Server::start());
    lab.elicit("").ok();
    lab.edit(&lab.server.url(), &second.url());
    lab.elicit("--offline")
        .fails(1, &["the endpoint was", &second.url()]);
    assert_eq!((lab.calls_to_finish(), second.count()), (0, 2 * TASKS));
}

#[test]
fn offline_the_server_of_another_population_does_not_stand_in_for_the_vendors() {
    let lab = Lab::new("openai", 2, "");
    lab.elicit("").ok();
    lab.edit(
        "[[populations]]",
        &(population("hosted", "openai/m") + "[[populations]]"),
    );
    lab.elicit("--offline").fails(1, &["hosted: 24 missing"]);
}

#[test]
fn a_change_that_could_change_a_reply_misses_and_is_named_offline() {
    for (old, new, named) in [
        (
            "temperature = 1.0",
            "temperature = 0.7",
            "temperature was `1` and is now `0.7`",
        ),
        (
            "a bicycle",
            "a tricycle",
            "was `a bicycle.` and is now `a tricycle.`",
        ),
        (
            "would buy none",
            "would take none",
            "the task prompt was `would buy none",
        ),
        (
            "reasks = 2",
            "repeats = 2",
            "the repeat number was `1` and is now `2`",
        ),
        (
            "reasks = 2",
            "max_tokens = 9",
            "max_tokens was `unset` and is now `9`",
        ),
        ("reasks = 2", "extra = { top_p = 0.9 }", "top_p"),
        (
            "openai/m",
            "openai/n",
            "the model was `openai/m` and is now `openai/n`",
        ),
    ] {
        let lab = Lab::new("openai", 2, "temperature = 1.0\nreasks = 2");
        lab.elicit("").ok();
        lab.edit(old, new);
        lab.elicit("--offline")
            .fails(1, &["24 answers are missing", named]);
        assert_eq!(lab.calls_to_finish(), 2 * TASKS, "{new}");
    }
}

#[test]
fn limits_keys_names_and_the_seed_of_the_estimates_do_not_miss() {
    let lab = Lab::new("openai", 2, "concurrency = 2");
    lab.elicit_with("", &[("GROUNDSWELL_API_KEY_BOT", "the-first-key")])
        .ok();
    lab.edit(
        "concurrency = 2",
        "concurrency = 7\ntimeout_seconds = 9\nrequests_per_minute = 3\nreasks = 5",
    );
    lab.elicit_with("--seed 9", &[("GROUNDSWELL_API_KEY_BOT", "the-second-key")])
        .ok();
    lab.edit("name = 'bot'", "name = 'renamed'");
    lab.elicit("").ok();
    lab.scratch
        .run("journal show out p1 --population renamed")
        .fails(2, &["only as one of bot"]);
    assert_eq!(lab.server.count(), 2 * TASKS);
}

#[test]
fn added_personas_and_populations_leave_the_earlier_answers_alone() {
    let lab = Lab::new("openai", 3, "");
    lab.elicit("").ok();
    let before = lab.answers();
    lab.scratch
        .write("people.csv", people(4).replace("name\n", "name\np0,p0\n"));
    let first = format!(
        "{}base_url = '{}'\n",
        population("added", "anthropic/m"),
        lab.server.url()
    );
    lab.edit("[[populations]]", &format!("{first}[[populations]]"));
    assert_eq!(lab.calls_to_finish(), (2 + 5) * TASKS);
    assert!(lab.answers().contains(before.split_once('\n').unwrap().1));
}

#[test]
fn a_reask_after_a_refusal_reaches_the_server_and_both_tries_replay() {
    let lab = Lab::new("openai", 1, "");
    lab.server.behave(|call| {
        call.say(if call.number % 2 == 0 {
            "As an AI, I cannot choose."
        } else {
            "C"
        })
    });
    assert_eq!(lab.calls_to_finish(), 2 * TASKS);
    assert!(
        lab.server
            .calls()
            .iter()
            .all(|call| !call.body.to_string().contains("As an AI"))
    );
    let answers = lab.answers();
    assert_eq!(answers.matches(",C,").count(), TASKS);
    assert_eq!((lab.calls_to_finish(), lab.answers()), (0, answers));
    lab.edit("name = 'bot'", "name = 'bot'\nreasks = 0");
    lab.elicit("--offline").fails(1, &["12 refused"]);
}

#[test]
fn a_pilot_shows_its_replies_and_the_full_run_reuses_them() {
    let lab = Lab::new("gemini", 5, "reasks = 0");
    lab.server.behave(|call| match call.persona().as_str() {
        "p1" => call.say("None of these."),
        "p2" => call.say("Hard to say"),
        _ => call.say(if call.prompt().contains("A: I would") {
            "B"
        } else {
            "A"
        }),
    });
    let shown = lab.elicit("--pilot 3").ok();
    assert_eq!(lab.server.count(), 3 * TASKS);
    for phrase in [
        "\"None of these.\"",
        "[not read: \"Hard to say\"]",
        "unreadable",
        "50.0%",
    ] {
        assert!(shown.contains(phrase), "no {phrase} in {shown}");
    }
    assert!(lab.scratch.results("out").is_empty());
    assert_eq!(lab.elicit("--pilot 3 --offline").ok(), shown);
    assert_eq!(lab.calls_to_finish(), 2 * TASKS);
}

#[test]
fn the_journal_grows_in_step_with_a_conversation() {
    let bytes = |tasks: usize| {
        let lab = Lab::new("openai", 1, "");
        lab.edit("tasks = 12", &format!("tasks = {tasks}"));
        lab.elicit("").ok();
        assert_eq!(lab.server.calls().last().unwrap().turn(), tasks);
        std::fs::metadata(&lab.segments()[0]).unwrap().len()
    };
    let (short, long) = (bytes(10), bytes(100));
    assert!(long < 11 * short, "{short} bytes, then {long}");
}
