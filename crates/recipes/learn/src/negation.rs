//! Separates what a query or a tag asks for from what it rules out: "cookies without nuts", "peanut-free", "vegan".

use docket_corpus::{Foods, stems};
use rustc_hash::FxHashSet;

use crate::text::split_words;

/// Words or pairs of words, with commas between.
type List = &'static str;

/// All that follows one of these is unwanted, up to a closer.
const OPENERS: List = "without, free of, free from, allergic to, except, excluding, exclude, avoid, avoiding, omit, \
                       leave out, instead of, dont, doesnt, cant, cannot, sans, ohne, senza, без";
const CLOSERS: List = "with, but, using, for, in, that, please";
/// One food, or one list of foods, is unwanted after a prefix or before a suffix.
const PREFIXES: List = "no, not, non, minus, neither";
const SUFFIXES: List = "free, frei, vrij, allergy, intolerant";
const CONJUNCTIONS: List = "and, or, nor";
const PADDING: List =
    "a, an, the, any, added, more, no, without, have, contain, containing, use, using, eat, want, like";
/// These join a list with no conjunction, as in "gluten dairy free".
const OFTEN_AVOIDED: List = "gluten, wheat, grain, dairy, lactose, egg, eggs, nut, nuts, soy";

/// "No-bake" and "boneless" rule out no food.
const NOT_FOODS: List = "bake, boil, chill, churn, cook, fail, fry, fuss, knead, roll, stick, stir, guilt, hassle, \
                         stress, bone, skin, seed, crust, care";
/// "Free-range" is not "free".
const NOT_FREE: List = "range, form";

/// "Fat" names no one food.
const FATS: List = "oil, butter, margarine, lard, duck fat, shortening, ghee, cream, cheese, mayonnaise, bacon, nuts";

fn lists(list: List, text: &str) -> bool {
    list.split(", ").any(|item| item == text)
}

/// How the word for a diet starts, in most languages.
const DIETS: [(&str, &str); 7] = [
    ("vegetar", "vegetarian"),
    ("вегетариан", "vegetarian"),
    ("vegan", "vegan"),
    ("веган", "vegan"),
    ("plant based", "vegan"),
    ("pescatar", "pescatarian"),
    ("pescetar", "pescatarian"),
];

/// The most words in a food's name.
const LONGEST_NAME: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct ParsedQuery {
    /// The phrases, less all that they rule out. A diet stays, as recipes that name it suit it best.
    pub wanted: Vec<String>,
    /// Foods, groups and diets, for [`Foods::exclusion`].
    pub unwanted: Vec<String>,
}

impl ParsedQuery {
    /// A form may run over several phrases, since a shell splits words that are not quoted.
    pub fn read(phrases: &[String], foods: &Foods) -> Self {
        let words = words(phrases, foods);
        let mut parser = Parser { foods, rest: &words, wanted: Vec::new(), unwanted: Vec::new() };
        while !parser.rest.is_empty() {
            parser.step();
        }
        let phrases = parser.wanted.chunk_by(|one, other| one.phrase == other.phrase);
        let wanted = phrases.map(|phrase| Vec::from_iter(phrase.iter().map(|word| &*word.typed)).join(" ")).collect();
        let names = parser.unwanted.iter().flat_map(|name| if name == "fat" { FATS } else { name }.split(", "));
        let mut seen = FxHashSet::default();
        let unwanted = names.filter(|name| seen.insert(*name)).map(str::to_owned).collect();
        Self { wanted, unwanted }
    }
}

#[derive(Clone)]
struct Word {
    typed: String,
    lowercase: String,
    /// Which phrase it is in. A comma starts a new one.
    phrase: usize,
    follows_comma: bool,
}

impl Word {
    fn is_in(&self, list: List) -> bool {
        lists(list, &self.lowercase)
    }
}

