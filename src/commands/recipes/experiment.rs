use std::path::PathBuf;

use docket_base::{ErrorReport, Exit, Result};
use docket_learn::{Declaration, Experiment, score_line};
use docket_receipt::ReceiptId;
use docket_receipt::facts::Score;
use schemars::JsonSchema;
use serde::Serialize;

use super::trainer::{Options, read_declared};
use crate::context::Context;
use crate::report::{self, Report};

/// Train several models with several seeds, and skip the runs that are finished
#[derive(clap::Args)]
pub struct Args {
    /// A TOML file that lists models and seeds, or the built-in one: leaderboard
    experiment: PathBuf,
    /// The folder of runs. Each is named for its declaration and seed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Train on every record, to be scored on cases from elsewhere
    #[arg(long)]
    no_hold_out: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize, JsonSchema)]
pub struct Runs {
    runs: Vec<Run>,
}

#[derive(Serialize, JsonSchema)]
struct Run {
    run: String,
    #[serde(flatten)]
    state: State,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
enum State {
    Trained(Finished),
    /// It was finished before.
    Kept(Finished),
    Failed {
        error: ErrorReport,
    },
}

#[derive(Serialize, JsonSchema)]
struct Finished {
    receipt: ReceiptId,
    seconds: f64,
    scores: Vec<Score>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (text, origin) = read_declared(context, &self.experiment)?;
        let mut experiment = Experiment::parse(&text, &origin)?;
        if self.no_hold_out {
            experiment.hold_out = Some(false);
        }
        let runs = experiment.runs(|typed| read_declared(context, typed))?;
        let trainer = self.options.trainer(context)?;
        let out = context.output(&self.out);
        let total = runs.len();
        let width = runs.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        let mut rows = Vec::new();
        let mut lines = Vec::new();
        let mut done = 0;
        let mut exit = Exit::Done;
        for (name, declaration) in runs {
            report::note(&format!("{name} ({} of {total})", rows.len() + 1));
            let path = out.join(&name);
            let is_kept = path.exists();
            let run = path.display().to_string();
            let finish = |mut declaration: Declaration| {
                trainer.complete(&mut declaration)?;
                if is_kept {
                    trainer.finished(&declaration.settings()?, &path)
                } else {
                    trainer.train(declaration, &path)
                }
            };
            // One model's failure does not cost the others their turn.
            match finish(declaration) {
                Ok((training, receipt)) => {
                    let score = training.scores.first().map(|score| score_line(score, training.generated));
                    let state = if is_kept { "kept" } else { "trained" };
                    lines.push(format!(
                        "{state:<7}  {name:<width$} {:>7.1} s  {}",
                        training.seconds,
                        score.unwrap_or_default()
                    ));
                    let finished = Finished { receipt: receipt.id, seconds: training.seconds, scores: training.scores };
                    rows.push(Run {
                        run,
                        state: if is_kept { State::Kept(finished) } else { State::Trained(finished) },
                    });
                    done += 1;
                }
                Err(error) => {
                    lines.push(format!("FAILED   {name:<width$} {error}; {}", error.help()));
                    exit = exit.max(if error.exit() == Exit::Refused { Exit::Refused } else { Exit::Unfinished });
                    rows.push(Run { run, state: State::Failed { error: ErrorReport::from(&error) } });
                }
            }
        }
        let next =
            if done < total { "the same command trains the rest" } else { "compare them with `docket leaderboard`" };
        lines.push(format!("{done} of {total} runs are finished in {}: {next}.", out.display()));
        Ok(Report::from_lines(Runs { runs: rows }, lines.iter().map(|line| line.trim_end().to_owned())).with_exit(exit))
    }
}
