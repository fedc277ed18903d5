//! A model's server on loopback, which gives the replies that it is told to.

use std::{
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Debug, Clone)]
pub struct Request {
    pub path: String,
    /// Each as "name: value", with the name in lower case.
    pub headers: Vec<String>,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    /// `answer` is given each request with its number. With status 0 it is never answered, and
    /// with 307 its body is where to go instead.
    pub fn start(answer: impl Fn(&Request, usize) -> (u16, Value) + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let mock = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            requests: Arc::default(),
        };
        let requests = mock.requests.clone();
        thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (number, mut incoming) in server.incoming_requests().enumerate() {
                let headers = incoming
                    .headers()
                    .iter()
                    .map(|it| format!("{}: {}", it.field.to_string().to_lowercase(), it.value))
                    .collect();
                let request = Request {
                    path: incoming.url().into(),
                    headers,
                    body: serde_json::from_reader(incoming.as_reader()).unwrap(),
                };
                requests.lock().unwrap().push(request.clone());
                let (status, body) = answer(&request, number);
                let header = if status == 307 {
                    format!("Location: {}", body.as_str().unwrap())
                } else {
                    "Content-Type: application/json".into()
                };
                let response = Response::from_string(body.to_string())
                    .with_status_code(status)
                    .with_header(header.parse::<Header>().unwrap());
                if status == 0 { unanswered.push(incoming) } else { drop(incoming.respond(response)) }
            }
        });
        mock
    }

    pub fn saying(text: &'static str) -> Self {
        Self::start(move |_, _| (200, chat(text)))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn role(&self, provider: &str, model: &str) -> Value {
        json!({ "provider": provider, "modelId": model, "baseURL": format!("{}/v1", self.url), "maxTokens": 64000, "temperature": 0.2 })
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn chat(text: &str) -> Value {
    json!({ "choices": [{ "message": { "role": "assistant", "content": text } }], "usage": { "prompt_tokens": 11, "completion_tokens": 4 } })
}
