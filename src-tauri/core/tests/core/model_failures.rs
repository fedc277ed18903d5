//! A model's failure never becomes a note, and a request is sent as the config has it.

use std::{fs, sync::mpsc, thread};

use serde_json::{Value, json};
use yardlight_core::{ErrorCode, Yardlight, api::*};

use crate::{drafting::KEY, mock::*, support::*, taskmaster::TASKS};

const HALF: &str = "Half a sen";
const KEYS: [(&str, &str); 6] = [
    ("ANTHROPIC_API_KEY", KEY),
    ("OPENAI_API_KEY", KEY),
    ("GOOGLE_API_KEY", KEY),
    ("OPENROUTER_API_KEY", KEY),
    ("PERPLEXITY_API_KEY", KEY),
    ("GROQ_API_KEY", KEY),
];

fn with(mut object: Value, pointer: &str, name: &str, value: Value) -> Value {
    object.pointer_mut(pointer).unwrap()[name] = value;
    object
}

#[test]
fn a_refusal_or_an_error_in_any_format_goes_on_to_the_fallback() {
    let ended = |reason: &str| with(chat(HALF), "/choices/0", "finish_reason", reason.into());
    let error = json!({ "code": 402, "message": "Out of credit" });
    let response = |status: &str, part: Value| json!({ "id": "r", "model": "m", "status": status, "output": [{ "type": "message", "role": "assistant", "content": [part] }] });
    let text = json!({ "type": "output_text", "text": HALF });
    let filtered = with(
        response("incomplete", text.clone()),
        "",
        "incomplete_details",
        json!({ "reason": "content_filter" }),
    );
    for (provider, reply, cause) in [
        ("openrouter", ended("content_filter"), "content_filter"),
        ("openrouter", ended("error"), "(error)"),
        ("lmstudio", ended("network_error"), "network_error"),
        ("openrouter", json!({ "error": error }), "Out of credit"),
        ("openrouter", with(ended("stop"), "/choices/0", "error", error.clone()), "Out of credit"),
        ("lmstudio", with(ended("stop"), "/choices/0/message", "refusal", "I cannot".into()), "I cannot"),
        ("lmstudio", json!({ "choices": [] }), "no answer"),
        (
            "lmstudio",
            with(chat("<think>So they want"), "/choices/0", "finish_reason", "length".into()),
            "reasoning",
        ),
        ("ollama", json!({ "error": "Out of memory" }), "Out of memory"),
        (
            "anthropic",
            json!({ "content": [{ "type": "text", "text": HALF }], "stop_reason": "refusal" }),
            "refusal",
        ),
        (
            "google",
            json!({ "candidates": [{ "content": { "parts": [{ "text": HALF }] }, "finishReason": "SAFETY" }] }),
            "SAFETY",
        ),
        ("google", json!({ "promptFeedback": { "blockReason": "BLOCKLIST" } }), "BLOCKLIST"),
        ("openai", response("failed", text.clone()), "failed"),
        ("openai", response("completed", json!({ "type": "refusal", "refusal": "I cannot" })), "I cannot"),
        ("openai", filtered.clone(), "content_filter"),
        ("perplexity", filtered, "content_filter"),
    ] {
        let (failing, fallback) = (Mock::start(move |_, _| (200, reply.clone())), Mock::saying("Whole"));
        let home = Home::trusting(&failing);
        home.configure(
            json!({ "main": failing.role(provider, "m"), "fallback": fallback.role("lmstudio", "m") }),
        );
        let warnings = home.draft(home.env_with(&KEYS), false).unwrap().warnings;
        assert_eq!(home.thread(&home.app(), "5.2")[1..], ["Whole"], "{provider}, {cause}");
        assert!(warnings[0].contains(cause), "{provider}, {cause}: {warnings:?}");
    }
}

