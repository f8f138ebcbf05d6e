//! The response to peers, and the shares that were never shown.

use super::shown::Shown;
use crate::support::{
    Scratch, assert_contains, assert_lacks, assert_near, figure, number, population, study,
};

#[test]
fn the_curve_is_drawn_beside_the_line_and_the_report_says_which_is_used() {
    let tables = population("people", "mock/concave")
        + &population("eager", "mock/eager")
        + "[diffusion]\nnetworks = [{ generator = 'clustered', nodes = 100, count = 2 }]\n\
           seed_share = 0.05\nreplicates = 6\n[estimate]\nsocial_response = 'linear'";
    let scratch = Scratch::with_study(&study(80, &tables));
    scratch.write("mocks/concave.toml", "social_power = 0.5");

    let shown = Shown::by_run(&scratch);

    let section = shown.section("response");
    assert_contains(&section, "people (mock): thresholds use the line");
    assert_contains(&section, "The response of people (mock) clearly departs");
    assert_contains(&section, "0% 20% 50% 80% 100% share of peers shown");
    assert_contains(&shown.section("methods"), "Utility was linear");
    shown.assert_neither_says("no level was shown");

    scratch.edit("study.toml", "'linear'", "'monotone'");
    let shown = Shown::by_run(&scratch);

    let section = shown.section("response");
    assert_contains(&section, "people (mock): thresholds use the curve");
    assert_lacks(&section, "use the straight line");
    assert_contains(&shown.section("methods"), "one monotone curve");
    shown.assert_both_say("shares of peers at which no level was shown");
    shown.assert_both_say("To narrow this, add social levels near");

    let at_one_fifth = &scratch.rows("out/figures/response.csv")[1];
    assert_eq!(at_one_fifth["used"], "curve");
    assert_near(figure(at_one_fifth, "share"), 0.2, 1e-6);
    assert_near(figure(at_one_fifth, "line"), 0.2, 1e-6);
    assert_near(figure(at_one_fifth, "response"), 0.2_f64.sqrt(), 0.1);
    let summary = scratch.json("out/summary.json");
    let low = number(&summary, "/populations/people/social_curve/response/1/low");
    assert_near(figure(at_one_fifth, "low"), low, 1e-6);

    let saved = scratch.read("out/figures/response.svg");
    assert_eq!(saved.matches("data-band").count(), 2);
    assert_eq!(saved.matches("stroke-dasharray").count(), 2);
}
