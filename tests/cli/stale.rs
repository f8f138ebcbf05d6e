//! No stage leaves old results beside new ones without a word.

use crate::support::{Scratch, population, study};

const LATER: [&str; 4] = [
    "cascades.csv",
    "audit.json",
    "society/adoption.csv",
    "report.html",
];

fn text(name: &str, mock: &str) -> String {
    let rest = "[estimate]\nmax_iterations = 100\n[diffusion]\nnetworks = [{ generator = 'random', nodes = 20 }]\n\
        [audit]\narms = []\n[society]\nrounds = 1\nnetwork = { generator = 'random', nodes = 5 }";
    study(12, &(population(name, mock) + rest))
}

fn finished() -> Scratch {
    let scratch = Scratch::with_study(&text("own", "mock/people"));
    scratch.run("run study.toml").ok();
    scratch
}

fn present(scratch: &Scratch) -> Vec<&'static str> {
    LATER
        .into_iter()
        .filter(|name| scratch.path("out").join(name).exists())
        .collect()
}

#[test]
fn stages_that_change_nothing_keep_everything() {
    let scratch = finished();
    let before = scratch.results("out");
    for stage in ["elicit", "estimate", "simulate"] {
        scratch.run(&format!("{stage} study.toml")).ok();
    }
    assert_eq!(
        (present(&scratch), scratch.results("out")),
        (LATER.to_vec(), before)
    );
}

#[test]
fn a_stage_removes_what_no_longer_follows_from_it() {
    for (command, left) in [
        ("estimate study.toml --seed 9", &[][..]),
        ("simulate study.toml --seed 9", &["cascades.csv"]),
    ] {
        let scratch = finished();
        scratch.run(command).fails(0, &["out of date"]);
        assert_eq!(present(&scratch), left, "{command}");
    }
    let scratch = finished();
    scratch.write("study.toml", text("own", "mock/eager"));
    scratch
        .run("elicit study.toml")
        .fails(0, &["other choices"]);
    let names: Vec<_> = scratch
        .results("out")
        .into_keys()
        .map(|path| path.display().to_string())
        .collect();
    assert_eq!(
        names,
        ["populations/own/answers.csv", "populations/own/choices.csv"]
    );
}

#[test]
fn only_what_went_stale_is_removed_and_also_when_a_run_stops() {
    let added = "rounds = 1\npopulation = 'own'";
    let scratch = Scratch::with_study(&text("own", "mock/people").replace("rounds = 1", added));
    scratch.run("run study.toml").ok();
    let first = scratch.read("study.toml");
    let after = |study: String, command: &str, code: i32| {
        scratch.write("study.toml", study);
        scratch.run(command).fails(code, &[]);
        present(&scratch)
    };
    let with_second = format!("{first}\n{}", population("second", "mock/eager"));
    assert_eq!(
        after(with_second, "elicit study.toml", 0),
        ["society/adoption.csv"]
    );
    assert_eq!(after(first.clone(), "run study.toml", 0), LATER);
    assert_eq!(
        after(
            first.replace("rounds = 1", "rounds = 2"),
            "estimate study.toml",
            0
        ),
        LATER[..2]
    );
    assert_eq!(
        after(
            first.replace("arms = []", "arms = ['count']"),
            "run study.toml --offline",
            1
        ),
        LATER[..1]
    );
}

#[test]
fn a_population_that_left_the_study_is_kept_and_compared_with_a_warning() {
    let scratch = finished();
    scratch.write("study.toml", text("next", "mock/eager"));
    scratch.run("run study.toml").ok();
    scratch
        .run("compare out:next out:own")
        .fails(0, &["`out:own` is from an earlier run"]);
}
