//! Forecasts, consent and budgets.

use super::lab::{Lab, TASKS, clean_answers};
use super::server::Response;

/// The server's 1,000 tokens in and 10 out then cost $0.125, a sum that floating point keeps exactly.
const PRICE: &str = "price = { input = 100, output = 2500 }\nmax_tokens = 10";

/// 0.0.0.0 leads to the test's own server, but is not a loopback address, so it counts as paid.
fn paid(personas: usize, keys: &str) -> Lab {
    let lab = Lab::new("openai-compatible", personas, keys);
    lab.edit("127.0.0.1", "0.0.0.0");
    lab
}

fn likely_cost(shown: &str) -> f64 {
    shown
        .split("likely cost: $")
        .nth(1)
        .unwrap()
        .split(',')
        .next()
        .unwrap()
        .trim()
        .parse()
        .unwrap()
}

#[test]
fn check_forecasts_what_is_left_and_makes_no_call() {
    let lab = Lab::new("openai", 4, "price = { input = 1000, output = 0 }");
    let shown = lab.scratch.run("check study.toml").ok();
    assert!(
        shown.contains("In all 48 calls") && shown.contains("Your name is p1."),
        "{shown}"
    );
    assert!(lab.server.connections() == 0 && !lab.scratch.path("out").exists());
    lab.elicit("--pilot 1").ok();
    assert!(
        lab.scratch
            .run("check study.toml")
            .ok()
            .contains("In all 36 calls")
    );
    lab.elicit("").ok();
    let sent: usize = lab
        .server
        .calls()
        .iter()
        .map(|call| call.texts().unwrap().concat().len())
        .sum();
    let bytes_a_token = sent as f64 / (likely_cost(&shown) * 1_000.0);
    assert!((3.0..4.5).contains(&bytes_a_token), "{bytes_a_token}");
    assert_eq!(likely_cost(&lab.scratch.run("check study.toml").ok()), 0.0);
}

#[test]
fn a_file_of_prices_takes_the_place_of_the_bundled_one() {
    let lab = Lab::new("openai", 50, "");
    lab.edit("openai/m", "openai/gpt-4o-mini");
    let bundled = likely_cost(&lab.scratch.run("check study.toml").ok());
    lab.scratch.write(
        "prices.toml",
        "date = '2031-01-01'\n[models]\n'openai/gpt-4o-mini' = { input = 15, output = 60 }",
    );
    lab.edit("[experiment]", "prices = 'prices.toml'\n[experiment]");
    let shown = lab.scratch.run("check study.toml").ok();
    assert!(
        shown.contains("2031-01-01") && (likely_cost(&shown) / bundled - 100.0).abs() < 1.0,
        "{shown}"
    );
}

#[test]
fn paid_calls_need_a_yes_or_a_budget() {
    let lab = paid(1, PRICE);
    lab.elicit("")
        .fails(2, &["12 calls", "likely cost: $", "--yes", "budget_usd"]);
    lab.elicit("--pilot 1").fails(2, &["--yes"]);
    lab.elicit("--quiet").fails(2, &["likely cost: $"]);
    assert_eq!(lab.server.connections(), 0);
    lab.elicit("--yes")
        .fails(0, &["likely cost: $", "$1.50 spent"]);
    assert_eq!(lab.calls_to_finish(), 0);
    assert_eq!(
        paid(1, &format!("{PRICE}\nbudget_usd = 9")).calls_to_finish(),
        TASKS
    );
}

#[test]
fn an_unknown_price_is_not_zero_and_cannot_keep_a_budget() {
    let lab = paid(1, "budget_usd = 1");
    for command in ["check study.toml", "elicit study.toml --yes"] {
        lab.scratch.run(command).fails(2, &["unknown", "price = {"]);
    }
    assert_eq!(lab.server.connections(), 0);
    lab.edit("budget_usd = 1", "");
    for command in [
        "check study.toml",
        "elicit study.toml --yes",
        "journal stats out",
    ] {
        let shown = lab.scratch.run(command).ok();
        assert!(
            shown.contains("unknown") && !shown.contains("$0"),
            "{shown}"
        );
    }
}

#[test]
fn a_budget_counts_calls_in_flight_and_earlier_runs() {
    let lab = Lab::new(
        "openai",
        20,
        &format!("{PRICE}\nconcurrency = 16\nbudget_usd = 1.3"),
    );
    for _run in 0..2 {
        lab.elicit("")
            .fails(1, &["$1.25 of $1.30", "raise `budget_usd`"]);
        assert_eq!((lab.server.count(), lab.journalled().len()), (10, 10));
        assert!(lab.scratch.results("out").is_empty());
    }
    lab.edit("budget_usd = 1.3", "budget_usd = 2.05");
    lab.elicit("").fails(1, &["$2.00 of $2.05"]);
    assert_eq!(lab.server.count(), 16);
    lab.edit("budget_usd = 2.05", "budget_usd = 31");
    assert_eq!(lab.calls_to_finish(), 20 * TASKS - 16);
    assert_eq!(lab.answers(), clean_answers(20));
}

#[test]
fn a_budget_counts_replies_from_before_there_was_a_price() {
    let lab = Lab::new("openai", 2, "max_tokens = 10");
    lab.elicit("--pilot 1").ok();
    lab.edit("max_tokens = 10", &format!("{PRICE}\nbudget_usd = 1.5"));
    lab.scratch
        .run("check study.toml")
        .fails(0, &["the budget may stop the run", "$1.50 of $1.50"]);
    lab.elicit("").fails(1, &["$1.50 of $1.50"]);
    assert_eq!(lab.server.count(), TASKS);
}

#[test]
fn a_budget_counts_replies_that_were_billed_and_lost() {
    let unfinished = r#"{"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}"#;
    for fault in [Response::CutShort, Response::new(200, unfinished)] {
        let lab = Lab::new("openai", 20, &format!("{PRICE}\nbudget_usd = 1.3"));
        lab.server.behave(move |call| {
            if call.number % 2 == 0 {
                call.answer()
            } else {
                fault.clone()
            }
        });
        lab.elicit("").fails(
            1,
            &[
                "the budget stops here",
                "$0.62 spent",
                "may have cost $0.62 more",
            ],
        );
        assert_eq!(lab.server.count(), 10);
    }
}

#[test]
fn a_budget_holds_when_the_server_reports_no_usage() {
    let lab = Lab::new("openai", 20, &format!("{PRICE}\nbudget_usd = 1"));
    lab.server
        .behave(|_| Response::new(200, r#"{"choices": [{"message": {"content": "A"}}]}"#));
    lab.elicit("").fails(1, &["the budget stops here"]);
    let spent: f64 = lab
        .records()
        .iter()
        .map(|record| record["cost_usd"].as_f64().unwrap())
        .sum();
    assert!((0.5..=1.0).contains(&spent), "{spent}");
}
