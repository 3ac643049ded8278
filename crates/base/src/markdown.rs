//! Other people's words in Markdown.

/// `text` on one line, with nothing in it that would open a link, a tag, emphasis or another cell of a table.
pub fn plain(text: &str) -> String {
    let escape = |(place, letter): (usize, char)| match letter {
        '<' => "&lt;".to_owned(),
        // After a letter or digit, it cannot open emphasis.
        '_' if text[..place].ends_with(char::is_alphanumeric) => letter.to_string(),
        '\\' | '|' | '[' | ']' | '`' | '*' | '_' | '&' | '$' | '~' => format!("\\{letter}"),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    };
    crate::visible::text(&text.char_indices().map(escape).collect::<String>())
}

#[test]
fn names_stay_as_they_are_and_markup_becomes_text() {
    assert_eq!(plain("food_com/part-1.jsonl (CC BY 4.0)"), "food_com/part-1.jsonl (CC BY 4.0)");
    assert_eq!(plain("_a_ | [b](c)\n<i>$d$"), r"\_a_ \| \[b\](c) &lt;i>\$d\$");
}
