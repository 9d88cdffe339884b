//! The root component. It owns the document, and every component below changes that through an [`Action`].

use gloo_events::{EventListener, EventListenerOptions};
use gloo_utils::{document, window};
use web_sys::File;
use yew::prelude::*;

use super::notice::Toast;
use super::top_bar::TopBar;
use crate::actions::{Action, Notice};
use crate::browser;
use crate::notebook::document::Document;
use crate::notebook::route::Route;
use crate::notebook::{self, Change, Dropped, Kind, file, guides, link};
use crate::run::Session;
use crate::upload::DropZone;
use crate::widgets::{Button, Icon};

/// From this width on, the graph has room beside the cells.
const WIDE: &str = "(min-width: 1280px)";

pub struct App {
    document: Option<Document>,
    /// Counts the documents, so that each gets a worker of its own.
    opened: u32,
    notice: Option<Notice>,
    shows_graph: bool,
    act: Callback<Action>,
    _listeners: [EventListener; 2],
    /// Makes the browser ask before it closes a tab with unsaved changes.
    _leave_guard: Option<EventListener>,
}

impl Component for App {
    type Message = Action;
    type Properties = ();

    fn create(cx: &Context<Self>) -> App {
        let act = cx.link().callback(|action| action);
        let listen = |event, action: fn() -> Action| {
            let act = act.clone();
            EventListener::new(&window(), event, move |_| act.emit(action()))
        };
        let _listeners = [listen("hashchange", || Action::Navigate), listen("storage", || Action::Follow)];
        act.emit(Action::Navigate);
        let shows_graph = browser::matches(WIDE);
        App { document: None, opened: 0, notice: None, shows_graph, act, _listeners, _leave_guard: None }
    }

    fn update(&mut self, cx: &Context<Self>, action: Action) -> bool {
        if let Err(message) = self.perform(cx, action) {
            self.notice = Some(Notice::Problem(message));
        }
        self._leave_guard = self.is_unsaved().then(|| {
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&window(), "beforeunload", options, Event::prevent_default)
        });
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let open = self.document.as_ref();
        let title = open.map_or("Loading…", |open| open.notebook.title());
        document().set_title(&format!("{title} · Rillway playground"));
        let saved_id = open.and_then(Document::saved_id).map(String::from);
        html! {
            <ContextProvider<Callback<Action>> context={self.act.clone()}>
                <TopBar title={title.to_string()} {saved_id} is_unsaved={self.is_unsaved()}
                    shows_graph={self.shows_graph} />
                <div class="banners">{open.map(|open| self.banners(open))}</div>
                <>{for open.map(|open| self.session(open))}</>
                <DropZone />
                <Toast notice={self.notice.clone()} />
            </ContextProvider<Callback<Action>>>
        }
    }
}

impl App {
    fn is_unsaved(&self) -> bool {
        self.document.as_ref().is_some_and(|open| open.save_failure.is_some())
    }

    fn may_leave(&self) -> bool {
        let question = "This notebook's last changes are not saved. Leave it all the same?";
        !self.is_unsaved() || window().confirm_with_message(question).unwrap_or(false)
    }

    fn show(&mut self, document: Document) {
        document.route.show();
        (self.document, self.opened) = (Some(document), self.opened + 1);
        self.notice.take_if(|notice| !matches!(notice, Notice::Problem(_)));
        window().scroll_to_with_x_and_y(0.0, 0.0);
    }

    fn perform(&mut self, cx: &Context<Self>, action: Action) -> Result<(), String> {
        let open = |route| cx.link().send_future(async { Action::Opened(Document::open(route).await) });
        match action {
            Action::Navigate if self.may_leave() => open(Route::current()),
            Action::Navigate => self.document.iter().for_each(|open| open.route.show()),
            Action::Opened(Ok(document)) => self.show(document),
            Action::Opened(Err(message)) => {
                match &self.document {
                    Some(open) => open.route.show(),
                    None if Route::current() == Route::first_guide() => open(Route::New),
                    None => {
                        Route::first_guide().show();
                        open(Route::first_guide());
                    }
                }
                return Err(message);
            }
            Action::Receive(files) => files.into_iter().for_each(|file| cx.link().send_future(read(file))),
            Action::Read(name, bytes) => bytes
                .and_then(|bytes| self.take_in(&name, &bytes))
                .map_err(|why| format!("Cannot open {name}: {why}"))?,
            Action::Notify(notice) => self.notice = notice,
            Action::ToggleGraph => self.shows_graph = !self.shows_graph,
            action => return self.edit(cx, action),
        }
        Ok(())
    }

