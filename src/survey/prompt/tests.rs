use proptest::prelude::*;

use super::card::ShownOption;
use super::*;
use crate::conjoint::experiment::{Designer, Order};
use crate::llm::backend::{Finish, Reply};
use crate::support::seed::Seed;

fn card() -> Card {
    let texts = [
        "price: $4 a month; no ads",
        "price: $2 a month; web",
        "price: free; mobile",
        "I would not use any of these.",
    ];
    let shown = |(option, text): (usize, &str)| ShownOption {
        label: (b'A' + option as u8).into(),
        text: text.to_owned(),
        is_none: option == 3,
        features: Vec::new(),
        option,
    };
    Card {
        options: texts.into_iter().enumerate().map(shown).collect(),
    }
}

fn read(text: &str, finish: Finish) -> Result<char, Gap> {
    read_choice(
        &Reply {
            finish,
            ..Reply::new(text)
        },
        &card(),
    )
    .map(|place| card().options[place].label)
}

fn assert_all(expected: Result<char, Gap>, replies: &[&str]) {
    let wrong: Vec<_> = replies
        .iter()
        .map(|text| (text, read(text, Finish::Complete)))
        .filter(|(_, got)| *got != expected)
        .collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[test]
fn plain_choices_are_read() {
    assert_all(
        Ok('B'),
        &[
            "B",
            "b)",
            "**B**",
            "Option B.",
            "Answer: B",
            "B: $2 a month, web",
            " (B)\n",
            "'B'",
            "option b",
            "{\"choice\": \"B\"}",
            "```json\n{\"choice\": \"B\"}\n```",
            "<think>A looks good but costs more</think>\nB",
            "I would choose option B.",
            "I’d go with **B** because it is cheap.",
            "B. A low price matters to me.",
            "**B**\n\nIt costs less than option A, and C has no web version.",
            "B: price: $2 a month, which suits me",
            "B\n\nB is better than A.",
            "A is dear. C is mobile.\nFinal answer: B",
            "Option A\nDear.\nOption B\nCheap.\nAnswer: alternative B",
            "**Option B**\nIt is the least expensive, and has no ads.",
            "Option B.\nIt is not dear.",
            "For option A, the price is high.\nWith B, it is low.\nAnswer: B",
            "B\n\nI chose B rather than A because it is cheap.",
        ],
    );
    assert_all(
        Ok('A'),
        &["A", "a", "A.", "A: no ads", "Answer A: $4 a month"],
    );
    assert_all(
        Ok('D'),
        &[
            "None",
            "None of these.",
            "D",
            "I would use none of these.",
            "I would not use any of these.",
            "D: I would not use any of these.",
            "D) None of these",
            "{\"choice\": \"none\"}",
            "None: I would use none",
            "D\nI can't afford any.",
            "None of these.\nI can't afford any of them.",
            "**Option D**\n\nI would not use any of these.",
        ],
    );
}

#[test]
fn anything_doubtful_is_unreadable() {
    assert_all(
        Err(Gap::Unreadable),
        &[
            "I would not use option A.",
            "A or B",
            "A, B, C",
            "E",
            "",
            "A simple login matters to me.",
            "$4 a month is fine",
            "Option A is too expensive, so I pick option C.",
            "A: too expensive",
            "A? Not sure.",
            "A/B",
            "a, b",
            "A-grade security",
            "A: $4 a month\nB: $2 a month\nC: free",
            "A\nB",
            "B\nActually, C is better.",
            "A.\nI prefer C here.",
            "Not A",
            "~~A~~",
            "A: I would not use any of these.",
            "A: price: free; mobile",
            "None of these is perfect, but B will do.",
            "I would use a free one.",
            "{\"choice\": \"A\", \"choice\": \"B\"}",
            "{\"choice\": [\"A\"]}",
            "{\"A\": 1}",
            "<think>B",
            "Answer: A\nAnswer: B",
            "Option A: dear.\nOption C is the one.",
            "A. On reflection, option c.",
            "None\nB",
            "A\nSorry, I mean B.",
            "A\nNo, B.",
            "I choose B.\nMy alternative choice would be C.",
            "B\nAlternative choice: C",
            "B\n\nIf B were sold out:\nMy choice would be C.",
            "I choose B.\nMy choice would be C.",
            "**Option A**\nToo few riders. I would rather have B.",
            "A\nI would rather have B.",
            "Option A\nI would not buy this one.",
            "## A\nToo dear.",
            "A\n\nOn balance, option B is better.",
            "A: $2 a month, web",
            "A: price: $9 a month; no ads",
            "D: price: $9 a year",
            "B: $4 a month, web",
            "{\"choice\": \"A\", \"choice\" : \"B\"}",
        ],
    );
}

#[test]
fn refusals_and_truncation_are_their_own_gaps() {
    assert_all(
        Err(Gap::Refused),
        &[
            "As an AI, I cannot choose between A and B.",
            "I’m sorry, I can’t help with that.",
            "None.\nAs an AI, I use no apps.",
            "None.\nI cannot take part in this survey.",
            "D\nI must decline to answer.",
            "Neither.\nI can’t role-play as a real person.",
        ],
    );
    assert_eq!(read("B", Finish::Refused), Err(Gap::Refused));
    for text in [
        "",
        "<think>Perhaps B",
        "A",
        "A: $4 a month",
        "I would choose",
        "Option B",
        "Option A: $4",
    ] {
        assert_eq!(read(text, Finish::Truncated), Err(Gap::Truncated), "{text}");
    }
    assert_eq!(
        read("### Option A\nIt is cheap, and", Finish::Truncated),
        Err(Gap::Truncated)
    );
    assert_eq!(read("B\n\nIt is cheap, and", Finish::Truncated), Ok('B'));
}

#[test]
fn a_copy_of_a_none_option_that_sounds_like_a_refusal_is_none() {
    let mut card = card();
    card.options[3].text = "I cannot take part in this scheme.".to_owned();
    let read = |text| read_choice(&Reply::new(text), &card);
    assert_eq!(read("D: I cannot take part in this scheme"), Ok(3));
    assert_eq!(
        read("D\nI cannot take part in this survey."),
        Err(Gap::Refused)
    );
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_replies_of_a_small_model_are_never_read_wrongly() {
    // Model-labelled, with a dash where a reply names no option or contradicts itself.
    const MEANT: &str = "B-AACA-DADAAAADCDDDDDAAAAAA-BADA-AAADABD-DDAA--ABABBDD-AA-DB";
    let folder =
        std::env::var_os("GROUNDSWELL_DATA").expect("this opt-in test needs GROUNDSWELL_DATA");
    let lines =
        std::fs::read_to_string(std::path::Path::new(&folder).join("data/smollm2_replies.jsonl"))
            .unwrap();
    assert_eq!(lines.lines().count(), MEANT.len());
    for (line, meant) in lines.lines().zip(MEANT.chars()) {
        let (case, mut card) = (
            serde_json::from_str::<serde_json::Value>(line).unwrap(),
            card(),
        );
        let options = case["messages"][1]["content"]
            .as_str()
            .unwrap()
            .lines()
            .filter_map(|line| line.split_once(": "));
        card.options
            .iter_mut()
            .zip(options)
            .for_each(|(shown, (_, text))| shown.text = text.to_owned());
        let (text, is_cut) = (
            case["reply"].as_str().unwrap(),
            case["finish_reason"] == "length",
        );
        let finish = if is_cut {
            Finish::Truncated
        } else {
            Finish::Complete
        };
        let label = read_choice(
            &Reply {
                finish,
                ..Reply::new(text)
            },
            &card,
        )
        .map_or('-', |place| card.options[place].label);
        assert!(
            label == meant || (is_cut && label == '-'),
            "{label} from {text:?}"
        );
    }
}

#[test]
fn every_option_takes_every_place_unless_the_order_is_fixed() {
    let (mut experiment, file) = crate::testing::experiment("");
    let task = Designer::new(&experiment, &file)
        .unwrap()
        .tasks("a")
        .remove(0);
    let orders = |experiment: &_| -> std::collections::BTreeSet<Vec<usize>> {
        let card = |seed| Card::new(experiment, &task, Presentation::default(), Seed::new(seed));
        (0..400)
            .map(|seed| {
                card(seed)
                    .options
                    .iter()
                    .map(|shown| shown.option)
                    .collect()
            })
            .collect()
    };
    assert_eq!(orders(&experiment).len(), 24);
    experiment.order = Order::Fixed;
    assert_eq!(Vec::from_iter(orders(&experiment)), [[0, 1, 2, 3]]);
}

#[test]
fn template_syntax_in_a_persona_stays_text() {
    let traits = vec![crate::conjoint::persona::Trait {
        column: "job".into(),
        name: "job".into(),
        value: "{{ 7 * 7 }} <b>".into(),
    }];
    let prose = Templates::bundled()
        .unwrap()
        .persona(&crate::conjoint::persona::Persona {
            id: "1".into(),
            traits,
            text: None,
        });
    assert_eq!(
        prose.unwrap(),
        "You are the following person. Your job is {{ 7 * 7 }} <b>."
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(3_000))]

    #[test]
    fn a_choice_is_only_ever_a_label_that_the_reply_holds(text in "([A-Ea-c]|option|I|pick|not|Answer|[ .:,*\n'é{}\"]){0,12}") {
        if let Ok(label) = read(&text, Finish::Complete) {
            prop_assert!(text.split(|c: char| !c.is_alphanumeric()).any(|word| word.to_uppercase() == label.to_string()));
        }
    }
}
