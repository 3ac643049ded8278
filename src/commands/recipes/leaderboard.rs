use std::path::{Path, PathBuf};

use docket_base::output::StagedFolder;
use docket_base::{Error, Result};
use docket_learn::leaderboard::{EvalSet, Leaderboard, holds_vectors, load_entry};
use docket_learn::{TrainingManifest, predictor};
use docket_pipeline::runs_in;

use super::eval::NOT_CHECKED;
use super::inputs::Located;
use crate::context::Context;
use crate::report::Report;

const MAX_MODELS: usize = 400;

/// Rank models on the same cases, with paired intervals
#[derive(clap::Args)]
pub struct Args {
    /// Runs, folders of runs, or anything else that `eval` scores. The first sets the names and the cases
    #[arg(required = true, value_name = "RUN|DIR")]
    models: Vec<PathBuf>,
    /// JSON Lines of {"context": [...], "target": "..."}; a board for each file [default: the held-out cases]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    cases: Vec<PathBuf>,
    /// A new folder for the tables, the chart and the figures as JSON
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let out = self.out.map(|out| context.output(&out));
        let staged = out.as_deref().map(StagedFolder::new).transpose()?;
        let located: Vec<_> =
            self.models.iter().map(|typed| Located::model(context, typed, None)).collect::<Result<_>>()?;
        let mut models = Vec::new();
        for (typed, Located { path, .. }) in self.models.iter().zip(&located) {
            let mut runs = if path.is_dir() { runs_in(path)? } else { Vec::new() };
            let is_predictor = |run: &Path| match TrainingManifest::read(run) {
                Ok(manifest) => manifest.training.model == predictor::MODEL,
                // The manifest of llmmm's predictor is of another form.
                Err(_) => true,
            };
            runs.retain(|run| holds_vectors(run) || is_predictor(run));
            if runs.is_empty() {
                models.push((typed.components().collect::<PathBuf>(), path.clone()));
            }
            let name = |run: &PathBuf| {
                let name = run.file_name().unwrap_or_default();
                if self.models.len() == 1 { name.into() } else { typed.join(name) }
            };
            models.extend(runs.into_iter().map(|run| (name(&run), run)));
        }
        if models.len() > MAX_MODELS {
            return Err(Error::input(
                format!("that is {} models", models.len()),
                format!("compare at most {MAX_MODELS}"),
            ));
        }
        let load = |(name, path): &(PathBuf, PathBuf), wanted| load_entry(&name.to_string_lossy(), path, wanted);
        let cases: Vec<_> = self.cases.iter().map(|path| context.input(path)).collect();
        let host = load(&models[0], None)?;
        let eval_set = EvalSet::new(&host, &models[0].1, &cases)?;
        let others = models[1..].iter().map(|model| load(model, Some(&eval_set.vocabulary)));
        let entries: Vec<_> = [Ok(host)].into_iter().chain(others).collect::<Result<_>>()?;
        let leaderboard = Leaderboard::new(&eval_set, &entries)?;

        let mut lines = vec![leaderboard.tables()];
        lines.extend(entries.iter().filter_map(|model| model.gaps(&eval_set.vocabulary)));
        if !cases.is_empty() {
            lines.push(NOT_CHECKED.to_owned());
        }
        if let Some((staged, out)) = staged.zip(out) {
            leaderboard.write(staged.path())?;
            staged.finish()?;
            lines.push(format!("Wrote leaderboard.md, leaderboard.svg and leaderboard.json in {}", out.display()));
        }
        Ok(Report::from_lines(leaderboard, lines))
    }
}
