//! Front matter that is one flow mapping, such as `{license: mit, tags: [a]}`.

use std::ops::Range;

/// What lies between the mapping's own commas. `None` if the text is no flow mapping.
fn entries(yaml: &str) -> Option<Vec<Range<usize>>> {
    let mut entries = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut quote = None;
    let mut is_comment = false;
    let mut is_escaped = false;
    // The last character outside quotes and comments that was not a space.
    let mut last = ' ';
    for (place, letter) in yaml.char_indices() {
        if is_comment {
            is_comment = letter != '\n';
        } else if let Some(opening) = quote {
            if letter == opening && !is_escaped {
                quote = None;
            }
            is_escaped = opening == '"' && letter == '\\' && !is_escaped;
        } else if letter == '#' && !yaml[..place].ends_with(|before: char| !before.is_whitespace()) {
            is_comment = true;
        } else if !letter.is_whitespace() {
            match letter {
                '{' if depth == 0 => {
                    start = place + 1;
                    depth = 1;
                }
                _ if depth == 0 => return None,
                // A quote opens only a value, or doubles one that just closed.
                '"' | '\'' if "{[,:".contains(last) || last == letter => quote = Some(letter),
                '{' | '[' => depth += 1,
                ',' | '}' if depth == 1 => {
                    entries.push(start..place);
                    if letter == '}' {
                        return Some(entries);
                    }
                    start = place + 1;
                }
                '}' | ']' => depth -= 1,
                _ => {}
            }
            last = letter;
        }
    }
    None
}

/// The part of an entry that is neither the comments nor the space around it.
fn code(yaml: &str, entry: &Range<usize>) -> Range<usize> {
    let mut rest = yaml[entry.clone()].trim_start();
    while rest.starts_with('#') {
        rest = rest.split_once('\n').map_or("", |(_, later)| later).trim_start();
    }
    let start = entry.end - rest.len();
    start..start + rest.split(" #").next().unwrap_or_default().trim_end().len()
}

/// Where the entry of `key` is, with the space around it.
pub(super) fn entry(yaml: &str, key: &str) -> Option<Range<usize>> {
    let has_key = |entry: &Range<usize>| {
        let name = yaml[code(yaml, entry)].split(':').next().unwrap_or_default();
        name.trim().trim_matches(['"', '\'']) == key
    };
    entries(yaml)?.into_iter().find(has_key)
}

/// `yaml` with `key` set or removed. `None` unless it is a flow mapping with an entry.
pub(super) fn set(yaml: &str, key: &str, value: Option<&str>) -> Option<String> {
    let all = entries(yaml)?;
    let last = all.iter().map(|entry| code(yaml, entry)).rfind(|code| !code.is_empty())?;
    let (span, text) = match (entry(yaml, key), value) {
        (Some(entry), Some(value)) => {
            let span = code(yaml, &entry);
            let (name, old) = yaml[span.clone()].split_once(':')?;
            let gap = &old[..old.len() - old.trim_start().len()];
            let gap = if gap.is_empty() && !name.ends_with('"') { " " } else { gap };
            (span, format!("{name}:{gap}{}", super::edit::styled_like(old.trim_start(), value)))
        }
        // With the comma before it, or for the first entry the one after.
        (Some(entry), None) if entry != all[0] => (entry.start - 1..code(yaml, &entry).end, String::new()),
        (Some(entry), None) => {
            (code(yaml, &entry).start..all.get(1).map_or(entry.end, |next| code(yaml, next).start), String::new())
        }
        (None, Some(value)) => (last.end..last.end, format!(", {key}: {value}")),
        (None, None) => (0..0, String::new()),
    };
    Some([&yaml[..span.start], &text, &yaml[span.end..]].concat())
}
