//! Cuts a command line into its simple commands. It only reads, and expands nothing.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

/// Beyond this lies a file that is written through the shell.
const MAX_BYTES: usize = 256 * 1024;
/// These run the command that follows them.
#[rustfmt::skip]
const WRAPPERS: [&str; 15] = [
    "sudo", "time", "env", "command", "exec", "nice", "nohup", "npx", "bunx", "uvx", "xvfb-run", "then", "do", "else", "{",
];

#[derive(Debug, Default)]
pub struct Simple {
    /// From the program's name on.
    pub words: Vec<String>,
    /// The files that its output is sent to.
    pub outputs: Vec<String>,
    /// Those made since the command before it, as `NAME=value`.
    pub assignments: Vec<String>,
    /// Its words whose dollar signs were all quoted.
    pub literals: HashSet<String>,
    /// The operator that follows it, such as `&&` or `|`. A new line is `;`, and the last has none.
    pub joint: &'static str,
    /// It stands after `if` or `!`, so the line's exit code is not its own.
    pub is_tested: bool,
    /// How many subshells begin before it, and how many end after it.
    pub opens: usize,
    pub closes: usize,
}

impl Simple {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| crate::text::last_segment(word).trim_end_matches(".exe"))
    }

    /// Whether it has any of these. A flag of one letter may be in a group, as in `-rf`.
    pub fn has_flag(&self, flags: &[&str]) -> bool {
        let is = |word: &str, flag: &str| {
            word.starts_with(flag)
                || (flag.len() == 2 && !word.starts_with("--") && word.contains(&flag[1..]))
        };
        self.words.iter().any(|word| word.starts_with('-') && flags.iter().any(|flag| is(word, flag)))
    }
}

pub fn simple_commands(line: &str) -> Vec<Simple> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\((?:[^()]|\([^()]*\))*\)|\\[^\n]|[^\s'"|&;<>()\\])+"#;
        let redirection = r"[0-9]?>&[0-9-]|<<<|<<-?|<|[0-9&]?>[>|]?";
        Regex::new(&format!(r"(?s)#[^\n]*|\\\n|({redirection})|(&&|\|\||\|&?|[;&\n])|({word})|[()]"))
            .expect("valid pattern")
    });
    // A single quote within double ones quotes nothing.
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\\\$|'[^']*'|("(?:[^"\\]|\\[^$])*")"#).expect("valid pattern"));
    let line = &line[..line.floor_char_boundary(MAX_BYTES)];
    let (mut all, mut own, mut at) = (Vec::new(), Simple::default(), 0);
    let (mut redirection, mut document_end) = ("", None::<String>);
    while let Some(found) = TOKEN.captures_at(line, at) {
        at = found.get_match().end();
        let text = found.get_match().as_str();
        if found.get(1).is_some() {
            redirection = if text.contains(">&") { "" } else { text };
        } else if found.get(2).is_some() {
            // The lines of a here-document are no commands.
            if let Some(end) = document_end.take_if(|_| text == "\n") {
                let mut lines = line[at..].split_inclusive('\n');
                lines.find(|line| line.trim() == end);
                at = line.len() - lines.map(str::len).sum::<usize>();
            }
            if !(own.words.is_empty() && own.outputs.is_empty()) {
                own.joint = ["&&", "||", "|", "&"].into_iter().find(|it| text.starts_with(it)).unwrap_or(";");
                all.push(std::mem::take(&mut own));
            }
        } else if found.get(3).is_some() {
            let word = unquoted(text);
            if word.contains('$') && !QUOTED.replace_all(text, "$1").contains('$') {
                own.literals.insert(word.clone());
            }
            match std::mem::take(&mut redirection) {
                "" if own.words.is_empty() && word.contains('=') => own.assignments.push(word),
                "" if own.words.is_empty() && WRAPPERS.contains(&word.as_str()) => {}
                "" if own.words.is_empty()
                    && ["!", "if", "elif", "while", "until"].contains(&word.as_str()) =>
                {
                    own.is_tested = true
                }
                "" => own.words.push(word),
                "<<" | "<<-" => document_end = Some(word),
                "<" | "<<<" => {}
                _ => own.outputs.push(word),
            }
        } else if text == "(" {
            own.opens += 1;
        } else if text == ")" {
            let is_begun = !own.words.is_empty() || own.opens > 0;
            if is_begun { Some(&mut own) } else { all.last_mut() }
                .into_iter()
                .for_each(|last| last.closes += 1);
        }
    }
    all.extend((!own.words.is_empty()).then_some(own));
    all.last_mut().filter(|last| last.joint == ";").into_iter().for_each(|last| last.joint = "");
    all.into_iter().flat_map(|part| with_script_opened(part, line.len())).collect()
}

/// A shell that is given a script stands for that script's commands.
fn with_script_opened(part: Simple, line_bytes: usize) -> Vec<Simple> {
    let is_shell = ["sh", "bash", "zsh"].contains(&part.program());
    match &part.words[..] {
        [_, flag, script]
            if is_shell
                && ["-c", "-lc"].contains(&flag.as_str())
                && script.len() < line_bytes
                && script.len() < 4096 =>
        {
            let mut parts = simple_commands(script);
            parts.first_mut().into_iter().for_each(|first| first.opens += part.opens + 1);
            if let Some(last) = parts.last_mut() {
                (last.joint, last.closes) = (part.joint, last.closes + part.closes + 1);
            }
            parts
        }
        _ => vec![part],
    }
}

fn unquoted(word: &str) -> String {
    // On Windows a backslash parts folders, and escapes nothing.
    let is_windows_path = word.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    match shlex::split(word).as_deref() {
        Some([only]) if !is_windows_path => only.clone(),
        _ => word.trim_matches(['\'', '"']).into(),
    }
}