#[test]
fn a_models_name_is_sent_as_it_is_written_and_a_404_names_its_field() {
    for provider in ["openrouter", "openai", "anthropic", "ollama", "google"] {
        for name in ["qwen/qwen-max", "m-high"] {
            let mock = Mock::start(|_, _| (404, json!({ "error": "No such model" })));
            let home = Home::trusting(&mock);
            home.configure(json!({ "fallback": mock.role(provider, name) }));
            let error = home.draft(home.env_with(&KEYS), false).unwrap_err();
            assert!(error.message.contains("models.fallback.modelId in "), "{error}");
            let Request { path, body, .. } = &mock.requests()[0];
            let in_path = path.replace("%2D", "-") == format!("/v1/models/{name}:generateContent");
            assert!(body["model"] == name || in_path, "{provider}: {path} {body}");
            let asks_to_reason = |word| body.as_object().unwrap().keys().any(|key| key.contains(word));
            assert!(
                !["reason", "think", "output_config"].into_iter().any(asks_to_reason),
                "{provider}: {body}"
            );
        }
    }
}

#[test]
fn a_role_with_no_model_gets_a_current_one() {
    let home = Home::with_plan();
    let app = Yardlight::new(home.env_with(&KEYS[..1]), Options::default()).unwrap();
    let target = NoteTarget {
        project: home.project(),
        tag: "master".into(),
        id: "5.2".into(),
        title: None,
        namesake: None,
    };
    let models = app.draft_plan(target, "Note".into(), false).unwrap().models;
    assert_eq!(
        models.iter().map(|it| &*it.model_id).collect::<Vec<_>>(),
        ["claude-sonnet-5-6", "claude-sonnet-5-5"]
    );
}

#[test]
fn a_request_that_is_too_large_for_the_plan_asks_for_less() {
    let mock = Mock::start(|request, _| match request.body["max_tokens"].as_u64().unwrap() {
        ..=2000 => (200, chat("Drafted.")),
        _ => (413, json!({ "error": { "message": "Request too large on tokens per minute" } })),
    });
    let home = Home::trusting(&mock);
    home.configure(json!({ "main": mock.role("groq", "m") }));
    assert!(home.draft(home.env_with(&KEYS), false).unwrap().note_id.is_some());
    assert_eq!(
        mock.requests().iter().map(|it| it.body["max_tokens"].clone()).collect::<Vec<_>>(),
        [3000, 1500]
    );
}

#[test]
fn a_plan_that_is_renumbered_while_the_model_writes_gets_no_note() {
    let home = Home::with_plan();
    let (file, renumbered) = (home.at(TASKS), home.plan_text().replace("Validate card input", "Another job"));
    let written = renumbered.clone();
    let mock = Mock::start(move |_, _| (fs::write(&file, &written).map_or(500, |()| 200), chat("Drafted.")));
    home.configure(json!({ "main": mock.role("lmstudio", "m") }));
    assert_eq!(
        (home.draft(home.env(), false).unwrap_err().code, home.plan_text()),
        (ErrorCode::Conflict, renumbered)
    );
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_for_the_lock_appends_nothing() {
    let (asked, is_asked) = mpsc::channel();
    let mock = Mock::start(move |_, _| (asked.send(()).map_or(500, |()| 200), chat("Too late")));
    let home = Home::with_plan();
    home.configure(json!({ "main": mock.role("lmstudio", "m") }));
    let (lock, before) = (home.at(TASKS).with_added_extension("lock"), home.plan_text());
    for verbatim in [false, true] {
        fs::create_dir(&lock).unwrap();
        let request = UpdateSubtask { verbatim: Some(verbatim), ..home.request("5.2", "Note") };
        let cancel = request.cancel.clone();
        thread::scope(|scope| {
            let call = scope.spawn(|| home.app().update_subtask(request));
            assert!(verbatim || is_asked.recv().is_ok());
            cancel.cancel();
            fs::remove_dir(&lock).unwrap();
            assert_eq!(
                (call.join().unwrap().unwrap_err().code, home.plan_text()),
                (ErrorCode::Cancelled, before.clone())
            );
        });
    }
}
