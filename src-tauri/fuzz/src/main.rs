#![no_main]

mod mutate;
mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names one"));

fuzz_target!(|input: &[u8]| {
    // Storing takes ten times as long as reading, so only some inputs go that far.
    targets::run(&TARGET, input, input.len().is_multiple_of(8))
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    match mutate::as_json(&data[..size], &mut rng).filter(|new| new.len() <= max_size && rng.u8(..5) > 0) {
        Some(new) => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
});
