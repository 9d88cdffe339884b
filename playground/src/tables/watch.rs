//! Asks the worker for a view, for as long as a component is on the page.

use std::sync::atomic::{AtomicU32, Ordering};

use yew::prelude::*;

use crate::kernel::protocol::{Command, View, Watch};
use crate::orders::{use_commands, use_frame};

static VIEWERS: AtomicU32 = AtomicU32::new(0);

/// Gives the last view until the one that is asked for has come, so that nothing flickers.
#[hook]
pub fn use_watch(watch: Watch) -> Option<View> {
    let (command, frame) = (use_commands(), use_frame());
    let viewer = *use_memo((), |()| VIEWERS.fetch_add(1, Ordering::Relaxed));
    use_effect_with((command.clone(), watch), move |(command, watch)| {
        command.emit(Command::Watch { viewer, watch: Some(*watch) });
    });
    use_effect_with((), move |()| move || command.emit(Command::Watch { viewer, watch: None }));
    let last = use_mut_ref(|| None);
    if let Some(view) = frame.views.get(&viewer) {
        last.replace(Some(view.clone()));
    }
    (*last).clone().into_inner()
}
