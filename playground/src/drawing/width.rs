//! Pictures are drawn at their real size, so that their text is as large on a phone as on a laptop.

use wasm_bindgen::prelude::*;
use web_sys::{Element, ResizeObserver};
use yew::prelude::*;

/// The width in pixels of the element that gets the reference.
#[hook]
pub fn use_width() -> (NodeRef, f64) {
    let (node, width) = (use_node_ref(), use_state_eq(|| 400));
    use_effect_with((node.clone(), width.setter()), |(node, width)| {
        let (node, width, element) = (node.clone(), width.clone(), node.cast::<Element>());
        let measure =
            move || _ = node.cast::<Element>().map(|element| width.set(element.client_width().max(200)));
        measure();
        let observer =
            ResizeObserver::new(Closure::<dyn Fn()>::new(measure).into_js_value().unchecked_ref()).ok();
        observer.iter().zip(&element).for_each(|(observer, element)| observer.observe(element));
        move || observer.iter().for_each(ResizeObserver::disconnect)
    });
    (node, f64::from(*width))
}
