//! Keeps a worker running the notebook's current code.

use std::collections::BTreeMap;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use yew::prelude::*;

use super::check::CheckReport;
use super::panel::Panel;
use super::timeline::{Standing, TimelineBar};
use crate::actions::{Action, Notice};
use crate::browser;
use crate::cells::{Cells, completion};
use crate::kernel::Sandbox;
use crate::kernel::protocol::{
    Check, Code, Column, Command, Frame, Outline, Report, TableId, ViewerId, Watch,
};
use crate::notebook::{Notebook, sheet};
use crate::orders::Order;

/// The pause in typing after which the code runs.
const TYPING_MS: u32 = 600;
/// A worker that has not taken new code by then is stuck in the old, and is replaced.
const STUCK_MS: u32 = 2000;
/// The least time between frames, which leaves the page free for input.
const FRAME_MS: u32 = 16;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub notebook: Rc<Notebook>,
    pub may_run: bool,
    pub is_typing: bool,
    pub shows_graph: bool,
    /// What follows the cells.
    pub children: Html,
}

#[derive(Default)]
pub struct Session {
    sandbox: Option<Sandbox>,
    /// Whether the worker has loaded. Until then its silence means nothing.
    is_up: bool,
    /// How many orders to run code it has yet to take.
    untaken: usize,
    /// The code that the worker has, and whether its outline is still to come.
    code: Vec<Code>,
    is_evaluating: bool,
    outline: Rc<Outline>,
    frame: Rc<Frame>,
    check: Option<Rc<Check>>,
    is_playing: bool,
    speed: f64,
    /// Kept for the next worker.
    watches: BTreeMap<ViewerId, Watch>,
    /// The table that the reader has asked for. The worker cannot start a download by itself.
    download: Option<TableId>,
    typing: Option<Timeout>,
    stuck: Option<Timeout>,
    drawn: Option<Timeout>,
    order: Callback<Order>,
    act: Callback<Action>,
}

impl Component for Session {
    type Message = Order;
    type Properties = Props;

    fn create(cx: &Context<Self>) -> Session {
        let act = cx.link().context(Callback::noop()).map(|(act, _)| act).unwrap_or_default();
        let order = cx.link().callback(|order| order);
        let mut session = Session { is_playing: true, speed: 1.0, order, act, ..Session::default() };
        session.run(cx.props(), false);
        session
    }

    fn changed(&mut self, cx: &Context<Self>, old: &Props) -> bool {
        let props = cx.props();
        let is_new = code_of(&props.notebook) != code_of(&old.notebook);
        if is_new && props.is_typing {
            self.typing = Some(self.later(TYPING_MS, Order::Run));
        } else if is_new || props.may_run != old.may_run {
            self.run(props, false);
        }
        true
    }

    fn update(&mut self, cx: &Context<Self>, order: Order) -> bool {
        match order {
            Order::Send(command) => {
                self.send(command);
                return false;
            }
            Order::Run if self.sandbox.is_some() && self.code == code_of(&cx.props().notebook) => {
                return false;
            }
            Order::Run => self.run(cx.props(), false),
            Order::Restart => {
                self.play(true, self.speed);
                self.run(cx.props(), true);
            }
            Order::Replay => {
                self.send(Command::Seek { position: 0 });
                self.play(true, self.speed);
            }
            Order::Stop => self.stop(),
            Order::Unstick => {
                self.stop();
                self.run(cx.props(), false);
            }
            Order::Play(playing) => self.play(playing, self.speed),
            Order::Speed(speed) => self.play(self.is_playing, speed),
            Order::CloseCheck => self.check = None,
            Order::Report(report) => self.hear(report),
        }
        true
    }

    fn view(&self, cx: &Context<Self>) -> Html {
        let props = cx.props();
        let standing = match (props.may_run, &self.sandbox) {
            (false, _) => Standing::Barred,
            (true, None) => Standing::Stopped,
            (true, Some(_)) if self.is_evaluating => Standing::Evaluating,
            (true, Some(_)) => Standing::Running,
        };
        let class = classes!("workspace", (standing == Standing::Stopped).then_some("stopped"));
        html! {
            <ContextProvider<Callback<Order>> context={self.order.clone()}>
            <ContextProvider<Rc<Outline>> context={self.outline.clone()}>
            <ContextProvider<Rc<Frame>> context={self.frame.clone()}>
                <TimelineBar timeline={self.frame.timeline} {standing} is_playing={self.is_playing}
                    speed={self.speed} />
                <CheckReport check={self.check.clone()} />
                <div {class}>
                    <main>
                        <Cells notebook={props.notebook.clone()} />
                        {props.children.clone()}
                    </main>
                    if props.shows_graph {
                        <Panel />
                    }
                </div>
            </ContextProvider<Rc<Frame>>>
            </ContextProvider<Rc<Outline>>>
            </ContextProvider<Callback<Order>>>
        }
    }
}

