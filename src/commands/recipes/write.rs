use docket_base::{Error, Result};
use docket_corpus::{Exclusion, Understood, Verdict};
use docket_learn::writer::{NOTICE, Request, TEMPERATURE, Writer};
use schemars::JsonSchema;
use serde::Serialize;

use super::exclude::Exclude;
use super::inputs::{ModelOptions, Names, foods};
use crate::context::Context;
use crate::report::{self, Report};

/// With more, the source would be cut.
const MOST_INGREDIENTS: usize = 40;

/// Write a recipe's steps for the given ingredients
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    names: Names,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    exclude: Exclude,
    /// The words to start with
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    opening: String,
    /// Another seed gives other steps
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// From 0, the likeliest words, to 2
    #[arg(long, value_name = "T", default_value_t = TEMPERATURE, value_parser = temperature)]
    temperature: f32,
    /// Take the model's own sample, which may leave ingredients out or add others
    #[arg(long)]
    unguided: bool,
}

fn temperature(typed: &str) -> Result<f32, &'static str> {
    typed.parse().ok().filter(|value| (0.0..=2.0).contains(value)).ok_or("give a number from 0 to 2")
}

/// What was typed, cut at its commas. After an amount, as in "2 eggs, well beaten", a piece must have its own, or
/// name a known food.
fn lines(typed: &str, writer: &Writer) -> Vec<String> {
    let is_known = |piece: &str| {
        let checklist = writer.checklist(&[piece.to_owned()]);
        checklist.labels().len() > checklist.unknown().len()
    };
    let pieces = typed.split([';', '\n']).flat_map(|line| {
        let has_amount = line.contains(char::is_numeric);
        line.split(',').enumerate().filter(move |&(place, piece)| {
            place == 0 || !has_amount || piece.trim_start().starts_with(char::is_numeric) || is_known(piece)
        })
    });
    pieces.map(|(_, piece)| piece.to_owned()).collect()
}

/// The steps are to use every ingredient, so none may fail the exclusion.
fn check_ingredients(lines: &[String], exclusion: &Exclusion) -> Result<()> {
    let message = match exclusion.judge(None, lines, None) {
        Verdict::Allowed => return Ok(()),
        Verdict::Holds(line) => format!("the ingredient {line:?} holds an excluded food"),
        Verdict::Unreadable(line) => {
            format!("docket cannot tell whether the ingredient {line:?} holds an excluded food")
        }
    };
    Err(Error::input(message, "leave it out or name another, or change --exclude"))
}

#[derive(Serialize, JsonSchema)]
pub struct WrittenRecipe<'a> {
    generated: bool,
    notice: &'a str,
    ingredients: Vec<&'a str>,
    excluded: &'a [Understood],
    instructions: Vec<&'a str>,
    /// Given ingredients that the steps leave out.
    unused: Vec<&'a str>,
    /// Ingredients in the steps that were not given.
    invented: &'a [String],
    seed: u32,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Report> {
        let writer = Writer::load(&self.model.locate(context)?.path)?;
        let foods = foods(&writer.lexicon)?;
        let exclusion = foods.exclusion(&self.exclude.names)?;
        let typed = self.names.all();
        check_ingredients(&typed, &exclusion)?;
        let checklist = writer.checklist(&Vec::from_iter(typed.iter().flat_map(|typed| lines(typed, &writer))));
        let given = checklist.labels();
        if !(1..=MOST_INGREDIENTS).contains(&given.len()) {
            let message = format!("the number of different ingredients is {}", given.len());
            return Err(Error::input(
                message,
                format!("give from 1 to {MOST_INGREDIENTS}, such as eggs \"brown sugar\""),
            ));
        }
        for unknown in checklist.unknown() {
            report::note(&format!("{unknown:?} is not a known ingredient, so the steps may leave it out"));
        }
        let Self { seed, temperature, .. } = self;
        let request =
            Request { opening: &self.opening, seed, temperature, guided: !self.unguided, exclusion: Some(&exclusion) };
        let excluded = String::from_iter(exclusion.understood().iter().map(|it| format!("{it}\n")));
        let mut heading = Some(format!("{NOTICE}\n\nIngredients: {}\n{excluded}\n", given.join(", ")));
        let text = writer.write(&checklist, &request, |piece| {
            if !context.json {
                report::stream(&(heading.take().unwrap_or_default() + piece));
            }
        })?;
        let ticks = checklist.tick(&text);
        let unused = checklist.unused(&ticks).join(", ");
        let invented = ticks.invented.join(", ");
        let remarks = [("Not used", unused), ("Not among the ingredients", invented)];
        let remarks = remarks.into_iter().filter(|(_, names)| !names.is_empty());
        let answer = WrittenRecipe {
            generated: true,
            notice: NOTICE,
            ingredients: given,
            excluded: exclusion.understood(),
            instructions: text.lines().collect(),
            unused: checklist.unused(&ticks),
            invented: &ticks.invented,
            seed,
        };
        Ok(Report::new(answer, String::from_iter(remarks.map(|(what, names)| format!("\n\n{what}: {names}"))) + "\n"))
    }
}
