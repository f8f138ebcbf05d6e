use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use serde::Deserialize;

use super::*;
use crate::support::toml_file::TomlFile;
use crate::survey::prompt::ShownOption;

const OPTIONS: [&str; 4] = [
    "price: $4 a month; no ads",
    "price: $2 a month; web",
    "price: free; mobile",
    "I would not use any of these.",
];

/// One language's part of a file in `tests/fixtures/replies`.
#[derive(Deserialize)]
struct Corpus {
    options: Vec<String>,
    replies: Vec<LabelledReply>,
}

#[derive(Deserialize)]
struct LabelledReply {
    text: String,
    means: String,
    #[serde(default)]
    cut: bool,
}

impl LabelledReply {
    fn reply(&self) -> Reply {
        let finish = if self.cut {
            Finish::Truncated
        } else {
            Finish::Complete
        };
        Reply {
            finish,
            ..Reply::new(&self.text)
        }
    }

    fn position(&self) -> Option<usize> {
        ["A", "B", "C", "D"]
            .iter()
            .position(|label| *label == self.means)
    }
}

fn fixture(name: &str) -> TomlFile {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/replies");
    TomlFile::read(&folder.join(name)).unwrap()
}

fn corpora(name: &str) -> BTreeMap<String, Corpus> {
    fixture(name).parse().unwrap()
}

fn language(code: &str) -> Arc<Language> {
    Language::bundled(code)
        .or_else(|_| Language::parse(fixture(&format!("{code}.toml"))))
        .unwrap()
}

/// A card whose last option is the none option.
pub(super) fn card(texts: &[impl AsRef<str>]) -> Card {
    let mut options = Vec::new();
    for ((option, text), label) in texts.iter().enumerate().zip('A'..) {
        options.push(ShownOption {
            label,
            text: text.as_ref().to_owned(),
            is_none: option + 1 == texts.len(),
            features: Vec::new(),
            option,
        });
    }
    Card { options }
}

fn reader<'a>(card: &'a Card, language: &'a Language) -> ChoiceReplyReader<'a> {
    ChoiceReplyReader {
        card,
        phrases: &language.phrases,
        confirmation: &|| Ok(String::new()),
    }
}

fn read(code: &str, text: &str) -> Result<char, Gap> {
    let card = card(&OPTIONS);
    let position = reader(&card, &language(code)).read(Speech::of(&Reply::new(text)))?;
    Ok(card.options[position].label)
}

fn first_reading(text: &str, finish: Finish) -> FirstReading {
    let reply = Reply {
        finish,
        ..Reply::new(text)
    };
    reader(&card(&OPTIONS), &Language::english()).read_as_first_released(&reply)
}

#[test]
fn what_is_understood_in_full_is_read_at_once() {
    for text in [
        "B",
        "b)",
        "**B**",
        "# Option B",
        "Ｂ",
        "Answer: B",
        "I would choose option B.",
        "B: price: $2 a month; web",
        "B - price: $2 a month; web",
        "price: $2 a month; web",
        "{\"choice\": \"B\"}",
        "```json\n{\"choice\": \"B\"}\n```",
        "[THINK]A is dear.[/THINK]B",
        "<answer>B</answer>",
        "B<|im_end|>",
        "\\boxed{\\text{B}}",
        "The final answer is $\\boxed{B}$.",
        "<|channel|>analysis<|message|>A?<|end|><|start|>assistant<|channel|>final<|message|>B",
    ] {
        assert_eq!(read("en", text), Ok('B'), "{text}");
    }

    for text in [
        "None",
        "I would use none of these.",
        "D: I would not use any of these.",
        "D) None of these",
        "None: I would use none",
        "{\"choice\": \"none\"}",
    ] {
        assert_eq!(read("en", text), Ok('D'), "{text}");
    }
}

#[test]
fn a_letter_that_its_punctuation_makes_into_something_else_is_no_label() {
    for text in [":D", ";D", "!B", "C'", "C’", "```c\n```"] {
        assert_eq!(read("fr", text), Err(Gap::Unreadable), "{text}");
    }
    for text in ["'C'", "```\nC\n```", "```C```"] {
        assert_eq!(read("fr", text), Ok('C'), "{text}");
    }
}

#[test]
fn set_phrases_are_read_in_the_studys_language_and_in_english() {
    let cases = [
        ("de", "Antwort: B", 'B'),
        ("de", "Ich wähle Option B.", 'B'),
        ("de", "Keine davon.", 'D'),
        ("de", "Answer: C", 'C'),
        ("fr", "Je choisis l’option A.", 'A'),
        ("es", "Elijo la opción C.", 'C'),
        ("pt", "Escolho a B.", 'B'),
        ("zh", "答案：B", 'B'),
        ("zh", "我选择选项C。", 'C'),
        ("ja", "Bを選びます。", 'B'),
        ("nl", "Ik kies optie B.", 'B'),
    ];
    for (code, text, label) in cases {
        assert_eq!(read(code, text), Ok(label), "{text}");
    }

    assert_eq!(read("en", "Antwort: B"), Err(Gap::Unreadable));
    assert_eq!(read("pt", "Escolho A, B"), Err(Gap::Unreadable));
}

/// Replies that the first release took for a choice that they do not make.
const MISREAD: [&str; 9] = [
    "A\n\nLet me change my answer to C.",
    "A\nNein, doch lieber C.",
    "A: 太贵了，我选C。",
    "{\"choice\":\"A\",\"final_choice\":\"C\"}",
    "A: zu teuer, die nehme ich nicht.",
    "Option A: overpriced for what it does.",
    "A ❌",
    "A\n\nActually, I wouldn't use any of them.",
    "As an AI I cannot choose. A sample response would be:\nAnswer: B",
];
const CUT_OFF: &str = "Okay, option B: popular, on the web. Let me compare it with the";

