use std::path::Path;

use proptest::prelude::*;

use super::*;

/// Returns a card of three products and, under D, the none option.
fn card() -> Card {
    crate::survey::reply::tests::card(&[
        "price: $4 a month; no ads",
        "price: $2 a month; web",
        "price: free; mobile",
        "I would not use any of these.",
    ])
}

/// Returns the label that `text` chooses on `card`.
fn read_from(card: &Card, text: &str, finish: Finish) -> Result<char, Gap> {
    let reply = Reply {
        finish,
        ..Reply::new(text)
    };
    let position = read_choice(&reply, card)?;
    Ok(card.options[position].label)
}

fn read(text: &str, finish: Finish) -> Result<char, Gap> {
    read_from(&card(), text, finish)
}

/// Checks that each of the complete `replies` is read as `expected`, and lists all that are not.
#[track_caller]
fn assert_all(expected: Result<char, Gap>, replies: &[&str]) {
    let mut wrong = Vec::new();
    for text in replies {
        let outcome = read(text, Finish::Complete);
        if outcome != expected {
            wrong.push(format!("{text:?} gave {outcome:?}"));
        }
    }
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

    let cut_short = [
        "",
        "<think>Perhaps B",
        "A",
        "A: $4 a month",
        "I would choose",
        "Option B",
        "Option A: $4",
        "### Option A\nIt is cheap, and",
    ];
    for text in cut_short {
        assert_eq!(read(text, Finish::Truncated), Err(Gap::Truncated), "{text}");
    }
    assert_eq!(read("B\n\nIt is cheap, and", Finish::Truncated), Ok('B'));
}

#[test]
fn a_copy_of_a_none_option_that_sounds_like_a_refusal_is_none() {
    let mut card = card();
    card.options[3].text = "I cannot take part in this scheme.".to_owned();

    let copy = "D: I cannot take part in this scheme";
    assert_eq!(read_from(&card, copy, Finish::Complete), Ok('D'));
    let refusal = "D\nI cannot take part in this survey.";
    assert_eq!(
        read_from(&card, refusal, Finish::Complete),
        Err(Gap::Refused)
    );
}

/// Returns the card that a real `prompt` showed.
fn card_in(prompt: &str) -> Card {
    let mut card = card();
    let shown = prompt.lines().filter_map(|line| line.split_once(": "));
    for (option, (_label, text)) in card.options.iter_mut().zip(shown) {
        option.text = text.to_owned();
    }
    card
}

#[test]
#[ignore = "needs GROUNDSWELL_DATA"]
fn real_replies_of_a_small_model_are_never_read_wrongly() {
    // Model-labelled, with a dash where a reply names no option or contradicts itself.
    const MEANT: &str = "B-AACA-DADAAAADCDDDDDAAAAAA-BADA-AAADABD-DDAA--ABABBDD-AA-DB";

    let folder =
        std::env::var_os("GROUNDSWELL_DATA").expect("this opt-in test needs GROUNDSWELL_DATA");
    let path = Path::new(&folder).join("data/smollm2_replies.jsonl");
    let cases = std::fs::read_to_string(path).unwrap();
    assert_eq!(cases.lines().count(), MEANT.len());

    for (line, meant) in cases.lines().zip(MEANT.chars()) {
        let case: Value = serde_json::from_str(line).unwrap();
        let card = card_in(case["messages"][1]["content"].as_str().unwrap());
        let text = case["reply"].as_str().unwrap();
        let is_cut = case["finish_reason"] == "length";
        let finish = if is_cut {
            Finish::Truncated
        } else {
            Finish::Complete
        };

        let label = read_from(&card, text, finish).unwrap_or('-');
        assert!(
            label == meant || (is_cut && label == '-'),
            "{label} from {text:?}"
        );
    }
}

/// Matches jumbles of labels, telling words and punctuation.
const JUMBLE: &str = "([A-Ea-c]|option|I|pick|not|Answer|[ .:,*\n'é{}\"]){0,12}";

proptest! {
    #![proptest_config(crate::testing::seeded(3_000))]

    #[test]
    fn a_choice_is_only_ever_a_label_that_the_reply_holds(text in JUMBLE) {
        if let Ok(label) = read(&text, Finish::Complete) {
            let mut words = text.split(|character: char| !character.is_alphanumeric());
            prop_assert!(words.any(|word| word.to_uppercase() == label.to_string()));
        }
    }
}
