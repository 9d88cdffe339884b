//! The menu of guides and saved notebooks. It is a popover, so the browser closes it and minds the focus.

use gloo_utils::window;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::actions::{Action, Notice, use_actions};
use crate::notebook::guides::GUIDES;
use crate::notebook::route::Route;
use crate::notebook::shelf::{self, Saved};
use crate::upload::FileButton;
use crate::widgets::{Button, Icon, Sometimes};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub title: String,
    pub open_id: Option<String>,
}

#[component]
pub fn Library(props: &Props) -> Html {
    let (act, menu, saved) = (use_actions(), use_node_ref(), use_state(Vec::new));
    let refresh = use_callback(saved.setter(), |(), saved| saved.set(shelf::list()));
    let close =
        use_callback(menu.clone(), |(), menu| _ = menu.cast::<HtmlElement>().map(|menu| menu.hide_popover()));
    let close_after_link = close.sometimes(|event: MouseEvent| {
        event.target()?.dyn_into::<Element>().ok()?.closest("a").ok()?.map(drop)
    });
    let entry = |(id, saved): &(String, Saved)| {
        let is_open = props.open_id.as_ref() == Some(id);
        let (act, refresh, own, title) = (act.clone(), refresh.clone(), id.clone(), saved.title.clone());
        let delete = move |()| {
            if let Err(message) = delete(&own, &title, is_open) {
                act.emit(Action::Notify(Some(Notice::Problem(message))));
            }
            refresh.emit(());
        };
        let changed = js_sys::Date::new(&(saved.stamp as f64).into());
        html! {
            <li key={id.clone()}>
                <a href={Route::Saved(id.clone()).fragment()} aria-current={is_open.then_some("page")}>
                    <strong>{&saved.title}</strong>
                    <span>{String::from(changed.to_locale_string("default", &js_sys::Object::new()))}</span>
                </a>
                <Button icon={Icon::DELETE} label={format!("Delete {}", saved.title)} onclick={delete} />
            </li>
        }
    };
    html! {<>
        <button class="button picker" popovertarget="library" aria-label={format!("Notebooks: {}", props.title)}
            onclick={refresh.reform(|_| ())}>
            <strong>{&props.title}</strong>{Icon::MORE.html()}
        </button>
        <nav id="library" class="library" popover="auto" ref={menu} aria-label="Notebooks" onclick={close_after_link}>
            <section>
                <h2>{"Guides"}</h2>
                <ol>
                    for guide in &GUIDES {
                        <li>
                            <a href={Route::Guide(guide.name.into()).fragment()}>
                                <strong>{guide.title}</strong><span>{guide.summary}</span>
                            </a>
                        </li>
                    }
                </ol>
            </section>
            <section>
                <h2>{"Your notebooks"}</h2>
                <div class="starts">
                    <a class="button labelled outlined" href={Route::New.fragment()}>
                        {Icon::ADD.html()}{"New notebook"}
                    </a>
                    <FileButton label="Open a file" accept=".js,.mjs" class="outlined" onchosen={close} />
                </div>
                <ul>{for saved.iter().map(entry)}</ul>
                if saved.is_empty() {
                    <p>{"Change a guide or start a new notebook, and it is saved here."}</p>
                }
            </section>
        </nav>
    </>}
}

fn delete(id: &str, title: &str, is_open: bool) -> Result<(), String> {
    if window().confirm_with_message(&format!("Delete “{title}” from this browser?")).unwrap_or(false) {
        shelf::remove(id)?;
        if is_open {
            _ = window().location().replace(&Route::first_guide().fragment());
        }
    }
    Ok(())
}