#[test]
fn a_label_with_anything_else_is_never_a_choice() {
    for code in Language::codes() {
        for text in MISREAD {
            assert!(read(code, text).is_err(), "{code}: {text}");
        }
    }
}

#[test]
fn a_reply_that_was_cut_off_is_never_a_choice() {
    for text in ["B", "{\"choice\": \"B\"}", CUT_OFF] {
        let finish = Finish::Truncated;
        let reading = reader(&card(&OPTIONS), &Language::english()).read(Speech { text, finish });
        assert_eq!(reading, Err(Gap::Truncated), "{text}");
    }
}

#[test]
fn a_reply_that_may_be_unfinished_or_negated_is_no_choice() {
    for text in ["I would choose a", "Option A:", "A ):", "!A"] {
        assert_eq!(read("en", text), Err(Gap::Unreadable), "{text}");
    }
}

#[test]
fn words_that_fit_two_options_are_no_choice() {
    let card = card(&["Option B", "red", "red", "Neither."]);
    for text in ["Option B", "red"] {
        let reading = reader(&card, &Language::english()).read(Speech::of(&Reply::new(text)));
        assert_eq!(reading, Err(Gap::Unreadable), "{text}");
    }
}

#[test]
fn no_awkward_reply_is_read_as_another_choice() {
    let mut count = 0;
    let mut wrong = Vec::new();
    for (code, corpus) in corpora("awkward.toml") {
        let card = card(&corpus.options);
        let language = language(&code);
        for case in &corpus.replies {
            count += 1;
            let reading = reader(&card, &language).read(Speech::of(&case.reply()));
            if reading.is_ok() && reading.ok() != case.position() {
                wrong.push(format!("{code}: {:?} gave {reading:?}", case.text));
            }
        }
    }
    assert!(count >= 300, "{count}");
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_first_releases_plain_misreadings_are_found() {
    for text in MISREAD {
        let reading = first_reading(text, Finish::Complete);
        assert_eq!(reading, FirstReading::Misread, "{text}");
    }
    let reading = first_reading(CUT_OFF, Finish::Truncated);
    assert_eq!(reading, FirstReading::Misread);
}

#[test]
fn what_the_first_release_read_rightly_keeps_its_choice() {
    let mut kept = 0;
    let mut lost = Vec::new();
    let corpora = corpora("awkward.toml")
        .into_values()
        .chain(corpora("chatty.toml").into_values());
    for corpus in corpora {
        let card = card(&corpus.options);
        for case in &corpus.replies {
            let reply = case.reply();
            let Some(meant) = case.position() else {
                continue;
            };
            if first_release::read_choice(&reply, &card) != Ok(meant) {
                continue;
            }

            match reader(&card, &Language::english()).read_as_first_released(&reply) {
                FirstReading::Understood(read) | FirstReading::Loose(read) if read == meant => {
                    kept += 1;
                }
                other => lost.push(format!("{:?} gave {other:?}", case.text)),
            }
        }
    }
    assert!(kept > 40, "{kept}");
    assert!(lost.is_empty(), "{lost:#?}");

    for text in [
        "B\n\nWerbung: keine",
        "B\n\nA is overpriced, as is C.",
        "B\n\nRuled out A and C on price.",
        "B\nOverpriced plans don't suit me.",
        "B. Jamais de publicité",
        "B\n\nI take that back about prices; privacy is key.",
        "B\n❌ ads\n✅ web",
        "B\n排除了收费的选项。",
        "B\nPlutôt d'accord.",
        "B\nI would make that a priority.",
        "B\n\nThe others cost money, I would not use any of them.",
        "{\"choice\": \"B\", \"actual_cost\": \"none\"}",
        "B: zu teuer, aber ich nehme es.",
        "B\n\nSi fuera gratis, elijo la opción C.",
        "B\n\nJe la préfère plutôt que A.",
        "{\"choice\": \"B\", \"second_choice\": \"C\"}",
    ] {
        let reading = first_reading(text, Finish::Complete);
        assert_eq!(reading, FirstReading::Loose(1), "{text}");
    }
    let reading = first_reading("B\n\nIt is cheap, and", Finish::Truncated);
    assert_eq!(reading, FirstReading::Loose(1));
}

#[test]
fn a_plain_choice_that_the_first_release_lost_is_found_in_any_language() {
    for text in ["<answer>B</answer>", "Antwort: B", "答案：B"] {
        let reading = first_reading(text, Finish::Complete);
        assert_eq!(reading, FirstReading::Overlooked(1), "{text}");
    }
}

/// Matches jumbles of labels, telling words and punctuation.
const JUMBLE: &str = "([A-Ea-c]|option|I|pick|not|Answer|[ .:,*\n'é{}\"]){0,12}";

proptest! {
    #![proptest_config(crate::testing::seeded(3_000))]

    #[test]
    fn a_choice_is_the_only_label_that_the_reply_holds(text in JUMBLE) {
        if let Ok(label) = read("en", &text) {
            let words = text.split(|character: char| !character.is_alphanumeric());
            let mut labels = words.map(str::to_uppercase).filter(|word| word.len() == 1 && word != "I");
            prop_assert_eq!(labels.next(), Some(label.to_string()));
            prop_assert_eq!(labels.next(), None);
            prop_assert!(!text.contains("not"));
        }
    }
}
