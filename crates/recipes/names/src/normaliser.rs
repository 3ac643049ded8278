//! Finds the ingredients that a line calls for.
//!
//! A line is matched against the lexicon from right to left, longest phrase first, because English and Chinese put
//! the noun last. The first clause with an ingredient in it decides.

use rustc_hash::FxHashMap;

use crate::words::{self, Kind, Token, is_cyrillic, is_unspaced, stem, stems};
use crate::{Lexicon, Vocabulary, canonical};

/// How many pieces ahead a clause may look for the noun that it shares with another.
const REACH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Known(u32),
    /// An ingredient of the lexicon that the given vocabulary lacks.
    Unlisted,
    Unknown,
    Product,
    Equipment,
    Filler,
    Number,
    Comma,
    Or,
    And,
    Stop,
}

/// One or more words with a single role.
#[derive(Clone, Copy)]
struct Piece<'a> {
    role: Role,
    text: &'a str,
}

impl Piece<'_> {
    fn known(&self) -> Option<(u32, String)> {
        if let Role::Known(id) = self.role { Some((id, self.text.to_owned())) } else { None }
    }
}

/// One ingredient of a line.
#[derive(Debug, PartialEq)]
pub struct Mention {
    /// Its place in [`Normaliser::names`], and the words that matched.
    pub known: Option<(u32, String)>,
    /// Words that the lexicon lacks. If they prove common they become a name, in place of `known`.
    pub phrase: Option<String>,
}

pub struct Normaliser {
    names: Vec<String>,
    vocabulary: Option<Vocabulary>,
    words: FxHashMap<String, u32>,
    /// A trie of phrases, last word first: from a node and a word to the next node.
    edges: FxHashMap<(u32, u32), u32>,
    roles: Vec<Option<Role>>,
    vague: Vec<Role>,
}