fn words(phrases: &[String], foods: &Foods) -> Vec<Word> {
    let mut words = Vec::new();
    let mut follows_comma = false;
    let parts = phrases.iter().flat_map(|phrase| phrase.split_inclusive([',', ';']));
    for (phrase, part) in parts.enumerate() {
        let spelt_out = part.replace("w/o", "without").replace('/', " or ").replace('&', " and ");
        for typed in spelt_out.split_whitespace().flat_map(|piece| split_affixes(piece, foods)) {
            let lowercase = typed.to_lowercase().replace(['\'', '’'], "");
            words.push(Word { typed, lowercase, phrase, follows_comma });
            follows_comma = false;
        }
        follows_comma |= part.ends_with([',', ';']);
    }
    words
}

/// The words in a piece of text with no spaces. "-nuts", "eggless", "glutenfree" and "nondairy" are taken apart.
fn split_affixes(piece: &str, foods: &Foods) -> Vec<String> {
    let mut words = Vec::new();
    if piece.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
        words.push("minus".to_owned());
    }
    for word in split_words(piece) {
        let lowercase = word.to_lowercase();
        let is_food = |stem: &&str| !lists(NOT_FOODS, stem) && foods.knows(stem);
        let before_suffix = SUFFIXES.split(", ").find_map(|suffix| lowercase.strip_suffix(suffix));
        let free_of = before_suffix.filter(|stem| !stem.is_empty() && !lists(NOT_FOODS, stem));
        if let Some(food) = free_of {
            words.extend([food.to_owned(), "free".to_owned()]);
        } else if let Some(food) = lowercase.strip_suffix("less").filter(is_food) {
            // The word stays too, since it is part of the name of a dish such as flourless cake.
            words.extend([food.to_owned(), "free".to_owned(), word.to_owned()]);
        } else if let Some(food) = lowercase.strip_prefix("non").filter(is_food) {
            words.extend(["non".to_owned(), food.to_owned()]);
        } else {
            words.push(word.to_owned());
        }
    }
    words
}

fn text(words: &[Word]) -> String {
    Vec::from_iter(words.iter().map(|word| &*word.lowercase)).join(" ")
}

fn diet_at(words: &[Word]) -> Option<&'static str> {
    let start = stems(&text(&words[..words.len().min(2)])).join(" ");
    DIETS.iter().find(|(word, _)| start.starts_with(word)).map(|(_, diet)| *diet)
}

struct Parser<'a> {
    foods: &'a Foods,
    rest: &'a [Word],
    wanted: Vec<Word>,
    unwanted: Vec<String>,
}

