//! Text to token ids and back, by the `tokenizers` library.

use std::cmp::Reverse;
use std::path::Path;

use docket_base::{IoContext, Result, document};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tokenizers::{EncodeOptions, Tokenizer};

/// What SentencePiece writes for the space before a word.
const SPACE: char = '▁';

pub struct Tokens(Tokenizer);

impl Tokens {
    /// From the content of a `tokenizer.json`. `path` names its file in errors.
    pub fn new(description: &Value, path: &Path) -> Result<Self> {
        tokenizers::from_str(&description.to_string()).map(Self).reading(path)
    }

    /// `path` has one piece a line.
    pub fn of_bert(path: &Path, lowercase: bool) -> Result<Self> {
        let text = document::read_text(path)?;
        let ids: FxHashMap<&str, u32> = text.lines().zip(0..).collect();
        let [start, end, _] = ["[CLS]", "[SEP]", "[UNK]"]
            .map(|piece| ids.get(piece).map(|id| json!([piece, id])).ok_or(format!("it lacks {piece}")).reading(path));
        let description = json!({
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {
                "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null,
                "lowercase": lowercase,
            },
            "pre_tokenizer": { "type": "BertPreTokenizer" },
            "post_processor": { "type": "BertProcessing", "cls": start?, "sep": end? },
            "model": {
                "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100, "vocab": ids,
            },
        });
        Self::new(&description, path)
    }

    /// One more than the greatest id.
    pub fn size(&self) -> usize {
        self.0.get_vocab(true).map(|(_, id)| id as usize + 1).max().unwrap_or(0)
    }

    fn ids(&self, text: &str, framed: bool) -> Vec<u32> {
        // A marker such as `</s>` in someone's text is only text.
        let options = EncodeOptions::default().with_add_special_tokens(framed).with_encode_special_tokens(true);
        let mut tokens = Vec::new();
        // It fails only where a piece is unknown and the tokenizer has no id for that, and then the rest is left out.
        let _ = self.0.encode_into(text, &options.without_padding().without_truncation(), &mut tokens);
        tokens.into_iter().map(u32::from).collect()
    }

    /// With no markers.
    pub fn encode(&self, text: &str) -> Vec<u32> {
        self.ids(text, false)
    }

    /// At most `most` ids, the two markers included.
    pub fn framed(&self, text: &str, most: usize) -> Vec<u32> {
        let mut ids = self.ids(text, true);
        // Cut just before the last id, which is the closing marker.
        ids.drain(most.min(ids.len()).saturating_sub(1)..ids.len().saturating_sub(1));
        ids
    }

    /// The text of each of a SentencePiece's first `count` ids. A marker has none.
    pub fn pieces(&self, count: usize) -> Vec<String> {
        let is_marker = |piece: &String| piece.starts_with('<') && piece.ends_with('>');
        let piece = |id| self.0.id_to_token(id).filter(|piece| !is_marker(piece)).unwrap_or_default();
        (0..count as u32).map(|id| piece(id).replace(SPACE, " ")).collect()
    }
}

/// A `tokenizer.json` in T5's form: the commonest words of `texts`, their letters, and short runs to spell the rest.
/// Each word of `whole` is one piece, beyond the `size`.
pub fn learn<'a>(texts: impl Iterator<Item = &'a str>, whole: &[&str], size: usize) -> Value {
    let mut words = FxHashMap::<&str, u64>::default();
    for word in texts.flat_map(str::split_whitespace) {
        *words.entry(word).or_default() += 1;
    }
    let mut runs = FxHashMap::<String, u64>::default();
    let mut letters = FxHashMap::<String, u64>::default();
    for (word, count) in words {
        let word: Vec<char> = std::iter::once(SPACE).chain(word.chars()).collect();
        for letter in word.iter() {
            *letters.entry(letter.to_string()).or_default() += count;
        }
        let is_joined = |one: &char, other: &char| *one == SPACE || (one.is_alphanumeric() && other.is_alphanumeric());
        for run in word.chunk_by(is_joined) {
            *runs.entry(run.iter().collect()).or_default() += count;
        }
    }
    let commonest = |counts: FxHashMap<String, u64>| {
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by(|one, other| (Reverse(one.1), &one.0).cmp(&(Reverse(other.1), &other.0)));
        counts
    };
    let letters = commonest(letters);
    let runs = commonest(runs);
    let (common, rare) = runs.split_at(runs.len().min(size * 4 / 5));
    let mut parts = FxHashMap::<String, u64>::default();
    for (word, count) in rare {
        let word: Vec<char> = word.chars().collect();
        let windows = (2..=4).flat_map(|width| word.windows(width));
        for part in windows {
            *parts.entry(part.iter().collect()).or_default() += count;
        }
    }
    let parts = commonest(parts);
    let whole = Vec::from_iter(whole.iter().map(|word| format!("{SPACE}{word}")));
    let learned = letters.iter().take(size / 2).chain(common).chain(&parts).map(|(piece, _)| piece.as_str());
    let mut seen = rustc_hash::FxHashSet::default();
    let pieces = ["<pad>", "</s>", "<unk>"].into_iter().chain(whole.iter().map(String::as_str)).chain(learned);
    // With equal scores, a word is cut into as few pieces as it can be.
    let vocab: Vec<_> =
        pieces.filter(|piece| seen.insert(*piece)).take(size + whole.len()).map(|it| (it, -1.0)).collect();
    let space = json!({ "type": "Metaspace", "replacement": SPACE, "prepend_scheme": "always", "split": true });
    json!({
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": { "type": "Sequence", "pretokenizers": [{ "type": "WhitespaceSplit" }, space] },
        "decoder": space,
        "model": { "type": "Unigram", "unk_id": 2, "vocab": vocab },
    })
}

#[test]
fn berts_words_are_folded_and_cut_longest_piece_first() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vocab.txt");
    std::fs::write(&path, "[CLS]\n[SEP]\n[UNK]\ncreme\ncream\n##y\n##e\ncre\n-\n盐\n").unwrap();
    let tokens = Tokens::of_bert(&path, true).unwrap();
    assert_eq!(tokens.framed("Crème-creamy\u{200b} creamx盐", 99), [0, 3, 8, 4, 5, 2, 9, 1]);
    assert_eq!(tokens.framed("creamy cream", 4), [0, 4, 5, 1]);
}

#[test]
fn a_learned_tokenizer_keeps_common_words_whole_and_spells_the_rest() {
    let description = learn(["Stir the eggs.", "Beat the eggs, then stir."].into_iter(), &["low-fat"], 100);
    let tokens = Tokens::new(&description, Path::new("test")).unwrap();
    let pieces = tokens.pieces(tokens.size());
    let cut = |text| Vec::from_iter(tokens.encode(text).into_iter().map(|id| pieces[id as usize].as_str()));
    assert_eq!(cut("Beat the  low-fat eggs."), [" Beat", " the", " low-fat", " eggs", "."]);
    assert_eq!(cut("the gates").concat(), " the gates");
}
