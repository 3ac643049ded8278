//! Keeps a writer to the given ingredients: it steers each word, and picks among drafts of a sentence.

use docket_corpus::{Checklist, stems};
use rustc_hash::FxHashSet;

use super::model::Writer;
use crate::t5::{END, SEPARATOR};

/// A run of this many words that comes again is a repetition.
pub const REPEATED_RUN: usize = 4;

/// What the probability of a wanted token is multiplied by, and then that by in each further round.
const FIRST_BOOST: f32 = 3.0;
const FURTHER_BOOST: f32 = 5.0;

// What each of these adds to a draft's mean log-probability.
const NEW_INGREDIENT: f32 = 0.2;
const USED_INGREDIENT: f32 = -0.1;
const NAMED_TWICE: f32 = -1.0;
const REPETITION: f32 = -0.2;

#[derive(Clone, Default)]
pub struct Sentence {
    pub ids: Vec<u32>,
    pub text: String,
    /// By the model alone.
    pub log_probability: f32,
}

impl Sentence {
    fn is_last(&self) -> bool {
        self.ids.last() == Some(&END)
    }

    /// Some sources put no full stop at the end of a step.
    pub fn is_whole(&self) -> bool {
        let ends_step = self.text.strip_suffix(SEPARATOR).is_some_and(|before| !before.trim().is_empty());
        self.is_last() || ends_step || self.text.ends_with(['.', '!', '。'])
    }
}

/// For the sentence that follows some text.
pub struct Guide<'a> {
    checklist: &'a Checklist<'a>,
    /// The places on the checklist that the text has not used.
    wanted: Vec<usize>,
    /// The tokens of their labels, as given and with a capital, as Italian or Cheddar has.
    spellings: Vec<Vec<u32>>,
    forbidden: Vec<u32>,
    earlier_runs: FxHashSet<Vec<String>>,
    /// What a wanted token's probability is multiplied by.
    boost: f32,
    /// The model would end here, so only a sentence that uses something new is worth adding.
    is_ending: bool,
}

impl<'a> Guide<'a> {
    pub fn new(writer: &Writer, checklist: &'a Checklist, text: &str) -> Self {
        let used = checklist.tick(text).used;
        let labels = checklist.labels();
        let wanted: Vec<_> = (0..labels.len()).filter(|place| !used.contains(place)).collect();
        let capitalised =
            |label: &str| label.chars().take(1).flat_map(char::to_uppercase).chain(label.chars().skip(1)).collect();
        let spellings = wanted.iter().flat_map(|&place| [labels[place].to_owned(), capitalised(labels[place])]);
        let given = format!(" {}", labels.join(" "));
        // "olive" may be the start of olive oil, and "pea" of peanut.
        let is_forbidden = |id: &u32| {
            let piece = &writer.model.pieces[*id as usize];
            !given.contains(&piece.to_lowercase()) && !checklist.tick(piece).invented.is_empty()
        };
        Self {
            checklist,
            spellings: spellings.map(|it| writer.model.tokens.encode(&it)).filter(|ids| !ids.is_empty()).collect(),
            wanted,
            forbidden: writer.naming_tokens.iter().copied().filter(is_forbidden).collect(),
            earlier_runs: stems(text).windows(REPEATED_RUN).map(Vec::from).collect(),
            boost: FIRST_BOOST,
            is_ending: false,
        }
    }

    pub fn steer(&self, weights: &mut [f32], draft: &Sentence) {
        for &id in self.forbidden.iter() {
            weights[id as usize] = 0.0;
        }
        let next_token = |ids: &Vec<u32>| {
            let begun = (1..ids.len()).rfind(|&length| draft.ids.ends_with(&ids[..length])).unwrap_or(0);
            (!draft.ids.windows(ids.len()).any(|run| run == ids)).then(|| ids[begun])
        };
        let boosted: FxHashSet<_> = self.spellings.iter().filter_map(next_token).collect();
        for id in boosted {
            weights[id as usize] *= self.boost;
        }
        if self.is_ending {
            weights[END as usize] = 0.0;
        }
    }

    /// The row of the best draft that will do. If there is none, the next drafts get a stronger boost.
    pub fn pick<'d>(&mut self, drafts: impl Iterator<Item = (usize, &'d Sentence)>) -> Option<usize> {
        let draft_scores = drafts.filter_map(|(row, draft)| Some((self.draft_score(draft)?, row, draft)));
        let best = draft_scores.min_by(|one, other| other.0.total_cmp(&one.0));
        self.boost *= FURTHER_BOOST;
        let (_, row, draft) = best?;
        if draft.is_last() && self.newly_used(draft) < self.wanted.len() {
            self.is_ending = true;
            return None;
        }
        Some(row)
    }

    fn newly_used(&self, draft: &Sentence) -> usize {
        let used = self.checklist.tick(&draft.text).used;
        self.wanted.iter().filter(|place| used.contains(place)).count()
    }

    /// `None` for a draft that is cut short, invents, or drags on.
    fn draft_score(&self, draft: &Sentence) -> Option<f32> {
        let mut ticks = self.checklist.tick(&draft.text);
        let words = stems(&draft.text);
        let newly_used = self.newly_used(draft);
        if !draft.is_whole() || !ticks.invented.is_empty() || (self.is_ending && newly_used == 0) {
            return None;
        }
        let mentions = ticks.used.len();
        ticks.used.sort_unstable();
        ticks.used.dedup();
        let repeats = words.windows(REPEATED_RUN).filter(|run| self.earlier_runs.contains(*run)).count();
        let counts = [
            (NEW_INGREDIENT, newly_used),
            (USED_INGREDIENT, ticks.used.len() - newly_used),
            (NAMED_TWICE, mentions - ticks.used.len()),
            (REPETITION, repeats),
        ];
        let fluency = draft.log_probability / draft.ids.len() as f32;
        Some(counts.into_iter().fold(fluency, |draft_score, (weight, count)| draft_score + weight * count as f32))
    }
}

#[test]
fn a_sentence_ends_with_its_full_stop_or_its_step() {
    let is_whole = |text: &str| Sentence { text: text.into(), ..Sentence::default() }.is_whole();
    assert_eq!([" Stir.", " stir well |", " |", " | Stir"].map(is_whole), [true, true, false, false]);
}
