//! How a writer is to be trained, and its training.

use docket_base::document::{self, VersionOne};
use docket_base::{Document, Result};
use docket_corpus::{Checklist, Normaliser, Written};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Config, MODEL, source_parts};
use crate::Trained;
use crate::files::{CONFIG, WEIGHTS};
use crate::fit::{Fitted, Log};
use crate::run::Job;
use crate::t5::{self, Base, Course, Sample, joined};
use crate::text::{self, Recipes};

/// Perplexity without the ingredients is a fair control only if the model has learned to do without them.
const BLANK_SHARE: f64 = 0.04;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Declaration {
    version: VersionOne,
    #[schemars(extend("const" = MODEL))]
    model: String,
    seed: u32,
    /// Train on the training split alone. If false, every record trains and the model gets no score.
    hold_out: bool,
    /// Scoring writes steps for at most this many recipes, evenly spaced among the cases.
    #[schemars(range(min = 1))]
    scored_recipes: usize,
    /// How often to save the run, so that it can carry on if it is killed.
    checkpoint_seconds: u32,
    pub(crate) t5: t5::Settings,
}

impl Default for Declaration {
    fn default() -> Self {
        Self {
            version: VersionOne::default(),
            model: MODEL.into(),
            seed: 42,
            hold_out: true,
            scored_recipes: 300,
            checkpoint_seconds: 60,
            t5: t5::Settings::default(),
        }
    }
}

impl Document for Declaration {
    const SCHEMA: &'static str = "writer-declaration.v1";
}

impl Declaration {
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut declaration: Self = document::parse_toml(text, origin)?;
        declaration.t5.complete(origin)?;
        Ok(declaration)
    }
}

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
    let course = Course {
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
    let (t5, Fitted { network, log }) = t5::train(&course, job)?;
    let checkpoint = network.checkpoint()?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    document::write_json(
        &job.folder.join(CONFIG),
        &Config { t5, scored_recipes: declaration.scored_recipes, lexicon },
    )?;
    log.draw(job, "validation perplexity")?;
    let recipes = [&training.recipes[..], &test.recipes];
    let mut trained = text::finish(job, MODEL, declaration, checkpoint.parameters(), log.passes(), recipes)?;
    base.inspect(|base| base.credit(&mut trained.manifest.training));
    Log::close([log], &mut trained.manifest)?;
    Ok(trained)
}
