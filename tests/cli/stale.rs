//! No stage leaves old results beside new ones without a word.

use std::fs;
use std::path::PathBuf;

use crate::support::{Scratch, files_under, population, study};

const SWEEP: &str = "cascades.csv";
const AUDIT: &str = "audit.json";
const SOCIETY: &str = "society/adoption.csv";
const REPORT: &str = "report.html";

/// One file of each result that follows from the estimates.
const LATER_RESULTS: [&str; 4] = [SWEEP, AUDIT, SOCIETY, REPORT];

/// Leaves the folder `out` as the first release would have left it, which wrote no manifest.
pub fn remove_manifest(scratch: &Scratch) {
    let path = scratch.path("out/.manifest.json");
    if path.exists() {
        fs::remove_file(path).unwrap();
    }
}

/// A study with every stage and one population. Its last table is the society's.
fn study_of(name: &str, model: &str) -> String {
    let stages = "[estimate]\nmax_iterations = 100\n\
        [diffusion]\nnetworks = [{ generator = 'random', nodes = 20 }]\n\
        [audit]\narms = []\n\
        [society]\nrounds = 1\nnetwork = { generator = 'random', nodes = 5 }\n";
    study(12, &(population(name, model) + stages))
}

fn finished() -> Scratch {
    let scratch = Scratch::with_study(&study_of("first", "mock/people"));
    scratch.run("run study.toml").ok();
    scratch
}

/// Those of the later results that the output folder has.
fn later_results(scratch: &Scratch) -> Vec<&'static str> {
    let mut names = LATER_RESULTS.to_vec();
    names.retain(|name| scratch.path("out").join(name).exists());
    names
}

#[test]
fn stages_that_change_nothing_keep_everything() {
    let scratch = finished();
    let before = scratch.results("out");

    for stage in ["elicit", "estimate", "simulate"] {
        scratch.run(&format!("{stage} study.toml")).ok();
    }
    assert_eq!(later_results(&scratch), LATER_RESULTS);
    assert_eq!(scratch.results("out"), before);
}

#[test]
fn new_estimates_remove_all_later_results() {
    let scratch = finished();
    scratch
        .run("estimate study.toml --seed 9")
        .ok_with_notes(&["out of date"]);
    assert_eq!(later_results(&scratch), [""; 0]);
}

#[test]
fn tables_that_have_lost_their_record_do_not_stay_beside_new_estimates() {
    let scratch = finished();
    for record in ["out/sweep.json", "out/society/society.json"] {
        std::fs::remove_file(scratch.path(record)).unwrap();
    }

    scratch.run("estimate study.toml --seed 9").ok();
    assert_eq!(later_results(&scratch), [""; 0]);
}

#[test]
fn a_sweep_of_new_estimates_removes_the_other_later_results() {
    let scratch = finished();
    scratch
        .run("simulate study.toml --seed 9")
        .ok_with_notes(&["out of date"]);
    assert_eq!(later_results(&scratch), [SWEEP]);
}

#[test]
fn new_choices_remove_all_that_followed_from_the_old_ones() {
    let scratch = finished();
    scratch.write("study.toml", study_of("first", "mock/eager"));
    scratch
        .run("elicit study.toml")
        .ok_with_notes(&["other choices"]);

    let names: Vec<PathBuf> = scratch.results("out").into_keys().collect();
    let expected = [
        "populations/first/answers.csv",
        "populations/first/choices.csv",
    ];
    assert_eq!(names, expected.map(PathBuf::from));
}

#[test]
fn only_what_went_stale_is_removed_and_also_when_a_run_stops() {
    let original = study_of("first", "mock/people") + "population = 'first'\n";
    let scratch = Scratch::with_study(&original);
    scratch.run("run study.toml").ok();

    let second_population = population("second", "mock/eager");
    scratch.write("study.toml", format!("{original}{second_population}"));
    scratch.run("elicit study.toml").ok();
    assert_eq!(later_results(&scratch), [SOCIETY]);

    scratch.write("study.toml", &original);
    scratch.run("run study.toml").ok();
    assert_eq!(later_results(&scratch), LATER_RESULTS);

    scratch.write("study.toml", original.replace("rounds = 1", "rounds = 2"));
    scratch.run("estimate study.toml").ok();
    assert_eq!(later_results(&scratch), [SWEEP, AUDIT]);

    // The journal has no answers for the new arm, so this run stops at the audit.
    let with_new_arm = original.replace("arms = []", "arms = ['count']");
    scratch.write("study.toml", with_new_arm);
    scratch.run("run study.toml --offline").fails(1, &[]);
    assert_eq!(later_results(&scratch), [SWEEP]);
}

#[test]
fn a_population_that_left_the_study_is_kept_and_compared_with_a_warning() {
    let scratch = finished();
    scratch.write("study.toml", study_of("next", "mock/eager"));
    scratch.run("run study.toml").ok();

    scratch
        .run("compare out:next out:first")
        .ok_with_notes(&["`out:first` is from an earlier run"]);
}

/// The labels of a ring of nodes.
const RING: [&str; 6] = ["ann", "bob", "cyd", "dan", "eve", "flo"];

fn write_ring(scratch: &Scratch, labels: [&str; 6]) {
    let mut ties = "from,to\n".to_owned();
    for (index, label) in labels.iter().enumerate() {
        let next = labels[(index + 1) % labels.len()];
        ties += &format!("{label},{next}\n");
    }
    scratch.write("ties.csv", ties);
}

/// Which release wrote an output folder.
#[derive(Clone, Copy, PartialEq)]
enum Writer {
    ThisRelease,
    FirstRelease,
}

/// Checks that a society on [`RING`] is current until its nodes get `new_labels`, and then stale.
#[track_caller]
fn assert_relabelling_is_noticed(new_labels: [&str; 6], writer: Writer) {
    let tables = "[estimate]\nmax_iterations = 20\n\
        [society]\nrounds = 1\nnetwork = 'ties.csv'\nlive_share = 0.5";
    let scratch = Scratch::with_study(&study(4, &(population("first", "mock/people") + tables)));
    write_ring(&scratch, RING);
    scratch.run("run study.toml").ok();

    if writer == Writer::FirstRelease {
        remove_manifest(&scratch);
    }
    scratch.run("report study.toml").ok();
    assert!(scratch.read("out/report.html").contains("Live society"));

    if writer == Writer::FirstRelease {
        remove_manifest(&scratch);
    }
    write_ring(&scratch, new_labels);
    scratch
        .run("report study.toml")
        .ok_with_notes(&["the society was out of date"]);

    assert!(files_under(&scratch.path("out/society")).is_empty());
    assert!(!scratch.read("out/report.html").contains("Live society"));
}

#[test]
fn a_society_is_stale_once_any_node_is_relabelled_with_or_without_a_manifest() {
    for (index, label) in RING.iter().enumerate() {
        // Nodes are ordered by label, so this leaves the network's shape and order as they were.
        let new_label = format!("{label}x");
        let mut labels = RING;
        labels[index] = &new_label;

        assert_relabelling_is_noticed(labels, Writer::ThisRelease);
        assert_relabelling_is_noticed(labels, Writer::FirstRelease);
    }
}
