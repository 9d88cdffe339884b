//! The open notebook, and its autosave.
//!
//! Every change is saved at once, and a guide or a link becomes the reader's own copy at the first one. Tabs with
//! the same notebook follow each other. If one has missed a change of the other, it goes on in a copy.

use std::rc::Rc;

use super::guides::GUIDES;
use super::route::Route;
use super::{Change, Notebook, file, link, shelf};
use crate::browser::fetch;

const BLANK: &str = "\
// %% markdown
// # Untitled
// %%
const numbers = rw.tableFromRows([{ n: 1 }, { n: 2 }]);
const total = numbers.reduce((r) => ({
  sum: rw.reducers.sum(r.n),
}));
await numbers.print();
await total.print();";

pub struct Document {
    pub notebook: Rc<Notebook>,
    pub route: Route,
    /// Whether its code may run.
    pub trusted: bool,
    /// Whether the last change was typed, so that more may follow.
    pub is_typing: bool,
    /// Why the last change is not saved.
    pub save_failure: Option<String>,
    /// That of the saved version which this tab knows.
    stamp: u64,
}

impl Document {
    pub fn new(notebook: Notebook, route: Route) -> Document {
        let trusted = !matches!(route, Route::Shared(_));
        Document {
            notebook: Rc::new(notebook),
            route,
            trusted,
            is_typing: false,
            save_failure: None,
            stamp: 0,
        }
    }

    pub async fn open(route: Route) -> Result<Document, String> {
        let text = match &route {
            Route::Guide(name) if GUIDES.iter().any(|guide| guide.name == name) => {
                String::from_utf8_lossy(&fetch(&format!("notebooks/{name}.js")).await?.to_vec()).into_owned()
            }
            Route::Guide(_) => return Err("There is no such guide.".into()),
            Route::Shared(packed) => link::decode(packed)?,
            Route::New => BLANK.into(),
            Route::Saved(_) => {
                let mut document = Document::new(Notebook::default(), route);
                let missing = "That notebook is not saved in this browser. To pass one on, use Share.";
                return if document.follow() { Ok(document) } else { Err(missing.into()) };
            }
        };
        Ok(Document::new(file::parse(&text), route))
    }

    pub fn saved_id(&self) -> Option<&str> {
        if let Route::Saved(id) = &self.route { Some(id) } else { None }
    }

    /// Takes over what is saved, and says whether that was news.
    pub fn follow(&mut self) -> bool {
        let is_news = |saved: &shelf::Saved| saved.stamp != self.stamp && self.save_failure.is_none();
        let Some(saved) = self.saved_id().and_then(shelf::load).filter(is_news) else { return false };
        self.notebook = Rc::new(file::parse(&saved.text));
        (self.trusted, self.stamp, self.is_typing) = (saved.trusted, saved.stamp, true);
        true
    }

    pub fn change(&mut self, change: Change) {
        self.is_typing = matches!(change, Change::Write(..));
        if Rc::make_mut(&mut self.notebook).apply(change).is_some() {
            self.save();
        }
    }

    pub fn trust(&mut self) {
        (self.trusted, self.is_typing) = (true, false);
        if self.saved_id().is_some() {
            self.save();
        }
    }

    pub fn save(&mut self) {
        let is_ours = |id: &&str| shelf::load(id).is_none_or(|saved| saved.stamp == self.stamp);
        let id = self.saved_id().filter(is_ours).map_or_else(shelf::new_id, String::from);
        let outcome = shelf::save(&id, &self.notebook, self.trusted, self.stamp);
        self.save_failure = outcome.as_ref().err().cloned();
        let Ok(stamp) = outcome else { return };
        self.stamp = stamp;
        if self.saved_id() != Some(&id) {
            self.route = Route::Saved(id);
            self.route.show();
        }
    }
}
