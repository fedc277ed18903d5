fn main() {
    let attributes =
        tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*.json");
    println!("cargo::rerun-if-changed=src-tauri/capabilities");
    tauri_build::try_build(attributes).expect("tauri.conf.json and the capabilities are valid");
}