impl Parser<'_> {
    fn step(&mut self) {
        let [word, after @ ..] = self.rest else { return };
        let next_is_in = |list| after.first().is_some_and(|next| next.is_in(list));
        if let Some(length) = self.opener() {
            self.rest = &self.rest[length..];
            self.rule_out_clause();
        } else if word.is_in(PREFIXES) && (next_is_in(NOT_FOODS) || diet_at(after).is_some()) {
            // "Non-vegetarian" is no diet.
            self.keep(2);
        } else if word.is_in(PREFIXES) {
            self.rest = after;
            self.rule_out_following();
        } else if word.is_in(SUFFIXES) && !word.follows_comma && !next_is_in(NOT_FREE) && self.may_end_in_food() {
            self.rest = after;
            self.rule_out_preceding();
        } else {
            self.unwanted.extend(diet_at(self.rest).map(str::to_owned));
            self.keep(1);
        }
    }

    fn keep(&mut self, count: usize) {
        let (kept, rest) = self.rest.split_at(count);
        self.wanted.extend_from_slice(kept);
        self.rest = rest;
    }

    fn skip(&mut self, list: List) -> bool {
        let count = self.rest.iter().take_while(|word| word.is_in(list)).count();
        self.rest = &self.rest[count..];
        count > 0
    }

    fn may_end_in_food(&self) -> bool {
        self.wanted.last().is_some_and(|word| !word.is_in(NOT_FOODS))
    }

    /// "Free from" opens a clause, but not in "gluten free from scratch".
    fn opener(&self) -> Option<usize> {
        let length = (1..=self.rest.len().min(2)).find(|&length| lists(OPENERS, &text(&self.rest[..length])))?;
        let ends_food = self.rest[0].is_in(SUFFIXES) && self.name_ending(&self.wanted).is_some();
        (!ends_food || self.name_starting(&self.rest[length..]).is_some()).then_some(length)
    }

    /// What the words stand for, if they are one name.
    fn meaning(&self, words: &[Word]) -> Option<Vec<String>> {
        let is_grammar = |word: &Word| [CONJUNCTIONS, CLOSERS, PREFIXES, SUFFIXES].iter().any(|list| word.is_in(list));
        let is_parted = words.iter().any(is_grammar) || words[1..].iter().any(|it| it.follows_comma);
        if is_parted || !self.foods.knows(&text(words)) {
            return None;
        }
        let foods = self.foods.exclusion(&[text(words)]).ok()?.understood().first()?.foods.clone();
        (words.len() == 1 || foods.len() == 1).then_some(foods)
    }

    /// The length of the longest name among ever longer runs of words. A word that adds nothing is no part of it.
    fn longest_name<'w>(&self, runs: impl Iterator<Item = &'w [Word]>) -> Option<usize> {
        let mut names = Vec::from_iter(runs.take(LONGEST_NAME).filter_map(|run| Some((run.len(), self.meaning(run)?))));
        names.dedup_by(|longer, shorter| longer.1 == shorter.1);
        names.pop().map(|(length, _)| length)
    }

    fn name_starting(&self, words: &[Word]) -> Option<usize> {
        self.longest_name((1..=words.len()).map(|end| &words[..end]))
    }

    fn name_ending(&self, words: &[Word]) -> Option<usize> {
        self.longest_name((0..words.len()).rev().map(|start| &words[start..]))
    }

    /// "Without nuts, eggs or peanut butter". An unknown word is ruled out too, so that a typo is reported.
    fn rule_out_clause(&mut self) {
        loop {
            while self.skip(PADDING) || self.skip(CONJUNCTIONS) {}
            let is_end = |word: &Word| word.is_in(CLOSERS) || diet_at(self.rest).is_some();
            if self.rest.first().is_none_or(is_end) {
                return;
            }
            let (name, rest) = self.rest.split_at(self.name_starting(self.rest).unwrap_or(1));
            self.unwanted.push(text(name));
            self.rest = rest;
            self.skip(SUFFIXES);
        }
    }

    /// "No nuts or eggs".
    fn rule_out_following(&mut self) {
        self.skip(PADDING);
        while !self.rest.is_empty() {
            let (name, rest) = self.rest.split_at(self.name_starting(self.rest).unwrap_or(1));
            self.rule_out(name, &name[..1]);
            self.rest = rest;
            // The list may end in the other form, as in "no nuts, dairy free".
            self.skip(SUFFIXES);
            let may_be_listed = self.rest.first().is_some_and(|next| next.follows_comma || next.is_in(OFTEN_AVOIDED));
            let is_listed = may_be_listed && self.name_starting(self.rest).is_some();
            if !self.skip(CONJUNCTIONS) && !is_listed {
                return;
            }
            self.skip(PADDING);
            if diet_at(self.rest).is_some() {
                return;
            }
        }
    }

    /// "Egg, dairy and nut free".
    fn rule_out_preceding(&mut self) {
        let mut length = Some(self.name_ending(&self.wanted).unwrap_or(1));
        let mut is_list = false;
        while let Some(count) = length {
            let name = self.wanted.split_off(self.wanted.len() - count);
            self.rule_out(&name, &name[count - 1..]);
            let has_conjunction = self.wanted.pop_if(|word| word.is_in(CONJUNCTIONS)).is_some();
            is_list |= has_conjunction;
            let follows_avoided = self.wanted.last().is_some_and(|word| word.is_in(OFTEN_AVOIDED));
            let goes_on = has_conjunction || follows_avoided || (is_list && name[0].follows_comma);
            length = if goes_on { self.name_ending(&self.wanted) } else { None };
        }
    }

    /// Unless it is quoted, `chocolate milk-free` may rule out chocolate milk or all milk. The safe reading is both.
    fn rule_out(&mut self, name: &[Word], nearest: &[Word]) {
        self.unwanted.push(text(name));
        if name.iter().any(|word| word.phrase != nearest[0].phrase) && self.meaning(nearest).is_some() {
            self.unwanted.push(text(nearest));
        }
    }
}
