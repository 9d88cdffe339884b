//! CodeMirror as a component. `js/editor` is its other half.

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use crate::actions::Action;
use crate::notebook::{CellId, Change, Kind};

#[wasm_bindgen(raw_module = "rillway-editor")]
extern "C" {
    #[wasm_bindgen(js_name = Editor)]
    type View;
    #[wasm_bindgen(constructor, js_class = Editor)]
    fn new(parent: &Element, text: &str, is_code: bool, on_change: &JsValue, on_submit: &JsValue) -> View;
    #[wasm_bindgen(method, js_name = setText)]
    fn set_text(this: &View, text: &str);
    #[wasm_bindgen(method, js_name = setProblems)]
    fn set_problems(this: &View, json: &str);
    #[wasm_bindgen(method)]
    fn destroy(this: &View);
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub cell: CellId,
    pub kind: Kind,
    pub text: Rc<str>,
    /// Messages, by line.
    #[prop_or_default]
    pub marks: Vec<(u32, String)>,
    pub onsubmit: Callback<()>,
}

pub enum Input {
    Typed(String),
    Submitted,
}

#[derive(Default)]
pub struct Editor {
    parent: NodeRef,
    view: Option<View>,
}

impl Component for Editor {
    type Message = Input;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Editor {
        Editor::default()
    }

    fn update(&mut self, cx: &Context<Self>, input: Input) -> bool {
        match (input, cx.link().context::<Callback<Action>>(Callback::noop())) {
            (Input::Typed(text), Some((act, _))) => {
                act.emit(Action::Change(Change::Write(cx.props().cell, text.into())))
            }
            (Input::Typed(_), None) => {}
            (Input::Submitted, _) => cx.props().onsubmit.emit(()),
        }
        false
    }

    fn changed(&mut self, cx: &Context<Self>, old: &Props) -> bool {
        let (Some(view), props) = (&self.view, cx.props()) else { return false };
        if props.text != old.text {
            view.set_text(&props.text);
        }
        if props.marks != old.marks {
            view.set_problems(&serde_json::json!(props.marks).to_string());
        }
        false
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! { <div class="editor" ref={&self.parent} /> }
    }

    fn rendered(&mut self, cx: &Context<Self>, is_first: bool) {
        let (Some(parent), true) = (self.parent.cast::<Element>(), is_first) else { return };
        let (typed, submitted) =
            (cx.link().callback(Input::Typed), cx.link().callback(|()| Input::Submitted));
        let on_change = Closure::<dyn Fn(String)>::new(move |text| typed.emit(text)).into_js_value();
        let on_submit = Closure::<dyn Fn()>::new(move || submitted.emit(())).into_js_value();
        self.view =
            Some(View::new(&parent, &cx.props().text, cx.props().kind == Kind::Code, &on_change, &on_submit));
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.view.take().inspect(View::destroy);
    }
}
