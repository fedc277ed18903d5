//! The fuzzer's checks, on its starting points and on all that it has found.

#[path = "../../../fuzz/src/targets.rs"]
mod targets;

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let files: Vec<_> =
        std::fs::read_dir(crate::support::fixture("../fuzz")).unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    for file in files {
        let name = file.file_name().into_string().unwrap();
        println!("{name}");
        targets::run(name.split('-').next().unwrap(), &std::fs::read(file.path()).unwrap(), true);
    }
}
