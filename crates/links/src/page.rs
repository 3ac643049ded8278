//! What a page shows, and the verdict that this earns. No I/O.

use std::sync::LazyLock;

use docket_base::pattern;
use docket_receipt::facts::LinkVerdict;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use url::Url;

/// The last answer to a request, after redirects.
pub(crate) struct Page {
    pub url: Url,
    pub status: u16,
    pub content_type: String,
    pub body: Vec<u8>,
}

/// Each kind of wrong page, with phrases that give it away anywhere, and those that do only in a headline.
const SIGNS: [(LinkVerdict, &str, &str); 3] = [
    (
        LinkVerdict::Parked,
        "domain is for sale|domain may be for sale|buy this domain|domain is parked|domain has expired|parked free",
        "for sale|parked domain",
    ),
    (
        LinkVerdict::BotWall,
        "verify you are human|verify you are a human|checking your browser|\
         enable javascript and cookies|are you a robot",
        "just a moment|attention required|access denied|captcha|security check",
    ),
    (
        LinkVerdict::Soft404,
        "page not found|page does not exist|page no longer exists|page could not be found|page cant be found|\
         seite nicht gefunden|page introuvable|pagina no encontrada|страница не наидена|页 面 不 存 在",
        "404|not found|no longer available|no results|nothing found",
    ),
];

static CHARSET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(?:\A[^<]*?|<meta[^>]*?)charset\s*=\s*["']?([\w-]+)"#));
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?is)<!--.*?(?:-->|\z)|<script\b.*?(?:</script|\z)[^>]*>?|<style\b.*?</style>|<template\b.*?</template>")
});
static HEADLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?is)<title\b.*?</title>|<h1\b.*?</h1>"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<[a-zA-Z/!](?:[^>=]|=\s*"[^"]*"|=\s*'[^']*'|=)*>"#));

/// Scripts that are written without spaces: Thai to Burmese, Khmer, and Chinese and Japanese.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}')
}

/// Lower-case words without accents or punctuation, each between single spaces.
fn words(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for letter in html_escape::decode_html_entities(text).nfkd().flat_map(char::to_lowercase) {
        match letter {
            '\'' | '’' | '\u{ad}' | '\u{200b}' => {}
            '&' => spaced.push_str(" and "),
            _ if is_combining_mark(letter) => {}
            _ if !letter.is_alphanumeric() => spaced.push(' '),
            _ if is_unspaced(letter) => spaced.extend([' ', letter, ' ']),
            _ => spaced.push(letter),
        }
    }
    format!(" {} ", spaced.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn is_home(url: &Url) -> bool {
    let page = url.path().trim_matches('/').split('.').next().unwrap_or_default();
    matches!(page, "" | "index" | "default" | "home")
}

impl Page {
    /// In a browser's order: a byte-order mark, the header, a `<meta>`, and then the web's old default.
    fn html(&self) -> String {
        let declared = |text: &str| Encoding::for_label(CHARSET.captures(text)?[1].as_bytes());
        let as_utf8 = String::from_utf8_lossy(&self.body);
        let is_utf8 = std::str::from_utf8(&self.body).map_or_else(|fault| fault.error_len().is_none(), |_| true);
        let encoding = declared(&self.content_type).or_else(|| declared(&as_utf8).map(Encoding::output_encoding));
        encoding.unwrap_or(if is_utf8 { UTF_8 } else { WINDOWS_1252 }).decode(&self.body).0.into_owned()
    }

    pub fn verdict(&self, asked: &Url, title: &str) -> LinkVerdict {
        let html = self.html();
        let title = words(title);
        let html = UNSEEN.replace_all(&html, " ");
        let shown = |html: &str| words(&TAG.replace_all(html, " "));
        let text = shown(&html);
        let headline = shown(&HEADLINE.find_iter(&html).map(|it| it.as_str()).collect::<String>());
        let has = |text: &str, phrases: &str| {
            let mut spaced = phrases.split('|').map(|phrase| format!(" {phrase} "));
            spaced.any(|phrase| text.contains(&phrase) && !title.contains(&phrase))
        };
        // A page headed by the title may say anything further down, as in its comments.
        let searched = if headline.contains(&title) { &headline } else { &text };
        let sign = SIGNS.iter().find(|(_, anywhere, on_top)| has(searched, anywhere) || has(&headline, on_top));
        // An address such as `/?p=12` is no home page until it loses its query.
        let went_home =
            is_home(&self.url) && (!is_home(asked) || (asked.query().is_some() && self.url.query().is_none()));
        match (self.status, sign.map(|sign| sign.0)) {
            (_, Some(verdict @ (LinkVerdict::Parked | LinkVerdict::BotWall))) => verdict,
            (429, _) => LinkVerdict::RateLimited,
            (..200 | 300.., _) => LinkVerdict::HttpError,
            _ if went_home => LinkVerdict::HomeRedirect,
            (_, Some(verdict)) => verdict,
            _ if !title.trim().is_empty() && text.contains(&title) => LinkVerdict::Opened,
            _ => LinkVerdict::NoTitle,
        }
    }
}

#[cfg(test)]
mod tests {
    use LinkVerdict::*;

    use super::*;

    fn verdict(status: u16, content_type: &str, body: &[u8], title: &str) -> LinkVerdict {
        let url: Url = "https://example.com/a".parse().unwrap();
        Page { url: url.clone(), status, content_type: content_type.into(), body: body.into() }.verdict(&url, title)
    }

    #[test]
    fn a_page_must_show_the_title() {
        for (status, body, title, expected) in [
            (200, "<h2>MOM&#8217;S <b>Mac</b> &amp;\n cheese!</h2>", "Mom's mac and cheese", Opened),
            (200, "<p>Crème brûlée", "Creme Brulee", Opened),
            (200, "<h1>家常红烧肉的做法</h1>", "红烧肉", Opened),
            (200, "<h1>Room 404 Stew</h1><p>Comment: page not found?", "Room 404 Stew", Opened),
            (200, "<p>Copies", "Pie", NoTitle),
            (200, "<p>", "!!", NoTitle),
            (200, "<script>'Pie'</script><!-- Pie --><a title='> Pie' href=/pie>x</a><script>Pie", "Pie", NoTitle),
            (200, "<title>Not found</title><aside>Try our Pie", "Pie", Soft404),
            (200, "<p>Страница не найдена", "Pie", Soft404),
            (200, "<p>This domain is for sale. Related: Pie", "Pie", Parked),
            (403, "<title>Just a moment...</title>", "Pie", BotWall),
            (404, "<h1>Pie</h1>", "Pie", HttpError),
        ] {
            assert_eq!(verdict(status, "text/html", body.as_bytes(), title), expected, "{body}");
        }
    }

    #[test]
    fn pages_in_other_encodings_match() {
        for (label, title) in
            [("windows-1251", "Борщ"), ("shift_jis", "肉じゃが"), ("gbk", "红烧肉"), ("latin1", "Crêpe")]
        {
            let encode = |html: String| Encoding::for_label(label.as_bytes()).unwrap().encode(&html).0.into_owned();
            let by_header = verdict(200, &format!("text/html; Charset={label}"), &encode(format!("<p>{title}")), title);
            let by_meta = verdict(200, "text/html", &encode(format!("<meta charset='{label}'><p>{title}")), title);
            assert_eq!([by_header, by_meta], [Opened; 2], "{label}");
        }
        assert_eq!(verdict(200, "", b"<p>Cr\xeape</p>", "Crêpe"), Opened);
    }
}
