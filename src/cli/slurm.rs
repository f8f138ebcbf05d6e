//! `slurm`: the sweep as a job array, and a merge that waits for it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::args::SlurmArgs;
use crate::study::Session;
use crate::support::files;
use crate::{Error, Result};

/// The file that a merge leaves when it succeeds. `sbatch --wait` exits 0 for a job that was cancelled too.
const MERGED: &str = "merged";

/// A path as one word of a shell script, whatever it holds.
fn quoted(path: &Path) -> Result<String> {
    let path = std::path::absolute(path).map_err(|error| Error::unreadable(path, error))?;
    Ok(format!(
        "'{}'",
        path.to_string_lossy().replace('\'', "'\\''")
    ))
}

/// Finishes the estimates, writes the two scripts, and returns their folder.
pub(super) fn prepare(session: &Session, args: &SlurmArgs) -> Result<PathBuf> {
    session.diffusion()?;
    session.estimate()?;
    // Shards of another split would make the merge refuse. Those of this one are resumed or redone.
    for entry in session
        .shard_folder()
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("part-") && !name.ends_with(&format!("-of-{}.jsonl", args.shards)) {
            files::remove(&entry.path())?;
        }
    }
    let program = std::env::current_exe()
        .map_err(|error| Error::failure(format!("cannot find this program: {error}")))?;
    let (threads, shards) = (args.study.options.threads.unwrap_or(1), args.shards);
    let (program, study, out) = (
        quoted(&program)?,
        quoted(&session.study.file.path)?,
        quoted(&session.out)?,
    );
    let script = |stage: &str, directive: &str, extra: &str| {
        format!(
            "#!/bin/sh\n#SBATCH --job-name=groundswell-{stage}\n#SBATCH --cpus-per-task={threads}\n#SBATCH --output={stage}-%j.log\n{directive}\
             {program} {stage} {study} --out {out} --seed {} --threads {threads}{extra}\n",
            session.seed
        )
    };
    let folder = session.out.join("slurm");
    let array = script(
        "simulate",
        &format!("#SBATCH --array=1-{shards}\n"),
        &format!(" --shard \"$SLURM_ARRAY_TASK_ID/{shards}\""),
    );
    files::write(&folder.join("simulate.sh"), array)?;
    let merged = folder.join(MERGED);
    files::remove(&merged)?;
    files::write(
        &folder.join("merge.sh"),
        script("merge", "", &format!(" && : > {}", quoted(&merged)?)),
    )?;
    Ok(folder)
}

fn sbatch(folder: &Path, options: &[String], script: &str) -> Result<String> {
    let failed = |cause: String| {
        Error::failure(format!("sbatch failed on {script}: {cause}"))
            .in_file(folder)
            .remedy("the scripts and any logs are in this folder; you can submit them by hand")
    };
    let output = Command::new("sbatch")
        .current_dir(folder)
        .arg("--parsable")
        .args(options)
        .arg(script)
        .output();
    let output = output.map_err(|error| failed(error.to_string()))?;
    let job = String::from_utf8_lossy(&output.stdout)
        .trim()
        .split(';')
        .next()
        .unwrap_or("")
        .to_owned();
    if !output.status.success() || job.is_empty() {
        return Err(failed(format!(
            "{} {}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(job)
}

/// Lists the folder, since a network file system may still remember that the name was missing.
fn is_merged(folder: &Path) -> bool {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| entry.file_name() == MERGED)
}

pub(super) fn submit(folder: &Path, args: &SlurmArgs) -> Result<String> {
    if args.dry_run {
        return Ok(format!(
            "Wrote simulate.sh and merge.sh in {}\n",
            folder.display()
        ));
    }
    let array = sbatch(folder, &args.sbatch, "simulate.sh")?;
    let own = [
        format!("--dependency=afterok:{array}"),
        "--kill-on-invalid-dep=yes".to_owned(),
    ];
    let options: Vec<String> = args
        .sbatch
        .iter()
        .cloned()
        .chain(own)
        .chain(args.wait.then(|| "--wait".to_owned()))
        .collect();
    let merge = sbatch(folder, &options, "merge.sh")?;
    if args.wait && !is_merged(folder) {
        let cause = format!(
            "the merge, job {merge}, did not run: it was cancelled, or a shard of job {array} failed"
        );
        return Err(Error::failure(cause).in_file(folder).remedy(
            "read the logs in this folder, and run the same command again; finished work is kept",
        ));
    }
    Ok(format!(
        "Submitted {} shards as job {array}, and their merge as job {merge}. Logs go to {}\n",
        args.shards,
        folder.display()
    ))
}
