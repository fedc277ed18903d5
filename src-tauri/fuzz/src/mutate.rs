//! Changes an input and leaves it JSON. A change to its bytes would nearly always end at the parser.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::targets::SEPARATOR;

pub fn as_json(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut files: Vec<String> =
        str::from_utf8(input).ok()?.split(char::from(SEPARATOR)).map(String::from).collect();
    let number = rng.usize(..files.len());
    files[number] = match serde_json::from_str(&files[number]) {
        Ok(mut value) => {
            mutate(&mut value, rng);
            if rng.u8(..8) == 0 { format!("{value:#}") } else { value.to_string() }
        }
        Err(_) => {
            let mut lines = files[number]
                .lines()
                .map(|line| serde_json::from_str::<Value>(line).ok())
                .collect::<Option<Value>>()?;
            mutate(&mut lines, rng);
            lines.as_array()?.iter().map(|line| format!("{line}\n")).collect()
        }
    };
    Some(files.join(&char::from(SEPARATOR).to_string()).into())
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| pointers(item, format!("{path}/{at}"), all))
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| pointers(member, format!("{path}/{key}"), all))
        }
        _ => {}
    }
    all.push(path);
}

fn mutate(root: &mut Value, rng: &mut Rng) {
    let mut all = Vec::new();
    pointers(root, String::new(), &mut all);
    let [path, other_path] = [(); 2].map(|()| &all[rng.usize(..all.len())]);
    let (other, other_key) =
        (root.pointer(other_path).cloned().unwrap_or_default(), other_path.rsplit('/').next());
    let Some(node) = root.pointer_mut(path) else { return };
    match (node, rng.u8(..8)) {
        (node, 0) => *node = other,
        (Value::String(text), 2..) => match serde_json::from_str::<Value>(text).ok().filter(Value::is_object)
        {
            Some(mut nested) => {
                mutate(&mut nested, rng);
                *text = nested.to_string();
            }
            None => *text = mutated_text(text, rng),
        },
        (Value::Array(items), choice @ 2..) if !items.is_empty() => {
            let [from, to] = [(); 2].map(|()| rng.usize(..items.len()));
            match choice {
                2 | 3 => drop(items.remove(from)),
                4 => items.truncate(from),
                5 => items.swap(from, to),
                _ => items.insert(to, items[from].clone()),
            }
        }
        (Value::Object(members), 2..5) if !members.is_empty() => {
            let key = rng.choice(members.keys()).cloned().unwrap_or_default();
            members.shift_remove(&key);
        }
        (Value::Object(members), 5) => drop(members.insert(other_key.unwrap_or_default().into(), other)),
        (Value::Object(members), 6..) => drop(members.insert(mutated_text("", rng), other)),
        (Value::Number(number), 2..6) => {
            *number = (number.as_i64().unwrap_or(0).saturating_add(rng.i64(-3..4))).into()
        }
        (node, _) => {
            #[rustfmt::skip]
            let edges = [
                json!(null), json!(true), json!(false), json!(0), json!(-1), json!(1.5), json!(1e308), json!(-1e308), json!(u64::MAX), json!(i64::MIN),
                json!(u32::MAX), json!(253_402_300_799_999_i64), json!(""), json!([]), json!({}), json!("İ🙂e\u{301}\0登"), json!("9999-12-31T23:59:59Z"),
            ];
            *node = rng.choice(edges).unwrap_or_default();
        }
    }
}

/// libFuzzer knows the strings that the code compares with.
fn mutated_text(text: &str, rng: &mut Rng) -> String {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() + 64, 0);
    let length = libfuzzer_sys::fuzzer_mutate(&mut bytes, text.len(), text.len() + 64);
    let mut text = String::from_utf8_lossy(&bytes[..length]).into_owned();
    if rng.u8(..8) == 0 {
        text.insert(
            text.floor_char_boundary(rng.usize(..=text.len())),
            ['é', '🙂', 'İ', '\n', '\u{2003}'][rng.usize(..5)],
        );
    }
    text
}
