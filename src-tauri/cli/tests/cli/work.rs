//! Guards speed by counting work, which unlike time is the same on every machine.

use std::fs;

use crate::Home;

/// Files parsed, bytes read and rows written by one `sync`.
fn work(home: &Home) -> [u64; 3] {
    let work = &home.json(&["sync"])["work"];
    ["filesParsed", "bytesRead", "rowsWritten"].map(|key| work[key].as_u64().unwrap())
}

#[test]
fn a_first_index_reads_each_file_once_and_grows_with_the_store() {
    let [small, large] = [10, 100].map(|count| {
        let home = Home::with_sessions(count);
        let [files, bytes, rows] = work(&home);
        let on_disk: u64 =
            (0..count).map(|number| fs::metadata(home.transcript(number)).unwrap().len()).sum();
        // Two Cline tasks have two files each. Of a transcript, 512 bytes are read again for its bookmark.
        assert_eq!(files, count as u64 + 4);
        assert!((on_disk..on_disk + 512 * count as u64 + 10_000).contains(&bytes), "{bytes} of {on_disk}");
        rows
    });
    assert!(large <= 10 * small && large < 100 * 120, "{small} and {large} rows");
}

#[test]
fn with_nothing_changed_no_file_is_parsed_and_no_row_written() {
    let (home, _) = Home::with_taskmaster();
    (0..20).for_each(|number| home.add_turn(number, 0));
    home.json(&["sync", "."]);
    assert_eq!(work(&home), [0, 0, 0]);
}

#[test]
fn one_change_costs_the_same_in_a_store_of_any_size() {
    let [small, large] = [2, 100].map(|count| {
        let home = Home::with_sessions(count);
        (1..=9).for_each(|id| home.write_task("plan", &id.to_string(), serde_json::json!({})));
        work(&home);
        let before = fs::metadata(home.transcript(1)).unwrap().len();
        home.add_turn(1, 3);
        let added = fs::metadata(home.transcript(1)).unwrap().len() - before;
        let [files, bytes, rows] = work(&home);
        assert_eq!((files, bytes), (1, added + 1024));

        home.write_task("plan", "4", serde_json::json!({ "status": "in_progress" }));
        let [files, _, task_rows] = work(&home);
        assert_eq!(files, 1);
        [rows, task_rows]
    });
    // The search index merges its segments now and then.
    assert!(
        (0..2).all(|kind| large[kind] <= small[kind] + 10 && large[kind] < 60),
        "{small:?} and {large:?} rows"
    );
}
