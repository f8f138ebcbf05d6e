//! Budgets and quotes, against a server that bills by what it really sent.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::lab::Lab;
use super::money::{forecast, likely_cost};
use super::protocol::Call;
use super::server::Response;
use crate::support::assert_lacks;

/// The server's prices, in US dollars for a million tokens.
const INPUT_PRICE: f64 = 1.0;
const OUTPUT_PRICE: f64 = 5.0;
const BUDGET: f64 = 3.0;

/// One call as the server bills it, at four bytes a token.
struct Work {
    input: u64,
    reasoning: u64,
    /// The call's position in the order of arrival.
    number: usize,
}

impl Work {
    fn new(call: &Call, reasoning: u64) -> Self {
        Self {
            input: call.texts().unwrap().concat().len() as u64 / 4,
            reasoning,
            number: call.number,
        }
    }

    fn output(&self) -> u64 {
        self.reasoning + 1
    }

    fn cost(&self, input_price: f64, output_price: f64) -> f64 {
        (self.input as f64 * input_price + self.output() as f64 * output_price) / 1e6
    }

    fn true_usage(&self) -> Value {
        json!({"prompt_tokens": self.input, "completion_tokens": self.output()})
    }

    /// A response that shows the reasoning, and says this of the `usage`.
    fn response(&self, usage: Value, finish_reason: &str) -> Value {
        let reasoning = "hmm ".repeat(self.reasoning as usize);
        let message = json!({"content": "B", "reasoning_content": reasoning});
        let choice = json!({"message": message, "finish_reason": finish_reason});
        json!({"choices": [choice], "usage": usage})
    }
}

/// Runs a study that its budget must stop, twice, with 64 calls at once. Returns the true bill.
///
/// The server reasons for up to three times the limit of tokens.
fn bill(vendor: &str, respond: fn(&Work) -> Value) -> f64 {
    let settings = format!(
        "price = {{ input = {INPUT_PRICE}, output = {OUTPUT_PRICE} }}
         budget_usd = {BUDGET}
         concurrency = 64"
    );
    let lab = Lab::new(vendor, 128, &settings);

    let total = Arc::new(Mutex::new(0.0));
    let account = total.clone();
    lab.server.behave(move |call| {
        let work = Work::new(call, 200 + (call.number as u64 * 613) % 2_900);
        *account.lock().unwrap() += work.cost(INPUT_PRICE, OUTPUT_PRICE);
        Response::new(200, respond(&work))
    });

    for _run in 0..2 {
        lab.elicit("").fails(1, &["the budget stops here"]);
    }
    *total.lock().unwrap()
}

/// Checks that the bill is within the budget, and that the run did not stop far short of it.
#[track_caller]
fn assert_kept(bill: f64, least_share: f64) {
    assert!((least_share * BUDGET..=BUDGET).contains(&bill), "{bill}");
}

#[test]
fn a_budget_holds_when_only_the_total_counts_the_reasoning() {
    let bill = bill("openai-compatible", |work| {
        let total = work.input + work.output();
        let usage =
            json!({"prompt_tokens": work.input, "completion_tokens": 1, "total_tokens": total});
        work.response(usage, "stop")
    });
    assert_kept(bill, 0.95);
}

#[test]
fn a_budget_holds_when_there_is_no_usage() {
    assert_kept(
        bill("openai", |work| work.response(Value::Null, "stop")),
        0.7,
    );
}

#[test]
fn a_budget_holds_when_the_usage_is_all_zero() {
    let bill = bill("openai", |work| {
        let usage =
            json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0, "cost": 0});
        work.response(usage, "stop")
    });
    assert_kept(bill, 0.7);
}

#[test]
fn a_budget_holds_when_the_usage_leaves_out_reasoning_that_was_sent() {
    let bill = bill("openai", |work| {
        let usage = json!({"prompt_tokens": work.input, "completion_tokens": 1});
        work.response(usage, "stop")
    });
    assert_kept(bill, 0.7);
}

#[test]
fn a_budget_holds_when_a_server_that_hides_reasoning_stops_stating_usage() {
    let lab = Lab::new(
        "openai",
        20,
        "price = { input = 0, output = 100 }\nbudget_usd = 1",
    );
    lab.server.behave(|call| {
        let mut usage = Value::Null;
        if call.number < 3 {
            usage = Work::new(call, 899).true_usage();
        }
        Response::new(200, Work::new(call, 0).response(usage, "stop"))
    });

    lab.elicit("").fails(1, &["the budget stops here"]);

    // Each call takes 900 tokens, and an eleventh could take 1,024.
    assert_eq!(lab.server.count(), 10);
}

