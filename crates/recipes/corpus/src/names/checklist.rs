//! The ingredients that a cook has, ticked off against the steps of a recipe.

use docket_names::{Normaliser, stems};

/// Any steps may call for these, and for what a recipe itself makes.
const ALWAYS_AT_HAND: [&str; 3] = ["water", "salt", "black_pepper"];
const MADE: [&str; 7] = ["dough", "crust", "cake", "cookie", "frosting", "icing", "salad"];
/// In steps, only the plurals of these are food.
const VERBS: [&str; 4] = ["sprinkle", "roll", "wrap", "crisp"];

struct Item {
    /// The words of its line that name it.
    label: String,
    stems: Vec<String>,
    id: Option<u32>,
}

pub struct Checklist<'a> {
    normaliser: &'a Normaliser,
    items: Vec<Item>,
}

/// What some steps call for.
#[derive(Debug, Default, PartialEq)]
pub struct Ticks {
    /// The place on the checklist of each mention, so an item may come twice.
    pub used: Vec<usize>,
    /// The different ingredients that are not on the checklist, in the steps' words.
    pub invented: Vec<String>,
}

impl<'a> Checklist<'a> {
    /// From ingredient lines or names. An ingredient that the lexicon lacks is listed by its words.
    pub fn new(normaliser: &'a Normaliser, lines: &[String]) -> Self {
        let mut items = Vec::<Item>::new();
        for mention in lines.iter().flat_map(|line| normaliser.mentions(&line.replace('_', " "))) {
            let (id, words) = mention.known.unzip();
            let label = words.or(mention.phrase).unwrap_or_default();
            let item = Item { stems: stems(&label), label, id };
            if !item.stems.is_empty() && !items.iter().any(|it| it.stems == item.stems || (id.is_some() && it.id == id))
            {
                items.push(item);
            }
        }
        Self { normaliser, items }
    }

    pub fn labels(&self) -> Vec<&str> {
        self.items.iter().map(|item| item.label.as_str()).collect()
    }

    /// The labels of the items that the lexicon lacks.
    pub fn unknown(&self) -> Vec<&str> {
        self.items.iter().filter(|item| item.id.is_none()).map(|item| item.label.as_str()).collect()
    }

    /// The labels of the items that `ticks` leave out.
    pub fn unused(&self, ticks: &Ticks) -> Vec<&str> {
        (0..).zip(self.labels()).filter(|(place, _)| !ticks.used.contains(place)).map(|(_, label)| label).collect()
    }

    /// The Jaccard index of two lists' known ingredients.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = self.items.iter().filter(|it| it.id.is_some() && other.items.iter().any(|its| its.id == it.id));
        let shared = shared.count();
        shared as f32 / (self.items.len() + other.items.len() - shared).max(1) as f32
    }

    /// "The sugar" is no invention beside brown sugar, and ticks it off unless it could mean another item too.
    pub fn tick(&self, steps: &str) -> Ticks {
        let mut ticks = Ticks::default();
        let mut invented = Vec::new();
        let places =
            |test: &dyn Fn(&Item) -> bool| Vec::from_iter((0..self.items.len()).filter(|&at| test(&self.items[at])));
        for (id, words) in self.normaliser.named_in(steps) {
            let named = stems(&words);
            let exact = places(&|item| item.id == Some(id));
            let is_at_hand = ALWAYS_AT_HAND.contains(&self.normaliser.names()[id as usize].as_str());
            match (&exact[..], &places(&|item| item.stems.ends_with(&named))[..]) {
                ([place], _) => ticks.used.push(*place),
                _ if is_at_hand || VERBS.contains(&words.as_str()) => {}
                (_, [place]) => ticks.used.push(*place),
                (_, []) if !MADE.iter().any(|made| stems(made) == named) && !invented.contains(&id) => {
                    invented.push(id);
                    ticks.invented.push(words);
                }
                _ => {}
            }
        }
        if self.items.iter().any(|item| item.id.is_none()) {
            let words = stems(steps);
            let is_there = |item: &Item| words.windows(item.stems.len()).any(|run| run == item.stems);
            ticks.used.extend(places(&|item| item.id.is_none() && is_there(item)));
        }
        ticks
    }
}
