//! From a declaration to a run.

use docket_base::{Result, document};
use docket_corpus::{Checklist, Normaliser, Written};
use rayon::prelude::*;

use super::declaration::{Declaration, MODEL};
use super::model::{Config, Writer, source_parts};
use crate::files::{CONFIG, WEIGHTS};
use crate::t5::{self, Base, Sample, TrainingPlan, joined};
use crate::text::{self, Recipes};
use crate::training::{Fitted, Job, Trained, TrainingLog};

/// Perplexity without the ingredients is a fair control only if the model has learned to do without them.
const BLANK_SHARE: f64 = 0.04;

pub(crate) fn train(declaration: &Declaration, base: Option<&Base>, job: &Job) -> Result<Trained> {
    let [mut training, mut validation, mut test] = Recipes::split(job, "steps", |it| !it.instructions.is_empty())?;
    if !declaration.hold_out {
        training.absorb(&mut validation);
        training.absorb(&mut test);
    }
    let lexicon = job.corpus.lexicon()?;
    let normaliser = Normaliser::new(&lexicon, None);
    let sample = |recipe: &Written| Sample {
        parts: source_parts(&Checklist::new(&normaliser, &recipe.ingredients)),
        target: joined(&recipe.instructions),
    };
    let plan = TrainingPlan {
        settings: &declaration.t5,
        base,
        stage: MODEL,
        seed: declaration.seed,
        checkpoint_seconds: declaration.checkpoint_seconds,
        training: training.recipes.par_iter().map(sample).collect(),
        rows: &training.rows,
        validation: validation.recipes.par_iter().map(sample).collect(),
        whole: &[t5::SEPARATOR],
        blank_share: BLANK_SHARE,
    };
    let (t5, Fitted { network, log }) = t5::train(&plan, job)?;
    let checkpoint = network.checkpoint()?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    document::write_json(
        &job.folder.join(CONFIG),
        &Config { t5, scored_recipes: declaration.scored_recipes, lexicon },
    )?;
    log.draw(job, "validation perplexity")?;
    let recipes = [&training.recipes[..], &test.recipes];
    let saved = Writer::load(job.folder)?;
    let mut trained = text::finish(job, MODEL, &saved, declaration, checkpoint.parameters(), log.passes(), recipes)?;
    if let Some(base) = base {
        base.credit(&mut trained.manifest.training);
    }
    TrainingLog::close([log], &mut trained.manifest)?;
    Ok(trained)
}
