//! A notebook while it runs: its worker, its timeline and its dataflow.
//!
//! [`Session`] shares the worker's latest outline and frame with all below it, and takes their orders.

mod check;
mod panel;
mod session;
mod timeline;

use std::rc::Rc;

use yew::prelude::*;

use crate::kernel::protocol::{Command, Frame, Outline};
pub use session::{Order, Session};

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
