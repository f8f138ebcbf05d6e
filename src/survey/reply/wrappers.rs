//! The tags, boxes and fences in which models dress an answer.

const TAGS: [&str; 14] = [
    "<answer>",
    "</answer>",
    "<choice>",
    "</choice>",
    "<final_answer>",
    "</final_answer>",
    "<response>",
    "</response>",
    "<|begin_of_box|>",
    "<|end_of_box|>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
    "```text",
    "```plaintext",
];

/// LaTeX that only frames its argument or sets its type. A command comes before any that it starts
/// with.
const LATEX: [&str; 9] = [
    "\\boxed", "\\textbf", "\\text", "\\mathbf", "\\mathrm", "\\(", "\\)", "\\[", "\\]",
];

/// Returns `text` without its wrappers. What they held stays, as does all that stood beside them.
pub(super) fn unwrapped(text: &str) -> String {
    let mut text = text.trim_start_matches('#').to_owned();

    // Anywhere else, a dollar sign belongs to a price.
    let is_formula = text.contains("\\boxed") || (text.starts_with('$') && text.ends_with('$'));
    if is_formula {
        text = text.replace('$', " ");
    }

    for wrapper in TAGS.iter().chain(&LATEX) {
        if text.contains(wrapper) {
            text = text.replace(wrapper, " ");
        }
    }
    text.trim().to_owned()
}
