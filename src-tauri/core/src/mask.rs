//! Masks credentials of well-known shapes, before anything is stored.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

pub const MASK: &str = "[masked]";

/// In each, the first group is what is masked. Each starts with a fixed text, which keeps the search quick.
const SHAPES: &[&str] = &[
    // A key's block, or the start of one whose end was cut off. A tool may have put a number or a name before each line.
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?s:.){0,120}?[A-Za-z0-9+/=]{32}(?s:.)*?-----END [A-Z ]{0,30}-----|(?:[^[:space:]]*[[:space:]]+){1,12}?[^[:space:]]*[A-Za-z0-9+/]{40}[^[:space:]]*(?:(?:[[:space:]]+[^[:space:]]*){1,3}?[A-Za-z0-9+/]{40}[^[:space:]]*)*|(?:[[:space:]+-]|\\[rn])*[A-Za-z0-9+/=]{32}(?:[A-Za-z0-9+/=\r\n]|\\[rn]|[ +-]+[A-Za-z0-9+/=]{16})*)",
    r"://[^[:space:]/:\x22\x27\\]{0,100}:([^[:space:]/\x22\x27\\]{1,200})@[[:word:]\[]",
    r"(eyJ[[:word:]-]{8,}\.eyJ[[:word:]-]{8,}\.[[:word:]-]{8,})",
    // Vendors of models.
    r"(sk-(?:ant|proj|svcacct|admin|or)-[[:word:]-]{20,})",
    r"((?:sk-|xai-|gsk_|pplx-|hf_|r8_)[A-Za-z0-9]{32,})",
    r"(AIza[[:word:]-]{35})",
    r"(ya29\.[[:word:]-]{30,})",
    r"(GOCSPX-[[:word:]-]{24,})",
    r"(ABSK[A-Za-z0-9+/]{80,}=*)",
    r"(bedrock-api-key-[A-Za-z0-9+/]{60,}=*)",
    // Code hosts and registries.
    r"(gh[pousr]_[A-Za-z0-9]{30,})",
    r"(github_pat_[[:word:]]{40,})",
    r"(gl(?:pat|rt|dt|ptt|cbt|oas)-[[:word:].-]{20,})",
    r"(npm_[A-Za-z0-9]{36})",
    r"(pypi-AgE[[:word:]-]{40,})",
    r"(cio[A-Za-z0-9]{32})(?-u:\b)",
    r"(rubygems_[0-9a-f]{48})",
    r"(dckr_pat_[[:word:]-]{24,})",
    // Clouds and other services.
    r"((?:AKIA|ASIA)[A-Z0-9]{16})",
    r"(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY|SecretAccessKey)[\x22\x27\\ =:]{1,8}([A-Za-z0-9/+]{40})",
    r"AccountKey=([A-Za-z0-9/+]{40,}=*)",
    r"((?:xox[abeprs]|xapp)-[A-Za-z0-9-]{20,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{30,})",
    r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,})",
    r"(SG\.[[:word:]-]{20,}\.[[:word:]-]{40,})",
    r"(hv[sb]\.[[:word:]-]{60,})",
    r"(sb_secret_[[:word:]-]{24,})",
    r"(ATATT3[[:word:]=-]{60,})",
    r"((?:dop_v1|shpat|sbp|lin_api)_[A-Za-z0-9]{32,})",
];

static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(&SHAPES.join("|")).expect("valid pattern"));

/// What a key may follow though it ends in a letter or a digit: an escape, a URL's space or a colour code.
static SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*[mK])$").expect("valid pattern"));
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$?\{.*\}|\$\(.*\)|<.*>|\[.*\]|\*+)$")
        .expect("valid pattern")
});
const KEY_BLOCK: &str = "PRIVATE KEY";

/// JSON escapes the line breaks by which a key's block is known.
fn may_hold_credential(json: &str) -> bool {
    json.contains(KEY_BLOCK) || CREDENTIAL.is_match(json)
}

