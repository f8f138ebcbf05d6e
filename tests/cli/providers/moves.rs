//! One server's results never pass for another's, even if both give the same answers.

use super::lab::Lab;
use super::protocol::Call;
use super::server::Server;

const SWEEP: &str = "[diffusion]\nnetworks = [{ generator = 'random', nodes = 20 }]";
const SHARD: &str = "simulate study.toml --shard 1/1";
const MERGE: &str = "merge study.toml";
const STALE_ESTIMATES: &str = "the estimates for `bot` are missing or out of date";

/// Azure has no address of its own, so no study here can fall back on a real server.
const ADDRESS_VARIABLE: &str = "AZURE_OPENAI_ENDPOINT";
const KEY: (&str, &str) = ("AZURE_OPENAI_API_KEY", "made-up-for-this-test");

/// A study whose estimates and only shard are finished, so that a merge would succeed.
fn ready_to_merge() -> Lab {
    let lab = Lab::with_tables("azure", 4, SWEEP);
    for command in ["elicit study.toml", "estimate study.toml", SHARD] {
        lab.scratch.run(command).ok();
    }
    lab
}

/// The same, for a study whose address came from a variable.
fn ready_to_merge_by_variable() -> Lab {
    let lab = Lab::with_tables("azure", 4, SWEEP).without_base_url();
    let address = lab.server.url();
    for command in ["elicit study.toml", "estimate study.toml", SHARD] {
        lab.run_with(command, &[(ADDRESS_VARIABLE, &address), KEY])
            .ok();
    }
    lab
}

#[track_caller]
fn assert_sweep_is_refused(lab: &Lab, variables: &[(&str, &str)]) {
    for command in [SHARD, MERGE] {
        lab.run_with(command, variables)
            .fails(1, &[STALE_ESTIMATES]);
    }
    assert!(!lab.scratch.path("out/cascades.csv").exists());
}

#[track_caller]
fn assert_sweep_finishes(lab: &Lab) {
    for command in [SHARD, MERGE] {
        assert!(lab.calls_of(command).is_empty());
    }
    assert!(lab.scratch.path("out/cascades.csv").exists());
}

#[test]
fn shards_and_their_merge_are_refused_while_base_url_is_another() {
    let lab = ready_to_merge();
    let other_server = Server::start();
    lab.edit(&lab.server.url(), &other_server.url());
    assert_sweep_is_refused(&lab, &[]);
    assert_eq!(other_server.connections(), 0);

    lab.edit(&other_server.url(), &lab.server.url());
    assert_sweep_finishes(&lab);
}

#[test]
fn shards_and_their_merge_are_refused_once_base_url_is_removed() {
    let lab = ready_to_merge().without_base_url();
    assert_sweep_is_refused(&lab, &[]);
}

#[test]
fn shards_and_their_merge_are_refused_when_the_variable_names_another_server() {
    let lab = ready_to_merge_by_variable();
    let other_server = Server::start();
    assert_sweep_is_refused(&lab, &[(ADDRESS_VARIABLE, &other_server.url())]);
}

#[test]
fn a_shard_runs_on_a_machine_that_lacks_the_variable_with_the_address() {
    assert_sweep_finishes(&ready_to_merge_by_variable());
}

#[test]
fn the_same_address_may_move_from_the_study_to_a_variable() {
    let society = "[society]\nrounds = 1\nnetwork = { generator = 'random', nodes = 4 }";
    let lab = Lab::with_tables("azure", 4, society);
    lab.scratch.run("run study.toml").ok();
    let results = lab.scratch.results("out");

    let lab = lab.without_base_url();
    let address = format!("{}/v1", lab.server.url());
    lab.run_with("report study.toml", &[(ADDRESS_VARIABLE, &address)])
        .ok();
    assert_eq!(lab.scratch.results("out"), results);
}

/// A finished audit and society. The judge has a server of its own, which is returned too.
fn audited_society() -> (Lab, Server) {
    let judges_server = playing_server();
    let tables = format!(
        "[[judges]]\nname = 'judge'\nmodel = 'openai-compatible/m'\nbase_url = '{}/v1'\n\
         [audit]\narms = ['none-position']\n\
         [society]\nrounds = 1\nnetwork = {{ generator = 'random', nodes = 4, degree = 2 }}",
        judges_server.url()
    );

    let lab = Lab::with_tables("openai-compatible", 4, &tables);
    lab.scratch.run("run study.toml").ok();
    (lab, judges_server)
}

fn playing_server() -> Server {
    let server = Server::start();
    server.behave(Call::play_along);
    server
}

#[test]
fn a_society_and_an_audit_are_stale_once_their_population_has_moved() {
    let (lab, _judges_server) = audited_society();
    let choices = lab.scratch.read("out/populations/bot/choices.csv");

    let new_server = playing_server();
    lab.edit(&lab.server.url(), &new_server.url());
    lab.elicit("").ok();
    assert_eq!(lab.scratch.read("out/populations/bot/choices.csv"), choices);

    let warnings = ["the society was out of date", "the audit was out of date"];
    lab.scratch
        .run("report study.toml")
        .ok_with_notes(&warnings);
    assert!(!lab.scratch.path("out/society/society.json").exists());
    assert!(!lab.scratch.path("out/audit.json").exists());
}

#[test]
fn only_the_audit_is_stale_once_its_judge_has_moved() {
    let (lab, judges_server) = audited_society();
    let new_server = playing_server();
    lab.edit(&judges_server.url(), &new_server.url());

    lab.scratch
        .run("report study.toml")
        .ok_with_notes(&["the audit was out of date"]);
    assert!(!lab.scratch.path("out/audit.json").exists());
    assert!(lab.scratch.path("out/society/society.json").exists());
    assert_eq!(new_server.connections(), 0);
}
