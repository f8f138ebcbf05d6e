//! The prompt templates: bundled ones, unless the study has its own.
//!
//! Prompts are part of every cache key, so a bundled template's output must never change.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, context};
use serde::Serialize;

use crate::conjoint::persona::Persona;
use crate::support::error::suggest;
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

macro_rules! bundled {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../../prompts/", $name, ".jinja")))),*] };
}

const MAX_INSTRUCTIONS: u64 = 200_000;
const MAX_PROMPT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Templates {
    environment: Environment<'static>,
    sources: BTreeMap<&'static str, TomlFile>,
}

impl Templates {
    pub const BUNDLED: &[(&str, &str)] = bundled![
        "persona",
        "system",
        "task",
        "reask",
        "paraphrased-system",
        "paraphrased-task",
        "probe-guess",
        "probe-grade",
        "probe-steering",
        "society-system",
        "society-turn",
        "society-reflect",
        "society-question",
    ];

    pub const SURVEY: [&str; 4] = ["persona", "system", "task", "reask"];
    pub const PROBES: [&str; 3] = ["probe-guess", "probe-grade", "probe-steering"];
    pub const SOCIETY: [&str; 4] = [
        "society-system",
        "society-turn",
        "society-reflect",
        "society-question",
    ];

    pub fn bundled() -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_fuel(Some(MAX_INSTRUCTIONS));
        environment.set_recursion_limit(50);
        let syntax = minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build();
        environment.set_syntax(syntax.map_err(|error| Error::failure(error.to_string()))?);
        let mut templates = Self {
            environment,
            sources: BTreeMap::new(),
        };
        for &(name, text) in Self::BUNDLED {
            templates.set(
                name,
                TomlFile {
                    path: format!("the bundled {name}.jinja").into(),
                    text: text.to_owned(),
                },
            )?;
        }
        Ok(templates)
    }

    /// Replaces each template for which `folder` has a file.
    pub fn overridden_from(mut self, folder: &Path) -> Result<Self> {
        let mut paths: Vec<_> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        paths.sort();
        for path in paths.iter().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "jinja")
        }) {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let Some(&name) = self.sources.keys().find(|name| **name == stem) else {
                let error = Error::input("no prompt has this name").in_file(path);
                return Err(error.remedy(suggest(&stem, self.sources.keys())));
            };
            self.set(name, TomlFile::read(path)?)?;
        }
        Ok(self)
    }

    /// Uses the paraphrases in place of the survey's own wording.
    pub fn paraphrased(mut self) -> Result<Self> {
        self.set("system", self.sources["paraphrased-system"].clone())?;
        self.set("task", self.sources["paraphrased-task"].clone())?;
        Ok(self)
    }

    fn set(&mut self, name: &'static str, source: TomlFile) -> Result<()> {
        self.environment
            .add_template_owned(name, source.text.clone())
            .map_err(|error| located(&source, &error))?;
        self.sources.insert(name, source);
        Ok(())
    }

    /// The text of these templates, for stamping results.
    pub fn texts(&self, names: &[&str]) -> Vec<&str> {
        names
            .iter()
            .map(|&name| self.sources[name].text.as_str())
            .collect()
    }

    /// Values go in as data, so braces in a persona's text are never run.
    pub fn render(&self, name: &str, values: impl Into<minijinja::Value>) -> Result<String> {
        let source = &self.sources[name];
        let text = self
            .environment
            .get_template(name)
            .and_then(|template| template.render(values));
        let text = text.map_err(|error| located(source, &error))?;
        if text.len() > MAX_PROMPT_BYTES {
            let error = Error::input(format!(
                "this prompt is past the limit of {} MB",
                MAX_PROMPT_BYTES >> 20
            ));
            return Err(error
                .in_file(&source.path)
                .remedy("shorten the template, or the persona's text"));
        }
        Ok(text.trim().to_owned())
    }

    pub fn render_value(&self, name: &str, values: &impl Serialize) -> Result<String> {
        self.render(name, Serde(values))
    }

    /// A persona in prose.
    pub fn persona(&self, persona: &Persona) -> Result<String> {
        let by_column: BTreeMap<&str, &str> = persona
            .traits
            .iter()
            .map(|own| (&*own.column, &*own.value))
            .collect();
        let values = context! {
            id => persona.id.as_str(), traits => Serde(&persona.traits), persona => Serde(by_column), text => Serde(&persona.text),
        };
        self.render("persona", values)
    }

    pub fn reask(&self, prompt: &str) -> Result<String> {
        self.render("reask", context! { prompt })
    }
}

fn located(source: &TomlFile, error: &minijinja::Error) -> Error {
    let cause = format!(
        "{}{}",
        error.kind(),
        error
            .detail()
            .map_or(String::new(), |detail| format!(": {detail}"))
    );
    Error::input(cause).quoting(&source.path, &source.text, error.line().unwrap_or(1)).remedy(
        "correct the template; its first line lists what it may use, and a trait that can be missing needs `is defined`",
    )
}
