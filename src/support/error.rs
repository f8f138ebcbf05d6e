//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A bad study, file or argument. The command line exits with 2.
    Input,
    /// Anything else: a refusing server, a spent budget, a full disk. The command line exits with 1.
    Failure,
    /// The run was stopped through its [`Cancel`](crate::Cancel). The command line exits with 1.
    Cancelled,
}

/// A failure with its cause and, where they are known, its file, line and remedy.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
    excerpt: Option<String>,
    remedy: Option<String>,
}

impl Error {
    fn new(kind: ErrorKind, cause: String) -> Self {
        Self(Box::new(Details {
            kind,
            cause,
            file: None,
            line: None,
            excerpt: None,
            remedy: None,
        }))
    }

    pub(crate) fn input(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, cause.into())
    }

    pub(crate) fn failure(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failure, cause.into())
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "interrupted".to_owned())
            .remedy("every answer so far is in the journal: run the same command again to resume")
    }

    pub(crate) fn unreadable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(format!("cannot read this file: {cause}"))
            .in_file(path)
            .remedy("check the path and the file's permissions")
    }

    pub(crate) fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::failure(format!("cannot write here: {cause}"))
            .in_file(path)
            .remedy("free some disk space, or copy the folder with its journal to where you can write, and name that with --out")
    }

    /// Names the file, unless a more specific one was named already.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.file.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at(mut self, path: &Path, line: usize) -> Self {
        if self.0.file.is_none() {
            (self.0.file, self.0.line) = (Some(path.to_owned()), Some(line));
        }
        self
    }

    /// Points at a line of `text`, and quotes it.
    pub(crate) fn quoting(mut self, path: &Path, text: &str, line: usize) -> Self {
        if self.0.file.is_none() {
            self.0.excerpt = text
                .lines()
                .nth(line.saturating_sub(1))
                .map(|text| clip(text, 160));
        }
        self.at(path, line)
    }

    pub(crate) fn unquoted(mut self) -> Self {
        self.0.excerpt = None;
        self
    }

    pub(crate) fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = Some(remedy.into());
        self
    }

    /// Whether the input or something else is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            _ => {}
        }
        f.write_str(&self.cause)?;
        if let (Some(line), Some(excerpt)) = (self.line, &self.excerpt) {
            write!(f, "\n  line {line} | {excerpt}")?;
        }
        if let Some(remedy) = &self.remedy {
            write!(f, "\n  help: {remedy}")?;
        }
        Ok(())
    }
}

/// At most `most` characters of `text` on one line, with nothing that a terminal would act on.
pub(crate) fn clip(text: &str, most: usize) -> String {
    let mut clipped: String = text
        .chars()
        .take(most)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    if text.chars().nth(most).is_some() {
        clipped.push('…');
    }
    clipped
}

/// A remedy for a misspelt name: the nearest known one, or else the list of them.
pub(crate) fn suggest<S: AsRef<str>>(given: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<String> = known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .collect();
    let given = clip(given, 100).to_lowercase();
    let likeness = |name: &String| strsim::jaro_winkler(&given, &clip(name, 100).to_lowercase());
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", clip(&known.join(", "), 400)),
        None => "remove it".to_owned(),
    }
}
