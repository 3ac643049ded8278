//! Near-duplicate names, such as brown rice and rice.

use docket_names::{Lexicon, Vocabulary, stems};
use docket_search::Ingredient;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Likeness {
    /// Each ingredient's words: of its usual name, as stems, and without those of form and colour.
    words: Vec<Vec<String>>,
    /// The words that are ingredients by themselves.
    ingredients: FxHashSet<String>,
}

impl Likeness {
    pub fn new(vocabulary: &Vocabulary, lexicon: &Lexicon) -> Self {
        let fillers: FxHashSet<_> = lexicon.fillers.iter().map(|filler| stems(filler).concat()).collect();
        let aliases = lexicon.ingredients.iter().flat_map(|(name, all)| all.iter().map(move |it| (stems(it), name)));
        let usual: FxHashMap<_, _> = aliases.collect();
        let words = |name: &String| {
            let all = stems(usual.get(&stems(name)).copied().unwrap_or(name));
            let kept: Vec<_> = all.iter().filter(|word| !fillers.contains(*word)).cloned().collect();
            if kept.is_empty() { all } else { kept }
        };
        let words: Vec<_> = vocabulary.names().iter().map(words).collect();
        let ingredients = words.iter().filter(|words| words.len() == 1).flatten().cloned().collect();
        Self { words, ingredients }
    }

    /// One's words are among the other's, the last word agrees, and no extra word is an ingredient.
    pub fn matches(&self, one: Ingredient, other: Ingredient) -> bool {
        let [one, other] = [one, other].map(|id| &self.words[usize::from(id)]);
        let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
        short.last() == long.last()
            && short.iter().all(|word| long.contains(word))
            && long.iter().all(|word| short.contains(word) || !self.ingredients.contains(word))
    }
}

#[test]
fn a_variety_matches_and_a_product_does_not() {
    let names = "rice brown_rice basmati_rice rice_vinegar butter peanut_butter peanuts scallion spring_onions onion";
    let vocabulary = Vocabulary::new(names.split(' ').map(str::to_owned).collect(), "test").unwrap();
    let ingredients = [("scallion".to_owned(), vec!["spring onion".to_owned()])].into();
    let likeness =
        Likeness::new(&vocabulary, &Lexicon { fillers: vec!["brown".into()], ingredients, ..Lexicon::default() });
    let pairs = (0..10).flat_map(|one| (one + 1..10).map(move |other| (one, other)));
    let matching: Vec<_> = pairs.filter(|&(one, other)| likeness.matches(one, other)).collect();
    assert_eq!(matching, [(0, 1), (0, 2), (1, 2), (7, 8)]);
}
