//! Writing the static Space: the page as it is, and a catalog that fits it to one dataset.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use docket_base::document::{self, VersionOne};
use docket_base::{Document, IoContext, Result, output};
use docket_browser::{Names, Outcome, Request, Session};
use docket_corpus::{Foods, Lexicon, Resolver, Scan};
use docket_receipt::facts::{DatasetPin, TextSource};
use docket_receipt::{Inventory, folder};
use docket_search::{Ingredient, MAX_PANTRY, Query, Ranker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::dataset::card::GENERATED;
use crate::dataset::{Census, DatasetLicense, Records, write_packed};
use crate::format::{LINK_ROWS, PACK, Packed, TEXT_ROWS};

pub const CATALOG: &str = "catalog.json";

/// The page starts with this limit, and shows this many cards.
const MAX_MISSING: usize = 2;
const CARDS: usize = 6;

const FAIR_CHOICE: usize = 20;
const LARGEST_EXAMPLE: usize = 14;

const EXAMPLES: [(&str, [&str; 8]); 3] = [
    ("Pasta night", ["pasta", "tomato", "garlic", "onion", "olive oil", "basil", "parmesan", "salt"]),
    ("Baking day", ["flour", "sugar", "butter", "egg", "milk", "baking powder", "vanilla", "salt"]),
    ("Quick stir-fry", ["rice", "chicken", "soy sauce", "ginger", "garlic", "scallion", "broccoli", "vegetable oil"]),
];

/// All that the page knows before it downloads anything from the dataset.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Catalog {
    version: VersionOne,
    pub dataset: DatasetPin,
    records: usize,
    search_bytes: u64,
    text_rows: usize,
    link_rows: usize,
    has_links: bool,
    generated: bool,
    vocabulary: Vec<String>,
    frequency: Vec<u32>,
    aliases: BTreeMap<String, Ingredient>,
    /// The food table, and last the corpus's own lexicon.
    #[serde(default)]
    #[schemars(with = "Vec<Value>")]
    lexicons: Vec<Lexicon>,
    /// Absent from a Space whose page excludes by name alone.
    pub lines: Option<Lines>,
    staples: Vec<Ingredient>,
    credits: Vec<TextSource>,
    /// The learned ranker's parameters, if there is one.
    ranker: Option<Vec<f32>>,
    /// The page starts in the learned order.
    prefers_learned: bool,
    /// Pantries, each with its answer and its cards' text.
    examples: Vec<Value>,
}

/// What the records' text says, by row of the dataset's search file. It depends on the food table, so it is the Space's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Lines {
    /// A byte a row: how many lines matched no name.
    unmatched: Packed,
    /// The rows that hold each food. Only an exclusion needs it.
    foods: Packed,
}

impl Document for Catalog {
    const SCHEMA: &'static str = "space-catalog.v1";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SpaceManifest {
    version: VersionOne,
    license: String,
    dataset: DatasetPin,
    files: Inventory,
    documentation_files: Inventory,
}

impl Document for SpaceManifest {
    const SCHEMA: &'static str = "space-manifest.v1";
}

pub struct Space<'a> {
    pub records: &'a Records<'a>,
    pub census: &'a Census,
    pub foods: &'a Foods,
    pub ranker: &'a Ranker,
    /// Validation chose the ranker over the heuristic.
    pub prefers_learned: bool,
    pub terms: &'a DatasetLicense,
    pub pin: &'a DatasetPin,
    /// Each of the page's files, by name.
    pub page: &'a [(&'a Path, &'a [u8])],
}

