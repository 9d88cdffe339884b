//! Small parts that many components use: icons, buttons, numbers as text.

use yew::prelude::*;

/// Each is a path on a 24 by 24 grid.
#[derive(Clone, Copy, PartialEq)]
pub struct Icon(&'static str);

impl Icon {
    pub const ADD: Icon = Icon("M12 5v14M5 12h14");
    pub const BACK: Icon = Icon("M18 6v12l-9-6zM6 6v12");
    pub const CHECK: Icon = Icon("M5 13l4 4L19 7");
    pub const CLOSE: Icon = Icon("M6 6l12 12M18 6L6 18");
    pub const DELETE: Icon = Icon("M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13");
    pub const DOWN: Icon = Icon("M12 5v14M6 13l6 6 6-6");
    pub const DOWNLOAD: Icon = Icon("M12 4v11M7 11l5 5 5-5M5 20h14");
    pub const EDIT: Icon = Icon("M5 19l1-4L16 5l3 3L9 18zM14 7l3 3");
    pub const END: Icon = Icon("M6 21V4M6 5h12l-3 4 3 4H6");
    pub const FORWARD: Icon = Icon("M6 6v12l9-6zM18 6v12");
    pub const GRAPH: Icon = Icon("M3 4h7v5H3zM14 4h7v5h-7zM8.5 15h7v5h-7zM6.5 9l4 6M17.5 9l-4 6");
    pub const LINK: Icon = Icon("M10 14l4-4M11 7l1-1a4 4 0 016 6l-1 1M13 17l-1 1a4 4 0 01-6-6l1-1");
    pub const MORE: Icon = Icon("M7 10l5 5 5-5");
    pub const PAUSE: Icon = Icon("M8 6h1v12H8zM15 6h1v12h-1z");
    pub const PLAY: Icon = Icon("M8 5v14l11-7z");
    pub const RESTART: Icon = Icon("M5 5v5h5M5.5 10A7.2 7.2 0 115 14");
    pub const STOP: Icon = Icon("M7 7h10v10H7z");
    pub const THEME: Icon = Icon("M19 14.5A7.5 7.5 0 019.5 5 7.5 7.5 0 1019 14.5z");
    pub const UP: Icon = Icon("M12 19V5M6 11l6-6 6 6");
    pub const UPLOAD: Icon = Icon("M12 16V5M7 9l5-5 5 5M5 20h14");

    pub fn html(self) -> Html {
        html! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d={self.0} /></svg> }
    }
}

#[derive(PartialEq, Properties)]
pub struct ButtonProps {
    pub icon: Icon,
    pub label: AttrValue,
    pub onclick: Callback<()>,
    /// `labelled` shows the label, and `roomy` shows it where there is room.
    #[prop_or_default]
    pub class: Classes,
    #[prop_or_default]
    pub disabled: bool,
    #[prop_or_default]
    pub pressed: Option<bool>,
}

#[component]
pub fn Button(props: &ButtonProps) -> Html {
    // A button that is really disabled would lose the keyboard's focus.
    let onclick = (!props.disabled).then(|| props.onclick.reform(|_| ()));
    html! {
        <button type="button" class={classes!("button", props.class.clone())} title={&props.label}
            aria-label={&props.label} aria-disabled={props.disabled.then_some("true")}
            aria-pressed={props.pressed.map(|pressed| pressed.to_string())} {onclick}>
            {props.icon.html()}
            <span>{&props.label}</span>
        </button>
    }
}

pub trait Sometimes<T> {
    /// A listener that calls this with what `pick` makes of an event, if anything.
    fn sometimes<E>(&self, pick: impl Fn(E) -> Option<T> + 'static) -> Callback<E>;
}

impl<T: 'static> Sometimes<T> for Callback<T> {
    fn sometimes<E>(&self, pick: impl Fn(E) -> Option<T> + 'static) -> Callback<E> {
        let callback = self.clone();
        Callback::from(move |event| pick(event).into_iter().for_each(|value| callback.emit(value)))
    }
}

/// `1,234,567`
pub fn grouped(number: f64) -> String {
    js_sys::Number::from(number).to_locale_string("en").into()
}

/// `1 row`, `2 rows`
pub fn counted(number: f64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1.0 { "" } else { "s" })
}

/// At most four decimals, and no zeros after them.
pub fn rounded(number: f64) -> String {
    let is_plain = number == 0.0 || (1e-3..1e15).contains(&number.abs());
    if is_plain { ((number * 1e4).round() / 1e4 + 0.0).to_string() } else { format!("{number:.3e}") }
}

/// `12.5k`
pub fn compact(number: f64) -> String {
    let unit =
        [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| number.abs() >= *size);
    unit.map_or_else(
        || rounded(number),
        |(size, mark)| format!("{}{mark}", (number / size * 10.0).round() / 10.0),
    )
}
