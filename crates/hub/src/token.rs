//! Finding the user's token as `huggingface_hub` does. hf-hub knows no profiles, and looks in /tmp on Windows.

use std::env;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// The token that `hf` would use.
pub fn stored_token() -> Option<String> {
    find(&|name| env::var(name).ok().filter(|value| !value.trim().is_empty()), env::home_dir().as_deref())
}

fn find(variable: &dyn Fn(&str) -> Option<String>, home: Option<&Path>) -> Option<String> {
    let is_true = |value: String| matches!(&*value.to_uppercase(), "1" | "ON" | "YES" | "TRUE");
    if variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some_and(is_true) {
        return None;
    }
    let expanded = |path: PathBuf| path.strip_prefix("~").ok().and_then(|rest| Some(home?.join(rest))).unwrap_or(path);
    let path = |name| variable(name).map(PathBuf::from).map(expanded);
    let cache = || path("XDG_CACHE_HOME").or_else(|| Some(home?.join(".cache")));
    let hf_home = || path("HF_HOME").or_else(|| Some(cache()?.join("huggingface")));
    let file = path("HF_TOKEN_PATH").or_else(|| Some(hf_home()?.join("token")));
    let token = match variable("HF_PROFILE") {
        Some(profile) => of_profile(&read_to_string(file?.with_file_name("stored_tokens")).ok()?, &profile),
        None => variable("HF_TOKEN").or(variable("HUGGING_FACE_HUB_TOKEN")).or_else(|| read_to_string(file?).ok()),
    };
    Some(token?.trim().to_owned()).filter(|token| !token.is_empty())
}

/// From the INI file that `hf auth login` keeps.
fn of_profile(stored: &str, profile: &str) -> Option<String> {
    let (_, rest) = stored.split_once(&format!("[oauth-{profile}]"))?;
    let mut settings = rest.lines().take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    settings.find(|(key, _)| key.trim() == "hf_token").map(|(_, token)| token.to_owned())
}

#[test]
fn the_token_is_the_one_that_hf_would_use() {
    let home = tempfile::tempdir().unwrap();
    for (path, text) in [
        (".cache/huggingface/token", "usual\r\n"),
        (
            ".cache/huggingface/stored_tokens",
            "[oauth-a]\nrefresh_token = r\nhf_token = of-a\n[oauth-b]\n[c]\nhf_token = c",
        ),
        ("elsewhere/token", "moved"),
    ] {
        docket_base::output::create(&home.path().join(path), text).unwrap();
    }
    for (variables, token) in [
        ("", Some("usual")),
        ("HF_HOME=~/elsewhere", Some("moved")),
        ("HF_HOME=~/none HF_TOKEN_PATH=~/elsewhere/token", Some("moved")),
        ("XDG_CACHE_HOME=~/none", None),
        ("HUGGING_FACE_HUB_TOKEN=old HF_TOKEN=new", Some("new")),
        ("HF_TOKEN=new HF_PROFILE=a", Some("of-a")),
        ("HF_TOKEN=new HF_PROFILE=b", None),
        ("HF_TOKEN=new HF_HUB_DISABLE_IMPLICIT_TOKEN=yes", None),
    ] {
        let variable =
            |name: &str| variables.split(' ').find_map(|it| it.strip_prefix(name)?.strip_prefix('=')).map(Into::into);
        assert_eq!(find(&variable, Some(home.path())).as_deref(), token, "{variables}");
    }
}
