//! The lines of a grid: a row as it is, added, taken back, or changed from old to new.

use std::collections::HashSet;

use yew::prelude::*;

use crate::kernel::protocol::{Column, Datum, Line};
use crate::widgets::{Button, Icon, rounded};

pub enum RowAction {
    Change(Line),
    Delete(String),
}

pub struct Look<'a> {
    pub columns: &'a [Column],
    pub is_stream: bool,
    /// Whether all lines are new in each epoch, so that their elements are best used again.
    pub is_flood: bool,
    pub onrow: Option<&'a Callback<RowAction>>,
}

impl Look<'_> {
    pub fn lines(&self, lines: &[Line], first: u32) -> Html {
        let mut keys = HashSet::new();
        let line = |(at, line): (usize, &Line)| {
            // A row keeps its element, and with it the focus. Each update of a stream is a new one.
            let mut key = match (self.is_flood && self.onrow.is_none(), self.is_stream) {
                (true, _) => at.to_string(),
                (false, true) => format!("{} {:?}", line.id, line.time),
                (false, false) => line.id.clone(),
            };
            while !keys.insert(key.clone()) {
                key += &format!(" {at}");
            }
            let opens_epoch =
                self.is_stream && at.checked_sub(1).is_none_or(|before| lines[before].time != line.time);
            self.line(line, key, u64::from(first) + at as u64, opens_epoch)
        };
        lines.iter().enumerate().map(line).collect()
    }

    fn line(&self, line: &Line, key: String, number: u64, opens_epoch: bool) -> Html {
        let (class, meaning) = match (line.time, &line.old, &line.new) {
            (None, ..) => (None, None),
            (_, None, _) => (Some("added"), Some("inserted")),
            (_, _, None) => (Some("removed"), Some("retracted")),
            _ => (Some("changed"), Some("old row retracted, new row inserted")),
        };
        let cell = |(at, column): (usize, &Column)| {
            let [old, new] = [&line.old, &line.new].map(|cells| cells.as_ref()?.get(at));
            let Some(datum) = new.or(old) else { return Html::default() };
            let replaced = old.filter(|old| new.is_some_and(|new| new != *old));
            let flashes = line.time.filter(|_| replaced.is_some());
            html! {
                <td class={classes!(column.numeric.then_some("number"))} title={datum.text().map(String::from)}>
                    if let (true, Some(old)) = (self.is_stream, replaced) {
                        <del>{shown(old, column)}</del>{" → "}<ins>{shown(datum, column)}</ins>
                    } else {
                        // A new key restarts the flash.
                        <>
                            <span key={format!("{flashes:?}")} class={classes!(flashes.map(|_| "fresh"))}>
                                {shown(datum, column)}
                            </span>
                        </>
                    }
                </td>
            }
        };
        html! {
            <tr {key} class={classes!(class, opens_epoch.then_some("opens-epoch"))}
                aria-rowindex={(number + 2).to_string()}>
                if self.is_stream { <td class="time">{line.time}</td> }
                <td class="sign" title={meaning}>
                    if line.time.is_some() && line.old.is_some() { <b class="minus">{"−"}</b> }
                    if line.time.is_some() && line.new.is_some() { <b class="plus">{"+"}</b> }
                </td>
                {for self.columns.iter().enumerate().map(cell)}
                <td class="slack" />
                if let Some(onrow) = self.onrow {
                    <td class="actions">if line.new.is_some() { {actions(line, onrow)} }</td>
                }
            </tr>
        }
    }
}

fn actions(line: &Line, onrow: &Callback<RowAction>) -> Html {
    let (own, id) = (line.clone(), line.id.clone());
    html! {<>
        <Button icon={Icon::EDIT} label="Change this row"
            onclick={onrow.reform(move |()| RowAction::Change(own.clone()))} />
        <Button icon={Icon::DELETE} label="Delete this row"
            onclick={onrow.reform(move |()| RowAction::Delete(id.clone()))} />
    </>}
}

fn shown(datum: &Datum, column: &Column) -> Html {
    match datum {
        Datum::Null => html! { <i class="null">{"null"}</i> },
        Datum::Error { error } => html! { <i class="failed" title={error.clone()}>{"error"}</i> },
        Datum::Text(text) if column.r#type.starts_with("float") => {
            text.parse().map_or(text.clone(), rounded).into()
        }
        Datum::Text(text) => text.into(),
    }
}