#[test]
fn missing_usage_is_warned_of_once_and_the_remedy_keeps_the_budget() {
    let keys = "price = { input = 0, output = 100 }\nbudget_usd = 1";
    let without_usage =
        |call: &Call| Response::new(200, Work::new(call, 0).response(Value::Null, "stop"));
    let warning = "states no usage";

    let lab = Lab::new("openai", 2, keys);
    assert_lacks(&lab.elicit("--pilot 1").stderr, warning);
    lab.server.behave(without_usage);
    assert_eq!(lab.elicit("").stderr.matches(warning).count(), 1);

    let lab = Lab::new("openai", 20, keys);
    lab.server.behave(without_usage);
    let facts = "date = '2026-12-01'\nmodels.'openai/m'.reasons_by_default = true";
    lab.scratch.write("models.toml", facts);
    let study = lab.scratch.read("study.toml");
    lab.scratch
        .write("study.toml", format!("models = 'models.toml'\n{study}"));

    let stopped = lab.elicit("");

    assert_lacks(&stopped.stderr, warning);
    stopped.fails(1, &["the budget stops here"]);
    assert_eq!(lab.server.count(), 9);
}

#[test]
fn a_budget_holds_over_two_runs_when_errors_state_their_usage() {
    let bill = bill("openrouter", |work| {
        let finish_reason = if work.number % 3 == 1 {
            "error"
        } else {
            "stop"
        };
        work.response(work.true_usage(), finish_reason)
    });
    assert_kept(bill, 0.95);
}

#[test]
fn a_routers_bill_is_counted_once_whoever_holds_the_key() {
    fn respond(work: &Work, is_byok: bool) -> Value {
        let cost = work.cost(INPUT_PRICE, OUTPUT_PRICE);
        let mut usage = work.true_usage();
        usage["is_byok"] = is_byok.into();
        usage["cost"] = if is_byok { 0.0 } else { cost }.into();
        usage["cost_details"] = json!({"upstream_inference_cost": cost});
        work.response(usage, "stop")
    }

    assert_kept(bill("openrouter", |work| respond(work, true)), 0.95);
    assert_kept(bill("openrouter", |work| respond(work, false)), 0.95);
}

#[test]
fn a_routers_upstream_cost_counts_even_above_our_own_price() {
    let lab = Lab::new(
        "openrouter",
        1,
        "price = { input = 0.1, output = 0.1 }\nbudget_usd = 3",
    );
    lab.server.behave(|call| {
        let details = json!({"upstream_inference_cost": 1.0});
        let usage = json!({"is_byok": true, "cost": 0, "cost_details": details});
        Response::new(200, Work::new(call, 0).response(usage, "stop"))
    });

    lab.elicit("").fails(1, &["$3.00 of $3.00"]);
    assert_eq!(lab.server.count(), 3);
}

#[test]
fn a_summary_of_uncounted_reasoning_is_not_taken_for_all_of_it() {
    let lab = Lab::new(
        "openai",
        20,
        "price = { input = 0, output = 100 }\nbudget_usd = 1",
    );
    lab.edit("openai/m", "openai/gpt-6-luna");
    lab.server
        .behave(|call| Response::new(200, Work::new(call, 3).response(Value::Null, "stop")));

    lab.elicit("").fails(1, &["the budget stops here"]);

    // Each call may have taken 1,024 tokens.
    assert_eq!(lab.server.count(), 9);
}

#[test]
fn an_absurd_count_does_not_block_the_budget_of_later_runs() {
    let lab = Lab::new(
        "openai",
        2,
        "price = { input = 1, output = 1 }\nbudget_usd = 1",
    );
    lab.server.behave(|call| {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": u64::MAX});
        Response::new(200, Work::new(call, 0).response(usage, "stop"))
    });
    lab.elicit("--pilot 1").ok();

    assert!(likely_cost(&forecast(&lab)) < 0.1);
    assert_eq!(lab.calls_to_finish(), super::lab::TASKS);
}

/// The quote of `check` over the bill, for a model that reasons by default for this many tokens.
fn quote_over_bill(reasoning: u64, pilot: Option<usize>) -> f64 {
    let lab = Lab::new("openai", 10, "");
    lab.edit("openai/m", "openai/gpt-6-luna");
    let total = Arc::new(Mutex::new(0.0));
    let account = total.clone();
    lab.server.behave(move |call| {
        let work = Work::new(call, reasoning);
        *account.lock().unwrap() += work.cost(0.1, 0.5);
        Response::new(200, work.response(work.true_usage(), "stop"))
    });

    if let Some(personas) = pilot {
        lab.elicit(&format!("--pilot {personas}")).ok();
        *total.lock().unwrap() = 0.0;
    }
    let quote = likely_cost(&forecast(&lab));
    lab.elicit("").ok();
    quote / *total.lock().unwrap()
}

#[test]
fn the_quote_for_a_model_that_reasons_by_default_is_within_a_factor_of_two() {
    for reasoning in [250, 500, 1_000] {
        let ratio = quote_over_bill(reasoning, None);
        assert!((0.5..=2.0).contains(&ratio), "{reasoning}: {ratio}");
    }
}

#[test]
fn after_a_pilot_the_quote_follows_what_the_model_really_took() {
    for reasoning in [0, 4_000] {
        let ratio = quote_over_bill(reasoning, Some(1));
        assert!((0.8..=1.3).contains(&ratio), "{reasoning}: {ratio}");
    }
}
