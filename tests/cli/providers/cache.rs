//! What is asked again, and what is not.

use std::collections::BTreeSet;
use std::fs;

use super::lab::{Lab, TASKS, people};
use super::server::Server;
use crate::support::{assert_contains, assert_lacks, population};

#[test]
fn equal_personas_with_equal_tasks_each_keep_their_own_answer() {
    let mut twins = String::from("id,name\n");
    let mut tasks = String::from("respondent,task,alternative,chosen,colour,size,riders\n");
    for id in 1..=40 {
        twins += &format!("{id},Twin\n");
        tasks += &format!("{id},1,1,1,red,small,0.2\n");
        tasks += &format!("{id},1,2,0,blue,large,0.5\n");
        tasks += &format!("{id},1,3,0,green,small,1\n");
    }
    let one_copied_task = "
        tasks = 1
        tasks_from = 'seen.csv'
        order = 'fixed'
    ";
    let lab = Lab::new("openai", 0, "temperature = 1.0");
    lab.scratch.write("people.csv", twins);
    lab.scratch.write("seen.csv", tasks);
    lab.edit("tasks = 12", one_copied_task);
    lab.server.behave(|call| match call.number {
        0..17 => call.say("A"),
        17..28 => call.say("B"),
        _ => call.say("C"),
    });

    assert_eq!(lab.calls_to_finish(), 40);

    let calls = lab.server.calls();
    let bodies: BTreeSet<String> = calls.iter().map(|call| call.body.to_string()).collect();
    assert_eq!(bodies.len(), 1);
    let answers = lab.answers();
    assert_eq!(answers.matches(",A,").count(), 17);
    assert_eq!(answers.matches(",B,").count(), 11);
    assert_eq!(answers.matches(",C,").count(), 12);

    assert_eq!(lab.calls_to_finish(), 0);
    assert_eq!(lab.answers(), answers);
}

#[test]
fn the_same_model_at_a_second_server_is_asked_afresh() {
    let lab = Lab::new("openai", 2, "");
    lab.elicit("").ok();
    let second = Server::start();
    lab.edit(&lab.server.url(), &second.url());

    let offline = lab.elicit("--offline");
    offline.fails(1, &["the endpoint was", &second.url()]);

    assert_eq!(lab.calls_to_finish(), 0, "the first server is not called");
    assert_eq!(second.count(), 2 * TASKS);
}

#[test]
fn offline_the_server_of_another_population_does_not_stand_in_for_the_vendors() {
    let lab = Lab::new("openai", 2, "");
    lab.elicit("").ok();
    let hosted = population("hosted", "openai/m");
    lab.edit("[[populations]]", &format!("{hosted}[[populations]]"));

    // The proxy keeps any stray call on this machine.
    let offline = lab.elicit_with("--offline", &[("ALL_PROXY", &lab.server.url())]);

    offline.fails(1, &["hosted: 24 missing"]);
}

/// Checks that every answer is bought again after an edit of the study, for this stated reason.
#[track_caller]
fn assert_edit_misses(old: &str, new: &str, reason: &str) {
    let settings = "
        temperature = 1.0
        reasks = 2
    ";
    let lab = Lab::new("openai", 2, settings);
    lab.elicit("").ok();

    lab.edit(old, new);

    let offline = lab.elicit("--offline");
    offline.fails(1, &["24 answers are missing", reason]);
    assert_eq!(lab.calls_to_finish(), 2 * TASKS, "{new}");
}

#[test]
fn a_change_that_could_change_a_reply_misses_and_is_named_offline() {
    assert_edit_misses(
        "temperature = 1.0",
        "temperature = 0.7",
        "temperature was `1` and is now `0.7`",
    );
    assert_edit_misses(
        "a bicycle",
        "a tricycle",
        "was `a bicycle.` and is now `a tricycle.`",
    );
    assert_edit_misses(
        "would buy none",
        "would take none",
        "the task prompt was `would buy none",
    );
    assert_edit_misses(
        "reasks = 2",
        "repeats = 2",
        "the repeat number was `1` and is now `2`",
    );
    assert_edit_misses(
        "reasks = 2",
        "max_tokens = 9",
        "max_tokens was `unset` and is now `9`",
    );
    assert_edit_misses("reasks = 2", "extra = { top_p = 0.9 }", "top_p");
    assert_edit_misses(
        "openai/m",
        "openai/n",
        "the model was `openai/m` and is now `openai/n`",
    );
}

