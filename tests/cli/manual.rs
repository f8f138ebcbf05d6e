//! The manual's snippets, commands and links.

use std::fs;
use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::support::{Scratch, files_under, population, study};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = files_under(&root.join("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|own| own == "md"));
    paths
        .chain([root.join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'t>(page: &'t str, language: &str) -> Vec<&'t str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

/// A whole study around a snippet, whose tables replace the study's own.
fn around(snippet: &str) -> String {
    let base = study(
        300,
        &["people", "human", "haiku"]
            .map(|name| population(name, "mock/people"))
            .concat(),
    );
    let snippet = if snippet.contains("# in a population") {
        population("own", "mock/people") + snippet
    } else {
        snippet.to_owned()
    };
    let (mut whole, mut own): (Table, Table) = (base.parse().unwrap(), snippet.parse().unwrap());
    if let (Some(Value::Array(added)), Some(Value::Array(all))) =
        (own.remove("populations"), whole.get_mut("populations"))
    {
        all.retain(|old| added.iter().all(|new| new["name"] != old["name"]));
        all.extend(added);
    }
    whole.extend(own);
    whole.to_string()
}

#[test]
fn every_study_snippet_is_sound_but_for_the_files_that_it_names() {
    let mut checked = 0;
    for (path, page) in pages() {
        for snippet in blocks(&page, "toml") {
            let scratch = Scratch::new();
            let text = match snippet.split([' ', ',', '\n']).nth(1) {
                Some(name @ "mocks/mine.toml") => {
                    (
                        scratch.write(name, snippet),
                        around(&population("own", "mock/mine")),
                    )
                        .1
                }
                Some(name @ "prices.toml") => {
                    (
                        scratch.write(name, snippet),
                        around("prices = 'prices.toml'"),
                    )
                        .1
                }
                _ => around(snippet),
            };
            scratch.write("study.toml", text);
            let ended = scratch.run("check study.toml");
            let lacks_a_file = ["there is no file", "no file matches"]
                .iter()
                .any(|cause| ended.stderr.contains(cause));
            assert!(
                ended.code == Some(0) || lacks_a_file,
                "{}:\n{snippet}\n{}",
                path.display(),
                ended.stderr
            );
            checked += 1;
        }
    }
    let written: usize = pages()
        .iter()
        .map(|(_, page)| page.matches("```toml").count())
        .sum();
    assert!(
        written > 0 && checked == written,
        "{checked} of {written} snippets were checked"
    );
}

#[test]
fn every_command_parses_and_every_link_leads_somewhere() {
    let scratch = Scratch::new();
    for (path, page) in pages() {
        for line in blocks(&page, "sh")
            .into_iter()
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("groundswell "))
        {
            // Arguments are read in order, so a wrong one fails before the help is reached.
            let arguments = [" #", " -- ", " >", " &"]
                .iter()
                .fold(line, |own, mark| own.split(mark).next().unwrap());
            scratch.run(&format!("{arguments} --help")).ok();
        }
        for link in page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.starts_with("http"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.parent().unwrap().join(file)
            };
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(['`', '\'', ',', '[', ']'], "")
                    .replace(' ', "-")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                path.display()
            );
        }
    }
}

#[test]
fn the_tutorial_runs_to_a_report() {
    let (page, scratch) = (include_str!("../../docs/tutorial.md"), Scratch::new());
    scratch.write("people.csv", blocks(page, "csv")[0]);
    scratch.write("study.toml", blocks(page, "toml")[0]);
    scratch.run("run study.toml").ok();
    assert!(
        scratch
            .read("out/report.html")
            .contains("mock-eager amplifies the spread")
    );
}
