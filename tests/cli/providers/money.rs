//! Forecasts, consent and budgets.

use super::lab::{Lab, TASKS, clean_answers};
use super::server::Response;
use crate::support::{assert_contains, assert_lacks, assert_near, number};

/// At this price the server's 1,000 tokens in and 10 out cost $0.125, a sum that floating point
/// keeps exactly.
const PRICE: &str = "
    price = { input = 100, output = 2500 }
    max_tokens = 10
";

/// A lab of one persona whose calls count as paid.
fn paid_lab(settings: &str) -> Lab {
    let lab = Lab::new("openai-compatible", 1, settings);
    // This leads to the test's server, but is not a loopback address.
    lab.edit("127.0.0.1", "0.0.0.0");
    lab
}

/// What `check` prints.
#[track_caller]
pub fn forecast(lab: &Lab) -> String {
    lab.scratch.run("check study.toml").ok()
}

/// The likely cost in a forecast, in dollars.
#[track_caller]
pub fn likely_cost(forecast: &str) -> f64 {
    let (_, rest) = forecast.split_once("likely cost: $").unwrap();
    let amount = rest.split(',').next().unwrap();
    amount.trim().parse().unwrap()
}

#[test]
fn check_forecasts_what_is_left_and_makes_no_call() {
    // A dollar buys a thousand tokens of input, and output is free.
    let lab = Lab::new("openai", 4, "price = { input = 1000, output = 0 }");

    let at_first = forecast(&lab);
    assert_contains(&at_first, "In all 48 calls");
    assert_contains(&at_first, "Your name is p1.");
    assert_eq!(lab.server.connections(), 0);
    assert!(!lab.scratch.path("out").exists());

    lab.elicit("--pilot 1").ok();
    assert_contains(&forecast(&lab), "In all 36 calls");

    lab.elicit("").ok();
    let mut bytes_sent = 0;
    for call in lab.server.calls() {
        bytes_sent += call.texts().unwrap().concat().len();
    }
    let tokens_forecast = likely_cost(&at_first) * 1_000.0;
    let bytes_per_token = bytes_sent as f64 / tokens_forecast;
    assert!((3.0..4.5).contains(&bytes_per_token), "{bytes_per_token}");
    assert_eq!(likely_cost(&forecast(&lab)), 0.0);
}

#[test]
fn a_file_of_prices_takes_the_place_of_the_bundled_one() {
    let lab = Lab::new("openai", 50, "");
    lab.edit("openai/m", "openai/gpt-4o-mini");
    let bundled_cost = likely_cost(&forecast(&lab));

    let hundredfold_prices = "
        date = '2031-01-01'

        [models]
        'openai/gpt-4o-mini' = { input = 15, output = 60 }
    ";
    lab.scratch.write("prices.toml", hundredfold_prices);
    lab.edit("[experiment]", "prices = 'prices.toml'\n[experiment]");
    let printed = forecast(&lab);

    assert_contains(&printed, "2031-01-01");
    assert_near(likely_cost(&printed) / bundled_cost, 100.0, 1.0);
}

#[test]
fn paid_calls_need_a_yes_or_a_budget() {
    let lab = paid_lab(PRICE);

    let refused = lab.elicit("");
    refused.fails(2, &["12 calls", "likely cost: $", "--yes", "budget_usd"]);
    lab.elicit("--pilot 1").fails(2, &["--yes"]);
    lab.elicit("--quiet").fails(2, &["likely cost: $"]);
    assert_eq!(lab.server.connections(), 0);

    let agreed = lab.elicit("--yes");
    agreed.ok_with_notes(&["likely cost: $", "$1.50 spent"]);
    assert_eq!(lab.calls_to_finish(), 0);

    let with_budget = paid_lab(&format!("{PRICE}budget_usd = 9"));
    assert_eq!(with_budget.calls_to_finish(), TASKS);
}

#[test]
fn an_unknown_price_is_not_zero_and_cannot_keep_a_budget() {
    let lab = paid_lab("budget_usd = 1");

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
        let printed = lab.scratch.run(command).ok();
        assert_contains(&printed, "unknown");
        assert_lacks(&printed, "$0");
    }
}

#[test]
fn a_budget_counts_calls_in_flight_and_earlier_runs() {
    let settings = "
        concurrency = 16
        budget_usd = 1.3
    ";
    let lab = Lab::new("openai", 20, &format!("{PRICE}{settings}"));

    for _run in 0..2 {
        let stopped = lab.elicit("");

        stopped.fails(1, &["$1.25 of $1.30", "raise `budget_usd`"]);
        assert_eq!(lab.server.count(), 10);
        assert_eq!(lab.journalled().len(), 10);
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

    lab.edit("max_tokens = 10", &format!("{PRICE}budget_usd = 1.5"));

    let checked = lab.scratch.run("check study.toml");
    checked.ok_with_notes(&["the budget may stop the run", "$1.50 of $1.50"]);
    lab.elicit("").fails(1, &["$1.50 of $1.50"]);
    assert_eq!(lab.server.count(), TASKS);
}

#[test]
fn a_budget_counts_replies_that_were_billed_and_lost() {
    let unfinished = r#"{"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}"#;
    let at_no_price = unfinished.replace("]}", r#"], "usage": {"cost": 0}}"#);
    for fault in [
        Response::CutShort,
        Response::new(200, unfinished),
        Response::new(200, at_no_price),
    ] {
        let lab = Lab::new("openai", 20, &format!("{PRICE}budget_usd = 1.3"));
        lab.server.behave(move |call| {
            if call.number % 2 == 0 {
                call.answer()
            } else {
                fault.clone()
            }
        });

        let stopped = lab.elicit("");

        assert_contains(&stopped.stderr, "the budget stops here");
        stopped.fails(1, &["$0.62 spent", "may have cost $0.62 more"]);
        assert_eq!(lab.server.count(), 10);
    }
}

#[test]
fn a_budget_holds_when_the_server_reports_no_usage() {
    let without_usage = r#"{"choices": [{"message": {"content": "A"}}]}"#;
    let lab = Lab::new("openai", 20, &format!("{PRICE}budget_usd = 1"));
    lab.server
        .behave(move |_| Response::new(200, without_usage));

    lab.elicit("").fails(1, &["the budget stops here"]);

    let mut spent = 0.0;
    for record in lab.records() {
        spent += number(&record, "/cost_usd");
    }
    assert!((0.5..=1.0).contains(&spent), "{spent}");
}
