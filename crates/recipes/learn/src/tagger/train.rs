//! Trains each declared form, and keeps the one that does best on the validation split.

use docket_base::{Error, Result, document};
use docket_receipt::facts::Score;

use super::declaration::{Declaration, Form, MODEL};
use super::model::{Config, FormConfig, Model, Tagger};
use super::stand_ins::StandIns;
use super::tags::Tags;
use super::{direct, sequence};
use crate::files::{CONFIG, WEIGHTS};
use crate::scores;
use crate::t5::Base;
use crate::text::{self, Recipes};
use crate::training::{Job, Trained, TrainingLog};

struct Candidate {
    form: Form,
    config: Config,
    tagger: Tagger,
    log: TrainingLog,
}

pub(crate) fn train(declaration: &Declaration, base: Option<&Base>, job: &Job) -> Result<Trained> {
    let [mut training, mut validation, mut test] = Recipes::split(job, "tags", |recipe| !recipe.tags.is_empty())?;
    let forms = &declaration.forms;
    let refits = declaration.refit || !declaration.hold_out;
    if forms.len() > 1 && validation.recipes.is_empty() {
        let help = "declare one form, or build a corpus of more tagged recipes";
        return Err(Error::input("no validation recipe has tags, so no form can be chosen", help));
    }
    let mut trials = Vec::new();
    if forms.len() > 1 || (declaration.hold_out && !validation.recipes.is_empty()) {
        for &form in forms {
            let candidate = candidate(declaration, form, base, [&training, &validation], job)?;
            trials.push((candidate.tagger.measure(&validation.recipes)?[0].value, candidate));
        }
    }
    trials.sort_by(|one, other| other.0.total_cmp(&one.0));
    let selection = trials.split_first().map(|((value, best), others)| {
        let others = others.iter().map(|(value, other)| (other.form.name().to_owned(), *value));
        let metric = format!("jaccard, {}", best.form.name());
        Score { cases: "validation".into(), ..scores::new(&metric, validation.recipes.len(), *value, others) }
    });

    let mut candidates: Vec<_> = trials.into_iter().map(|(_, candidate)| candidate).collect();
    if refits || candidates.is_empty() {
        training.absorb(&mut validation);
        if !declaration.hold_out {
            training.absorb(&mut test);
        }
        let form = candidates.first().map_or(forms[0], |best| best.form);
        candidates.insert(0, candidate(declaration, form, base, [&training, &validation], job)?);
    }
    let Candidate { form, config, tagger, log } = &candidates[0];
    let checkpoint = tagger.checkpoint()?;
    checkpoint.write(&job.folder.join(WEIGHTS))?;
    document::write_json(&job.folder.join(CONFIG), config)?;
    log.draw(job, "validation perplexity")?;
    let recipes = [&training.recipes[..], &test.recipes];
    let saved = Tagger::load(job.folder)?;
    let mut trained = text::finish(job, MODEL, &saved, declaration, checkpoint.parameters(), log.passes(), recipes)?;
    trained.manifest.training.scores.extend(selection);
    if let Some(base) = base
        && *form != Form::Direct
    {
        base.credit(&mut trained.manifest.training);
    }
    TrainingLog::close(candidates.into_iter().map(|candidate| candidate.log), &mut trained.manifest)?;
    Ok(trained)
}

fn candidate(
    declaration: &Declaration,
    form: Form,
    base: Option<&Base>,
    recipes: [&Recipes; 2],
    job: &Job,
) -> Result<Candidate> {
    let tags = Tags::learn(&recipes[0].recipes);
    let (form_config, fitted) = if form == Form::Direct {
        let (config, fitted) = direct::train(declaration, &tags, recipes[0], job)?;
        (FormConfig::Direct(config), fitted.map(|model| Model::Direct(Box::new(model))))
    } else {
        let (config, fitted) = sequence::train(declaration, form, base, &tags, recipes, job)?;
        (FormConfig::Sequence(config), fitted.map(|model| Model::Sequence(Box::new(model))))
    };
    let stand_ins = StandIns::learn(&recipes[0].recipes);
    let config = Config { tags: tags.names.clone(), stand_ins: stand_ins.clone(), model: form_config };
    Ok(Candidate { form, config, tagger: Tagger { tags, stand_ins, model: fitted.network }, log: fitted.log })
}