    /// The actions that need an open document.
    fn edit(&mut self, cx: &Context<Self>, action: Action) -> Result<(), String> {
        let Some(open) = &mut self.document else { return Ok(()) };
        match action {
            Action::Follow if open.follow() => {
                self.notice.take_if(|notice| matches!(notice, Notice::Removed { .. }));
            }
            Action::Trust => open.trust(),
            Action::Change(change) => {
                self.notice.take_if(|notice| matches!(notice, Notice::Link { .. }));
                open.change(change);
            }
            Action::AddCell { at, kind } => {
                browser::focus_soon(format!("#cell-{} .cm-content", open.notebook.next_id()));
                open.change(Change::Insert { at, kind, source: "".into() });
            }
            Action::RemoveCell(id) => {
                let Some(at) = open.notebook.position(id) else { return Ok(()) };
                self.notice = Some(Notice::Removed { at, cell: open.notebook.cells[at].clone() });
                open.change(Change::Remove(id));
                browser::focus_soon(".toast button".into());
            }
            Action::Share => {
                let address = Route::Shared(link::encode(&file::write(&open.notebook))?).address();
                cx.link().send_future(async {
                    Action::Notify(Some(Notice::Link { is_copied: browser::copy(&address).await, address }))
                });
            }
            Action::Export => {
                let words = open
                    .notebook
                    .title()
                    .split(|c: char| !c.is_alphanumeric())
                    .filter(|word| !word.is_empty());
                let name = words.collect::<Vec<_>>().join("-").to_lowercase();
                let name = if name.is_empty() { "notebook" } else { &name };
                browser::download(&format!("{name}.js"), &file::export(&open.notebook))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn take_in(&mut self, name: &str, bytes: &[u8]) -> Result<(), String> {
        let Some(open) = &mut self.document else { return Ok(()) };
        match Dropped::read(name, bytes, &open.notebook)? {
            Dropped::Code(source) => {
                browser::focus_soon(format!("#cell-{} .cm-content", open.notebook.next_id()));
                open.change(Change::Insert { at: usize::MAX, kind: Kind::Code, source: source.into() });
            }
            Dropped::Notebook(notebook) if self.may_leave() => {
                Route::New.push();
                let mut document = Document::new(notebook, Route::New);
                document.save();
                self.show(document);
            }
            Dropped::Notebook(_) => {}
        }
        Ok(())
    }

    fn banners(&self, open: &Document) -> Html {
        html! {<>
            if !open.trusted {
                <div class="banner" role="alert">
                    <p>
                        <strong>{"This notebook came in a link, and has not run. "}</strong>
                        {"Its code will run in a sandbox, away from the network and your notebooks."}
                    </p>
                    <Button icon={Icon::PLAY} label="Run this notebook" class="labelled primary"
                        onclick={self.act.reform(|()| Action::Trust)} />
                </div>
            }
            if let Some(why) = &open.save_failure {
                <div class="banner bad" role="alert">
                    <p title={why.clone()}>
                        <strong>{"Your last changes are not saved: "}</strong>
                        {"the browser's storage is full or turned off. Export this notebook, or delete others."}
                    </p>
                </div>
            }
        </>}
    }

    fn session(&self, open: &Document) -> Html {
        let next = guides::after(open.notebook.title());
        html! {
            <Session key={self.opened} notebook={open.notebook.clone()} may_run={open.trusted}
                is_typing={open.is_typing} shows_graph={self.shows_graph}>
                if let Some(guide) = next {
                    <a class="next" href={Route::Guide(guide.name.into()).fragment()}>
                        <small>{"Next"}</small><strong>{guide.title}</strong><span>{guide.summary}</span>
                    </a>
                }
            </Session>
        }
    }
}

async fn read(file: File) -> Action {
    let bytes = match notebook::check_size(&file.name(), file.size()) {
        Ok(()) => browser::read(&file).await,
        Err(message) => Err(message),
    };
    Action::Read(file.name(), bytes)
}
