//! `society`: the same bytes whatever the timing.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{Scratch, files_under, population, study};

fn town(concurrency: usize) -> String {
    let society = "[estimate]\nmax_iterations = 200\n[society]\nnetwork = { generator = 'clustered', nodes = 150 }\n\
        live_share = 0.6\nrounds = 8\nfeed = 'interest'\nreflect_after = 30\nquestions = [{ text = 'Is it good?', rounds = 8 }]";
    study(
        30,
        &format!(
            "{}concurrency = {concurrency}\n{society}",
            population("own", "mock/townsfolk")
        ),
    )
}

fn journal_lines(scratch: &Scratch, out: &str) -> usize {
    let segments = files_under(&scratch.path(out).join("journal"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|own| own == "jsonl"));
    segments
        .map(|path| {
            std::fs::read(path)
                .unwrap()
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count()
        })
        .sum()
}

#[test]
fn concurrency_kills_and_replays_all_give_the_same_bytes() {
    let scratch = Scratch::with_study(&town(64));
    scratch.run("society study.toml").ok();
    let (expected, calls) = (scratch.results("out"), journal_lines(&scratch, "out"));
    scratch.write("slow.toml", town(1));
    std::fs::rename(scratch.path("slow.toml"), scratch.path("study.toml")).unwrap();
    for part in [5, 7] {
        let mut child = scratch
            .command("society study.toml --out slow")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none()
            && !(scratch.path("slow/journal").exists()
                && journal_lines(&scratch, "slow") > calls * part / 10)
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    scratch.run("society study.toml --out slow").ok();
    assert_eq!(
        (scratch.results("slow"), journal_lines(&scratch, "slow")),
        (expected.clone(), calls)
    );

    scratch.copy_journal("out", "replay");
    scratch
        .run("run study.toml --offline --out replay --threads 1")
        .ok();
    assert_eq!(scratch.results("replay"), expected);
    // Another seed moves the posterior, but not the journalled thresholds that shape the agents' feeds.
    scratch
        .run("run study.toml --offline --out replay --seed 9")
        .ok();
    assert_eq!(
        scratch.read("replay/society/events.jsonl"),
        scratch.read("out/society/events.jsonl")
    );
    assert!(
        scratch
            .run("check study.toml")
            .ok()
            .contains("In all 0 calls")
    );
}

#[test]
fn a_budget_stops_a_society_and_the_cost_is_known_beforehand() {
    let priced = |budget: f64| {
        town(8).replace(
            "concurrency",
            &format!("price = {{ input = 1, output = 1 }}\nbudget_usd = {budget}\nconcurrency"),
        )
    };
    let scratch = Scratch::with_study(&priced(0.5));
    let forecast = scratch.run("check study.toml").ok();
    let likely: f64 = forecast
        .split("likely cost: $")
        .nth(1)
        .unwrap()
        .split(',')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    scratch
        .run("society study.toml")
        .fails(1, &["the budget stops here"]);
    assert!(!scratch.path("out/society/events.jsonl").exists());
    scratch.write("study.toml", priced(10.0));
    let stderr = scratch.run("society study.toml").stderr;
    let spent: f64 = stderr
        .split("own: $")
        .nth(1)
        .unwrap()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(
        (0.6..1.6).contains(&(likely / spent)),
        "{likely} against {spent}"
    );
}

#[test]
fn new_partworths_give_new_neighbours_and_stale_results_are_removed() {
    let imported = "population = 'own'\nbaseline = 'people'\n[[populations]]\nname = 'people'\npartworths = 'worths.csv'";
    let scratch = Scratch::with_study(&format!("{}\n{imported}", town(8)));
    let others_who_adopt = |none: f64| {
        scratch.write("worths.csv", format!("id,colour:red,colour:green,colour:blue,size:small,size:large,riders,none\n1,0,0,0,0,0,1,{none}\n"));
        scratch.run("society study.toml").ok();
        let last = scratch.rows("out/society/adoption.csv").pop().unwrap();
        last["adopters"].parse::<usize>().unwrap() - last["live_adopters"].parse::<usize>().unwrap()
    };
    assert!(others_who_adopt(2.0) < 10 && others_who_adopt(0.0) > 50);
    scratch.write(
        "study.toml",
        town(8).replace("mock/townsfolk", "mock/eager"),
    );
    scratch.run("elicit study.toml").ok();
    assert!(!scratch.path("out/report.html").exists());
    scratch.run("report study.toml").ok();
    assert!(files_under(&scratch.path("out/society")).is_empty());
}

#[test]
fn an_interview_becomes_the_first_memories() {
    let scratch = Scratch::with_study(&town(8).replace("count = 30", "file = 'people.csv'"));
    scratch.write(
        "people.csv",
        "id,age,interview\n1,30,I keep bees.\n2,40,I sail.\n",
    );
    scratch.run("society study.toml").ok();
    let first = &scratch.json("out/society/society.json")["arms"][0]["diaries"][0][0]["view"]["memories"]
        [0];
    assert!(
        [
            "You once said: \"I keep bees.\"",
            "You once said: \"I sail.\""
        ]
        .contains(&first.as_str().unwrap()),
        "{first}"
    );
}

#[test]
#[ignore = "needs GROUNDSWELL_LLAMA"]
fn llama_lives_in_a_society_and_its_unreadable_actions_are_counted() {
    let llama = crate::llama::Llama::start();
    let population = llama
        .population("small", "openai-compatible")
        .replace("max_tokens = 24", "max_tokens = 48");
    let rest = "answer_format = 'json'\n[estimate]\nmax_iterations = 200\n\
        [society]\nnetwork = { generator = 'random', nodes = 5, degree = 3 }\nrounds = 3\nseed_share = 0.2";
    let scratch =
        Scratch::with_study(&study(5, &(population + rest)).replace("tasks = 12", "tasks = 2"));
    println!("{}", scratch.run("society study.toml").ok());
    let events: Vec<serde_json::Value> = scratch
        .read("out/society/events.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let unusable = events
        .iter()
        .filter(|event| event["gap"].is_string())
        .count();
    assert_eq!(events.len(), 1 + 5 * 3);
    assert_eq!(
        scratch
            .read("out/report.html")
            .contains(&format!("Of 15 decisions, {unusable} could not be used")),
        unusable > 0
    );
    drop(llama);
    scratch.run("society study.toml --offline").ok();
}
