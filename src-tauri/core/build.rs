fn main() {
    // `include_dir!` does not notice a file that is added to the demo.
    println!("cargo::rerun-if-changed=../../fixtures/demo");
}
