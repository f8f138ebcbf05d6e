use std::time::Duration;

use tokio::time::Instant;

use super::*;
use crate::llm::backend::{Backend, Fault, Sampling};

/// Answers the nth call as `script` says, and notes when each came.
struct Scripted<F> {
    script: F,
    calls: Mutex<Vec<Instant>>,
}

#[async_trait::async_trait]
impl<F: Fn(usize) -> Result<&'static str, Fault> + Send + Sync> Backend for Scripted<F> {
    fn endpoint(&self) -> String {
        "script".into()
    }

    async fn complete(&self, _: &Request) -> Result<Reply, Fault> {
        let number = locked(&self.calls).len();
        locked(&self.calls).push(Instant::now());
        (self.script)(number).map(Reply::new)
    }
}

fn replaying(journal: &Arc<Journal>) -> Client {
    let source = Source {
        endpoint: "script".into(),
        model: "custom/m".into(),
        settings: Sampling::default(),
    };
    Client::new("p", source, 2, journal.clone())
}

fn live<F>(journal: &Arc<Journal>, script: F) -> (Client, Arc<Scripted<F>>)
where
    F: Fn(usize) -> Result<&'static str, Fault> + Send + Sync + 'static,
{
    journal.prepare_to_write().unwrap();
    let (client, backend) = (
        replaying(journal),
        Arc::new(Scripted {
            script,
            calls: Mutex::default(),
        }),
    );
    let limits = Limits {
        concurrency: 4,
        requests_per_minute: None,
        tokens_per_minute: None,
        timeout: Duration::from_secs(9),
    };
    client.go_live(Live::new(
        backend.clone(),
        limits,
        None,
        None,
        0.0,
        Arc::default(),
    ));
    (client, backend)
}

/// Two questions in one conversation, under a parser that accepts only `readable`.
async fn converse(
    client: &Client,
    persona: usize,
    readable: &[&str],
) -> Result<Vec<Result<String, Gap>>> {
    let (mut thread, templates) = (
        client.thread(&persona.to_string(), 1, "You."),
        Templates::bundled()?,
    );
    let mut answers = Vec::new();
    for step in ["one", "two"] {
        let question = Question {
            step: step.into(),
            prompt: step.into(),
            labels: Vec::new(),
            reply_tokens: 1,
            templates: &templates,
        };
        let read = |reply: &Reply| {
            readable
                .contains(&reply.text.as_str())
                .then(|| reply.text.clone())
                .ok_or(Gap::Unreadable)
        };
        answers.push(client.ask(&mut thread, question, read).await?);
    }
    Ok(answers)
}

fn open(folder: &tempfile::TempDir) -> Arc<Journal> {
    Arc::new(Journal::open(folder.path()).unwrap())
}

fn journal() -> (tempfile::TempDir, Arc<Journal>) {
    let folder = tempfile::tempdir().unwrap();
    let journal = open(&folder);
    (folder, journal)
}

#[tokio::test]
async fn a_finished_conversation_replays_under_a_laxer_or_a_stricter_parser() {
    let (_folder, journal) = journal();
    let (client, _) = live(&journal, |call| Ok(["odd", "A", "B"][call]));
    assert_eq!(
        converse(&client, 0, &["A", "B"]).await.unwrap(),
        [Ok("A".into()), Ok("B".into())]
    );
    let client = replaying(&journal);
    assert_eq!(
        converse(&client, 0, &["odd", "A", "B"]).await.unwrap(),
        [Ok("odd".into()), Ok("B".into())]
    );
    assert_eq!(
        converse(&client, 0, &["A"]).await.unwrap(),
        [Ok("A".into()), Err(Gap::Unreadable)]
    );
    assert_eq!(client.take_ledger().0.calls(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_outage_gets_ten_tries_with_growing_waits_and_then_stops_the_run() {
    let (_folder, journal) = journal();
    let (client, backend) = live(&journal, |_| Err(Fault::Wait("down".into(), None)));
    let error = converse(&client, 0, &[]).await.unwrap_err().to_string();
    assert!(
        error.contains("down (after 10 tries)") && error.contains("resume"),
        "{error}"
    );
    let waits: Vec<Duration> = locked(&backend.calls)
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .collect();
    assert!(
        waits.len() == 9
            && waits[0] <= Duration::from_millis(251)
            && waits[8] >= Duration::from_secs(4),
        "{waits:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn an_outage_at_the_last_call_stops_the_run_and_is_a_gap_only_when_it_comes_again() {
    let (folder, journal) = journal();
    let down = || Err(Fault::Wait("down".into(), None));
    let (client, _) = live(
        &journal,
        move |call| if call == 0 { Ok("A") } else { down() },
    );
    assert!(
        client
            .side_by_side(1, |persona| converse(&client, persona, &["A"]))
            .await
            .is_err()
    );
    drop((client, journal));
    let (client, _) = live(&open(&folder), move |_| down());
    let answers = client
        .side_by_side(1, |persona| converse(&client, persona, &["A"]))
        .await;
    assert_eq!(answers.unwrap(), [[Ok("A".into()), Err(Gap::Failed)]]);
}

#[tokio::test(start_paused = true)]
async fn a_lasting_rate_limit_or_a_missing_server_is_never_a_gap() {
    let brief = Some(Duration::from_millis(1));
    for (fault, patience) in [
        (Fault::SlowDown("429".into(), brief), 50),
        (Fault::Unreachable("refused".into()), 15),
    ] {
        let (_folder, journal) = journal();
        for _run in 0..3 {
            let (fault, started) = (fault.clone(), Instant::now());
            let (client, _) = live(&journal, move |_| Err(fault.clone()));
            assert!(
                converse(&client, 0, &[])
                    .await
                    .unwrap_err()
                    .to_string()
                    .contains("resume")
            );
            assert!(started.elapsed().as_secs() >= patience);
        }
        assert!(journal.tallies().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_pauses_every_agent() {
    let (_folder, journal) = journal();
    let wait = Duration::from_secs(30);
    let (client, backend) = live(&journal, move |call| {
        if call == 0 {
            Err(Fault::SlowDown("429".into(), Some(wait)))
        } else {
            Ok("A")
        }
    });
    client
        .side_by_side(6, |persona| converse(&client, persona, &["A"]))
        .await
        .unwrap();
    let calls = locked(&backend.calls);
    assert!(calls.len() == 13 && calls[1..].iter().all(|&call| call - calls[0] >= wait));
}

#[tokio::test]
async fn the_rate_of_requests_has_no_opening_burst() {
    let limits = Limits {
        concurrency: 1,
        requests_per_minute: Some(1),
        tokens_per_minute: None,
        timeout: Duration::ZERO,
    };
    for limits in [
        limits,
        Limits {
            requests_per_minute: None,
            tokens_per_minute: Some(60),
            ..limits
        },
    ] {
        let gate = limits::Gate::new(&limits);
        gate.pass(1).await;
        assert!(
            tokio::time::timeout(Duration::from_millis(20), gate.pass(60))
                .await
                .is_err()
        );
    }
}
