//! Writing, a sentence at a time: several drafts of it are sampled side by side, and the guide picks one.

use burn::tensor::activation::softmax;
use docket_base::{Error, Result};
use docket_corpus::{Checklist, Exclusion};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;

use super::guide::{Guide, Sentence};
use super::model::Writer;
use crate::layers::to_host;
use crate::random::{Random, stream};
use crate::t5::{END, EncoderOutput, KvCache, PAD, SEPARATOR, likeliest};

pub const TEMPERATURE: f32 = 0.7;

const DRAFTS: usize = 12;
/// How often to draft a sentence, each time with more insistence, before the steps end there.
const ROUNDS: usize = 3;
const LONGEST_SENTENCE: usize = 80;

pub struct Request<'a> {
    pub opening: &'a str,
    pub seed: u32,
    /// Zero takes the likeliest words, whatever the seed.
    pub temperature: f32,
    /// If false, the model's own sample stands.
    pub guided: bool,
    /// No step names a food that this excludes, guided or not.
    pub exclusion: Option<&'a Exclusion<'a>>,
}

impl Request<'_> {
    fn allows(&self, text: &str) -> bool {
        let Some(exclusion) = self.exclusion else { return true };
        as_lines(text).split(['.', '\n']).all(|sentence| exclusion.judge_prose(sentence).is_allowed())
    }
}

/// The text so far, as the decoder holds it.
struct DecoderState {
    memory: EncoderOutput,
    cache: KvCache,
    /// Written, but not yet in the `cache`.
    latest: u32,
    rng: Random,
}

/// A step on each line. More text only adds to the end of this.
fn as_lines(text: &str) -> String {
    Vec::from_iter(text.split(SEPARATOR).map(str::trim).filter(|step| !step.is_empty())).join("\n")
}

impl Writer {
    /// The steps, one a line. `emit` is given that text piece by piece, as it is settled.
    pub fn write(&self, checklist: &Checklist, request: &Request, mut emit: impl FnMut(&str)) -> Result<String> {
        let mut text = Vec::from_iter(request.opening.split_whitespace()).join(" ");
        if !request.allows(&text) {
            return Err(Error::input("the opening names an excluded food", "change the opening, or the exclusion"));
        }
        let mut opening = [vec![PAD], self.model.tokens.encode(&text)].concat();
        if opening.len() > self.model.max_tokens {
            let message = format!("the opening leaves no room in the model's {} tokens", self.model.max_tokens);
            return Err(Error::input(message, "give fewer opening words"));
        }
        let mut state = DecoderState {
            memory: self.model.encode(&[&self.source(checklist)]),
            cache: KvCache::default(),
            latest: opening.pop().unwrap_or(PAD),
            rng: stream(if request.temperature == 0.0 { 0 } else { request.seed }, [0; 3]),
        };
        if !opening.is_empty() {
            self.model.read(&[&opening], &state.memory, &mut state.cache);
        }
        let mut shown = as_lines(&text);
        emit(&shown);
        while state.cache.len() < self.model.max_tokens {
            let Some(sentence) = self.next_sentence(&mut state, checklist, &text, request)? else { break };
            text += &sentence.text;
            let before = std::mem::replace(&mut shown, as_lines(&text));
            emit(&shown[before.len()..]);
            if state.latest == END {
                break;
            }
        }
        Ok(shown)
    }

    /// Chooses the next sentence, and adds it to `state`. `None` if no draft will do.
    fn next_sentence(
        &self,
        state: &mut DecoderState,
        checklist: &Checklist,
        text: &str,
        request: &Request,
    ) -> Result<Option<Sentence>> {
        let mut guide = request.guided.then(|| Guide::new(self, checklist, &as_lines(text)));
        for _ in 0..ROUNDS {
            let (mut drafts, cache) = self.draft(state, guide.as_ref(), request.temperature)?;
            // A draft may finish a word or a name that the text began.
            let mut allowed = drafts.iter().enumerate().filter(|(_, it)| request.allows(&format!("{text}{}", it.text)));
            let picked = match &mut guide {
                Some(guide) => guide.pick(allowed),
                None => allowed.next().map(|(row, _)| row),
            };
            if let Some(row) = picked {
                let sentence = drafts.swap_remove(row);
                state.cache = cache.select(&[row], state.cache.len() + sentence.ids.len());
                state.latest = sentence.ids[sentence.ids.len() - 1];
                return Ok(Some(sentence));
            }
        }
        Ok(None)
    }

    fn draft(
        &self,
        state: &mut DecoderState,
        guide: Option<&Guide>,
        temperature: f32,
    ) -> Result<(Vec<Sentence>, KvCache)> {
        let count = if guide.is_some() { DRAFTS } else { 1 };
        let start = state.cache.len();
        let mut drafts = vec![Sentence::default(); count];
        let mut cache = state.cache.select(&vec![0; count], start);
        let room = self.model.max_tokens.min(start + LONGEST_SENTENCE);
        while cache.len() < room && drafts.iter().any(|draft| !draft.is_whole()) {
            let latest: Vec<_> = drafts.iter().map(|draft| *draft.ids.last().unwrap_or(&state.latest)).collect();
            let probabilities = to_host(softmax(self.model.step(&latest, &state.memory, &mut cache), 1))?;
            for (row, (draft, probabilities)) in
                drafts.iter_mut().zip(probabilities.chunks(self.model.pieces.len())).enumerate()
            {
                if draft.is_whole() {
                    continue;
                }
                let mut weights = probabilities.to_vec();
                if let Some(guide) = guide {
                    guide.steer(&mut weights, draft);
                }
                // At zero all drafts would be the same, and the guide needs a choice.
                let temperature = if temperature == 0.0 && row > 0 { TEMPERATURE } else { temperature };
                let id = self.sample(weights, temperature, &mut state.rng);
                draft.ids.push(id);
                draft.text += &self.model.pieces[id as usize];
                draft.log_probability += probabilities[id as usize].ln();
            }
        }
        Ok((drafts, cache))
    }

    fn sample(&self, mut weights: Vec<f32>, temperature: f32, rng: &mut Random) -> u32 {
        for ((id, weight), piece) in (0..).zip(&mut weights).zip(&self.model.pieces) {
            *weight *= f32::from(id == END || !piece.is_empty());
        }
        let best = likeliest(&weights);
        let top = weights[best as usize];
        // The long tail holds little but noise, and leaving it out saves nearly all the work.
        let head: Vec<_> = (0..).zip(weights).filter(|&(_, weight)| weight > top * 1e-3).collect();
        let tempered = WeightedIndex::new(head.iter().map(|(_, weight)| (weight / top).powf(temperature.recip())));
        match tempered {
            Ok(tempered) if temperature > 0.0 => head[tempered.sample(rng)].0,
            _ => best,
        }
    }
}
