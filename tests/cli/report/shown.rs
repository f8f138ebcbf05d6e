//! What a command showed, as a reader sees it.

use crate::support::{Scratch, assert_contains, assert_lacks};

/// The words of the terminal and of the report, each on one line.
pub struct Shown {
    pub terminal: String,
    pub notes: String,
    html: String,
}

impl Shown {
    /// Runs `study.toml` into the folder `out`.
    #[track_caller]
    pub fn by_run(scratch: &Scratch) -> Self {
        Self::by(scratch, "run", "out")
    }

    /// Gives `study.toml` to a `command` that writes a report into the folder `out`.
    #[track_caller]
    pub fn by(scratch: &Scratch, command: &str, out: &str) -> Self {
        let ended = scratch.run(&format!("{command} study.toml --out {out}"));
        Self {
            notes: on_one_line(&ended.stderr),
            terminal: on_one_line(&ended.ok()),
            html: scratch.read(&format!("{out}/report.html")),
        }
    }

    /// The words of the whole report.
    pub fn report(&self) -> String {
        words(between(&self.html, "<main>", "</main>"))
    }

    /// The words of the report's section with this `id`.
    #[track_caller]
    pub fn section(&self, id: &str) -> String {
        let opening = format!(r#"<section id="{id}">"#);
        words(between(&self.html, &opening, "</section>"))
    }

    /// The report's first headline.
    #[track_caller]
    pub fn headline(&self) -> String {
        words(between(&self.html, r#"<p class="headline">"#, "</p>"))
    }

    /// Checks that the terminal and the report's finding both say `phrase`.
    #[track_caller]
    pub fn assert_both_say(&self, phrase: &str) {
        assert_contains(&self.terminal, phrase);
        assert_contains(&self.section("finding"), phrase);
    }

    /// Checks that `phrase` is nowhere in the terminal or the report.
    #[track_caller]
    pub fn assert_neither_says(&self, phrase: &str) {
        assert_lacks(&self.terminal, phrase);
        assert_lacks(&self.report(), phrase);
    }
}

#[track_caller]
fn between<'t>(text: &'t str, opening: &str, closing: &str) -> &'t str {
    let (_, rest) = text.split_once(opening).expect(opening);
    rest.split_once(closing).expect(closing).0
}

/// Puts a space in place of each tag.
fn words(html: &str) -> String {
    let mut text = String::new();
    for part in html.split('<') {
        text += part.split_once('>').map_or(part, |(_, after)| after);
        text.push(' ');
    }
    let text = text
        .replace("&quot;", "\"")
        .replace("&#x27;", "'")
        .replace("&#x2f;", "/");
    on_one_line(&text)
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