impl Space<'_> {
    pub fn write(&self, dataset: &Path, root: &Path) -> Result<()> {
        self.page.iter().try_for_each(|(name, bytes)| output::create(&root.join(name), bytes))?;
        document::write_json(&root.join(CATALOG), &self.catalog(&dataset.join("index").join(PACK), root)?)?;
        let files = folder::inventory(root)?;
        output::create(&root.join("README.md"), self.card())?;
        output::create(&root.join("LICENSE"), &self.terms.legal_code)?;
        let documentation_files =
            folder::inventory(root)?.into_iter().filter(|(path, _)| !files.contains_key(path)).collect();
        let version = VersionOne::default();
        let license = self.terms.id.clone();
        let dataset = self.pin.clone();
        document::write_json(
            &root.join("manifest.json"),
            &SpaceManifest { version, license, dataset, files, documentation_files },
        )
    }

    fn catalog(&self, pack: &Path, root: &Path) -> Result<Catalog> {
        let corpus = self.records.corpus;
        let file = File::open(pack).reading(pack)?;
        let mut raw = Vec::new();
        flate2::read::GzDecoder::new(&file).read_to_end(&mut raw).reading(pack)?;
        let mut index = docket_browser::pack::read(&raw).ok_or("it is not a search file").reading(pack)?;
        let Scan { terms, unmatched } = Scan::new(corpus, self.foods, &index)?;
        let lines = Lines {
            unmatched: write_packed(root, "unmatched.u8.gz".into(), &unmatched)?,
            foods: write_packed(
                root,
                "foods.u32.gz".into(),
                &Vec::from_iter(terms.into_iter().flat_map(u32::to_le_bytes)),
            )?,
        };
        index.unmatched = unmatched.into();
        let names = Names::new(&corpus.vocabulary, self.foods).expect("the foods have the corpus's lexicon");
        let session = Session { names, index: Some(index), terms: Vec::new() };
        let sets = &self.records.index.sets;
        let lexicon = corpus.lexicon()?;
        let resolver = Resolver::new(&corpus.vocabulary, &lexicon);
        let in_use = |name: &str| resolver.find(name).filter(|&id| corpus.description.frequency[usize::from(id)] > 0);
        let names = lexicon.ingredients.iter().flat_map(|(name, aliases)| aliases.iter().chain([name]));
        let ranker = if let Ranker::Learned(network) = self.ranker { Some(network.parameters()) } else { None };

        let request = |pantry| Request {
            query: Query {
                pantry,
                max_missing: Some(MAX_MISSING),
                readable: self.census.links.is_some(),
                ..Query::default()
            },
            without: Vec::new(),
            ranker: if self.prefers_learned { ranker.clone() } else { None },
        };
        let mut examples = Vec::new();
        for (number, (label, names)) in EXAMPLES.iter().enumerate() {
            let themed = (label.to_string(), names.iter().filter_map(|name| in_use(name)).collect::<BTreeSet<_>>());
            // A corpus of another cuisine or language lends one of its own recipes.
            let set = sets.get((number + 1) * sets.len() / (EXAMPLES.len() + 1));
            let words: Vec<_> = set.iter().take(2).map(|&id| corpus.vocabulary.name(id).replace('_', " ")).collect();
            let lent = (words.join(" & "), set.iter().copied().take(MAX_PANTRY).collect());
            let (label, pantry) = if themed.1.len() * 2 > names.len() { themed } else { lent };
            examples.extend(self.example(&session, &label, request(Vec::from_iter(pantry)))?);
        }
        Ok(Catalog {
            version: VersionOne::default(),
            dataset: self.pin.clone(),
            records: sets.len(),
            search_bytes: file.metadata().reading(pack)?.len(),
            text_rows: TEXT_ROWS,
            link_rows: LINK_ROWS,
            has_links: self.census.links.is_some(),
            generated: corpus.description.generated,
            vocabulary: corpus.description.vocabulary.clone(),
            frequency: corpus.description.frequency.clone(),
            aliases: names
                .filter(|name| corpus.vocabulary.id(name).is_none())
                .filter_map(|name| Some((name.clone(), in_use(name)?)))
                .collect(),
            lexicons: self.foods.lexicons().to_vec(),
            lines: Some(lines),
            staples: resolver.staples(),
            credits: self.census.credits.clone(),
            ranker,
            prefers_learned: self.prefers_learned,
            examples,
        })
    }

    /// The pantry takes the search's own suggestions until it can make a fair choice of recipes.
    fn example(&self, session: &Session, label: &str, mut request: Request) -> Result<Option<Value>> {
        let Some(Outcome::Answer(mut answer)) = session.search(request.clone()) else { return Ok(None) };
        if answer.recipes.len() < FAIR_CHOICE
            && request.query.pantry.len() < LARGEST_EXAMPLE
            && let Some(&suggested) = answer.suggestions.first()
        {
            request.query.pantry.push(suggested);
            return self.example(session, label, request);
        }
        answer.recipes.truncate(CARDS);
        let mut texts = BTreeMap::new();
        for id in answer.recipes.iter().map(|recipe| recipe.id as usize) {
            texts.extend(self.records.read(id..id + 1)?.iter().map(|it| {
                (id, json!({ "title": it.title, "lines": it.lines, "credit": self.census.credit(it), "link": it.link }))
            }));
        }
        Ok(Some(json!({ "label": label, "pantry": request.query.pantry, "answer": answer, "texts": texts })))
    }

    fn card(&self) -> String {
        let (listed, dataset) = match self.pin.repo.as_ref().zip(self.pin.tag.as_ref()) {
            Some((repo, tag)) => (format!("datasets:\n- {}\n", repo.slug()), format!("`{repo}` at `{tag}`")),
            None => (String::new(), "its dataset".to_owned()),
        };
        format!(
            "---
title: What can I cook?
emoji: 🥕
sdk: static
{keys}
{listed}---

# What can I cook?
{notice}
Name what is in your kitchen, and this page ranks every recipe that you could make. It searches in your browser: \
there is no server, login or tracking, and your pantry is kept only in the page's address.

It reads {dataset}, whose card credits each source, and checks every download against the manifest with SHA-256 \
`{digest}`. Lines are read by program, with a model-labelled table of foods, so this is not allergen data.

Built by docket, from the design of [llmmm](https://huggingface.co/incrediblecrab/llmmm-recipes). \
See [LICENSE](LICENSE).
",
            keys = self.terms.card_keys,
            notice = if self.records.corpus.description.generated { GENERATED } else { "" },
            digest = self.pin.manifest_sha256,
        )
    }
}
