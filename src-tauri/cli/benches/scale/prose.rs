//! Invented text with a real language's shape: a few very common words, and a long tail.

use fastrand::Rng;

const COMMON: &str = "the to and a of in is for that it with this test file on be not are as now error \
    function from return add config user data type use fix request run check value update create build";
const SYLLABLES: [&str; 32] = [
    "con", "re", "in", "ter", "pro", "de", "com", "ex", "ma", "sta", "lo", "pa", "ver", "ti", "au", "mi",
    "se", "tra", "fi", "no", "ca", "du", "el", "gen", "ho", "ju", "ki", "ber", "or", "qui", "wa", "zon",
];
const VOCABULARY: usize = 30_000;

pub struct Prose {
    pub rng: Rng,
    words: Vec<String>,
}

impl Prose {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(1);
        let invented =
            (0..VOCABULARY).map(|_| (0..rng.usize(2..5)).map(|_| SYLLABLES[rng.usize(..32)]).collect());
        let words = COMMON.split(' ').map(String::from).chain(invented).collect();
        Self { rng, words }
    }

    /// The word that is this common, from 0.
    pub fn of_rank(&self, rank: usize) -> &str {
        &self.words[rank]
    }

    /// By Zipf's law.
    pub fn word(&mut self) -> &str {
        &self.words[(VOCABULARY as f64).powf(self.rng.f64()) as usize - 1]
    }

    pub fn identifier(&mut self) -> String {
        let (first, second) = (self.word().to_owned(), self.word());
        format!("{first}{}{}", second[..1].to_uppercase(), &second[1..])
    }

    pub fn path(&mut self) -> String {
        let (folder, name) = (self.rng.usize(40..60), self.rng.usize(60..160));
        format!("src/{}/{}.ts", self.words[folder], self.words[name])
    }

    /// About this many bytes on average, and now and then several times that.
    fn length(&mut self, mean: usize) -> usize {
        (-(1.0 - self.rng.f64()).ln() * mean as f64) as usize + 8
    }

    pub fn text(&mut self, mean: usize) -> String {
        let (mut text, length) = (String::new(), self.length(mean));
        while text.len() < length {
            match self.rng.u32(..200) {
                0..8 => text += &format!("`{}`", self.identifier()),
                8..11 => text += &self.path(),
                11 if self.rng.u32(..10) == 0 => text += "登录页面的错误",
                _ => text += self.word(),
            }
            text += [" ", " ", " ", " ", " ", " ", " ", " ", " ", ", ", ". ", ".\n"][self.rng.usize(..12)];
        }
        text
    }

    /// As in a real file, half of the names have come before. It then compresses about threefold, as real code does.
    pub fn code(&mut self, mean: usize) -> String {
        let mut names: Vec<String> = Vec::new();
        let (mut code, length) = (String::new(), self.length(mean));
        while code.len() < length {
            let name = self.identifier();
            let call = self.rng.choice(&names).cloned().unwrap_or_else(|| self.identifier());
            names.push(name.clone());
            code += &format!("  const {name} = await {call}(\"{}\");\n", self.word());
        }
        code
    }

    pub fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.rng.u128(..));
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }
}
