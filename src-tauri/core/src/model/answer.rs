//! Going to an agent, and answering it from here.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use specta::Type;
use utoipa::ToSchema;

use super::Timestamp;
use crate::text::with_hidden_shown;

/// How near to an agent the person was taken, the nearest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reached {
    Pane,
    Window,
    Editor,
    Nothing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arrival {
    pub reached: Reached,
    /// What was done, and why no more could be.
    pub message: String,
    /// For a shell: resumes a session that has ended, or rejoins one that no terminal shows.
    pub command: Option<String>,
    /// A window was raised. A pane can be selected without that.
    pub is_in_front: bool,
}

impl Arrival {
    pub(crate) fn new(reached: Reached, message: impl Into<String>) -> Self {
        Self { reached, message: message.into(), command: None, is_in_front: reached != Reached::Nothing }
    }

    pub(crate) fn nowhere(message: impl Into<String>) -> Self {
        Self::new(Reached::Nothing, message)
    }
}

/// A request for which a hook waits, so that it can be answered from here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answerable {
    /// Binds an answer to this request. No other ever has it.
    pub id: String,
    /// Empty unless it is answered by choosing.
    pub questions: Vec<Question>,
    /// Why it can only be refused from here, as a sentence.
    pub obstacle: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub text: String,
    pub options: Vec<QuestionOption>,
    pub takes_several: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
pub struct QuestionOption {
    pub label: String,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(tag = "decision", rename_all = "camelCase")]
pub enum Decision {
    Allow,
    /// The agent is given the message, and goes on.
    Deny {
        message: Option<String>,
    },
    /// For each question in turn, the labels that were chosen or the person's own words.
    Choose {
        answers: Vec<Vec<String>>,
    },
}

/// Where an answer was given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Surface {
    #[default]
    CommandLine,
    Window,
    /// A browser or a script, through `serve`.
    Http,
    /// Another machine's Yardlight, through `link`.
    Link,
}

/// An answer in a session's history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answered {
    pub at: Timestamp,
    /// The one that was under way.
    pub subtask: u32,
    /// As in "wants to run make".
    pub asked: String,
    pub decision: Decision,
    pub from: Surface,
    /// All of that in a sentence.
    pub summary: String,
}

impl Decision {
    pub(crate) fn in_words(&self) -> String {
        match self {
            Self::Allow => "Allowed".into(),
            Self::Deny { message: None } => "Refused".into(),
            Self::Deny { message: Some(message) } => format!("Refused with “{message}”"),
            Self::Choose { answers } => format!("Chose “{}”", answers.concat().join("”, “")),
        }
    }
}

impl Answered {
    pub(crate) fn new(at: Timestamp, subtask: u32, asked: String, decision: Decision, from: Surface) -> Self {
        let what = decision.in_words();
        let place = match from {
            Surface::CommandLine => "on the command line",
            Surface::Window => "in Yardlight's window",
            Surface::Http => "over HTTP",
            Surface::Link => "from another machine",
        };
        // The request is stored as Now worded it while it was open.
        let (verb, rest) = asked.split_once(' ').unwrap_or_default();
        let past = [("wants", "wanted"), ("asks", "asked"), ("has", "had"), ("waits", "waited")];
        let past = past.iter().find(|(present, _)| *present == verb).map_or(verb, |(_, past)| past);
        Self {
            summary: with_hidden_shown(&format!("{what} {place}. The agent {past} {rest}")),
            at,
            subtask,
            asked,
            decision,
            from,
        }
    }
}

impl Answerable {
    /// Gives labels to the questions in turn. The error says what can be chosen.
    pub fn share_out(&self, labels: &[String]) -> Result<Decision, String> {
        let mut ways = ways_to_share(&self.questions, labels);
        match (ways.pop(), ways.is_empty()) {
            _ if self.questions.is_empty() => Ok(Decision::Choose { answers: Vec::new() }),
            (Some(answers), true) => Ok(Decision::Choose { answers }),
            (Some(_), false) => Err("These labels fit the questions in more than one way. Answer in the window or in its terminal.".into()),
            (None, _) => Err(self.misfit(labels)),
        }
    }

    /// Why labels fit the questions in no way.
    fn misfit(&self, mut labels: &[String]) -> String {
        for (number, question) in self.questions.iter().enumerate() {
            let spare = labels.len().saturating_sub(self.questions.len() - number);
            let most = if question.takes_several { spare + 1 } else { 1 };
            let chosen: Vec<_> = labels.iter().take(most).map_while(|label| question.option(label)).collect();
            if chosen.is_empty() {
                let all: Vec<_> =
                    question.options.iter().map(|option| format!("{:?}", option.label)).collect();
                return format!("For {:?}, choose from {}.", question.text, all.join(", "));
            }
            labels = &labels[chosen.len()..];
        }
        match labels.first() {
            Some(label) => format!("{label:?} is one choice too many, or is not offered."),
            None => "A label is given twice for one question.".into(),
        }
    }

    /// The error says why a decision does not fit the request.
    pub fn check(&self, decision: &Decision) -> Result<(), String> {
        let is_answered = |(question, chosen): (&Question, &Vec<String>)| {
            (chosen.len() == 1 || (question.takes_several && !chosen.is_empty()))
                && chosen.iter().all(|it| !it.trim().is_empty())
        };
        match (decision, &self.obstacle, self.questions.len()) {
            (Decision::Deny { .. }, ..) | (Decision::Allow, None, 0) => Ok(()),
            (_, Some(obstacle), _) => Err(obstacle.clone()),
            (Decision::Allow, ..) => Err("It asks a question, so choose an answer or refuse.".into()),
            (Decision::Choose { .. }, _, 0) => Err("It offers no choice, so allow it or refuse.".into()),
            (Decision::Choose { answers }, _, count)
                if answers.len() == count && self.questions.iter().zip(answers).all(is_answered) =>
            {
                Ok(())
            }
            (Decision::Choose { .. }, ..) => {
                Err("Each question needs one answer, or several if it takes them.".into())
            }
        }
    }
}

/// Up to two of the ways in which labels answer the questions in turn.
fn ways_to_share(questions: &[Question], labels: &[String]) -> Vec<Vec<Vec<String>>> {
    let Some((question, later)) = questions.split_first() else {
        return Vec::from_iter(labels.is_empty().then(Vec::new));
    };
    let mut seen = HashSet::new();
    let offered =
        labels.iter().map_while(|label| question.option(label).filter(|it| seen.insert(it.clone())));
    let own: Vec<_> = offered.take(if question.takes_several { labels.len() } else { 1 }).collect();
    let with_own = |count: usize| {
        let first = own[..count].to_vec();
        ways_to_share(later, &labels[count..])
            .into_iter()
            .map(move |rest| [vec![first.clone()], rest].concat())
    };
    (1..=own.len()).flat_map(with_own).take(2).collect()
}

impl Question {
    fn option(&self, typed: &str) -> Option<String> {
        let labels = || self.options.iter().map(|option| &option.label);
        labels()
            .find(|label| *label == typed)
            .or_else(|| labels().find(|label| label.eq_ignore_ascii_case(typed)))
            .cloned()
    }
}
