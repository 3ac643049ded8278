//! Times, servings and languages. Whatever is not plainly stated stays unknown.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

const NUMBER: &str = r"([0-9]+(?:\.[0-9]+|,[0-9]{1,2})?)";

fn number(text: &str) -> Option<f64> {
    // 1.200 is twenty hours in German and 72 seconds in English.
    let is_ambiguous =
        text.split_once('.').is_some_and(|(whole, part)| part.len() == 3 && whole.len() <= 3 && whole != "0");
    if is_ambiguous { None } else { text.replace(',', ".").parse().ok() }
}

/// Full-width digits and letters become plain ones.
fn narrow_lowercase(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// Plain minutes, an ISO 8601 duration, or numbers with descending units.
pub fn minutes(text: &str) -> Option<f32> {
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let part = |units: &str| format!(r"(?:{NUMBER}\s*(?:{units})[.,]?\s*(?:and\s+)?)?");
        let iso = format!("p(?:0y)?(?:0m)?{}(?:t{}{}{})?", part("d"), part("h"), part("m"), part("s"));
        let words = [
            "days?|d|дн(?:я|ей)?|день|天|日|ημέρ(?:α|ες)",
            "hours?|hrs?|h|ч|час(?:а|ов)?|个?小时|時間|ώρ(?:α|ες)",
            "minutes?|mins?|m|мин(?:ут[аы]?)?|分钟|分|λεπτ[άό]|",
            "seconds?|secs?|s|сек(?:унд[аы]?)?|秒",
        ];
        [iso, words.map(part).concat()].map(|form| Regex::new(&format!("^{form}$")).expect("valid"))
    });
    let total = if text.bytes().all(|digit| digit.is_ascii_digit() || digit == b'.') {
        number(text)?
    } else {
        let text = narrow_lowercase(text);
        let parts = FORMS.iter().find_map(|form| form.captures(&text))?;
        let amounts = parts.iter().skip(1).map(|part| part.map_or(Some(0.0), |part| number(part.as_str())));
        amounts.zip([1440.0, 60.0, 1.0, 1.0 / 60.0]).map(|(amount, unit)| Some(amount? * unit)).sum::<Option<f64>>()?
    };
    Some(total as f32).filter(|total| total.is_finite() && *total > 0.0)
}

/// A count of people or portions; not a range, nor a yield such as "24 cookies".
pub fn servings(text: &str) -> Option<u16> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let people =
            r"servings?|serving\(s\)|people|pers\w*\.?|por[tcçz]\w*|pessoas|порци\w*|персон\w*|人分|人份|人前|μερίδες";
        Regex::new(&format!(r"^(?:(?:serves|servings|for|makes)[: ]*)?([0-9]+)(?:[.,]00?)?\s*({people})?$"))
            .expect("valid")
    });
    let count = text.parse().ok().or_else(|| {
        let text = narrow_lowercase(text);
        let parts = FORM.captures(&text).filter(|parts| !text.starts_with("makes") || parts.get(2).is_some())?;
        parts[1].parse().ok()
    });
    count.filter(|&count| count > 0)
}

/// `en` for `en-US`, `EN` or `English`.
pub fn language_code(text: &str) -> Option<String> {
    let code = text.trim().split(['-', '_']).next()?.to_lowercase();
    let named = [
        ("english", "en"),
        ("chinese", "zh"),
        ("russian", "ru"),
        ("german", "de"),
        ("french", "fr"),
        ("spanish", "es"),
    ];
    let code = named.iter().find(|(name, _)| *name == code).map_or(code, |(_, code)| (*code).to_owned());
    (matches!(code.len(), 2 | 3) && code.bytes().all(|letter| letter.is_ascii_lowercase())).then_some(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_stated_time_is_known() {
        for text in [
            "90",
            "90.0",
            "PT1H30M",
            "P0DT1H30M0S",
            "1 hr 30 mins",
            "1h30",
            "1,5 h",
            "1小时30分钟",
            "1 ч 30 мин",
            "1時間30分",
            "９０",
        ] {
            assert_eq!(minutes(text), Some(90.0), "{text}");
        }
        for text in [
            "0",
            "PT0M",
            "P1M",
            "20-30 min",
            "1 hour plus chilling",
            "30 min 1 hour",
            "1:30",
            "1,440",
            "1.440",
            "-5",
            ".",
        ] {
            assert_eq!(minutes(text), None, "{text}");
        }
    }

    #[test]
    fn only_a_count_of_portions_is_known() {
        for text in ["4", "4.0", "Serves 4", "4 serving(s)", "4 Portionen", "Makes 4 servings", "4人分"] {
            assert_eq!(servings(text), Some(4), "{text}");
        }
        for text in ["0", "4-6", "Serves 2 to 4", "24 cookies", "Makes 24", "2.5"] {
            assert_eq!(servings(text), None, "{text}");
        }
    }
}
