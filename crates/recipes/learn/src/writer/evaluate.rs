//! A writer's steps for held-out recipes, beside its own without the guide, the nearest recipe's and the real ones.

use std::hash::BuildHasher;

use docket_base::{Error, Result, progress};
use docket_corpus::{Checklist, Written, stems};
use docket_receipt::facts::Score;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::compose::{Request, TEMPERATURE};
use super::guide::REPEATED_RUN;
use super::model::Writer;
use crate::scores;
use crate::statistics::mean;
use crate::t5::{END, Pair, joined};

/// A run of this many words that a training recipe also has counts as overlap.
const SHARED_RUN: usize = 8;

type Case<'a> = (&'a Written, Checklist<'a>);

pub fn scores(writer: &Writer, cases: &[Written], training: Option<&[Written]>) -> Result<Vec<Score>> {
    let with_steps = cases.iter().filter(|recipe| !recipe.instructions.is_empty());
    let mut cases: Vec<Case> = with_steps.map(|recipe| (recipe, writer.checklist(&recipe.ingredients))).collect();
    cases.retain(|(_, checklist)| !checklist.labels().is_empty());
    if cases.is_empty() {
        return Err(Error::input("no recipe has both ingredients and steps", "give each an `instructions` list"));
    }
    let all = cases.len();
    let count = cases.len().min(writer.scored_recipes);
    let cases: Vec<&Case> = (0..count).map(|number| &cases[number * all / count]).collect();

    let bar = progress::steps("writing", 2 * count as u64);
    let written = |guided: bool| -> Result<Vec<String>> {
        let write = |(seed, (_, checklist)): (usize, &&Case)| {
            let request = Request { opening: "", seed: seed as u32, temperature: TEMPERATURE, guided, exclusion: None };
            let steps = writer.write(checklist, &request, |_| {})?;
            bar.inc(1);
            Ok(steps)
        };
        cases.par_iter().enumerate().map(write).collect()
    };
    let mut outputs = vec![("", written(true)?), ("unguided", written(false)?)];
    outputs.extend(training.map(|training| ("nearest recipe", nearest(writer, &cases, training))));
    outputs.push(("real", cases.iter().map(|(recipe, _)| within_budget(writer, recipe)).collect()));

    let score = |metric: &str, measure: &dyn Fn(&Checklist, &str) -> f64| {
        let mut means = outputs.iter().map(|(name, texts)| {
            let values = cases.iter().zip(texts).map(|((_, checklist), text)| measure(checklist, text));
            (name.to_string(), mean(&Vec::from_iter(values)))
        });
        scores::new(metric, count, means.next().expect("the model comes first").1, means)
    };
    let mut scores = vec![
        perplexity(writer, &cases)?,
        score("ingredients used", &|list, text| {
            1.0 - list.unused(&list.tick(text)).len() as f64 / list.labels().len() as f64
        }),
        score("none invented", &|list, text| f64::from(list.tick(text).invented.is_empty())),
        score("ingredients invented", &|list, text| list.tick(text).invented.len() as f64),
        score("repetition", &|_, text| repetition(text)),
        score("words", &|_, text| text.split_whitespace().count() as f64),
    ];
    if let Some(training) = training {
        let asked: FxHashSet<_> =
            outputs.iter().flat_map(|(_, texts)| texts).flat_map(|it| runs(it, SHARED_RUN)).collect();
        let of_training = training.par_iter().flat_map_iter(|recipe| runs(&recipe.instructions.join(" "), SHARED_RUN));
        let known: FxHashSet<_> = of_training.filter(|run| asked.contains(run)).collect();
        let overlap =
            |text: &str| mean(&Vec::from_iter(runs(text, SHARED_RUN).iter().map(|run| f64::from(known.contains(run)))));
        scores.push(score("training overlap", &|_, text| overlap(text)));
    }
    Ok(scores)
}

fn perplexity(writer: &Writer, cases: &[&Case]) -> Result<Score> {
    let pairs = |source: &dyn Fn(&Checklist) -> Vec<u32>| {
        let pair = |(recipe, list): &&Case| Pair {
            source: source(list),
            target: writer.model.ids(&joined(&recipe.instructions)),
        };
        writer.model.perplexity(&Vec::from_iter(cases.iter().map(pair)))
    };
    let control = [("without ingredients".to_owned(), pairs(&|_| vec![END])?)];
    Ok(scores::new("perplexity", cases.len(), pairs(&|list| writer.source(list))?, control))
}

/// The steps of the training recipe whose ingredients are most like each case's.
fn nearest(writer: &Writer, cases: &[&Case], training: &[Written]) -> Vec<String> {
    let lists: Vec<_> = training.par_iter().map(|recipe| writer.checklist(&recipe.ingredients)).collect();
    let find = |(_, ours): &&Case| {
        let likeness = lists.iter().map(|theirs| ours.likeness(theirs));
        let best = training.iter().zip(likeness).max_by(|one, other| one.1.total_cmp(&other.1));
        best.map_or(String::new(), |(recipe, _)| within_budget(writer, recipe))
    };
    cases.par_iter().map(find).collect()
}

/// As many words of the steps as the model would have room for.
fn within_budget(writer: &Writer, recipe: &Written) -> String {
    let steps = joined(&recipe.instructions);
    let mut spent = 0;
    let fits = |word: &&str| {
        spent += writer.model.tokens.encode(word).len();
        spent <= writer.model.max_tokens
    };
    Vec::from_iter(steps.split_whitespace().take_while(fits).filter(|word| *word != crate::t5::SEPARATOR)).join(" ")
}

/// A hash of each run of `length` words.
fn runs(text: &str, length: usize) -> Vec<u64> {
    stems(text).windows(length).map(|run| FxBuildHasher.hash_one(run)).collect()
}

/// The share of runs that came earlier in the same text.
fn repetition(text: &str) -> f64 {
    let mut seen = FxHashSet::default();
    mean(&Vec::from_iter(runs(text, REPEATED_RUN).into_iter().map(|run| f64::from(!seen.insert(run)))))
}

#[test]
fn repetition_counts_the_runs_that_come_again() {
    assert_eq!(repetition("Stir in the eggs. Stir in the egg, then rest."), 1.0 / 7.0);
    assert_eq!(repetition("Stir."), 0.0);
}