impl Normaliser {
    /// With no vocabulary, the names are the lexicon's and more may be learned.
    pub fn new(lexicon: &Lexicon, vocabulary: Option<Vocabulary>) -> Self {
        let names: Vec<String> = match &vocabulary {
            Some(vocabulary) => vocabulary.names().to_vec(),
            None => lexicon.ingredients.keys().map(|name| canonical(name)).collect(),
        };
        let (words, edges) = Default::default();
        let mut this = Self { names: Vec::new(), vocabulary, words, edges, roles: vec![None], vague: Vec::new() };
        (0..).zip(&names).for_each(|(id, name)| this.insert(name, Role::Known(id)));
        this.names = names;
        let grammar = [
            (&lexicon.or, Role::Or),
            (&lexicon.and, Role::And),
            (&lexicon.stops, Role::Stop),
            (&lexicon.products, Role::Product),
            (&lexicon.equipment, Role::Equipment),
            (&lexicon.fillers, Role::Filler),
        ];
        for (phrases, role) in grammar {
            phrases.iter().for_each(|phrase| this.insert(phrase, role));
        }
        let role_of = |(name, aliases): (&String, &Vec<String>)| {
            let listed = std::iter::once(name).chain(aliases).find_map(|alias| this.known(&stems(alias)));
            listed.or_else(|| this.whole(name)).map_or(Role::Unlisted, Role::Known)
        };
        let roles: Vec<Role> = lexicon.ingredients.iter().map(role_of).collect();
        for ((name, aliases), role) in lexicon.ingredients.iter().zip(roles) {
            std::iter::once(name).chain(aliases).for_each(|alias| this.insert(alias, role));
        }
        this.vague = lexicon.vague.iter().filter_map(|name| Some(this.longest(stems(name).iter().rev())?.1)).collect();
        this.vague.retain(|role| matches!(role, Role::Known(_)));
        this
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn given_vocabulary(&self) -> Option<&Vocabulary> {
        self.vocabulary.as_ref()
    }

    /// The first role given to a phrase stands, so no alias overrides a name.
    fn insert(&mut self, phrase: &str, role: Role) {
        let mut stems = stems(phrase);
        // Russian puts the adjective on either side.
        for _ in 0..if stems.len() == 2 && phrase.starts_with(is_cyrillic) { 2 } else { 1 } {
            stems.reverse();
            let mut node = 0;
            for stem in &stems {
                let fresh = self.words.len() as u32;
                let word = *self.words.entry(stem.clone()).or_insert(fresh);
                node = *self.edges.entry((node, word)).or_insert_with(|| {
                    self.roles.push(None);
                    self.roles.len() as u32 - 1
                });
            }
            self.roles[node as usize].get_or_insert(role);
        }
    }

    /// The longest phrase that `last_first` starts with: its word count and role.
    fn longest(&self, last_first: impl Iterator<Item = impl AsRef<str>>) -> Option<(usize, Role)> {
        let mut node = 0;
        let mut best = None;
        for (count, stem) in (1..).zip(last_first) {
            let Some(&next) = self.words.get(stem.as_ref()).and_then(|&word| self.edges.get(&(node, word))) else {
                break;
            };
            node = next;
            best = self.roles[node as usize].map(|role| (count, role)).or(best);
        }
        best
    }

    fn known(&self, stems: &[String]) -> Option<u32> {
        match self.longest(stems.iter().rev())? {
            (count, Role::Known(id)) if count == stems.len() => Some(id),
            _ => None,
        }
    }

    fn pieces<'a>(&self, folded: &'a str, mut tokens: &[Token]) -> Vec<Piece<'a>> {
        let mut pieces = Vec::<Piece>::with_capacity(tokens.len());
        let mut end = 0;
        while let Some(last) = tokens.last() {
            let word = &folded[last.span.clone()];
            let matched = self.longest(tokens.iter().rev().map(|token| stem(&folded[token.span.clone()])));
            let (count, role) = matched.unwrap_or((
                1,
                match last.kind {
                    Kind::Number => Role::Number,
                    Kind::Comma => Role::Comma,
                    Kind::Slash => Role::Or,
                    Kind::Word if is_descriptive(word) => Role::Filler,
                    Kind::Word => Role::Unknown,
                },
            ));
            let first = tokens.len() - count;
            // "tuna steak" is one piece, and it is tuna.
            if pieces.pop_if(|next| matches!(role, Role::Known(_)) && self.vague.contains(&next.role)).is_none() {
                end = last.span.end;
            }
            pieces.push(Piece { role, text: &folded[tokens[first].span.start..end] });
            tokens = &tokens[..first];
        }
        pieces.reverse();
        pieces
    }

    /// The one ingredient that all of `text`, fillers aside, names.
    pub(crate) fn whole(&self, text: &str) -> Option<u32> {
        let folded = words::fold(text);
        let mut pieces = self.pieces(&folded, &words::tokens(&folded));
        pieces.retain(|piece| !matches!(piece.role, Role::Filler | Role::Number | Role::Comma));
        if let [Piece { role: Role::Known(id), .. }] = pieces[..] { Some(id) } else { None }
    }

    /// Every known ingredient in running text, with its words.
    pub fn named_in(&self, text: &str) -> Vec<(u32, String)> {
        let folded = words::fold(text);
        // No name runs from one sentence into the next.
        let pieces = folded.split(['.', '\n']).flat_map(|sentence| self.pieces(sentence, &words::tokens(sentence)));
        pieces.filter_map(|piece| piece.known()).collect()
    }

    /// For a line that is already a name.
    pub fn name_mention(&self, name: &str) -> Mention {
        let known = self.vocabulary.as_ref().and_then(|vocabulary| vocabulary.id(name));
        Mention { known: known.map(|id| (id.into(), String::new())), phrase: known.is_none().then(|| canonical(name)) }
    }

    /// Nothing for a heading or a piece of equipment.
    pub fn mentions(&self, line: &str) -> Vec<Mention> {
        let folded = words::fold(line);
        if is_heading(&folded) {
            return Vec::new();
        }
        let mut tokens = words::tokens(&folded);
        let bracketed: Vec<_> = tokens.extract_if(.., |token| token.bracketed).collect();
        let mut mentions = self.read(&self.pieces(&folded, &tokens));
        if let [Mention { known: known @ None, .. }] = &mut mentions[..] {
            *known = self.read(&self.pieces(&folded, &bracketed)).into_iter().find_map(|mention| mention.known);
        }
        mentions
    }

    fn read(&self, pieces: &[Piece]) -> Vec<Mention> {
        let has_amount = pieces.iter().any(|piece| piece.role == Role::Number);
        let mut mentions = Vec::<Mention>::new();
        let mut unknown = None;
        let mut rest = pieces;
        let mut link = Role::Comma;
        while !rest.is_empty() {
            let is_link = |piece: &Piece| matches!(piece.role, Role::Comma | Role::Or | Role::And | Role::Stop);
            let (clause, after) = rest.split_at(rest.iter().position(is_link).unwrap_or(rest.len()));
            // "salt and pepper" and "salt, pepper" are lists; "2 onions, fried in butter" is not.
            let listed = link == Role::And || (link == Role::Comma && !has_amount);
            if !mentions.is_empty() && !listed {
                break;
            }
            let found =
                self.shared_noun(clause, after).map_or_else(|| clause_mentions(clause), |mention| vec![mention]);
            if found.iter().any(|mention| mention.known.is_some()) {
                mentions.extend(found);
            } else if mentions.is_empty() && unknown.is_none() {
                if clause.iter().any(|piece| piece.role == Role::Equipment) {
                    break;
                }
                // An ingredient that has no id, such as "plum sauce", must not yield to the comment after it.
                let settled = clause.iter().any(|piece| matches!(piece.role, Role::Product | Role::Unlisted));
                unknown = found.into_iter().next();
                if unknown.is_some() && (settled || after.first().is_some_and(|link| link.role == Role::Stop)) {
                    break;
                }
            }
            (link, rest) = after.split_first().map_or((Role::Stop, after), |(link, rest)| (link.role, rest));
        }
        if mentions.is_empty() { unknown.into_iter().collect() } else { mentions }
    }

    /// "chicken or vegetable stock" calls for chicken stock, not chicken.
    fn shared_noun(&self, clause: &[Piece], after: &[Piece]) -> Option<Mention> {
        let first = clause.last()?;
        let or = after.iter().take(REACH).position(|piece| matches!(piece.role, Role::Or | Role::And))?;
        let mut alternative = after[or + 1..]
            .iter()
            .take(REACH)
            .take_while(|piece| !matches!(piece.role, Role::Comma | Role::Stop | Role::Number));
        alternative.find_map(|piece| {
            let (stems, first_stems) = (stems(piece.text), stems(first.text));
            (1..stems.len()).find_map(|skipped| {
                let id = self.known(&[&first_stems[..], &stems[skipped..]].concat())?;
                let noun = piece.text.split([' ', '-']).skip(skipped).collect::<Vec<_>>().join(" ");
                Some(Mention { known: Some((id, format!("{} {noun}", first.text))), phrase: None })
            })
        })
    }
}

