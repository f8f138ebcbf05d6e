//! TOML files of settings, with errors that point at the line.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use toml::de::{DeTable, DeValue};

use crate::support::error::suggest;
use crate::support::files;
use crate::{Error, Result};

/// The text of a TOML file, kept so that a later check can point into it.
#[derive(Clone, Debug)]
pub(crate) struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            text: files::read_settings(path)?,
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self
                .text
                .lines()
                .nth(self.line_of(offset) - 1)
                .unwrap_or("");
            self.point(explain(error.message(), line), offset)
        })
    }

    /// Places `error` at a dotted key such as `populations.1.model`, or as near to it as the file goes.
    pub fn blame(&self, key: &str, error: Error) -> Error {
        let Ok(root) = DeTable::parse(&self.text) else {
            return error.in_file(&self.path);
        };
        let root = DeValue::Table(root.into_inner());
        let (mut value, mut offset) = (&root, 0);
        for step in key.split('.') {
            let Some(next) = step
                .parse::<usize>()
                .map_or_else(|_| value.get(step), |i| value.get(i))
            else {
                break;
            };
            (value, offset) = (next.get_ref(), next.span().start);
        }
        self.point(error, offset)
    }

    /// Fails at `key` unless `holds`.
    pub fn require(&self, holds: bool, key: &str, cause: &str, remedy: &str) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.blame(key, Error::input(cause).remedy(remedy)))
        }
    }

    /// Fails at `key` unless `value` lies from `low` to `high`.
    pub fn within<T>(&self, key: &str, value: T, low: T, high: T) -> Result<()>
    where
        T: PartialOrd + std::fmt::Display,
    {
        let name = key
            .rsplit('.')
            .find(|step| step.parse::<usize>().is_err())
            .unwrap_or(key);
        let cause = format!("`{name}` is {value}, which is out of range");
        let remedy = format!("use a value from {low} to {high}");
        self.require(low <= value && value <= high, key, &cause, &remedy)
    }

    /// The folder that paths in this file are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// The file that `key` names, which must exist.
    pub fn file(&self, key: &str, relative: &str) -> Result<PathBuf> {
        let path = self.folder().join(relative);
        let cause = format!("there is no file `{}`", path.display());
        let remedy = "correct the path; it is relative to the folder of this file";
        self.require(path.is_file(), key, &cause, remedy)?;
        Ok(path)
    }

    fn line_of(&self, offset: usize) -> usize {
        1 + self
            .text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count()
    }

    fn point(&self, error: Error, offset: usize) -> Error {
        error.quoting(&self.path, &self.text, self.line_of(offset))
    }
}

/// Rewords the parser's message about `line` for someone who does not write Rust.
fn explain(message: &str, line: &str) -> Error {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match (message.split('`').next().unwrap_or(""), &quoted[..]) {
        ("unknown field ", [key, known @ ..]) => {
            Error::input(format!("unknown key `{key}`")).remedy(suggest(key, known))
        }
        ("unknown variant ", [value, known @ ..]) => {
            Error::input(format!("unknown value `{value}`")).remedy(suggest(value, known))
        }
        ("missing field ", [key]) => Error::input(format!("`{key}` is missing"))
            .remedy(format!("add `{key} = …` to this table")),
        _ => {
            let plain = (message.replace("usize", "a whole number, 0 or more"))
                .replace("u64", "a whole number, 0 or more")
                .replace("u32", "a whole number, 0 or more")
                .replace("f64", "a number")
                .replace("a sequence", "a list in [brackets]");
            Error::input(plain).remedy(if line.contains(['“', '”', '‘', '’']) {
                "replace the curly quotes with straight ones"
            } else if line.contains('\\') {
                "write paths with / in place of \\, or put them in 'single quotes'"
            } else {
                "correct this line: text goes in \"quotes\", lists in [brackets], and numbers look like 0.25"
            })
        }
    }
}

/// A table that may also be written as just its main text, such as a file's name.
#[derive(Clone, Debug)]
pub(crate) struct TextOr<T>(pub T);

impl<'de, T: Deserialize<'de> + From<String>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de> + From<String>> de::Visitor<'de> for Either<T> {
            type Value = T;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("text in quotes, or a table in braces")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
                Ok(text.to_owned().into())
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<T, M::Error> {
                T::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Either(PhantomData)).map(Self)
    }
}

/// Reads a list that may also be written as its only item.
pub(crate) fn one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let items = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(items) => items,
        item => vec![item],
    };
    items
        .into_iter()
        .map(|item| {
            item.try_into()
                .map_err(|error: toml::de::Error| de::Error::custom(error.message()))
        })
        .collect()
}
