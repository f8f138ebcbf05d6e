//! A program written against the first release. It names every item that was exported then, and it
//! must build and run as it stands in every later release.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use groundswell::{
    Backend, Cascade, Error, ErrorKind, Estimate, Exchange, Fault, Finish, Interval, Network,
    PopulationSummary, Reply, Request, Result, Run, Study, Summary, Usage, Warning, async_trait,
    cascade, command_line,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

const STUDY: &str = r#"
personas = { count = 20 }
populations = [{ name = "thrifty", model = "custom/thrifty" }]
estimate = { max_iterations = 200 }

[experiment]
none = "I would take neither."
tasks = 6
alternatives = 2
social = { name = "users", levels = [0.1, 0.5, 0.9] }
attributes = [{ name = "price", levels = ["free", "$5"] }]
"#;

/// Takes the first free plan, and keeps each request.
#[derive(Clone, Default)]
struct Thrifty(Arc<Mutex<Vec<Request>>>);

#[async_trait]
impl Backend for Thrifty {
    fn endpoint(&self) -> String {
        "thrifty, version 1".into()
    }

    async fn complete(&self, request: &Request) -> Result<Reply, Fault> {
        self.0.lock().unwrap().push(request.clone());
        let free = request
            .prompt
            .lines()
            .find(|line| line.contains("price: free"));

        let mut usage = Usage::default();
        usage.input = 30;
        usage.cached = 10;
        usage.cache_written = 5;
        usage.output = 1;

        let mut reply = Reply::new("");
        reply.text = free.map_or("None", |line| &line[..1]).to_owned();
        reply.finish = Finish::Complete;
        reply.served_model = Some("thrifty-1".to_owned());
        reply.usage = Some(usage);
        Ok(reply)
    }
}

struct Plan<'s> {
    run: Run<'s>,
}

fn plan<'s>(study: &'s Study, out: &Path) -> Plan<'s> {
    let run = Run::<'s>::new(study)
        .out(out)
        .seed(7)
        .threads(1)
        .allow_spending(false);
    Plan { run }
}

fn run_with_elided_lifetime(study: &Study) -> Run<'_> {
    Run::new(study)
}

fn check_request(request: &Request) {
    let Request {
        system,
        history,
        prompt,
        labels,
        respondent,
        seed,
        ..
    } = request;
    let _: (&Arc<str>, &Vec<char>, &u64) = (system, labels, seed);
    let Exchange {
        prompt: first_prompt,
        reply,
        ..
    } = &history[0];

    assert_eq!(labels, &['A', 'B', 'C']);
    assert!(respondent.starts_with("synthetic-"));
    assert!(prompt.contains("price") && first_prompt.contains("price"));
    assert!(["A", "B", "C", "None"].contains(&&**reply));
}

fn check_summary(summary: &Summary) {
    let populations: &BTreeMap<String, PopulationSummary> = &summary.populations;
    let PopulationSummary {
        respondents,
        mean_threshold,
        social_importance,
        max_rhat,
        min_ess,
        warnings,
        ..
    } = &populations["thrifty"];
    let Estimate {
        point, interval, ..
    } = mean_threshold.unwrap();
    let Interval {
        mean, low, high, ..
    } = interval;

    assert_eq!(*respondents, 20_usize);
    assert!(low < mean && mean < high && (mean - 0.5_f64).abs() < 0.1);
    assert!(point.is_none_or(|point: f64| (0.0..=1.0).contains(&point)));
    assert!(social_importance.unwrap().interval.mean < 0.5);
    assert!(max_rhat.unwrap() > 0.9_f64 && min_ess.unwrap() > 0.0_f64);
    for Warning { code, message, .. } in warnings {
        assert!(!String::is_empty(code) && !String::is_empty(message));
    }

    let json = serde_json::to_value(&populations["thrifty"]).unwrap();
    assert_eq!(json["mean_threshold"]["mean"], mean);
    assert_eq!(json["evidence"], "model");
    assert_eq!(
        serde_json::from_value::<PopulationSummary>(json).unwrap(),
        populations["thrifty"]
    );
}