/// Participles, adverbs and single letters.
fn is_descriptive(word: &str) -> bool {
    word.len() == 1 || (word.len() > 4 && (word.ends_with("ly") || (word.ends_with("ed") && !word.ends_with("eed"))))
}

/// A section's title, or a note that is no ingredient.
pub(crate) fn is_heading(folded: &str) -> bool {
    let line = folded.trim_matches([' ', '*', '-', '=', '_']);
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    let titled = line.ends_with(':') || (starts(&["for the ", "для "]) && !line.contains(':'));
    starts(&["special equipment", "equipment", "ingredient info", "note:", "available ", "makes "])
        || (titled && !line.contains(|letter: char| letter.is_ascii_digit()))
}

fn clause_mentions(clause: &[Piece]) -> Vec<Mention> {
    let known = Piece::known;
    let plain = |known| Mention { known: Some(known), phrase: None };
    let is_noun =
        |piece: &Piece| matches!(piece.role, Role::Known(_) | Role::Unlisted | Role::Product | Role::Equipment);
    let is_word = |piece: &&Piece| is_noun(piece) || piece.role == Role::Unknown;
    let phrase = |pieces: &[Piece]| {
        let unspaced = pieces[0].text.starts_with(is_unspaced);
        Some(pieces.iter().map(|piece| piece.text).collect::<Vec<_>>().join(if unspaced { "" } else { " " }))
    };
    let Some(at) = clause.iter().rposition(is_noun) else {
        let start = clause.iter().take_while(|piece| !is_word(piece)).count();
        let words = &clause[start..start + clause[start..].iter().take_while(is_word).count()];
        return if words.is_empty() { Vec::new() } else { vec![Mention { known: None, phrase: phrase(words) }] };
    };
    let noun = &clause[at];
    let mention = match noun.role {
        Role::Equipment => None,
        _ if noun.text.starts_with(is_unspaced) && clause.iter().any(|piece| matches!(piece.role, Role::Known(_))) => {
            return clause.iter().filter_map(known).map(plain).collect();
        }
        _ if noun.text.starts_with(is_cyrillic) && known(noun).is_some() => clause.iter().find_map(known).map(plain),
        Role::Product => {
            let modifier = clause[..at].iter().rfind(is_word);
            modifier.map(|modifier| Mention { known: None, phrase: phrase(&[*modifier, *noun]) })
        }
        Role::Unlisted => Some(Mention { known: None, phrase: phrase(&[*noun]) }),
        _ => {
            let compound = clause.get(at..at + 2).filter(|pair| pair[1].role == Role::Unknown);
            Some(Mention { known: known(noun), phrase: compound.and_then(phrase) })
        }
    };
    mention.into_iter().collect()
}