#[test]
fn limits_keys_names_and_the_seed_of_the_estimates_do_not_miss() {
    const KEY_VARIABLE: &str = "GROUNDSWELL_API_KEY_BOT";
    let lab = Lab::new("openai", 2, "concurrency = 2");
    lab.elicit_with("", &[(KEY_VARIABLE, "the-first-key")]).ok();

    let other_limits = "
        concurrency = 7
        timeout_seconds = 9
        requests_per_minute = 3
        reasks = 5
    ";
    lab.edit("concurrency = 2", other_limits);
    lab.elicit_with("--seed 9", &[(KEY_VARIABLE, "the-second-key")])
        .ok();

    lab.edit("name = 'bot'", "name = 'renamed'");
    lab.elicit("").ok();

    let shown = lab.scratch.run("journal show out p1 --population renamed");
    shown.fails(2, &["only as one of bot"]);
    assert_eq!(lab.server.count(), 2 * TASKS);
}

#[test]
fn added_personas_and_populations_leave_the_earlier_answers_alone() {
    let lab = Lab::new("openai", 3, "");
    lab.elicit("").ok();
    let earlier = lab.answers();

    // One persona joins at each end of the file, and a population joins before the first.
    let five_people = people(4).replace("name\n", "name\np0,p0\n");
    lab.scratch.write("people.csv", five_people);
    let url = lab.server.url();
    let added = population("added", "anthropic/m") + &format!("base_url = '{url}'\n");
    lab.edit("[[populations]]", &format!("{added}[[populations]]"));

    assert_eq!(lab.calls_to_finish(), (2 + 5) * TASKS);
    let (_header, earlier_rows) = earlier.split_once('\n').unwrap();
    assert_contains(&lab.answers(), earlier_rows);
}

#[test]
fn a_reask_after_a_refusal_reaches_the_server_and_both_tries_replay() {
    let lab = Lab::new("openai", 1, "");
    lab.server.behave(|call| {
        if call.number % 2 == 0 {
            call.say("As an AI, I cannot choose.")
        } else {
            call.say("C")
        }
    });

    assert_eq!(lab.calls_to_finish(), 2 * TASKS);

    for call in lab.server.calls() {
        assert_lacks(&call.body.to_string(), "As an AI");
    }
    let answers = lab.answers();
    assert_eq!(answers.matches(",C,").count(), TASKS);

    assert_eq!(lab.calls_to_finish(), 0);
    assert_eq!(lab.answers(), answers);

    lab.edit("name = 'bot'", "name = 'bot'\nreasks = 0");
    lab.elicit("--offline").fails(1, &["12 refused"]);
}

#[test]
fn a_pilot_shows_its_replies_and_the_full_run_reuses_them() {
    let lab = Lab::new("gemini", 5, "reasks = 0");
    lab.server.behave(|call| match call.persona().as_str() {
        "p1" => call.say("None of these."),
        "p2" => call.say("Hard to say"),
        _ => {
            let none_is_first = call.prompt().contains("A: I would");
            call.say(if none_is_first { "B" } else { "A" })
        }
    });

    let printed = lab.elicit("--pilot 3").ok();

    assert_eq!(lab.server.count(), 4 * TASKS, "p2 is asked to confirm");
    assert_contains(&printed, r#""None of these.""#);
    assert_contains(&printed, r#"[not read: "Hard to say"]"#);
    assert_contains(&printed, "unreadable");
    assert_contains(&printed, "50.0%");
    assert!(lab.scratch.results("out").is_empty());

    assert_eq!(lab.elicit("--pilot 3 --offline").ok(), printed);
    assert_eq!(lab.calls_to_finish(), 2 * TASKS);
}

/// The size of the journal after one conversation of this many tasks.
fn journal_bytes(tasks: usize) -> u64 {
    let lab = Lab::new("openai", 1, "");
    lab.edit("tasks = 12", &format!("tasks = {tasks}"));

    lab.elicit("").ok();

    assert_eq!(lab.server.calls().last().unwrap().turn(), tasks);
    fs::metadata(&lab.segments()[0]).unwrap().len()
}

#[test]
fn the_journal_grows_in_step_with_a_conversation() {
    let short = journal_bytes(10);
    let long = journal_bytes(100);

    assert!(long < 11 * short, "{short} bytes, then {long}");
}
