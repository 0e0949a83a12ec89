use leptos::prelude::*;
use leptos::reactive::wrappers::write::SignalSetter;

/// A whole signal in the form that fields take.
pub fn binding<T: Clone + PartialEq + Send + Sync + 'static>(signal: RwSignal<T>) -> (Signal<T>, SignalSetter<T>) {
    create_slice(signal, T::clone, |value: &mut T, new: T| *value = new)
}