fn code_of(notebook: &Notebook) -> Vec<Code> {
    notebook.code().map(|cell| Code { id: cell.id, source: cell.source.clone() }).collect()
}

impl Session {
    fn later(&self, milliseconds: u32, what: Order) -> Timeout {
        let order = self.order.clone();
        Timeout::new(milliseconds, move || order.emit(what))
    }

    fn complain(&self, message: String) {
        self.act.emit(Action::Notify(Some(Notice::Problem(message))));
    }

    /// The one place where a worker starts.
    fn run(&mut self, props: &Props, afresh: bool) {
        if !props.may_run {
            return self.stop();
        }
        if self.sandbox.is_none() {
            match Sandbox::start(self.order.reform(Order::Report)) {
                Ok(sandbox) => self.sandbox = Some(sandbox),
                Err(error) => {
                    return self.complain(format!("Cannot start the sandbox: {}", browser::message(error)));
                }
            }
            self.play(self.is_playing, self.speed);
            for (viewer, watch) in self.watches.clone() {
                self.send(Command::Watch { viewer, watch: Some(watch) });
            }
        }
        self.untaken += 1;
        if self.is_up && self.stuck.is_none() {
            self.stuck = Some(self.later(STUCK_MS, Order::Unstick));
        }
        (self.code, self.is_evaluating, self.typing, self.check) =
            (code_of(&props.notebook), true, None, None);
        self.send(Command::Run { cells: self.code.clone(), afresh });
    }

    fn stop(&mut self) {
        (self.sandbox, self.is_up, self.typing, self.stuck, self.drawn) = (None, false, None, None, None);
        self.untaken = 0;
    }

    fn play(&mut self, playing: bool, speed: f64) {
        (self.is_playing, self.speed) = (playing, speed);
        self.send(Command::Play { playing, speed });
    }

    fn send(&mut self, command: Command) {
        match command {
            Command::Watch { viewer, watch: Some(watch) } => _ = self.watches.insert(viewer, watch),
            Command::Watch { viewer, watch: None } => _ = self.watches.remove(&viewer),
            Command::Download { table } => self.download = Some(table),
            _ => {}
        }
        match (&self.sandbox, command) {
            (Some(sandbox), command) => sandbox.send(&command),
            (None, Command::Edit { .. } | Command::Download { .. }) => {
                self.complain("The notebook is stopped. Run it first.".into());
            }
            (None, _) => {}
        }
    }

    fn hear(&mut self, report: Report) {
        match report {
            Report::File(_) => {}
            Report::Vocabulary(words) => completion::learn_api(&words),
            Report::Received(()) => {
                (self.is_up, self.untaken) = (true, self.untaken.saturating_sub(1));
                self.stuck = (self.untaken > 0).then(|| self.later(STUCK_MS, Order::Unstick));
            }
            Report::Outline(outline) => {
                completion::learn_notebook(&outline);
                (self.outline, self.is_evaluating) = (Rc::new(outline), false);
            }
            Report::Frame(frame) => {
                self.frame = Rc::new(frame);
                self.drawn = Some(self.later(FRAME_MS, Order::Send(Command::Drawn)));
            }
            Report::Sheet { columns, rows } => {
                self.save_sheet(&columns, &rows).unwrap_or_else(|why| self.complain(why))
            }
            Report::Checked(check) => self.check = Some(Rc::new(check)),
            Report::Refused(message) => self.complain(message),
            Report::Crashed(message) => {
                self.stop();
                self.complain(format!("The notebook's worker has failed: {message}"));
            }
        }
    }

    fn save_sheet(&mut self, columns: &[Column], rows: &[Vec<String>]) -> Result<(), String> {
        let Some(card) = self.download.take().and_then(|table| self.outline.table(table)) else {
            return Ok(());
        };
        let columns: Vec<_> = columns.iter().map(|column| (&*column.name, column.numeric)).collect();
        let text = sheet::csv(&columns, rows).map_err(|error| error.to_string())?;
        browser::download(&format!("{}.csv", card.title()), &text)
    }
}
