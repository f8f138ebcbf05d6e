//! Which products the headline averages, and those that the design does not cover.

use super::shown::Shown;
use crate::support::{Scratch, assert_contains, assert_lacks};

const PRICED: &str = "
    personas.count = 30
    populations = [{ name = 'people', model = 'mock/people' }]

    [experiment]
    scenario = 'You are choosing a bicycle.'
    none = 'I would buy none of these.'
    tasks = 12
    alternatives = 3
    social = { name = 'riders', levels = [0.0, 0.5, 1.0] }
    attributes = [
      { name = 'colour', levels = ['red', 'blue'] },
      { name = 'price', kind = 'numeric', levels = [10, 20, 30] },
    ]

    [diffusion]
    networks = [{ generator = 'clustered', nodes = 50 }]
";

const NEVER: &str = r#"A threshold of "never" counts as 1"#;

/// The priced study with a table of products, which has these `rows`.
fn with_products(rows: &str) -> Scratch {
    let scratch = Scratch::with_study(&format!("{PRICED}products = 'lists/range.csv'"));
    scratch.write("lists/range.csv", format!("name,colour,price\n{rows}"));
    scratch
}

#[test]
fn the_headline_says_which_products_it_averages() {
    let shown = Shown::by_run(&Scratch::with_study(PRICED));

    shown.assert_both_say("averages all 6 products that the design's levels allow.");
    shown.assert_both_say(NEVER);

    // Neither the ends of the range nor a value between its levels is outside it.
    let shown = Shown::by_run(&with_products("basic,red,10\nfair,red,25\nbest,blue,30"));

    shown.assert_both_say("only the 3 products listed in range.csv (basic, fair and best).");
    shown.assert_both_say(NEVER);
    shown.assert_neither_says("product-out-of-range");
    assert_lacks(&shown.notes, "product-out-of-range");
}

#[test]
fn a_product_outside_the_designs_range_is_warned_of_before_and_after_the_run() {
    let scratch = with_products("free,red,0\nfair,red,20\ngold,blue,500");
    let warnings = [
        "The product `free` has `price` at 0, outside the design's range of 10 to 30.",
        "The product `gold` has `price` at 500, outside the design's range of 10 to 30.",
    ];

    let checked = scratch.run("check study.toml");
    let shown = Shown::by_run(&scratch);

    assert_lacks(&checked.stderr, "`fair`");
    checked.ok_with_notes(&warnings);
    shown.assert_both_say("product-out-of-range");
    for warning in warnings {
        assert_contains(&shown.notes, warning);
        assert_contains(&shown.terminal, warning);
        assert_contains(&shown.section("finding"), &warning.replace('`', ""));
    }
}

#[test]
fn without_listed_levels_the_range_is_that_of_the_tasks_in_a_file() {
    let scratch = with_products("gold,blue,31");
    scratch.run("elicit study.toml --out first").ok();
    let from_file = "choices = 'first/populations/people/choices.csv'";
    scratch.edit("study.toml", "model = 'mock/people'", from_file);
    scratch.edit("study.toml", ", levels = [10, 20, 30]", "");

    let checked = scratch.run("check study.toml");

    checked.ok_with_notes(&["`price` at 31, outside the design's range of 10 to 30."]);
}
