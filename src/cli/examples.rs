//! `init` and `demo`: writing the bundled files, without ever overwriting an edited one.

use std::path::{Path, PathBuf};

use crate::estimate::Evidence;
use crate::mock::MockProfile;
use crate::support::files;
use crate::survey::prompt::Templates;
use crate::{Error, Result, Study};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Example {
    MessagingApp,
    CarbonPolicy,
    Homophily,
    TownSquare,
}

impl Example {
    fn text(self) -> &'static str {
        match self {
            Self::MessagingApp => include_str!("../../studies/messaging-app.toml"),
            Self::CarbonPolicy => include_str!("../../studies/carbon-policy.toml"),
            Self::Homophily => include_str!("../../studies/homophily.toml"),
            Self::TownSquare => include_str!("../../studies/town-square.toml"),
        }
    }
}

/// Writes `text` unless a file is there already, and says whether the file now holds it.
fn offer(path: &Path, text: &str) -> Result<bool> {
    if path.symlink_metadata().is_err() {
        files::write(path, text)?;
    }
    Ok(std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes()))
}

pub(super) fn init(folder: &Path, example: Example, with_templates: bool) -> Result<String> {
    let study = folder.join("study.toml");
    if !offer(&study, example.text())? && !with_templates {
        return Err(
            Error::input("this file exists already, and is left as it is")
                .in_file(&study)
                .remedy("choose another folder"),
        );
    }
    if !with_templates {
        return Ok(format!(
            "Wrote {0}\nEdit it, then try: groundswell check {0}\n",
            study.display()
        ));
    }
    let prompts = Templates::BUNDLED
        .iter()
        .map(|(name, text)| (PathBuf::from(format!("prompts/{name}.jinja")), text));
    let mocks = MockProfile::BUNDLED
        .iter()
        .map(|(name, text)| (PathBuf::from(format!("mocks/{name}.toml")), text));
    prompts
        .chain(mocks)
        .try_for_each(|(path, text)| offer(&folder.join(path), text).map(drop))?;
    Ok(format!(
        "{} now has study.toml, prompts/ and mocks/. Files that were there are left as they are.\n",
        folder.display()
    ))
}

/// The demo's study, which may have been edited, but must still need no key and no network.
pub(super) fn demo(folder: &Path) -> Result<Study> {
    let path = folder.join("study.toml");
    if !offer(&path, Example::MessagingApp.text())? {
        tracing::info!("{} was edited; running it as it is", path.display());
    }
    let study = Study::load(&path)?;
    if study
        .populations
        .iter()
        .any(|own| own.asked().is_some() && own.evidence != Evidence::Mock)
    {
        let error = Error::input("this study now asks a real model, which the demo never does")
            .in_file(&path);
        return Err(error.remedy(format!("use `groundswell run {}`", path.display())));
    }
    Ok(study)
}
