//! No stage leaves old results beside new ones without a word.

use crate::support::{Scratch, population, study};

const LATER: [&str; 4] = ["cascades.csv", "audit.json", "society/adoption.csv", "report.html"];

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
    LATER.into_iter().filter(|name| scratch.path("out").join(name).exists()).collect()
}

#[test]
fn stages_that_change_nothing_keep_everything() {
    let scratch = finished();
    let before = scratch.results("out");
    for stage in ["elicit", "estimate", "simulate"] {
        scratch.run(&format!("{stage} study.toml")).ok();
    }
    assert_eq!((present(&scratch), scratch.results("out")), (LATER.to_vec(), before));
}

#[test]
fn a_stage_removes_what_no_longer_follows_from_it() {
    for (command, left) in
        [("estimate study.toml --seed 9", &[][..]), ("simulate study.toml --seed 9", &["cascades.csv"])]
    {
        let scratch = finished();
        scratch.run(command).fails(0, &["out of date"]);
        assert_eq!(present(&scratch), left, "{command}");
    }
    let scratch = finished();
    scratch.write("study.toml", text("own", "mock/eager"));
    scratch.run("elicit study.toml").fails(0, &["other choices"]);
    let names: Vec<_> = scratch.results("out").into_keys().map(|path| path.display().to_string()).collect();
    assert_eq!(names, ["populations/own/answers.csv", "populations/own/choices.csv"]);
}

#[test]
fn a_population_that_left_the_study_is_kept_and_compared_with_a_warning() {
    let scratch = finished();
    scratch.write("study.toml", text("next", "mock/eager"));
    scratch.run("run study.toml").ok();
    scratch.run("compare out:next out:own").fails(0, &["`out:own` is from an earlier run"]);
}