#[test]
fn a_study_runs_on_a_backend_of_ones_own_and_replays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("study.toml");
    let out = folder.path().join("results");
    let backend = Thrifty::default();

    let parsed: Study = Study::parse(STUDY, &path).unwrap();
    let run = plan(&parsed, &out).run.backend("thrifty", backend.clone());
    let asked: Summary = run.all().unwrap();
    check_summary(&asked);
    let requests = backend.0.lock().unwrap().clone();
    assert_eq!(requests.len(), 120);
    check_request(
        requests
            .iter()
            .find(|request| request.history.len() == 2)
            .unwrap(),
    );

    std::fs::write(&path, STUDY).unwrap();
    let loaded: Study = Study::load(&path).unwrap();
    let replay = run_with_elided_lifetime(&loaded)
        .out(&out)
        .seed(7)
        .offline(true);
    assert_eq!(
        replay.clone().estimate().unwrap().populations,
        asked.populations
    );
}

#[test]
fn errors_say_whose_fault_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("study.toml");

    let missing: Error = Study::load(&path).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Input);
    assert!(missing.to_string().contains("no such study"));

    let study = Study::parse(STUDY, &path).unwrap();
    let unanswered: Result<Summary> = Run::new(&study).offline(true).all();
    assert_eq!(unanswered.unwrap_err().kind(), ErrorKind::Failure);
}

#[test]
fn a_cascade_runs_on_a_network_from_ties_or_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ties.csv");
    std::fs::write(&path, "source,target\na,b\nb,c\n").unwrap();

    for network in [
        Network::from_ties([("a", "b"), ("b", "c")]),
        Network::read(&path),
    ] {
        let network: Network = network.unwrap();
        assert_eq!(network.nodes(), 3);
        assert_eq!(network.label(2), Some("c".to_owned()));

        let seeds = [network.find("a").unwrap()];
        let spread: Cascade = cascade(&network, &[1.0, 0.5, 1.0], &seeds).unwrap();
        assert_eq!(
            spread.adopters().collect::<Vec<(usize, usize)>>(),
            [(0, 0), (1, 1), (2, 2)]
        );
        assert_eq!((spread.size(), spread.rounds()), (3_usize, 2_usize));
    }
}

#[test]
fn faults_and_replies_keep_their_forms() {
    let pause = Some(Duration::from_secs(1));
    let faults = [
        Fault::Wait("why".into(), pause),
        Fault::Lost("why".into(), pause),
        Fault::SlowDown("why".into(), pause),
        Fault::Unreachable("why".into()),
        Fault::Skip("why".into()),
        Fault::Stop("why".into()),
    ];
    assert!(faults.iter().all(|fault| fault.to_string() == "why"));

    let endings =
        serde_json::to_string(&[Finish::Complete, Finish::Truncated, Finish::Refused]).unwrap();
    assert_eq!(endings, r#"["complete","truncated","refused"]"#);

    let text = r#"{"text":"B","finish":"complete","served_model":"m","usage":{"input":4,"cached":3,"cache_written":2,"output":1}}"#;
    let reply: Reply = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_string(&reply).unwrap(), text);
}

// The rest is checked by the compiler.

const _: fn() -> ExitCode = command_line;

const fn shared<T: Send + Sync + Unpin>() {}
const fn plain<
    T: Clone + Debug + Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe,
>() {
}
const fn copied<T: Copy + PartialEq>() {}
const fn compared<T: Eq>() {}
const fn defaulted<T: Default>() {}
const fn stored<T: Serialize + DeserializeOwned>() {}
const fn shown<T: Display>() {}
const fn debugged<T: Debug>() {}
const fn failure<T: std::error::Error + 'static>() {}

const _: () = {
    shared::<Study>();
    shared::<Run<'_>>();
    shared::<Box<dyn Backend>>();
    debugged::<Study>();

    plain::<(Request, Exchange, Reply, Finish, Usage, Fault)>();
    plain::<(Error, ErrorKind, Network, Cascade)>();
    plain::<(Summary, PopulationSummary, Estimate, Interval, Warning)>();

    copied::<(Finish, Usage, ErrorKind, Estimate, Interval)>();
    compared::<(Finish, Usage, Fault, ErrorKind, Cascade, Warning)>();
    defaulted::<(Reply, Finish, Usage, Cascade)>();
    stored::<(
        Reply,
        Finish,
        Usage,
        PopulationSummary,
        Estimate,
        Interval,
        Warning,
    )>();
    shown::<Interval>();
    failure::<Error>();
    failure::<Fault>();
};
