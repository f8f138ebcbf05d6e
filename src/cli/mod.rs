//! Arguments, progress and exit codes. Results go to stdout, and everything else to stderr.

mod args;
mod cascade;
mod compare;
mod examples;
mod journal;
mod progress;
mod show;
mod slurm;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use args::{AskArgs, Cli, Command, RunOptions, StudyArgs};
use clap::{CommandFactory, Parser};
use console::style;
use terminal::say;

use crate::study::{Access, Session, Stages};
use crate::{ErrorKind, Result, Run, Study};

/// Runs the command line.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::start_logging(cli.quiet, cli.verbose);
    terminal::watch_for_interrupts();
    match dispatch(cli.command, !cli.quiet) {
        Ok(code) => code,
        Err(error) => {
            terminal::note(&format!(
                "{} {error}",
                style("error:").for_stderr().red().bold()
            ));
            ExitCode::from(if error.kind() == ErrorKind::Input {
                2
            } else {
                1
            })
        }
    }
}

fn configure<'s>(study: &'s Study, options: &RunOptions, progress: bool) -> Run<'s> {
    let mut run = Run::new(study)
        .offline(options.offline)
        .seed(options.seed.unwrap_or(study.seed))
        .threads(options.threads.unwrap_or(0).into());
    if options.yes {
        run = run.allow_spending(true);
    } else {
        run.consent = std::sync::Arc::new(|quote| terminal::confirm(&quote.to_string()));
    }
    run.monitor.cancel = terminal::CANCEL.clone();
    if progress && console::Term::stderr().is_term() {
        let bars = progress::Bars::default();
        run.monitor.on_progress = Some(std::sync::Arc::new(move |progress| bars.show(progress)));
    }
    match &options.out {
        Some(out) => run.out(out),
        None => run,
    }
}

fn dispatch(command: Command, progress: bool) -> Result<ExitCode> {
    let with = |args: &StudyArgs, access, work: &(dyn Fn(&Session) -> Result<String> + Sync)| {
        configure(&Study::load(&args.study)?, &args.options, progress).session(access, work)
    };
    let run = |stages| {
        move |session: &Session| Ok(show::results(session, &session.through_to_report(stages)?))
    };
    let text = match command {
        Command::Demo { options } => {
            let study = examples::demo(Path::new("groundswell-demo"))?;
            configure(&study, &options, progress).session(Access::Write, run(Stages::All))?
        }
        Command::Init {
            dir,
            example,
            templates,
        } => examples::init(&dir, example, templates)?,
        Command::Check(args) => with(&args, Access::Read, &show::check)?,
        Command::Run(AskArgs {
            study,
            pilot: Some(count),
        })
        | Command::Elicit(AskArgs {
            study,
            pilot: Some(count),
        }) => with(&study, Access::Write, &|session| {
            Ok(show::pilot(session.pilot(count as usize)?))
        })?,
        Command::Run(args) => with(&args.study, Access::Write, &run(Stages::All))?,
        Command::Audit(args) => with(&args, Access::Write, &run(Stages::Audit))?,
        Command::Society(args) => with(&args, Access::Write, &run(Stages::Society))?,
        Command::Report(args) => with(&args, Access::Write, &run(Stages::Report))?,
        Command::Compare(args) => return compare::run(&args),
        Command::Elicit(args) => with(&args.study, Access::Write, &|session| {
            Ok(show::collected(session, &session.elicit()?))
        })?,
        Command::Estimate(args) => with(&args, Access::Write, &|session| {
            Ok(show::results(session, &session.estimate()?))
        })?,
        Command::Simulate { study, shard: None } => with(&study, Access::Write, &|session| {
            Ok(show::results(session, &session.simulate_alone()?))
        })?,
        Command::Simulate {
            study,
            shard: Some(shard),
        } => with(&study, Access::Shard, &|session| {
            Ok(format!(
                "Wrote {}\n",
                session.simulate_shard(shard)?.display()
            ))
        })?,
        Command::Merge(args) => with(&args, Access::Write, &|session| {
            Ok(show::results(session, &session.merge()?))
        })?,
        Command::Slurm(args) => {
            // The folder must be free again before the jobs start.
            let scripts = configure(
                &Study::load(&args.study.study)?,
                &args.study.options,
                progress,
            )
            .session(Access::Write, |session| slurm::prepare(session, &args))?;
            slurm::submit(&scripts, &args)?
        }
        Command::Cascade(args) => return cascade::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Journal(command) => journal::run(command)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "groundswell", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    say(&text).map(|()| ExitCode::SUCCESS)
}
