//! A whole study, from the examples to a replay.

use crate::support::{Scratch, number, population, study};

fn two_mocks() -> String {
    let diffusion =
        "[diffusion]\nnetworks = [{ generator = 'clustered', nodes = 60 }]\nreplicates = 3\n";
    study(
        40,
        &[
            &*population("people", "mock/people"),
            &population("eager", "mock/eager"),
            diffusion,
        ]
        .concat(),
    )
}

#[test]
fn the_demo_runs_and_replays_byte_for_byte_from_its_journal_alone() {
    let scratch = Scratch::new();
    let printed = scratch.run("demo").ok();
    assert!(
        printed.contains("Mock answers are made up") && !printed.contains('\u{1b}'),
        "{printed}"
    );
    let summary = scratch.json("groundswell-demo/out/summary.json");
    let amplification = |name: &str, end: &str| {
        number(
            &summary,
            &format!("/populations/{name}/simulated_spread/amplification/{end}"),
        )
    };
    assert!(
        amplification("mock-eager", "low") > 1.0 && amplification("mock-cautious", "high") < 1.0
    );

    scratch.copy_journal("groundswell-demo/out", "replay");
    scratch
        .run("run groundswell-demo/study.toml --offline --out replay --threads 1")
        .ok();
    assert_eq!(
        scratch.results("replay"),
        scratch.results("groundswell-demo/out")
    );
    scratch
        .run("run groundswell-demo/study.toml --offline --out empty")
        .fails(1, &["8400 answers are missing"]);
}

#[test]
fn every_example_is_sound_and_no_edited_file_is_overwritten() {
    let scratch = Scratch::new();
    for example in ["messaging-app", "carbon-policy", "homophily", "town-square"] {
        scratch
            .run(&format!("init {example} --example {example}"))
            .ok();
        assert!(
            scratch
                .run(&format!("check {example}/study.toml"))
                .ok()
                .contains("is sound")
        );
        assert!(
            !scratch.path(&format!("{example}/out")).exists(),
            "`check` writes nothing"
        );
    }
    scratch.write("homophily/study.toml", "# mine");
    scratch.run("init homophily").fails(2, &["left as it is"]);
    scratch.write("groundswell-demo/study.toml", two_mocks());
    scratch.run("demo").ok();
    assert_eq!(
        [
            scratch.read("homophily/study.toml"),
            scratch.read("groundswell-demo/study.toml")
        ],
        ["# mine".to_owned(), two_mocks()]
    );
}

#[test]
fn stages_one_by_one_give_what_run_gives_and_another_seed_buys_nothing() {
    let scratch = Scratch::with_study(&two_mocks());
    scratch
        .run("estimate study.toml --out staged")
        .fails(1, &["answers are missing"]);
    for stage in ["elicit", "estimate", "simulate", "report"] {
        scratch
            .run(&format!("{stage} study.toml --out staged"))
            .ok();
    }
    scratch.run("run study.toml").ok();
    let first = scratch.results("out");
    assert_eq!(scratch.results("staged"), first);
    let again = scratch.run("run study.toml");
    assert!(
        !again.stderr.contains("estimating") && !again.stderr.contains("simulating"),
        "{}",
        again.stderr
    );

    scratch.run("estimate study.toml --offline --seed 7").ok();
    assert_ne!(
        scratch.read("out/summary.json"),
        scratch.read("staged/summary.json")
    );
    assert!(
        !scratch.path("out/report.html").exists(),
        "a report of other results is not left behind"
    );
}

