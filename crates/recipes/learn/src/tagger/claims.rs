//! What a tag's name says of a recipe, and whether the recipe bears that out.

use docket_corpus::{Exclusion, Foods, Verdict, Written, stems};

use crate::negation::ParsedQuery;

/// Words of tags, and foods that surely contradict them. These are model-labelled, and no full account of any diet.
const DIETS: [(&[&str], &str); 7] = [
    (&["kosher", "parve", "pareve"], "pork, shellfish, rabbit"),
    (&["parve", "pareve"], "meat, dairy"),
    (&["halal"], "pork, alcohol"),
    (&["paleo", "whole30"], "gluten, dairy, soy, peanut, rice, corn, oats, quinoa, lentils, chickpeas, beans, sugar"),
    (&["keto", "ketogenic"], "gluten, rice, corn, oats, potato, sugar, honey, maple syrup"),
    // No dish is tagged for having these, so in any language the tag means that it has none.
    (&["gluten", "celiac", "coeliac"], "gluten"),
    (&["lactose", "lactosa", "laktose", "lattosio"], "dairy"),
];

pub(super) enum Claim<'a> {
    FreeOf(Exclusion<'a>),
    /// The recipe may have one of these, but not both.
    KeptApart([Exclusion<'a>; 2]),
    /// It is free of something that docket cannot look for.
    Uncheckable,
    Time,
    StepCount,
}

impl<'a> Claim<'a> {
    pub fn all_in(tag: &str, foods: &'a Foods) -> Vec<Self> {
        let words = stems(tag);
        let has_any =
            |names: &[&str]| names.iter().map(|it| stems(it)).any(|it| words.windows(it.len()).any(|run| run == it));
        let exclusion = |names: &str| foods.exclusion(&[names.to_owned()]).ok();
        let free_of = |names: &str| exclusion(names).map_or(Self::Uncheckable, Self::FreeOf);

        let mut claims = Vec::new();
        for name in ParsedQuery::read(&[tag.to_owned()], foods).unwanted {
            claims.push(match name.as_str() {
                // Food.com's heading for all such tags.
                "something" => continue,
                name if foods.knows(name) => free_of(name),
                _ => Self::Uncheckable,
            });
        }
        claims.extend(DIETS.iter().filter(|(names, _)| has_any(names)).map(|(_, excluded)| free_of(excluded)));
        if has_any(&["kosher"]) {
            let both = exclusion("meat").zip(exclusion("dairy"));
            claims.push(both.map_or(Self::Uncheckable, |both| Self::KeptApart(both.into())));
        }
        if tag.contains(char::is_numeric) {
            if has_any(&["minute", "min", "hour", "hr", "day"]) {
                claims.push(Self::Time);
            }
            if has_any(&["step"]) {
                claims.push(Self::StepCount);
            }
        }
        claims
    }

    /// Why the recipe may not have the tag, if it may not.
    pub fn objection(&self, recipe: &Written) -> Option<String> {
        match self {
            Self::FreeOf(exclusion) => breach(exclusion, recipe),
            Self::KeptApart([one, other]) => breach(one, recipe).and(breach(other, recipe)),
            Self::Uncheckable => Some("docket cannot check this".into()),
            Self::Time => recipe.total_minutes.is_none().then(|| "the recipe states no time".into()),
            Self::StepCount => recipe.instructions.is_empty().then(|| "the recipe has no steps".into()),
        }
    }
}

fn breach(exclusion: &Exclusion, recipe: &Written) -> Option<String> {
    match exclusion.judge(recipe.title.as_deref(), &recipe.ingredients, None) {
        Verdict::Allowed => None,
        Verdict::Holds(line) => Some(format!("it has {line:?}")),
        Verdict::Unreadable(line) => Some(format!("docket cannot read {line:?}")),
    }
}
