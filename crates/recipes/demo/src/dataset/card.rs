//! The dataset's card. Its prose names no licence for the whole, so that relicensing leaves it true.

use docket_base::markdown::plain;
use docket_base::progress::{HumanCount, counted};
use docket_receipt::facts::TextSource;

use super::{Census, Records};

pub(crate) const GENERATED: &str =
    "\n> **Generated recipes.** A program made up some or all of these records, and nobody has cooked them.\n";

fn credit(source: &TextSource) -> String {
    let license = source.license.as_deref().map_or("not stated".to_owned(), plain);
    format!("| {} | {license} | {} |\n", plain(&source.name), HumanCount(source.records))
}

pub fn card(records: &Records, census: &Census, license_keys: &str) -> String {
    let links =
        census.links.map_or("It has no card links, as no draw of its links has passed a check.".into(), |list| {
            let count = counted(list.count as usize, "card link");
            format!("A seeded sample of its {count} was opened; `docket audit` shows each draw.")
        });
    format!(
        "---
{license_keys}
pretty_name: Recipe ingredients
tags:
- recipes
- docket
configs:
- config_name: default
  data_files:
  - split: train
    path: data/train-*.parquet
---

# Recipe ingredients
{notice}
{count} as sets of {names}, with their titles and ingredient lines. It holds no instructions, descriptions or images. \
{links}

| Path | Holds |
|---|---|
| `data/` | Parquet: `id`, `ingredient_ids`, `ingredients`, `source`, `language`, `total_minutes`, `servings`, \
`source_url`, `recipe_link`, `link_status` |
| `index/` | the same as compact arrays, with titles and lines in `text/` and addresses in `urls/` and `links/` |
| `dataset-manifest.json` | the size and SHA-256 of every other file |

The layout is that of [llmmm](https://huggingface.co/datasets/incrediblecrab/llmmm-recipe-ingredients).

## Sources

The text is its sources' work, cut down to titles and ingredient lines and converted to plain text. `source_url` leads \
to each original where the source gave one.

| Source | DatasetLicense, as stated | Records |
|---|---|--:|
{credits}
## Limits

Lines were matched to names by program, and some matches are wrong: this is not allergen data. Times and servings are \
given only where the source states one clear total.

## Licence

See [LICENSE](LICENSE). Each source's text also stays under its own terms.
",
        notice = if records.corpus.description.generated { GENERATED } else { "" },
        count = counted(records.count(), "recipe"),
        names = counted(records.corpus.vocabulary.size(), "ingredient name"),
        credits = census.credits.iter().map(credit).collect::<String>(),
    )
}

#[test]
fn a_source_cannot_add_cells_or_markup() {
    let source = TextSource { name: "a|<b>\n[c](d)".into(), license: None, records: 1 };
    assert_eq!(credit(&source), "| a\\|&lt;b> \\[c\\](d) | not stated | 1 |\n");
}
