//! The objects and settings of a task that has started.

use leptos::prelude::*;

#[component]
pub fn TaskObjects() -> impl IntoView {}

#[component]
pub fn TaskSettings() -> impl IntoView {}