#[test]
fn a_bad_study_is_refused_at_its_line_with_a_remedy_and_touches_nothing() {
    let good = two_mocks();
    let scratch = Scratch::with_study(&good);
    scratch.run("run study.toml").ok();
    let (before, journal) = (
        scratch.results("out"),
        scratch.run("journal stats out").ok(),
    );
    for (old, new, remedy) in [
        ("tasks = 12", "taks = 12", "did you mean `tasks`?"),
        ("tasks = 12", "tasks = '12'", "text goes in"),
        ("tasks = 12", "tasks = 100000", "use a value from 1 to 1000"),
        ("count = 40", "file = 'nobody.csv'", "correct the path"),
        ("'mock/eager'", "'mock/eagre'", "did you mean `eager`?"),
        ("name = 'eager'", "name = '../eager'", "without /"),
        (
            "replicates = 3",
            "baseline = 'peeple'",
            "did you mean `people`?",
        ),
        (
            "{ generator = 'clustered', nodes = 60 }",
            "'ties.csv'",
            "correct the path",
        ),
        (
            "replicates = 3",
            "[audit]\narms = ['parafrase']",
            "did you mean `paraphrase`?",
        ),
        (
            "replicates = 3",
            "[society]\nnetwork = { generator = 'random', nodes = 9 }\npopulation = 'eagre'",
            "did you mean `eager`?",
        ),
    ] {
        // New wording would need new calls, so a late refusal would show in the journal.
        scratch.write(
            "study.toml",
            good.replace(old, new).replace("bicycle", "tandem"),
        );
        let line = good[..good.find(old).unwrap()].matches('\n').count() + new.lines().count();
        scratch
            .run("run study.toml")
            .fails(2, &[&format!("study.toml:{line}: "), remedy]);
    }
    scratch
        .run("run absent.toml")
        .fails(2, &["absent.toml", "groundswell init"]);
    assert_eq!(
        (
            scratch.results("out"),
            scratch.run("journal stats out").ok()
        ),
        (before, journal)
    );
}

#[test]
fn choices_import_again_and_personas_can_see_their_counterparts_tasks() {
    let scratch = Scratch::with_study(&study(40, &population("people", "mock/people")));
    scratch.run("run study.toml").ok();
    let file = "[[populations]]\nname = 'people'\nchoices = 'out/populations/people/choices.csv'\n";
    let copied = study(40, &[file, &population("eager", "mock/eager")].concat());
    scratch.write(
        "copy.toml",
        copied.replace(
            "tasks = 12",
            "tasks = 12\ntasks_from = 'people'\norder = 'fixed'",
        ),
    );
    scratch.run("run copy.toml --out copy").ok();
    let thresholds = |out: &str| scratch.read(&format!("{out}/populations/people/thresholds.csv"));
    assert_eq!(thresholds("copy"), thresholds("out"));
    let shown = |name: &str| {
        let rows = scratch
            .rows(&format!("copy/populations/{name}/choices.csv"))
            .into_iter();
        rows.map(|mut row| (row.remove("chosen").is_some(), row))
            .collect::<Vec<_>>()
    };
    assert_eq!(shown("eager"), shown("people"));
}

#[test]
fn a_design_that_cannot_work_is_named_before_any_call() {
    let with = |line: &str| {
        Scratch::with_study(
            &study(9, &population("m", "mock/people"))
                .replace("tasks = 12", &format!("tasks = 12\n{line}")),
        )
    };
    let never = with(
        "prohibited = [{ colour = 'red', size = 'small' }, { colour = 'red', size = 'large' }]",
    );
    never
        .run("run study.toml")
        .fails(2, &["study.toml:", "red"]);
    assert!(!never.path("out").exists());

    let scratch = with("prohibited = [{ colour = 'red', size = 'large' }]");
    scratch.run("elicit study.toml").ok();
    let rows = scratch.rows("out/populations/m/choices.csv");
    let shown = |colour: &str, size: &str| {
        rows.iter()
            .any(|row| row["colour"] == colour && row["size"] == size)
    };
    assert!(shown("red", "small") && !shown("red", "large"));

    let few = scratch
        .read("study.toml")
        .replace("alternatives = 3", "alternatives = 25")
        .replace("0.2, 0.5, 0.8, ", "");
    scratch.write("study.toml", few);
    scratch
        .run("check study.toml")
        .fails(2, &["study.toml:", "alternatives"]);
}

#[test]
fn completions_and_help_are_there() {
    let scratch = Scratch::new();
    assert!(
        scratch
            .run("completions bash")
            .ok()
            .contains("--fail-above")
    );
    assert!(scratch.run("--help").ok().contains("Examples:"));
    scratch.run("run").fails(2, &["<STUDY>"]);
}
