//! Faults that pass, faults that cost an answer, and faults that stop the run.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::lab::{Lab, TASKS, VENDORS, clean_answers};
use super::protocol::error;
use super::server::Response;

const PERSONAS: usize = 10;

fn coded(status: u16, code: impl Into<Value>, message: &str) -> Response {
    error(status, json!({"code": code.into(), "message": message}))
}

fn plain(status: u16, message: &str) -> Response {
    coded(status, status, message)
}

fn typed(status: u16, kind: &str, message: &str) -> Response {
    Response::new(
        status,
        json!({"type": "error", "error": {"type": kind, "message": message}}),
    )
}

fn gemini_quota(quota: &str, limit: u32) -> Response {
    let details = json!([
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"},
    ]);
    let message = format!(
        "You exceeded your current quota.\n* Quota exceeded for metric: requests, limit: {limit}"
    );
    error(
        429,
        json!({"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message, "details": details}),
    )
}

fn passing_faults(vendor: &str) -> Vec<Response> {
    let unfinished = |reason| {
        Response::new(
            200,
            json!({"choices": [{"message": {"content": "A"}, "finish_reason": reason}]}),
        )
    };
    let own = match vendor {
        "openai" | "azure" => vec![
            coded(429, "rate_limit_exceeded", "Rate limit reached.").header("retry-after-ms", "5"),
            coded(429, "slow_down", "Slow down."),
            coded(503, Value::Null, "Overloaded."),
            plain(409, "Conflict."),
            plain(400, "Try again.").header("x-should-retry", "true"),
        ],
        "anthropic" => vec![
            typed(429, "rate_limit_error", "Too many requests.").header("retry-after", "0"),
            typed(500, "api_error", "Internal error."),
            typed(529, "overloaded_error", "Overloaded."),
            typed(200, "overloaded_error", "Overloaded."),
        ],
        "gemini" => [500, 502, 503, 504, 529]
            .map(|status| plain(status, "Unavailable."))
            .into_iter()
            .chain([
                gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 10),
                Response::new(200, "{}"),
            ])
            .collect(),
        "deepseek" => vec![
            plain(429, "Too fast."),
            plain(500, "Server error."),
            plain(503, "Overloaded."),
            Response::new(200, "\n\n\n"),
            unfinished("insufficient_system_resource"),
            unfinished("aborted"),
        ],
        "openrouter" => vec![
            plain(502, "The provider failed."),
            plain(503, "No provider."),
            plain(402, "Credit is held by calls in flight.").header("retry-after", "0.01"),
            coded(200, 502, "The provider failed."),
            coded(200, 429, "Too fast."),
            unfinished("error"),
        ],
        "ollama" => {
            vec![error(
                503,
                json!("server busy, please try again. maximum pending requests exceeded"),
            )]
        }
        _ => vec![
            plain(503, "Loading model"),
            Response::new(500, json!({"object": "error", "message": "Engine dead."})),
        ],
    };
    let common = [
        Response::Silence,
        Response::HangUp,
        Response::CutShort,
        Response::new(200, ""),
        Response::new(200, r#"{"choices": [{"mess"#),
        Response::new(502, "<html>Bad gateway</html>"),
        plain(408, "Timed out."),
        plain(429, "Too fast.").header("retry-after", "0.02"),
        plain(429, "Too fast.").header("retry-after", "Sun, 09 Sep 2001 01:46:45 GMT"),
    ];
    own.into_iter().chain(common).collect()
}

fn stopping_faults() -> Vec<(&'static str, Response)> {
    let spent = |code| {
        (
            "openai",
            coded(429, code, "Spent.").header("retry-after", "0"),
        )
    };
    let invalid = |message| ("anthropic", typed(400, "invalid_request_error", message));
    let enforced = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    vec![
        (
            "openai",
            typed(
                429,
                "insufficient_quota",
                "You exceeded your current quota.",
            ),
        ),
        spent("credit_balance_exhausted"),
        spent("organization_spend_limit_exceeded"),
        spent("project_spend_limit_exceeded"),
        spent("organization_usage_limit_exceeded"),
        (
            "openai",
            coded(
                429,
                "rate_limit_exceeded",
                "Limit reached on requests per day.",
            )
            .header("retry-after", "0"),
        ),
        (
            "openai",
            plain(429, "Come back tomorrow.").header("retry-after", "86400"),
        ),
        (
            "openai",
            coded(401, "invalid_api_key", "Incorrect API key."),
        ),
        (
            "azure",
            coded(404, "DeploymentNotFound", "No such deployment."),
        ),
        ("anthropic", error(429, enforced)),
        ("anthropic", typed(402, "billing_error", "Payment failed.")),
        invalid("Your credit balance is too low to access the Anthropic API."),
        invalid("You have reached your specified workspace API usage limits."),
        ("gemini", plain(402, "Your prepaid credits are depleted.")),
        (
            "gemini",
            gemini_quota("GenerateRequestsPerDayPerProjectPerModel", 10),
        ),
        (
            "gemini",
            gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", 0),
        ),
        (
            "gemini",
            plain(400, "API key not valid. Please pass a valid API key."),
        ),
        ("deepseek", plain(402, "Insufficient Balance")),
        ("deepseek", plain(422, "Invalid parameters.")),
        ("openrouter", plain(402, "Insufficient credits.")),
        ("openrouter", coded(200, 402, "Insufficient credits.")),
        (
            "openrouter",
            Response::new(
                200,
                json!({"choices": [{"finish_reason": "error", "error": {"code": 402}}]}),
            ),
        ),
        ("openrouter", plain(403, "Flagged by moderation.")),
        (
            "openrouter",
            plain(429, "Rate limit exceeded: free-models-per-day"),
        ),
        ("ollama", plain(404, "model 'm' not found")),
        (
            "openai-compatible",
            typed(
                400,
                "exceed_context_size_error",
                "The request exceeds the context size.",
            ),
        ),
        (
            "openai-compatible",
            Response::new(400, json!({"object": "error", "message": "Bad request."})),
        ),
    ]
}

#[test]
fn a_server_that_fails_three_calls_in_ten_gives_the_same_choices() {
    let clean = clean_answers(PERSONAS);
    let survive = |vendor| {
        let (lab, faults) = (
            Lab::new(vendor, PERSONAS, "timeout_seconds = 2"),
            passing_faults(vendor),
        );
        let kinds = faults.len();
        lab.server.behave(move |call| match call.number % 10 {
            place @ (0 | 3 | 6) => faults[(call.number / 10 * 3 + place / 3) % kinds].clone(),
            _ => call.answer(),
        });
        assert!(
            lab.calls_to_finish() * 3 / 10 > 2 * kinds,
            "{vendor}: each fault must come more than once"
        );
        assert_eq!(lab.answers(), clean, "{vendor}");
        assert_eq!(
            lab.records().len(),
            PERSONAS * TASKS,
            "{vendor}: a fault was stored"
        );
    };
    std::thread::scope(|scope| {
        VENDORS
            .into_iter()
            .for_each(|vendor| drop(scope.spawn(move || survive(vendor))))
    });
}

#[test]
fn each_lasting_fault_stops_the_run_and_a_resume_gives_the_same_choices() {
    const ANSWERED: usize = 25;
    let clean = clean_answers(PERSONAS);
    for (vendor, fault) in stopping_faults() {
        let (lab, case) = (
            Lab::new(vendor, PERSONAS, "concurrency = 1"),
            format!("{vendor} {fault:?}"),
        );
        lab.server.behave(move |call| {
            if call.number < ANSWERED {
                call.answer()
            } else {
                fault.clone()
            }
        });
        let ended = lab.elicit("");
        // A bare 400 may be one persona's own, until several have met it.
        let tolerated = if case.contains("Bad request") { 8 } else { 1 };
        assert_eq!(lab.server.count(), ANSWERED + tolerated, "{case}");
        ended.fails(1, &["HTTP", "run the same command again to resume"]);
        assert!(!lab.scratch.path("out/populations").exists(), "{case}");
        lab.server.behave(|call| call.answer());
        assert_eq!(lab.calls_to_finish(), PERSONAS * TASKS - ANSWERED, "{case}");
        assert_eq!(lab.answers(), clean, "{case}");
    }
}

#[test]
fn a_400_for_one_persona_leaves_gaps_and_enters_no_conversation() {
    let lab = Lab::new("openai", 4, "concurrency = 1");
    lab.server.behave(|call| match call.persona().as_str() {
        "p2" => plain(400, "Poisoned."),
        "p3" if call.number < 4 => plain(400, "Poisoned."),
        _ => call.answer(),
    });
    lab.elicit("").fails(0, &["warning", "p2", "Poisoned."]);
    assert_eq!(
        lab.with_outcome("failed"),
        [&["p2"; TASKS][..], &["p3"]].concat()
    );
    assert_eq!(lab.server.count(), 4 * TASKS);
    assert!(
        lab.server
            .calls()
            .iter()
            .all(|call| !call.body.to_string().contains("Poisoned"))
    );
    let with_gaps = lab.answers();
    lab.elicit("--offline").ok();
    assert_eq!(lab.answers(), with_gaps);
    lab.server.behave(|call| call.answer());
    assert_eq!(lab.calls_to_finish(), TASKS + 1);
    assert_eq!(lab.with_outcome("failed"), [""; 0]);
}

#[test]
fn a_400_or_401_for_all_stops_early_with_no_estimates() {
    for (status, personas, flags) in [
        (400, 100, ""),
        (401, 100, ""),
        (400, 2, ""),
        (400, 100, "--pilot 1"),
    ] {
        let lab = Lab::new("openai", personas, "concurrency = 4");
        lab.server
            .behave(move |_| plain(status, "Unsupported parameter."));
        lab.scratch
            .run(&format!("run study.toml {flags}"))
            .fails(1, &["Unsupported parameter."]);
        assert!(
            lab.server.count() < 2 * TASKS,
            "{} calls",
            lab.server.count()
        );
        assert!(lab.scratch.results("out").is_empty());
    }
}

#[test]
fn a_400_for_all_stops_a_small_study_with_repeats_too() {
    let lab = Lab::new("openai", 5, "repeats = 2");
    lab.server.behave(|call| {
        if call.number < 10 {
            call.answer()
        } else {
            plain(400, "Unsupported.")
        }
    });
    lab.elicit("").fails(1, &["cannot go on", "Unsupported."]);
}

#[test]
fn a_call_that_failed_is_not_tried_again_by_the_audit_so_a_replay_finds_the_same() {
    let lab = Lab::new(
        "openai",
        3,
        "[estimate]\nmax_iterations = 100\n[audit]\narms = []",
    );
    lab.server.behave(|call| {
        if call.number == 5 {
            plain(400, "Just once.")
        } else {
            call.answer()
        }
    });
    lab.scratch.run("run study.toml").ok();
    lab.scratch.copy_journal("out", "replay");
    lab.scratch
        .run("run study.toml --offline --out replay")
        .ok();
    assert_eq!(
        (lab.with_outcome("failed").len(), lab.server.count()),
        (1, 3 * TASKS)
    );
    assert_eq!(lab.scratch.results("replay"), lab.scratch.results("out"));
}

/// Only lower bounds, which a busy machine cannot break.
#[test]
fn waits_and_rates_are_kept() {
    let lab = Lab::new("openai", 1, "");
    lab.server.behave(|call| match call.number {
        0 => plain(429, "Too fast.").header("retry-after", "1.5"),
        _ => call.answer(),
    });
    let limited = |keys| Lab::new("openai", 1, keys);
    for lab in [
        lab,
        limited("requests_per_minute = 400"),
        limited("tokens_per_minute = 180_000"),
    ] {
        let started = Instant::now();
        lab.elicit("").ok();
        assert!(
            started.elapsed() >= Duration::from_millis(1_500),
            "{}",
            lab.scratch.read("study.toml")
        );
    }
}
