//! The rule, with the built-in table.

use crate::{Foods, Lexicon, NameError, Verdict};

const TABLE: &str = include_str!("../../../../../training/foods.toml");
const LEXICON: &str = include_str!("../../../../../training/lexicon.toml");

fn foods_with(added: &str) -> Foods {
    Foods::new([TABLE, LEXICON, added].map(|text| toml::from_str(text).unwrap()).into())
}

fn judge(foods: &Foods, excluded: &str, line: &str) -> Verdict {
    foods.exclusion(&[excluded.to_owned()]).unwrap().judge_name(line)
}

/// Each row is a line, what it holds, and what it is free of.
#[track_caller]
fn assert_contents(foods: &Foods, rows: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for &(line, holds, free_of) in rows {
        for (list, expected) in [(holds, Verdict::Holds(line.into())), (free_of, Verdict::Allowed)] {
            let items = list.split(", ").filter(|item| !item.is_empty());
            wrong.extend(items.filter(|item| judge(foods, item, line) != expected).map(|item| (line, item)));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_food_holds_its_groups_and_what_it_is_made_from() {
    let rows = [
        ("1/2 cup chopped walnuts", "nuts, tree nuts, walnut", "peanut, almond, vegan"),
        ("1 cup raw groundnuts", "peanuts, nuts, legumes", "tree nuts"),
        ("1 cup mixed nuts", "peanut, tree nuts, cashew", "sesame"),
        ("2 tbsp pine nuts", "tree nuts", "peanut, walnut"),
        ("1 tsp toasted sesame oil", "sesame, sesame seeds, oil", "nuts"),
        ("1/4 cup tahini", "sesame", "dairy"),
        ("4 slices bacon", "pork, meat, vegetarian, vegan, pescatarian", "beef, fish"),
        ("1 cup buttermilk", "milk, dairy, lactose, vegan", "vegetarian, egg"),
        ("grated Parmesan", "cheese, dairy", "cheddar"),
        ("2 tbsp pesto", "pine nuts, nuts, dairy, garlic", "gluten"),
        ("1 tbsp soy sauce", "soy, soybeans, wheat, gluten", "fish"),
        ("200 g firm tofu", "soy, soya", "wheat, vegan"),
        ("1 tsp Worcestershire sauce", "fish, anchovies, vegetarian", "pescatarian, shellfish"),
        ("3 tbsp mayo", "eggs, mustard", "milk"),
        ("12 prawns", "shrimp, shellfish, shell fish, crustaceans, seafood", "fish, molluscs, meat"),
        ("1 tbsp oyster sauce", "molluscs, shellfish", "crustaceans"),
        ("1 celeriac", "celery", "mustard"),
        ("1 cup lupini", "lupin", "peanut"),
        ("1/2 cup dry sherry", "alcohol, wine, sulphites, sulfites", "gluten"),
        ("1 bottle lager", "alcohol, barley, gluten", "wheat"),
        ("1 cup pearl barley", "gluten", "wheat"),
        ("2 cups chicken stock", "chicken, meat, broth, celery", "beef, pork"),
        ("1 red bell pepper", "peppers, nightshades", "black pepper"),
        ("1 package chocolate cake mix", "flour, wheat, egg, milk, cocoa", "meat"),
        ("2 courgettes", "zucchini, courgette", "vegan"),
        ("鸡蛋 2 个", "egg", "chicken"),
        ("50 г сливочного масла", "milk", "egg"),
    ];
    assert_contents(&foods_with(""), &rows);
}

#[test]
fn every_word_of_a_line_counts() {
    let rows = [
        ("2 tbsp canola or peanut oil", "peanut, canola oil", ""),
        ("1 egg, beaten with 1 tbsp milk", "egg, milk", ""),
        ("1 tsp trassi (shrimp paste)", "shrimp", ""),
        ("1 batch Peanut Butter Ice Cream", "peanut, milk", ""),
        ("1 cup whole or soy milk", "milk, soy", ""),
        ("1 cup skim, or soy milk", "milk", ""),
        ("1 cup goat or coconut milk", "milk", ""),
        ("2 cups all-purpose or almond flour", "wheat, almond", ""),
        ("coconut (milk is fine too)", "milk", ""),
        ("1 cup coconut/milk", "milk", ""),
        ("2 walnut-crusted crabcakes", "walnut, crab", ""),
        ("1 cup zorblets with peanutbutter", "peanut", ""),
        ("1 egg free-range", "egg", ""),
        ("For the almond topping:", "almond", "milk"),
        ("roasted_peanut_oil", "peanut", "milk"),
    ];
    assert_contents(&foods_with(""), &rows);
}

#[test]
fn a_lookalike_is_no_hit() {
    let rows = [
        ("1 eggplant", "aubergine", "egg"),
        ("1/4 tsp nutmeg", "", "nuts"),
        ("1 butternut squash", "squash", "nuts, butter, milk"),
        ("1 can coconut milk", "coconut", "milk, dairy, nuts, vegan"),
        ("2 tbsp peanut butter", "peanut", "butter, dairy"),
        ("1 head butter lettuce", "lettuce", "dairy"),
        ("1 tsp cream of tartar", "", "dairy"),
        ("1 can water chestnuts", "", "nuts"),
        ("1 cup buckwheat flour", "buckwheat", "wheat, gluten"),
        ("8 oyster mushrooms", "mushroom", "shellfish"),
        ("1 can kidney beans", "beans", "meat"),
        ("1 cup ginger ale", "", "alcohol"),
        ("6 corn tortillas", "corn", "gluten"),
    ];
    assert_contents(&foods_with(""), &rows);
}

#[test]
fn free_from_covers_only_what_it_names_and_stands_before() {
    let rows = [
        ("1 cup gluten-free flour", "", "gluten, wheat"),
        ("1 cup gluten-free oats", "oats", "gluten"),
        ("200 g gluten-free egg noodles", "egg", "gluten"),
        ("2 tbsp vegan butter", "soy, nuts", "milk, vegan"),
        ("1 cup flour (gluten-free if needed)", "gluten", ""),
        ("regular or vegan mayonnaise", "egg", ""),
        ("non-vegetarian gelatin", "meat", ""),
        ("vegan margarine or butter", "milk", ""),
        ("1 cup lactose-free milk", "milk", ""),
        ("1 cup non-dairy creamer", "milk", ""),
    ];
    assert_contents(&foods_with(""), &rows);
}

#[test]
fn what_cannot_be_read_fails() {
    let foods = foods_with("");
    for line in [
        "3 Eier",
        "1 zorblet",
        "Butter und Eier",
        "1 cup zorblet sugar",
        "2 fillets",
        "4 chops, brushed with oil",
        "1 cup plum glaze",
        "🥚",
    ] {
        assert_eq!(judge(&foods, "egg", line), Verdict::Unreadable(line.into()));
    }
    for line in
        ["For the sauce:", "2 ribs celery", "kale, ribs removed", "4 wooden skewers", "sugar, for topping", "-----"]
    {
        assert_eq!(judge(&foods, "egg", line), Verdict::Allowed, "{line}");
    }
    let lines = ["1 tsp paprika".to_owned()];
    let exclusion = foods.exclusion(&["egg".into()]).unwrap();
    assert_eq!(exclusion.judge(None, &lines, Some("de")), Verdict::Unreadable("de".into()));
    assert!(!exclusion.allows(&foods.read(None, &lines, Some("de"))));
    assert!([None, Some("en"), Some("und")].iter().all(|&code| exclusion.judge(None, &lines, code).is_allowed()));
    assert!(foods.exclusion(&[]).unwrap().judge(None, &["3 Eier".into()], Some("de")).is_allowed());
}

#[test]
fn a_title_counts_for_what_it_names() {
    let foods = foods_with("");
    for (excluded, title, is_allowed) in [
        ("peanut", "Grandma's Satay", false),
        ("nuts", "Nutty Bars", false),
        ("pork", "The Baconator", false),
        ("pork", "Grilled Bratwurst", false),
        ("pork", "Kielbasa Skillet", false),
        ("zorblet", "Zorblets on toast", false),
        ("egg", "Grandma's Chocolate Cake", true),
        ("nuts", "Nut-Free Doughnuts", true),
        ("pear", "Pearls of rice", true),
    ] {
        let verdict = foods.exclusion(&[excluded.into()]).unwrap().judge(Some(title), &["1 cup rice".into()], None);
        assert_eq!(verdict.is_allowed(), is_allowed, "{title}");
    }
}

#[test]
fn typed_words_are_understood_or_questioned() {
    let foods = foods_with("");
    let understand = |typed: &str| foods.exclusion(&[typed.into()]).map(|it| it.understood()[0].to_string());
    for (typed, said) in [
        ("Dairy", "Excluded: Dairy, taken as milk, in any form."),
        ("nut", "Excluded: nut, taken as nuts, in any form."),
        ("gluten-free", "Excluded: gluten-free, taken as gluten, in any form."),
        ("durian", "Excluded: durian, in any form."),
        ("zorblets", "zorblets is no food that docket knows, so only its words are excluded."),
        ("\"penuts\"", "\"penuts\" is no food that docket knows, so only its words are excluded."),
    ] {
        assert_eq!(understand(typed).unwrap(), said);
    }
    for (typed, meant) in [("penuts", "peanut"), ("glutin", "gluten"), ("shri", "shrimp"), ("roasted walnts", "walnut")]
    {
        let error = understand(typed).unwrap_err();
        assert!(matches!(&error, NameError::Misspelt { near, .. } if near[0] == meant), "{error:?}");
    }
    for typed in ["kosher", "halal", "low carb", "fresh", "42"] {
        assert!(matches!(understand(typed), Err(NameError::NoFood { .. })), "{typed}");
    }
}

#[test]
fn a_user_s_lexicon_adds_to_the_table_and_hides_nothing() {
    let foods = foods_with(
        "fillers = ['peanut', 'prawn']\nfree_from.milk = []\n\
         [ingredients]\negg = ['Eier']\noil = ['peanut oil blend']\nzorblet = ['zorb']\n\
         [found_in]\nfish = ['mentaiko']",
    );
    let rows = [
        ("3 Eier", "egg", "milk"),
        ("peanut oil blend", "peanut", ""),
        ("mentaiko", "fish, vegan", "egg"),
        ("prawns in milk", "shrimp, dairy", ""),
    ];
    assert_contents(&foods, &rows);
    assert_eq!(judge(&foods, "egg", "1 zorb"), Verdict::Unreadable("1 zorb".into()));
}

#[test]
fn the_table_places_every_name_of_the_lexicon() {
    let foods = foods_with("");
    let names = [TABLE, LEXICON].map(|text| toml::from_str::<Lexicon>(text).unwrap().ingredients.into_keys());
    let is_listed = |name: &String| foods.entry(foods.last_phrase(name).unwrap()).is_listed && foods.knows(name);
    assert_eq!(Vec::from_iter(names.into_iter().flatten().filter(|name| !is_listed(name))), [""; 0]);
}

#[test]
fn only_a_kind_stands_in_for_a_food() {
    let foods = foods_with("");
    assert_eq!(foods.kind_of("sharp_cheddar_cheese"), ["cheese"]);
    assert_eq!(foods.kind_of("olive_oil"), ["oil"]);
    for name in ["cheese", "peanut_butter", "almond_flour", "bacon", "walnut_syrup"] {
        assert_eq!(foods.kind_of(name), [""; 0], "{name}");
    }
}
