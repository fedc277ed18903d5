//! Plays what the running agents write, step by step and on a clock that stands still, and checks each state on the way.

mod claude;
mod claude_player;
mod cline;
mod waiting;
