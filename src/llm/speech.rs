//! What a reply says, apart from the reasoning and the control tokens that some servers leave in
//! it.

use super::backend::{Finish, Reply};

/// The marks that open and close a block of reasoning.
const REASONING_MARKS: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|end|>"),
];

/// The marks that may stand before the answer in the channels of gpt-oss, in their order.
const CHANNEL_MARKS: [&str; 5] = [
    "<|start|>assistant",
    "<|channel|>final",
    "<|constrain|>json",
    "<|constrain|>JSON",
    "<|message|>",
];

/// What a server may leave at the end of a reply.
const END_TOKENS: [&str; 12] = [
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|return|>",
    "<|END_OF_TURN_TOKEN|>",
    "<｜end▁of▁sentence｜>",
    "<end_of_turn>",
    "<eos>",
    "</s>",
];

/// The part of a reply that is addressed to the user.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Speech<'a> {
    /// It is empty if the reasoning never ends.
    pub text: &'a str,
    pub finish: Finish,
}

impl<'a> Speech<'a> {
    /// Takes reasoning and control tokens off `reply`.
    pub fn of(reply: &'a Reply) -> Self {
        // A reply that stops inside an emoji ends in one such mark. More would be garbled words.
        let text = reply.text.trim();
        let text = text
            .strip_suffix(char::REPLACEMENT_CHARACTER)
            .unwrap_or(text);

        let mut text = text.trim_end();
        if text.contains(['<', '[', '◁']) {
            text = without_marks(text);
        }

        Self {
            text,
            finish: reply.finish,
        }
    }

    /// The speech as the first release took it. Later prompts quote it, so it must never change.
    pub fn as_first_released(reply: &'a Reply) -> Self {
        let mut text = reply.text.as_str();
        for closing_tag in ["</think>", "</thinking>"] {
            if let Some((_, rest)) = text.rsplit_once(closing_tag) {
                text = rest;
            }
        }
        if text.contains("<think") {
            text = "";
        }

        Self {
            text: text.trim(),
            finish: reply.finish,
        }
    }
}

fn without_marks(text: &str) -> &str {
    let mut text = after_reasoning(text);
    for mark in CHANNEL_MARKS {
        text = text.strip_prefix(mark).unwrap_or(text).trim_start();
    }
    while let Some(rest) = END_TOKENS.iter().find_map(|end| text.strip_suffix(end)) {
        text = rest.trim_end();
    }
    text
}

/// What follows the reasoning with which `text` opens.
///
/// Reasoning that comes after other words is left in, since those words may be an answer.
fn after_reasoning(mut text: &str) -> &str {
    // A chat template may have put the opening mark in the prompt.
    for (opening, closing) in REASONING_MARKS {
        if !END_TOKENS.contains(&closing)
            && let Some((reasoning, rest)) = text.split_once(closing)
            && !reasoning.contains(opening)
        {
            text = rest.trim_start();
            break;
        }
    }

    while let Some((_, closing)) = REASONING_MARKS
        .iter()
        .find(|(opening, _)| text.starts_with(opening))
    {
        let Some((_, rest)) = text.split_once(closing) else {
            return "";
        };
        text = rest.trim_start();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spoken(text: &str) -> String {
        Speech::of(&Reply::new(text)).text.to_owned()
    }

    #[test]
    fn reasoning_and_end_tokens_are_taken_off() {
        for text in [
            "<think>A?</think>\nB",
            "A, perhaps.</think>B",
            "[THINK]A?[/THINK]B</s>",
            "B<|im_end|>\n<|endoftext|>",
            "B<|end|>",
            "B\n\u{fffd}",
            "<|channel|>analysis<|message|>A?<|end|><|start|>assistant<|channel|>final<|message|>B\
             <|return|>",
        ] {
            assert_eq!(spoken(text), "B", "{text}");
        }
    }

    #[test]
    fn endless_reasoning_says_nothing_and_words_before_reasoning_stay() {
        assert_eq!(spoken("<think>B"), "");
        assert_eq!(spoken("A \u{fffd}\u{fffd}"), "A \u{fffd}");
        assert_eq!(spoken("A <think>No.</think> B"), "A <think>No.</think> B");
    }
}
