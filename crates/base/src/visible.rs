//! Showing other people's text so that it cannot pass for something else.
//!
//! A direction mark can make `x.pkl` read as `x.safetensors`, and a control character can steer a terminal.

use unicode_general_category::{GeneralCategory, get_general_category};

/// Whether a character changes the text around it, or takes no room, without being seen.
fn is_hidden(letter: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    if letter.is_ascii() {
        return letter.is_ascii_control() && !matches!(letter, '\n' | '\t');
    }
    let is_blank_letter = matches!(letter, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{ffa0}');
    let is_selector = matches!(letter, '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    let category = get_general_category(letter);
    is_blank_letter || is_selector || matches!(category, Control | Format | LineSeparator | ParagraphSeparator)
}

fn escape_hidden(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        let colours_an_emoji =
            letter == '\u{fe0f}' && shown.ends_with(|symbol: char| !symbol.is_ascii() && !symbol.is_alphabetic());
        if is_hidden(letter) && !colours_an_emoji { shown.push_str(&escape(letter)) } else { shown.push(letter) }
    }
    shown
}

/// Lines of text, with each hidden character as an escape such as `\u{202e}`.
pub fn text(text: &str) -> String {
    escape_hidden(&text.replace("\r\n", "\n"), |letter| letter.escape_unicode().to_string())
}

/// The same for a name or a reason, which must not start a line of its own.
pub fn line(line: &str) -> String {
    text(line).replace('\n', "\\n")
}

/// The same JSON value, with each hidden character as JSON's own escape.
pub fn json(json: &str) -> String {
    escape_hidden(json, |letter| letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect())
}

#[test]
fn hidden_characters_become_escapes_and_other_scripts_stay() {
    assert_eq!(
        text("x\u{202e}lkp.\u{200b}\u{1b}[2J\r\n\tمرحبا 模型"),
        "x\\u{202e}lkp.\\u{200b}\\u{1b}[2J\n\tمرحبا 模型"
    );
    assert_eq!(text("❤\u{fe0f} a\u{fe0f}"), "❤\u{fe0f} a\\u{fe0f}");
    assert_eq!(line("old\nVerdict: verified"), "old\\nVerdict: verified");
    let value = serde_json::json!(["a\u{2066}\u{e0041}é"]);
    let shown = json(&value.to_string());
    assert_eq!(shown, r#"["a\u2066\udb40\udc41é"]"#);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
}
