//! What any component may ask of the running notebook, and what it may see of it.

use std::rc::Rc;

use yew::prelude::*;

use crate::kernel::protocol::{Command, Frame, Outline, Report};

pub enum Order {
    Send(Command),
    /// Runs the code that has changed.
    Run,
    Restart,
    /// Plays the epochs that are kept, from the first.
    Replay,
    Stop,
    Play(bool),
    Speed(f64),
    CloseCheck,
    Unstick,
    Report(Report),
}

#[hook]
pub fn use_orders() -> Callback<Order> {
    use_context().unwrap_or_default()
}

#[hook]
pub fn use_commands() -> Callback<Command> {
    let order = use_orders();
    (*use_memo(order, |order| order.reform(Order::Send))).clone()
}

#[hook]
pub fn use_outline() -> Rc<Outline> {
    use_context().unwrap_or_default()
}

#[hook]
pub fn use_frame() -> Rc<Frame> {
    use_context().unwrap_or_default()
}