/// Where to cut a text, at `end` or before it, so that no part of a credential is left too short to be known.
pub fn safe_end(text: &str, end: usize) -> usize {
    const REACH: usize = 2000;
    let end = text.floor_char_boundary(end);
    if end == text.len() {
        return end;
    }
    let near = text.floor_char_boundary(end.saturating_sub(4 * REACH));
    if let Some(at) = text[near..end]
        .rfind("-----BEGIN ")
        .map(|at| near + at)
        .filter(|at| text[*at..end].matches(KEY_BLOCK).count() == 1)
    {
        return at;
    }
    let start = text[..end]
        .trim_end_matches(|c: char| !c.is_whitespace())
        .len()
        .max(text.floor_char_boundary(end.saturating_sub(REACH)));
    let word = text[start..text.floor_char_boundary(end + REACH)]
        .split(char::is_whitespace)
        .next()
        .unwrap_or_default();
    // No credential is shorter, and most cuts then need no search.
    if word.len() < 16 {
        return end;
    }
    let mut found = CREDENTIAL.find_iter(word).map(|found| start + found.start()..start + found.end());
    found.find(|range| range.contains(&end)).map_or(end, |range| range.start)
}

#[derive(Debug, Clone, Copy)]
pub struct Masker {
    pub is_on: bool,
}

impl Masker {
    pub fn text(self, text: &str) -> Cow<'_, str> {
        self.matches_of(&CREDENTIAL, text)
    }

    /// For a text that was put in lower case before it was masked.
    pub fn lower_case_text(self, text: &str) -> Cow<'_, str> {
        static ANY_CASE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&format!("(?i){}", CREDENTIAL.as_str())).expect("valid pattern"));
        self.matches_of(&ANY_CASE, text)
    }

    /// For a text that may be JSON, and must then stay so.
    pub fn stored_text(self, text: &str) -> Cow<'_, str> {
        let parts = (text.starts_with(['{', '[']) && may_hold_credential(text))
            .then(|| serde_json::from_str::<Value>(text).ok());
        match parts.flatten() {
            Some(parts) => self.value(parts).to_string().into(),
            None => self.text(text),
        }
    }

    fn matches_of<'a>(self, shapes: &Regex, text: &'a str) -> Cow<'a, str> {
        if !self.is_on || !shapes.is_match(text) {
            return text.into();
        }
        let (mut masked, mut copied) = (String::new(), 0);
        for found in shapes.captures_iter(text) {
            let Some(secret) = found.iter().skip(1).flatten().next() else { continue };
            let before = &text[..secret.start()];
            // A key does not begin in the middle of a word.
            let is_in_word = secret.start() == found.get_match().start()
                && before.ends_with(|c: char| c.is_ascii_alphanumeric())
                && !SEPARATOR.is_match(before);
            let is_placeholder = PLACEHOLDER.is_match(secret.as_str());
            if !is_in_word && !is_placeholder {
                masked.extend([&text[copied..secret.start()], MASK]);
                copied = secret.end();
            }
        }
        (masked + &text[copied..]).into()
    }

    /// The value as JSON, with every text in it masked.
    pub fn json(self, value: &impl Serialize) -> serde_json::Result<String> {
        let json = serde_json::to_string(value)?;
        if !self.is_on || !may_hold_credential(&json) {
            return Ok(json);
        }
        let mut value = serde_json::to_value(value)?;
        self.walk(&mut value);
        Ok(value.to_string())
    }

    /// Leaves a value as it is if it cannot be taken apart and put together again.
    pub fn value<T: Serialize + DeserializeOwned>(self, value: T) -> T {
        if !self.is_on || !serde_json::to_string(&value).is_ok_and(|json| may_hold_credential(&json)) {
            return value;
        }
        let Ok(mut parts) = serde_json::to_value(&value) else { return value };
        self.walk(&mut parts);
        serde_json::from_value(parts).unwrap_or(value)
    }

    fn walk(self, value: &mut Value) {
        match value {
            // An image's bytes can look like anything.
            Value::String(text) if text.starts_with("data:image/") && !text.contains(char::is_whitespace) => {
            }
            Value::String(text) => {
                if let Cow::Owned(masked) = self.text(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => {
                // A patch is a list of lines, of which no single one looks like a key.
                let lines: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
                match lines.filter(|lines| {
                    lines.iter().any(|line| line.contains(KEY_BLOCK))
                        && !lines.iter().any(|line| line.contains('\n'))
                }) {
                    Some(lines) => {
                        *items = self.text(&lines.join("\n")).split('\n').map(Value::from).collect()
                    }
                    None => items.iter_mut().for_each(|item| self.walk(item)),
                }
            }
            Value::Object(members) => {
                members.values_mut().for_each(|member| self.walk(member));
                *members = std::mem::take(members)
                    .into_iter()
                    .map(|(name, member)| (self.text(&name).into(), member))
                    .collect();
            }
            _ => {}
        }
    }
}
