//! Asks the server about what is being typed, whenever the typing pauses.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use penstock_model::console::Refusal;

use crate::api::Reply;
use crate::remote::ask;

const PAUSE: Duration = Duration::from_millis(400);

/// The latest answer, with the input that it is about.
pub fn answers<Input, Answer, Asking>(
    input: Signal<Input>,
    question: impl Fn(Input) -> Asking + Copy + 'static,
) -> RwSignal<Option<(Input, Result<Answer, Refusal>)>>
where
    Input: Clone + PartialEq + Send + Sync + 'static,
    Answer: Send + Sync + 'static,
    Asking: Future<Output = Reply<Answer>> + 'static,
{
    let answer = RwSignal::new(None);
    Effect::new(move |earlier: Option<()>| {
        let asked = input.get();
        let check = move || {
            let is_current = move |asked: &Input| input.try_with_untracked(|now| now == asked) == Some(true);
            if is_current(&asked) {
                let asking = question(asked.clone());
                spawn_local(async move {
                    let outcome = ask(asking).await;
                    if is_current(&asked) {
                        answer.try_set(Some((asked, outcome)));
                    }
                });
            }
        };
        set_timeout(check, if earlier.is_some() { PAUSE } else { Duration::ZERO });
    });
    answer
}
